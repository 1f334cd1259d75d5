"""`list`."""

from dataclasses import dataclass
from typing import Any

from harness.errors import unknown_name
from harness.plugins.discovery import BrokenPluginError
from harness.plugins.loading import HOOKS, Category, plural
from harness.plugins.options import declared_options
from harness.plugins.request import PluginRequest, build_request
from harness.plugins.setup import Setup

Entries = dict[str, dict[str, Any]]
"""By name, each plugin's kind, summary, owner and options."""


@dataclass(frozen=True)
class PluginList:
    entries: dict[str, Entries]
    """Under `systems`, `metrics`, `corpora` and `experiments`."""
    problems: list[str]
    held_back: list[str]

    def as_dict(self) -> dict[str, Any]:
        return {**self.entries, "problems": self.problems}


def list_plugins(*names: str, **flags: Any) -> PluginList:
    """All that is installed or configured, or only what has one of these names."""
    setup = build_request(PluginRequest, "list_plugins", flags).setup()
    found = {plural(category): _entries(setup, category) for category in HOOKS}
    known = {name for entries in found.values() for name in entries}
    for name in set(names) - known - found.keys():
        raise unknown_name("name", name, known)
    if names:
        found = {
            heading: {name: entry for name, entry in entries.items() if name in names or heading in names}
            for heading, entries in found.items()
        }
    held_back = (setup.held_back(category, name) for category in HOOKS for name in found[plural(category)])
    return PluginList(found, list(setup.catalog.problems()), list(filter(None, held_back)))


def _entries(setup: Setup, category: Category) -> Entries:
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
