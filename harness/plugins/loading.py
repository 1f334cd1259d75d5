"""Where a plugin comes from, and loading and making it from there, in any process."""

import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from importlib.machinery import SourceFileLoader
from importlib.util import module_from_spec, spec_from_loader
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, Literal

import pluggy

from harness.digests import KnownFile, digest
from harness.errors import HarnessError
from harness.plugins.interfaces import PROJECT, CorpusSource, Experiment, Hooks, Metric, Plugin, System
from harness.plugins.options import build_options
from harness.plugins.secrets import COMMAND

Category = Literal["system", "metric", "corpus", "experiment"]

HOOKS: Mapping[Category, tuple[str, type[Plugin]]] = {
    "system": ("harness_systems", System),
    "metric": ("harness_metrics", Metric),
    "corpus": ("harness_corpora", CorpusSource),
    "experiment": ("harness_experiments", Experiment),
}

_redirecting = threading.RLock()
"""Two threads that redirected stdout at once could each put back the other's."""


@contextmanager
def prints_to_stderr() -> Iterator[None]:
    """For a plugin's code outside a worker. Stdout is for results alone."""
    with _redirecting, redirect_stdout(sys.stderr):
        yield


def plural(category: Category) -> str:
    return HOOKS[category][0].removeprefix("harness_")


@dataclass(frozen=True)
class Origin:
    """All that a worker needs in order to load a plugin itself."""

    name: str
    """The entry point's name, or the file's stem."""
    owner: str
    """The distribution, or the file's path."""
    version: str
    target: str | KnownFile
    """What the entry point refers to, or the file."""


@dataclass(frozen=True)
class Offer:
    category: Category
    plugin: type[Plugin]
    origin: Origin

    @property
    def summary(self) -> str:
        return (self.plugin.__doc__ or "").strip().partition("\n")[0]


def _in_place(file: KnownFile) -> Path:
    return Path(file.path)


def load_offers(origin: Origin, locate: Callable[[KnownFile], Path] = _in_place) -> list[Offer]:
    """Import the plugin and call its hooks. Raises whatever the plugin does."""
    manager = pluggy.PluginManager(PROJECT)
    manager.add_hookspecs(Hooks)
    with prints_to_stderr():
        target = origin.target
        manager.register(resolve_name(target) if isinstance(target, str) else _import_file(target, locate))
        manager.check_pending()
        offers = [
            Offer(category, _checked(plugin, hook, base), origin)
            for category, (hook, base) in HOOKS.items()
            for plugins in getattr(manager.hook, hook)()
            for plugin in plugins
        ]
    if not offers and not isinstance(target, str):
        raise HarnessError("it offers nothing; add a function harness_systems, marked @hookimpl")
    return offers


def _import_file(file: KnownFile, locate: Callable[[KnownFile], Path]) -> object:
    # A real module with the same name in every process, so that what it defines can be found by name.
    name = f"harness_file_{file.digest[:12]}"
    if name not in sys.modules:
        loader = SourceFileLoader(name, str(locate(file)))
        # The stubs still ask for `load_module`, which Python has dropped.
        spec = spec_from_loader(name, loader)  # type: ignore[arg-type]
        assert spec is not None
        sys.modules[name] = module = module_from_spec(spec)
        try:
            # Cached bytecode goes by whole seconds, and would hide a quick edit.
            exec(loader.source_to_code(loader.get_data(loader.path), loader.path), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


def _checked(plugin: object, hook: str, base: type[Plugin]) -> type[Plugin]:
    if not (isinstance(plugin, type) and issubclass(plugin, base)):
        raise HarnessError(f"{hook} gave {plugin!r}; it must list subclasses of harness.api.{base.__name__}")
    if not isinstance(getattr(plugin, "name", None), str):
        raise HarnessError(f'{plugin.__name__} has no name; add a line such as name = "mine" to the class')
    if not hasattr(plugin.Options, "__dataclass_fields__"):
        raise HarnessError(
            f"{plugin.__name__}.Options must be a dataclass; put @dataclass(frozen=True) above it"
        )
    return plugin


@dataclass(frozen=True)
class Spec:
    """A plugin with its name and options settled: the recipe from which any process can make it."""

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

    def build(self, context: object, locate: Callable[[KnownFile], Path] = _in_place) -> Any:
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
