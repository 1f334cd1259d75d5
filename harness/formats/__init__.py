"""Bytes to translation units and back. Each format's module is imported on use, so plain text loads none."""

import re
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from harness.errors import HarnessError
from harness.formats.delimited import has_columns
from harness.formats.files import InputFile, files_in, one_file
from harness.formats.headings import TEXT_ROLES, role_of
from harness.formats.units import ReadOptions, Units

Reader = Callable[[InputFile, ReadOptions], list[Units]]

_SUFFIXES = {
    "tmx": ".tmx",
    "xliff": ".xlf .xliff .sdlxliff .mqxliff .mxliff",
    "tbx": ".tbx",
    "catalogues": ".po .pot .mo",
    "table_units": ".tsv .tab .csv .xlsx .xlsm .xlsb .xls .ods",
    "json_lines": ".jsonl .ndjson",
}
FORMATS = {suffix: module for module, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
"""The module of this package that reads each kind of file."""

_PROLOGUE = r"(?:\s|<\?.*?\?>|<!--.*?-->|<!DOCTYPE[^>\[]*(?:\[.*?\])?\s*>)*+"
_SIGNS = {
    "tmx": rf"{_PROLOGUE}<tmx\b",
    "xliff": rf"{_PROLOGUE}<xliff\b",
    "tbx": rf"{_PROLOGUE}<(?:martif|tbx)\b",
    "wmt": rf"{_PROLOGUE}<(?:dataset|mteval|srcset|refset|tstset|doc (?=[^>]*docid=))",
    "catalogues": r'(?:\s|#[^\n]*)*+msg(?:id|ctxt) "',
    "json_lines": r'\s*\{\s*"[^"\n]*"\s*:',
}
_NEXT_OBJECT = re.compile(r"\}[ \t]*[\r\n]\s*\{")
_MARKUP = re.compile(r"\s*<(?:\?xml|!DOCTYPE)", re.IGNORECASE)
_UNREAD = frozenset(
    {".xml", ".sgm", ".sgml", ".html", ".htm", ".rtf", ".md", ".markdown", ".rst", ".tex", ".srt", ".vtt"}
    | {
        ".yaml",
        ".yml",
        ".toml",
        ".ini",
        ".properties",
        ".strings",
        ".xcstrings",
        ".resx",
        ".ftl",
        ".js",
        ".php",
    }
)
"""Read as lines, their syntax would be scored as text."""
_OTHER_ARCHIVES = frozenset({".tar", ".tgz", ".bz2", ".zst", ".7z", ".rar"})


class UnknownFormatError(HarnessError):
    """A file holds no pairs that can be read. In a folder it is passed over."""


def format_of(file: InputFile) -> str | None:
    """The module that reads the file, by its name or else by its start. None for a segment to a line."""
    if file.suffix in FORMATS:
        return FORMATS[file.suffix]
    if is_resource(file) or file.path.is_dir():
        return "locales"
    if file.suffix in _OTHER_ARCHIVES:
        raise UnknownFormatError(f"{file} is not packed with zip, gzip or xz alone; unpack it first")
    head = file.head()
    for module, sign in _SIGNS.items():
        if re.match(sign, head, re.DOTALL | re.IGNORECASE):
            return module
    if file.suffix in _UNREAD or _MARKUP.match(head):
        raise unknown_format(file)
    if file.suffix == ".json":
        return "json_lines"
    return "table_units" if file.suffix == ".txt" and has_columns(head) else None


def is_resource(file: InputFile) -> bool:
    """Whether it has one language's strings under keys, unlike JSON that holds pairs or outputs."""
    if file.suffix == ".xml":
        return bool(re.match(rf"{_PROLOGUE}<resources\b", file.head(), re.DOTALL))
    if file.suffix != ".json":
        return file.suffix == ".arb"
    head = file.head()
    lists = (role_of(key) for key in re.findall(r'"([^"\n]{1,50})"\s*:\s*\[', head))
    if not re.match(r"\s*[{/]", head) or _NEXT_OBJECT.search(head) or "source" in lists:
        return False
    # A lone object may be one pair.
    roles = {role_of(key) for key in re.findall(r'"([^"\n]{1,50})"\s*:', head[:2000])}
    return None in roles or not roles & {*TEXT_ROLES}


def one_side(path: str | Path) -> InputFile:
    """One file; or a folder of key-aligned files, which serves as one."""
    is_tree = Path(path).is_dir() and any(map(is_resource, files_in(Path(path))))
    return InputFile(Path(path)) if is_tree else one_file(path)


def unknown_format(file: InputFile) -> UnknownFormatError:
    return UnknownFormatError(
        f"{file} is in no format that is known; use plain text, WMT's XML or SGML, or one of {' '.join(FORMATS)}"
    )


def reader(module: str) -> Reader:
    read: Reader = import_module(f"{__name__}.{module}").read
    return read
