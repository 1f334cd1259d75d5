"""Pairs from tables: TSV, CSV and workbooks."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from harness.corpus.formats.columns import Layout, Rows, find_layout
from harness.corpus.formats.provenance import sortable_dates
from harness.corpus.translation_units import ReadOptions, Units
from harness.errors import HarnessError
from harness.formats.files import InputFile
from harness.formats.language_tags import OtherLanguagesError
from harness.formats.remarks import remark
from harness.formats.tables import Sheet, sheets_in


class NoTableError(HarnessError):
    """A file has no two columns of text. In a folder it is passed over."""


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """In a workbook, the sheets that have a header, or all if none has."""
    sheets = sheets_in(file, options.encoding)
    filled = [sheet for sheet in sheets if not sheet.hidden and any(map(any, sheet.rows))]
    if not filled:
        return [Units(file)]
    tables, refusals = [], []
    for sheet in filled:
        try:
            if layout := find_layout(sheet.rows, options, where_in(file, sheet)):
                tables.append((sheet, layout))
        except HarnessError as refusal:
            refusals.append(refusal)
    headed = [(sheet, layout) for sheet, layout in tables if layout.header is not None]
    if refusals and not headed:
        raise next((error for error in refusals if isinstance(error, OtherLanguagesError)), refusals[0])
    if not tables:
        raise NoTableError(
            f"{file} has no two columns of text; part source and target with a tab, "
            "or name two line-aligned files alike, as in corpus.en and corpus.fr"
        )
    tables = headed or tables
    used = [sheet.name for sheet, _ in tables]
    if unused := [sheet.name for sheet in filled if sheet.name not in used]:
        remark(f"{file}: read {', '.join(used)}, and not the sheets {', '.join(unused)}.")
    found = [table_units(file, sheet, layout, options) for sheet, layout in tables]
    if len(found) == 1:
        return found
    return [
        replace(units, documents=units.documents or [name] * len(units.sources))
        for units, name in zip(found, used, strict=True)
    ]


def where_in(file: InputFile, sheet: Sheet) -> str:
    return f"{file}, sheet {sheet.name}" if sheet.name else str(file)


def table_units(file: InputFile, sheet: Sheet, layout: Layout, options: ReadOptions) -> Units:
    where = where_in(file, sheet)
    if not sheet.name:
        _refuse_extra_cells(file, sheet.rows, layout)
    if layout.header is not None and layout.source is not None:
        header = sheet.rows[layout.header]
        if sum(map(bool, header)) > 2:
            source, *targets = (f"'{header[place]}'" for place in (layout.source, *layout.targets))
            remark(f"{where}: source {source}, translation {' and '.join(targets)}.")
    rows = _rows_of_segments(sheet.rows, layout)
    first, *others = (_column(rows, place) for place in layout.targets)
    return Units(
        file,
        layout.languages,
        _column(rows, layout.source),
        first,
        others,
        documents=_column(rows, layout.document),
        ids=_column(rows, layout.id),
        dates=_dates(_column(rows, layout.date), where, options),
        skipped=Counter("title rows" for row in sheet.rows[: layout.header or 0] if any(row)),
        by_position=True,
    )


def _rows_of_segments(rows: Rows, layout: Layout) -> Rows:
    if layout.header is not None:
        header = rows[layout.header]
        rows = [row for row in rows[layout.header + 1 :] if row != header]  # Joined files repeat it.
    # Empty rows go, but in a lone column one may be an empty translation.
    if all(map(str.strip, _column(rows, layout.source))):
        return rows
    return [row for row in rows if "".join(row).strip()]


def _column(rows: Rows, place: int | None) -> list[str]:
    return [] if place is None else [row[place] if place < len(row) else "" for row in rows]


def _dates(cells: list[str], where: str, options: ReadOptions) -> list[str]:
    dates = sortable_dates(cells)
    if any(cells) and not any(dates):
        example = next(filter(None, cells))[:30]
        remark(
            f"{where}: dates such as '{example}' are unclear, and were not used; write them as 2024-01-31."
        )
    return dates


def _refuse_extra_cells(file: InputFile, rows: Rows, layout: Layout) -> None:
    """A separator inside a sentence would cut it short and put its end in the next column."""
    if not rows:
        return
    start = layout.header or 0
    if layout.header is None:
        width = max(Counter(map(len, rows)).most_common(1)[0][0], layout.targets[-1] + 1)
    else:
        width = len(rows[layout.header])
    if max(map(len, rows)) <= width:
        return
    for number, row in enumerate(islice(rows, start, None), start + 1):
        if any(map(str.strip, row[width:])):
            raise HarnessError(
                f"{file}, row {number} has {len(row)} cells where others have {width}; "
                "if its text holds the separator, put that cell in quotation marks"
            )
