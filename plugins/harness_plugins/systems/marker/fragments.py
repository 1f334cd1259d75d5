"""Looking the spans of an input up in the stores, and scoring what they offer."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from harness_plugins.language.arrays import Flags, Ints, ranks_within
from harness_plugins.language.hashing import Spans
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.chunks import CONTENT, NO_CATEGORY
from harness_plugins.systems.marker.stores import LONGEST_FRAGMENT, Store, Stores
from harness_plugins.systems.marker.weights import WEIGHTS

_MOST_OPTIONS = 6
"""For a chunk, a template or a stored sentence."""
_CONTEXT_DOUBT = 2.0
"""How many examples with the same neighbour it takes to weigh as much as all the others."""

COPIED, SUPPLIED, CORRECTED = "unmatched", "dictionary", "correction"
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

    @property
    def is_insertion(self) -> bool:
        """Whether it stands for markers that only the target has, if any."""
        return self.start == self.end


Span = tuple[int, int]
Fragments = dict[Span, list[Fragment]]


class Matches:
    """Every row of the stores whose source is a span of `text`, whose tokens are `ids` in train."""

    def __init__(self, stores: Stores, text: Text, ids: Ints, negating_rows: Flags) -> None:
        self._stores = stores
        self._text = text
        self._ids = ids
        self._negating_rows = negating_rows
        starts, lengths = np.indices((len(ids), LONGEST_FRAGMENT + 1)).reshape(2, -1)
        ends = starts + lengths
        wanted = ends <= text.starts[text.sentences[starts] + 1]
        # An empty span before a content word finds the markers that the target may need there.
        wanted &= (lengths > 0) | (text.roles[starts] == CONTENT)
        starts, ends = starts[wanted], ends[wanted]
        self._rows, self._spans = stores.find(Spans(ids).digests(starts, ends))
        self._starts, self._ends = starts[self._spans], ends[self._spans]
        self._content = text.content_before[self._ends] - text.content_before[self._starts]
        self._lengths = stores.starts[self._rows + 1] - stores.starts[self._rows]

    def best(self, word_translations: int) -> list[Fragments]:
        """For each sentence, the best few fragments of each span."""
        scores = WEIGHTS.score(dict(self._evidence()))
        # Until the target model has had its say, a longer translation is no better than a shorter one.
        order = np.lexsort((WEIGHTS["length"] * self._lengths - scores, self._spans))
        ranks = ranks_within(self._spans)
        sizes = self._ends - self._starts
        is_word = (sizes == 1) | ((sizes > 1) & (self._content == 0))
        kept = order[ranks < np.where(is_word, word_translations, _MOST_OPTIONS)]

        sentences = self._text.sentences[self._starts]
        offsets = self._text.starts[sentences]
        columns = (sentences, self._starts - offsets, self._ends - offsets, scores, self._rows)
        found: list[Fragments] = [{} for _ in self._text.starts[1:]]
        for sentence, start, end, score, row in zip(*(part[kept].tolist() for part in columns), strict=True):
            fragment = Fragment(start, end, score, self._stores.translation(row), row)
            found[sentence].setdefault((start, end), []).append(fragment)
        return found

    def _evidence(self) -> Iterator[tuple[str, NDArray[np.generic]]]:
        """A value for each match, under the name of its weight."""
        stores, rows, text = self._stores, self._rows, self._text
        count, source_count, target_count = stores.totals[rows].T
        forward = count / source_count
        is_insertion = self._starts == self._ends
        yield "forward", np.log(forward) * ~is_insertion
        yield "backward", np.log(count / target_count) * ~is_insertion
        yield "rarity", 1 / count
        yield "source_words", stores.fit[rows, 0]
        yield "target_words", stores.fit[rows, 1]

        for side, (name, words) in enumerate(text.surroundings(self._ids, self._starts, self._ends)):
            met = stores.count_in_context(rows, side, words)
            source_met = np.bincount(self._spans, met)[self._spans]
            yield name, np.log((met / forward + _CONTEXT_DOUBT) / (source_met + _CONTEXT_DOUBT))
            if name == "word_before":
                yield "met_after_word", (met > 0) & ~is_insertion

        yield "length", self._lengths
        is_affirmative = np.bincount(text.sentences, text.negates)[text.sentences[self._starts]] == 0
        yield "negation_invented", self._negating_rows[rows] & is_affirmative & (self._content == 0)
        yield "insertion_forward", np.log(forward) * is_insertion

        categories = np.full(len(text), NO_CATEGORY)
        categories[text.chunks.bodies] = text.chunks.categories
        yield "fragment", ~is_insertion
        yield "sentence", stores.counts[rows, Store.SENTENCE] > 0
        yield "chunk", stores.counts[rows, Store.CHUNK] > 0
        yield "template", (stores.source_categories[rows] >> categories[self._starts]) & 1
