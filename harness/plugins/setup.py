"""The installed plugins, `harness.toml` and `--set`, brought together: what each name means."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self, cast

from harness.digests import KnownFile
from harness.errors import HarnessError, unknown_name
from harness.plugins.base import Plugin
from harness.plugins.config import Config, NamedTables, read_config
from harness.plugins.corpus import CorpusSource
from harness.plugins.discovery import IMPORT_SECONDS, Catalog, discover
from harness.plugins.options import build_options, plain_options
from harness.plugins.origins import HOOKS, Category, Offer
from harness.plugins.spec import Spec

KIND = "kind"
"""The key that makes a new name an instance of a plugin: `kind = "openai"`."""


def split_assignment(flag: str, text: str, form: str) -> tuple[str, str]:
    """The two sides of `NAME=VALUE`."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise HarnessError(f"{flag} {text}: write it as {flag} {form}")
    return name.strip(), value


def parse_settings(settings: Sequence[str]) -> dict[str, dict[str, Any]]:
    """`marker.alignment=scored` gives {"marker": {"alignment": "scored"}}."""
    tables: dict[str, dict[str, Any]] = {}
    for setting in settings:
        key, value = split_assignment("--set", setting, "NAME.OPTION=VALUE")
        name, _, option = key.rpartition(".")
        if not name:
            raise HarnessError(f"--set {setting}: say whose option it is, as in --set NAME.{key}={value}")
        tables.setdefault(name, {})[option] = value
    return tables


class Setup:
    def __init__(self, catalog: Catalog, config: Config, settings: NamedTables) -> None:
        self.catalog = catalog
        self.config = config
        self.settings = settings

    @classmethod
    def load(
        cls,
        settings: Sequence[str] | NamedTables = (),
        plugins: Sequence[Path] = (),
        config: Path | None = None,
        timeout: float = IMPORT_SECONDS,
    ) -> Self:
        """`settings` are `NAME.OPTION=VALUE` strings, or options by name. Unknown names are refused."""
        tables = settings if isinstance(settings, Mapping) else parse_settings(settings)
        setup = cls(discover(plugins, timeout), read_config(config), tables)
        setup._refuse_unknown_names()
        return setup

    def names(self, category: Category) -> list[str]:
        """The plugins' own names, then the instances that the user has named."""
        kinds = self.catalog.names(category)
        # A misspelt kind under [systems] is still a system, and is refused when it is looked up.
        configured = [name for name, table in self._section(category).items() if KIND in table]
        typed = [name for name, table in self.settings.items() if table.get(KIND) in kinds]
        return list(dict.fromkeys([*kinds, *configured, *typed]))

    def is_configured(self, category: Category, name: str) -> bool:
        return name in self.settings or name in self._section(category)

    def mentions(self, name: str) -> bool:
        """Whether the command line itself, not a file, has the name in a `--set`."""
        return name in self.settings or any(name in table.values() for table in self.settings.values())

    def offer(self, category: Category, name: str) -> Offer:
        table = {**self._section(category).get(name, {}), **self.settings.get(name, {})}
        if name not in self.names(category) and KIND not in table and not self.catalog.broken:
            raise unknown_name(category, name, self.names(category))
        return self.catalog.find(category, str(table.get(KIND, name)))

    def options(self, category: Category, name: str) -> Any:
        """The typed options, with every path absolute. `--set` overrides the file."""
        plugin = self.offer(category, name).plugin
        typed = {key.replace("-", "_"): value for key, value in self.settings.get(name, {}).items()}
        filed = {key.replace("-", "_"): value for key, value in self._section(category).get(name, {}).items()}
        values = {key: value for key, value in {**filed, **typed}.items() if key != KIND}
        options = build_options(plugin.Options, name, values)
        anchored = {
            key: _anchored(value, Path() if key in typed else self.config.folder)
            for key, value in vars(options).items()
            if key in values
        }
        return replace(options, **anchored)

    def spec(self, category: Category, name: str) -> Spec:
        offer, options = self.offer(category, name), self.options(category, name)
        values = [
            item for value in vars(options).values() for item in (value if type(value) is tuple else [value])
        ]
        files = {
            str(path): KnownFile.at(path) for path in values if isinstance(path, Path) and path.is_file()
        }
        return Spec(category, name, offer.plugin.name, offer.origin, plain_options(options), files)

    def make(self, category: Category, name: str) -> Plugin:
        """A corpus or an experiment, which take nothing but their options."""
        return self.offer(category, name).plugin(self.options(category, name))

    def corpus_source(self, name: str) -> CorpusSource:
        return cast(CorpusSource, self.make("corpus", name))

    def _section(self, category: Category) -> NamedTables:
        section: NamedTables = getattr(self.config, HOOKS[category][0].removeprefix("harness_"))
        return section

    def _refuse_unknown_names(self) -> None:
        # Nobody knows which names a plugin that did not load would have offered.
        if self.catalog.broken:
            return
        known = [name for category in HOOKS for name in self.names(category)]
        for name, table in self.settings.items():
            if name not in known:
                unknown = unknown_name(KIND if KIND in table else "name", str(table.get(KIND, name)), known)
                raise HarnessError(f"--set {name}.{next(iter(table), '')}: {unknown}")
        for category in ("system", "metric", "experiment"):
            for name in self._section(category).keys() - self.names(category):
                unknown = unknown_name(category, name, self.names(category))
                raise HarnessError(
                    f'{self.config.path}: {unknown} To name a new one, add {KIND} = "..." to it.'
                )


def _anchored(value: Any, folder: Path) -> Any:
    if type(value) is tuple:
        return tuple(_anchored(item, folder) for item in value)
    return (folder / value).absolute() if isinstance(value, Path) else value
