"""Which columns hold scores."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from harness.errors import HarnessError
from harness.human.criteria import ACCURACY, STANDARD, folded_name, scale_flag
from harness.human.importing.columns.roles import Roles
from harness.human.importing.context import Context
from harness.human.importing.tables.table import MOST, NEARLY_ALL, Table
from harness.human.importing.words.heading_parser import Heading
from harness.human.importing.words.vocabulary import (
    BOOKKEEPING,
    EXTREMES,
    LOOSE_SCORES,
    WORDS_IN_LABEL,
    squashed,
)

_MOST_LABELS = 12


@dataclass(frozen=True, kw_only=True)
class ScoreColumn(Heading):
    """A column, with what is known of its scores: at first, only what its heading says."""

    index: int
    translation: int | None = None
    """The column with the text that these scores are for."""

    @property
    def meaning(self) -> str:
        parts = {"criterion": self.criterion, "system": self.system, "judge": self.judge}
        return "".join(f", {what} {name}" for what, name in parts.items() if name)


def names_of(table: Table, columns: Sequence[ScoreColumn]) -> str:
    return table.listed(column.index for column in columns)


def system_doubt(table: Table, columns: Sequence[ScoreColumn], context: Context) -> HarnessError:
    return HarnessError(
        f"{table.origin}: cannot tell which system is rated in {names_of(table, columns)}; the run has "
        f"{', '.join(context.outputs.systems)}. Map a name with --system NAME=SYSTEM, give the whole sheet's "
        "with --system SYSTEM, or use --column system=HEADER or --column ignore=HEADER"
    )


def find_score_columns(table: Table, roles: Roles, context: Context) -> list[ScoreColumn]:
    """Those that flags or their headings name. Failing those, any with numbers on the declared scales."""
    declared = [_column(index, roles) for index in roles.declared_scores]
    if {"score", "judge", "criterion"} & set(roles.declared_scores.values()):
        return declared
    free = [_column(index, roles) for index in roles.free if table.headings[index]]
    numbers = {column.index: _numbers(table.samples[column.index], context) for column in declared + free}
    derived = EXTREMES if EXTREMES.issubset(map(squashed, table.headings)) else ()
    plain = [column for column in free if not column.is_aside and squashed(column.text) not in derived]
    named = declared + [column for column in plain if _is_named(column, table, bool(numbers[column.index]))]
    loose = [column for column in free if squashed(column.text) in LOOSE_SCORES and numbers[column.index]]
    if loose and not named:
        return [ScoreColumn(column.text, index=column.index) for column in loose]

    bounds = [bound for scale in context.scales.values() for bound in scale]
    if named:
        bounds += [*ACCURACY.scale, *(number for column in named for number in numbers[column.index])]
    unknown = [column for column in plain if column not in named and numbers[column.index]]
    fit = {column: _share_within(numbers[column.index], bounds) for column in unknown}
    if named:
        likely = [c for c in unknown if fit[c] >= NEARLY_ALL and squashed(c.text) not in BOOKKEEPING]
        found = sorted(named + _beside(named, likely, table, context), key=lambda column: column.index)
    else:
        found = [column for column in unknown if fit[column] >= MOST]
    read = {column.index for column in found}
    for column in unknown:
        if found and column.index not in read and (fit[column] >= MOST or not named):
            context.warn(
                f"{table.origin}: {table.names[column.index]} holds numbers but was not read; if they are "
                f"scores, add {scale_flag(column.text)}"
            )
    return found


def _column(index: int, roles: Roles) -> ScoreColumn:
    column = ScoreColumn(**vars(roles.headings[index]), index=index)
    match roles.declared_scores.get(index):
        case None | "score":
            return column
        case "judge":
            return ScoreColumn(column.text, judge=column.text, index=index)
        case "criterion":
            return ScoreColumn(column.text, criterion=folded_name(column.text), index=index)
        case criterion:
            return replace(column, criterion=criterion)


def _numbers(sample: Sequence[str], context: Context) -> list[float]:
    """Empty unless most of the filled cells, or of the different ones, are scores."""
    cells = [cell for cell in sample if not context.scores.is_blank(cell)]
    numbers = [number for number in map(context.scores.number, cells) if number is not None]
    return numbers if len(numbers) >= MOST * len(cells) or len(set(numbers)) >= MOST * len(set(cells)) else []


def _share_within(numbers: Sequence[float], bounds: Sequence[float]) -> float:
    low, high = min(bounds or numbers), max(bounds or numbers)
    return sum(low <= number <= high for number in numbers) / len(numbers)


def _is_named(column: ScoreColumn, table: Table, has_numbers: bool) -> bool:
    """Whether the heading says that it holds scores, and the cells do not say otherwise."""
    cells = set(table.samples[column.index])
    has_labels = len(cells) <= _MOST_LABELS and all(len(cell.split()) <= WORDS_IN_LABEL for cell in cells)
    is_sure = not column.rest and (column.says_score or column.criterion in STANDARD)
    return column.is_telling and (is_sure or has_labels or has_numbers)


def _beside(
    named: list[ScoreColumn], unknown: list[ScoreColumn], table: Table, context: Context
) -> list[ScoreColumn]:
    """What to make of columns like scores, with unknown headings, beside some that surely are."""
    if any(column.criterion for column in named):
        has_scale = "" in context.scales
        return [replace(column, criterion=folded_name(column.text)) for column in unknown if has_scale]
    if unknown and all(column.system for column in named):
        raise system_doubt(table, unknown, context)
    if unknown and all(column.judge for column in named):
        raise HarnessError(
            f"{table.origin}: {names_of(table, unknown)} may or may not hold a judge's scores; "
            "name each judge's column with --column judge=HEADER, or use --column ignore=HEADER"
        )
    return []
