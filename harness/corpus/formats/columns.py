"""Which row of a table is its header, and which columns hold the sources, the targets and the rest."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from harness.corpus.translation_units import ReadOptions
from harness.errors import HarnessError
from harness.formats.headings import Heading, parse_heading
from harness.formats.language_tags import OtherLanguagesError, choose_languages, matching_tags
from harness.records import Languages

Rows = Sequence[Sequence[str]]

_ROWS_ABOVE_HEADER = 8
"""How many rows of several cells, such as `Client: | Acme`, may come before the header."""
_TITLES_ABOVE_LONE_HEADING = 2
_SAMPLE_ROWS = 1000
_SERIAL = re.compile(r"[\d.,%-]+")
_SIDE_ROLES = ("source", "target", "reference", "translation", "output")
_NAME_THEM = "head the columns with their languages, or name the source and target as in --columns 2,3"


@dataclass(frozen=True, slots=True)
class Layout:
    """Places count from 0."""

    source: int | None
    targets: tuple[int, ...]
    header: int | None = None
    languages: tuple[str | None, str | None] = (None, None)
    document: int | None = None
    id: int | None = None
    date: int | None = None


def find_layout(rows: Rows, options: ReadOptions, where: str, *, outputs: bool = False) -> Layout | None:
    """None if no two columns hold text. With `outputs`, a system's column is taken before a reference's."""
    if options.columns:
        return _named_layout(rows, options, where)
    return headed_layout(rows, options, where, outputs=outputs) or _bare_layout(rows, where)


def headed_layout(rows: Rows, options: ReadOptions, where: str, *, outputs: bool = False) -> Layout | None:
    for tried, place in enumerate(_possible_headers(rows)):
        headings = _headings(rows, place, options.languages)
        if len({heading for heading in headings if heading.language or heading.role in _SIDE_ROLES}) < 2:
            continue
        try:
            if layout := _layout_under(headings, place, options.languages, where, outputs):
                return _with_output(layout, rows, headings, where) if outputs else layout
        except OtherLanguagesError:
            if tried == 0:  # Further down it is more likely a glossary entry, such as `to | de`.
                raise
    return None


def text_columns(rows: Rows) -> list[int]:
    """The columns that are mostly filled, less those that only number, name or score the rows."""
    sample = list(islice((row for row in rows if any(map(str.strip, row))), _SAMPLE_ROWS))
    cells: dict[int, list[str]] = {}
    for row in sample:
        for place, cell in enumerate(row):
            if cell.strip():
                cells.setdefault(place, []).append(cell)
    filled = sorted(cells)
    if len(filled) > 2:
        filled = [place for place in filled if 2 * len(cells[place]) >= len(sample)]
    worded = [place for place in filled if not all(map(_SERIAL.fullmatch, cells[place][1:] or cells[place]))]
    # Beside two columns of sentences, one of single ASCII words holds keys such as `menu.open`.
    prose = [place for place in worded if _is_prose(cells[place])]
    return prose if len(prose) > 1 else worded or filled


def _is_prose(cells: Sequence[str]) -> bool:
    return any(" " in cell.strip() or not cell.isascii() for cell in cells)


def _possible_headers(rows: Rows) -> Iterator[int]:
    wide = (place for place, row in enumerate(rows[:_SAMPLE_ROWS]) if sum(map(bool, map(str.strip, row))) > 1)
    return islice(wide, _ROWS_ABOVE_HEADER + 1)


def _headings(rows: Rows, header: int, wanted: Languages | None) -> list[Heading]:
    """What each cell of the row says, unless its column shows that it means something else."""
    headings = [parse_heading(cell, wanted) for cell in rows[header]]

    def filled(place: int, start: int = header + 1) -> list[str]:
        return [row[place] for row in rows[start : start + _SAMPLE_ROWS] if any(row[place : place + 1])]

    has_target = any(
        heading.role == "target" and _is_prose(filled(place)) for place, heading in enumerate(headings)
    )
    for place, (cell, heading) in enumerate(zip(rows[header], headings, strict=True)):
        # Over numbers, `ID` and `No` are not Indonesian and Norwegian even when those are wanted.
        if cell.lower() in ("id", "no") and filled(place) and all(map(_SERIAL.fullmatch, filled(place))):
            headings[place] = Heading("id")
        # Beside a target, a `Reference` such as `menu.c:12` says where the string is from.
        is_location = heading.role == "reference" and has_target and not _is_prose(filled(place))
        # In rows like `eng | Hello | fra | Salut`, the codes are data.
        is_data = heading.language and _is_mostly(cell, filled(place, start=0))
        if is_location or is_data:
            headings[place] = Heading()
    return headings


def _is_mostly(cell: str, column: Sequence[str]) -> bool:
    return column.count(cell) > max(1, len(column) / 2)


def _with_output(layout: Layout, rows: Rows, headings: list[Heading], where: str) -> Layout:
    """Beside a reference, a column under a heading such as `DeepL` is the output."""
    if layout.header is None or headings[layout.targets[0]].role != "reference":
        return layout
    header = rows[layout.header]
    filled = text_columns(rows[layout.header :])
    others = [place for place in filled if place < len(header) and headings[place] == Heading()]
    if len(others) > 1:
        names = " or ".join(f"'{header[place]}'" for place in others)
        raise HarnessError(f"{where}: the output may be {names}; head the one to score with 'Output'")
    return replace(layout, targets=tuple(others) or layout.targets)


def _layout_under(
    headings: list[Heading], header: int, wanted: Languages | None, where: str, outputs: bool
) -> Layout | None:
    def having(*roles: str) -> list[int]:
        return [place for place, heading in enumerate(headings) if heading.role in roles]

    def speaking(tag: str) -> list[int]:
        return [place for place in sides if headings[place].language == tag]

    sides = [place for place, heading in enumerate(headings) if heading.role in (None, *_SIDE_ROLES)]
    tags = list(dict.fromkeys(tag for place in sides if (tag := headings[place].language)))
    sources = having("source")
    # Beside a reference, a column headed `translation` is a machine's.
    targets = having("target", "reference") or having("translation")
    if outputs:
        targets = having("output") or having("translation") or having("target") or targets
    roles_tell = sources and targets and len({headings[place].language for place in targets}) == 1
    if not roles_tell and len(tags) > 1:
        languages = choose_languages(
            tags, wanted, (sources and headings[sources[0]].language) or tags[0], where
        )
        sources = speaking(languages.source)
        targets = [place for place in targets if place in speaking(languages.target)] or speaking(
            languages.target
        )
    elif not roles_tell and tags and (sources or targets):
        unnamed = [place for place in speaking(tags[0]) if headings[place].role is None]
        sources, targets = sources or unnamed, targets or unnamed
    # `input` and `output`, with nothing else, are the two sides of a corpus.
    if len(headings) == 2:
        targets = targets or having("output")
    if not sources or not targets:
        return None
    named = (headings[sources[0]].language, headings[targets[0]].language)
    return Layout(sources[0], tuple(targets), header, named, *_labelling_columns(headings))


def _labelling_columns(headings: Sequence[Heading]) -> list[int | None]:
    """The first column of documents, of ids and of dates."""
    roles = [{"segment": "id"}.get(heading.role or "", heading.role) for heading in headings]
    return [roles.index(role) if role in roles else None for role in ("document", "id", "date")]


def _named_layout(rows: Rows, options: ReadOptions, where: str) -> Layout:
    names = [name.casefold() for name in options.columns]
    if len(set(names)) < 2:
        raise HarnessError("--columns needs the source and then the target, as in --columns 2,3")
    width = max(map(len, rows))
    by_number = all(name.isdecimal() and len(name) < 6 and 0 < int(name) <= width for name in names)
    places = [int(name) - 1 for name in names] if by_number else []
    for header in _possible_headers(rows):
        cells = [cell.strip().casefold() for cell in rows[header]]
        headings = _headings(rows, header, options.languages)
        if len(set(headings) - {Heading()}) > 1 if by_number else set(names) <= set(cells):
            source, *targets = places or map(cells.index, names)
            return Layout(source, tuple(targets), header, (None, None), *_labelling_columns(headings))
    if not by_number:
        raise HarnessError(
            f"{where} has no columns {', '.join(options.columns)}; "
            f"give --columns their headings, or their numbers from 1 to {width}"
        )
    return Layout(places[0], tuple(places[1:]))


def _bare_layout(rows: Rows, where: str) -> Layout | None:
    columns = text_columns(rows)
    if len(columns) > 2:
        first = " | ".join(cell[:20] for cell in rows[next(_possible_headers(rows), 0)][:6])
        raise HarnessError(
            f"{where} has {len(columns)} columns of text, and '{first}' does not say which to use; {_NAME_THEM}"
        )
    return Layout(columns[0], (columns[1],)) if len(columns) == 2 else None


def lone_column_layout(rows: Rows, wanted: Languages | None, *, is_source: bool) -> Layout:
    """For a table that has just one side."""
    language = None if wanted is None else wanted.source if is_source else wanted.target
    column = next(iter(text_columns(rows)), 0)
    filled = (place for place, row in enumerate(rows) if any(row))
    # One word further down is more likely a segment than a heading.
    for header in islice(filled, _TITLES_ABOVE_LONE_HEADING + 1):
        for place, cell in enumerate(rows[header]):
            heading = parse_heading(cell, wanted)
            spoken = language and heading.language and matching_tags(language, [heading.language])
            if heading.role in _SIDE_ROLES or spoken:
                return Layout(None, (place,), header)
    return Layout(None, (column,))
