"""Finding the header of someone else's sheet: under any title, on one row or two, or not there at all."""

import csv
from collections.abc import Iterator, Sequence
from itertools import pairwise, zip_longest

from harness.human.importing.context import Context
from harness.human.importing.tables.table import Origin, Row, Table, padded
from harness.human.importing.words.score_parser import parse_number
from harness.human.importing.words.vocabulary import (
    ITEM_TYPES,
    LOOSE_ROLES,
    ROLES,
    is_part,
    role_of,
    squashed,
)

_HEADER_WITHIN = 40
"""How many filled rows may stand above the header."""
_LONGEST_HEADING = 120
_ROLE_WEIGHT = 3
"""What a heading that names a role counts for, beside one that names a system, judge or criterion."""
_APPRAISE = ["username", "system", "itemId", "itemType", "srcLang", "trgLang", "score"]
"""The columns of Appraise's export, which has no header row."""


def foreign_tables(origin: Origin, rows: list[Row], context: Context) -> list[Table]:
    """One, unless the header comes again under another title."""
    rows = _unwrapped(rows)
    top = [cells for _, cells in rows[:_HEADER_WITHIN]]
    place = _header_place(top, context)
    for start, cells in enumerate(top if place is None else top[: place + 2]):
        header = top[start - 1] if start - 1 == place else None
        if headings := _appraise_headings(cells, header):
            return [
                Table(origin, headings, padded((r for r in rows[start:] if r[1] != header), len(headings)))
            ]
    if place is None:
        width = max(map(len, top))
        return [Table(origin, [""] * width, padded(rows, width))]
    if place + 1 < len(top) and _continues_header(top[place], top[place + 1], context):
        first, last = place, place + 1
    else:
        first, last = place - (place > 0 and _groups_header(top[place - 1], top[place], context)), place
    headings = top[place] if first == last else _joined(top[first], top[last])
    return [
        Table(origin, headings, padded(body, len(headings)), title, header_row)
        for title, header_row, body in _blocks(rows, first, last + 1 - first)
    ]


def _appraise_headings(cells: list[str], header: list[str] | None) -> list[str] | None:
    """The headings, if this is a row of Appraise's and has no header over it but Appraise's own names."""
    is_renamed = header and not squashed("".join(header)).startswith(squashed("".join(_APPRAISE)))
    if is_renamed or len(cells) < len(_APPRAISE):
        return None
    _, _, item, item_type, _, _, score, *more = cells
    if squashed(item_type) not in ITEM_TYPES or None in (parse_number(item), parse_number(score)):
        return None
    by_document = len(more) > 1 and more[1].lower() in ("true", "false")
    headings = [*_APPRAISE[:-1], "score (0-100)", *["documentId", "isDocScore"] * by_document]
    return headings + [""] * (len(cells) - len(headings))


def _blocks(rows: list[Row], first: int, height: int) -> Iterator[tuple[tuple[str, ...], int, list[Row]]]:
    """The title, header's number and rows of each block. The header starts at `first` and has `height` rows."""
    header = [cells for _, cells in rows[first : first + height]]
    later = []
    for at in range(first + height + 1, len(rows) - height):
        start = at
        while rows[at][1] == header[0] and start > first + height and _is_title(rows[start - 1][1]):
            start -= 1
        if start < at:
            later.append((start, at))
    for (start, at), (end, _) in pairwise([(0, first), *later, (len(rows), 0)]):
        # A later title takes the place of as many lines at the end of the first.
        lines = rows[: max(first - (at - start), 0)] + rows[start:at]
        title = tuple(" ".join(filter(None, cells)) for _, cells in lines)
        yield title, rows[at + height - 1][0], [row for row in rows[at:end] if row[1] not in header]


def _is_title(cells: Sequence[str]) -> bool:
    """Such as `Anna`, or `System:` with a name beside it. `Page 2` only goes on with the same table."""
    filled = list(filter(None, cells))
    if is_part(cells[0]):
        return False
    return bool(cells[0]) and _is_words(filled) and (len(filled) == 1 or cells[0].endswith(":"))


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

    return [(number, split(cells[0]) if len(cells) == 1 else cells) for number, cells in rows]


def _header_place(top: Sequence[list[str]], context: Context) -> int | None:
    """The row that is most like a header; if no heading is known, the first full row, if it is all words."""
    width = sorted(map(len, top))[len(top) // 2]
    wide = [place for place, cells in enumerate(top) if len(cells) * 2 > width and sum(map(bool, cells)) > 1]
    likeness = {place: _likeness(top[place], context) for place in wide}
    if (most := max(likeness.values(), default=0)) >= _ROLE_WEIGHT:
        # `System, stm` in a title is as like a header as `Segment, Accuracy`, but has no numbers under it.
        likest = [place for place in wide if likeness[place] == most]
        return next(
            (place for place in likest if not all(map(_is_words, top[place + 1 : place + 2]))), likest[0]
        )
    first = next((place for place in wide if len(top[place]) >= width), None)
    return first if first is not None and _is_words(top[first]) else None


def _likeness(cells: Sequence[str], context: Context) -> int:
    flagged = {squashed(heading) for _, heading in context.column_flags if len(heading) > 2}
    # `Judge:` is a label in a title, with its value beside it.
    short = [cell for cell in cells if 0 < len(cell) <= _LONGEST_HEADING]
    is_title = any(cell.endswith(":") for cell in short) and not all(cell.endswith(":") for cell in short)
    roles = sum(bool(role_of(c, ROLES) or role_of(c, LOOSE_ROLES) or squashed(c) in flagged) for c in short)
    numbers = [number for number in map(parse_number, short) if number is not None]
    # A row of data may name a system, a judge and a criterion; but it has numbers, and names no role.
    if is_title or (numbers and not roles):
        return 0
    is_series = len(numbers) > 2 and all(abs(a - b) == 1 for a, b in pairwise(numbers))
    telling = sum(context.headings.parse(cell).is_telling for cell in short)
    return _ROLE_WEIGHT * roles + telling - (0 if is_series else len(numbers))


def _is_words(cells: Sequence[str]) -> bool:
    return all(parse_number(cell) is None and len(cell) <= _LONGEST_HEADING for cell in cells)


def _spans(upper: list[str], lower: list[str]) -> bool:
    """Whether some cell of the upper row stands over several of the lower."""
    pairs = list(zip_longest(upper, lower, fillvalue=""))
    start = next((place for place, (above, _) in enumerate(pairs) if above and place), len(pairs))
    return any(below and (not above or upper.count(above) > 1) for above, below in pairs[start:])


def _continues_header(header: list[str], below: list[str], context: Context) -> bool:
    """A row is data unless it has no scores, and either names a role or leaves the first heading alone."""
    first = next(place for place, cell in enumerate(header) if cell)
    has_scores = any(context.scores.number(cell) is not None for cell in below)
    is_header = "".join(below[first : first + 1]) in ("", header[first]) or role_of(below[0], ROLES)
    return _spans(header, below) and not has_scores and bool(is_header)


def _groups_header(above: list[str], header: list[str], context: Context) -> bool:
    """A row is a title unless the headings need it to differ, or it names a system, judge or criterion."""
    headings = list(filter(None, header))
    groups = [context.headings.parse(cell) for cell in above if cell]
    is_known = not above[0] and all(group.is_telling and not group.rest for group in groups)
    return _spans(above, header) and _is_words(above) and (is_known or len(set(headings)) < len(headings))


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    headings, group = [], ""
    for above, below in zip_longest(upper, lower, fillvalue=""):
        group = above or group
        stands_alone = below == group or role_of(below, ROLES) not in (None, "translation")
        headings.append(above if not below else below if stands_alone else f"{group} {below}".strip())
    return headings
