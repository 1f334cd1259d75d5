"""From keyword arguments to the requests that the command line makes of flags."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

from harness.plugins.options import build_options

Request = TypeVar("Request")

Names = str | Sequence[str] | None
"""One name, a list of them, or all with commas between them."""
Settings = Mapping[str, Mapping[str, Any]]
"""Options by plugin name."""


def take(request_type: type[Request], flags: dict[str, Any]) -> Request:
    """Remove from `flags` those that belong to the request."""
    names = vars(request_type)["__dataclass_fields__"]
    return rest(request_type, "flag", {name: flags.pop(name) for name in names if name in flags})


def rest(request_type: type[Request], command: str, flags: Mapping[str, Any]) -> Request:
    """The request that all the remaining flags must belong to."""
    request: Request = build_options(request_type, command, flags)
    return request


def joined(names: Names) -> str | None:
    return names if names is None or isinstance(names, str) else ",".join(names)
