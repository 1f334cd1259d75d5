"""Keeping keys out of what gets passed on. Any word of a command line may be one, so none is stored whole."""

import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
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
_NO_SECRET = re.compile(r"--?[^\W\d_][\w-]*|\{\w+\}")
"""The name of a flag, or a place that is filled in with a file's name."""
_SCRIPT = re.compile(r"""(?<!sh) -[ce] (?:'[^']*'|"(?:\\.|[^"\\])*")+""")
"""A program's own text, as after `python -c`. Its ordinary words are those of its messages."""
_PLAIN = re.compile(r"\W*[^\W\d_]{0,15}\W*")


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


def hide_keys(message: str, keys: Iterable[str], words: Iterable[str] = ()) -> str:
    """The message less each word that holds part of a key, as servers and programs echo keys cut short or escaped.

    `words` are ordinary ones that may be keys. They count only whole or cut short, or `translate` would hide
    `translation`.
    """
    parts = {part for key in keys for part in key.split()}
    stretches = {
        part[start : start + _STRETCH] for part in parts for start in range(len(part) - _STRETCH + 1)
    }
    whole = {*words, *(part for part in parts if len(part) < _STRETCH)}
    whole |= {word[:end] for word in whole for end in range(_STRETCH, len(word))}
    patterns = [re.compile(rf"(?<!\w){re.escape(word)}(?!\w)") for word in whole if len(word) >= _SHORTEST]

    def hidden(found: re.Match[str]) -> str:
        word = found[0]
        echoes = any(word[start : start + _STRETCH] in stretches for start in range(len(word)))
        return _HIDDEN if echoes or any(pattern.search(word) for pattern in patterns) else word

    return re.sub(r"\S+", hidden, message)


def hide_command(message: str, command: str) -> str:
    """A message that may quote the command, or a program's echo of parts of it, less those parts."""
    words = _WORD.findall(command)
    values = {word for found in _VALUE.findall(command) for word in _WORD.findall("".join(found))}
    arguments = {word for word in words[1:] if not _NO_SECRET.fullmatch(word)}
    secret = {word for word in values | arguments if not _names_file(word)}
    plain = {word for word in secret - values if len(word) < _STRETCH or _PLAIN.fullmatch(word)}
    unquoted = message.replace(shlex.quote(command), "'…'") if re.search(r"\w", "".join(secret)) else message
    return hide_keys(unquoted, secret - plain, plain & {*_WORD.findall(_SCRIPT.sub("", command))})


def _names_file(word: str) -> bool:
    # Windows would log in to the server of a path such as \\server\share, merely to look.
    return not re.match(r"[\\/]{2}", word) and (os.path.isfile(word) or bool(shutil.which(word)))  # noqa: PTH113
