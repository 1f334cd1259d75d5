"""How plugins are added and set. Each field is a flag of the commands that use plugins."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from harness.plugins.base import option

if TYPE_CHECKING:
    from harness.plugins.setup import Setup


@dataclass(frozen=True)
class PluginRequest:
    set: tuple[str, ...] = option(
        (), help="Set an option of a plugin. Repeatable.", metavar="NAME.OPTION=VALUE"
    )
    plugin: tuple[Path, ...] = option((), help="Load a plugin from one file. Repeatable.", metavar="FILE.py")
    config: Path | None = option(None, help="The configuration file. Default: harness.toml.", metavar="FILE")

    def setup(self) -> Setup:
        from harness.plugins.setup import Setup

        return Setup.load(self.set, self.plugin, self.config)
