"""The rows of a table whose layout is known: which output each score rates, and which rows are bad."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from harness import defaults
from harness.errors import HarnessError
from harness.formats.headings import squashed
from harness.formats.remarks import remark
from harness.formats.tables import Row
from harness.human.cell_text import is_same_text
from harness.human.importing.columns import ScoreColumn
from harness.human.importing.layout import Layout, segments_numbered
from harness.human.importing.readings import EDITED, SUMMARY_ROWS, Fault, Reading, ScoreCell
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.words import SUMMARIES, is_summary
from harness.phrases import listed
from harness.store.criteria import folded_name

_GROUPED = 0.4
"""A column that is empty in this share of the rated rows gives its value once for each group of rows."""
_ENDS_IN_SCORE = re.compile(r'[,;\t]"?\d{1,3}(?:\.\d{1,9})?"?[,;\t]{0,9}$')


class _About(NamedTuple):
    """What a row's other cells say of its scores. Each is empty if the table has no such column."""

    segment: str
    source: str
    system: str
    judge: str
    criterion: str


class _Match(NamedTuple):
    segment: int
    systems: tuple[str, ...]
    shared: bool


class RowReader:
    def __init__(self, layout: Layout) -> None:
        self.layout, self.columns, self.table = layout, layout.columns, layout.columns.table
        self.context, self.outputs = layout.columns.context, layout.columns.context.outputs
        self.reading = Reading(self.table, left_out=layout.left_out, clues=layout.clues)
        self._about = [self.columns.segment, *map(self.columns.single.get, _About._fields[1:])]
        self._common = {what: clue.name for what, clue in layout.clues.items()}
        self._names = self._system_names()
        self._is_blind = bool(self.columns.translations) and not self._names
        """Any names of systems are labels, and only the text tells which is meant."""
        self._last_summary = 0
        self._turns: Counter[tuple[_Match, str, str]] = Counter()
        # A sheet has many cells, and few different ones.
        self._matches, self._criterion = cache(self._find_matches), cache(self._criterion_named)
        self._is_average = cache(self._names_average)

    def read(self) -> Reading:
        self._describe()
        for row, cells in self._filled_down():
            if filled := [c for c in self.layout.scores if not self.context.scores.is_blank(cells[c.index])]:
                self._read_rated(row, cells, filled)
            else:
                self._check_unrated(row, cells)
        return self.reading

    def _describe(self) -> None:
        table, layout, columns, said = self.table, self.layout, self.columns, self.reading.understood
        said |= {"segment": "found by its text", "system": "found by the translation" * self._is_blind}
        if layout.numberings and columns.segment is not None:
            said["segment"] = f"column {table.names[columns.segment]}, {layout.numberings[0]}"
        for role, column in columns.single.items():
            if column != columns.segment and not said.get(role):
                said[role] = f"column {table.names[column]}"
        said |= {what: str(clue) for what, clue in layout.clues.items()}
        renamed = (f"{name} is {listed(its)}" for name, its in self._names.items() if its != (name,))
        said["system names"] = "\n".join(renamed)
        if texts := sorted({c.translation for c in layout.scores if c.translation is not None}):
            said["translation"] = f"column {table.listed(texts)}"
        said["scores"] = "\n".join(f"column {table.names[c.index]}{_meaning(c)}" for c in layout.scores)
        unread = [c for c in columns.free if table.samples[c] and all(c != s.index for s in layout.scores)]
        said["not read"] = table.listed(unread)
        self.reading.unread = [column for column in unread if not columns.labels[column].is_comment]
        if self._is_blind and "system" in columns.single:
            self.reading.unread.append(columns.single["system"])

    def _filled_down(self) -> Iterator[Row]:
        """The rows, with what is written once for a group of them in each."""
        scores = [column.index for column in self.layout.scores]
        rated = [cells for _, cells in self.table.rows if any(map(cells.__getitem__, scores))]
        least = max(_GROUPED * len(rated), 2)
        above = {c: "" for c in self._about if c is not None and sum(not row[c] for row in rated) >= least}
        for column in above:
            self.reading.understood[f"gaps in {self.table.names[column]}"] = "filled from the row above"
        for row, cells in self.table.rows:
            if above and (any(cells[column] for column in above) or not is_summary(cells[: scores[0]])):
                above = {column: cells[column] or above[column] for column in above}
                cells = [above.get(column, cell) for column, cell in enumerate(cells)]
            yield row, cells

    def _check_unrated(self, row: int, cells: list[str]) -> None:
        """A row whose score columns are empty may have its scores elsewhere."""
        last = max((column for column, cell in enumerate(cells) if cell), default=0)
        beyond = list(filter(None, cells[len(self.table.headings) :]))
        is_name = last in self._about[2:] and parse_number(self.table.samples[last][0]) is None
        if last == 0 and _ENDS_IN_SCORE.search(cells[0][-40:]):
            cause = "this is the end of a row that a line break or a stray quotation mark has broken; mend it"
            self.reading.faults.append(Fault(row, cause))
        elif is_name and parse_number(cells[last]) is not None:
            cause = "this is a number, and the row has no score; a cell is missing"
            self.reading.faults.append(Fault(row, cause, last))
        elif beyond and all(map(self.context.scores.is_whole, beyond)):
            remark(
                f"{self.table.sheet}, row {row} has no score, but has numbers to the right of the table; if "
                "they are its scores, move them and import again"
            )

    def _read_rated(self, row: int, cells: list[str], filled: Sequence[ScoreColumn]) -> None:
        width, reading = len(self.table.headings), self.reading
        if len(cells) > width and not self.table.sheet.name and parse_number(cells[width]) is not None:
            # An unquoted 3,5 in a comma-separated file would otherwise be read as 3.
            cause = "the row has more cells than the header; put a cell that holds the separator in quotes"
            reading.faults.append(Fault(row, cause))
            return
        about = _About(*["" if column is None else cells[column] for column in self._about])
        is_total = self._is_average(about.judge) or self._is_average(about.criterion)
        for column in () if is_total else filled:
            try:
                reading.cells.append(self._score_cell(row, cells, about, column))
            except UnreadableError as error:
                if is_total := self._is_remark(row, cells, about, filled):
                    break
                has_several_texts = len(self.columns.translations) > 1
                reading.faults.append(
                    Fault(row, str(error), column.translation if has_several_texts else None)
                )
        if is_total:
            reading.left_out[SUMMARY_ROWS] += 1
            self._last_summary = row

    def _names_average(self, cell: str) -> bool:
        """Such as the judge `Average`, or the criterion `Total` unless `--scale` names it."""
        return squashed(cell) in SUMMARIES and folded_name(cell) not in self.context.scales

    def _is_remark(self, row: int, cells: list[str], about: _About, filled: Sequence[ScoreColumn]) -> bool:
        """Whether a row that rates no output holds a total or a note, so that no rating is lost with it."""
        if is_summary([cells[0], about.segment or about.source, about.system]):
            return True
        if about.segment or about.source or any(cells[text] for text in self.columns.translations):
            return False
        are_whole = all(self.context.scores.is_whole(cells[column.index]) for column in filled)
        return self._last_summary == row - 1 > 0 or not (about.system or are_whole)

    def _score_cell(self, row: int, cells: list[str], about: _About, column: ScoreColumn) -> ScoreCell:
        text = "" if column.translation is None else cells[column.translation]
        system = column.system or self._common.get("system")
        matches = self._matches(about.segment, about.source, about.system, system, text)
        judge = column.judge or about.judge
        if not judge and "judge" in self.columns.single and not self.context.request.judge:
            raise UnreadableError("the row names no judge; fill it in, or add --judge NAME")
        criterion = self._criterion(about.criterion) or column.criterion or self._common.get("criterion")
        if not criterion and "criterion" in self.columns.single:
            raise UnreadableError("the row names no criterion; fill it in")
        criterion, match = criterion or "score", matches[0]
        if column.scale:
            self.reading.stated_scales[criterion] = column.scale
        if len(matches) > 1:
            # Rows for a segment that the test set repeats go to its repeats in turn.
            self._turns[match, judge, criterion] += 1
            match = matches[min(self._turns[match, judge, criterion], len(matches)) - 1]
        return ScoreCell(row, column.index, cells[column.index], judge, criterion, *match)

    def _criterion_named(self, cell: str) -> str:
        label = self.context.labels.parse(cell, with_systems=False)
        name = label.criterion if label.criterion and not (label.rest or label.judge) else folded_name(cell)
        if label.scale:
            self.reading.stated_scales[name] = label.scale
        return name

    def _system_names(self) -> dict[str, tuple[str, ...]]:
        """What each name in the system column stands for, if it is known."""
        column, systems = self.columns.single.get("system"), self.context.systems
        names, claims = {}, dict[str | int, str]()
        for name in sorted(set(self.table.cells(column)) - {""}) if column is not None else ():
            # Appraise joins the names of systems that gave the same output with a plus.
            parts = [name] if systems.exactly(name) else name.split("+")
            if all(found := tuple(systems.find(part.strip()) or "" for part in parts)):
                names[name] = found
            if names.get(name) and len(found) == 1 and squashed(name) not in systems.declared:
                rival = claims.setdefault(self.outputs.references.get(found[0], found[0]), name)
                if squashed(rival) != squashed(name):
                    raise HarnessError(
                        f"{self.table.sheet}: {rival} and {name} could each be {found[0]}; say what each "
                        "stands for with --system NAME=SYSTEM, or take the other's rows out"
                    )
        return names

    def _find_matches(
        self, number: str, source: str, name: str, system: str | None, text: str
    ) -> list[_Match]:
        """More than one only where the test set repeats a source, with the same output each time."""
        if name and name not in self._names and not self._is_blind:
            raise UnreadableError(
                f"'{name}' is not a system of this run ({', '.join(self.outputs.systems)}); "
                "map it with --system NAME=SYSTEM or --system NAME=reference"
            )
        systems = self._names.get(name) or ((system,) if system else ())
        if unfinished := [system for system in systems if system not in self.outputs]:
            raise UnreadableError(f"{unfinished[0]} did not finish in this run, so it cannot be judged")
        if not systems and not text:
            raise UnreadableError("the row names no system, and shows no translation")
        segments = self._segments(number, source, text)
        matches = [found for index in segments if (found := self._match_at(index, systems, text))]
        if not matches:
            whose = f"the output of {systems[0]}" if systems else "any system's output"
            raise UnreadableError(f"the translation is not {whose} {EDITED}")
        if len(matches) > 1 and len({self.outputs.digest(m.systems[0], m.segment) for m in matches}) > 1:
            listing = listed([str(found.segment + 1) for found in matches])
            raise UnreadableError(
                f"the row fits several segments ({listing}); add a column with the segment's number"
            )
        return matches

    def _segments(self, number: str, source: str, text: str) -> Sequence[int]:
        context, numberings = self.context, self.layout.numberings
        if number and numberings:
            if not (segments := segments_numbered(number, numberings[0], context)):
                raise UnreadableError(
                    f"there is no segment {number} among the run's {len(self.outputs):,} ({numberings[0]})"
                )
            sources = (self.context.run.segments[segment].source or "" for segment in segments)
            is_shown = not source or any(is_same_text(source, known) for known in sources)
            if not is_shown and not {*segments} & {*context.with_source(source)}:
                raise UnreadableError("the source is not that of the segment with this number")
            return segments
        if not source and not text:
            raise UnreadableError("the row does not say which segment it rates")
        if source and not context.with_source(source):
            raise UnreadableError("the source is not in this run's test set")
        return (
            context.with_source(source)
            if source
            else sorted({*context.with_output(text), *context.with_reference(text)})
        )

    def _match_at(self, index: int, systems: tuple[str, ...], text: str) -> _Match | None:
        def shows(system: str) -> bool:
            return not text or is_same_text(text, self.outputs.texts(system)[index])

        if systems:
            return _Match(index, systems, shared=len(systems) > 1) if all(map(shows, systems)) else None
        # Where two outputs differ only in spacing or quotes, the cell may say which it is.
        producers = [system for system in self.outputs.systems if text == self.outputs.texts(system)[index]]
        producers = producers or list(filter(shows, self.outputs.systems))
        if judged := [system for system in producers if system not in defaults.UNJUDGED_SYSTEMS] or producers:
            return _Match(index, tuple(judged), shared=True)
        reference = self.context.systems.exactly("reference")
        return _Match(index, (reference,), shared=False) if reference and shows(reference) else None


def _meaning(column: ScoreColumn) -> str:
    parts = {"criterion": column.criterion, "system": column.system, "judge": column.judge}
    return "".join(f", {what} {name}" for what, name in parts.items() if name)
