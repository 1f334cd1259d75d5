"""`harness list`."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from harness.cli.common import Format, grouped, print_json, warn
from harness.plugins.request import PluginRequest

if TYPE_CHECKING:
    from harness.plugins.origins import Category
    from harness.plugins.setup import Setup


@grouped
def list_plugins(
    plugins: PluginRequest,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[NAME]...", help="Show these, with their options.")
    ] = None,
    format: Format = "terminal",
) -> None:
    """Show the systems, metrics, corpora and experiments, and their options."""
    from harness.errors import unknown_name
    from harness.plugins.origins import HOOKS, plural

    setup = plugins.setup()
    found = {plural(category): _entries(setup, category) for category in HOOKS}
    known = {name for entries in found.values() for name in entries}
    for name in set(names or ()) - known - found.keys():
        raise unknown_name("name", name, known)
    if names:
        found = {
            heading: {name: entry for name, entry in entries.items() if name in names or heading in names}
            for heading, entries in found.items()
        }
    if format == "json":
        print_json({**found, "problems": setup.catalog.problems()})
        return
    _print(found, with_options=bool(names))
    held_back = [setup.held_back(category, name) for category in HOOKS for name in found[plural(category)]]
    for problem in [*setup.catalog.problems(), *filter(None, held_back)]:
        warn(problem)


def _entries(setup: "Setup", category: "Category") -> dict[str, dict[str, Any]]:
    from harness.plugins.discovery import BrokenPluginError
    from harness.plugins.options import declared_options

    entries = {}
    for name in setup.names(category):
        try:
            offer = setup.offer(category, name)
        except BrokenPluginError:
            continue
        entries[name] = {
            "kind": offer.plugin.name,
            "summary": offer.summary,
            "owner": offer.origin.owner,
            "options": declared_options(offer.plugin.Options),
        }
    for name in setup.config.corpora.keys() - entries if category == "corpus" else ():
        entries[name] = {
            "kind": name,
            "summary": "Your corpus.",
            "owner": str(setup.config.path),
            "options": {},
        }
    return entries


def _print(found: dict[str, dict[str, dict[str, Any]]], with_options: bool) -> None:
    """Wrapped by hand: this command has to be instant, and loading rich would take a quarter of its time."""
    from shutil import get_terminal_size
    from textwrap import fill

    from harness.defaults import DISTRIBUTION
    from harness.text import printable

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
