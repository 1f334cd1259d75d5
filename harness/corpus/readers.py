"""Choosing a reader for each file, by its name or else by its content."""

import re
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from harness.corpus.formats import FORMATS, lines, reader
from harness.corpus.formats.tables import NoTableError
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.delimited import has_columns
from harness.formats.files import InputFile, files_in
from harness.formats.language_tags import OtherLanguagesError
from harness.formats.remarks import remark
from harness.phrases import listed
from harness.records import Languages

_SIGNS = {"<tmx": "tmx", "<xliff": "xliff", '\nmsgid "': "po"}
_OTHER_ARCHIVES = (".tar", ".tgz", ".bz2", ".zst", ".7z", ".rar")
_BINARY = re.compile(r"[\x01-\x08]")


def files_for(path: Path, wanted: Languages | None) -> list[InputFile]:
    """What a path stands for. `train.en`, or plain `train`, stands for `train.en` and `train.fr`."""
    side = None if path.is_dir() or path.suffix in FORMATS else lines.side_named(InputFile(path), wanted)
    if path.exists() and (side is None or not path.is_file() or _is_table(side.file)):
        return files_in(path)
    stem = side.stem if side and path.exists() else path.as_posix()
    beside = sorted(path.parent.iterdir()) if path.parent.is_dir() else []
    sides = [lines.side_named(InputFile(other), wanted) for other in beside if other.suffix not in FORMATS]
    return [side.file for side in sides if side and side.stem == stem] or files_in(path)


def _is_table(file: InputFile) -> bool:
    """`memory_fr.txt` may have both sides, and nothing to do with the `memory_de.txt` beside it."""
    return file.suffix == ".txt" and has_columns(file.read_text())


def read_files(files: Sequence[InputFile], options: ReadOptions) -> list[Units]:
    """The units of every file that holds any. Where there are several, those that hold none are passed over."""
    known, groups, doubtful = _sort_out(files, options.languages)
    jobs: list[tuple[InputFile, Callable[[], list[Units]]]] = [
        *((file, partial(reader(FORMATS[file.suffix]), file, options)) for file in known),
        *((sides[0].file, partial(lines.read, sides, options)) for sides in groups),
    ]
    if not jobs:
        jobs = [(file, partial(_read_by_content, file, options)) for file in doubtful]
        doubtful = []
    found: list[Units] = []
    refusals: list[HarnessError] = []
    for file, job in jobs:
        try:
            found += job()
        except (OtherLanguagesError, NoTableError) as refusal:
            refusals.append(refusal)
            doubtful.append(file)
    if refusals and not found:
        raise refusals[0]
    if doubtful:
        remark(f"Not read, as no pairs in these languages were found there: {name_some(doubtful)}.")
    return found


def name_some(files: Iterable[InputFile]) -> str:
    names = list(dict.fromkeys("/".join(file.name.parts[-2:]) for file in files))
    return listed(names)


def _sort_out(
    files: Sequence[InputFile], wanted: Languages | None
) -> tuple[list[InputFile], list[list[lines.Side]], list[InputFile]]:
    """Files whose suffix tells their format, groups of line-aligned files, and the rest."""
    sources = {file.name.with_suffix("") for file in files if file.suffix == ".po"}
    known, doubtful = [], []
    by_stem: dict[str, list[lines.Side]] = {}
    for file in files:
        if file.suffix in FORMATS:
            if file.suffix != ".mo" or file.name.with_suffix("") not in sources:
                known.append(file)
        elif side := lines.side_named(file, wanted):
            by_stem.setdefault(side.stem, []).append(side)
        else:
            doubtful.append(file)
    doubtful += [sides[0].file for sides in by_stem.values() if len(sides) == 1]
    return known, [sides for sides in by_stem.values() if len(sides) > 1], doubtful


def _read_by_content(file: InputFile, options: ReadOptions) -> list[Units]:
    if file.suffix in _OTHER_ARCHIVES:
        raise NoTableError(f"{file} is not packed with zip, gzip or xz alone; unpack it first")
    # Only ASCII characters are looked for, and those show in any encoding.
    head = next(file.blocks(), b"").decode("ascii", "ignore").replace("\0", "").lstrip()
    signed = (module for sign, module in _SIGNS.items() if sign in f"\n{head}" and head[:1] in "<#m")
    module = next(signed, "json_lines" if file.suffix == ".json" else None)
    is_tabbed = "\t" in head and file.suffix != ".xml" and not _BINARY.search(head)
    if module or file.suffix == ".txt" or is_tabbed:
        return reader(module or "tables")(file, options)
    if lines.side_named(file, options.languages):
        raise NoTableError(
            f"{file} has no partner: a file of the same name for the other language is missing"
        )
    raise NoTableError(f"{file} is in no format that is known; use one of {' '.join(FORMATS)}")
