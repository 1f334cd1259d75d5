"""Requests, the dataclasses whose fields are a command's flags: making any of them, and the one for plugins."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from harness.plugins.options import build_options, option
lazy from harness.plugins.setup import Setup


def build_request[Request](request_type: type[Request], owner: str, values: Mapping[str, Any]) -> Request:
    """Checked as flags are. None leaves a flag out.

    A repeatable flag takes one value or a list, and a flag such as `--systems A,B` takes its text or a list.
    """
    hints = get_type_hints(request_type)
    given, texts = {}, {}
    for name, value in values.items():
        if value is None:
            continue
        if get_origin(hints.get(name)) is tuple:
            given[name] = [value] if isinstance(value, str | Path) else value
        elif str in (hints.get(name), *get_args(hints.get(name))):
            # Not through `build_options`, to which "none" means unset: it is a fair name, and a word to search for.
            texts[name] = ",".join(map(str, value)) if isinstance(value, list | tuple) else str(value)
        else:
            given[name] = value
    request: Request = replace(build_options(request_type, owner, given), **texts)
    return request


def take_request[Request](request_type: type[Request], values: dict[str, Any]) -> Request:
    """Remove from `values` those that belong to the request, and build it."""
    own = {name: values.pop(name) for name in get_type_hints(request_type) if name in values}
    return build_request(request_type, "flag", own)


def given_flags(request: object) -> dict[str, Any]:
    """The fields that are not at their defaults."""
    defaults = vars(type(request)())
    return {name: value for name, value in vars(request).items() if value != defaults[name]}


def glossary_option() -> Any:
    return option(None, help="Terms to use and to check, in TBX or any corpus format.", metavar="FILE")


@dataclass(frozen=True)
class SpendingRequest:
    """What may be paid to servers."""

    fresh: bool = option(False, help="Ask servers again for what they have answered before.")
    dry_run: bool = option(False, help="Send nothing; count the characters and, with --rates, the price.")
    budget: float | None = option(
        None, help="The most to send: a price with --rates, or else characters.", low=0, metavar="N"
    )
    rates: Path | None = option(None, help="Your prices for words and engines, as TOML.", metavar="FILE")


@dataclass(frozen=True)
class PluginRequest:
    """How plugins are added and set."""

    set: tuple[str, ...] = option(
        (), help="Set an option of a plugin. Repeatable.", metavar="NAME.OPTION=VALUE"
    )
    plugin: tuple[Path, ...] = option((), help="Load a plugin from one file. Repeatable.", metavar="FILE.py")
    config: Path | None = option(None, help="The configuration file. Default: harness.toml.", metavar="FILE")

    def setup(self) -> Setup:
        return Setup.load(self.set, self.plugin, self.config)
