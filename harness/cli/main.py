"""The `harness` command, and the one place where errors become exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence

import typer

from harness.cli.common import group, say
from harness.cli.progress import showing_messages
from harness.errors import HarnessError

REFUSED = 2
INTERRUPTED = 130


def build_app() -> typer.Typer:
    app = group("Compare translation systems on one corpus: which is better, where, and how surely.")
    app.callback()(lambda: None)
    import importlib

    for module, names in {
        "run": ("run", "score"),
        "report": ("report", "compare"),
        "translate": ("translate", "lexicon"),
        "experiment": ("experiment",),
        "listing": ("list_plugins",),
        "authoring": ("new", "check"),
        "corpus": ("app",),
        "human": ("app",),
    }.items():
        try:
            loaded = importlib.import_module(f"harness.cli.{module}")
        except ImportError:
            continue
        for name in names:
            item = getattr(loaded, name, None)
            if isinstance(item, typer.Typer):
                app.add_typer(item, name=module if name == "app" else name)
            elif item:
                app.command(name.split("_")[0])(item)
    return app


def execute(arguments: Sequence[str]) -> int:
    """Run one command and return its exit code."""
    try:
        with showing_messages():
            build_app()(list(arguments), prog_name="harness")
    except SystemExit as stop:
        return int(stop.code or 0)
    except HarnessError as error:
        say(f"error: {error}")
    except OSError as error:
        say(f"error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}")
    return REFUSED


def main() -> None:
    # Corpora are millions of small objects with no cycles; the default setting rescans them over and over.
    gc.set_threshold(200_000, 50, 100)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    code = execute(sys.argv[1:])
    try:
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader has all it wanted; keep Python's own last flush from complaining.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    sys.exit(code)
