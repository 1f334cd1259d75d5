"""Tables of MQM errors, preferences and rankings: what their columns hold, and the outputs that they show."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple
from unicodedata import normalize

from harness.errors import HarnessError
from harness.formats.headings import role_of, squashed, words_of
from harness.formats.remarks import remark
from harness.formats.tables import Row, Sheet, SheetTable, possible_headers
from harness.formats.units import ReadOptions, Units
from harness.records import PARTIAL, Pair
from harness.text import counted, listed

_WORDS = {
    "segment": "globalsegid segid srcindex",
    "document": "doc",
    "translation": "output mt hypothesis target translation",
    "severity": "severity errorseverity severitylevel issueseverity",
    "category": "dimension errordimension category errorcategory issuecategory mqmcategory errortype issuetype "
    "subcategory errorsubcategory subtype errorsubtype",
    "penalty": "penalty penalties penaltypoints errorpoints",
    "points": "points weight",
    "type": "type",
    "count": "count errorcount occurrences numberoferrors",
    "span": "span errorspan errortext erroneoustext errorwords",
    "start": "start spanstart startoffset",
    "end": "end spanend endoffset",
    "winner": "winner preference preferred better choice",
    "rank": "rank ranking",
    "ranking": "rankingid",
}
"""Headings without their case and spacing. Of two for one role, the earlier counts. `role_of` knows the rest."""
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_USUAL_ROLES = {"target": "translation", "output": "translation"}
_KEPT_ROLES = {"segment", "id", "document", "source", "reference", "system", "judge", "criterion", "comment"}
_TELLING = re.compile("severity|penalt|points|winner|prefer|better|choice|rank", re.IGNORECASE)
_MARK = re.compile(r"[a-j]|\d{1,2}|left|right|first|second")
_SEVERITIES = frozenset({"neutral", "minor", "major", "critical", "noerror"})
_LONGEST_HEADING = 50
REFERENCE = re.compile(r"ref(?:erence)?[._ -]?(?:[a-z]|\d)?", re.IGNORECASE)
"""As WMT's files name references among the systems: `ref`, `refB`, `ref.A`."""
_OPENING, _CLOSING = "<v>", "</v>"

type Flags = Sequence[tuple[str, str]]
"""The role and the heading of each `--column`."""


class Side(NamedTuple):
    """The columns of one of a row's outputs."""

    mark: str = ""
    """What tells it from the others in the headings, such as the `a` of `System A`."""
    system: int | None = None
    translation: int | None = None
    rank: int | None = None


class AnnotationColumns:
    """Found by their headings alone."""

    def __init__(self, table: SheetTable, flags: Flags = ()) -> None:
        self.table = table
        self.flagged = {column: role for role, heading in flags for column in table.find(heading)}
        self._found: dict[str, list[int]] = defaultdict(list)
        sides: dict[str, dict[str, int]] = defaultdict(dict)
        for column, heading in enumerate(table.headings):
            role, mark = _role(heading)
            if self.flagged.get(column) == "score" and role == "penalty":
                self.flagged[column] = role
            if mark and self.flagged.get(column, role) == role:
                sides[mark].setdefault(role, column)
            elif role := self.flagged.get(column, role):
                self._found[role].append(column)
        for role in ("system", "translation"):
            if len(own := [at for at in self._found[role] if at in self.flagged]) > 1:
                for number, column in enumerate(own, 1):
                    sides[str(number)][role] = column
        self.sides = [Side(mark, **columns) for mark, columns in sides.items()]

    def has_role(self, column: int) -> bool:
        return any(column in own for own in self._found.values()) or any(
            column in side[1:] for side in self.sides
        )

    def all(self, role: str) -> list[int]:
        return [at for at in self._found[role] if at in self.flagged] or self._found[role]

    def one(self, role: str) -> int | None:
        found, preferred = self.all(role), _WORDS.get(role, "").split()
        keys = [squashed(self.table.headings[at]) for at in found]
        ranks = [[*preferred, key].index(key) for key in keys]
        best = [at for at, rank in zip(found, ranks, strict=True) if rank == min(ranks)]
        if best[1:] and role != "comment":
            raise HarnessError(
                f"{self.table.sheet}: the {role} could be in {self.table.listed(best, ' or ')}; rename the others"
            )
        return best[0] if best else None

    @property
    def outputs(self) -> list[Side]:
        return self.sides or [Side("", *map(self.one, ("system", "translation", "rank")))]

    @property
    def kind(self) -> Literal["errors", "winners", "rankings"] | None:
        severities, has_category = self.all("severity"), bool(self.all("category"))
        if severities and not self.sides:
            is_worded = self.table.share(severities[0], lambda cell: squashed(cell) in _SEVERITIES) > 0.5
            if has_category or is_worded or severities[0] in self.flagged:
                return "errors"
        if has_category and self.all("penalty") and not self.sides:
            return "errors"
        if self.all("winner") and (len(self.sides) == 2 or not (self.sides or self.all("system"))):
            return "winners"
        is_ranked = all(side.rank is not None for side in self.sides) if self.sides else self.all("rank")
        return "rankings" if is_ranked else None


def _role(heading: str) -> tuple[str, str]:
    """And the mark of the side that it belongs to, if any: `system2rank` is the rank of side 2."""
    if len(heading) > _LONGEST_HEADING:
        return "", ""
    keys = [word.key for word in words_of(heading)]
    marks = list(filter(_MARK.fullmatch, keys))
    rest = " ".join(key for key in keys if key not in marks) if len(marks) == 1 else heading
    usual = role_of(rest) or ""
    role = _ROLES.get(squashed(rest)) or _USUAL_ROLES.get(usual) or usual * (usual in _KEPT_ROLES)
    if len(marks) != 1:
        return role, ""
    # WMT's `system1Number` is a place in a list of systems, beside the name in `system1Id`.
    role = "rank" if "rank" in keys else "" if "number" in keys else role
    return (role, marks[0]) if role in ("system", "translation", "rank") else ("", "")


def annotation_table(sheet: Sheet, rows: list[Row], flags: Flags = ()) -> SheetTable | None:
    """None unless a row near the top heads errors, winners or rankings."""
    is_declared = any(role in ("severity", "winner", "rank") for role, _ in flags)
    for place in possible_headers(rows):
        cells = rows[place][1]
        if is_declared or any(_TELLING.search(cell) for cell in cells if len(cell) <= _LONGEST_HEADING):
            table = SheetTable.under(sheet, rows, place)
            if table.rows and len(cells) > 2 and AnnotationColumns(table, flags).kind:
                return table
    return None


def unmarked(cell: str) -> tuple[str, tuple[int, int] | None]:
    """The text without Google's marks, and the span that they enclose. One that is left open runs to the end."""
    if (start := cell.find(_OPENING)) < 0:
        return cell, None
    text = cell.replace(_OPENING, "").replace(_CLOSING, "")
    end = len(text) - len(cell.rpartition(_CLOSING)[2] if _CLOSING in cell[start:] else "")
    return text, (start, max(start, end))


class _Key(NamedTuple):
    document: str
    id: str
    source: str
    """Only where there is no id."""


_SOURCE, _REFERENCE = "\0source", "\0reference"
"""Beside the names of systems, which cannot be these."""


def annotated_units(sheets: Sequence[Sheet], options: ReadOptions) -> list[Units]:
    """Each system's outputs, or else the references, once for each segment. None if the sheets are no such tables."""
    texts: dict[str, dict[_Key, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for sheet in sheets:
        top = Sheet(sheet.file, sheet.name, sheet.rows[:200])
        if not sheet.hidden and annotation_table(top, top.filled_rows()):
            _gather(annotation_table(sheet, sheet.filled_rows()), texts)
    if not texts:
        return []
    file, keys = sheets[0].file, list(texts[_SOURCE])
    if all(key.id.isdecimal() for key in keys) and len({key.id for key in keys}) == len(keys):
        keys.sort(key=lambda key: int(key.id))
    if unlike := [
        key for own in texts.values() for key, seen in own.items() if len({*map(_bare, seen)} - {""}) > 1
    ]:
        where = listed(list(dict.fromkeys(key.id or repr(key.source[:30]) for key in unlike)), 4)
        remark(
            f"{file}: rows differ on {counted(len(unlike), 'text')} (segment {where}); the commonest was taken."
        )
    chosen = {name: {key: _commonest(seen) for key, seen in own.items()} for name, own in texts.items()}
    sources = chosen.pop(_SOURCE)
    # A reference that has only some segments would cost the others their judgements, so it is one more system.
    references = [
        name
        for name, own in sorted(chosen.items())
        if (name == _REFERENCE or REFERENCE.fullmatch(name)) and all(map(own.get, keys))
    ]
    chosen = {name: own for name, own in chosen.items() if name != _REFERENCE or name in references}
    partial = {key for key in keys if any(key not in own for own in chosen.values())}
    if partial:
        remark(
            f"{file}: the systems cover different segments. The metrics compare them on the "
            f"{len(keys) - len(partial):,} of {len(keys):,} that all have."
        )

    def units(names: Sequence[str], system: str = "") -> Units:
        pairs = []
        for key in keys:
            first, *others = [chosen[name].get(key, "") for name in names] or [""]
            labels, state = (key.document or None, key.id or None), PARTIAL if key in partial else None
            pairs.append(Pair(sources[key], first, tuple(others), *labels, state=state))
        return Units(file, pairs=pairs, system=system, is_reference={*names} <= {*references})

    if options.side == "output":
        return [units([name], name.lstrip("\0")) for name in chosen]
    return [units(references)]


def _gather(table: SheetTable | None, texts: Mapping[str, dict[_Key, Counter[str]]]) -> None:
    assert table
    columns = AnnotationColumns(table)
    sides = [(side.system, side.translation) for side in columns.outputs]
    # One rank to a row and no judge is an ordinary table of outputs.
    if any(None in side for side in sides) or not (
        columns.sides or columns.all("judge") or columns.kind == "errors"
    ):
        return
    labels = [columns.one(role) for role in ("document", "segment", "source", "reference")]
    if labels[1] is None and labels[2] is None:
        raise HarnessError(
            f"{table.sheet} does not say which segment each row is of; add a column of sources"
        )
    for row, cells in table.rows:
        document, number, source, reference = (
            unmarked(cells[at])[0] if at is not None else "" for at in labels
        )
        key = _Key(document, number, "" if number else source)
        for name, text in ((cells[system or 0], cells[output or 0]) for system, output in sides):
            if text and not (name and (number or source)):
                raise HarnessError(
                    f"{table.sheet}, row {row} names no system or no segment; fill in that cell"
                )
            if name and (number or source):
                texts[_spelt(name, tuple(texts))][key][unmarked(text)[0]] += 1
                texts[_SOURCE][key][source] += 1
        if reference:
            texts[_REFERENCE][key][reference] += 1


@lru_cache(maxsize=1024)
def _spelt(name: str, known: tuple[str, ...]) -> str:
    """`DEEPL` in one row is the `DeepL` of earlier rows."""
    key, *others = (normalize("NFKC", one).casefold().rstrip(".") for one in (name, *known))
    return known[others.index(key)] if key in others else name


def _bare(text: str) -> str:
    return "".join(text.split())


def _commonest(seen: Counter[str]) -> str:
    """A scorecard may leave a text out of the further rows of its errors."""
    return next((text for text, _ in seen.most_common() if text), "")
