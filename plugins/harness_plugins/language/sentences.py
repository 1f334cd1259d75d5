"""Whole stored sentences. One source with several translations gives the most frequent, then the latest."""

from collections.abc import Iterable

from harness.api import Pair


def ranked_translations(pairs: Iterable[Pair]) -> dict[str, list[tuple[str, int]]]:
    """Each source's translations with their counts, best first. The source last seen comes last."""
    return {
        source: sorted(counts.items(), key=lambda counted: counted[1])[::-1]
        for source, counts in _count(pairs).items()
    }


def sentence_store(pairs: Iterable[Pair]) -> dict[str, str]:
    """Each source's best translation. The source last seen comes last."""
    return {source: max(reversed(counts), key=counts.__getitem__) for source, counts in _count(pairs).items()}


def _count(pairs: Iterable[Pair]) -> dict[str, dict[str, int]]:
    # Taking an entry out and putting it back keeps both levels in order of last appearance.
    counted: dict[str, dict[str, int]] = {}
    for pair in pairs:
        counts = counted[pair.source] = counted.pop(pair.source, {})
        counts[pair.target] = counts.pop(pair.target, 0) + 1
    return counted
