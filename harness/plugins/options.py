"""A plugin's typed options: declaring them, and making them from what users type or write in TOML."""

import json
import math
from collections.abc import Mapping
from dataclasses import MISSING, Field, field, fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from harness.errors import HarnessError, unknown_name

_TRUTH = {
    "true": True,
    "yes": True,
    "on": True,
    "1": True,
    "false": False,
    "no": False,
    "off": False,
    "0": False,
}
_EXPECTED = {
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    str: "text",
    Path: "a path",
    dict: "a JSON object",
}


def option(
    default: Any = MISSING,
    *,
    help: str,
    low: float | None = None,
    high: float | None = None,
    metavar: str | None = None,
    resumable: bool = False,
    guarded: bool = False,
    may_be_empty: bool = False,
    added: bool = False,
) -> Any:
    """A field of an `Options` dataclass, with its line of help and any bounds. With no default it is required.

    A `resumable` option, such as a number of retries, does not change results, and so may change on `--resume`.
    A `guarded` option decides what program runs or where a key goes, so a file cannot set it unasked.
    An empty value means None where None is allowed, unless the option `may_be_empty`.
    An option `added` since a release is not recorded while it has its default, so earlier runs still resume.
    """
    metadata = {"help": help, "low": low, "high": high, "metavar": metavar}
    metadata |= {"resumable": resumable, "guarded": guarded, "may_be_empty": may_be_empty, "added": added}
    if isinstance(default, dict):
        return field(default_factory=default.copy, kw_only=True, metadata=metadata)
    return field(default=default, kw_only=True, metadata=metadata)


def is_required(declared: Field[Any]) -> bool:
    return declared.default is MISSING and declared.default_factory is MISSING


def needs_options(declaration: type[Any]) -> bool:
    """Whether a plugin with these `Options` cannot be made until the user sets one."""
    return any(map(is_required, fields(declaration)))


def split_list(text: str) -> list[str]:
    """`a, b,` gives a and b."""
    return list(filter(None, map(str.strip, text.split(","))))


def build_options(options_type: type[Any], owner: str, values: Mapping[str, object]) -> Any:
    """An instance of the dataclass `options_type`. `owner` is the name that the user knows its plugin by."""
    declared = {each.name: each for each in fields(options_type)}
    hints = get_type_hints(options_type)
    settings = {}
    for name, value in values.items():
        if name not in declared:
            raise unknown_name(f"{owner} option", name, declared)
        hint = str if value == "" and declared[name].metadata.get("may_be_empty") else hints[name]
        try:
            settings[name] = _within_bounds(_convert(value, hint), declared[name])
        except ValueError, TypeError, KeyError:
            expected = describe_option(hints[name], declared[name])
            raise HarnessError(f"{owner}.{name} is {value!r}, but must be {expected}") from None
    for name, each in declared.items():
        if name not in settings and is_required(each):
            purpose = each.metadata.get("help", "it has no default").rstrip(".")
            raise HarnessError(f"{owner} needs the option {name} ({purpose}); add --set {owner}.{name}=...")
    return options_type(**settings)


def plain_options(options: Any) -> dict[str, Any]:
    """The options as JSON holds them. `build_options` reads them back."""
    plain: dict[str, Any] = json.loads(json.dumps(vars(options), default=str))
    return plain


def declared_options(options_type: type[Any]) -> dict[str, dict[str, Any]]:
    """Each option's help, type and default, as JSON holds them."""
    hints = get_type_hints(options_type)
    return {
        each.name: {
            "help": each.metadata.get("help", ""),
            "type": describe_option(hints[each.name], each),
            "required": is_required(each),
            "default": None if each.default is MISSING else json.loads(json.dumps(each.default, default=str)),
        }
        for each in fields(options_type)
    }


def describe_option(hint: Any, declared: Field[Any]) -> str:
    low, high = declared.metadata.get("low"), declared.metadata.get("high")
    bounds = "".join(
        f", at {end} {limit:g}" for end, limit in (("least", low), ("most", high)) if limit is not None
    )
    return _describe(hint) + bounds


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return " or ".join(map(_describe, arguments))
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin is tuple:
        return f"a list, each {_describe(arguments[0])}"
    return "none" if hint is NoneType else _EXPECTED.get(origin or hint, str(hint))


def _within_bounds(value: Any, declared: Field[Any]) -> Any:
    low, high = declared.metadata.get("low"), declared.metadata.get("high")
    if value is not None and ((low is not None and value < low) or (high is not None and value > high)):
        raise ValueError(value)
    return value


def _convert(value: Any, hint: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        if NoneType in arguments and not isinstance(value, Path) and str(value).lower() in ("", "none"):
            return None
        return _convert(value, next(argument for argument in arguments if argument is not NoneType))
    if origin is Literal:
        return {str(choice).lower(): choice for choice in arguments}[str(value).lower()]
    if origin is tuple:
        items = split_list(value) if isinstance(value, str) else value
        return tuple(_convert(item, arguments[0]) for item in ([items] if isinstance(items, Path) else items))
    if (origin or hint) is dict:
        return {**(json.loads(value) if isinstance(value, str) else value)}
    return _convert_scalar(value, hint)


def _convert_scalar(value: Any, hint: Any) -> Any:
    if hint is bool:
        return _TRUTH[str(value).lower()]
    if isinstance(value, bool | list | dict | NoneType):
        raise TypeError(value)
    if hint is Path:
        return Path(value).expanduser()
    converted = hint(str(value))
    if hint is float and not math.isfinite(converted):
        raise ValueError(value)
    return converted
