"""The installed plugins, `harness.toml` and `--set`, brought together: what each name means, and what may run."""

import json
import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Self, cast, get_type_hints

from harness.digests import KnownFile
from harness.errors import HarnessError, unknown_name
from harness.plugins.discovery import IMPORT_SECONDS, BrokenPluginError, Catalog, discover
from harness.plugins.interfaces import CorpusSource, Metric, Outputs, Plugin, System
from harness.plugins.loading import HOOKS, Category, Offer, Spec, plural
from harness.plugins.options import build_options, needs_options, plain_options
from harness.plugins.secrets import COMMAND, is_withheld, outline
from harness.text import shell_word

KIND = "kind"
"""The key that makes a new name an instance of a plugin: `kind = "openai"`."""
ALL = "all"
"""In `--set all.markers=FILE`, every plugin that has the option."""
GLOSSARY = "glossary"
"""The key at the top of the file, and the option that a metric takes from it or from `--glossary`."""
DEFAULT_CONFIG = Path("harness.toml")
_SECTIONS = ("systems", "metrics", "corpora", "experiments")

NamedTables = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Config:
    """Each section maps a name to its table, as in `[systems.marker]`."""

    path: Path | None = None
    systems: NamedTables = field(default_factory=dict)
    metrics: NamedTables = field(default_factory=dict)
    corpora: NamedTables = field(default_factory=dict)
    experiments: NamedTables = field(default_factory=dict)
    glossary: Path | None = None

    @property
    def folder(self) -> Path:
        """What the paths in the file are relative to."""
        return self.path.parent if self.path else Path()


def read_config(path: Path | None = None) -> Config:
    """The file at `path`, or else `harness.toml` in the current folder, if there is one."""
    if path is None and not DEFAULT_CONFIG.exists():
        return Config()
    path = path or DEFAULT_CONFIG
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise HarnessError(f"{path}: {error.strerror}; check --config") from None
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"{path} is not valid TOML: {error}") from None
    glossary = sections.pop(GLOSSARY, "")
    if not isinstance(glossary, str):
        raise HarnessError(f'{path}: write {GLOSSARY} = "FILE", above the first heading')
    for section, tables in sections.items():
        if section not in _SECTIONS:
            raise HarnessError(f"{path}: {unknown_name('section', section, _SECTIONS)}")
        if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            raise HarnessError(f"{path}: put each entry of '{section}' under a heading like [{section}.NAME]")
    return Config(path, **sections, glossary=path.parent / Path(glossary).expanduser() if glossary else None)


class HeldBackError(HarnessError):
    """A program would run, or a key go somewhere, on the word of a file that the user has not vouched for."""


@dataclass(frozen=True)
class Consent:
    """What the user has asked for, as against what a stray `harness.toml` or another's run folder asks for."""

    names: tuple[str, ...] = ()
    """The plugins that the user named, other than in `--metrics`."""
    config: bool = False
    """Whether the user named the configuration file."""
    foreign: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By name, the keys of the settings that only a folder from elsewhere gave."""
    metrics: tuple[str, ...] = ()
    """Apart, since to name the metric `llm` is not to ask for a system of that name."""

    def has(self, category: Category, name: str) -> bool:
        return name in self.names or (category == "metric" and name in self.metrics)


def not_given(
    stored: Mapping[str, Iterable[str]], given: Mapping[str, Collection[str]]
) -> dict[str, tuple[str, ...]]:
    """By name, the stored keys that this command line does not set again."""
    again = {name: {key.replace("-", "_") for key in keys} for name, keys in given.items()}
    spelled = {name: [key.replace("-", "_") for key in keys] for name, keys in stored.items()}
    return {
        name: tuple(key for key in keys if key not in again.get(name, ())) for name, keys in spelled.items()
    }


def holding_files(files: Sequence[str]) -> str:
    flags = " ".join(f"--plugin {shell_word(file)}" for file in files)
    return (
        f"{', '.join(files)}: held back, as only the folder names this plugin code, and there is no record "
        f"that you started it; read the code, and to allow it add {flags}"
    )


def unasked_warning(keys: Sequence[str]) -> str:
    return (
        f"{DEFAULT_CONFIG} was read without being named, and sets {', '.join(keys)}; "
        f"if that is meant, add --config {DEFAULT_CONFIG}"
    )


def split_assignment(flag: str, text: str, form: str) -> tuple[str, str]:
    """The two sides of `NAME=VALUE`."""
    name, equals, value = text.partition("=")
    if not equals or not name.strip():
        raise HarnessError(f"{flag} {text}: write it as {flag} {form}")
    return name.strip(), value


def parse_settings(settings: Sequence[str], flag: str = "--set") -> dict[str, dict[str, Any]]:
    """`marker.alignment=scored` gives {"marker": {"alignment": "scored"}}."""
    tables: dict[str, dict[str, Any]] = {}
    for setting in settings:
        key, value = split_assignment(flag, setting, "NAME.OPTION=VALUE")
        name, _, option = key.rpartition(".")
        if not name:
            raise HarnessError(f"{flag} {setting}: say whose option it is, as in {flag} NAME.{key}={value}")
        tables.setdefault(name, {})[option] = value
    return tables


class Setup:
    def __init__(
        self, catalog: Catalog, config: Config, settings: NamedTables, consent: Consent | None = None
    ) -> None:
        self.catalog = catalog
        self.config = config
        self.settings = settings
        self.consent = consent or Consent()
        self.glossary = config.glossary

    @classmethod
    def load(
        cls,
        settings: Sequence[str] | NamedTables = (),
        plugins: Sequence[Path] = (),
        config: Path | None = None,
        timeout: float = IMPORT_SECONDS,
        strict: Sequence[str] | None = None,
        consent: Consent | None = None,
    ) -> Self:
        """`settings` are `NAME.OPTION=VALUE` strings, or options by name. Unknown names are refused:
        any, or only those in `strict`. With no `consent`, all the arguments are the user's own word."""
        tables = settings if isinstance(settings, Mapping) else parse_settings(settings)
        consent = consent or Consent(config=config is not None)
        setup = cls(discover(plugins, timeout), read_config(config), tables, consent)
        setup._refuse_unknown_names(list(tables) if strict is None else strict)
        return setup

    def names(self, category: Category) -> list[str]:
        """The plugins' own names, then the instances that the user has named."""
        kinds = self.catalog.names(category)
        # A misspelt kind under [systems] is still a system, and is refused when it is looked up.
        configured = [name for name, table in self._section(category).items() if KIND in table]
        typed = [name for name, table in self.settings.items() if table.get(KIND) in kinds]
        return list(dict.fromkeys([*kinds, *configured, *typed]))

    def is_configured(self, category: Category, name: str) -> bool:
        return any(self._tables(category, name)) or bool(self._glossary_option(category, name))

    def unasked(self, **names: Iterable[str]) -> list[str]:
        """A warning, if a file that the user did not name sets options of these plugins, given by category."""
        keys = [
            f"{name}.{key}"
            for category in HOOKS
            for name in dict.fromkeys(names.get(category, ()))
            if not self.consent.config and name in self._section(category) and name in self.names(category)
            if not (self.consent.has(category, name) and self._is_users_own(category, name))
            for filed, typed in [self._tables(category, name)]
            for key in filed
            if key not in typed
        ]
        if self.glossary and self.glossary == self.config.glossary and not self.consent.config:
            keys.append(GLOSSARY)
        return [unasked_warning(keys)] if keys else []

    def _is_users_own(self, category: Category, name: str) -> bool:
        with suppress(HarnessError):
            return self._needs_defining(category, name)
        return False

    def mentions(self, name: str) -> bool:
        """Whether the command line itself, not a file, has the name in a `--set`."""
        return name in self.settings or any(name in table.values() for table in self.settings.values())

    def offer(self, category: Category, name: str) -> Offer:
        filed, typed = self._tables(category, name)
        table = filed | typed
        if name not in self.names(category) and KIND not in table and not self.catalog.broken:
            raise unknown_name(category, name, self.names(category))
        return self.catalog.find(category, str(table.get(KIND, name)))

    def allow(self, *names: str) -> None:
        """The user has named these systems or metrics."""
        self.consent = replace(self.consent, names=tuple(dict.fromkeys([*self.consent.names, *names])))

    def allow_metrics(self, names: Sequence[str]) -> None:
        self.consent = replace(self.consent, metrics=tuple(names))

    def is_engine(self, name: str) -> bool:
        """Whether the name is that of a system that an outside engine translates for."""
        with suppress(HarnessError):
            return _is_engine(self.offer("system", name).plugin)
        return False

    def reaches_outside(self, systems: Sequence[str]) -> bool:
        """Whether the user has allowed anything that would be held back from someone else."""
        stranger = Setup(
            self.catalog, self.config, self.settings, Consent(foreign=not_given(self.settings, {}))
        )
        return (
            any(COMMAND in table for table in self.settings.values())
            or any(map(self.is_engine, systems))
            or any(stranger.held_back(category, name) for category in HOOKS for name in self.names(category))
        )

    def held_back(self, category: Category, name: str) -> str | None:
        """Why the plugin may not be made as it is set, and how to allow it. None if it may."""
        try:
            plugin = self.offer(category, name).plugin
        except HarnessError:
            return None
        filed, typed = self._tables(category, name)
        declared = fields(plugin.Options)
        for_all = {field.name: self._for_all[field.name] for field in declared if field.name in self._for_all}
        given = for_all | typed
        if is_withheld(given.get(COMMAND)):
            return (
                f"the command of {name} is not in the folder, and there is no record that you started it; "
                f"give it with --set {shell_word(f'{name}.{COMMAND}')}=CMD"
            )
        foreign = {key for key in given if key in self.consent.foreign.get(name if key in typed else ALL, ())}
        guarded = {field.name for field in declared if field.metadata.get("guarded") or field.name == COMMAND}
        if name != plugin.name and name in self.catalog.names(category):
            # Scores from files may stand in for `comet`, which is only measured on request, but not for `bleu`.
            is_default = getattr(self.catalog.find(category, name).plugin, "by_default", True)
            if _is_engine(plugin) or (is_default and not getattr(plugin, "by_default", True)):
                guarded.add(KIND)
        stray = set() if self.consent.config else guarded & (filed.keys() - given.keys())
        overridden = {key for key in filed if _is_engine(plugin) and filed[key] != given.get(key)}
        foreign &= guarded | overridden
        if not stray and not foreign:
            return None
        # Who names a system that a file defines does not ask for what a folder lays over that.
        can_be_named = self._needs_defining(category, name) and not (foreign and filed)
        if can_be_named and (self.consent.has(category, name) or name in self._set_to_be_used()):
            return None
        naming = f"name it in --{plural(category)}, or " if can_be_named else ""
        if stray:
            return (
                f"{name} is held back, as {self.config.path} sets its {' and '.join(sorted(stray))}; read that "
                f"file, and to allow it {naming}add --config {shell_word(str(self.config.path))}"
            )
        again = " ".join(f"--set {shell_word(f'{name}.{key}')}=..." for key in sorted(foreign))
        return (
            f"{name} is held back, as the folder sets its {' and '.join(sorted(foreign))}, and there is no record "
            f"that you started it; read its run.json or sweep.json, and to allow it {naming}give {again}"
        )

    def _needs_defining(self, category: Category, name: str) -> bool:
        """Whether who names it must know of its definition. To name `deepl` is not to ask what a file made of it."""
        if category not in ("system", "metric") or name == ALL:
            return False
        if KIND in self.settings.get(name, {}) and KIND not in self.consent.foreign.get(name, ()):
            return False
        plugin = self.offer(category, name).plugin
        owners = [offer.plugin for offer in self.catalog.offers if offer.plugin.name == name]
        if category == "system":
            owners = [
                owner for owner in owners if not (issubclass(owner, Metric) and needs_options(owner.Options))
            ]
        return not owners or (owners == [plugin] and needs_options(plugin.Options))

    def _set_to_be_used(self) -> list[str]:
        """The systems that the user named in the options of another, as in `--set linked.fallback=mine`."""
        used = []
        for name, table in self.settings.items():
            with suppress(HarnessError):
                plugin = cast(type[System], self.offer("system", name).plugin)
                hints = get_type_hints(plugin.Options) if plugin.uses is not System.uses else {}
                own = _spelled(table).items()
                foreign = self.consent.foreign.get(name, ())
                used += [
                    value for key, value in own if hints.get(key) in (str, str | None) and key not in foreign
                ]
        return used

    def options(self, category: Category, name: str) -> Any:
        """The typed options, with every path absolute. `--set` overrides the file.

        No plugin is made without them, so this is where one is held back.
        """
        if reason := self.held_back(category, name):
            raise HeldBackError(reason)
        return self._options(category, name)

    def _options(self, category: Category, name: str) -> Any:
        self._refuse_unknown_tables(category)
        plugin = self.offer(category, name).plugin
        filed, typed = self._tables(category, name)
        declared = {field.name for field in fields(plugin.Options)}
        typed = {key: value for key, value in self._for_all.items() if key in declared} | typed
        given = self._glossary_option(category, name) | filed | typed
        values = {key: value for key, value in given.items() if key != KIND}
        options = build_options(plugin.Options, name, values)
        absolute = {
            key: anchored(value, Path() if key in typed else self.config.folder)
            for key, value in vars(options).items()
            if key in values
        }
        return replace(options, **absolute)

    def spec(self, category: Category, name: str) -> Spec:
        offer, options = self.offer(category, name), self.options(category, name)
        values = [item for value in vars(options).values() for item in _items(value)]
        paths = [value for value in values if isinstance(value, Path)]
        files = {str(path): KnownFile.at(path) for path in paths if path.is_file()}
        resumable = frozenset(field.name for field in fields(options) if field.metadata.get("resumable"))
        paths_exist = all(path.exists() for path in paths)
        plain = plain_options(options)
        for each in fields(options):
            if each.metadata.get("added") and getattr(options, each.name) == each.default:
                del plain[each.name]
        command = plain[COMMAND] if isinstance(plain.get(COMMAND), str) else None
        return Spec(
            category,
            name,
            offer.plugin.name,
            offer.origin,
            {**plain, COMMAND: outline(command)} if command else plain,
            files,
            paths_exist,
            resumable,
            command,
        )

    def portable_settings(self) -> dict[str, dict[str, Any]]:
        """The settings with the paths in them made absolute, so that they mean the same in any folder."""
        tables = {name: _spelled(table) for name, table in self.settings.items()}
        for category in HOOKS:
            for name in self.names(category):
                _, typed = self._tables(category, name)
                if not typed and not self._for_all:
                    continue
                with suppress(HarnessError):
                    for key, value in vars(self._options(category, name)).items():
                        table = tables[name] if key in typed else tables.get(ALL, {})
                        if key in table and any(isinstance(item, Path) for item in _items(value)):
                            table[key] = value
        plain: dict[str, dict[str, Any]] = json.loads(json.dumps(tables, default=str))
        return plain

    def make(self, category: Category, name: str) -> Plugin:
        """A corpus or an experiment, which take nothing but their options."""
        return self.offer(category, name).plugin(self.options(category, name))

    def corpus_source(self, name: str) -> CorpusSource:
        return cast(CorpusSource, self.make("corpus", name))

    def _glossary_option(self, category: Category, name: str) -> dict[str, Path]:
        if not self.glossary or category != "metric":
            return {}
        declared = {each.name for each in fields(self.offer(category, name).plugin.Options)}
        return {GLOSSARY: self.glossary.absolute()} if GLOSSARY in declared else {}

    @property
    def _for_all(self) -> dict[str, Any]:
        table = self.settings.get(ALL, {})
        return {} if KIND in table else _spelled(table)

    def _tables(self, category: Category, name: str) -> tuple[dict[str, Any], dict[str, Any]]:
        """What the file and what the command line say of a name."""
        filed, typed = _spelled(self._section(category).get(name, {})), _spelled(self.settings.get(name, {}))
        if KIND not in typed:
            # Where the user has a system called `llm`, `--set` means that one, unless the metric is named.
            is_systems = category == "metric" and KIND in self.config.systems.get(name, {})
            return filed, {} if is_systems and not self.consent.has(category, name) else typed
        # A system may be called `f` without the metric `f` taking its options.
        if typed[KIND] not in self.catalog.names(category):
            return filed, {}
        return filed if filed.get(KIND, name) == typed[KIND] else {}, typed

    def _section(self, category: Category) -> NamedTables:
        section: NamedTables = getattr(self.config, plural(category))
        return section

    def _refuse_unknown_names(self, names: Sequence[str]) -> None:
        # Nobody knows which names a plugin that did not load would have offered.
        if self.catalog.broken:
            return
        known = [name for category in HOOKS for name in self.names(category)]
        options = {field.name for offer in self.catalog.offers for field in fields(offer.plugin.Options)}
        for key in self._for_all.keys() - options:
            raise unknown_name("option", key, options)
        for name in names:
            table = self.settings[name]
            if name not in (*known, ALL):
                unknown = unknown_name(KIND if KIND in table else "name", str(table.get(KIND, name)), known)
                raise HarnessError(f"--set {name}.{next(iter(table), '')}: {unknown}")
            self._refuse_unknown_options(name)

    def _refuse_unknown_tables(self, category: Category) -> None:
        """A table under [corpora] that names no plugin is a manifest."""
        if category != "corpus" and not self.catalog.broken:
            for name in self._section(category).keys() - self.names(category):
                unknown = unknown_name(category, name, self.names(category))
                raise HarnessError(
                    f'{self.config.path}: {unknown} For a new one, add {KIND} = "..." to it, or give its --plugin.'
                )

    def _refuse_unknown_options(self, name: str) -> None:
        """Also for a plugin that is not going to run: a misspelt option is never passed over in silence."""
        for category in (category for category in HOOKS if name in self.names(category)):
            with suppress(BrokenPluginError):
                declared = {field.name for field in fields(self.offer(category, name).plugin.Options)}
                for key in self._tables(category, name)[1].keys() - declared - {KIND}:
                    raise unknown_name(f"{name} option", key, declared)


def _is_engine(plugin: type[Plugin]) -> bool:
    if not issubclass(plugin, System) or issubclass(plugin, Outputs):
        return False
    declares = ("destination", "leaves_machine", "downloads")
    return plugin.is_external or any(getattr(plugin, name) is not getattr(System, name) for name in declares)


def _spelled(table: Mapping[str, Any]) -> dict[str, Any]:
    return {key.replace("-", "_"): value for key, value in table.items()}


def _items(value: Any) -> tuple[Any, ...]:
    return value if type(value) is tuple else (value,)


def anchored(value: Any, folder: Path) -> Any:
    """An option's value with any paths in it made absolute, taking them to be relative to `folder`."""
    if type(value) is tuple:
        return tuple(anchored(item, folder) for item in value)
    return (folder / value).absolute() if isinstance(value, Path) else value
