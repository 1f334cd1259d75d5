"""References and outputs: one side of a test set, from a file in any format, with no line left out."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Literal

from harness.corpus.checks import check_further_references, check_pairs, check_references
from harness.corpus.cleaning import clean, references_of
from harness.corpus.delimited import unquoted_lines
from harness.corpus.drift import align
from harness.corpus.files import InputFile, one_file, split_lines
from harness.corpus.folders import languages_of
from harness.corpus.formats import json_lines
from harness.corpus.formats.columns import find_layout, headed_layout, lone_column_layout
from harness.corpus.formats.tables import table_units, where_in
from harness.corpus.reading import FORMATS, orient, reader
from harness.corpus.sheets import Sheet, sheet_of_text, sheets_in
from harness.corpus.units import ReadOptions, Units
from harness.errors import HarnessError
from harness.languages import parse_languages
from harness.records import Corpus, Languages, Pair

_Side = Literal["source", "reference", "output"]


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
        quietly = ReadOptions(options.languages, options.encoding, say=_unsaid)
        with suppress(HarnessError):  # An output that does not fit is refused later, under its own name.
            lines = _read_side(one_file(outputs[0]), quietly, "output").targets
            return align([*sides, (str(outputs[0]), lines)])[:-1]
    return align(sides)


def _unsaid(remark: str) -> None:
    """For a file that is read a second time."""


def _languages(langs: str | None, paths: Sequence[Path]) -> Languages:
    if langs:
        return parse_languages(langs)
    if named := next(filter(None, map(languages_of, paths)), None):
        return named
    raise HarnessError("the file names do not say the languages; give them as in --langs de-en")


def _module_for(file: InputFile) -> str | None:
    return FORMATS.get(file.suffix, "json_lines" if file.suffix == ".json" else None)


def _read_side(file: InputFile, options: ReadOptions, side: _Side) -> Units:
    """The side asked for is in `targets`. If that is a translation, `sources` are there if the file has them."""
    module = _module_for(file)
    if module is None:
        text = file.read_text(options.encoding, options.say)
        if file.suffix != ".txt" or not _has_columns(text):
            return Units(file, targets=unquoted_lines(text))
        found = [_side_of_table(file, sheet_of_text(file, text), options, side)]
    elif module == "json_lines":
        found = [_side_of_table(file, json_lines.as_sheet(file, options), options, side)]
    elif module == "tables":
        sheet = _sheet_with_text(sheets_in(file, options.encoding, options.say))
        if _is_prose(file, sheet, options):
            return Units(file, targets=unquoted_lines(file.read_text(options.encoding, say=_unsaid)))
        found = [_side_of_table(file, sheet, options, side)]
    else:
        found = reader(module)(file, options)
    assert options.languages is not None
    units = orient(found, options.languages, file)[0][0]
    return Units(file, targets=units.sources) if side == "source" and units.sources else units


def _has_columns(text: str) -> bool:
    """Excel's "Unicode text" is a table, if with some titles and empty cells. Other text has the odd tab."""
    tabbed = ["\t" in line.strip() for line in split_lines(text) if line.strip()]
    return sum(tabbed) > len(tabbed) / 2


def _is_prose(file: InputFile, sheet: Sheet, options: ReadOptions) -> bool:
    """Plain lines under a table's name, whose commas or odd tab part no cells."""
    widths = Counter(len(row) for row in sheet.rows if any(row))
    narrow = widths[1] > (0 if file.suffix == ".csv" else widths.total() / 2)
    return narrow and len(widths) > 1 and not headed_layout(sheet.rows, options, str(file))


def _sheet_with_text(sheets: Sequence[Sheet]) -> Sheet:
    """The longest, as the others are covers and notes."""
    visible = (sheet for sheet in sheets if not sheet.hidden)
    return max(visible, key=lambda sheet: sum(map(any, sheet.rows)), default=Sheet("", []))


def _side_of_table(file: InputFile, sheet: Sheet, options: ReadOptions, side: _Side) -> Units:
    layout = find_layout(sheet.rows, options, where_in(file, sheet), outputs=side == "output")
    if layout is None:
        layout = lone_column_layout(sheet.rows, options.languages, is_source=side == "source")
    if _module_for(file) == "json_lines":
        layout = replace(layout, header=0)
    return table_units(file, sheet, layout, options)
