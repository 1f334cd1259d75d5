"""The `harness` command, and the one place where errors become exit codes."""

import errno
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from pkgutil import resolve_name
from typing import Annotated
lazy from importlib.metadata import version

import typer

from harness.cli.common import SOME_FAILED, group, say
from harness.cli.progress import showing_messages
from harness.collector import collect_rarely
from harness.defaults import DISTRIBUTION
from harness.errors import HarnessError, PluginError

REFUSED = 2

_COMMANDS = {
    "run": "run:run",
    "score": "run:score",
    "report": "report:report",
    "compare": "report:compare",
    "translate": "translate:translate",
    "lexicon": "translate:lexicon",
    "serve": "serve:serve",
    "sweep": "run:sweep",
    "experiment": "run:experiment",
    "list": "listing:list_plugins",
    "new": "authoring:new",
    "check": "authoring:check",
    "corpus": "corpus:app",
    "human": "human:app",
}


def _print_version(asked: bool) -> None:
    if asked:
        print(f"harness {version(DISTRIBUTION)}")
        raise typer.Exit


def _top_level(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version and exit.", callback=_print_version, is_eager=True),
    ] = False,
) -> None:
    pass


def _build_app(first_argument: str) -> typer.Typer:
    """With the one command that is named, if any: loading them all would slow every start."""
    app = group("Compare translation systems on one corpus: which is better, where, and how surely.")
    app.callback()(_top_level)
    for name in [first_argument] if first_argument in _COMMANDS else _COMMANDS:
        command = resolve_name(f"harness.cli.{_COMMANDS[name]}")
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name)(command)
    return app


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run one command and return its exit code. Given no arguments, typer expands wildcards on Windows."""
    try:
        with showing_messages():
            code = _dispatch(arguments)
        sys.stdout.flush()
    except PluginError as error:
        for line in [*"".join(_notes(error)).splitlines(), f"error: the system failed: {error}"]:
            say(line)
        return SOME_FAILED
    except HarnessError as error:
        say(f"error: {error}")
    except OSError as error:
        if _is_closed_pipe(error):
            return 0
        place = f"{error.filename}: " if error.filename else ""
        say(". ".join([f"error: {place}{error.strerror or error}", *_notes(error)]))
    else:
        return code
    return REFUSED


def _dispatch(arguments: Sequence[str] | None) -> int:
    words = sys.argv[1:] if arguments is None else arguments
    try:
        _build_app(words[0] if words else "")(arguments and list(arguments), prog_name="harness")
    except SystemExit as stop:
        # typer has turned Ctrl-C into an exit by now.
        for advice in _notes(stop):
            say(f"Stopped. {advice}")
        # typer and rich both answer a closed pipe with exit 1, which here would mean a failed system.
        return 0 if _is_closed_pipe(stop.__context__) else int(stop.code or 0)
    return 0


def _is_closed_pipe(error: BaseException | None) -> bool:
    """Windows reports one as an invalid argument."""
    if os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return not error.filename
    return isinstance(error, BrokenPipeError)


def _notes(error: BaseException | None) -> list[str]:
    """Those of the exception, or of the first behind it that has any."""
    return [] if error is None else getattr(error, "__notes__", None) or _notes(error.__context__)


def _replace_closed_streams() -> None:
    """A daemon may start us with some closed. Opened in this order, each takes the number that it lacks."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode))


def main() -> None:
    collect_rarely()
    # Our matrices are small, and the library's idle threads spin on cores that the workers need.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # A scheduler or a CI job that ends the run gets the same orderly stop as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    _replace_closed_streams()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    code = execute()
    try:
        sys.stdout.flush()
    except OSError:
        # That has been dealt with; keep Python's own last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    # Spares the collector a last pass over everything, just before the process ends anyway.
    gc.freeze()
    sys.exit(code)
