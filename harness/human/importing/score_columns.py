"""Which columns hold scores, and of which system, criterion and judge each is."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NoReturn

from harness.errors import HarnessError
from harness.human.criteria import STANDARD, Scale, folded_name
from harness.human.importing.context import Context
from harness.human.importing.headings import Heading
from harness.human.importing.roles import MOST, NEARLY_ALL, Roles
from harness.human.importing.table import Table
from harness.human.importing.vocabulary import LOOSE_SCORES, squashed, words_of

_MOST_LABELS = 12


@dataclass(frozen=True)
class ScoreColumn:
    index: int
    heading: Heading
    translation: int | None = None
    """The column with the text that these scores are for."""


@dataclass(frozen=True)
class Given:
    """What is known of all of a sheet's scores without their headings."""

    system: bool
    criterion: bool
    judge: bool


class ScoreColumns:
    def __init__(self, table: Table, roles: Roles, context: Context) -> None:
        self.table, self.roles, self.context = table, roles, context
        self.passed_over: list[int] = []
        """Columns of numbers that could be scores of a criterion that nobody has declared."""

    def _refuse(self, doubt: str) -> NoReturn:
        raise HarnessError(f"{self.table.origin}: {doubt}")

    def _names(self, columns: Sequence[ScoreColumn]) -> str:
        return ", ".join(self.table.name(column.index) for column in columns)

    def _read(self, index: int) -> ScoreColumn:
        text = self.table.headings[index]
        heading = self.context.headings.read(text, with_systems="system" not in self.roles.single)
        match self.roles.declared_scores.get(index):
            case "judge":
                heading = Heading(text, judge=text)
            case "criterion":
                heading = Heading(text, criterion=folded_name(text))
            case str(criterion) if criterion != "score":
                heading = replace(heading, criterion=criterion)
        return ScoreColumn(index, heading)

    def _numbers(self, column: ScoreColumn) -> list[float]:
        """Empty unless most of its filled cells are scores."""
        scores = self.context.scores
        cells = [cell for cell in self.table.sample(column.index) if not scores.is_blank(cell)]
        numbers = [number for number in map(scores.number, cells) if number is not None]
        return numbers if len(numbers) >= MOST * len(cells) else []

    def choose(self) -> list[ScoreColumn]:
        declared = [self._read(index) for index in self.roles.declared_scores]
        if {"score", "judge", "criterion"} & set(self.roles.declared_scores.values()):
            return declared
        free = [
            self._read(index) for index in range(len(self.table.headings)) if index not in self.roles.taken
        ]
        plain = [column for column in free if column.heading.text and not column.heading.is_aside]
        named = declared + [column for column in plain if self._is_named(column)]
        unknown = [column for column in plain if column not in named and self._numbers(column)]
        if not named:
            loose = [c for c in free if squashed(c.heading.text) in LOOSE_SCORES and self._numbers(c)]
            return [
                ScoreColumn(c.index, Heading(c.heading.text, says_score=True)) for c in loose
            ] or self._fitting(unknown, [])
        return sorted(
            named + self._beside(named, self._fitting(unknown, named)), key=lambda column: column.index
        )

    def _is_named(self, column: ScoreColumn) -> bool:
        heading, sample = column.heading, set(self.table.sample(column.index))
        could_be_labels = len(sample) <= _MOST_LABELS and all(len(cell.split()) <= 3 for cell in sample)
        is_plain = not heading.rest and (heading.says_score or heading.criterion in STANDARD)
        return heading.is_telling and (is_plain or could_be_labels or bool(self._numbers(column)))

    def _fitting(self, unknown: list[ScoreColumn], named: list[ScoreColumn]) -> list[ScoreColumn]:
        """Those whose numbers lie where scores do."""
        scales: list[Scale] = list(self.context.scales.values())
        if numbers := [number for column in named for number in self._numbers(column)]:
            scales.append((min(*numbers, 0), max(*numbers, STANDARD["accuracy"].high)))
        if not scales:
            return unknown
        low, high = min(low for low, _ in scales), max(high for _, high in scales)

        def fits(numbers: list[float]) -> bool:
            return sum(low <= number <= high for number in numbers) >= (NEARLY_ALL if named else MOST) * len(
                numbers
            )

        return [column for column in unknown if fits(self._numbers(column))]

    def _beside(self, named: list[ScoreColumn], unknown: list[ScoreColumn]) -> list[ScoreColumn]:
        """What to make of columns like scores, with unknown headings, beside some that surely are."""
        if not unknown:
            return []
        if all(column.heading.system and not column.heading.criterion for column in named):
            self._refuse_systems(unknown)
        if all(column.heading.judge and not column.heading.criterion for column in named):
            self._refuse(
                f"{self._names(unknown)} may or may not hold a judge's scores; name every score column with "
                "--column score=HEADER, or leave one out with --column ignore=HEADER"
            )
        if "" in self.context.scales and any(column.heading.criterion for column in named):
            return [
                replace(c, heading=replace(c.heading, criterion=folded_name(c.heading.rest), rest=""))
                for c in unknown
                if c.heading.rest
            ]
        self.passed_over = [column.index for column in unknown]
        return []

    def _refuse_systems(self, columns: Sequence[ScoreColumn]) -> NoReturn:
        self._refuse(
            f"cannot tell which system is rated in {self._names(columns)}; the run has "
            f"{', '.join(self.context.outputs.systems)}. Map a name with --system NAME=SYSTEM, name a column with "
            "--column system=HEADER, give the whole sheet's with --system SYSTEM, or use --column ignore=HEADER"
        )

    def with_texts(self, columns: list[ScoreColumn]) -> list[ScoreColumn]:
        """Tie each column of scores to the column of text that it rates."""
        texts = self.roles.translations
        systems = {text: self._read(text).heading.system for text in [*texts, *self.roles.references]}
        if all(column.heading.system for column in columns):
            by_system = {system: text for text, system in systems.items()}
            return [replace(column, translation=by_system.get(column.heading.system)) for column in columns]
        tied = (
            _tie_to_left(columns, sorted(systems)) if len(systems) > 1 and texts else None
        ) or _tie_to_left(columns, texts) or self._tie_by_label(columns, texts)  # fmt: skip
        if len(texts) < 2 and not tied:
            tied = [replace(column, translation=text) for text in texts for column in columns] or columns
        if not tied:
            self._refuse(
                f"cannot tell which of the translations the scores in {self._names(columns)} are for; put each "
                "translation to the left of its scores, or leave columns out with --column ignore=HEADER"
            )
        return [
            replace(c, heading=replace(c.heading, system=c.heading.system or systems[c.translation]))
            if c.translation is not None
            else c
            for c in tied
        ]

    def _tie_by_label(self, columns: list[ScoreColumn], texts: list[int]) -> list[ScoreColumn] | None:
        """`Score B` is for `Translation B`."""
        labels = {words[-1].key: text for text in texts if (words := words_of(self.table.headings[text]))}
        if (
            len(texts) < 2
            or len(labels) < len(texts)
            or any(squashed(c.heading.rest) not in labels for c in columns)
        ):
            return None
        return [
            ScoreColumn(c.index, replace(c.heading, rest=""), labels[squashed(c.heading.rest)])
            for c in columns
        ]

    def explained(self, columns: list[ScoreColumn], given: Given) -> list[ScoreColumn]:
        """Decide what the unknown words in the headings name, from what the sheet does not say otherwise."""
        has_some_system = any(column.heading.system for column in columns)
        if lost := [
            c
            for c in columns
            if not c.heading.system and c.translation is None and (has_some_system or not given.system)
        ]:
            self._refuse_systems(lost)
        alike = defaultdict(list)
        for column in columns:
            alike[_identity(column)].append(column)
        rests = {squashed(column.heading.rest) for column in columns}
        explained = []
        for group in alike.values():
            heading = group[0].heading
            if len(group) > 1:
                explained += self._told_apart(group, given)
            elif heading.rest and not (
                heading.criterion or given.criterion or len(self.roles.translations) > 1
            ):
                explained.append(
                    replace(group[0], heading=replace(heading, criterion=folded_name(heading.rest)))
                )
            elif heading.rest and heading.system and len(rests) > 1 and group[0].translation is None:
                self._refuse_systems(group)
            else:
                explained += group
        return sorted(explained, key=lambda column: column.index)

    def _told_apart(self, group: list[ScoreColumn], given: Given) -> list[ScoreColumn]:
        heading = group[0].heading
        rests = [folded_name(column.heading.rest) for column in group]
        has_criterion, has_judge = heading.criterion or given.criterion, heading.judge or given.judge
        if not all(rests) or len(set(rests)) < len(rests) or (has_judge and "criterion" in self.roles.single):
            self._refuse(
                f"{self._names(group)} seem to hold the same ratings; head them with their judges, systems or "
                "criteria, or leave one out with --column ignore=HEADER"
            )
        if has_judge:
            return [
                replace(
                    column,
                    heading=replace(column.heading, criterion=f"{rest} {heading.criterion or ''}".strip()),
                )
                for column, rest in zip(group, rests, strict=True)
            ]
        if has_criterion or all(rest.isdecimal() for rest in rests) or self.context.known_judges & set(rests):
            return [replace(c, heading=replace(c.heading, judge=c.heading.rest)) for c in group]
        self._refuse(
            f"{self._names(group)} could be judges or criteria. For judges, name what they rated with "
            "--criterion NAME; for criteria, name the judge with --judge NAME"
        )


def _identity(column: ScoreColumn) -> tuple[object, ...]:
    heading = column.heading
    return heading.system, heading.criterion, heading.judge and folded_name(heading.judge), column.translation


def _tie_to_left(columns: list[ScoreColumn], texts: list[int]) -> list[ScoreColumn] | None:
    """Each text is followed by its own scores; None if the sheet is not laid out so."""
    nearest = [max((text for text in texts if text < column.index), default=None) for column in columns]
    if set(nearest) != set(texts):
        return None
    return [replace(column, translation=text) for column, text in zip(columns, nearest, strict=True)]
