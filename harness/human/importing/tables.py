"""The tables on a sheet that harness did not export: under any title, with a header of one or two rows, or none."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, zip_longest

from harness.errors import HarnessError
from harness.formats.annotations import AnnotationColumns, annotation_table
from harness.formats.headings import parse_heading, role_of, squashed
from harness.formats.tables import Row, Sheet, SheetTable, padded, possible_headers
from harness.human.importing.context import Context
from harness.human.importing.labels import is_summary, is_title
from harness.human.importing.scores import is_number, parse_number
from harness.human.request import COLUMN_ROLES
from harness.languages import base_language, parse_languages

_LONGEST_HEADING = 120
_NAMING_ROLES = ("segment", "id", "source", "system", "judge", "criterion", "document")
_ROLE_WEIGHT = 3
"""What a heading that names a role counts for, beside one that names a system, judge or criterion."""
_APPRAISE = ["username", "system", "itemId", "itemType", "srcLang", "trgLang", "score (0-100)"]
APPRAISE_SPANS = [
    *("judge", "system", "segment", "kind", "srcLang", "trgLang", "score"),
    *("doc", "isDocScore", "spans", "timeStart", "timeEnd"),
]
_SPANS_WITHIN = 40
_CONTROL_TYPES = frozenset({"BAD", "REF", "CHK", "SRC"})
_OTHER_PAIR = "rows of other language pairs"


def tables_on(sheet: Sheet, rows: list[Row], context: Context) -> list[SheetTable]:
    rows = _unwrapped(rows)
    if (table := _appraise_table(sheet, rows)) or (
        (table := annotation_table(sheet, rows, context.column_flags)) and annotated_kind(table, context)
    ):
        tables = [table]
    elif (place := _header_place(rows, context)) is None:
        tables = [SheetTable.under(sheet, rows, None)]
    else:
        tables = list(_blocks(sheet, rows, *_header_span(rows, place, context)))
    return [_with_implied_columns(table, context) for table in tables]


def annotated_kind(table: SheetTable, context: Context) -> str | None:
    """Of a table that a strict reader reads. One that has scores beside its errors or winners is read for those."""
    if table.headings is APPRAISE_SPANS:
        return "appraise"
    columns = AnnotationColumns(table, context.column_flags)
    roles, has_texts = (
        set(columns.flagged.values()),
        any(side.translation is not None for side in columns.sides),
    )
    if roles & {"severity", "winner", "rank"}:
        return columns.kind
    labels = {
        at: context.labels.parse(table.headings[at]) for at in table.columns if not columns.has_role(at)
    }
    has_scores = any(
        one.criterion or one.says_score or (one.system and table.share(at, is_number) > 0.5)
        for at, one in labels.items()
    )
    # A sheet of totals, such as each system's rank or errors, has no segments.
    has_segments = has_texts or any(map(columns.all, ("segment", "id", "source", "translation")))
    if has_scores or not has_segments or "score" in roles or roles - {*COLUMN_ROLES, "penalty"}:
        return None
    # Flags or earlier imports may have made ranks, or numbers headed `preference`, scores on a scale.
    stored = context.stored.study.criteria
    is_scale = (
        context.scales or context.directions or ("rank" in stored and stored["rank"].protocol == "scales")
    )
    return None if is_scale and columns.kind != "errors" and not columns.sides else columns.kind


def _appraise_table(sheet: Sheet, rows: list[Row]) -> SheetTable | None:
    """None unless the rows are Appraise's export of scores, under no header or under its own names."""
    with_spans = (at for at, (_, cells) in enumerate(rows[:_SPANS_WITHIN]) if _has_spans(cells))
    if (first := next(with_spans, None)) is not None:
        # Above the first, a row with no score is a title or a header.
        body = [row for at, row in enumerate(rows) if at >= first or any(map(is_number, row[1][6:7]))]
        return SheetTable(sheet, APPRAISE_SPANS, padded(body, len(APPRAISE_SPANS)))
    body = [row for row in rows if row[1] != rows[0][1]] if squashed(rows[0][1][0]) == _APPRAISE[0] else rows
    if not body or len(body[0][1]) < len(_APPRAISE):
        return None
    _, _, item, item_type, _, _, score, *more = body[0][1]
    if item_type.upper() not in {"TGT", *_CONTROL_TYPES} or not (is_number(item) and is_number(score)):
        return None
    by_document = len(more) > 1 and more[1].lower() in ("true", "false")
    headings = [*_APPRAISE, *["documentId", "isDocScore"] * by_document, "timeStart", "timeEnd"]
    return SheetTable(sheet, headings, padded(body, len(headings)))


def _has_spans(cells: list[str]) -> bool:
    return len(cells) > 9 and cells[3].upper() in ("TGT", "BAD") and cells[9].startswith("[")


def without_other_rows(table: SheetTable, context: Context) -> tuple[SheetTable, Counter[str], list[int]]:
    """Less the rows that rate no output of the run, which are counted; and the columns that showed them."""
    corpus, left_out = context.run.manifest.corpus, Counter[str]()
    source, target = base_language(corpus.source_lang), base_language(corpus.target_lang)
    languages = {"source language": [source], "target language": [target], "languages": [source, target]}
    unwanted: list[tuple[str, int, set[str]]] = []
    for column, heading in enumerate(table.headings):
        if own := languages.get(role_of(heading) or ""):
            others = {cell.upper() for cell in set(table.cells(column)) if _is_other_language(cell, own)}
            unwanted.insert(0, (_OTHER_PAIR, column, others))
        elif squashed(heading) in ("itemtype", "type") and "TGT" in map(str.upper, table.cells(column)):
            unwanted.append(("control rows", column, {*_CONTROL_TYPES}))
        elif squashed(heading) in ("isdocscore", "iscompletedocument"):
            unwanted.append(("scores of whole documents", column, {"TRUE"}))
    rows = []
    for row in table.rows:
        if reasons := [what for what, column, values in unwanted if row[1][column].upper() in values]:
            left_out[reasons[0]] += 1
        else:
            rows.append(row)
    if left_out[_OTHER_PAIR] == len(table.rows) > 0:
        columns = sorted(column for what, column, _ in unwanted if what == _OTHER_PAIR)
        pairs = dict.fromkeys("-".join(cells[column] for column in columns) for _, cells in table.rows)
        raise HarnessError(f"{table.sheet} rates {', '.join(pairs)}, but this run is {corpus.languages}")
    return replace(table, rows=rows), left_out, [column for _, column, _ in unwanted]


def _is_other_language(cell: str, own: list[str]) -> bool:
    with suppress(HarnessError):
        pair = parse_languages(cell) if len(own) > 1 else None
        tags = [pair.source, pair.target] if pair else [parse_heading(cell).language or cell]
        return list(map(base_language, tags)) != own
    return False


def _unwrapped(rows: list[Row]) -> list[Row]:
    """A spreadsheet that misreads a CSV file puts whole rows into single cells, and then saves them so."""
    width = next((len(cells) for _, cells in rows if len(cells) > 2), None)

    def split(cell: str) -> list[str]:
        line = " ".join(cell.splitlines())[: csv.field_size_limit()]
        for separator in ",;\t":
            cells = next(csv.reader([line], delimiter=separator))
            if len(cells) == width or (width is None and len(cells) > 2):
                return list(map(str.strip, cells))
        return [cell]

    return [(row[0], split(row[1][0])) if len(row[1]) == 1 else row for row in rows]


def _header_place(rows: list[Row], context: Context) -> int | None:
    """The row that is most like a header; if no heading is known, the first full row, if it is all words."""
    top = {place: rows[place][1] for place in possible_headers(rows)}
    width = sorted(map(len, top.values()))[len(top) // 2] if top else 0
    likeness = {place: _likeness(cells, context) for place, cells in top.items() if len(cells) * 2 > width}
    if (most := max(likeness.values(), default=0)) >= _ROLE_WEIGHT:
        # `System, stm` in a title is as like a header as `Segment, Accuracy`, but has no scores under it.
        likest = [place for place in likeness if likeness[place] == most]
        return next((at for at in likest if _has_scores(top.get(at + 1, ()), context)), likest[0])
    first = next((place for place in likeness if len(top[place]) >= width), None)
    return None if first is None or _has_scores(top[first], context) else first


def _likeness(cells: Sequence[str], context: Context) -> int:
    flagged = {squashed(heading) for _, heading in context.column_flags if len(heading) > 2}
    short = [cell for cell in cells if 0 < len(cell) <= _LONGEST_HEADING]
    roles = sum(role_of(cell) is not None or squashed(cell) in flagged for cell in short)
    numbers = [number for number in map(parse_number, short) if number is not None]
    is_series = len(numbers) > 2 and all(abs(a - b) == 1 for a, b in pairwise(numbers))
    # `Judge:` is a label in a title. A row of data may name a system, a judge and a criterion, but has numbers.
    if 0 < sum(cell.endswith(":") for cell in short) < len(short) or (numbers and not roles):
        return 0
    telling = sum(context.labels.parse(cell).is_telling for cell in short if not role_of(cell))
    return _ROLE_WEIGHT * roles + telling - (0 if is_series else len(numbers))


def _has_scores(cells: Sequence[str], context: Context) -> bool:
    return any(map(context.scores.is_score, cells))


def _header_span(rows: list[Row], place: int, context: Context) -> tuple[int, int]:
    """The places of the header's first row and of the row after its last."""
    header = rows[place][1]
    # The row below is data unless it has no scores, and either names a role or leaves the first heading alone.
    for _, below in rows[place + 1 : place + 2]:
        first = next(column for column, cell in enumerate(header) if cell)
        is_header = "".join(below[first : first + 1]) in ("", header[first]) or role_of(below[0])
        if is_header and _spans(header, below) and not _has_scores(below, context):
            return place, place + 2
    # The row above is a title unless the headings need it to differ, or it names systems, judges or criteria.
    for _, above in rows[:place][-1:]:
        headings, groups = list(filter(None, header)), map(context.labels.parse, filter(None, above))
        is_known = not above[0] and all(group.is_telling and not group.rest for group in groups)
        is_needed = len(set(headings)) < len(headings)
        if (is_known or is_needed) and _spans(above, header) and not _has_scores(above, context):
            return place - 1, place + 1
    return place, place + 1


def _spans(upper: list[str], lower: list[str]) -> bool:
    """Whether some cell of the upper row stands over several of the lower."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    start = next((place for place, (above, _) in enumerate(pairs) if above and place), len(pairs))
    return any(below and (not above or upper.count(above) > 1) for above, below in pairs[start:])


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    headings, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        stands_alone = below == group or role_of(below) in _NAMING_ROLES
        headings.append(above if not below else below if stands_alone else f"{group} {below}".strip())
    return headings


def _blocks(sheet: Sheet, rows: list[Row], first: int, end: int) -> Iterator[SheetTable]:
    """One table, unless the header in `rows[first:end]` comes again under another title."""
    header = [cells for _, cells in rows[first:end]]
    headings = _joined(*header) if len(header) > 1 else header[0]
    shape = list(map(is_number, rows[: end + 1][-1][1]))
    for number, cells in rows[:first] if len(shape) > 2 and any(shape) else ():
        if list(map(is_number, cells)) == shape and not (is_summary(cells) or role_of(cells[0])):
            raise HarnessError(f"{sheet}, row {number} is above the header; move the header to the top")
    later = []
    for at in (at for at in range(end + 1, len(rows) - len(header)) if rows[at][1] == header[0]):
        start = at
        while start > end and is_title(rows[start - 1][1]):
            start -= 1
        later += [(start, at)] * (start < at)
    for (start, at), (stop, _) in pairwise([(0, first), *later, (len(rows), 0)]):
        # A later title takes the place of as many lines at the end of the first.
        lines = rows[: max(first - (at - start), 0)] + rows[start:at]
        title = tuple(" ".join(filter(None, cells)) for _, cells in lines)
        body = padded((row for row in rows[at:stop] if row[1] not in header), len(headings))
        yield SheetTable(sheet, headings, body, title, rows[at + len(header) - 1][0])


def _with_implied_columns(table: SheetTable, context: Context) -> SheetTable:
    """With a real column for each of `@sheet`, `@file`, `@folder` and `@row` that a flag names."""
    path, stem = table.sheet.file.path, table.sheet.file.name.stem
    names = {"@sheet": table.sheet.name or stem, "@file": stem, "@folder": path.resolve().parent.name}
    flagged = {heading.lower() for _, heading in context.column_flags}
    added = [heading for heading in [*names, "@row"] if heading in flagged]
    if not added or not table.rows:
        return table
    width, above = len(table.headings), table.header_row or table.rows[0][0] - 1
    rows = [
        (row, [*cells[:width], *(names.get(name, str(row - above)) for name in added), *cells[width:]])
        for row, cells in table.rows
    ]
    return replace(table, headings=table.headings + added, rows=rows)
