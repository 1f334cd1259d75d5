"""Scores per segment, as other programs print them and as people keep them in tables."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.api import HarnessError

_COMET_LINE = re.compile(r"(.*?)\s+Segment (\d+)\s+score: (\S+).*")
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)
_SEGMENT_HEADING = re.compile(r"(?:seg|segment|line)[ _-]?(?:id|no\.?|number|index|#)?")

Row = tuple[int, list[str]]
"""Its number, from 1, and its cells."""


@dataclass(frozen=True)
class Entry:
    row: int
    score: str
    segment: str | None = None


@dataclass(frozen=True)
class Series:
    """What may be one system's scores. `label` should name the system: a file's name, or a heading."""

    label: str
    where: str
    entries: Sequence[Entry]

    def scores(self, expected: int) -> list[float]:
        """In the order of the test set."""
        scores = [self._number(entry.score, entry.row) for entry in self.entries]
        if len(scores) != expected:
            raise HarnessError(
                f"{self.where} has {len(scores)} scores for {expected} segments; give one for each segment"
            )
        if self.entries[0].segment is None:
            return scores
        numbers = [self._number(entry.segment or "", entry.row) for entry in self.entries]
        if sorted(numbers) not in (list(range(expected)), list(range(1, expected + 1))):
            raise HarnessError(f"{self.where} must number each segment once, from 0 or from 1")
        return [score for _, score in sorted(zip(numbers, scores, strict=True))]

    def _number(self, text: str, row: int) -> float:
        number = float(text.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(number):
            raise HarnessError(f"{self.where}, row {row}: '{text[:40]}' is not a number; correct it")
        return number


def find_series(table: Sequence[Sequence[str]], name: str, where: str) -> list[Series]:
    """The series in the rows of a file called `name`."""
    rows = [(number, [cell.strip() for cell in row]) for number, row in enumerate(table, 1)]
    rows = [(number, cells) for number, cells in rows if any(cells)]
    entries: defaultdict[str, list[Entry]] = defaultdict(list)
    for label, entry in list(_comet_entries(rows)) or _table_entries(rows, where):
        entries[label].append(entry)
    if len(entries) == 1:
        return [Series(f"{name}.{label}", where, own) for label, own in entries.items()]
    # In a table of several columns for one system, the file's name says which system.
    return [Series(label or name, f"{where} ({label or 'score'})", own) for label, own in entries.items()]


def assign(series: Sequence[Series], systems: Collection[str]) -> Mapping[str, Series]:
    """Each system's series: the one whose label has the system's name as a dot-separated part."""
    assigned: dict[str, Series] = {}
    for candidate in series:
        named = [name for name in systems if f".{name}.".casefold() in f".{candidate.label}.".casefold()]
        # `big.v2.txt` is for the system `big.v2` rather than for `big`.
        named = [name for name in named if not any(name != other and name in other for other in named)]
        if len(named) > 1:
            raise HarnessError(f"{candidate.where} could be for {' or '.join(named)}; give it one name")
        if named and assigned.setdefault(named[0], candidate) is not candidate:
            raise HarnessError(
                f"both {assigned[named[0]].where} and {candidate.where} are for {named[0]}; leave one out"
            )
    missing = [name for name in systems if name not in assigned]
    if missing:
        raise HarnessError(
            f"there are no scores for {', '.join(missing)}; "
            f"add a file such as {missing[0]}.txt, or a column headed {missing[0]}"
        )
    return assigned


def _comet_entries(rows: Sequence[Row]) -> Iterator[tuple[str, Entry]]:
    for number, cells in rows:
        if found := _COMET_LINE.fullmatch("\t".join(cells)):
            yield re.split(r"[/\\]", found[1])[-1], Entry(number, found[3], found[2])


def _table_entries(rows: Sequence[Row], where: str) -> Iterator[tuple[str, Entry]]:
    """A bare list, a column for each system, or the columns `system` and `score`; titles may come first."""
    first = next((place for place, (_, cells) in enumerate(rows) if any(map(_NUMBER.fullmatch, cells))), 0)
    header = rows[first - 1][1] if first else []
    headings = [heading.casefold() for heading in header]
    if len({*headings} - {""}) < sum(map(bool, headings)):
        raise HarnessError(f"{where}, row {rows[first - 1][0]}: two columns have one heading; rename one")
    numbering = next(filter(_SEGMENT_HEADING.fullmatch, headings), "segment")
    for row, cells in rows[first:]:
        named = dict(zip(headings, cells + [""] * len(header), strict=False))
        if sum(map(bool, header)) < 2:
            # A decimal comma may have been taken for a separator.
            yield "".join(header), Entry(row, ",".join(filter(None, cells)))
        elif "score" in named:
            yield named.get("system", "").casefold(), Entry(row, named["score"], named.get(numbering))
        else:
            for heading in filter(None, header):
                yield heading, Entry(row, named[heading.casefold()], named.get(numbering))
