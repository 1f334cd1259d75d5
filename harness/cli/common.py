"""What the commands share: flags, consoles and JSON output."""

import inspect
import json
import re
import sys
from collections.abc import Callable, Sequence
from dataclasses import Field, fields, is_dataclass
from functools import wraps
from types import GenericAlias
from typing import Annotated, Any, Literal, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperCommand, TyperOption
lazy from rich.console import Console

from harness.blocks import Section, Table
from harness.errors import HarnessError
from harness.text import printable
lazy from harness.commands.running import estimate
lazy from harness.report import terminal
lazy from harness.report.formats import sections_text

Format = Annotated[Literal["terminal", "json"], typer.Option("--format", help="How to print the results.")]
TableFormat = Annotated[
    Literal["terminal", "json", "markdown", "latex", "csv"], typer.Option(help="How to print the results.")
]
RunName = Annotated[str, typer.Argument(metavar="RUN", help="A run folder, or 'latest'.")]

SOME_FAILED = 1
"""The exit code when a command finished, but a system or metric failed."""

Command = Callable[..., None]


_NEVER_OVERRIDDEN = frozenset(
    {"langs", "source", "columns", "encoding", "system", "model", "judge", "criterion", "first_segment"}
)
"""These say what the input is, so two values mean two inputs. Scripts give other flags again after their defaults."""


class _FlagCheckingCommand(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Of a flag that is given twice, the parser would keep the last value and say nothing."""
        args = self._with_lists(ctx, args)
        single = [
            flag
            for flag in self.get_params(ctx)
            if isinstance(flag, TyperOption) and not (flag.multiple or flag.is_flag)
        ]
        parser = self.make_parser(ctx)
        for flag in single:
            parser.add_option(flag, flag.opts, flag.name, action="append")
        given = parser.parse_args(args.copy())[0]
        for flag in single:
            first, *others = dict.fromkeys(given.get(flag.name or "", [None]))
            twice = (
                f"{flag.opts[0]} takes one value, and is given as both '{first}' and '{''.join(others[-1:])}'"
            )
            if others and flag.name in _NEVER_OVERRIDDEN:
                raise HarnessError(f"{twice}; give it once")
            if others:
                warn(f"{twice}; the last counts")
        return super().parse_args(ctx, args)

    def _with_lists(self, ctx: Any, args: list[str]) -> list[str]:
        """A flag whose metavar ends in `...` takes every word up to the next flag, as a shell's wildcard needs."""
        repeatable = (
            flag for flag in self.get_params(ctx) if isinstance(flag, TyperOption) and flag.multiple
        )
        # `A,B,...` is one word.
        lists = {flag.opts[0] for flag in repeatable if re.search(r"[^,]\.{3}$", flag.metavar or "")}
        spelt_out: list[str] = []
        for word in args:
            is_more = len(spelt_out) > 1 and spelt_out[-2] in lists and not word.startswith("-")
            spelt_out += [spelt_out[-2], word] if is_more else [word]
        return spelt_out


class _App(typer.Typer):
    def command(self, name: str | None = None, **settings: Any) -> Any:
        return super().command(name, cls=_FlagCheckingCommand, **settings)


def group(help: str) -> typer.Typer:
    """A group of commands. Help is plain text, since drawing it with rich would double the start-up time."""
    return _App(
        help=help,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )


def grouped(command: Command) -> Command:
    """Give the command a flag for each `option` field of every parameter that is a dataclass.

    Where two have a field of the same name, the flag is the first one's.
    """
    hints = get_type_hints(command, include_extras=True)
    groups = {name: hint for name, hint in hints.items() if isinstance(hint, type) and is_dataclass(hint)}
    parameters: dict[str, inspect.Parameter] = {}
    for name, parameter in inspect.signature(command).parameters.items():
        if name not in groups:
            parameters[name] = parameter.replace(kind=parameter.KEYWORD_ONLY, annotation=hints[name])
            continue
        types = get_type_hints(groups[name])
        for field in fields(groups[name]):
            parameters.setdefault(field.name, _flag(field, types[field.name]))

    @wraps(command)
    def flattened(**values: Any) -> None:
        requests = {}
        for name, kind in groups.items():
            given = {field.name: values.pop(field.name, None) for field in fields(kind)}
            typed = {key: tuple(value) if type(value) is list else value for key, value in given.items()}
            requests[name] = kind(**{key: value for key, value in typed.items() if value is not None})
        if not any(getattr(request, "dry_run", False) for request in requests.values()):
            command(**values, **requests)
            return
        found = estimate(lambda dry_run: command(**values, **requests))
        format = values.get("format", "terminal")
        print_json(found.as_dict()) if format == "json" else print_sections(found.sections(), format)

    vars(flattened)["__signature__"] = inspect.Signature(list(parameters.values()))
    flattened.__annotations__ = {name: parameter.annotation for name, parameter in parameters.items()}
    return flattened


def flags_of(*requests: object) -> dict[str, Any]:
    """As keywords for a function in `commands`."""
    return {**vars(request) for request in requests}


def _flag(field: Field[Any], hint: Any) -> inspect.Parameter:
    default = field.default
    if get_origin(hint) is tuple:
        hint, default = GenericAlias(list, get_args(hint)[:1]) | None, None
    flag = typer.Option(
        f"--{field.name.replace('_', '-')}",
        help=field.metadata["help"],
        min=field.metadata["low"],
        max=field.metadata["high"],
        metavar=field.metadata["metavar"],
    )
    return inspect.Parameter(
        field.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[hint, flag]
    )


def console(*, stderr: bool = False) -> Console:
    """A console that takes no string for markup."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False)


def say(message: str) -> None:
    """Tell the user something on stderr."""
    print(printable(message), file=sys.stderr)


def warn(message: str) -> None:
    say(f"warning: {message}")


def print_json(data: object) -> None:
    # In ASCII, JSON survives any console encoding and carries no control characters.
    print(json.dumps(data, indent=1, allow_nan=False))


def print_sections(
    sections: Sequence[Section], format: Literal["terminal", "markdown", "latex", "csv"]
) -> None:
    if format == "terminal":
        print_blocks(sections)
    else:
        print(sections_text(sections, format), end="")


def print_blocks(blocks: Sequence[str | Table | Section]) -> None:
    terminal.print_blocks(console(), blocks)
