"""The files that a path stands for, and their bytes, whatever they were packed in."""

import io
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import IO, cast
lazy import gzip
lazy import lzma
lazy from zipfile import ZipFile

from harness.errors import HarnessError
from harness.formats.decoding import decode, split_lines
from harness.formats.limits import ALWAYS_UNPACKED_BYTES, MAX_FILE_BYTES, MAX_PACKING_RATIO

PACKED_SUFFIXES = (".gz", ".xz")
MARKS_SUFFIX = ".unreviewed"
"""JSON has no room for a mark, so `fr.json.unreviewed` lists the strings of `fr.json` that need review."""
_GZIP, _XZ = b"\x1f\x8b", b"\xfd7zXZ\x00"
_BLOCK_BYTES = 1 << 16


@dataclass(frozen=True, slots=True)
class InputFile:
    """A file on disk, or the `member` of a zip archive."""

    path: Path
    member: str | None = None

    def __str__(self) -> str:
        return f"{self.path}/{self.member}" if self.member else str(self.path)

    @property
    def name(self) -> PurePosixPath:
        """The whole path, less any `.gz` or `.xz`."""
        name = PurePosixPath(self.path.as_posix(), self.member or "")
        return name.with_suffix("") if name.suffix.lower() in PACKED_SUFFIXES else name

    @property
    def suffix(self) -> str:
        return self.name.suffix.lower()

    def exists(self) -> bool:
        return self.member in zip_members(self, self.path) if self.member else self.path.is_file()

    def blocks(self) -> Iterator[bytes]:
        """The unpacked bytes, a block at a time."""
        with _reading(self), ExitStack() as stack:
            size = self.path.stat().st_size
            _check_size(self, size, size)
            raw = stack.enter_context(self.path.open("rb"))
            stream = self._unpack(raw, stack)
            unpacked = 0
            while block := stream.read(_BLOCK_BYTES):
                unpacked += len(block)
                _check_size(self, unpacked, raw.tell() if raw.seekable() else unpacked)
                yield block

    def head(self) -> str:
        """The ASCII characters at the start, which show in any encoding. Nothing of a pipe, which is read once."""
        start = next(self.blocks(), b"") if self.path.is_file() else b""
        return start.replace(b"\0", b"").decode("ascii", "replace").lstrip("\ufffd")

    def read_bytes(self) -> bytes:
        return b"".join(self.blocks())

    def read_text(self, encoding: str | None = None) -> str:
        return decode(self.read_bytes(), encoding, str(self))

    def _unpack(self, stream: io.BufferedReader, stack: ExitStack) -> IO[bytes]:
        if self.member:
            member = stack.enter_context(ZipFile(stream)).open(self.member)
            stream = cast(io.BufferedReader, stack.enter_context(member))
        # By content, because browsers unpack a download and leave its name alone.
        head = stream.peek(len(_XZ))
        if head.startswith(_GZIP):
            return cast(IO[bytes], stack.enter_context(gzip.open(stream)))
        if head.startswith(_XZ):
            return stack.enter_context(lzma.open(stream))
        return stream


def files_in(path: Path) -> list[InputFile]:
    """The file itself, or all that a folder or zip archive holds, in order of name."""
    if path.is_dir():
        found = []
        for folder, subfolders, names in os.walk(path):
            subfolders[:] = sorted(
                name for name in subfolders if not (_is_litter(name) or _is_results(Path(folder, name)))
            )
            paths = (Path(folder, name) for name in sorted(names) if not _is_litter(name))
            found += [file for inner in paths if inner.is_file() for file in files_in(inner)]
        return found
    if not path.exists():
        raise HarnessError(f"{path}: no such file or folder; check the name")
    if path.suffix.lower() != ".zip":
        return [InputFile(path)]
    members = zip_members(InputFile(path), path)
    return [InputFile(path, name) for name in members if not any(map(_is_litter, name.split("/")))]


def one_file(path: str | Path) -> InputFile:
    """The file itself, or the only one in a zip archive."""
    if Path(path).is_dir():
        raise HarnessError(f"{path} is a folder; name a file in it")
    files = files_in(Path(path))
    if len(files) != 1:
        raise HarnessError(f"{path} holds {len(files)} files where one is needed; unpack it and name one")
    return files[0]


def zip_members(file: InputFile, archive: Path | IO[bytes]) -> list[str]:
    """The names of the files in a zip archive, which is refused if it unpacks to too much."""
    with _reading(file), ZipFile(archive) as opened:
        members = [member for member in opened.infolist() if not member.filename.endswith("/")]
    _check_size(file, sum(member.file_size for member in members), file.path.stat().st_size)
    return sorted(member.filename for member in members)


def read_lines(path: str | Path, encoding: str | None = None) -> list[str]:
    """The lines of a text file in any encoding, packed or not, as they stand."""
    return split_lines(one_file(path).read_text(encoding))


def _is_litter(name: str) -> bool:
    """Hidden files, an open workbook's lock, what macOS adds to an archive, and what `translate` adds to a folder."""
    return name.startswith((".", "~$")) or name.endswith((MARKS_SUFFIX, "~")) or name == "__MACOSX"


def _is_results(folder: Path) -> bool:
    """A run or a sweep holds the test set and every system's translations, which are no corpus."""
    return (folder / "run.json").is_file() or (folder / "sweep.json").is_file()


def _check_size(file: InputFile, unpacked: int, packed: int) -> None:
    if unpacked > MAX_FILE_BYTES:
        raise HarnessError(f"{file} holds more than {MAX_FILE_BYTES >> 30} GB, the limit; use a part of it")
    if unpacked > max(ALWAYS_UNPACKED_BYTES, packed * MAX_PACKING_RATIO):
        raise HarnessError(
            f"{file} unpacks to more than {MAX_PACKING_RATIO} times its size, the limit; "
            "if it is real text, unpack it first"
        )


@contextmanager
def _reading(file: InputFile) -> Iterator[None]:
    try:
        yield
    except HarnessError:
        raise
    except Exception as error:  # Each unpacker raises errors of its own, and several built-in ones.
        if isinstance(error, OSError) and error.strerror:
            raise HarnessError(f"{file} cannot be read: {error.strerror}") from None
        raise HarnessError(f"{file} cannot be unpacked ({error}); copy or pack it again") from None
