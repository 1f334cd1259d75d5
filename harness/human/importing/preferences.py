"""Strict readers of preferences: the winner of two outputs, and rankings of several. Both may have ties."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations, product

from harness.formats.annotations import Side
from harness.formats.headings import squashed
from harness.formats.tables import SheetTable
from harness.human.forms import is_tie
from harness.human.importing.context import Context
from harness.human.importing.reading import Answer, Reading, RowFault
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.strict import StrictReading, cell
from harness.store.criteria import PREFERENCE, folded_name
from harness.store.judgements import RatingKey

_ORDINALS = {"left": 0, "first": 0, "right": 1, "second": 1}
_UNRANKED = -1
"""As WMT's rankings have it."""

type _Ranked = tuple[float, tuple[str, ...]]
"""A rank, of which the lowest is the best, and the systems that gave that output."""


class _PreferenceReading(StrictReading):
    def __init__(self, table: SheetTable, context: Context) -> None:
        self._headed: dict[Side, str] = {}
        """The systems of the sides that have no column of names."""
        super().__init__(table, context)
        self._criterion = self.take("criterion")
        if (column := self.take("comment")) is not None:
            self.comments = {row: cells[column] for row, cells in self.table.rows}

    def system_cells(self) -> Iterable[tuple[str, str]]:
        return (*super().system_cells(), *((name, "") for name in self._headed.values()))

    def name(self, cells: list[str], side: Side) -> str:
        return self._headed.get(side) or cell(cells, side.system)

    def credited(self, cells: list[str], side: Side, segment: int) -> tuple[str, ...]:
        return self.systems(self.name(cells, side), cell(cells, side.translation), segment)

    def criterion(self, cells: list[str]) -> str:
        name = cell(cells, self._criterion) or self.context.request.criterion
        if not name and self._criterion is not None:
            raise UnreadableError("the row names no criterion; fill it in")
        return folded_name(name) if name else PREFERENCE.name

    def add(self, row: int, judge: str, criterion: str, segment: int, ranking: Sequence[_Ranked]) -> None:
        """Every pair of a ranking is one preference. Systems that share an output tie."""
        ranks = [(rank, system) for rank, systems in ranking for system in systems]
        if len({system for _, system in ranks}) < len(ranks):
            raise UnreadableError("it sets a system against itself, or ranks one twice; correct it")
        if criterion not in self.declared:
            self.declared[criterion] = replace(PREFERENCE, name=criterion)
        for (rank, system), (other, against) in combinations(ranks, 2):
            key = RatingKey(judge, criterion, segment, system, against=against)
            self.answers.append(Answer(row, key, (rank < other) - (rank > other)))


class WinnerReading(_PreferenceReading):
    """The winner is named, or its side is: `A` under `System A`, or `left`."""

    def find_sides(self) -> list[Side]:
        if self.columns.sides:
            return self.columns.sides
        headings, systems = self.table.headings, self.context.outputs.systems
        found = (at for at in self.table.columns if not self.columns.has_role(at))
        self._headed = {
            Side(translation=at): headings[at] for at in found if self.context.systems.exactly(headings[at])
        } or {Side(f"\0{name}"): name for name in systems}
        if len(self._headed) != 2:
            raise self.refusal(
                "it does not say which two systems each row compares; head their names System A and System B"
            )
        return list(self._headed)

    def read(self, others: Sequence[Reading]) -> None:
        self._winner = self.take("winner")
        self.understood["layout"] = "the winner of two"
        # A table has many rows, and few different verdicts.
        self._verdict = cache(self._outcome)
        self.each_row(others, self._read_row)

    def _read_row(self, row: int, cells: list[str], judge: str, segment: int) -> None:
        text, scores = cell(cells, self._winner), self.context.scores
        sides = tuple(self.credited(cells, side, segment) for side in self.sides)
        names = tuple(self.name(cells, side) for side in self.sides)
        if (outcome := self._verdict(text, names, sides)) is not None:
            # With no names, two equal outputs are both of each system that gave them.
            ranking = (
                [(0.0, sides[0])]
                if sides[0] == sides[1] and sides[0][1:]
                else zip((0, outcome), sides, strict=True)
            )
            self.add(row, judge, self.criterion(cells), segment, list(ranking))
        elif scores.is_blank(text):
            self.left_out["rows with no winner"] += 1
        else:
            raise UnreadableError(
                f"'{text}' is neither of the row's systems, nor a side, nor a tie; correct it, or say what it means "
                "with --label WORD=1 if the first is better, WORD=0 for a tie or WORD=-1"
            )

    def _outcome(self, text: str, names: Sequence[str], sides: Sequence[tuple[str, ...]]) -> float | None:
        """Above 0 if the first is the better, and 0 for a tie."""
        if (labelled := self.context.scores.labelled(text)) is not None:
            return labelled
        key, system = squashed(text), self.context.systems.exactly(text)
        named = {at for at, name in enumerate(names) if text and (text == name or system in sides[at])}
        marked = {at for at, side in enumerate(self.sides) if key and key in self._labels(side)}
        if key in _ORDINALS and self.sides[0].mark not in _ORDINALS and self.columns.sides:
            marked = {_ORDINALS[key]}
        if text.startswith(("-", "−")) or key in self.context.systems.declared:
            marked = set()
        if len(named | marked) > 1:
            raise UnreadableError(
                f"'{text}' could be the system of that name or the side; add --system {text}={text} for the "
                f"system, or --label {text}={1 if 0 in marked else -1} for the side"
            )
        if named or marked:
            return 1 if 0 in named | marked else -1
        return 0 if is_tie(text) else None

    def _labels(self, side: Side) -> set[str]:
        headings = (self.table.headings[at] for at in side[1:] if at is not None)
        return {side.mark, *map(squashed, headings)}


class RankingReading(_PreferenceReading):
    """A ranking is a row with a rank for each side, as WMT's are; a row for each system; or a cell: `a > b = c`."""

    def find_sides(self) -> list[Side]:
        sides = self.columns.outputs
        self._is_spelt = len(sides) == 1 and sides[0].system is None and sides[0].translation is None
        return sides

    def _spelt(self, text: str) -> list[list[str]]:
        return [[name.strip() for name in level.split("=")] for level in text.split(">")]

    def system_cells(self) -> Iterable[tuple[str, str]]:
        if not self._is_spelt:
            return super().system_cells()
        texts = {cell(cells, self.sides[0].rank) for _, cells in self.table.rows}
        return product({name for text in texts for level in self._spelt(text) for name in level}, [""])

    def read(self, others: Sequence[Reading]) -> None:
        self._screen = self.take("ranking")
        self._rankings: dict[tuple[str, str, int, object], list[tuple[int, _Ranked]]] = defaultdict(list)
        self.understood["layout"] = "rankings, in which the lowest rank is the best"
        self.each_row(others, self._read_row)
        for (judge, criterion, segment, _), ranked in self._rankings.items():
            said = dict.fromkeys(self.comments.get(row) for row, _ in ranked)
            self.comments[ranked[0][0]] = "\n".join(filter(None, said))
            try:
                self.add(ranked[0][0], judge, criterion, segment, [one for _, one in ranked])
            except UnreadableError as error:
                self.faults += (RowFault(row, str(error)) for row, _ in ranked)
            if len(ranked) == 1 == len(ranked[0][1][1]):
                self.left_out["rankings of one output"] += 1

    def _read_row(self, row: int, cells: list[str], judge: str, segment: int) -> None:
        ranked: list[_Ranked] = []
        for side in self.sides:
            text = cell(cells, side.rank)
            if self.context.scores.is_blank(text) or parse_number(text) == _UNRANKED:
                self.left_out["outputs with no rank"] += 1
            elif self._is_spelt:
                levels = enumerate(self._spelt(text))
                ranked += (
                    (rank, self.systems(name, "", segment)) for rank, level in levels for name in level
                )
            elif (rank := parse_number(text)) is None:
                raise UnreadableError(f"'{text}' is not a rank; correct it")
            else:
                ranked.append((rank, self.credited(cells, side, segment)))
        is_whole = self._is_spelt or len(self.sides) > 1
        for one in ranked:
            screen = row if is_whole else cell(cells, self._screen)
            self._rankings[judge, self.criterion(cells), segment, screen].append((row, one))
