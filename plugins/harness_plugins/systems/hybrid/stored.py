"""Train's own text: to reuse for an exact match, and to show as an example."""

from collections.abc import Sequence

import numpy as np

from harness.api import Pair, Tables, ranked_translations


def store_sentences(train: Sequence[Pair]) -> Tables:
    """Each distinct pair once, with those of one source together and best first."""
    ranked = ranked_translations(pair for pair in train if pair.target.strip())
    counts = {(source, target): count for source, targets in ranked.items() for target, count in targets}
    rows = {pair: row for row, pair in enumerate(counts)}
    return {
        "stored_sources": [source for source, _ in counts],
        "stored_targets": [target for _, target in counts],
        "stored_counts": np.array(list(counts.values()), np.int32),
        "stored_rows": np.array([rows.get((pair.source, pair.target), -1) for pair in train], np.int32),
    }


class StoredSentences:
    def __init__(self, tables: Tables) -> None:
        self._sources: list[str] = tables["stored_sources"]
        self._targets: list[str] = tables["stored_targets"]
        self._counts, self._rows = tables["stored_counts"], tables["stored_rows"]
        self._last_rows = dict(zip(self._sources, range(len(self._sources)), strict=True))

    def __contains__(self, source: str) -> bool:
        return source in self._last_rows

    def translations(self, source: str) -> list[tuple[str, int]]:
        """Of a stored source, with their counts, best first."""
        first = last = self._last_rows[source]
        while first > 0 and self._sources[first - 1] == source:
            first -= 1
        return [(self._targets[row], int(self._counts[row])) for row in range(first, last + 1)]

    def pair(self, place: int) -> Pair:
        """The pair at this place in train, which must have a translation."""
        return Pair(self._sources[self._rows[place]], self._targets[self._rows[place]])
