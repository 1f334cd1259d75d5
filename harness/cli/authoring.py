"""`harness new` and `harness check`: starting a plugin, and holding it to the contract."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness import defaults
from harness.cli.common import SOME_FAILED, Format, console, grouped, print_json
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest
from harness.text import shell_word


def new(
    category: Annotated[Literal["system", "metric", "corpus"], typer.Argument(help="What to write.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that users will type.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder. Default: harness-NAME.")
    ] = None,
    format: Format = "terminal",
) -> None:
    """Write a small plugin package, with a test, that runs as it is."""
    from harness.authoring.scaffold import trial_command, write_package
    from harness.plugins.discovery import discover

    for offer in discover().offers:
        if offer.plugin.name == name:
            raise HarnessError(f"'{name}' is a {offer.category} of {offer.origin.owner}; choose another name")
    folder = write_package(category, name, out)
    # Without the dot, pip would take a folder's name for a package to download.
    path = shell_word(str(folder) if folder.is_absolute() else f"./{folder.as_posix()}")
    steps = [f"pip install -e {path}", f"harness check {name}", trial_command(category, name)]
    if format == "json":
        print_json({"folder": str(folder), "next": steps})
    else:
        print("\n  ".join([f"Wrote {folder}. Next:", *steps]))


@grouped
def check(
    name: Annotated[str, typer.Argument(metavar="PLUGIN", help="A system, metric or corpus, or a FILE.py.")],
    plugins: PluginRequest,
    corpus: Annotated[str | None, typer.Option(help="The corpus from which to take sample text.")] = None,
    langs: Annotated[str | None, typer.Option(help="Its source and target, as en-fr.")] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds allowed for each check.")
    ] = defaults.CHECK_TIMEOUT,
    format: Format = "terminal",
) -> None:
    """Run the contract suite on a plugin, and explain each failure."""
    from dataclasses import asdict

    from harness.authoring.contract.driver import Examination
    from harness.report.terminal import print_blocks

    outcomes = Examination(plugins.set, plugins.plugin, plugins.config, corpus, langs, timeout).run(name)
    failures = sum(outcome.failure is not None for outcome in outcomes)
    if format == "json":
        print_json({"plugin": name, "passed": not failures, "checks": [asdict(item) for item in outcomes]})
    else:
        lines = [
            f"FAILED  {outcome.check}: {outcome.failure}" if outcome.failure else f"ok      {outcome.check}"
            for outcome in outcomes
        ]
        print_blocks(console(), [*lines, f"{name}: {len(outcomes) - failures} passed, {failures} failed."])
    if failures:
        raise typer.Exit(SOME_FAILED)
