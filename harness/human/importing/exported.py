"""The sheets that harness exported, whatever the judges did to them. Each id says what was rated, and by whom."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

from harness.errors import HarnessError
from harness.formats.headings import squashed
from harness.formats.tables import Row, Sheet, SheetTable, padded
from harness.human import forms
from harness.human.importing.columns import MOST, SheetColumn, names
from harness.human.importing.context import Context
from harness.human.importing.labels import is_summary
from harness.human.importing.reading import Rated, Reading, RowFault
from harness.human.importing.scores import UnreadableError, is_number
from harness.store.blind_key import ROW_ID
from harness.store.criteria import scale_text
from harness.text import listed

_IDS_WITHIN = 200
"""Rows from the top."""


def is_instructions(rows: Sequence[Row]) -> bool:
    return any(squashed("".join(cells)) == squashed(forms.GUIDANCE[0]) for _, cells in rows[:3])


def _id_column(rows: Sequence[Row]) -> int | None:
    top = (cells for _, cells in rows[:_IDS_WITHIN])
    columns = Counter(column for cells in top for column, cell in enumerate(cells) if ROW_ID.fullmatch(cell))
    return max(columns, key=columns.__getitem__, default=None)


def _is_header(cells: Sequence[str]) -> bool:
    known = {squashed(cell) for cell in cells} & set(map(str.lower, forms.HEADINGS))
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


class ExportedReading(Reading):
    def __init__(self, table: SheetTable, context: Context) -> None:
        super().__init__(table, context)
        self._free = [SheetColumn(table, index, context, with_systems=False) for index in table.columns]
        self._ids = self._free.pop(_id_column(table.rows) or 0)
        if not (sent := list(filter(None, (context.sent.get(cell.lower()) for cell in self._ids.cells)))):
            raise HarnessError(
                f"{table.sheet} was exported from another run, not {context.run.paths.folder}; import it into "
                "that run. 'harness human carry' can then bring its ratings here"
            )
        self.stated_scales = {row.task.criterion.name: row.task.criterion.scale for row in sent}
        ignored = context.flagged(table, "ignore")
        self._free = [column for column in self._free if column.index not in ignored]
        self._translation = self._take_text(forms.TRANSLATION, {row.item.text for row in sent})
        originals = {forms.original(context.run, row.item.segment) for row in sent}
        self._original = self._take_text(forms.original_heading(context.run), originals)
        self.keys, self.scores = list(filter(None, [self._ids, self._translation])), self._score_column()
        self.unread = [column for column in self._free if column.sample and column not in self.scores]
        self.understood = {
            "layout": "exported from this run; rows found by their ids",
            "scores": f"column {names(self.scores)}" if self.scores else "",
            "not read": names(self.unread),
        }

    def _take_text(self, heading: str, texts: Collection[str]) -> SheetColumn | None:
        """The column with that heading; if it has been renamed, the one that shows these texts."""
        found = [column for column in self._free if squashed(column.text) == squashed(heading)]
        found = found or [column for column in self._free if column.share(texts.__contains__) >= MOST]
        return self._free.pop(self._free.index(found[0])) if found else None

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

    def identify(self, cells: list[str], column: SheetColumn) -> Rated:
        row_id, run = cells[self._ids.index], self.context.run
        if not row_id:
            raise UnreadableError(
                "the row has a score but no id; the scores may have been pasted out of line"
            )
        if row_id.lower() not in self.context.sent:
            raise UnreadableError(f"'{row_id}' is not an id that was exported from this run")
        sample, task, item = self.context.sent[row_id.lower()]
        shown = {self._translation: item.text, self._original: forms.original(run, item.segment)}
        if any(at and not forms.is_same_text(cells[at.index], text) for at, text in shown.items()):
            raise UnreadableError(
                "the text does not match the one that was sent with this id; it was edited, or some columns "
                "were sorted without the others"
            )
        digest = self.context.outputs.digest
        if not (systems := tuple(name for name in item.systems if digest(name, item.segment) == item.digest)):
            raise UnreadableError("the run's output has changed since this row was exported")
        if sample not in self.samples:
            self.samples += (sample,)
        credited = systems[:1] if item.control else systems
        return task.judge, task.criterion.name, item.segment, credited, True, item.control
