"""The files that a corpus is in: which part each is, in which languages, and which reader takes it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path

from harness.corpus import line_aligned
from harness.corpus.line_aligned import LANGUAGES_FILE, side_named
from harness.errors import HarnessError
from harness.formats import FORMATS, UnknownFormatError, format_of, is_resource, reader, unknown_format
from harness.formats.files import InputFile, files_in
from harness.formats.language_tags import OtherLanguagesError, languages_in_name
from harness.formats.remarks import remark
from harness.formats.units import ReadOptions, Units
from harness.languages import parse_languages
from harness.records import Languages
from harness.text import listed
lazy from harness.formats import locales

PARTS = ("train", "dev", "test")
WHOLE = "all"
"""The name of the one part of a corpus that has not been split."""

_PART_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_PART_NAMES |= dict.fromkeys(("dev", "devel", "val", "valid", "validation", "tune", "tuning"), "dev")


def files_by_part(paths: Mapping[str, Sequence[Path]], options: ReadOptions) -> dict[str, list[InputFile]]:
    files = {
        part: list(dict.fromkeys(file for path in named for file in files_for(path, options.languages)))
        for part, named in paths.items()
    }
    if WHOLE in files and (parts := _parts_in(paths[WHOLE][0], files[WHOLE])):
        if "test" not in parts and "test" not in files:
            raise HarnessError(
                f"{paths[WHOLE][0]} has {' and '.join(parts)} but no test file; add one, name one with --test, "
                "or name the training file alone to have it split"
            )
        used = {
            file for listed in (*parts.values(), *(files.get(part, ()) for part in PARTS)) for file in listed
        }
        unused = [file for file in files.pop(WHOLE) if file not in used]
        if unused := [
            file for file in unused if file.suffix in FORMATS or side_named(file, options.languages)
        ]:
            remark(f"Not read, as their names say neither train, dev nor test: {name_some(unused)}.")
        return {**parts, **files}
    # A test file may lie in the folder that is trained on.
    held_out = {file.path.resolve() for part in ("dev", "test") for file in files.get(part, ())}
    for part in files.keys() & {WHOLE, "train"}:
        files[part] = [file for file in files[part] if file.path.resolve() not in held_out] or files[part]
    return files


def _parts_in(folder: Path, files: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """Files named `train.*` or under `train/`; or else, if both are there, like `tm_train.*` and `test2019.*`."""
    if not folder.is_dir() and not (len(files) > 1 and files[0].member):
        return {}
    plain, loose = (_parts_named(folder, files, separators) for separators in (r"/|\..*", r"[\W\d_]"))
    needed = {"train", "test"}
    parts = loose if needed <= loose.keys() and not needed <= plain.keys() else plain
    # One `test.po` among many catalogues is a document like the rest.
    strays = sum(file.suffix in FORMATS for file in files) - sum(map(len, parts.values()))
    if "train" not in parts and strays > 0:
        return {}
    _refuse_twins(parts)
    return {part: parts[part] for part in PARTS if part in parts}


def _parts_named(folder: Path, files: Sequence[InputFile], separators: str) -> dict[str, list[InputFile]]:
    parts: dict[str, list[InputFile]] = {}
    for file in files:
        words = re.split(separators, name_within(file, folder).lower())
        if part := next((_PART_NAMES[word] for word in words if word in _PART_NAMES), None):
            parts.setdefault(part, []).append(file)
    return parts


def _refuse_twins(parts: Mapping[str, Sequence[InputFile]]) -> None:
    for part, files in parts.items():
        stems = [
            file.name.with_suffix("") for file in files if file.suffix in FORMATS and file.suffix != ".mo"
        ]
        if len(set(stems)) < len(stems):
            names = ", ".join(file.path.name for file in files)
            raise HarnessError(
                f"{files[0].name.parent} has {part} twice ({names}); keep one, or name one with --{part}"
            )


def languages_of(path: Path) -> Languages | None:
    """What the name of a file or folder says, or else the folder that a file is in."""
    path = path.absolute()
    folder = path if path.is_dir() else path.parent
    if not path.is_dir() and (named := languages_in_name(path.name)):
        return named
    if (folder / LANGUAGES_FILE).is_file():
        return parse_languages(InputFile(folder / LANGUAGES_FILE).read_text())
    return languages_in_name(folder.name)


def name_of(path: Path) -> str:
    name = InputFile(path.resolve()).name
    return name.name if path.is_dir() else name.stem


def name_within(file: InputFile, root: Path) -> str:
    inside = file.name.is_relative_to(root.as_posix()) and file.name.name != root.name
    return str(file.name.relative_to(root.as_posix())) if inside else file.name.name


def files_for(path: Path, wanted: Languages | None) -> list[InputFile]:
    """What a path stands for. `train.en`, or plain `train`, stands for `train.en` and `train.fr`."""
    if path.is_file() and is_resource(InputFile(path)):
        return files_in(path)
    side = (
        None if path.is_dir() or path.suffix in FORMATS else line_aligned.side_named(InputFile(path), wanted)
    )
    if path.exists() and (side is None or not path.is_file() or _is_table(side.file)):
        return _without_program_data(files_in(path))
    stem = side.stem if side and path.exists() else path.as_posix()
    beside = sorted(path.parent.iterdir()) if path.parent.is_dir() else []
    sides = [
        line_aligned.side_named(InputFile(other), wanted) for other in beside if other.suffix not in FORMATS
    ]
    return [side.file for side in sides if side and side.stem == stem] or files_in(path)


def _without_program_data(files: list[InputFile]) -> list[InputFile]:
    """In a project that has a gettext tree, tables are the program's own, such as its tests' fixtures."""
    if not any(file.name.parent.name == "LC_MESSAGES" for file in files):
        return files
    tables = dict.fromkeys(
        file for file in files if FORMATS.get(file.suffix) in ("table_units", "json_lines")
    )
    if tables:
        remark(f"Not read, being tables beside a gettext tree (--train can name them): {name_some(tables)}.")
    return [file for file in files if file not in tables]


def _is_table(file: InputFile) -> bool:
    """`memory_fr.txt` may have both sides, and nothing to do with the `memory_de.txt` beside it."""
    return file.suffix == ".txt" and format_of(file) is not None


def read_files(files: Sequence[InputFile], options: ReadOptions) -> list[Units]:
    """The units of every file that holds any. Where there are several, those that hold none are passed over."""
    resources = dict.fromkeys(filter(is_resource, files))
    kin = (
        [own for own in locales.families([*resources], options.languages) if len(own) > 1]
        if resources
        else []
    )
    paired = {file for own in kin for file in own.values()}
    known, groups, doubtful = _sort_out([file for file in files if file not in paired], options.languages)
    jobs: list[tuple[InputFile, Callable[[], list[Units]]]] = [
        *((file, partial(reader(FORMATS[file.suffix]), file, options)) for file in known),
        *((sides[0].file, partial(line_aligned.read, sides, options)) for sides in groups),
        *(([*own.values()][-1], partial(locales.read_family, own, resources, options)) for own in kin),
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
    if module := format_of(file) or ("table_units" if is_tabbed else None):
        return reader(module)(file, options)
    if line_aligned.side_named(file, options.languages):
        raise UnknownFormatError(
            f"{file} has no partner: a file of the same name for the other language is missing"
        )
    raise unknown_format(file)
