"""Writing files so that no reader, and no crash, ever meets half of one."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any
from unicodedata import category
from urllib.parse import quote
lazy from zipfile import BadZipFile
lazy from zlib import error as zlib_error

lazy from filelock import FileLock, Timeout

from harness.errors import HarnessError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A stream whose bytes become `path` only once all of them are on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(path)
    except OSError as error:
        if error.filename in (None, str(draft)):
            error.filename = str(path)
        raise
    finally:
        if draft.exists():
            draft.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as stream:
        stream.write(text.encode(errors="replace"))


def write_json(path: Path, data: Any) -> None:
    write_text(path, json.dumps(data, ensure_ascii=False, allow_nan=False, indent=1) + "\n")


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Report whatever goes wrong while making sense of a stored file as damage to that file."""
    try:
        yield
    except FileNotFoundError:
        raise HarnessError(f"{path} is missing; restore it from a copy, or make it again") from None
    except (ValueError, LookupError, TypeError, AttributeError, EOFError, BadZipFile, zlib_error) as error:
        # Only the first sentence: NumPy goes on to suggest loading the file as a pickle.
        cause = f"{type(error).__name__}: {str(error).partition('. ')[0]}"
        raise HarnessError(f"{path} is damaged ({cause}); restore it from a copy, or make it again") from None


def load_versioned(content: bytes, path: Path, newest: int) -> dict[str, Any]:
    """A JSON object whose `format` this release knows."""
    data: dict[str, Any] = json.loads(content)
    if data["format"] > newest:
        raise HarnessError(
            f"{path} has format {data['format']}, and this harness reads up to {newest}; upgrade harness to open it"
        )
    return data


@contextmanager
def holding_lock(path: Path, seconds: float, refusal: str) -> Iterator[None]:
    """Wait so long for the lock. It is the operating system's, so it ends with the process, however that ends."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(path).acquire(timeout=seconds)
    except Timeout:
        raise HarnessError(refusal) from None
    with lock:
        yield


def file_name(name: str) -> str:
    """A system's or metric's name as a file name that is safe everywhere, and unchanged if it was plain."""
    escaped = "".join(
        char if char in " +" or category(char)[0] in "LMN" else quote(char, safe="") for char in name
    )
    # Dots alone would name a parent folder, and Windows keeps these names for devices.
    stem = escaped.partition(".")[0].lower().rstrip("0123456789")
    if escaped.startswith(".") or stem in {"con", "prn", "aux", "nul", "com", "lpt"}:
        return f"%{ord(escaped[0]):02X}{escaped[1:]}"
    return escaped
