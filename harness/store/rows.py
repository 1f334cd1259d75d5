"""Records as JSON Lines, which can grow while others read them."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from harness.records import Alternative, Example, Translation

Row = dict[str, Any]

_BLOCK_BYTES = 1 << 22
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def row_bytes(row: Row) -> bytes:
    return f"{_encode(row)}\n".encode(errors="replace")


def read_rows(path: Path) -> Iterator[Row]:
    with path.open("rb") as stream:
        # A last line with no end is a record that is still being written, or whose writer was killed.
        while lines := [line for line in stream.readlines(_BLOCK_BYTES) if line.endswith(b"\n")]:
            yield from json.loads(b"[%s]" % b",".join(lines))


def append_rows(path: Path, rows: Iterable[Row]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with path.open("ab") as stream:
            stream.writelines(map(row_bytes, rows))
            stream.flush()
            os.fsync(stream.fileno())
    except OSError:
        # The disk may have room again by the time that the next batch arrives.
        drop_torn_row(path)
        raise


def drop_torn_row(path: Path) -> None:
    """Cut off what a killed writer left of its last record, so that the next starts on a line of its own."""
    os.truncate(path, path.read_bytes().rfind(b"\n") + 1)


def translation_row(translation: Translation) -> Row:
    """The text, and whichever other fields it has."""
    row: Row = {"text": translation.text}
    for name in ("confidence", "coverage", "error"):
        if (value := getattr(translation, name)) is not None:
            row[name] = value
    if translation.alternatives:
        row["alternatives"] = [(other.text, other.probability) for other in translation.alternatives]
    if translation.examples:
        row["examples"] = [(used.kind, used.source, used.target, used.note) for used in translation.examples]
    return row


def translation_of(row: Row) -> Translation:
    if not isinstance(row["text"], str):
        raise TypeError("a record has no text")
    return Translation(
        row["text"],
        row.get("confidence"),
        row.get("coverage"),
        tuple([Alternative(*item) for item in row.get("alternatives", ())]),
        tuple([Example(*item) for item in row.get("examples", ())]),
        row.get("error"),
    )
