"""A corpus as its files or its plugin give it, before any splitting or filtering."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from harness.collector import collector_paused
from harness.corpus.checks import check_pairs
from harness.corpus.direction import declared_languages, orient
from harness.corpus.folders import (
    PARTS,
    WHOLE,
    files_by_part,
    languages_of,
    name_of,
    name_some,
    name_within,
    read_files,
)
from harness.corpus.part import Part
from harness.errors import HarnessError
from harness.formats.files import InputFile
from harness.formats.language_tags import OtherLanguagesError
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.units import ReadOptions, Units
from harness.plugins.interfaces import CorpusSource
from harness.plugins.loading import prints_to_stderr
from harness.records import Corpus, Languages, Pair


@dataclass(slots=True)
class RawCorpus:
    """All that was read. The keys of `parts` are among `PARTS` and `WHOLE`."""

    name: str
    languages: Languages
    parts: dict[str, Part] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    drawn_singly: bool = False
    blocks: Sequence[int] = ()
    """These two are as in a Corpus, of the part `test`."""


def from_plugin(name: str, source: CorpusSource, wanted: Languages | None) -> RawCorpus:
    languages = wanted or source.default_languages
    if languages is None:
        raise HarnessError(f"the corpus {name} needs its languages; give them as in --langs en-fr")
    with prints_to_stderr():
        loaded = source.load(languages)
    if not isinstance(loaded, Corpus):
        return RawCorpus(name, languages, {WHOLE: _part_of(name, loaded)})
    parts = {part: _part_of(name, getattr(loaded, part), is_test=part == "test") for part in PARTS}
    return RawCorpus(
        name, loaded.languages, parts, list(loaded.notes), list(loaded.warnings), loaded.drawn_singly
    )


def _part_of(name: str, loaded: Iterable[Pair], *, is_test: bool = False) -> Part:
    """A plugin's pairs, cleaned as any file's are. A test set with even references counts as line-aligned."""
    pairs = list(loaded) if isinstance(loaded, Iterable) else None
    if pairs is None or not all(isinstance(pair, Pair) for pair in pairs):
        raise HarnessError(
            f"corpus {name}: its load method must return Pair(source, target) objects, or a Corpus"
        )
    part, is_even = Part(), len({len(pair.references) for pair in pairs}) == 1
    part.add(Units(InputFile(Path(name)), pairs=pairs), keep_lines=is_test and is_even)
    return part


def from_paths(
    paths: Mapping[str, Sequence[Path]], options: ReadOptions, kept_states: Sequence[str] = ()
) -> RawCorpus:
    """`paths` are by part. Those under `WHOLE` may be folders that have parts of their own."""
    first = next(path for named in paths.values() for path in named)
    with collector_paused():
        if options.languages is None and (named := languages_of(first)):
            # A name is only a hint: `strings-pt-br.po` is not from Portuguese into Breton.
            with suppress(OtherLanguagesError):
                return _read(first, paths, replace(options, languages=named), kept_states)
        return _read(first, paths, options, kept_states)


def _read(
    first: Path, paths: Mapping[str, Sequence[Path]], options: ReadOptions, kept_states: Sequence[str]
) -> RawCorpus:
    with gathering_remarks() as notes:
        found = {part: read_files(files, options) for part, files in files_by_part(paths, options).items()}
        everything = [units for listed in found.values() for units in listed]
        if not everything:
            raise HarnessError(f"{first} holds no files; check the name")
        warnings = _take_languages_from_names(everything, options.languages)
        languages = options.languages or declared_languages(everything, first)
        raw = RawCorpus(name_of(first), languages, notes=notes, warnings=warnings)
        for name, listed in found.items():
            kept, others = orient(listed, languages, listed[0].file if len(listed) == 1 else first)
            if others:
                remark(f"Not read, being in other languages: {name_some(units.file for units in others)}.")
            part = raw.parts[name] = Part()
            has_several = len({units.file for units in kept}) > 1
            for units in kept:
                start, document = len(part.pairs), name_within(units.file, first) if has_several else None
                # Outputs made elsewhere follow the lines of the test files, so none of those may go.
                part.add(
                    units, document, kept_states=kept_states, keep_lines=name == "test" and units.by_line
                )
                # A shift is told by its line, for which the skipped ones count too.
                checked = units.pairs if units.by_position else part.pairs[start:]
                sources, targets = [pair.source for pair in checked], [pair.target for pair in checked]
                warnings += check_pairs(
                    str(units.file), sources, targets, languages, by_position=units.by_position
                )
    return raw


def _take_languages_from_names(found: Sequence[Units], wanted: Languages | None) -> list[str]:
    """For files that do not declare theirs. Returns a warning if `--langs` overrules every name."""
    unnamed = [units for units in found if not any(units.languages)]
    names = [languages_of(Path(units.file.name)) for units in unnamed]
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
