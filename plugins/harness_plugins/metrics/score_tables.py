"""Scores per segment, as other programs print them and as people keep them in tables."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.api import HarnessError, nfc, role_of

_COMET_LINE = re.compile(r"(.*?)\s+Segment (\d+)\s+score: (\S+).*")
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)

Row = tuple[int, list[str]]
"""Its number, from 1, and its cells."""


@dataclass(frozen=True)
class Entry:
    row: int
    score: str
    segment: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class Series:
    """What may be one system's scores. `label` should name the system: a file's name, or a heading."""

    label: str
    where: str
    entries: Sequence[Entry]

    def scores(self, sources: Sequence[str | None]) -> list[float]:
        """In the order of the test set, which has these sources as far as they are known."""
        expected = len(sources)
        scores = [self._number(entry.score, entry.row) for entry in self.entries]
        if len(scores) != expected:
            raise HarnessError(
                f"{self.where} has {len(scores)} scores for {expected} segments; give one for each segment"
            )
        if self.entries[0].segment is None:
            return (
                self._by_source(scores, sources)
                if self.entries[0].source is not None and any(sources)
                else scores
            )
        numbers = [self._number(entry.segment or "", entry.row) for entry in self.entries]
        if sorted(numbers) not in (list(range(expected)), list(range(1, expected + 1))):
            raise HarnessError(f"{self.where} must number each segment once, from 0 or from 1")
        return [score for _, score in sorted(zip(numbers, scores, strict=True))]

    def _by_source(self, scores: Sequence[float], sources: Sequence[str | None]) -> list[float]:
        def key(source: str | None) -> str:
            return "".join(nfc(source or "").split())

        found: defaultdict[str, deque[float]] = defaultdict(deque)
        for entry, score in zip(self.entries, scores, strict=True):
            found[key(entry.source)].append(score)
        ordered = []
        for number, source in enumerate(sources, 1):
            if not found[key(source)]:
                raise HarnessError(
                    f"{self.where} has no row with the source of segment {number}; add its score"
                )
            ordered.append(found[key(source)].popleft())
        return ordered

    def _number(self, text: str, row: int) -> float:
        number = float(text.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(number):
            raise HarnessError(f"{self.where}, row {row}: '{text[:40]}' is not a number; correct it")
        return number


def find_series(rows: Sequence[Row], name: str, where: str) -> list[Series]:
    """The series in the filled rows of a file called `name`."""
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
    if len({*map(str.casefold, header)} - {""}) < sum(map(bool, header)):
        raise HarnessError(f"{where}, row {rows[first - 1][0]}: two columns have one heading; rename one")
    roles = [role_of(heading) for heading in header]
    # `System 1` heads that system's scores, where `System` heads names.
    is_long = roles.count("score") == 1
    ids = {"".join(cells[roles.index("id") :][:1]) for _, cells in rows[first:]} if "id" in roles else set()
    are_numbers = ids and any(ids == set(map(str, range(start, start + len(ids)))) for start in (0, 1))
    numbering = "id" if are_numbers and "segment" not in roles else "segment"
    for row, cells in rows[first:]:
        cells = cells + [""] * len(header)
        named = dict(zip(roles[::-1], cells[: len(header)][::-1], strict=True))
        keys = (named.get(numbering), named.get("source"))
        if sum(map(bool, header)) < 2:
            # A decimal comma may have been taken for a separator.
            yield "".join(header), Entry(row, ",".join(filter(None, cells)))
        elif is_long:
            yield named.get("system", "").casefold(), Entry(row, named["score"], *keys)
        else:
            for heading, cell in zip(header, cells, strict=False):
                if heading:
                    yield heading, Entry(row, cell, *keys)
