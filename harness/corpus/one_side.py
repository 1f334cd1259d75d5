"""The sources, references or outputs alone, from a table or a bilingual file, with no row left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from harness.corpus.direction import orient
from harness.corpus.formats import json_lines, reader
from harness.corpus.formats.columns import find_layout, headed_layout, lone_column_layout
from harness.corpus.formats.tables import table_units, where_in
from harness.corpus.translation_units import ReadOptions, Units
from harness.formats.delimited import unquoted_lines
from harness.formats.files import InputFile
from harness.formats.remarks import remark
from harness.formats.tables import Sheet, sheets_in

Side = Literal["source", "reference", "output"]


def of_file(file: InputFile, format: str, options: ReadOptions, side: Side) -> Units:
    """The side asked for is in `targets`. If that is a translation, `sources` are there if the file has them."""
    if format == "json_lines":
        return _of_table(file, json_lines.as_sheet(file, options), options, side, header=0)
    if format != "tables":
        return _choose(reader(format)(file, options), options, side)
    sheet = _sheet_with_text(file, sheets_in(file, options.encoding))
    if _is_prose(file, sheet, options):
        return Units(file, targets=unquoted_lines(file.read_text(options.encoding)))
    return _of_table(file, sheet, options, side)


def of_text(file: InputFile, text: str, options: ReadOptions, side: Side) -> Units:
    """The same from text with columns that has been read already."""
    return _of_table(file, sheets_in(file, options.encoding)[0], options, side)


def _is_prose(file: InputFile, sheet: Sheet, options: ReadOptions) -> bool:
    """Plain lines under a table's name, whose commas or odd tab part no cells."""
    widths = Counter(len(row) for row in sheet.rows if any(row))
    narrow = widths[1] > (0 if file.suffix == ".csv" else widths.total() / 2)
    return narrow and len(widths) > 1 and not headed_layout(sheet.rows, options, str(file))


def _sheet_with_text(file: InputFile, sheets: Sequence[Sheet]) -> Sheet:
    """The longest, as the others are covers and notes."""
    visible = (sheet for sheet in sheets if not sheet.hidden)
    return max(visible, key=lambda sheet: sum(map(any, sheet.rows)), default=Sheet(file, "", []))


def _of_table(
    file: InputFile, sheet: Sheet, options: ReadOptions, side: Side, header: int | None = None
) -> Units:
    layout = find_layout(sheet.rows, options, where_in(file, sheet), outputs=side == "output")
    if layout is None:
        layout = lone_column_layout(sheet.rows, options.languages, is_source=side == "source")
    if header is not None:
        layout = replace(layout, header=header)
    if layout.header is None and layout.source is not None:
        remark(
            f"{where_in(file, sheet)} has no header, so column {layout.source + 1} was taken for the source "
            f"and column {layout.targets[0] + 1} for its translation."
        )
    return _choose([table_units(file, sheet, layout, options)], options, side)


def _choose(found: Sequence[Units], options: ReadOptions, side: Side) -> Units:
    assert options.languages is not None
    units = orient(found, options.languages, found[0].file)[0][0]
    return Units(units.file, targets=units.sources) if side == "source" and units.sources else units
