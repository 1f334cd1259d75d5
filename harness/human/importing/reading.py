"""What was found in one sheet, whoever laid it out."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from harness.human.criteria import Criterion, Scale
from harness.human.importing.vocabulary import SUMMARIES, words_of
from harness.human.judgements import Control, Sample

_MOST_LINES_PER_CAUSE = 10
FILE_NAME = "the file's name"
SUMMARY_ROWS = "rows of totals or remarks"


@dataclass(frozen=True)
class Origin:
    path: Path
    sheet: str

    def __str__(self) -> str:
        return f"{self.path}, sheet {self.sheet}" if self.sheet else str(self.path)


class Entry(NamedTuple):
    """A filled score cell, and what it rates."""

    row: int
    heading: str
    cell: str
    judge: str
    """Empty if the sheet names none."""
    criterion: str
    segment: int
    systems: tuple[str, ...]
    shared: bool = False
    control: Control = ""


class Problem(NamedTuple):
    origin: Origin
    row: int
    heading: str
    """Empty if the whole row is at fault."""
    cause: str


@dataclass
class Reading:
    origin: Origin
    entries: list[Entry] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    understood: dict[str, str] = field(default_factory=dict)
    """How each thing was found, for the user to check."""
    warnings: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    unused: list[str] = field(default_factory=list)
    """The headings of filled columns whose meaning is unknown."""
    names_judges: bool = False
    exported: dict[str, Criterion] = field(default_factory=dict)
    """For our own sheets, the criteria as the judge was given them."""
    samples: list[Sample] = field(default_factory=list)
    stated_scales: dict[str, Scale] = field(default_factory=dict)
    title: str = ""

    def reject(self, row: int, cause: str, heading: str = "") -> None:
        self.problems.append(Problem(self.origin, row, heading, cause))


def is_summary(cells: Iterable[str]) -> bool:
    """Whether a row is labelled as a total or an average."""
    labels = (words for cell in cells if len(words := words_of(cell)) <= 3)
    return any(word.key in SUMMARIES for words in labels for word in words)


def problem_lines(problems: Sequence[Problem]) -> list[str]:
    """A line for each bad cell. Where many in a column share a cause, one line lists their rows."""
    rows = defaultdict(list)
    for problem in dict.fromkeys(problems):
        rows[problem.origin, problem.heading, problem.cause].append(problem.row)
    origins = {
        origin: place for place, origin in enumerate(dict.fromkeys(problem.origin for problem in problems))
    }
    lines = []
    for (origin, heading, cause), numbers in rows.items():
        column = f", column {heading}" if heading else ""
        groups = [sorted(numbers)] if len(numbers) > _MOST_LINES_PER_CAUSE else [[row] for row in numbers]
        lines += [
            (origins[origin], group[0], f"{origin}, {_rows(group)}{column}: {cause}") for group in groups
        ]
    return [line for *_, line in sorted(lines)]


def _rows(numbers: Sequence[int]) -> str:
    runs: list[list[int]] = []
    for number in numbers:
        if runs and runs[-1][1] == number - 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    ranges = ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return f"row {ranges}" if len(numbers) == 1 else f"rows {ranges}"
