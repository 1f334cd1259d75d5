"""References and outputs: one side of a test set, from a file in any format, with no line left out."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from harness.corpus.checks import check_further_references, check_pairs, check_references
from harness.corpus.cleaning import clean, references_of
from harness.corpus.delimited import unquoted_lines
from harness.corpus.drift import align
from harness.corpus.files import InputFile, one_file, split_lines
from harness.corpus.formats import FORMATS
from harness.corpus.units import ReadOptions, Units, say_nothing
from harness.errors import HarnessError
from harness.languages import parse_languages
from harness.records import Corpus, Languages, Pair

if TYPE_CHECKING:
    from harness.corpus.one_side import Side


def read_outputs(path: str | Path, languages: Languages, encoding: str | None = None) -> list[str]:
    """A system's translations, as they stand in the file."""
    return _read_side(one_file(path), ReadOptions(languages, encoding), "output").targets


def read_scoring_set(
    references: Sequence[Path],
    source: Path | None,
    langs: str | None,
    encoding: str | None,
    outputs: Sequence[Path] = (),
) -> tuple[Corpus, bool]:
    """The test set for outputs made elsewhere, and whether its sources are known; if not, they are empty.

    `outputs` are looked at only to tell whether blank lines in the references are segments.
    """
    languages = _languages(langs, [*references, *filter(None, [source]), *outputs])
    notes: list[str] = []
    options = ReadOptions(languages, encoding, say=notes.append)
    read = [_read_side(one_file(path), options, "reference") for path in references]
    sides = [(str(units.file), column) for units in read for column in (units.targets, *units.other_targets)]
    sources = read[0].sources
    if source:
        sources = _read_side(one_file(source), options, "source").targets
    columns = _align_all(
        [*sides, (str(source or references[0]), sources)] if source or sources else sides, outputs, options
    )
    targets = [clean(column, name) for (name, _), column in zip(sides, columns, strict=False)]
    known = len(columns) > len(sides)
    sources = clean(columns[-1], source or references[0]) if known else [""] * len(targets[0])
    firsts, others = references_of(targets)
    if not any(map(str.strip, firsts)):
        raise HarnessError(f"{references[0]}: the test set is empty; give it a reference for each segment")
    warnings = check_references(sides[0][0], firsts)
    for (name, _), column in zip(sides, targets, strict=True):
        if len(sides) > 1:
            warnings += check_further_references(name, column)
        partner = sources if known or column is targets[0] else targets[0]
        warnings += check_pairs(name, partner, column, languages, by_position=any(partner))
    documents = read[0].documents if len(read[0].documents) == len(sources) else [""] * len(sources)
    test = [
        Pair(text, first, further, document or None)
        for text, first, further, document in zip(sources, firsts, others, documents, strict=True)
    ]
    return Corpus(read[0].file.name.stem, languages, (), (), test, tuple(notes), tuple(warnings)), known


def _align_all(
    sides: list[tuple[str, list[str]]], outputs: Sequence[Path], options: ReadOptions
) -> list[list[str]]:
    if outputs and not all(all(map(str.strip, lines)) for _, lines in sides):
        quietly = replace(options, say=say_nothing)
        with suppress(HarnessError):  # An output that does not fit is refused later, under its own name.
            lines = _read_side(one_file(outputs[0]), quietly, "output").targets
            return align([*sides, (str(outputs[0]), lines)])[:-1]
    return align(sides)


def _languages(langs: str | None, paths: Sequence[Path]) -> Languages:
    if langs:
        return parse_languages(langs)
    from harness.corpus.folders import languages_of

    if named := next(filter(None, map(languages_of, paths)), None):
        return named
    raise HarnessError("the file names do not say the languages; give them as in --langs de-en")


def _read_side(file: InputFile, options: ReadOptions, side: "Side") -> Units:
    format = FORMATS.get(file.suffix, "json_lines" if file.suffix == ".json" else None)
    if format is None:
        text = file.read_text(options.encoding, options.say)
        if file.suffix != ".txt" or not _has_columns(text):
            return Units(file, targets=unquoted_lines(text))
        format, options = "tables", replace(options, say=say_nothing)
    from harness.corpus.one_side import side_of_file  # Plain lines, the usual case, need no format's reader.

    return side_of_file(file, format, options, side)


def _has_columns(text: str) -> bool:
    """Excel's "Unicode text" is a table, if with some titles and empty cells. Other text has the odd tab."""
    tabbed = ["\t" in line.strip() for line in split_lines(text) if line.strip()]
    return sum(tabbed) > len(tabbed) / 2
