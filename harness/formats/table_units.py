"""Translation units from the sheets of a table: those of its references, or of each system."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, product, repeat

from harness.errors import HarnessError
from harness.formats import UnknownFormatError
from harness.formats.annotations import annotated_units
from harness.formats.columns import TableLayout, find_layout, languages_named
from harness.formats.dates import sortable_dates
from harness.formats.decoding import split_lines
from harness.formats.files import InputFile
from harness.formats.headings import TEXT_ROLES, parse_heading
from harness.formats.language_tags import OtherLanguagesError, languages_in_name, matching_tags
from harness.formats.remarks import remark
from harness.formats.tables import Row, Sheet, SheetTable, sheets_in
from harness.formats.units import LABELS, Direction, ReadOptions, Units, with_labels
from harness.records import Languages, Pair
from harness.text import listed

_NO = frozenset({"", "0", "no", "n", "false", "non", "nein"})
_FORMULA_ERRORS = frozenset({"#N/A", "#REF!", "#VALUE!", "#NAME?", "#ERROR!"})


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    sheets = sheets_in(file, options.encoding)
    if annotated := annotated_units(sheets, options):
        return annotated
    tables = {table[0].name: units_in(*table, options) for table in tables_in(file, options, sheets)}
    return _joined(tables, options) if tables else [Units(file)]


def tables_in(
    file: InputFile, options: ReadOptions, read: Sequence[Sheet] = ()
) -> list[tuple[Sheet, list[Row], TableLayout]]:
    """In a workbook, the sheets that have a header, or all if none has."""
    sheets = [sheet for sheet in read or sheets_in(file, options.encoding) if any(map(any, sheet.rows))]
    found, refusals = [], []
    for sheet in _in_languages([sheet for sheet in sheets if not sheet.hidden], options.languages):
        rows = sheet.filled_rows()
        try:
            if rows and (layout := find_layout(sheet, rows, options)):
                found.append((sheet, rows, layout))
        except HarnessError as refusal:
            refusals.append(refusal)
    headed = [table for table in found if table[2].header is not None]
    if refusals and not headed:
        raise next((error for error in refusals if isinstance(error, OtherLanguagesError)), refusals[0])
    if sheets and not found:
        raise UnknownFormatError(
            f"{file} has no two columns of text; part source and target with a tab, "
            "or name two line-aligned files alike, as in corpus.en and corpus.fr"
        )
    if not headed and options.side != "pairs":  # A cover or a page of notes would then pass for outputs.
        most = max((len(rows) for _, rows, _ in found), default=0)
        found = [table for table in found if 2 * len(table[1]) > most]
    used = [sheet.name for sheet, _, _ in headed or found]
    if unused := [sheet.name for sheet in sheets if sheet.name not in used]:
        remark(f"{file}: read {listed(used)}, and not the sheets {listed(unused)}.")
    return headed or found


def _in_languages(sheets: list[Sheet], wanted: Languages | None) -> list[Sheet]:
    """Where sheets are named for their target languages, those of the one that is wanted."""
    if wanted is None or len(sheets) < 2:
        return sheets
    tags = [
        named.target
        if (named := languages_in_name(sheet.name))
        else parse_heading(sheet.name, wanted).language
        for sheet in sheets
    ]
    present = set(filter(None, tags))
    # With the languages reversed, a sheet's own language is the source.
    kept = matching_tags(wanted.target, present) or matching_tags(wanted.source, present)
    if not kept and len(present) > 1:
        raise OtherLanguagesError(sheets[0].file, wanted, present)
    return [sheet for sheet, tag in zip(sheets, tags, strict=True) if not (tag and kept) or tag in kept]


def _joined(sheets: dict[str, list[Units]], options: ReadOptions) -> list[Units]:
    """Sheets that translate the same sources are systems. Others are parts of one text, and so documents."""
    if len(sheets) == 1:
        return next(iter(sheets.values()))
    keys = {name: {pair.source or pair.id for pair in found[0].pairs} for name, found in sheets.items()}
    groups = ([name for name, own in keys.items() if 2 * len(its & own) > len(own)] for its in keys.values())
    if options.side != "pairs" and len(alike := max(groups, key=len)) > 1:
        if others := [name for name in sheets if name not in alike]:
            file = sheets[alike[0]][0].file
            remark(
                f"{file}: the sheets {listed(others)} translate other text than {listed(alike)}, and were not read."
            )
        named = [replace(units, system=_joined_name(name, units)) for name in alike for units in sheets[name]]
        return named if options.side == "output" else sheets[alike[0]]
    joined: dict[object, Units] = {}
    for name, found in sheets.items():
        for units in found:
            whole = joined.setdefault(
                (units.system, units.languages), replace(units, pairs=[], skipped=Counter())
            )
            whole.pairs += (pair if pair.document else replace(pair, document=name) for pair in units.pairs)
            whole.skipped += units.skipped
    return list(joined.values())


def _joined_name(outer: str, units: Units) -> str:
    return ".".join(filter(None, [outer, units.system]))


def units_in(sheet: Sheet, rows: list[Row], layout: TableLayout, options: ReadOptions) -> list[Units]:
    """Those of the references, or of each system if outputs are wanted."""
    if layout.is_lines:
        lines = split_lines(sheet.file.read_text(options.encoding))
        return [Units(sheet.file, pairs=[Pair("", line) for line in lines])]
    table = SheetTable.under(sheet, rows, layout.header)
    _refuse_extra_cells(table, layout)
    skipped = +Counter({"title rows": len(table.title)})
    if layout.source is None and "id" not in layout.roles:
        table = _with_empty_rows(table)
    columns: list[tuple[int, ...]] = [(place,) for place in layout.outputs or layout.references[:1]]
    if options.side != "output":
        columns = [layout.references]
    _remark_on_columns(table, layout, options)
    found = []
    for languages, part in _by_languages(table, layout, options).items():
        for (name, its), own in product(_by_system(part, layout, options), columns):
            units = Units(sheet.file, languages, list(_pairs(its, layout, own)), skipped, by_position=True)
            units.system = table.names[own[0]] if columns[1:] else ""
            units.system, units.is_reference = _joined_name(name, units), set(own) <= set(layout.references)
            found.append(units)
    return found


def numbered_pairs(
    table: SheetTable, layout: TableLayout, options: ReadOptions
) -> Iterator[tuple[Direction, int, Pair]]:
    """Each row's languages, number and pair."""
    _refuse_extra_cells(table, layout)
    for languages, part in _by_languages(table, layout, options).items():
        for row, pair in zip(part.rows, _pairs(part, layout, layout.references[:1]), strict=True):
            yield languages, row[0], pair


def _remark_on_columns(table: SheetTable, layout: TableLayout, options: ReadOptions) -> None:
    if layout.header is None:
        if layout.source is not None and options.side != "pairs":
            remark(
                f"{table.sheet} has no header, so column {layout.source + 1} was taken for the source "
                f"and column {layout.references[0] + 1} for its translation."
            )
        return
    used = {layout.source, *layout.references, *layout.outputs}
    unread = [
        table.names[place]
        for place, role in enumerate(layout.roles)
        if place not in used
        and role in (None, *TEXT_ROLES)
        and any(map(str.isalpha, "".join(table.samples[place])))
    ]
    if unread and options.side != "source":
        remark(f"{table.sheet}: columns that were not read: {listed(unread)}.")


def _with_empty_rows(table: SheetTable) -> SheetTable:
    """Where only its place says which segment a row is, an empty one is a segment too."""
    filled = dict(table.rows)
    empty = [""] * len(table.headings)
    numbers = range((table.header_row or 0) + 1, len(table.sheet.rows) + 1)
    return replace(table, rows=[(number, filled.get(number, empty)) for number in numbers])


def _by_languages(
    table: SheetTable, layout: TableLayout, options: ReadOptions
) -> dict[Direction, SheetTable]:
    """A table with columns that name each row's languages may have several directions."""
    roles = [role for role in ("languages", "source language", "target language") if role in layout.roles]
    if not roles or not table.rows:
        return {layout.languages: table}
    rows: dict[Direction, list[Row]] = {}
    columns = [table.cells(layout.roles.index(role)) for role in roles]
    for cells, group in groupby(zip(table.rows, *columns, strict=True), key=lambda row: row[1:]):
        own, named = [row[0] for row in group], dict(enumerate(layout.languages))
        for role, cell in zip(roles, cells, strict=True):
            if not (said := languages_named(role, cell, options.languages)):
                raise HarnessError(
                    f"{table.sheet}, row {own[0][0]}: '{cell[:30]}' is not its {role}; write a code such as "
                    + ("en-fr" if role == "languages" else "fr")
                )
            named |= said
        # Rows that name only their target are never the other way round.
        source = named[0] or (options.languages.source if options.languages else None)
        rows.setdefault((source, named[1]), []).extend(own)
    return {languages: replace(table, rows=own) for languages, own in rows.items()}


def _by_system(
    table: SheetTable, layout: TableLayout, options: ReadOptions
) -> Iterator[tuple[str, SheetTable]]:
    """A table with a column that names systems has each segment once for each. The references are the first's."""
    column = layout.column("system") if options.side != "pairs" else None
    rows: dict[str, list[Row]] = {}
    for row in table.rows if column is not None else ():
        rows.setdefault(row[1][column or 0], []).append(row)
    if "" in rows and len(rows) > 1:
        raise HarnessError(f"{table.sheet}, row {rows[''][0][0]} names no system; fill in that cell")
    for name in list(rows)[: None if options.side == "output" else 1] or [""]:
        yield name if len(rows) > 1 else "", replace(table, rows=rows.get(name, table.rows))


def _pairs(table: SheetTable, layout: TableLayout, targets: Sequence[int]) -> Iterator[Pair]:
    def cells(column: int | None) -> list[str]:
        return [""] * len(table.rows) if column is None else table.cells(column)

    first = cells(next(iter(targets), None))
    others: Iterable[tuple[str, ...]] = repeat(())
    if targets[1:]:  # An empty cell is no reference.
        rows = [tuple(filter(None, row)) or ("",) for row in zip(*map(table.cells, targets), strict=True)]
        first, others = [row[0] for row in rows], [row[1:] for row in rows]
    labels = {name: table.cells(layout.roles.index(name)) for name in LABELS if name in layout.roles}
    if "date" in labels:
        labels["date"] = _dates(labels["date"], table.sheet)
    for flag in (flag for flag in ("fuzzy", "forbidden") if flag in layout.roles):
        marks = zip(cells(layout.column(flag)), labels.get("state") or cells(None), strict=True)
        labels["state"] = [state if mark.casefold() in _NO else flag for mark, state in marks]
    # The first four need no interpreting, and most tables have no others.
    plain = (
        [text or None for text in labels.pop(name)] if name in labels else repeat(None) for name in LABELS[:4]
    )
    sources = cells(layout.source)
    if not _FORMULA_ERRORS.isdisjoint(first):  # A look-up that found nothing.
        texts = zip(sources, first, strict=True)
        first = [
            "" if text in _FORMULA_ERRORS and not source.startswith("#") else text for source, text in texts
        ]
    pairs = map(Pair, sources, first, others, *plain, strict=False)
    if not labels:
        return pairs
    rest = (
        {name: text for name, text in zip(labels, row, strict=True) if text}
        for row in zip(*labels.values(), strict=True)
    )
    return (with_labels(pair, own) if own else pair for pair, own in zip(pairs, rest, strict=True))


def _dates(cells: list[str], where: object) -> list[str]:
    dates = sortable_dates(cells)
    if unclear := [cell for cell, date in zip(cells, dates, strict=True) if cell and not date]:
        remark(
            f"{where}: dates such as '{unclear[0][:30]}' are unclear, and were not used; write them as 2024-01-31."
        )
    return dates


def _refuse_extra_cells(table: SheetTable, layout: TableLayout) -> None:
    """A separator inside a sentence would cut it short and put its end in the next column."""
    sheet = table.sheet
    if sheet.name or not table.rows:
        return
    if table.header_row is None:
        width = max(
            Counter(map(len, filter(any, sheet.rows))).most_common(1)[0][0], max(layout.references) + 1
        )
    else:
        width = len(sheet.rows[table.header_row - 1])
    for number, cells in table.rows:
        if len(cells) > width and any(cells[width:]):
            raise HarnessError(
                f"{sheet}, row {number} has {len(cells)} cells where others have {width}; "
                "if its text holds the separator, put that cell in quotation marks"
            )
