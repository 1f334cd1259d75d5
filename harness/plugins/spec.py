"""A plugin with its name and options settled: the recipe from which any process can make it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.digests import KnownFile, digest
from harness.plugins.options import build_options
from harness.plugins.origins import Category, Origin, load_offers
from harness.plugins.secrets import COMMAND


@dataclass(frozen=True)
class Spec:
    category: Category
    name: str
    kind: str
    """The plugin's own name."""
    origin: Origin
    options: Mapping[str, Any]
    """As JSON holds them, and fit to store: a command line is there only in outline."""
    files: Mapping[str, KnownFile]
    """The files that the options name, by path."""
    paths_exist: bool
    resumable: frozenset[str]
    """The options that no result depends on."""
    command: str | None = field(default=None, repr=False)
    """The whole command line, if it has one."""

    @property
    def fingerprint(self) -> str:
        """Goes by what files hold, not where they lie."""
        code = self.origin.target.digest if isinstance(self.origin.target, KnownFile) else None
        options = self._options_with(lambda file: file.digest)
        return digest([self.kind, code, {key: options[key] for key in options.keys() - self.resumable}])

    def build(
        self, context: object, locate: Callable[[KnownFile], Path] = lambda file: Path(file.path)
    ) -> Any:
        """Make the plugin. `context` follows the options in its constructor: a host, or the languages."""
        plugin: Any = next(
            offer.plugin
            for offer in load_offers(self.origin, locate)
            if (offer.category, offer.plugin.name) == (self.category, self.kind)
        )
        return plugin(build_options(plugin.Options, self.name, self._options_with(locate)), context)

    def _options_with(self, stand_in: Callable[[KnownFile], object]) -> dict[str, Any]:
        def replaced(value: Any) -> Any:
            if isinstance(value, list):
                return [replaced(item) for item in value]
            return stand_in(self.files[value]) if isinstance(value, str) and value in self.files else value

        options = {**self.options, COMMAND: self.command} if self.command else self.options
        return {key: replaced(value) for key, value in options.items()}
