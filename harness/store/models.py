"""Saved systems: one zip file of JSON and NumPy arrays. Loading one runs no code from it."""

import json
import zipfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.records import Languages, Tables
from harness.store.files import load_versioned, reading, replacing
from harness.store.plain import from_plain, to_plain

FORMAT = 1
_HEADER = "model.json"


@dataclass(frozen=True)
class SavedSystem:
    kind: str
    version: str
    options: Mapping[str, Any]


@dataclass(frozen=True)
class ModelHeader:
    name: str
    """The system that was asked for; the others in `systems` are those that it uses."""
    languages: Languages
    seed: int
    systems: Mapping[str, SavedSystem]
    format: int = FORMAT


def write_model(path: Path, header: ModelHeader, tables: Mapping[str, Tables]) -> None:
    # Members are stored, not deflated: loading quickly matters more than size.
    with replacing(path) as stream, zipfile.ZipFile(stream, "w") as archive:
        archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(to_plain(header), indent=1))
        for number, name in enumerate(header.systems):
            for key, value in tables[name].items():
                is_array = isinstance(value, np.ndarray)
                member = zipfile.ZipInfo(f"{number}/{key}.{'npy' if is_array else 'json'}")
                with archive.open(member, "w", force_zip64=True) as content:
                    if is_array:
                        np.save(content, value, allow_pickle=False)
                    else:
                        content.write(json.dumps(value).encode())


def is_model(path: Path) -> bool:
    return zipfile.is_zipfile(path) and zipfile.Path(path, _HEADER).exists()


def read_model(path: Path) -> tuple[ModelHeader, dict[str, Tables]]:
    if not is_model(path):
        raise HarnessError(f"{path} is not a saved system; make one with 'harness translate --save FILE'")
    with reading(path), zipfile.ZipFile(path) as archive:
        header = from_plain(ModelHeader, load_versioned(archive.read(_HEADER), path, FORMAT))
        tables: list[dict[str, Any]] = [{} for _ in header.systems]
        for member in archive.namelist():
            if member != _HEADER:
                number, _, rest = member.partition("/")
                key, _, extension = rest.rpartition(".")
                with archive.open(member) as content:
                    value = np.load(content, allow_pickle=False) if extension == "npy" else json.load(content)
                tables[int(number)][key] = value
        return header, dict(zip(header.systems, tables, strict=True))
