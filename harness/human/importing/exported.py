"""What harness exported, as it comes back: sheets, whatever the judges did to them, and the files that pages saved.

Each id says what was rated, and by whom.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path
from typing import Literal

from harness.errors import HarnessError
from harness.formats.files import one_file
from harness.formats.headings import squashed
from harness.formats.remarks import remark
from harness.formats.tables import Row, Sheet, SheetTable, padded
from harness.human import forms
from harness.human.importing.columns import MOST, SheetColumn, names
from harness.human.importing.context import Context
from harness.human.importing.labels import is_summary
from harness.human.importing.reading import Answer, Rated, Reading, RowFault
from harness.human.importing.scores import UnreadableError, is_number
from harness.store.blind_key import ROW_ID, Item, SentRow
from harness.store.criteria import Span, scale_text
from harness.store.files import load_versioned
from harness.store.judgements import RatingKey
from harness.store.plain import from_plain
from harness.text import counted, listed, nfc, one_line

_IDS_WITHIN = 200
"""Rows from the top."""
_ANSWERS_FORMAT = 1
_TICKS = frozenset({"x", "×", "✓", "✔", "yes", "true", "1"})
_CATEGORIES = {squashed(name): full for full in forms.CATEGORIES for name in (full, full.rpartition("/")[2])}


def is_instructions(rows: Sequence[Row]) -> bool:
    # Format 1's first line began with other words.
    line = squashed(forms.GUIDANCE[0].partition(".")[2])
    return any(squashed("".join(cells)).endswith(line) for _, cells in rows[:3])


def _id_column(rows: Sequence[Row]) -> int | None:
    top = (cells for _, cells in rows[:_IDS_WITHIN])
    columns = Counter(column for cells in top for column, cell in enumerate(cells) if ROW_ID.fullmatch(cell))
    return max(columns, key=columns.__getitem__, default=None)


def _is_header(cells: Sequence[str]) -> bool:
    known = {squashed(cell) for cell in cells} & set(map(squashed, (*forms.HEADINGS, *forms.RIVALS)))
    return len(known) > 1 and not any(map(ROW_ID.fullmatch, cells))


def exported_tables(sheet: Sheet, rows: list[Row]) -> Iterator[SheetTable]:
    """None if the sheet has no ids of ours; several if our sheets have been pasted one under another."""
    places = (
        [at for at, (_, cells) in enumerate(rows) if _is_header(cells)]
        if _id_column(rows) is not None
        else []
    )
    starts = [place for above, place in pairwise(places) if rows[place][1] != rows[above][1]]
    for part in (rows[start:end] for start, end in pairwise([0, *starts, len(rows)])):
        if (ids := _id_column(part)) is None:
            continue
        part = padded(part, width := max(len(cells) for _, cells in part))
        # Sorting can take the header anywhere. If every heading is renamed, it is the row above the first id.
        first = next(place for place, (_, cells) in enumerate(part) if ROW_ID.fullmatch(cells[ids]))
        above = [cells for _, cells in part[:first] if any(cells[max(ids, 1) :])]
        headers = [cells for _, cells in part if _is_header(cells)] or above[-1:] or [[""] * width]
        yield SheetTable(sheet, headers[0], [row for row in part if row[1] not in headers])


def sheet_reader(table: SheetTable, context: Context) -> type[Reading]:
    ids = table.cells(_id_column(table.rows) or 0)
    protocols = {
        context.sent[cell].task.criterion.protocol for cell in map(str.lower, ids) if cell in context.sent
    }
    if len(protocols) > 1:
        raise HarnessError(
            f"{table.sheet} has rows of {listed(sorted(protocols))}; put each under its own header"
        )
    return ScoreSheetReading if protocols <= {"scales"} else AnswerSheetReading


class _SentReading(Reading):
    def _known(self, ids: Iterable[str]) -> list[SentRow]:
        if not (sent := list(filter(None, (self.context.sent.get(row_id.lower()) for row_id in ids)))):
            raise HarnessError(
                f"{self.table.sheet} was exported from another run, not {self.context.run.paths.folder}; import it "
                "into that run. 'harness human carry' can then bring its ratings here"
            )
        self.stated_scales = {row.task.criterion.name: row.task.criterion.scale for row in sent}
        for row in sent:
            self.context.outputs.references.update(row.key.references)
        return sent

    def _sent(self, row_id: str) -> SentRow:
        if row_id.lower() not in self.context.sent:
            raise UnreadableError(f"'{row_id}' is not an id that was exported from this run")
        return self.context.sent[row_id.lower()]

    def _credited(self, sent: SentRow, side: Item) -> tuple[str, ...]:
        """The systems whose output is still the text that was judged."""
        digest = self.context.outputs.digest
        if not (systems := tuple(name for name in side.systems if digest(name, side.segment) == side.digest)):
            raise UnreadableError("the run's output has changed since this row was exported")
        if not any(sample is sent.key.sample for sample in self.samples):
            self.samples += (sent.key.sample,)
        # A reference keeps the name under which it was first rated.
        rated = {place: name for name, place in self.context.stored.study.references.items()}
        systems = tuple(rated.get(sent.key.references.get(name, -1), name) for name in systems)
        return systems[:1] if sent.item.control else systems

    def _add(
        self, row: int, sent: SentRow, score: float, spans: Iterable[Span] = (), seconds: float | None = None
    ) -> None:
        """`spans` are placed in the texts as they were shown."""
        key, task, item = sent
        criterion = self.context.stored.study.criteria.get(task.criterion.name, task.criterion)
        if criterion.scale != task.criterion.scale:
            raise UnreadableError(
                f"this run now has {criterion.name} ratings on {scale_text(criterion.scale)}"
            )
        first, *rivals = (self._credited(sent, side) for side in item.sides)
        placed = tuple(self._placed(span, item, first[0]) for span in spans)
        self.declared[criterion.name] = task.criterion
        for system, against in product(first, *rivals or [("",)]):
            if not key.sample.pairs or (min(system, against), max(system, against)) in key.sample.pairs:
                rated = RatingKey(task.judge, criterion.name, item.segment, system, item.control, against)
                self.answers.append(
                    Answer(row, rated, score, placed, seconds, key.sample.export, shared=True)
                )

    def _placed(self, span: Span, item: Item, system: str) -> Span:
        """In the run's own text, which may have characters that were not shown."""
        if span.side == "source":
            text = self.context.run.segments[item.segment].source or ""
        else:
            text = "" if item.control == "degraded" else self.context.outputs.texts(system)[item.segment]
        if span.start is None or span.end is None or not (places := forms.shown_places(text)):
            return span._replace(start=None, end=None)
        if not 0 <= span.start < span.end <= len(places):
            raise UnreadableError("an error is marked outside the text")
        return span._replace(start=places[span.start], end=places[span.end - 1] + 1)

    def _keep_comments(self, comments: Iterable[tuple[int, str, str]]) -> None:
        """From each row's number, id and comment, once the rows are read.

        One that has no rating to be stored with, such as why an item was skipped, stays among the warnings.
        """
        rated = {one.row for one in self.cells} | {one.row for one in self.answers}
        for row, row_id, text in comments:
            if not (text := text.strip()) or not (sent := self.context.sent.get(row_id.lower())):
                continue
            if row in rated:
                self.comments[row] = text
            elif not (self.scores and is_number(text)):  # `melt` has pointed that out.
                systems = " against ".join(side.systems[0] for side in sent.item.sides)
                remark(
                    f"{self.table.sheet}, row {row}: segment {sent.item.segment + 1} of {systems} has no "
                    f"{sent.task.criterion.name} rating, but a comment: {one_line(text)}"
                )
        self.understood["comments"] = f"{len(self.comments):,}, kept" if self.comments else ""


class _SheetReading(_SentReading):
    def __init__(self, table: SheetTable, context: Context) -> None:
        super().__init__(table, context)
        self._free = [SheetColumn(table, index, context, with_systems=False) for index in table.columns]
        self._ids = self._free.pop(_id_column(table.rows) or 0)
        sent = self._known(self._ids.cells)
        self._protocol = sent[0].task.criterion.protocol
        ignored = context.flagged(table, "ignore")
        self._free = [column for column in self._free if column.index not in ignored]
        self._take(forms.CONTEXT)
        headings = forms.RIVALS if self._protocol == "pairwise" else [forms.TRANSLATION]
        texts = {side.text for row in sent for side in row.item.sides}
        self._translations = [self._take(heading, texts) for heading in headings]
        originals = {forms.original(context.run, row.item.segment) for row in sent}
        self._original = self._take(forms.original_heading(context.run), originals)
        self.understood = {"layout": "exported from this run; rows found by their ids"}

    def _take(self, heading: str, texts: Collection[str] = ()) -> SheetColumn | None:
        """The column with that heading; if it has been renamed, the one that shows these texts."""
        found = [column for column in self._free if squashed(column.text) == squashed(heading)]
        found = found or [column for column in self._free if column.share(texts.__contains__) >= MOST]
        return self._free.pop(self._free.index(found[0])) if found else None

    def _read_comments(self) -> None:
        columns = [column.index for column in self.unread if column.is_comment]
        self._keep_comments(
            (row, cells[self._ids.index], "\n".join(filter(None, (cells[at] for at in columns))))
            for row, cells in self.table.rows
        )
        self.understood["not read"] = names(column for column in self.unread if not column.is_comment)

    def _row(self, cells: list[str]) -> SentRow:
        if not cells[self._ids.index]:
            raise UnreadableError(
                "the row has a score but no id; the scores may have been pasted out of line"
            )
        sent = self._sent(cells[self._ids.index])
        shown = dict(zip(self._translations, (side.text for side in sent.item.sides), strict=True))
        shown[self._original] = forms.original(self.context.run, sent.item.segment)
        if any(at and not forms.is_same_text(cells[at.index], text) for at, text in shown.items()):
            raise UnreadableError(
                "the text does not match the one that was sent with this id; it was edited, or some columns "
                "were sorted without the others"
            )
        return sent


class ScoreSheetReading(_SheetReading):
    def __init__(self, table: SheetTable, context: Context) -> None:
        super().__init__(table, context)
        self.keys, self.scores = list(filter(None, [self._ids, *self._translations])), self._score_column()
        self.unread = [column for column in self._free if column.sample and column not in self.scores]
        self.understood["scores"] = f"column {names(self.scores)}" if self.scores else ""

    def _score_column(self) -> list[SheetColumn]:
        """The column that a flag or its heading names; if it has been renamed, the only one with scores."""

        def is_named(column: SheetColumn) -> bool:
            is_aside = column.is_comment or is_summary([column.rest])
            is_exact = squashed(column.text) in map(squashed, self.stated_scales)
            return is_exact or (column.criterion in self.stated_scales and not is_aside)

        flagged = self.context.flagged(self.table, "score", *self.stated_scales)
        named = list(filter(is_named, self._free))
        numeric = [column for column in self._free if column.share(self.context.scores.is_score) >= MOST]
        found = (
            [column for column in self._free if column.index in flagged]
            or [column for column in named if column in numeric]
            or [column for column in named if column.sample]
            # Numbers in another column, when the one for scores is empty, may be the scores.
            or named[:1] + numeric
        )
        if len(found) > 1:
            raise HarnessError(
                f"{self.table.sheet}: the scores could be in {names(found, ' or ')}; "
                "say which with --column score=HEADER"
            )
        for column in found:
            self._check_heading(column, is_flagged=column.index in flagged)
        return found

    def _check_heading(self, column: SheetColumn, *, is_flagged: bool) -> None:
        """A heading may be renamed, but not so as to say that the judge answered another question."""
        is_other = column.criterion not in ("", *self.stated_scales) and not is_flagged
        if is_other or column.scale not in (None, *self.stated_scales.values()) or is_number(column.text):
            sent = listed([f"{name} on {scale_text(scale)}" for name, scale in self.stated_scales.items()])
            raise HarnessError(
                f"{self.table.sheet} was sent out for {sent}, but its scores are headed '{column.text}'; see that "
                "they are such scores, each in its own row, and put the heading back"
            )

    def read(self, others: Sequence[Reading]) -> None:
        self.melt(self.table.rows)
        # A sheet with no source has its scores where one with a source has its translations.
        for row, cells in self.table.rows:
            sent, text = self.context.sent.get(cells[self._ids.index].lower()), cells[self.keys[-1].index]
            if sent and is_number(text) and not forms.is_same_text(text, sent.item.text):
                cause = "a number stands in place of the translation; put the row under its own header"
                self.faults.append(RowFault(row, cause))
        self._read_comments()

    def identify(self, cells: list[str], column: SheetColumn) -> Rated:
        _, task, item = sent = self._row(cells)
        return task.judge, task.criterion.name, item.segment, self._credited(sent, item), True, item.control


class AnswerSheetReading(_SheetReading):
    """Error spans or preferences. Their columns are known by their headings alone."""

    def __init__(self, table: SheetTable, context: Context) -> None:
        super().__init__(table, context)
        headings = {"esa": [*forms.ERROR_LISTS.values(), forms.SCORE], "pairwise": [forms.BETTER]}
        # A judge may add columns for a sixth error.
        numbers = {
            int(found[1])
            for text in table.headings
            if (found := re.fullmatch(r"severity(\d{1,3})", squashed(text)))
        }
        self._slots = [
            [f"{name} {number}" for name in forms.ERROR_FIELDS] for number in sorted({*numbers, 1})
        ]
        self._columns = {}
        for heading in headings.get(self._protocol, [forms.NO_ERRORS, *(*slot for slot in self._slots)]):
            if not (column := self._take(heading)):
                raise HarnessError(f"{table.sheet} has no column headed '{heading}'; put the heading back")
            self._columns[heading] = column.index
        # Any other column may hold errors under a changed heading, and leaving them out would flatter the output.
        lost = [c for c in self._free if c.text != forms.COMMENT and c.share(_is_severity) >= MOST]
        if self._protocol == "mqm" and lost:
            raise HarnessError(
                f"{table.sheet} has severities under {names(lost)}; head each column 'Severity N'"
            )
        self.unread = [column for column in self._free if column.sample]
        self._unplaced: list[str] = []

    def read(self, others: Sequence[Reading]) -> None:
        read_row = {"esa": self._esa, "mqm": self._mqm, "pairwise": self._preference}[self._protocol]
        for row, cells in self.table.rows:
            answer = {heading: cells[index].strip() for heading, index in self._columns.items()}
            for heading in answer.keys() & {forms.SCORE, forms.BETTER}:
                answer[heading] = "" if self.context.scores.is_blank(answer[heading]) else answer[heading]
            try:
                if any(answer.values()):
                    read_row(row, self._row(cells), answer)
            except UnreadableError as error:
                if is_summary([cells[self._ids.index]]):
                    self.left_out["rows of totals or remarks"] += 1
                else:
                    self.faults.append(RowFault(row, str(error)))
        self._read_comments()
        if self._unplaced:
            remark(
                f"{self.table.sheet}: the words of an error occur more than once in row {listed(self._unplaced)}, so "
                "it counts but has no place; to give it one, add words around it, as in: over [the] moon"
            )

    def _preference(self, row: int, sent: SentRow, answer: Mapping[str, str]) -> None:
        text = answer[forms.BETTER]
        if (score := 0 if forms.is_tie(text) else forms.PREFERENCES.get(text.upper())) is None:
            raise UnreadableError(f"'{text}' is no preference; write A, B or tie")
        self._add(row, sent, score)

    def _esa(self, row: int, sent: SentRow, answer: Mapping[str, str]) -> None:
        if not answer[forms.SCORE]:
            raise UnreadableError("the row has errors but no score")
        spans = []
        for severity, heading in forms.ERROR_LISTS.items():
            cell = answer[heading]
            is_one = "|" in cell and cell in sent.item.text
            for words in filter(None, map(str.strip, [cell] if is_one else re.split(r"[|\n]", cell))):
                span = self._find(
                    row, words, sent.item, Span(severity, omission=words.lower() == forms.MISSING)
                )
                spans.append(span._replace(omission=span.omission or span.side == "source"))
        self._add(row, sent, self.context.scores.score(answer[forms.SCORE], sent.task.criterion), spans)

    def _mqm(self, row: int, sent: SentRow, answer: Mapping[str, str]) -> None:
        spans = []
        for words, category, severity in filter(
            any, ([answer[name] for name in slot] for slot in self._slots)
        ):
            if not (known := _CATEGORIES.get(squashed(category))):
                raise UnreadableError(
                    f"an error needs one of the categories in the instructions, and has '{category}'"
                )
            severity = squashed(severity) or "major" * (known == forms.NON_TRANSLATION)
            if not _is_severity(severity):
                raise UnreadableError(f"an error needs the severity minor or major, and has '{severity}'")
            spans.append(
                self._find(row, words, sent.item, Span(severity, known, omission=known == forms.OMISSION))
            )
        if (tick := answer[forms.NO_ERRORS]) and (spans or tick.lower() not in _TICKS):
            raise UnreadableError(f"'{forms.NO_ERRORS}' takes an x, and only in a row that lists none")
        self._add(row, sent, 0, spans)

    def _find(self, row: int, words: str, item: Item, span: Span) -> Span:
        """The span, with the place of these words: in the translation, or else in the source."""
        if not words or words.lower() == forms.MISSING:
            return span
        sides: list[tuple[Literal["target", "source"], str]] = [
            ("target", item.text),
            ("source", forms.original(self.context.run, item.segment)),
        ]
        for side, text in sides[:: -1 if span.omission else 1]:
            if places := _places_of(words, text):
                if len(places) > 1:
                    self._unplaced.append(str(row))
                    return span._replace(side=side, comment=words)
                return span._replace(side=side, start=places[0][0], end=places[0][1])
        raise UnreadableError(
            f"'{words}' is in neither the translation nor the source; copy the words of the error"
        )


def _is_severity(cell: str) -> bool:
    return squashed(cell) in forms.SEVERITIES


def _places_of(words: str, text: str) -> list[tuple[int, int]]:
    """As typed: a spreadsheet changes capitals, quotes and spaces. `over [the] moon` is the place of that `the`."""

    def loose(part: str) -> str:
        return r"\s+".join(map(re.escape, re.split(r"\s+", forms.straight(nfc(part)))))

    patterns = [rf"(?<!\w)({loose(words)})(?!\w)", f"({loose(words)})"]
    if bracketed := re.fullmatch(r"([^[]*)\[(.+)\]([^]]*)", words, re.DOTALL):
        patterns.append("{}({}){}".format(*map(loose, bracketed.groups())))
    for flags, pattern in product((0, re.IGNORECASE), patterns):
        if places := [found.span(1) for found in re.finditer(pattern, forms.straight(text), flags)]:
            return places
    return []


@dataclass(frozen=True)
class _SavedSpan:
    severity: Literal["minor", "major"]
    category: str = ""
    start: int | None = None
    end: int | None = None
    side: Literal["target", "source"] = "target"
    omission: bool = False


@dataclass(frozen=True)
class _SavedAnswer:
    at: float
    """When it was last changed, in milliseconds."""
    done: bool = False
    score: float | None = None
    spans: tuple[_SavedSpan, ...] = ()
    seconds: float = 0
    comment: str = ""


@dataclass(frozen=True)
class _SavedFile:
    harness: Literal["answers"]
    answers: Mapping[str, _SavedAnswer]


def is_saved_by_page(path: Path) -> bool:
    return path.suffix.lower() == ".json" and b'"harness"' in path.read_bytes().replace(b"\0", b"")


def saved_table(path: Path) -> SheetTable:
    """Empty: it stands for the file among the tables of an import."""
    if path.suffix.lower() != ".json":
        raise HarnessError(
            f"{path} is a page, and holds no answers; ask the judge for the .json file that 'Save file' writes"
        )
    return SheetTable(Sheet(one_file(path), "", []), [], [])


class PageReading(_SentReading):
    """The file that a judge's page saved. A row is an item's number on the page."""

    def __init__(self, table: SheetTable, context: Context) -> None:
        super().__init__(table, context)
        file = table.sheet.file
        try:
            content = file.read_text(context.request.encoding).encode()
            self.saved = from_plain(_SavedFile, load_versioned(content, file.path, _ANSWERS_FORMAT)).answers
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError) as error:
            raise HarnessError(
                f"{file} is not as a judge's page saves it ({error}); ask for the file that 'Save file' writes"
            ) from None
        tasks = {id(row.task): row.task for row in (self._known(self.saved) if self.saved else ())}.values()
        self._numbers = {row[0]: n for n, row in enumerate((*task.rows for task in tasks), 1)}
        self.understood = {"layout": "saved by a judge's page"}

    def read(self, others: Sequence[Reading]) -> None:
        # A judge who saves after each sitting sends several files. Their names do not say which is the last.
        rest = [other.saved for other in others if isinstance(other, PageReading) and other is not self]
        comments, seconds = [], 0.0
        for row_id, answer in self.saved.items():
            row = self._numbers.get(row_id.lower(), 0)
            try:
                sent = self._sent(row_id)
                if any(row_id in saved and saved[row_id].at > answer.at for saved in rest):
                    self.left_out["answers that a later file has again"] += 1
                    continue
                comments.append((row, row_id, answer.comment))
                if answer.done:
                    self._add_saved(row, sent, answer)
                    seconds += answer.seconds
                elif answer.spans:
                    self.left_out["items begun and not finished"] += 1
            except UnreadableError as error:
                self.faults.append(RowFault(row, str(error)))
        self.understood["time"] = counted(math.ceil(seconds / 60), "minute") if seconds else ""
        self._keep_comments(comments)

    def _add_saved(self, row: int, sent: SentRow, answer: _SavedAnswer) -> None:
        criterion = sent.task.criterion
        score = 0 if criterion.protocol == "mqm" else answer.score
        if (
            score is None
            or not criterion.holds(score)
            or (criterion.points and score not in criterion.points)
        ):
            raise UnreadableError(f"{score} is not a score on {scale_text(criterion.scale)}")
        categories = {"mqm": forms.CATEGORIES, "esa": [""]}.get(criterion.protocol, ())
        if any(span.category not in categories for span in answer.spans) or not 0 <= answer.seconds < 1e9:
            raise UnreadableError("this answer is not one that the page gives; the file has been edited")
        self._add(row, sent, score, (Span(**vars(span)) for span in answer.spans), answer.seconds)
