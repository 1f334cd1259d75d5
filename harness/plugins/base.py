"""What every kind of plugin has: a name and typed options."""

from dataclasses import MISSING, dataclass, field
from typing import Any, ClassVar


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


@dataclass(frozen=True)
class NoOptions:
    pass


class Plugin:
    """The first line of a subclass's docstring is its summary in `harness list`."""

    name: ClassVar[str]
    Options: ClassVar[type[Any]] = NoOptions
    """A frozen dataclass of `option` fields, each a str, int, float, bool, Path, Literal, tuple of one of
    those or dict, or that or None."""
    options: Any

    def __init__(self, options: Any) -> None:
        self.options = options
