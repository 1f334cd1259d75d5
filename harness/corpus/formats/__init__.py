"""A reader for each file format. Each is imported on use, so that reading plain text loads none."""

from collections.abc import Callable
from importlib import import_module

from harness.corpus.translation_units import ReadOptions, Units
from harness.formats.files import InputFile

Reader = Callable[[InputFile, ReadOptions], list[Units]]

_SUFFIXES = {
    "tmx": ".tmx",
    "xliff": ".xlf .xliff .sdlxliff .mqxliff .mxliff",
    "po": ".po .pot",
    "mo": ".mo",
    "tables": ".tsv .tab .csv .xlsx .xlsm .xlsb .xls .ods",
    "json_lines": ".jsonl .ndjson",
}
FORMATS = {suffix: module for module, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
"""The module of this package that reads each kind of file."""


def reader(module: str) -> Reader:
    read: Reader = import_module(f"{__name__}.{module}").read
    return read
