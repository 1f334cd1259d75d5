"""Looking the spans of an input up in the stores, and scoring what they offer."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from harness_plugins.language.arrays import Doubles, Ints
from harness_plugins.systems.marker.chunks import CONTENT, NO_CATEGORY
from harness_plugins.systems.marker.stores import LONGEST_FRAGMENT, Store, Stores
from harness_plugins.systems.marker.text import Spans, Text
from harness_plugins.systems.marker.weights import WEIGHTS

_MOST_OPTIONS = 6
"""For a chunk, a template or a stored sentence."""
_CONTEXT_DOUBT = 2.0
"""How many examples with the same neighbour it takes to weigh as much as all the others."""


COPIED, SUPPLIED, CORRECTED = "untranslated", "dictionary", "correction"
"""The origins of a fragment that is not from the stores."""


class Fragment(NamedTuple):
    """One way to translate input tokens `start` to `end`."""

    start: int
    end: int
    score: float
    tokens: Sequence[int]
    """What the target model sees."""
    row: int = -1
    """In the stores. A fragment from elsewhere has `keys` and `origin` instead."""
    keys: Sequence[str] = ()
    origin: str = ""


Span = tuple[int, int]
Fragments = dict[Span, list[Fragment]]


class Matches:
    """Every row of the stores whose source is a span of the input."""

    def __init__(self, stores: Stores, target_content_before: Ints, text: Text, ids: Ints) -> None:
        self._stores = stores
        self._target_content_before = target_content_before
        self._text = text
        starts, lengths = np.indices((len(ids), LONGEST_FRAGMENT + 1)).reshape(2, -1)
        # An empty span before a content word finds the markers that the target may need there.
        wanted = (starts + lengths <= text.starts[text.sentences[starts] + 1]) & (
            (lengths > 0) | (text.roles[starts] == CONTENT)
        )
        starts, ends = starts[wanted], (starts + lengths)[wanted]
        spans = Spans(ids)
        self.rows, self._spans = stores.find(spans.digests(starts, ends))
        self.starts, self.ends = starts[self._spans], ends[self._spans]
        self._ids = ids

    def evidence(self) -> Doubles:
        """Shape (kinds of evidence, matches), in the order of `Weights`."""
        stores, rows, text = self._stores, self.rows, self._text
        count, source_count, target_count = stores.totals[rows].T
        forward = count / source_count
        in_context = [
            stores.count_in_context(rows, side, words)
            for side, words in enumerate(text.surroundings(self._ids, self.starts, self.ends))
        ]
        context_gains = [
            np.log(
                (met / forward + _CONTEXT_DOUBT)
                / (np.bincount(self._spans, met)[self._spans] + _CONTEXT_DOUBT)
            )
            for met in in_context
        ]
        length = stores.starts[rows + 1] - stores.starts[rows]
        content = text.content_before[self.ends] - text.content_before[self.starts]
        before = self._target_content_before
        target_content = before[stores.starts[rows + 1]] - before[stores.starts[rows]]
        is_inserted = self.starts == self.ends
        is_plain = ~is_inserted
        categories = np.full(len(text), NO_CATEGORY)
        categories[text.chunks.bodies] = text.chunks.categories
        return np.array(
            [
                np.log(forward) * is_plain,
                np.log(count / target_count) * is_plain,
                *stores.fit[rows].T,
                *context_gains,
                (in_context[0] > 0) & is_plain,
                1 / count,
                length,
                np.maximum(content - target_content, 0),
                np.maximum(target_content - content, 0),
                is_plain,
                stores.counts[rows, Store.SENTENCE] > 0,
                stores.counts[rows, Store.CHUNK] > 0,
                (stores.source_categories[rows] >> categories[self.starts]) & 1,
                is_inserted & (length > 0),
                np.log(forward) * is_inserted,
                is_plain & (length == 0),
            ]
        )

    def best(self, word_translations: int) -> list[Fragments]:
        """For each sentence, the best few fragments of each span."""
        text = self._text
        found: list[Fragments] = [{} for _ in text.starts[1:]]
        if not len(self.rows):
            return found
        scores = np.zeros(len(self.rows))
        for weight, evidence in zip(WEIGHTS, self.evidence(), strict=False):
            scores += weight * evidence
        # Until the target model has had its say, a longer translation is no better than a shorter one.
        lengths = self._stores.starts[self.rows + 1] - self._stores.starts[self.rows]
        order = np.lexsort((WEIGHTS.length * lengths - scores, self._spans))
        ranks = np.arange(len(order)) - np.searchsorted(self._spans, self._spans)
        content = text.content_before[self.ends] - text.content_before[self.starts]
        is_word = (self.ends - self.starts == 1) | ((content == 0) & (self.ends > self.starts))
        kept = order[ranks < np.where(is_word, word_translations, _MOST_OPTIONS)]
        sentences = text.sentences[self.starts]
        offsets = text.starts[sentences]
        columns = (sentences, self.starts - offsets, self.ends - offsets, scores, self.rows)
        for sentence, start, end, score, row in zip(
            *(column[kept].tolist() for column in columns), strict=True
        ):
            fragment = Fragment(start, end, score, self._stores.translation(row), row)
            found[sentence].setdefault((start, end), []).append(fragment)
        return found
