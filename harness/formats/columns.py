"""Translation units from tables: which row is the header, and what each column holds."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import repeat

from harness.errors import HarnessError
from harness.formats import UnknownFormatError
from harness.formats.dates import sortable_dates
from harness.formats.decoding import split_lines
from harness.formats.files import InputFile
from harness.formats.headings import TEXT_ROLES, Heading, parse_heading
from harness.formats.language_tags import OtherLanguagesError, choose_languages, matching_tags
from harness.formats.remarks import remark
from harness.formats.tables import Row, Sheet, Table, possible_headers, sheets_in
from harness.formats.units import LABELS, ReadOptions, Units, with_labels
from harness.phrases import listed
from harness.records import Languages, Pair

_SAMPLED_ROWS = 1000
_TITLES_ABOVE_LONE_HEADING = 2
_NUMBER = re.compile(r"[\d.,%-]+")
_KEY = re.compile(r"(?=\S*(?:\w[._/:#]\w|\d|[a-z][A-Z]))[!-~]+")
"""Such as `menu.open`, `IDS_SAVE` or `msg12`."""
_NO = frozenset({"", "0", "no", "n", "false", "non", "nein"})
_NAME_THEM = "head the columns with their languages, or name the source and target as in --columns 2,3"


@dataclass(frozen=True, slots=True)
class Layout:
    """Places count from 0: `header` among the filled rows, and the others among the columns."""

    source: int | None
    references: tuple[int, ...]
    header: int | None = None
    roles: Sequence[str | None] = ()
    languages: tuple[str | None, str | None] = (None, None)
    outputs: tuple[int, ...] = ()
    """The columns of systems, if some are not `references`."""

    def column(self, *roles: str) -> int | None:
        return next((self.roles.index(role) for role in roles if role in self.roles), None)


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """In a workbook, the sheets that have a header, or all if none has."""
    sheets = [sheet for sheet in sheets_in(file, options.encoding) if any(map(any, sheet.rows))]
    found, refusals = [], []
    for sheet in (sheet for sheet in sheets if not sheet.hidden):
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
    tables = {table[0].name: units_in(*table, options) for table in headed or found}
    return _joined(tables, options) if tables else [Units(file)]


def _joined(sheets: dict[str, list[Units]], options: ReadOptions) -> list[Units]:
    """Sheets that translate the same sources are systems. Others are parts of one text, and so documents."""
    first, *others = sheets.values()
    if not others:
        return first
    keys = [{pair.source or pair.id for pair in found[0].pairs} for found in sheets.values()]
    if options.side != "pairs" and all(2 * len(keys[0] & own) > len(own) for own in keys[1:]):
        named = (
            replace(units, system=_joined_name(name, units)) for name in sheets for units in sheets[name]
        )
        return list(named) if options.side == "output" else first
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


def find_layout(sheet: Sheet, rows: list[Row], options: ReadOptions) -> Layout | None:
    """None if pairs are wanted, and no two columns hold text."""
    top = rows[:_SAMPLED_ROWS]
    if options.columns:
        return _named_layout(sheet, top, options)
    for tried, place in enumerate(possible_headers(top)):
        try:
            layout = _headed_layout(sheet, top, place, options, is_first=not tried)
        except OtherLanguagesError:
            if not tried:  # Further down it is more likely a glossary entry, such as `to | de`.
                raise
            continue
        if layout and not _has_pairs_above(top, place, layout):
            return layout
        if layout:
            bare = _bare_layout(sheet, top, options)
            if bare and (bare.source, bare.references) == (layout.source, layout.references):
                remark(
                    f"{sheet}: row {top[place][0]} reads like a header, but was taken as a pair like those above."
                )
                return bare
            raise HarnessError(
                f"{sheet}: row {top[place][0]} may be a header, or a pair like the rows above it; "
                "delete those rows if they are a title, or else give the columns as in --columns 1,2"
            )
    return _bare_layout(sheet, top, options)


def _has_pairs_above(rows: list[Row], header: int, layout: Layout) -> bool:
    """A title has an empty row under it, or is narrower than the table, or is a label such as `Client:`."""
    if header == 0 or rows[header - 1][0] + 1 < rows[header][0]:
        return False
    width = len(rows[header][1])
    return any(
        len(cells) == width and cells[layout.source or 0] and not cells[0].endswith(":")
        for _, cells in rows[:header]
    )


def _headed_layout(
    sheet: Sheet, rows: list[Row], header: int, options: ReadOptions, is_first: bool
) -> Layout | None:
    # The names of systems are not known, so one known heading must do; but then only at the top.
    needed = 1 if is_first and options.side != "pairs" else 2
    headings = [parse_heading(cell, options.languages) for cell in rows[header][1]]
    if _count_known(headings) < (1 if is_first else 2):
        return None
    table = Table.under(sheet, rows, header)
    headings = _as_columns_show(table, headings, rows)
    sources, references = _sides(headings, options.languages, sheet)
    outputs = () if options.side == "pairs" else _outputs(table, headings, sources, references, options)
    is_one_sided = len(sources + references) == 1 and all(heading != Heading() for heading in headings)
    if options.side == "pairs" and is_first and is_one_sided and len(set(headings)) == len(headings):
        raise UnknownFormatError(
            f"{sheet} has the columns {listed(table.names)}, and only one side among them; {_NAME_THEM}"
        )
    has_sides = sources and references if options.side == "pairs" else references or outputs or sources
    if _count_known(headings) < needed or not has_sides:
        return None
    named = [headings[side[0]].language if side else None for side in (sources, references)]
    roles = _labelling_roles(headings, outputs)
    return Layout(next(iter(sources), None), tuple(references), header, roles, (named[0], named[1]), outputs)


def _count_known(headings: Sequence[Heading]) -> int:
    return len(
        {
            heading
            for heading in headings
            if heading.language or heading.role in (*TEXT_ROLES, "id", "segment")
        }
    )


def _labelling_roles(headings: Sequence[Heading], texts: Sequence[int]) -> list[str | None]:
    roles = ["id" if heading.role == "segment" else heading.role for heading in headings]
    return [None if place in texts else role for place, role in enumerate(roles)]


def _as_columns_show(table: Table, headings: list[Heading], rows: list[Row]) -> list[Heading]:
    """What each heading says, unless its column shows that it means something else."""
    has_target = any(
        heading.role == "target" and _is_prose(table, place) for place, heading in enumerate(headings)
    )
    shown = []
    for place, (cell, heading) in enumerate(zip(table.headings, headings, strict=True)):
        # Beside a target, a `Reference` such as `menu.c:12` says where the string is from.
        is_location = heading.role == "reference" and has_target and not _is_prose(table, place)
        # In rows like `eng | Hello | fra | Salut`, the codes are data.
        times = sum(cells[place : place + 1] == [cell] for _, cells in rows) if heading.language else 0
        is_vague = heading.role in ("segment", "system") and not cell.lower().endswith(("id", "name"))
        # Over numbers, `ID` and `No` are not Indonesian and Norwegian even when those are wanted.
        if cell.lower() in ("id", "no") and table.share(place, _NUMBER.fullmatch) == 1:
            heading = Heading("id")
        elif is_location or times > max(1, len(rows) / 2):
            heading = Heading("comment")
        # `Sentence` may head the text itself, and `System 1` a system's.
        elif is_vague and _is_prose(table, place) and place in _text_columns(table):
            heading = Heading(None, heading.language)
        shown.append(heading)
    return shown


def _sides(headings: list[Heading], wanted: Languages | None, where: object) -> tuple[list[int], list[int]]:
    """The columns of sources, and those of references."""

    def having(*roles: str) -> list[int]:
        return [place for place, heading in enumerate(headings) if heading.role in roles]

    def speaking(tag: str) -> list[int]:
        return [place for place in sides if headings[place].language == tag]

    sides = [place for place, heading in enumerate(headings) if heading.role in (None, *TEXT_ROLES[:-1])]
    tags = list(dict.fromkeys(tag for place in sides if (tag := headings[place].language)))
    # Beside a reference, a column headed `translation` is a machine's.
    sources, targets = having("source"), having("target", "reference") or having("translation")
    roles_tell = sources and targets and len({headings[place].language for place in targets}) == 1
    if not roles_tell and len(tags) > 1:
        languages = choose_languages(
            tags, wanted, (sources and headings[sources[0]].language) or tags[0], where
        )
        sources, spoken = speaking(languages.source), speaking(languages.target)
        targets = [place for place in targets if place in spoken] or spoken
    elif not roles_tell and tags:
        unnamed = [place for place in speaking(tags[0]) if headings[place].role is None]
        is_source = targets or (wanted and matching_tags(wanted.source, tags))
        sources, targets = (unnamed, targets) if is_source and not sources else (sources, targets or unnamed)
    # `input` and `output`, with nothing else, are the two sides of a corpus.
    return sources, targets or (having("output") if len(headings) == 2 else [])


def _outputs(
    table: Table, headings: list[Heading], sources: list[int], references: list[int], options: ReadOptions
) -> tuple[int, ...]:
    """Those headed as a machine's, and every column of text under a name such as `DeepL`."""
    wanted = options.languages

    def is_output(place: int, heading: Heading) -> bool:
        is_foreign = wanted and heading.language and not matching_tags(wanted.target, [heading.language])
        is_translation = heading.role == "translation" and place not in references
        return (heading.role == "output" or is_translation) and not is_foreign

    headed = [place for place, heading in enumerate(headings) if is_output(place, heading)]
    texts = [place for place in _text_columns(table) if place not in (*sources, *references, *headed)]
    named = [place for place in texts if headings[place].role is None and table.headings[place]]
    named = [place for place in named if not headings[place].language]
    targets = [place for place in references if headings[place].role != "reference"]
    return tuple(sorted([*(headed or targets), *named]))


def _is_prose(table: Table, column: int) -> bool:
    return any(" " in cell or not cell.isascii() for cell in table.samples[column])


def _text_columns(table: Table) -> list[int]:
    """The columns that are mostly filled, less those that only number, name, label or score the rows."""
    cells = {column: list(filter(None, table.cells(column))) for column in table.columns}
    filled = [column for column in table.columns if cells[column]]
    if len(filled) > 2:
        filled = [column for column in filled if 2 * len(cells[column]) >= len(table.rows)]
    worded = [
        column for column in filled if not all(map(_NUMBER.fullmatch, cells[column][1:] or cells[column]))
    ]
    if len(worded) > 2 or table.header_row:
        most = max((len(set(cells[column])) for column in worded), default=0)
        varied = [column for column in worded if 2 * len(set(cells[column])) > most]
        worded = [column for column in varied if table.share(column, _KEY.fullmatch) < 0.9] or worded
    return worded or filled


def _named_layout(sheet: Sheet, rows: list[Row], options: ReadOptions) -> Layout:
    names = options.columns
    if len({name.casefold() for name in names}) < 2:
        raise HarnessError("--columns needs the source and then the target, as in --columns 2,3")
    bare = Table.under(sheet, rows, None)
    by_number = all(name.isdecimal() and bare.find(name) for name in names)
    for header in possible_headers(rows):
        table = Table.under(sheet, rows, header)
        places = [found[0] for name in names if (found := (bare if by_number else table).find(name))]
        headings = _as_columns_show(
            table, [parse_heading(cell, options.languages) for cell in table.headings], rows
        )
        if by_number and len({*headings} - {Heading(), Heading("comment")}) < 2:
            continue
        if len(places) == len(names):
            layout = Layout(places[0], tuple(places[1:]), header, _labelling_roles(headings, places))
            if not by_number or not _has_pairs_above(rows, header, layout):
                return layout
    if not by_number:
        raise HarnessError(
            f"{sheet} has no columns {', '.join(names)}; "
            f"give --columns their headings, or their numbers from 1 to {len(bare.headings)}"
        )
    source, *targets = (int(name) - 1 for name in names)
    return Layout(source, tuple(targets))


def _bare_layout(sheet: Sheet, rows: list[Row], options: ReadOptions) -> Layout | None:
    table = Table.under(sheet, rows, None)
    columns = _text_columns(table)
    if options.side != "pairs":
        if _is_ragged(sheet, rows):
            return Layout(None, ())
        columns = [column for column in columns[:-1] if table.share(column, _KEY.fullmatch) < 0.9] + columns[
            -1:
        ]
    if len(columns) > 2:
        first = " | ".join(cell[:20] for cell in rows[next(iter(possible_headers(rows)), 0)][1][:6])
        raise HarnessError(
            f"{sheet} has {len(columns)} columns of text, and '{first}' does not say which to use; "
            + (
                _NAME_THEM
                if options.side == "pairs"
                else "head them Source, Reference, and each system's name"
            )
        )
    # Numbers or keys before the text, if no two are the same, are ids.
    keys = table.cells(0) if columns and columns[0] else []
    roles = ["id"] if len(keys) > 1 and len(set(keys)) == len(keys) else []
    if len(columns) == 2:
        return Layout(columns[0], (columns[1],), None, roles)
    if options.side == "pairs":
        return None
    header = _lone_heading(rows, columns[0], options)
    return Layout(None, (columns[0],), header, roles)


def _is_ragged(sheet: Sheet, rows: list[Row]) -> bool:
    """Plain lines under a table's name, whose commas or odd tab part no cells."""
    widths = Counter(len(sheet.rows[number - 1]) for number, _ in rows)
    if sheet.name or sheet.file.suffix in (".json", ".jsonl", ".ndjson") or len(widths) < 2:
        return False
    return widths[1] > (0 if sheet.file.suffix == ".csv" else widths.total() / 2)


def _lone_heading(rows: list[Row], column: int, options: ReadOptions) -> int | None:
    wanted = options.languages
    language = wanted and (wanted.source if options.side == "source" else wanted.target)
    # One word further down is more likely a segment than a heading.
    for place, (_, cells) in enumerate(rows[: _TITLES_ABOVE_LONE_HEADING + 1]):
        heading = parse_heading("".join(cells[column : column + 1]), wanted)
        if heading.role in TEXT_ROLES or (language and matching_tags(language, [heading.language or ""])):
            return place
    return None


def units_in(sheet: Sheet, rows: list[Row], layout: Layout, options: ReadOptions) -> list[Units]:
    """Those of the references, or of each system if outputs are wanted."""
    if layout.source is None and not layout.references and not layout.outputs:
        lines = split_lines(sheet.file.read_text(options.encoding))
        return [Units(sheet.file, pairs=[Pair("", line) for line in lines])]
    table = Table.under(sheet, rows, layout.header)
    _refuse_extra_cells(table, layout)
    skipped = +Counter({"title rows": len(table.title)})
    if layout.source is None and "id" not in layout.roles:
        table = _with_empty_rows(table)
    columns: list[tuple[int, ...]] = [(place,) for place in layout.outputs or layout.references[:1]]
    if options.side != "output":
        columns = [layout.references]
    _remark_on_columns(table, layout, [place for own in columns for place in own], options)
    found = []
    for name, part in _by_system(table, layout, options):
        for own in columns:
            units = Units(
                sheet.file, layout.languages, list(_pairs(part, layout, own)), skipped, by_position=True
            )
            units.system = table.names[own[0]] if columns[1:] else ""
            units.system, units.is_reference = _joined_name(name, units), set(own) <= set(layout.references)
            found.append(units)
    return found


def _remark_on_columns(table: Table, layout: Layout, targets: list[int], options: ReadOptions) -> None:
    if layout.source is None or not targets:
        return
    if layout.header is None and options.side != "pairs":
        remark(
            f"{table.sheet} has no header, so column {layout.source + 1} was taken for the source "
            f"and column {targets[0] + 1} for its translation."
        )
    # Only where another choice was open.
    used = {layout.source, *targets, *layout.references}
    if options.side != "output":
        used |= set(layout.outputs)
    roles = [(*layout.roles, None)[min(place, len(layout.roles))] for place in table.columns]
    unused = (place for place in table.columns if place not in used and roles[place] in (None, *TEXT_ROLES))
    if layout.header is not None and any(table.headings[place] for place in unused):
        names = listed([f"'{table.names[place]}'" for place in targets])
        remark(f"{table.sheet}: read the source '{table.names[layout.source]}' and the translation {names}.")


def _with_empty_rows(table: Table) -> Table:
    """Where only its place says which segment a row is, an empty one is a segment too."""
    filled = dict(table.rows)
    empty = [""] * len(table.headings)
    numbers = range((table.header_row or 0) + 1, len(table.sheet.rows) + 1)
    return replace(table, rows=[(number, filled.get(number, empty)) for number in numbers])


def _by_system(table: Table, layout: Layout, options: ReadOptions) -> Iterator[tuple[str, Table]]:
    """A table with a column that names systems has each segment once for each. The references are the first's."""
    column = layout.column("system") if options.side != "pairs" else None
    rows: dict[str, list[Row]] = {}
    for row in table.rows if column is not None else ():
        rows.setdefault(row[1][column or 0], []).append(row)
    if "" in rows and len(rows) > 1:
        raise HarnessError(f"{table.sheet}, row {rows[''][0][0]} names no system; fill in that cell")
    for name in list(rows)[: None if options.side == "output" else 1] or [""]:
        yield name if len(rows) > 1 else "", replace(table, rows=rows.get(name, table.rows))


def _pairs(table: Table, layout: Layout, targets: Sequence[int]) -> Iterator[Pair]:
    def cells(column: int | None) -> list[str]:
        return [""] * len(table.rows) if column is None else table.cells(column)

    first, others = cells(next(iter(targets), None)), repeat(tuple[str, ...]())
    if targets[1:]:  # An empty cell is no reference.
        rows = [tuple(filter(None, row)) or ("",) for row in zip(*map(table.cells, targets), strict=True)]
        first, others = [row[0] for row in rows], iter([row[1:] for row in rows])  # type: ignore[assignment]
    labels = {name: table.cells(layout.roles.index(name)) for name in LABELS if name in layout.roles}
    if "date" in labels:
        labels["date"] = _dates(labels["date"], table.sheet)
    if "forbidden" in layout.roles:
        marks = zip(cells(layout.column("forbidden")), cells(layout.column("state")), strict=True)
        labels["state"] = [state if mark.casefold() in _NO else "forbidden" for mark, state in marks]
    # The first four need no interpreting, and most tables have no others.
    plain = (
        [text or None for text in labels.pop(name)] if name in labels else repeat(None) for name in LABELS[:4]
    )
    pairs = map(Pair, cells(layout.source), first, others, *plain, strict=False)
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


def _refuse_extra_cells(table: Table, layout: Layout) -> None:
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
