"""The rows of anyone's table: how their segments are numbered, and which output each score rates."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from harness import defaults
from harness.formats.headings import squashed
from harness.formats.remarks import remark
from harness.formats.tables import Row, SheetTable
from harness.human.forms import is_same_text
from harness.human.importing.columns import MOST, NEARLY_ALL, Columns, SheetColumn, names
from harness.human.importing.context import Context
from harness.human.importing.labels import SUMMARIES, is_summary, keys_of
from harness.human.importing.layout import settle_layout
from harness.human.importing.reading import Rated, Reading
from harness.human.importing.scores import UnreadableError, segment_number
from harness.human.importing.tables import without_other_rows
from harness.store.criteria import folded_name
from harness.text import listed

EDITED = "for this segment; it was edited, or the sheet is for another run"
_FROM_0, _FROM_1, _IDS = NUMBERINGS = "numbered from 0", "numbered from 1", "the corpus's ids"
_GROUPED = 0.4
"""A column that is empty in this share of the rated rows gives its value once for each group of rows."""

type _Output = tuple[int, tuple[str, ...], bool]
"""A segment, the systems that get the rating, and whether they share it."""


def numbered(cell: str, numbering: str, context: Context) -> Sequence[int]:
    """The segments that the cell stands for."""
    if numbering == _IDS:
        return context.with_id(cell)
    index = -1 if (number := segment_number(cell)) is None else number - (numbering == _FROM_1)
    return [index] if 0 <= index < len(context.outputs) else []


class TableReading(Reading):
    def __init__(self, table: SheetTable, context: Context) -> None:
        table, left_out, filters = without_other_rows(table, context)
        super().__init__(table, context)
        self.left_out = left_out
        self.columns = columns = Columns(table, context, ignored=filters)
        self.scores, self.clues = columns.scores, settle_layout(columns)
        self.named = {role: c for role in ("system", "judge", "criterion") if (c := columns.single.get(role))}
        self._about = [columns.segment, *map(columns.single.get, ("source", "system", "judge", "criterion"))]
        self.keys = [*filter(None, self._about[:2]), *columns.translations]
        self.numberings = self._possible_numberings(columns.segment) if columns.segment else []
        """One if the table settles it; several if it does not; none if rows must be found by their text."""
        self._names = context.systems.resolve(
            self.named["system"].cells if "system" in self.named else (), table.sheet
        )
        self._is_blind = bool(columns.translations) and not self._names
        """Any names of systems are labels, and only the text tells which is meant."""
        self._turns: Counter[tuple[_Output, str, str]] = Counter()
        # A sheet has many cells, and few different ones.
        self._outputs, self._criterion = cache(self._find_outputs), cache(self._criterion_named)
        self._is_average = cache(lambda x: squashed(x) in SUMMARIES and folded_name(x) not in context.scales)

    def _possible_numberings(self, column: SheetColumn) -> list[str]:
        columns, context = self.columns, self.context
        if "id" in columns.single:
            return [_IDS]
        if documents := columns.single.get("document"):
            numbers = [
                n for n, document in set(zip(column.cells, documents.cells, strict=True)) if n and document
            ]
            if len(set(numbers)) < len(numbers) * NEARLY_ALL:
                if columns.has_text:
                    return []
                raise columns.refusal(
                    f"the numbers in {column.name} start again in each document, so they do not say which "
                    "segment is meant; add a column with the source or the line number, or "
                    f"--column ignore=HEADER if {documents.name} names no documents"
                )
        first = 1 if column.text == "@row" else context.request.first_segment
        if not columns.has_text:
            self._check_row_numbers(column)
        if first is not None and column.share(lambda cell: segment_number(cell) is not None) >= MOST:
            return [NUMBERINGS[first]]
        rows = {cells[column.index]: cells for _, cells in reversed(self.table.rows) if cells[column.index]}
        meanings = {one: [numbered(cell, one, self.context) for cell in rows] for one in NUMBERINGS}
        fits, least = {one: sum(map(bool, meanings[one])) for one in NUMBERINGS}, 0.0
        if columns.has_text:
            # The numbers count only if most rows show the text of the segment that they would mean.
            finders = {
                c: context.with_output if c in columns.translations else context.with_source
                for c in self.keys[1:]
            }
            shown = [{*find(cells[c.index]) for c, find in finders.items()} for cells in rows.values()]
            fits = {
                one: sum(map(bool, map(set.intersection, shown, meanings[one], strict=True)))
                for one in NUMBERINGS
            }
            least = max(MOST * sum(map(any, zip(*meanings.values(), strict=True))), 1)
        elif all(meanings[_IDS]) and keys_of(column.text) & {"id", "key"}:
            return [_IDS]
        possible = [one for one in NUMBERINGS if fits[one] >= max(*fits.values(), least)]
        # The ids are no rival if they say what a numbering says.
        return list({str(meanings[one]): one for one in reversed(possible)}.values())

    def _check_row_numbers(self, column: SheetColumn) -> None:
        """A row's number is its segment's only if each segment has one row."""
        numbers, is_place = list(map(segment_number, column.cells)), column.text == "@row"
        systems = self.named["system"].cells if "system" in self.named else []
        is_serial = numbers[0] in (0, 1) and numbers == list(
            range(numbers[0] or 0, len(numbers) + (numbers[0] or 0))
        )
        is_vague = column.headed == "id" and not self.context.flagged(self.table, "segment")
        if len(set(systems)) > 1 and (is_place or (is_serial and is_vague)):
            remedy = "" if is_place else f", or add --column segment={column.name} if they are segments too"
            raise self.columns.refusal(
                f"{column.name} numbers the rows, which are of several systems; add a column with each row's "
                f"segment or source{remedy}"
            )
        if is_place and (numbers[0], numbers[-1]) != (1, size := len(self.context.outputs)):
            empty = "" if numbers[0] == 1 else ", counting the empty ones under the header"
            remark(
                f"{self.table.sheet}: {numbers[-1]:,} rows were taken for the test set's {size:,}, "
                f"from its start{empty}"
            )

    def read(self, others: Sequence[Reading]) -> None:
        if len(self.numberings) > 1:
            # A table that does not show where its numbers start follows those with the same headings that do.
            alike = [
                r for r in others if isinstance(r, TableReading) and r.table.headings == self.table.headings
            ]
            shown = {other.numberings[0] for other in alike if len(other.numberings) == 1}
            if len(shown) != 1 or not shown <= set(self.numberings):
                name = self.keys[0].name
                ids = f", or --column id={name} for the corpus's ids" if _IDS in self.numberings else ""
                raise self.columns.refusal(
                    f"nothing shows whether the segments in {name} are numbered from 0 or from 1; "
                    f"say which with --first-segment 0 or --first-segment 1{ids}"
                )
            self.numberings = list(shown)
        self._describe()
        self.melt(self._filled_down())

    def _describe(self) -> None:
        columns, said = self.columns, self.understood
        said |= {"segment": "found by its text", "system": "found by the translation" * self._is_blind}
        if self.numberings:
            said["segment"] = f"column {self.keys[0].name}, {self.numberings[0]}"
        for role, column in columns.single.items():
            if column is not columns.segment and not said.get(role):
                said[role] = f"column {column.name}"
        said |= {what: str(clue) for what, clue in self.clues.items()}
        said["system names"] = "\n".join(
            f"{n} is {listed(its)}" for n, its in self._names.items() if its != (n,)
        )
        if texts := sorted({column.translation.index for column in self.scores if column.translation}):
            said["translation"] = f"column {self.table.listed(texts)}"
        said["scores"] = "\n".join(map(_meaning, self.scores))
        self.unread = [column for column in columns.free if column.sample and column not in self.scores]
        said["not read"] = names(self.unread)
        if self._is_blind and "system" in self.named:
            self.unread.append(self.named["system"])

    def _filled_down(self) -> Iterator[Row]:
        """The rows, with what is written once for a group of them in each."""
        scores, rows = [column.index for column in self.scores], self.table.rows
        rated = [cells for _, cells in rows if any(map(cells.__getitem__, scores))]

        def is_grouped(column: SheetColumn) -> bool:
            """Mere gaps leave a value repeated in the next row, or the first rating without one."""
            if sum(not cells[column.index] for cells in rated) < max(_GROUPED * len(rated), 2):
                return False
            repeats = [cell == below for cell, below in pairwise(column.cells) if cell]
            first = next(at for at, (_, cells) in enumerate(rows) if cells is rated[0])
            return any(column.cells[: first + 1]) and sum(repeats) <= MOST * len(repeats)

        above = {column.index: "" for column in self._about if column and is_grouped(column)}
        self.understood |= {f"gaps in {self.table.names[at]}": "filled from the row above" for at in above}
        for row, cells in rows:
            if above and (any(cells[at] for at in above) or not is_summary(cells[: scores[0]])):
                above = {at: cells[at] or above[at] for at in above}
                cells = [above.get(at, cell) for at, cell in enumerate(cells)]
            yield row, cells

    def identify(self, cells: list[str], column: SheetColumn) -> Rated | None:
        number, source, name, judge, criterion = [cells[c.index] if c else "" for c in self._about]
        if self._is_average(judge) or self._is_average(criterion):
            return None
        text = cells[column.translation.index] if column.translation else ""
        outputs = self._outputs(number, source, name, column.system or self._common("system"), text)
        judge = column.judge or judge
        if not judge and "judge" in self.named and not self.context.request.judge:
            raise UnreadableError("the row names no judge; fill it in, or add --judge NAME")
        criterion = self._criterion(criterion) or column.criterion or self._common("criterion")
        if not criterion and "criterion" in self.named:
            raise UnreadableError("the row names no criterion; fill it in")
        criterion, output = criterion or "score", outputs[0]
        if column.scale:
            self.stated_scales[criterion] = column.scale
        if len(outputs) > 1:
            # Rows for a segment that the test set repeats go to its repeats in turn.
            self._turns[output, judge, criterion] += 1
            output = outputs[min(self._turns[output, judge, criterion], len(outputs)) - 1]
        return judge, criterion, *output, ""

    def _common(self, what: str) -> str:
        return self.clues[what].name if what in self.clues else ""

    def _criterion_named(self, cell: str) -> str:
        label = self.context.labels.parse(cell, with_systems=False)
        name = label.criterion if label.criterion and not (label.rest or label.judge) else folded_name(cell)
        if label.scale:
            self.stated_scales[name] = label.scale
        return name

    def _find_outputs(self, number: str, source: str, name: str, system: str, text: str) -> list[_Output]:
        """More than one only where the test set repeats a source, with the same output each time."""
        outputs = self.context.outputs
        if name and name not in self._names and not self._is_blind:
            raise UnreadableError(self.context.systems.unknown(name))
        systems = self._names.get(name) or ((system,) if system else ())
        if unfinished := [system for system in systems if system not in outputs]:
            raise UnreadableError(f"{unfinished[0]} did not finish in this run, so it cannot be judged")
        if not systems and not text:
            raise UnreadableError("the row names no system, and shows no translation")
        found = [
            one for at in self._segments(number, source, text) if (one := self._output(at, systems, text))
        ]
        if not found:
            whose = f"the output of {systems[0]}" if systems else "any system's output"
            raise UnreadableError(f"the translation is not {whose} {EDITED}")
        if len(found) > 1 and len({outputs.digest(credited[0], at) for at, credited, _ in found}) > 1:
            several = listed([str(at + 1) for at, _, _ in found])
            raise UnreadableError(
                f"the row fits several segments ({several}); add a column with the segment's number"
            )
        return found

    def _segments(self, number: str, source: str, text: str) -> Sequence[int]:
        context = self.context
        if number and self.numberings:
            if not (segments := numbered(number, self.numberings[0], self.context)):
                raise UnreadableError(
                    f"there is no segment {number} among the run's {len(context.outputs):,} ({self.numberings[0]})"
                )
            sources = (context.run.segments[segment].source or "" for segment in segments)
            is_shown = not source or any(is_same_text(source, known) for known in sources)
            if not is_shown and not {*segments} & {*context.with_source(source)}:
                raise UnreadableError("the source is not that of the segment with this number")
            return segments
        if not source and not text:
            raise UnreadableError("the row does not say which segment it rates")
        if source and not context.with_source(source):
            raise UnreadableError("the source is not in this run's test set")
        return context.with_source(source) or sorted(
            {*context.with_output(text), *context.with_reference(text)}
        )

    def _output(self, index: int, systems: tuple[str, ...], text: str) -> _Output | None:
        outputs = self.context.outputs

        def shows(system: str) -> bool:
            return not text or is_same_text(text, outputs.texts(system)[index])

        if systems:
            return (index, systems, len(systems) > 1) if all(map(shows, systems)) else None
        # Where two outputs differ only in spacing or quotes, the cell may say which it is.
        producers = [system for system in outputs.systems if text == outputs.texts(system)[index]]
        producers = producers or list(filter(shows, outputs.systems))
        if judged := [system for system in producers if system not in defaults.UNJUDGED_SYSTEMS] or producers:
            return index, tuple(judged), True
        reference = self.context.systems.exactly("reference")
        return (index, (reference,), False) if reference and shows(reference) else None


def _meaning(column: SheetColumn) -> str:
    parts = {
        "column": column.name,
        "criterion": column.criterion,
        "system": column.system,
        "judge": column.judge,
    }
    return ", ".join(f"{what} {name}" for what, name in parts.items() if name)
