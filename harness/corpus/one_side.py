"""The sources, references or outputs alone, from a table or a bilingual file, with no row left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from harness.corpus.delimited import unquoted_lines
from harness.corpus.direction import orient
from harness.corpus.files import InputFile
from harness.corpus.formats import json_lines, reader
from harness.corpus.formats.columns import find_layout, headed_layout, lone_column_layout
from harness.corpus.formats.tables import table_units, where_in
from harness.corpus.remarks import say_nothing
from harness.corpus.sheets import Sheet, sheets_in
from harness.corpus.translation_units import ReadOptions, Units

Side = Literal["source", "reference", "output"]


def side_of_file(file: InputFile, format: str, options: ReadOptions, side: Side) -> Units:
    """The side asked for is in `targets`. If that is a translation, `sources` are there if the file has them."""
    if format == "json_lines":
        found = [_side_of_table(file, json_lines.as_sheet(file, options), options, side, header=0)]
    elif format == "tables":
        sheet = _sheet_with_text(sheets_in(file, options.encoding, options.say))
        if _is_prose(file, sheet, options):
            return Units(file, targets=unquoted_lines(file.read_text(options.encoding, say_nothing)))
        found = [_side_of_table(file, sheet, options, side)]
    else:
        found = reader(format)(file, options)
    assert options.languages is not None
    units = orient(found, options.languages, file)[0][0]
    return Units(file, targets=units.sources) if side == "source" and units.sources else units


def _is_prose(file: InputFile, sheet: Sheet, options: ReadOptions) -> bool:
    """Plain lines under a table's name, whose commas or odd tab part no cells."""
    widths = Counter(len(row) for row in sheet.rows if any(row))
    narrow = widths[1] > (0 if file.suffix == ".csv" else widths.total() / 2)
    return narrow and len(widths) > 1 and not headed_layout(sheet.rows, options, str(file))


def _sheet_with_text(sheets: Sequence[Sheet]) -> Sheet:
    """The longest, as the others are covers and notes."""
    visible = (sheet for sheet in sheets if not sheet.hidden)
    return max(visible, key=lambda sheet: sum(map(any, sheet.rows)), default=Sheet("", []))


def _side_of_table(
    file: InputFile, sheet: Sheet, options: ReadOptions, side: Side, header: int | None = None
) -> Units:
    layout = find_layout(sheet.rows, options, where_in(file, sheet), outputs=side == "output")
    if layout is None:
        layout = lone_column_layout(sheet.rows, options.languages, is_source=side == "source")
    return table_units(file, sheet, layout if header is None else replace(layout, header=header), options)
