"""From what a reader found to usable pairs, with a count of all that was left out."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import compress, repeat, zip_longest
from operator import and_, or_

from harness.corpus.translation_units import Units
from harness.formats.cleaning import clean
from harness.records import Pair


@dataclass(slots=True)
class Part:
    """The pairs of one part of a corpus in file order, or of all of it before it is split."""

    pairs: list[Pair] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    """One for each pair; empty where unknown."""
    machine_translated: set[Pair] = field(default_factory=set)
    tagged: int = 0
    skipped: Counter[str] = field(default_factory=Counter)

    def add(self, units: Units, document: str | None = None, *, keep_lines: bool = False) -> None:
        """`document` is for units that name none. With `keep_lines`, a line stays if its source or target has text."""
        sources = clean(units.sources, units.file)
        targets, others = references_of(
            [clean(column, units.file) for column in (units.targets, *units.other_targets)],
            keep_empty=keep_lines,
        )
        has_source, has_target = (bytes(map(bool, map(str.strip, side))) for side in (sources, targets))
        usable = bytes(map(or_ if keep_lines else and_, has_source, has_target))
        pairs = list(
            map(
                Pair,
                sources,
                targets,
                others,
                _labels(units.documents, document, units.file),
                _labels(units.ids, None, units.file),
            )
        )
        self.pairs += compress(pairs, usable)
        self.dates += compress(units.dates or repeat(""), usable)
        self.machine_translated.update(pairs[place] for place in units.machine_translated if usable[place])
        self.tagged += sum(usable[place] for place in units.tagged)
        self.skipped += units.skipped
        if not all(usable):
            dropped = (source for source, kept in zip(has_source, usable, strict=True) if not kept)
            self.skipped.update("untranslated" if source else "empty" for source in dropped)

    def describe_skipped(self) -> str:
        return ", ".join(f"{count:,} {reason}" for reason, count in self.skipped.most_common())


def references_of(
    columns: Sequence[list[str]], *, keep_empty: bool = False
) -> tuple[list[str], Iterable[tuple[str, ...]]]:
    """Each segment's first reference, and its others.

    An empty cell of a table is no reference. An empty line of a test file is one, as it is to sacrebleu.
    """
    if len(columns) == 1:
        return columns[0], repeat((), len(columns[0]))
    if keep_empty:
        return columns[0], zip(*columns[1:], strict=True)
    rows = [tuple(filter(str.strip, row)) or ("",) for row in zip(*columns, strict=True)]
    return [row[0] for row in rows], (row[1:] for row in rows)


def reference_columns(pairs: Sequence[Pair]) -> list[list[str]]:
    """The first references, the second and so on, with an empty cell where a pair has no more."""
    further = zip_longest(*(pair.other_targets for pair in pairs), fillvalue="")
    return [[pair.target for pair in pairs], *map(list, further)]


def _labels(column: list[str], default: str | None, where: object) -> Iterable[str | None]:
    return [label or default for label in clean(column, where)] if any(column) else repeat(default)
