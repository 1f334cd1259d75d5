"""Strict readers of error spans: MQM with a row for each error, and Appraise's export of ESA."""

import json
import math
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, Literal

from harness.formats.annotations import unmarked
from harness.formats.headings import squashed
from harness.formats.remarks import remark
from harness.formats.tables import SheetTable
from harness.human.forms import is_same_text
from harness.human.importing.context import Context
from harness.human.importing.labels import keys_of
from harness.human.importing.reading import Answer, Reading, RowFault
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.strict import StrictReading, cell
from harness.store.criteria import ESA, MQM, POINTS, Span, folded_name, name_key, weight
from harness.store.judgements import Control, RatingKey
from harness.text import counted, nfc, shell_word

_NO_ERROR = frozenset({"noerror", "noerrors", "none", "ok", "na"})
_ATTENTION_CHECK = "hotwtest"
"""The severity of the rows in which Google's tool tests whether a rater has their hands on the wheel."""
_MOST_REPEATS = 1000

type _Item = tuple[str, int, tuple[str, ...]]
"""A judge, a segment, and the systems whose output it is."""

type _Place = tuple[int | None, int | None, Literal["target", "source"]]

_key = cache(squashed)


def _carried(shown: str, start: int, end: int, text: str) -> tuple[int, int]:
    """A span of the text as a judge saw it, in the text as the run has it: in NFC, and perhaps spaced otherwise."""
    if shown == text:
        return start, end
    places = [place for place, character in enumerate(text) if not character.isspace()]
    first, after = (min(len("".join(nfc(shown[:upto]).split())), len(places)) for upto in (start, end))
    if first < after:
        return places[first], places[after - 1] + 1
    gap = places[first - 1] + 1 if first else 0
    return gap, min(gap + (start < end), len(text))


class MqmReading(StrictReading):
    """Google's TSV, or a reviewer's scorecard. The errors of one item and judge add up."""

    def __init__(self, table: SheetTable, context: Context) -> None:
        super().__init__(table, context)
        roles = "severity", "count", "span", "start", "end", "comment"
        self._at = {role: self.take(role) for role in roles} | {"source": self.columns.one("source")}
        self._at["penalty"] = self.take("penalty", "points")
        self._categories = self.columns.all("category") or self.columns.all("type")
        self._used.update(self._categories)
        self.understood |= {
            "layout": "MQM, a row for each error",
            "category": self.table.listed(self._categories),
        }
        for column in set(self.table.columns) - self._used:
            if "severity" in keys_of(self.table.headings[column]):
                raise self.refusal(
                    f"{self.table.names[column]} seems to hold further errors; give each error a row of its own, "
                    "or leave it out with --column ignore=HEADER"
                )
        name = folded_name(context.request.criterion) or MQM.name
        stored = context.stored.study.criteria.get(name, MQM)
        self._criterion = self.declared[name] = replace(
            MQM, name=name, weights=context.weights or stored.weights
        )
        self._items: dict[_Item, tuple[int, list[Span]]] = {}
        self._blank: dict[_Item, int] = {}
        self._unsure: list[tuple[int, list[str], str, int]] = []
        self._spellings: dict[str, str] = {}
        self._spoilt: set[_Item] = set()
        """With no systems where a bad row does not show whose output it is."""
        self._has_clean_rows, self._unplaced = False, 0

    def read(self, others: Sequence[Reading]) -> None:
        self.each_row(others, self._read_row)
        self._read_unsure()
        if self._has_clean_rows:
            self.left_out += {
                "rows with neither an error nor No-error": len(self._blank.keys() - self._items)
            }
        elif self._blank:
            remark(
                f"{self.table.sheet}: {counted(len(self._blank), 'row')} with no error filled in counted as correct"
            )
            self._items = {item: (row, []) for item, row in self._blank.items()} | self._items
        self._add_unlisted()
        for name, segment in self.unreached:
            # A row whose judge is not known may be anyone's.
            named = self._spellings.get(name_key(name))
            self._spoilt.update(
                (one, segment, ()) for one in ([named] if named else self._spellings.values())
            )
        for (judge, segment, systems), (row, spans) in self._items.items():
            # One of its errors is lost with a bad row, and the rest would flatter the output.
            if not self._spoilt.isdisjoint([(judge, segment, systems), (judge, segment, ())]):
                self.left_out["outputs that have a bad row"] += 1
                continue
            keys = (RatingKey(judge, self._criterion.name, segment, system) for system in systems)
            self.answers += (Answer(row, key, spans=tuple(spans), shared=len(systems) > 1) for key in keys)
        if self._unplaced:
            remark(
                f"{self.table.sheet}: {counted(self._unplaced, 'error')} count but have no place, as the marked "
                "words are not once in the run's text"
            )
        categories = {span.category for _, spans in self._items.values() for span in spans}
        for category in sorted(name for name in categories if _key(name) in ("sourceerror", "sourceissue")):
            if weight(self._criterion.weights, "minor", category):
                flag = shell_word(f"{category.strip('/-')}=0")
                remark(
                    f"{self.table.sheet}: errors of the source count against the systems; --weight {flag} ends that"
                )

    def _read_row(
        self, row: int, cells: list[str], judge: str, segment: int, text: str | None = None
    ) -> None:
        side, judge = self.sides[0], self._spellings.setdefault(name_key(judge), judge)
        shown = unmarked(cell(cells, side.translation))[0] if text is None else text
        try:
            item = judge, segment, self.systems(cell(cells, side.system), shown, segment)
        except UnreadableError:
            self._unsure.append((row, cells, judge, segment))
            return
        try:
            spans = self._errors(cells, item, is_placed=text is None)
        except UnreadableError:
            self._spoilt.add(item)
            raise
        if spans is None:
            self._blank.setdefault(item, row)
        else:
            self._items.setdefault(item, (row, []))[1].extend(spans)
        if not spans and (comment := cell(cells, self._at["comment"])):
            # That of an error is kept with the error.
            self.comments[self._items[item][0] if item in self._items else row] = comment

    def _read_unsure(self) -> None:
        """Marking has damaged the text in a few rows of Google's files. Other rows of the item vouch for them."""
        side, seen = self.sides[0], {item[1:] for item in self._items}
        for row, cells, judge, segment in self._unsure:
            name = cell(cells, side.system)
            try:
                if (segment, systems := self.systems(name, "", segment) if name else ()) not in seen:
                    self._spoilt.add((judge, segment, systems))
                    self.systems(name, unmarked(cell(cells, side.translation))[0], segment)
                self._read_row(row, cells, judge, segment, "")
            except UnreadableError as error:
                self.faults.append(RowFault(row, str(error)))

    def _errors(self, cells: list[str], item: _Item, *, is_placed: bool) -> list[Span] | None:
        """None if the row says nothing of errors."""
        said = {role: cell(cells, column) for role, column in self._at.items()}
        category = "/".join(filter(None, (cells[column] for column in self._categories)))
        severity, penalty = said["severity"].lower(), parse_number(said["penalty"])
        kinds = {_key(severity), _key(category)} - {""}
        if _ATTENTION_CHECK in kinds:
            self.left_out["attention checks"] += 1
            return []
        is_marked = said["span"] or unmarked(cell(cells, self.sides[0].translation))[1]
        if not kinds and not penalty and not is_marked:
            return [] if penalty == 0 else None
        if not kinds.isdisjoint(_NO_ERROR) and kinds <= {*_NO_ERROR, "neutral"} and not penalty:
            self._has_clean_rows = True
            return []
        if _key(severity) in _NO_ERROR or _key(category).startswith("noerror"):
            raise UnreadableError("the row has both an error and No-error; correct it")
        count = parse_number(said["count"] or "1")
        if count is None or count % 1 or not 0 <= count <= _MOST_REPEATS:
            raise UnreadableError(f"'{said['count']}' is not a count of errors; correct it")
        severity = self._severity(severity, category, said["penalty"], count)
        start, end, side = self._span(cells, said, item) if is_placed else self._no_place()
        omission = "omission" in category.lower()
        return [Span(severity, category, start, end, side, omission, said["comment"])] * int(count)

    def _severity(self, severity: str, category: str, stated: str, count: float) -> str:
        penalty = parse_number(stated)
        if self._at["severity"] is None:
            if penalty is None or penalty < 0:
                raise UnreadableError(f"'{stated}' is not a penalty; give a number from 0 up")
            return f"{penalty / (count or 1):g}{POINTS}"
        if not severity and _key(category) != "nontranslation":
            raise UnreadableError("the error has no severity; fill it in")
        severity = severity or "major"
        if (own := weight(self._criterion.weights, severity, category)) is None:
            flag = shell_word(f"{severity}=NUMBER")
            raise UnreadableError(
                f"the severity '{severity}' has no weight; correct it, or add --weight {flag}"
            )
        if penalty is not None and not any(math.isclose(abs(penalty), own * times) for times in (1, count)):
            flag = shell_word(f"{severity}/{category}={abs(penalty):g}".replace("/=", "="))
            raise UnreadableError(
                f"the penalty is {stated}, where the weights give {own:g}; give the table's weights, as in --weight "
                f"{flag}, or leave its penalties out with --column ignore=HEADER"
            )
        return severity

    def _span(self, cells: list[str], said: dict[str, str], item: _Item) -> _Place:
        """By Google's marks, by offsets, or by words that are there once."""
        _, segment, systems = item
        output = self.context.outputs.texts(systems[0])[segment]
        source = self.context.run.segments[segment].source or ""
        shown, marks = unmarked(cell(cells, self.sides[0].translation))
        if marks:
            return *_carried(shown, *marks, output), "target"
        original, marks = unmarked(said["source"])
        if marks:
            return (
                (*_carried(original, *marks, source), "source")
                if is_same_text(original, source)
                else self._no_place()
            )
        if said["start"].isdecimal() and said["end"].isdecimal():
            start, end, shown = int(said["start"]), int(said["end"]), shown or output
            is_sound = start <= end <= len(shown) and said["span"] in ("", shown[start:end].strip())
            return (*_carried(shown, start, end, output), "target") if is_sound else self._no_place()
        if not (words := nfc(said["span"])):
            return None, None, "target"
        text = output if words in output else source
        if text.count(words) != 1:
            return self._no_place()
        return text.index(words), text.index(words) + len(words), "target" if text is output else "source"

    def _no_place(self) -> _Place:
        self._unplaced += 1
        return None, None, "target"

    def _add_unlisted(self) -> None:
        """A scorecard may list the errors alone, and then only the user knows which segments were reviewed."""
        size, sample = len(self.context.outputs), self.context.request.sample
        listed: dict[tuple[str, ...], dict[str, set[int]]] = defaultdict(lambda: defaultdict(set))
        for judge, segment, systems in self._items:
            listed[systems][judge].add(segment)
        # Each judge has every segment, or they have divided all of them.
        is_whole = all(
            len(set().union(*own.values())) == size and sum(map(len, own.values())) in (size, size * len(own))
            for own in listed.values()
        )
        skips = self.context.request.skip_bad_rows
        has_clean = any(not spans for _, spans in self._items.values())
        if sample == "listed" or (not sample and (is_whole or has_clean or (self.faults and not skips))):
            return
        if not sample:
            raise self.refusal(
                "it lists only errors, so a segment with no row may be correct or may not have been reviewed. Add "
                "--sample all if each judge reviewed the whole test set, or --sample listed if only these "
                "segments; or give the correct ones rows with the category No-error"
            )
        for systems, judges in listed.items():
            if self.sides[0].system is None and "" not in self._names:
                raise self.refusal(
                    "--sample all needs to know whose outputs were reviewed; add --system SYSTEM"
                )
            if any(a.isdisjoint(b) for a, b in combinations(judges.values(), 2)):
                raise self.refusal(
                    f"the judges of {systems[0]} seem to have divided its segments, and --sample all would credit "
                    "each with all of them; give the correct ones rows with the category No-error"
                )
            for judge, own in judges.items():
                self._items |= {(judge, at, systems): (0, []) for at in range(size) if at not in own}


class AppraiseReading(StrictReading):
    """Appraise's export of error spans. Its segments count from 0, and a judge's last answer on an item stands."""

    def numbering_to_assume(self) -> str:
        return "numbered from 0"

    def __init__(self, table: SheetTable, context: Context) -> None:
        # By the system's name, as a real document may well be called a tutorial.
        rows = [row for row in table.rows if "tutorial" not in row[1][1]]
        # A control's document has a suffix, and is otherwise its original's.
        self._suffixes = {row: set(cells[7].split("#")[1:]) for row, cells in rows}
        rows = [(row, [*cells[:7], cells[7].partition("#")[0], *cells[8:]]) for row, cells in rows]
        super().__init__(replace(table, rows=rows), context)
        self.left_out += {"rows of tutorials": len(table.rows) - len(rows)}
        self._used = set(table.columns)
        self.understood["layout"] = "Appraise's export of error spans"
        # In its MQM mode, errors have a type and there is no score.
        is_mqm = all(cells[6] in ("0", "-1") for _, cells in rows) and any(
            '"error_type":[' in "".join(cells[9].split()) for _, cells in rows
        )
        criterion = MQM if is_mqm else ESA
        self._criterion = replace(criterion, name=folded_name(context.request.criterion) or criterion.name)
        self.declared[self._criterion.name] = self._criterion
        self._latest: dict[RatingKey, tuple[float, Answer]] = {}
        self._unplaced = 0

    def read(self, others: Sequence[Reading]) -> None:
        self.each_row(others, self._read_row)
        self.answers = [answer for _, answer in self._latest.values()]
        if self._unplaced:
            remark(
                f"{self.table.sheet}: {counted(self._unplaced, 'span')} lie beyond the run's text, and count with no "
                "place; check that the run has the outputs that were judged, and check --first-segment"
            )

    def _read_row(self, row: int, cells: list[str], judge: str, segment: int) -> None:
        _, name, _, kind, _, _, text, document, _, marked, *times = cells
        suffixes, kind = self._suffixes[row], kind.upper()
        if kind not in ("TGT", "BAD", "REF", "CHK", "SRC"):
            raise UnreadableError(f"'{kind}' is no kind of item that Appraise has; correct it")
        if "incomplete" in suffixes or kind not in ("TGT", "BAD"):
            self.left_out[
                "rows of incomplete documents" if "incomplete" in suffixes else "other controls"
            ] += 1
            return
        known = self.context.run.segments[segment].document
        if known != document and document in self.context.documents:
            raise UnreadableError(f"this segment is in {known}, not {document}; check --first-segment")
        score = parse_number(text)
        if score is None or (self._criterion.protocol == "esa" and not ESA.holds(score)):
            raise UnreadableError(f"'{text}' is not a score from 0 to 100; correct it")
        control: Control = "degraded" if kind == "BAD" else "repeat" if "dup" in suffixes else ""
        began, ended = (_time(own) for own in times[:2])
        systems = self.systems(name, "", segment)
        # A degraded copy's spans are of a text that the run does not have.
        spans = (
            ()
            if kind == "BAD" and self._criterion.protocol == "esa"
            else self._spans(marked, systems[0], segment)
        )
        for system in systems[: 1 if control else None]:
            key = RatingKey(judge, self._criterion.name, segment, system, control)
            seconds = round(ended - began, 3) if ended > began > 0 else None
            self.left_out += {"earlier answers on an item that was judged again": key in self._latest}
            if key not in self._latest or ended >= self._latest[key][0]:
                self._latest[key] = ended, Answer(row, key, score, spans, seconds, shared=len(systems) > 1)

    def _spans(self, marked: str, system: str, segment: int) -> tuple[Span, ...]:
        try:
            return tuple(self._span(found, system, segment) for found in json.loads(marked))
        except ValueError, TypeError, LookupError, AttributeError, RecursionError:
            raise UnreadableError(
                "its spans are not as Appraise writes them; export the file again"
            ) from None

    def _span(self, found: dict[str, Any], system: str, segment: int) -> Span:
        """Appraise counts UTF-16 units, and its end is the last of them that is marked."""
        kinds = found.get("error_type") or []
        span = Span(found["severity"].lower(), kinds if isinstance(kinds, str) else "/".join(kinds))
        if "missing" in (found["start_i"], found["end_i"]):
            return span._replace(omission=True)
        first, last = sorted((int(found["start_i"]), int(found["end_i"])))
        outputs = self.context.outputs
        shown = text = outputs.texts(system)[segment]
        if system not in outputs.references:
            shown = self.context.run.translations(system)[segment].text.strip()
        units = shown.encode("utf-16-le", "surrogatepass")
        if first < 0 or 2 * last >= len(units):
            self._unplaced += 1
            return span
        # Half of a surrogate pair is dropped before the span, and counts as a character within it.
        start = len(units[: 2 * first].decode("utf-16-le", "ignore"))
        end = len(units[: 2 * last + 2].decode("utf-16-le", "replace"))
        start, end = _carried(shown, start, end, text)
        return span._replace(start=start, end=end)


def _time(text: str) -> float:
    """In seconds since 1970; 0 if it is not known."""
    with suppress(ValueError):
        return time if math.isfinite(time := float(text.replace(",", "."))) else 0.0
    return 0.0
