"""Reading the files or the plugin that a request names into parts, before any splitting."""

import gc
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.corpus.checks import check_pairs
from harness.corpus.cleaning import Part
from harness.corpus.files import InputFile
from harness.corpus.reading import FORMATS, declared_languages, files_for, name_some, orient, read_files
from harness.corpus.tags import OtherLanguagesError, languages_in_name
from harness.corpus.units import ReadOptions, Units
from harness.errors import HarnessError
from harness.languages import parse_languages
from harness.plugins.corpus import CorpusSource
from harness.records import Corpus, Languages, Pair

PARTS = ("train", "dev", "test")
WHOLE = "all"
"""The name of the one part of a corpus that has not been split."""
LANGUAGES_FILE = "LANGS"
"""In a folder, holds what `--langs` would be."""

_PART_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
_PART_NAMES |= dict.fromkeys(("dev", "devel", "valid", "validation", "tune", "tuning"), "dev")


@dataclass(slots=True)
class Material:
    """All that was read. The keys of `parts` are among `PARTS` and `WHOLE`."""

    name: str
    languages: Languages
    parts: dict[str, Part] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def from_plugin(name: str, source: CorpusSource, wanted: Languages | None) -> Material:
    languages = wanted or source.default_languages
    if languages is None:
        raise HarnessError(f"the corpus {name} needs its languages; give them as in --langs en-fr")
    loaded = source.load(languages)
    if not isinstance(loaded, Corpus):
        return Material(name, languages, {WHOLE: _part_of(name, loaded)})
    parts = {part: _part_of(name, getattr(loaded, part)) for part in PARTS}
    return Material(name, loaded.languages, parts, list(loaded.notes), list(loaded.warnings))


def _part_of(name: str, pairs: Sequence[Pair]) -> Part:
    """A plugin's pairs, cleaned as any file's are."""
    further = max((len(pair.other_targets) for pair in pairs), default=0)
    units = Units(
        InputFile(Path(name)),
        sources=[pair.source for pair in pairs],
        targets=[pair.target for pair in pairs],
        other_targets=[["".join(pair.other_targets[at : at + 1]) for pair in pairs] for at in range(further)],
        documents=[pair.document or "" for pair in pairs],
        ids=[pair.id or "" for pair in pairs],
    )
    part = Part()
    part.add(units)
    return part


def from_paths(paths: Mapping[str, Sequence[Path]], options: ReadOptions) -> Material:
    """`paths` are by part. Those under `WHOLE` may be folders that have parts of their own."""
    first = next(path for named in paths.values() for path in named)
    with _collector_paused():
        if options.languages is None and (named := _languages_of(first)):
            # A name is only a hint: `strings-pt-br.po` is not from Portuguese into Breton.
            with suppress(OtherLanguagesError):
                return _read(first, paths, replace(options, languages=named))
        return _read(first, paths, options)


def _read(first: Path, paths: Mapping[str, Sequence[Path]], options: ReadOptions) -> Material:
    notes: list[str] = []
    options = replace(options, say=notes.append)
    found = {part: read_files(files, options) for part, files in _files_by_part(paths, options).items()}
    everything = [units for listed in found.values() for units in listed]
    if not everything:
        raise HarnessError(f"{first} holds no files; check the name")
    warnings = _take_languages_from_names(everything, options.languages)
    languages = options.languages or declared_languages(everything, first)
    material = Material(_name_of(first), languages, notes=notes, warnings=warnings)
    for name, listed in found.items():
        kept, others = orient(listed, languages, listed[0].file if len(listed) == 1 else first)
        if others:
            notes.append(f"Not read, being in other languages: {name_some(units.file for units in others)}.")
        part = material.parts[name] = Part()
        for units in kept:
            # Outputs made elsewhere follow the lines of the test files, so none of those may go.
            part.add(
                units,
                _document(units.file, first) if len(kept) > 1 else None,
                keep_lines=name == "test" and units.by_line,
            )
            warnings += check_pairs(
                str(units.file), units.sources, units.targets, languages, by_position=units.by_position
            )
    return material


def _files_by_part(paths: Mapping[str, Sequence[Path]], options: ReadOptions) -> dict[str, list[InputFile]]:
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
        del files[WHOLE]
        return {**parts, **files}
    # A test file may lie in the folder that is trained on.
    held_out = {file.path.resolve() for part in ("dev", "test") for file in files.get(part, ())}
    for part in files.keys() & {WHOLE, "train"}:
        files[part] = [file for file in files[part] if file.path.resolve() not in held_out] or files[part]
    return files


def _parts_in(folder: Path, files: Sequence[InputFile]) -> dict[str, list[InputFile]]:
    """Files named `train.*` or under `train/`; or else, if both are there, like `tm_train.*` and `tm_test.*`."""
    if not folder.is_dir() and not (len(files) > 1 and files[0].member):
        return {}
    for separators, needed in ((r"/|\..*", set()), (r"[\W_]", {"train", "test"})):
        parts: dict[str, list[InputFile]] = {}
        for file in files:
            words = re.split(separators, _document(file, folder).lower())
            if part := next((_PART_NAMES[word] for word in words if word in _PART_NAMES), None):
                parts.setdefault(part, []).append(file)
        # One `test.po` among many catalogues is a document like the rest.
        strays = sum(file.suffix in FORMATS for file in files) - sum(map(len, parts.values()))
        if parts and needed <= parts.keys() and ("train" in parts or strays <= 0):
            _refuse_twins(parts)
            return {part: parts[part] for part in PARTS if part in parts}
    return {}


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


def _take_languages_from_names(found: Sequence[Units], wanted: Languages | None) -> list[str]:
    """For files that do not declare theirs. Returns a warning if `--langs` overrules every name."""
    unnamed = [units for units in found if not any(units.languages)]
    names = [_languages_of(Path(units.file.name)) for units in unnamed]
    for units, named in zip(unnamed, names, strict=True):
        if named:
            units.languages = (named.source, named.target)
    if wanted is None or not any(names):
        return []
    try:
        orient(unnamed, wanted, unnamed[0].file)
    except OtherLanguagesError:
        if len(unnamed) < len(found):
            return []
        for units in unnamed:
            units.languages = (None, None)
        return [f"By its name {unnamed[0].file} is {next(filter(None, names))}, but it was read as {wanted}."]
    return []


def _languages_of(path: Path) -> Languages | None:
    """What the name of a file or folder says, or else the folder that a file is in."""
    path = path.absolute()
    folder = path if path.is_dir() else path.parent
    if not path.is_dir() and (named := languages_in_name(path.name)):
        return named
    if (folder / LANGUAGES_FILE).is_file():
        return parse_languages(InputFile(folder / LANGUAGES_FILE).read_text())
    return languages_in_name(folder.name)


def _name_of(path: Path) -> str:
    name = InputFile(path.resolve()).name
    return name.name if path.is_dir() else name.stem


def _document(file: InputFile, root: Path) -> str:
    inside = file.name.is_relative_to(root.as_posix()) and file.name.name != root.name
    return str(file.name.relative_to(root.as_posix())) if inside else file.name.name


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Reading makes a million small objects and no cycles; looking for cycles would double its time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
