"""Requests, the dataclasses whose fields are a command's flags, from a program's keywords or a stored table."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from harness.plugins.options import build_options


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
