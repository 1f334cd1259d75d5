"""Which row of a table is its header, and which columns hold sources, references, outputs and labels."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.errors import HarnessError
from harness.formats import UnknownFormatError
from harness.formats.headings import ROLES, TEXT_ROLES, Heading, parse_heading, squashed, words_of
from harness.formats.language_tags import (
    OtherLanguagesError,
    choose_languages,
    guessed_tag,
    is_wanted,
    languages_in_name,
    matching_tags,
)
from harness.formats.remarks import remark
from harness.formats.tables import Row, Sheet, SheetTable, possible_headers
from harness.formats.units import Direction, ReadOptions
from harness.records import Languages
from harness.text import listed

_SAMPLED_ROWS = 1000
_TITLES_ABOVE_LONE_HEADING = 2
_NUMBER = re.compile(r"[\d.,%-]+")
_KEY = re.compile(r"(?=\S*(?:\w[._/:#]\w|\d|[a-z][A-Z]))[!-~]+")
"""Such as `menu.open`, `IDS_SAVE` or `msg12`."""
_ID_ENDINGS = ("id", "key", "name", "label", "row")
_YES_OR_NO = re.compile(r"true|false|yes|no", re.IGNORECASE)
_LANGUAGE_HEADINGS = ("language", "lang", "locale", "targetlocale", "languagecode")
_LANGUAGE_ROLES = {"source language": "source", "target language": "target", "languages": None}
_NAME_THEM = "head the columns with their languages, or name the source and target as in --columns 2,3"


@dataclass(frozen=True, slots=True)
class TableLayout:
    """Places count from 0: `header` among the filled rows, and the others among the columns."""

    source: int | None
    references: tuple[int, ...]
    header: int | None = None
    roles: Sequence[str | None] = ()
    languages: Direction = (None, None)
    outputs: tuple[int, ...] = ()
    """The columns of systems, if some are not `references`."""
    is_lines: bool = False
    """The file is plain lines under a table's name, and its commas or odd tab part no cells."""

    def column(self, *roles: str) -> int | None:
        return next((self.roles.index(role) for role in roles if role in self.roles), None)


def find_layout(sheet: Sheet, rows: list[Row], options: ReadOptions) -> TableLayout | None:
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


def _has_pairs_above(rows: list[Row], header: int, layout: TableLayout) -> bool:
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
) -> TableLayout | None:
    headings = [parse_heading(cell, options.languages) for cell in rows[header][1]]
    if _count_known(headings) < (1 if is_first else 2):
        return None
    table = SheetTable.under(sheet, rows, header)
    headings = _as_columns_show(table, headings, rows, options)
    # The names of systems are not known, so one known heading must do; but then only at the top.
    is_header = _count_known(headings) >= (1 if is_first and options.side != "pairs" else 2)
    sources, references = _sides(headings, options, sheet)
    if any(
        headings[place].role == "target" for place in references
    ):  # `Target` goes with `Source`, not `Term`.
        sources.sort(key=lambda place: not squashed(table.headings[place]).startswith(("source", "src")))
    outputs = () if options.side == "pairs" else _outputs(table, headings, sources, references, options)
    lacking = {
        "pairs": not (sources and references) and "source and translation",
        "source": not (sources or references) and "source",
        "reference": not references and "reference",
        "output": not (outputs or references) and "output",
    }[options.side]
    if is_header and not lacking:
        named = [headings[side[0]].language if side else None for side in (sources, references)]
        roles = _labelling_roles(table, headings, (*sources, *references, *outputs))
        return TableLayout(
            next(iter(sources), None), tuple(references), header, roles, (named[0], named[1]), outputs
        )
    is_plain = Heading() not in headings and len(set(headings)) == len(headings)
    if is_first and (sources or references) and (is_plain or (is_header and options.side != "pairs")):
        advice = _NAME_THEM if options.side == "pairs" else f"head its column '{lacking}'"
        raise UnknownFormatError(
            f"{sheet} has the columns {listed(table.names)}, and no {lacking} among them; {advice}"
        )
    return None


def _count_known(headings: Sequence[Heading]) -> int:
    known = (*TEXT_ROLES, *_LANGUAGE_ROLES, "id", "segment")
    return len({heading for heading in headings if heading.language or heading.role in known})


def _labelling_roles(
    table: SheetTable, headings: Sequence[Heading], texts: Sequence[int]
) -> list[str | None]:
    """With no column headed as ids, a first column in which no two cells are the same has them."""
    stand_ins = {"segment": "id"} | ({} if Heading("date") in headings else {"created": "date"})
    roles = [stand_ins.get(heading.role or "", heading.role) for heading in headings]
    roles = [None if place in texts else role for place, role in enumerate(roles)]
    keys = table.cells(0)
    if "id" not in roles and 0 not in texts and roles[0] is None and 1 < len(keys) == len(set(keys)):
        roles[0] = None if _is_prose(table, 0) else "id"
    return roles


def _as_columns_show(
    table: SheetTable, headings: list[Heading], rows: list[Row], options: ReadOptions
) -> list[Heading]:
    """What each heading says, unless its column, or the other headings, show that it means something else."""
    has_target = any(
        heading.role == "target" and _is_prose(table, place) for place, heading in enumerate(headings)
    )
    shown, texts = [], _text_columns(table)
    for place, (cell, heading) in enumerate(zip(table.headings, headings, strict=True)):
        words = [ROLES.get(word.key) for word in words_of(cell)]
        is_text = place in texts and _is_prose(table, place)
        # Beside a target, a `Reference` such as `menu.c:12` says where the string is from.
        is_location = heading.role == "reference" and has_target and not _is_prose(table, place)
        # In rows like `eng | Hello | fra | Salut`, the codes are data.
        times = sum(cells[place : place + 1] == [cell] for _, cells in rows) if heading.language else 0
        # Over numbers, `ID` and `No` are not Indonesian and Norwegian even when those are wanted.
        if cell.lower() in ("id", "no") and table.share(place, _NUMBER.fullmatch) == 1:
            heading = Heading("id")
        elif is_location or times > max(1, len(rows) / 2) or (heading == Heading() and "comment" in words):
            heading = Heading("comment")
        elif heading == Heading() and squashed(cell).endswith(_ID_ENDINGS) and not is_text:
            heading = Heading("id")
        # `Sentence` may head the text itself, and `System 1` a system's.
        elif heading.role == "segment" and is_text and "id" not in words:
            heading = Heading("text", heading.language)
        elif heading.role == "system" and (heading.is_numbered or (is_text and len(words) == 1)):
            heading = Heading(None, heading.language)
        elif squashed(cell) == "text":
            heading = Heading("text")
        elif squashed(cell) in _LANGUAGE_HEADINGS or heading.role in _LANGUAGE_ROLES:
            heading = Heading(_language_role(table, place, heading.role or "target language", options))
        elif squashed(cell) == "fuzzy" and table.share(place, _YES_OR_NO.fullmatch) == 1:
            heading = Heading("fuzzy")
        shown.append(heading)
    return _with_text_named(shown, texts, options)


def _language_role(table: SheetTable, column: int, role: str, options: ReadOptions) -> str | None:
    """`Source language` may head each row's language, or the source itself."""
    if table.share(column, lambda cell: languages_named(role, cell, options.languages)) > 0.5:
        return role
    # A few repeated labels are languages even if we do not know them, and are refused with their row.
    return _LANGUAGE_ROLES[role] if role == "languages" or column in _text_columns(table) else role


def languages_named(role: str, cell: str, wanted: Languages | None) -> dict[int, str]:
    """What a cell in a column of languages says of the source (0) and of the target (1)."""
    if role == "languages":
        found = languages_in_name(cell)
        return {0: found.source, 1: found.target} if found else {}
    tag = guessed_tag(cell, wanted) or parse_heading(cell, wanted).language
    return {int(role == "target language"): tag} if tag else {}


def _with_text_named(headings: list[Heading], texts: Sequence[int], options: ReadOptions) -> list[Heading]:
    """`text` is the source, unless there is one, or no other column could be its translation."""
    others = [
        heading
        for place, heading in enumerate(headings)
        if heading.role in TEXT_ROLES or (heading.role is None and (heading.language or place in texts))
    ]
    has_source = any(heading.role == "source" for heading in others)
    role = "translation" if has_source or (not others and options.side != "pairs") else "source"
    return [replace(heading, role=role) if heading.role == "text" else heading for heading in headings]


def _sides(headings: list[Heading], options: ReadOptions, where: object) -> tuple[list[int], list[int]]:
    """The columns of sources, and those of references."""

    def having(*roles: str) -> list[int]:
        return [place for place, heading in enumerate(headings) if heading.role in roles]

    def speaking(tag: str) -> list[int]:
        return [place for place in sides if headings[place].language == tag]

    wanted = options.languages
    sides = [place for place, heading in enumerate(headings) if heading.role in (None, *TEXT_ROLES[:-1])]
    tags = list(dict.fromkeys(tag for place in sides if (tag := headings[place].language)))
    # Beside a reference, a column headed `translation` is a machine's.
    sources, targets = having("source"), having("target", "reference") or having("translation")
    if options.side != "pairs" and any(not headings[place].is_numbered for place in having("reference")):
        targets = having("reference")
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
    return sources, targets or (having("output") if len(headings) == 2 and options.side != "output" else [])


def _outputs(
    table: SheetTable,
    headings: list[Heading],
    sources: list[int],
    references: list[int],
    options: ReadOptions,
) -> tuple[int, ...]:
    """Those headed as a machine's, and every column of text under a name such as `DeepL`."""
    wanted = options.languages

    # Beside a column in a language that was asked for, others are in other languages. Otherwise `ms` is a name.
    has_languages = wanted and any(
        heading.language and is_wanted(heading.language, wanted) for heading in headings
    )

    def is_output(place: int, heading: Heading) -> bool:
        is_foreign = wanted and heading.language and not matching_tags(wanted.target, [heading.language])
        is_translation = heading.role in ("translation", "target") and place not in references
        return (heading.role == "output" or is_translation) and not is_foreign

    headed = [place for place, heading in enumerate(headings) if is_output(place, heading)]
    texts = [place for place in _text_columns(table) if place not in (*sources, *references, *headed)]
    named = [place for place in texts if headings[place].role is None and table.headings[place]]
    named = [place for place in named if not (headings[place].language and has_languages)]
    targets = [place for place in references if headings[place].role != "reference"]
    return tuple(sorted([*(headed or targets), *named]))


def _is_prose(table: SheetTable, column: int) -> bool:
    return any(" " in cell or not cell.isascii() for cell in table.samples[column])


def _text_columns(table: SheetTable) -> list[int]:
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


def _named_layout(sheet: Sheet, rows: list[Row], options: ReadOptions) -> TableLayout:
    names = options.columns
    if len({name.casefold() for name in names}) < 2:
        raise HarnessError("--columns needs the source and then the target, as in --columns 2,3")
    bare = SheetTable.under(sheet, rows, None)
    by_number = all(name.isdecimal() and bare.find(name) for name in names)
    for header in possible_headers(rows):
        table = SheetTable.under(sheet, rows, header)
        places = [found[0] for name in names if (found := (bare if by_number else table).find(name))]
        headings = [parse_heading(cell, options.languages) for cell in table.headings]
        headings = _as_columns_show(table, headings, rows, options)
        if by_number and len({*headings} - {Heading(), Heading("comment")}) < 2:
            continue
        if len(places) == len(names):
            layout = TableLayout(
                places[0], tuple(places[1:]), header, _labelling_roles(table, headings, places)
            )
            if not by_number or not _has_pairs_above(rows, header, layout):
                return layout
    if not by_number:
        raise HarnessError(
            f"{sheet} has no columns {', '.join(names)}; "
            f"give --columns their headings, or their numbers from 1 to {len(bare.headings)}"
        )
    source, *targets = (int(name) - 1 for name in names)
    return TableLayout(source, tuple(targets))


def _bare_layout(sheet: Sheet, rows: list[Row], options: ReadOptions) -> TableLayout | None:
    table = SheetTable.under(sheet, rows, None)
    columns = _text_columns(table)
    if options.side != "pairs" and _is_ragged(sheet, rows):
        return TableLayout(None, (), is_lines=True)
    if options.side != "pairs" and len(columns) == 2 and table.share(columns[0], _KEY.fullmatch) >= 0.9:
        del columns[0]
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
    roles = _labelling_roles(table, [Heading()], columns)
    if len(columns) == 2:
        return TableLayout(columns[0], (columns[1],), None, roles)
    if options.side == "pairs" or not columns:
        return None
    header = _lone_heading(rows, columns[0], options)
    return TableLayout(None, (columns[0],), header, roles)


def _is_ragged(sheet: Sheet, rows: list[Row]) -> bool:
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
