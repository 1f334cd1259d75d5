"""The first release stored command lines whole, keys and all. They are dropped as its runs are opened."""

from dataclasses import replace

from harness.plugins.secrets import COMMAND, hide_command, is_withheld, without_command
from harness.store.manifest import Manifest, PluginEntry


def without_commands(manifest: Manifest) -> Manifest:
    """The request keeps them, for `--resume`, which moves them to the user's state folder."""
    entries = [*manifest.systems.values(), *manifest.metrics.values()]
    tables = [*(entry.options for entry in entries), *manifest.request.get("settings", {}).values()]
    # A system that failed may quote the command of one that it uses, and which has no entry.
    commands = [found for table in tables if isinstance(found := table.get(COMMAND), str)]
    commands = [command for command in commands if not is_withheld(command)]

    def cleaned[Entry: PluginEntry](entry: Entry) -> Entry:
        reason = entry.reason
        for command in commands:
            reason = reason and hide_command(reason, command)
        return replace(entry, options=without_command(entry.options), reason=reason)

    return replace(
        manifest,
        systems={name: cleaned(entry) for name, entry in manifest.systems.items()},
        metrics={name: cleaned(entry) for name, entry in manifest.metrics.items()},
    )
