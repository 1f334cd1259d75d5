"""Which columns of someone else's sheet hold scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from harness.errors import HarnessError
from harness.human.criteria import ACCURACY, STANDARD, folded_name
from harness.human.importing.context import Context
from harness.human.importing.headings import Heading
from harness.human.importing.roles import Roles
from harness.human.importing.table import MOST, NEARLY_ALL, Table
from harness.human.importing.vocabulary import BOOKKEEPING, LOOSE_SCORES, squashed

_MOST_LABELS = 12
_WORDS_IN_LABEL = 3
_EXTREMES = frozenset({"min", "max"})
"""Together they are derived from the scores. Alone, either may be a judge."""


@dataclass(frozen=True)
class ScoreColumn:
    index: int
    heading: Heading
    translation: int | None = None
    """The column with the text that these scores are for."""

    def meaning(
        self, *, system: str | None = None, criterion: str | None = None, judge: str | None = None
    ) -> Self:
        old = self.heading
        new = replace(
            old, system=old.system or system, criterion=criterion or old.criterion, judge=judge or old.judge
        )
        return replace(self, heading=new)


def names_of(table: Table, columns: Sequence[ScoreColumn]) -> str:
    return ", ".join(table.name(column.index) for column in columns)


def system_doubt(table: Table, columns: Sequence[ScoreColumn], context: Context) -> HarnessError:
    return HarnessError(
        f"{table.origin}: cannot tell which system is rated in {names_of(table, columns)}; the run has "
        f"{', '.join(context.outputs.systems)}. Map a name with --system NAME=SYSTEM, give the whole sheet's "
        "with --system SYSTEM, or use --column system=HEADER or --column ignore=HEADER"
    )


class ScoreFinder:
    def __init__(self, table: Table, roles: Roles, context: Context) -> None:
        self.table, self.roles, self.context = table, roles, context
        self.passed_over: list[ScoreColumn] = []
        """Columns of numbers that could be scores on a scale that nobody has declared."""

    def find(self) -> list[ScoreColumn]:
        declared = list(map(self._column, self.roles.declared_scores))
        if {"score", "judge", "criterion"} & set(self.roles.declared_scores.values()):
            return declared
        free = [self._column(index) for index in self.table.columns if index not in self.roles.taken]
        derived = _EXTREMES if _EXTREMES.issubset(map(squashed, self.table.headings)) else ()
        plain = [
            column
            for column in free
            if column.heading.text
            and not column.heading.is_aside
            and squashed(column.heading.text) not in derived
        ]
        named = declared + list(filter(self._is_named, plain))
        unknown = [column for column in plain if column not in named and self._numbers(column)]
        fitting = self._fitting(unknown, named, MOST)
        if named:
            likely = [c for c in fitting if squashed(c.heading.text) not in BOOKKEEPING]
            more = self._beside(named, self._fitting(likely, named, NEARLY_ALL))
            self.passed_over = [c for c in fitting if c.index not in {column.index for column in more}]
            return sorted(named + more, key=lambda column: column.index)
        if loose := [c for c in free if squashed(c.heading.text) in LOOSE_SCORES and self._numbers(c)]:
            return [ScoreColumn(column.index, Heading(column.heading.text)) for column in loose]
        self.passed_over = [column for column in unknown if column not in fitting]
        return fitting

    def _column(self, index: int) -> ScoreColumn:
        heading = self.roles.headings[index]
        match self.roles.declared_scores.get(index):
            case "judge":
                heading = Heading(heading.text, judge=heading.text)
            case "criterion":
                heading = Heading(heading.text, criterion=folded_name(heading.text))
            case str(criterion) if criterion != "score":
                heading = replace(heading, criterion=criterion)
        return ScoreColumn(index, heading)

    def _numbers(self, column: ScoreColumn) -> list[float]:
        """Empty unless most of its filled cells are scores."""
        scores = self.context.scores
        cells = [cell for cell in self.table.sample(column.index) if not scores.is_blank(cell)]
        numbers = [number for number in map(scores.number, cells) if number is not None]
        return numbers if len(numbers) >= MOST * len(cells) else []

    def _is_named(self, column: ScoreColumn) -> bool:
        """Whether the heading says that it holds scores, and the cells do not say otherwise."""
        heading, cells = column.heading, set(self.table.sample(column.index))
        are_labels = len(cells) <= _MOST_LABELS and all(
            len(cell.split()) <= _WORDS_IN_LABEL for cell in cells
        )
        is_sure = not heading.rest and (heading.says_score or heading.criterion in STANDARD)
        return heading.is_telling and (is_sure or are_labels or bool(self._numbers(column)))

    def _fitting(
        self, unknown: list[ScoreColumn], named: list[ScoreColumn], least: float
    ) -> list[ScoreColumn]:
        """Those with at least this share of their numbers where scores lie."""
        bounds = [bound for scale in self.context.scales.values() for bound in scale]
        if named:
            bounds += [*ACCURACY.scale, *(number for column in named for number in self._numbers(column))]
        if not bounds:
            return unknown
        low, high = min(bounds), max(bounds)

        def share_within(numbers: list[float]) -> float:
            return sum(low <= number <= high for number in numbers) / len(numbers)

        return [column for column in unknown if share_within(self._numbers(column)) >= least]

    def _beside(self, named: list[ScoreColumn], unknown: list[ScoreColumn]) -> list[ScoreColumn]:
        """What to make of columns like scores, with unknown headings, beside some that surely are."""
        has_criteria = any(column.heading.criterion for column in named)
        if unknown and not has_criteria and all(column.heading.system for column in named):
            raise system_doubt(self.table, unknown, self.context)
        if unknown and not has_criteria and all(column.heading.judge for column in named):
            raise HarnessError(
                f"{self.table.origin}: {names_of(self.table, unknown)} may or may not hold a judge's scores; "
                "name each judge's column with --column judge=HEADER, or use --column ignore=HEADER"
            )
        if has_criteria and "" in self.context.scales:
            return [column.meaning(criterion=folded_name(column.heading.text)) for column in unknown]
        return []
