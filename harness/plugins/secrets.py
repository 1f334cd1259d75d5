"""Keeping command lines out of what gets passed on. Any word of one may be a key, so none is stored whole."""

import os
import re
import shlex
import shutil
from collections.abc import Mapping
from typing import Any

COMMAND = "command"
"""The option, of any plugin, that holds a command line."""
WITHHELD = "(not stored)"

_HIDDEN = "[key]"
_SHORTEST = 4
"""A shorter value is a setting, as in `BEAM=4`, and hiding it would garble every message."""
_STRETCH = 8
"""This many characters of a word in a row count as the word, since programs echo keys cut short."""
_WORD = re.compile(r"""[^\s'"]+""")
_VALUE = re.compile(
    r"""(?:=|(?<!\S)--[\w-]+\s+(?!-))('[^']*'|"[^"]*"|[^\s'"]+)|(?<!\S)-\w\s+(?!-)([^\s'"]+)"""
)
_PLAIN = re.compile(r"--?[^\W\d_][\w-]*|\W*[^\W\d_]{0,15}\W*")
"""The name of a flag, or an ordinary word."""


def is_withheld(value: object) -> bool:
    return isinstance(value, str) and value.startswith(WITHHELD)


def outline(command: str) -> str:
    """Enough to tell the engine by: the words that name a program or a file here."""
    words = [word if _names_file(word) else "…" for word in _WORD.findall(command)]
    return re.sub("…( …)+", "…", " ".join([WITHHELD, *words]))


def without_command(table: Mapping[str, Any]) -> dict[str, Any]:
    """Options as a folder may hold them."""
    command = table.get(COMMAND)
    return {**table, COMMAND: WITHHELD} if command and not is_withheld(command) else {**table}


def hide_command(message: str, command: str) -> str:
    """A message that may quote the command, or a program's echo of parts of it, less those parts."""
    if not (words := _WORD.findall(command)):
        return message
    values = [word for found in _VALUE.findall(command) for word in _WORD.findall("".join(found))]
    odd = [word for word in words[1:] if len(word) >= _STRETCH and not _PLAIN.fullmatch(word)]
    secret = [word for word in {*values, *odd} if len(word) >= _SHORTEST and not _names_file(word)]
    stretches = {word[start : start + _STRETCH] for word in secret for start in range(len(word))}
    stretches = {stretch for stretch in stretches if len(stretch) == _STRETCH}
    short = [re.compile(rf"(?<!\w){re.escape(word)}(?!\w)") for word in secret if len(word) < _STRETCH]

    def hidden(found: re.Match[str]) -> str:
        word = found[0]
        echoes = any(word[start : start + _STRETCH] in stretches for start in range(len(word)))
        return _HIDDEN if echoes or any(pattern.search(word) for pattern in short) else word

    return re.sub(r"\S+", hidden, message.replace(shlex.quote(command), "'…'") if words[1:] else message)


def _names_file(word: str) -> bool:
    # Windows would log in to the server of a path such as \\server\share, merely to look.
    return not re.match(r"[\\/]{2}", word) and (os.path.isfile(word) or bool(shutil.which(word)))  # noqa: PTH113
