"""`harness list`."""

from shutil import get_terminal_size
from textwrap import fill
from typing import Annotated

import typer

from harness.cli.common import Format, grouped, print_json, warn
from harness.commands import listing
from harness.defaults import DISTRIBUTION
from harness.plugins.request import PluginRequest
from harness.text import printable


@grouped
def list_plugins(
    plugins: PluginRequest,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Show these, with their options.")
    ] = None,
    format: Format = "terminal",
) -> None:
    """Show the systems, metrics, corpora and experiments, and their options."""
    found = listing.list_plugins(*names or (), **vars(plugins))
    if format == "json":
        print_json(found.as_dict())
        return
    _print(found.entries, with_options=bool(names))
    for problem in [*found.problems, *found.held_back]:
        warn(problem)


def _print(found: dict[str, listing.Entries], with_options: bool) -> None:
    """Wrapped by hand: this command has to be instant, and loading rich would take a quarter of its time."""

    def row(label: str, text: str, indent: int) -> None:
        width = max(get_terminal_size().columns, indent + 20)
        start = f"{printable(label):<{indent - 1}} "
        print(fill(printable(text), width, initial_indent=start, subsequent_indent=" " * indent) or start)

    for heading, entries in found.items():
        if entries:
            print(heading.capitalize())
        for name, entry in entries.items():
            kind = f"{entry['kind']}: " if entry["kind"] != name else ""
            owner = f" (from {entry['owner']})" if entry["owner"] != DISTRIBUTION else ""
            row(f"  {name}", f"{kind}{entry['summary']}{owner}", 18)
            for key, option in entry["options"].items() if with_options else ():
                default = "Required" if option["required"] else f"Default: {option['default']}"
                row(f"    {key}", f"{option['help']} Takes {option['type']}. {default}.", 24)
        if entries:
            print()
    print(
        "Set an option with --set NAME.OPTION=VALUE."
        + ("" if with_options else " See them with 'harness list NAME'.")
    )
