"""Any program as a translation system."""

import os
import re
import shlex
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api import HarnessError, Segment, System, one_line, option
lazy from harness_plugins.adapters.process import run_filter

_SHELL_SYNTAX = re.compile(r"\|\|?|&&?|;|<|2?>>?|2>[&/].*")
_ASSIGNMENT = re.compile(r"\w+=")
# Python on Windows would otherwise read and write pipes in the local code page.
_ENVIRONMENT = {"PYTHONIOENCODING": "utf-8"}


class Command(System):
    """A program that reads source lines and writes a translation for each."""

    name = "command"
    is_external = True
    keeps_time = True
    # One start for the whole test set, since a program may take minutes to load its model.
    batch_size = None

    @dataclass(frozen=True)
    class Options:
        command: str = option(help="The program and its arguments, quoted as for a shell.")
        sends_to: str | None = option(None, help="The host to which the program sends text, if it does.")

    options: Options

    def check(self) -> None:
        split_command(self.options.command)

    def destination(self) -> str | None:
        return self.options.sends_to

    def depends_on(self) -> Sequence[str]:
        return ()

    def translate_batch(self, segments: Sequence[Segment]) -> list[str]:
        # Many engines drop blank lines, which would shift every line after them.
        sources = [one_line(segment.source) for segment in segments]
        sent = [source for source in sources if source.strip()]
        output = run_filter(
            split_command(self.options.command),
            "".join(f"{source}\n" for source in sent),
            timeout=self.host.timeout,
            environment=_ENVIRONMENT,
            most_lines=len(sent),
        )
        text = output.text()
        lines = text.removesuffix("\n").split("\n") if text else []
        if len(lines) != len(sent):
            raise output.failure(
                f"was given {len(sent)} lines and wrote {len(lines)}; "
                "it must write one line for each, and anything else to stderr"
            )
        answers = iter(lines)
        return [next(answers).removesuffix("\r") if source.strip() else "" for source in sources]


def split_command(command: str) -> list[str]:
    """The arguments of a command as a user typed it. Raises HarnessError if it cannot be run."""
    lexer = shlex.shlex(command, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if os.name == "nt":
        lexer.escape = ""  # A backslash parts folders there.
    try:
        words = list(lexer)
    except ValueError as error:
        raise HarnessError(f"the command cannot be read ({error}); check its quotes") from None
    if not words:
        raise HarnessError("the command is empty; give a program and its arguments")
    for word in words:
        if _SHELL_SYNTAX.fullmatch(word) and f" {word} " in f"{command} ":
            raise HarnessError(
                f"the command runs without a shell, so '{word}' would be an argument; "
                f"write sh -c {shlex.quote(command)}"
            )
    if _ASSIGNMENT.match(words[0]):
        raise HarnessError("the command runs without a shell; set its variables first, or start it with env")
    arguments = [str(Path.home() / word[2:]) if word.startswith("~/") else word for word in words]
    # Windows would not find engine.bat or engine.cmd by the name engine.
    program = shutil.which(arguments[0])
    if not program:
        raise HarnessError(
            f"the program '{arguments[0]}' is not on PATH, or is not executable; install it, give its path, "
            "or start with its interpreter, as in 'python engine.py'"
        )
    return [program, *arguments[1:]]
