"""What the suites of all kinds of plugin share."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from harness.errors import HarnessError
from harness.plugins.options import build_options, plain_options
from harness.plugins.origins import Category
from harness.plugins.setup import KIND, Setup

Checks = Mapping[str, Callable[[], None]]
"""By title. A check fails by raising."""


def require(condition: object, explanation: str) -> None:
    if not condition:
        raise HarnessError(explanation)


class Suite:
    """Checks what a plugin declares. Subclasses also put it to work."""

    def __init__(self, category: Category, name: str, setup: Setup) -> None:
        self.category, self.name, self.setup = category, name, setup

    def declarations(self) -> Checks:
        return {"has a name and a summary": self._check_name, "declares its options": self._check_options}

    def start(self) -> Sequence[object]:
        """Do the plainest piece of work, on which the other checks build. Returns its result, to compare."""
        return ()

    def behaviour(self) -> Checks:
        return {}

    def _check_name(self) -> None:
        offer = self.setup.offer(self.category, self.name)
        require(
            re.fullmatch(r"\w[\w+-]*", offer.plugin.name) and offer.plugin.name != "all",
            f"{offer.plugin.name!r} cannot be typed in a list or in --set; use letters, digits, - and _",
        )
        require(offer.summary, "the class has no docstring; its first line is what 'harness list' shows")

    def _check_options(self) -> None:
        declared = self.setup.offer(self.category, self.name).plugin.Options
        hints = get_type_hints(declared)
        for field in fields(declared):
            require(field.name != KIND, f"'{KIND}' is kept for naming instances; rename the option")
            require(
                field.metadata.get("help"),
                f"{field.name} has no help; declare it as option(default, help=...)",
            )
            require(
                _can_be_typed(hints[field.name]),
                f"{field.name} has a type that users cannot set; use str, int, float, bool, Path, Literal, "
                "dict, a tuple[T, ...] or T | None",
            )
        # A worker gets the options as JSON, and so meets a default that breaks its own type or bounds.
        options = self.setup.options(self.category, self.name)
        rebuilt = build_options(declared, self.name, plain_options(options))
        for name, value in vars(options).items():
            require(
                getattr(rebuilt, name) == value,
                f"{name} is {value!r}, but reaches a worker as {getattr(rebuilt, name)!r}; mind its type",
            )


def _can_be_typed(hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return len(arguments) == 2 and NoneType in arguments and any(map(_can_be_typed, arguments))
    if origin is tuple:
        return arguments[1:] == (...,) and _can_be_typed(arguments[0])
    return origin in (Literal, dict) or hint in (str, int, float, bool, Path, dict)
