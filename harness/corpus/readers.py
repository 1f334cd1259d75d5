"""Choosing a reader for each file, by its name or else by its content."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

from harness.corpus import line_aligned
from harness.errors import HarnessError
from harness.formats import FORMATS, UnknownFormatError, format_of, reader, unknown_format
from harness.formats.files import InputFile, files_in
from harness.formats.language_tags import OtherLanguagesError
from harness.formats.remarks import remark
from harness.formats.units import ReadOptions, Units
from harness.phrases import listed
from harness.records import Languages


def files_for(path: Path, wanted: Languages | None) -> list[InputFile]:
    """What a path stands for. `train.en`, or plain `train`, stands for `train.en` and `train.fr`."""
    side = (
        None if path.is_dir() or path.suffix in FORMATS else line_aligned.side_named(InputFile(path), wanted)
    )
    if path.exists() and (side is None or not path.is_file() or _is_table(side.file)):
        return files_in(path)
    stem = side.stem if side and path.exists() else path.as_posix()
    beside = sorted(path.parent.iterdir()) if path.parent.is_dir() else []
    sides = [
        line_aligned.side_named(InputFile(other), wanted) for other in beside if other.suffix not in FORMATS
    ]
    return [side.file for side in sides if side and side.stem == stem] or files_in(path)


def _is_table(file: InputFile) -> bool:
    """`memory_fr.txt` may have both sides, and nothing to do with the `memory_de.txt` beside it."""
    return file.suffix == ".txt" and format_of(file) is not None


def read_files(files: Sequence[InputFile], options: ReadOptions) -> list[Units]:
    """The units of every file that holds any. Where there are several, those that hold none are passed over."""
    known, groups, doubtful = _sort_out(files, options.languages)
    jobs: list[tuple[InputFile, Callable[[], list[Units]]]] = [
        *((file, partial(reader(FORMATS[file.suffix]), file, options)) for file in known),
        *((sides[0].file, partial(line_aligned.read, sides, options)) for sides in groups),
    ]
    if not jobs:
        jobs = [(file, partial(_read_by_content, file, options)) for file in doubtful]
        doubtful = []
    found: list[Units] = []
    refusals: list[HarnessError] = []
    for file, job in jobs:
        try:
            found += job()
        except (OtherLanguagesError, UnknownFormatError) as refusal:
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
) -> tuple[list[InputFile], list[list[line_aligned.Side]], list[InputFile]]:
    """Files whose suffix tells their format, groups of line-aligned files, and the rest."""
    sources = {file.name.with_suffix("") for file in files if file.suffix == ".po"}
    known, doubtful = [], []
    by_stem: dict[str, list[line_aligned.Side]] = {}
    for file in files:
        if file.suffix in FORMATS:
            if file.suffix != ".mo" or file.name.with_suffix("") not in sources:
                known.append(file)
        elif side := line_aligned.side_named(file, wanted):
            by_stem.setdefault(side.stem, []).append(side)
        else:
            doubtful.append(file)
    doubtful += [sides[0].file for sides in by_stem.values() if len(sides) == 1]
    return known, [sides for sides in by_stem.values() if len(sides) > 1], doubtful


def _read_by_content(file: InputFile, options: ReadOptions) -> list[Units]:
    head = file.head()
    is_tabbed = file.suffix == ".txt" or ("\t" in head and min(head) >= "\t")
    if module := format_of(file) or ("columns" if is_tabbed else None):
        return reader(module)(file, options)
    if line_aligned.side_named(file, options.languages):
        raise UnknownFormatError(
            f"{file} has no partner: a file of the same name for the other language is missing"
        )
    raise unknown_format(file)
