"""`harness new` and `harness check`: starting a plugin, and holding it to the contract."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness import defaults
from harness.cli.common import SOME_FAILED, Format, grouped, print_blocks, print_json
from harness.plugins.request import PluginRequest
lazy from harness.commands import authoring


def new(
    category: Annotated[Literal["system", "metric", "corpus"], typer.Argument(help="What to write.")],
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that users will type.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The folder. Default: harness-NAME.")
    ] = None,
    format: Format = "terminal",
) -> None:
    """Write a small plugin package, with a test, that runs as it is."""
    done = authoring.new_plugin(category, name, out)
    if format == "json":
        print_json(done)
    else:
        print("\n  ".join([f"Wrote {done['folder']}. Next:", *done["next"]]))


@grouped
def check(
    name: Annotated[str, typer.Argument(metavar="PLUGIN", help="A system, metric or corpus, or a FILE.py.")],
    plugins: PluginRequest,
    corpus: Annotated[str | None, typer.Option(help="The corpus from which to take sample text.")] = None,
    langs: Annotated[str | None, typer.Option(help="Its source and target, as en-fr.")] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, help="Seconds that the plugin may stay silent.")
    ] = defaults.CHECK_TIMEOUT,
    format: Format = "terminal",
) -> None:
    """Run the contract suite on a plugin, and explain each failure."""
    result = authoring.check(name, corpus=corpus, langs=langs, timeout=timeout, **vars(plugins))
    if format == "json":
        print_json(result)
    else:
        checks = [(each["check"], each["failure"]) for each in result["checks"]]
        lines = [
            f"FAILED  {title}: {failure}" if failure else f"ok      {title}" for title, failure in checks
        ]
        failures = sum(failure is not None for _, failure in checks)
        print_blocks([*lines, f"{name}: {len(checks) - failures} passed, {failures} failed."])
    if not result["passed"]:
        raise typer.Exit(SOME_FAILED)
