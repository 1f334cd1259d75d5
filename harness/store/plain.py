"""Dataclasses to and from what JSON holds, checked against their annotations on the way in."""

import math
from collections.abc import Collection, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints

_hints = cache(get_type_hints)


def to_plain(value: Any, without: Collection[str] = ()) -> Any:
    """Dicts, lists and scalars. NaN, which JSON lacks, becomes None. `without` names fields to leave out."""
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, list | tuple):
        return [to_plain(item, without) for item in value]
    if isinstance(value, Mapping):
        return {key: to_plain(item, without) for key, item in value.items()}
    if is_dataclass(value):
        return {
            field.name: to_plain(getattr(value, field.name), without)
            for field in fields(value)
            if field.name not in without
        }
    return value


def from_plain[Record](record_type: type[Record], data: Any) -> Record:
    """The reverse of `to_plain`. Raises TypeError when the data has another shape."""
    return cast(Record, _read(record_type, data))


def _read(hint: Any, data: Any) -> Any:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any or type(data) is hint:
        return data
    if hint is float and type(data) is int:
        return float(data)
    if origin in (Union, UnionType):
        if data is None and NoneType in arguments:
            return None
        return _read(next(argument for argument in arguments if argument is not NoneType), data)
    if origin is Literal and data in arguments:
        return data
    if origin is tuple and isinstance(data, list):
        kinds = [arguments[0]] * len(data) if arguments[-1] is ... else arguments
        return tuple(_read(kind, item) for kind, item in zip(kinds, data, strict=True))
    if origin in (dict, Mapping) and isinstance(data, dict):
        return {key: _read(arguments[1], item) for key, item in data.items()}
    if isinstance(hint, type) and is_dataclass(hint) and isinstance(data, dict):
        return hint(**{key: _read(kind, data[key]) for key, kind in _hints(hint).items() if key in data})
    raise TypeError(f"expected {getattr(hint, '__name__', hint)}, found {type(data).__name__}")
