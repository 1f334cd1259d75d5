"""Scoring the case base by a log-linear model, over the spans that the word alignment allows."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np

from harness_plugins.language.arrays import (
    Doubles,
    Ints,
    Longs,
    running_total,
)
from harness_plugins.language.hashing import Digests
from harness_plugins.systems.decoding import FeatureValues, Weights
from harness_plugins.systems.edgar.case_base import Compiler, Entries
from harness_plugins.systems.edgar.morphology import CoarseTag
from harness_plugins.systems.edgar.templates import (
    MOST_LOOSE_WORDS,
    WHOLE,
    Examples,
    Occurrences,
    case_layouts,
    count_variables,
    is_plain,
    is_swapped,
    over_words,
)

_MOST_WORDS_PER_TOKEN = 2
"""Where the target has more tokens than this for each of the source, they are letters, as in Thai. They share
the reward of a word, or translations would run long."""
_DISCOUNT = 0.6
"""Taken off each count, as one sighting in one overstates a translation's chances."""


class ScoringCompiler(Compiler):
    most_cases, most_templates = 12, 4

    def __init__(self, examples: Examples, weights: Weights, keep_features: bool) -> None:
        self._weights, self._keep_features = weights, keep_features
        super().__init__(examples)

    def _batches_of_examples(self) -> list[Callable[[], Entries]]:
        """None, as whole examples are looked up by their text."""
        return []

    def _find_cases(self, length: int) -> Occurrences:
        return _loose_cases(self._examples, length)

    def _word_scores(self) -> Iterable[Doubles]:
        return map(self._weights.scores, _word_features(self._examples))

    def _score(self, entries: Occurrences, probabilities: Doubles, frequency: Longs) -> Entries:
        features = _entry_features(entries, probabilities, frequency)
        columns = {"scores": self._weights.scores(features)}
        if self._keep_features:
            columns |= {f"feature_{name}": np.asarray(values) for name, values in features.items()}
            for of_words, layouts in zip(
                _word_features(self._examples), (entries.source, entries.target), strict=True
            ):
                for name, values in of_words.items():
                    columns[f"feature_{name}"] = over_words(
                        running_total(np.asarray(values, np.float64)), layouts
                    )
        return columns

    def _rescore(self, columns: Entries, targets: Digests) -> Entries:
        _, groups = np.unique(targets, return_inverse=True)
        backward = np.log((columns["counts"] - _DISCOUNT) / np.bincount(groups, columns["counts"])[groups])
        scores = (columns["scores"] + self._weights.scores({"backward": backward})).astype(np.float32)
        return {"scores": scores, **({"feature_backward": backward} if self._keep_features else {})}


def _loose_cases(examples: Examples, length: int) -> Occurrences:
    """The consistent spans of one length, each also with the unlinked target words beside it."""
    places = np.flatnonzero(examples.is_consistent[length]).astype(np.int32)
    starts, ends = examples.target_starts[length, places], examples.target_ends[length, places]
    before, after = _loose_words(examples, starts, -1), _loose_words(examples, ends - 1, 1)
    shares = WHOLE // ((1 + before) * (1 + after))
    parts = []
    for left in range(MOST_LOOSE_WORDS + 1):
        for right in range(MOST_LOOSE_WORDS + 1):
            rows = (before >= left) & (after >= right)
            source = case_layouts(places[rows], places[rows] + length)
            target = case_layouts(starts[rows] - left, ends[rows] + right)
            parts.append(Occurrences(source, target, shares[rows]))
    return Occurrences.join(parts)


def _loose_words(examples: Examples, places: Ints, step: int) -> Longs:
    """How many unlinked words of the same example lie next to each place, in one direction."""
    target = examples.target
    counts = np.zeros(len(places), np.int64)
    for distance in range(1, MOST_LOOSE_WORDS + 1):
        neighbours = np.clip(places + step * distance, 0, len(target.words) - 1)
        is_loose = (target.link_counts[neighbours] == 0) & (target.pairs[neighbours] == target.pairs[places])
        counts += (counts == distance - 1) & is_loose & (neighbours == places + step * distance)
    return counts


def _word_features(examples: Examples) -> Iterator[FeatureValues]:
    """For each token of the source, then of the target. An entry has the sum over its words."""
    source, target = examples.source, examples.target
    yield {
        "lexical_backward": source.lexical_scores,
        "dropped": source.link_counts == 0,
        "dropped_likelihood": source.loose_scores,
    }
    share = min(1, _MOST_WORDS_PER_TOKEN * len(source.words) / max(len(target.words), 1))
    yield {
        "lexical_forward": target.lexical_scores,
        "content_words": share * (target.analysis.roles == CoarseTag.CONTENT),
        "other_words": share * (target.analysis.roles != CoarseTag.CONTENT),
        "added_likelihood": target.loose_scores,
    }


def _entry_features(entries: Occurrences, probabilities: Doubles, frequency: Longs) -> FeatureValues:
    source, target = entries.source, entries.target
    variables = count_variables(source)
    return {
        "forward": np.log(probabilities * (1 - _DISCOUNT / frequency)),
        "rarity": 1 / frequency,
        "case": variables == 0,
        "template": variables > 0,
        "second_variable": variables > 1,
        "swap": is_swapped(target),
        "plain": is_plain(source, target),
    }
