"""What the names of files and folders say: which part each file is, and in which languages."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from harness.corpus.line_aligned import LANGUAGES_FILE, side_named
from harness.corpus.readers import files_for, name_some
from harness.errors import HarnessError
from harness.formats import FORMATS
from harness.formats.files import InputFile
from harness.formats.language_tags import languages_in_name
from harness.formats.remarks import remark
from harness.formats.units import ReadOptions
from harness.languages import parse_languages
from harness.records import Languages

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
