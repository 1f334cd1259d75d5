"""What the readers of errors and preferences share: which segment a row is of, which systems, and by whom."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from harness.errors import HarnessError
from harness.formats.annotations import REFERENCE, AnnotationColumns, Side, unmarked
from harness.formats.tables import SheetTable
from harness.human.forms import is_same_text
from harness.human.importing.columns import SheetColumn, names
from harness.human.importing.context import Context
from harness.human.importing.labels import is_summary
from harness.human.importing.reading import Reading, RowFault
from harness.human.importing.rows import EDITED, NUMBERINGS, numbered
from harness.human.importing.scores import UnreadableError, segment_number
from harness.human.importing.tables import without_other_rows
from harness.store.criteria import name_key
from harness.text import listed


class _Place(NamedTuple):
    """All that a row says of its segment."""

    document: str
    number: str
    source: str


class StrictReading(Reading):
    """Columns are known by their headings or by `--column`, and never by what they seem to hold."""

    def __init__(self, table: SheetTable, context: Context) -> None:
        table, left_out, filters = without_other_rows(table, context)
        super().__init__(table, context)
        self.left_out = left_out
        self.columns = AnnotationColumns(table, context.column_flags)
        self._used = {*filters, *context.flagged(table, "ignore")}
        self.sides = self.find_sides()
        self._used |= {column for side in self.sides for column in side[1:] if column is not None}
        number = self.take("segment", "id")
        self._place = self.take("document"), number, self.take("source")
        self._judge = self.take("judge")
        self._names = self._system_names()
        self.unreached: set[tuple[str, int]] = set()
        """The judge and the likely segments of each bad row that `each_row` could not hand to its reader."""
        self._segment, self.systems = cache(self._find_segment), cache(self._find_systems)

    def find_sides(self) -> list[Side]:
        return self.columns.outputs

    def take(self, *roles: str) -> int | None:
        """The column of the first of these roles that has one. Those of the others say the same again."""
        self._used.update(*map(self.columns.all, roles))
        roles = tuple(role for role in roles if role in self.columns.flagged.values()) or roles
        column = next((at for at in map(self.columns.one, roles) if at is not None), None)
        if column is not None:
            self.understood[roles[0]] = f"column {self.table.names[column]}"
        return column

    def refusal(self, text: str) -> HarnessError:
        return HarnessError(f"{self.table.sheet}: {text}")

    def each_row(self, others: Sequence[Reading], read: Callable[[int, list[str], str, int], None]) -> None:
        """Calls `read` with each row's number, cells, judge and segment, and notes the rows that cannot be read."""
        width = len(self.table.headings)
        self.unread = [
            SheetColumn(self.table, at, self.context)
            for at in self.table.columns
            if at not in self._used and self.table.samples[at]
        ]
        self.understood["not read"] = names(self.unread)
        places = [
            _Place(*(unmarked(cell(cells, at))[0] for at in self._place)) for _, cells in self.table.rows
        ]
        self._places = dict(zip(places, (cells for _, cells in self.table.rows), strict=True))
        self._numbered = self._settle_numbering()
        usual = self.context.request.judge.strip() or ("" if self._judge is not None else self._owner(others))
        self.understood.setdefault("judge", usual)
        for (row, cells), place in zip(self.table.rows, places, strict=True):
            judge, is_reached = cell(cells, self._judge) or usual, False
            try:
                if any(cells[width:]):
                    raise UnreadableError(
                        "the row has more cells than the header; quote a cell that holds the separator"
                    )
                segment = self._segment(place)
                if not judge:
                    raise UnreadableError("the row names no judge; fill it in, or add --judge NAME")
                is_reached = True
                read(row, cells, judge, segment)
            except UnreadableError as error:
                if is_summary(cells[:1]) and not self.context.has_text(cells[0]):
                    self.left_out["rows of totals"] += 1
                else:
                    self.faults.append(RowFault(row, str(error)))
                    if not is_reached:
                        likely = self._numbered.get(place[:2]) or self._shown_at(place) or ()
                        self.unreached.update((judge, at) for at in likely)

    def _owner(self, others: Sequence[Reading]) -> str:
        """The judge that the title names, or else the file's name, unless another file has that name."""
        for line in self.table.title:
            if line.count(":") == 1 and (judge := self.context.labels.parse(line).judge):
                return judge
        key, files = name_key(self.path.stem), self.context.stored.study.files
        paths = {file.path for file in files if key in file.judges}
        paths |= {str(other.path) for other in others if name_key(other.path.stem) == key}
        if len(paths) > 1:
            raise self.refusal(
                f"it names no judge, and may be by '{self.path.stem}' of another file or by someone else; say whose "
                "it is with --judge NAME, or add --column judge=@folder if each judge has a folder"
            )
        return self.path.stem

    def _shown_at(self, place: _Place) -> Sequence[int] | None:
        """The segments that have the row's text; None if it shows none."""
        context = self.context
        if place.source and context.outputs.has_source:
            return context.with_source(place.source)
        text = unmarked(cell(self._places[place], self.sides[0].translation))[0]
        return sorted({*context.with_output(text), *context.with_reference(text)}) if text else None

    def numbering_to_assume(self) -> str | None:
        """Where the rows do not show it, but their format does."""
        is_wmt = self._place[1] is not None and self.table.headings[self._place[1]] == "srcIndex"
        return NUMBERINGS[1] if is_wmt else None

    def _settle_numbering(self) -> dict[tuple[str, str], Sequence[int]]:
        """The segments that each document and number stand for; none if the texts do not bear the numbers out."""
        context, column, shown = self.context, self._place[1], defaultdict[tuple[str, str], set[int]](set)
        self._shown = shown
        numbers = list(dict.fromkeys(place[:2] for place in self._places if place.number))
        for place in self._places:
            if (found := self._shown_at(place)) is not None:
                shown[place[:2]].update(found)
        if not shown and column is None:
            raise self.refusal(
                "no column says which segment a row is of; name one with --column segment=HEADER"
            )
        meanings = {one: {key: self._meaning(*key, one) for key in numbers} for one in NUMBERINGS}
        fits = {
            one: sum(
                bool(shown.get(key, set()).intersection(at) if shown else at) for key, at in meaning.items()
            )
            for one, meaning in meanings.items()
        }
        best = [one for one in NUMBERINGS if fits[one] == max(fits.values())]
        if column is None or (shown and 2 * fits[best[0]] <= len(numbers)):
            self.understood["segment"] = "found by its text"
            return {}
        name, first = self.table.names[column], context.request.first_segment
        if not shown:
            if column in self.columns.all("id") and column not in self.columns.flagged:
                raise self.refusal(
                    f"{name} may number the rows; if it is of segments, add --column segment={name}"
                )
            if self.columns.flagged.get(column) == "id":
                best = [NUMBERINGS[2]]
            elif first is not None:
                best = [NUMBERINGS[first]]
            elif (usual := self.numbering_to_assume()) in best:
                best = [usual]
            if any(meanings[one] != meanings[best[0]] for one in best):
                ids = f", or --column id={name} for the corpus's ids" * (NUMBERINGS[2] in best)
                raise self.refusal(
                    f"nothing shows whether the segments in {name} are numbered from 0 or from 1; "
                    f"say which with --first-segment 0 or --first-segment 1{ids}"
                )
            if best[-1] != NUMBERINGS[2] and len({number for _, number in numbers}) < len(numbers):
                raise self.refusal(
                    f"the numbers in {name} start again in each document, so they do not say which segment is "
                    "meant; add a column with the source or the line number"
                )
        self.understood["segment"] = f"column {name}, {best[-1]}"
        return meanings[best[-1]]

    def _meaning(self, document: str, number: str, numbering: str) -> Sequence[int]:
        return self._within(document, numbered(number, numbering, self.context))

    def _within(self, document: str, segments: Sequence[int]) -> Sequence[int]:
        return [at for at in segments if self.context.run.segments[at].document == document] or segments

    def _find_segment(self, place: _Place) -> int:
        shown = self._shown_at(place)
        if place[:2] in self._numbered:
            if not (found := self._numbered[place[:2]]):
                raise UnreadableError(
                    f"there is no segment {place.number} among the run's {len(self.context.outputs):,}"
                )
            # Google's files spell a few sources differently from one row to the next.
            fitting = (
                (shown or self._shown[place[:2]])
                if place.source and self.context.outputs.has_source
                else found
            )
            if not (found := [at for at in found if at in fitting]):
                raise UnreadableError("the source is not that of the segment with this number")
        elif shown is None:
            raise UnreadableError("the row does not say which segment it is of")
        elif not (found := self._within(place.document, shown)):
            cause = (
                "source is not in this run's test set"
                if place.source
                else f"translation is no output {EDITED}"
            )
            raise UnreadableError(f"the {cause}")
        if len(found) > 1:
            # A text that the test set repeats goes to its repeats in turn, if the table has it as often.
            repeats = [other for other in self._places if other.source == place.source != ""]
            if len(repeats) != len(found := shown or found):
                several = listed([str(at + 1) for at in found])
                raise UnreadableError(
                    f"the row fits several segments ({several}); add a column with the segment's number"
                )
            return found[sorted(repeats, key=lambda other: segment_number(other.number) or 0).index(place)]
        return found[0]

    def system_cells(self) -> Iterable[tuple[str, str]]:
        """Each name of a system in the table, with the output beside it."""
        return (
            (cell(cells, side.system), cell(cells, side.translation))
            for _, cells in self.table.rows
            for side in self.sides
        )

    def _system_names(self) -> dict[str, tuple[str, ...]]:
        outputs, texts = self.context.outputs, defaultdict(set)
        for name, text in set(self.system_cells()):
            texts[name].add(unmarked(text)[0])
        known = self.context.systems.resolve(texts, self.table.sheet)
        # A run made from this very file knows its references, and a lone system, by their texts alone.
        for name in sorted(texts.keys() - known.keys() - {""}):
            own = texts[name] - {""}
            if REFERENCE.fullmatch(name) and (places := self._references_with(own)):
                known[name], outputs.references[name] = (name,), places[0]
            elif len(texts) == 1 == len(outputs.systems) and own and all(map(self.context.with_output, own)):
                known[name] = tuple(outputs.systems)
        stored = {place: name for name, place in self.context.stored.study.references.items()}
        for name, found in known.items():
            known[name] = tuple(stored.get(outputs.references.get(one, -1), one) for one in found)
        self.understood["system names"] = "\n".join(
            f"{n} is {listed(its)}" for n, its in known.items() if its != (n,)
        )
        if usual := self.context.systems.declared.get("") or "".join(
            outputs.systems * (len(outputs.systems) == 1)
        ):
            known[""] = (usual,)
        return known

    def _references_with(self, texts: set[str]) -> list[int]:
        segments = self.context.run.segments
        return [
            place
            for place in range(len(segments[0].references) if texts else 0)
            if all(
                any(is_same_text(text, "".join(segments[at].references[place : place + 1])) for at in found)
                for text, found in zip(texts, map(self.context.with_reference, texts), strict=True)
            )
        ]

    def _find_systems(self, name: str, text: str, segment: int) -> tuple[str, ...]:
        """Those that the name stands for; with no name, those that gave the text."""
        outputs = self.context.outputs
        if name and name not in self._names:
            raise UnreadableError(self.context.systems.unknown(name))
        if name not in self._names and not text:
            raise UnreadableError("the row names no system; fill it in, or add --system SYSTEM")
        systems = self._names.get(name) or outputs.systems
        if unfinished := [system for system in systems if system not in outputs]:
            raise UnreadableError(f"{unfinished[0]} did not finish in this run, so it cannot be judged")
        found = tuple(one for one in systems if not text or is_same_text(text, outputs.texts(one)[segment]))
        if not found or (name and len(found) < len(systems)):
            whose = f"the output of {systems[0]}" if name in self._names else "any system's output"
            raise UnreadableError(f"the translation is not {whose} {EDITED}")
        return found


def cell(cells: Sequence[str], column: int | None) -> str:
    return "" if column is None else cells[column]
