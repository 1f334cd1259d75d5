"""Saved systems: one zip file of JSON and NumPy arrays. Loading one runs no code from it."""

import json
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, fields
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import Any

lazy import numpy as np

from harness.errors import HarnessError
from harness.records import Languages, Pair, Tables, Training
from harness.store.files import load_versioned, reading, replacing
from harness.store.plain import from_plain, to_plain

FORMAT = 2
_HEADER, _PAIRS, _CORRECTIONS, _FILES = "model.json", "pairs.json", "corrections.json", "files"


@dataclass(frozen=True)
class SavedSystem:
    kind: str
    version: str
    options: Mapping[str, Any]
    code: str | None = None
    """A fingerprint of the code that made its tables. Format 1 has none."""
    files: Mapping[str, str] = field(default_factory=dict)
    """The digest of each file that its options name, by path."""


@dataclass(frozen=True)
class ModelHeader:
    name: str
    """The system that was asked for; the others in `systems` are those that it uses."""
    languages: Languages
    seed: int
    systems: Mapping[str, SavedSystem]
    dev_in_train: bool = False
    """Whether dev was drawn from train, which still has its pairs."""
    format: int = FORMAT


@dataclass(frozen=True)
class Model:
    header: ModelHeader
    tables: Mapping[str, Tables]
    """By the name of a system."""
    training: Callable[[], Training | None]
    """A call, since it is slow to read and seldom needed. Gives None if a file of format 1 did not hold its pairs."""
    files: Mapping[str, bytes]
    """What some of the files that the options name held, by digest."""
    corrections: Sequence[Pair] = ()
    """What it was given to learn after its training, oldest first."""


def write_model(path: Path, model: Model) -> None:
    if path.exists() and not is_model(path):
        raise HarnessError(f"{path} exists and is not a saved system; choose another name")
    # Members are stored, not deflated: loading quickly matters more than size.
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:

        def write(name: str, value: Any) -> None:
            with archive.open(zipfile.ZipInfo(name), "w", force_zip64=True) as content:
                if isinstance(value, np.ndarray):
                    np.save(content, value, allow_pickle=False)
                else:
                    content.write(json.dumps(value).encode())

        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(to_plain(model.header), indent=1))
        if isinstance(model.training, _StoredPairs):
            archive.writestr(zipfile.ZipInfo(_PAIRS), model.training.content)
        else:
            training = model.training()
            write(_PAIRS, training and {"train": _columns(training.train), "dev": _columns(training.dev)})
        if model.corrections:
            write(_CORRECTIONS, _columns(model.corrections))
        for digest, content in model.files.items():
            archive.writestr(zipfile.ZipInfo(f"{_FILES}/{digest}"), content)
        for number, name in enumerate(model.header.systems):
            if isinstance(tables := model.tables[name], _StoredTables):
                tables.copy(archive, f"{number}/")
                continue
            for key, value in tables.items():
                write(f"{number}/{key}.{'npy' if isinstance(value, np.ndarray) else 'json'}", value)


def is_on_disk(tables: Tables | None) -> bool:
    """Whether they were read from a file that still has them, so that `write_model` can copy them."""
    return isinstance(tables, _StoredTables) and tables.is_intact()


def is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, _HEADER).exists()


def read_model(path: Path) -> Model:
    if not is_model(path):
        raise HarnessError(f"{path} is not a saved system; make one with 'harness translate --save FILE'")
    with reading(path), zipfile.ZipFile(path) as archive:
        header = from_plain(ModelHeader, load_versioned(archive.read(_HEADER), path, FORMAT))
        tables = {
            name: _StoredTables(path, archive, f"{number}/") for number, name in enumerate(header.systems)
        }
        pairs = archive.read(_PAIRS) if header.format > 1 else b"null"
        members = [member for member in archive.namelist() if member.startswith(f"{_FILES}/")]
        files = {member.partition("/")[2]: archive.read(member) for member in members}
        corrections = (
            _pairs(json.loads(archive.read(_CORRECTIONS))) if _CORRECTIONS in archive.namelist() else []
        )
    return Model(header, tables, _StoredPairs(path, header.languages, pairs), files, corrections)


@dataclass(frozen=True)
class _StoredPairs:
    path: Path
    languages: Languages
    content: bytes

    def __call__(self) -> Training | None:
        with reading(self.path):
            parts = json.loads(self.content)
            return parts and Training(self.languages, _pairs(parts["train"]), _pairs(parts["dev"]))


class _StoredTables(Mapping[str, Any]):
    """Read on first use. Sent to a worker unread, they are read there, and so are held only once."""

    def __init__(self, path: Path, archive: zipfile.ZipFile, folder: str) -> None:
        checksums = {
            info.filename: info.CRC for info in archive.infolist() if info.filename.startswith(folder)
        }
        self._place = (path.absolute(), folder, checksums)

    @cached_property
    def _tables(self) -> Tables:
        return _read_tables(*self._place)

    def is_intact(self) -> bool:
        path, _, checksums = self._place
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return _has(archive, checksums)
        return False

    def copy(self, destination: zipfile.ZipFile, folder: str) -> None:
        """As they are, which is several times quicker than reading and writing them."""
        for name, content in _members(*self._place):
            with destination.open(zipfile.ZipInfo(folder + name), "w", force_zip64=True) as copy:
                copy.write(content.read())

    def __reduce__(self) -> tuple[Any, ...]:
        return _read_tables, self._place

    def __getitem__(self, key: str) -> Any:
        return self._tables[key]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tables)

    def __len__(self) -> int:
        return len(self._tables)


def _has(archive: zipfile.ZipFile, checksums: Mapping[str, int]) -> bool:
    return checksums.items() <= {(info.filename, info.CRC) for info in archive.infolist()}


def _members(path: Path, folder: str, checksums: Mapping[str, int]) -> Iterator[tuple[str, BytesIO]]:
    with reading(path), zipfile.ZipFile(path) as archive:
        if not _has(archive, checksums):
            raise HarnessError(f"{path} has changed since it was opened; load it again")
        for member in checksums:
            yield member.removeprefix(folder), BytesIO(archive.read(member))


def _read_tables(path: Path, folder: str, checksums: Mapping[str, int]) -> Tables:
    tables = {}
    with reading(path):
        for name, content in _members(path, folder, checksums):
            key, _, extension = name.rpartition(".")
            tables[key] = np.load(content, allow_pickle=False) if extension == "npy" else json.load(content)
    return tables


def _columns(pairs: Sequence[Pair]) -> dict[str, list[Any]]:
    """A list for each field in which some pair departs from the default."""
    columns = ((each, [getattr(pair, each.name) for pair in pairs]) for each in fields(Pair))
    return {each.name: values for each, values in columns if values.count(each.default) < len(values)}


def _pairs(columns: Mapping[str, Sequence[Any]]) -> list[Pair]:
    names = [each.name for each in fields(Pair) if each.name in columns]
    cells: list[list[Any]] = [
        [tuple(cell) if isinstance(cell, list) else cell for cell in columns[name]] for name in names
    ]
    return [Pair(**dict(zip(names, row, strict=True))) for row in zip(*cells, strict=True)]
