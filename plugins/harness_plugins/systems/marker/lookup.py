"""The translation options for an input: from the stores, for unknown words, and from a person's corrections."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from rapidfuzz.distance import Levenshtein

from harness.api import Pair, Tables
from harness_plugins.language.arrays import Flags, Ints, best_within
from harness_plugins.language.hashing import SpanHasher
from harness_plugins.language.lexemes import lemma, lexeme
from harness_plugins.language.markers import Markers
from harness_plugins.language.subwords import source_splitter
from harness_plugins.language.tokens import is_word, normalise, tokenise
from harness_plugins.systems.decoding import Features, Weights
from harness_plugins.systems.marker.chunks import CONTENT, NO_CATEGORY, ChunkedText
from harness_plugins.systems.marker.stores import LONGEST_FRAGMENT, StoreKind, Stores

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
    match: int = -1
    """In the `StoreMatches` that gave it."""
    keys: Sequence[str] = ()
    origin: str = ""

    @property
    def is_insertion(self) -> bool:
        """Whether it stands for markers that only the target has, if any."""
        return self.start == self.end


Span = tuple[int, int]
Fragments = dict[Span, list[Fragment]]


class StoreMatches:
    """Every row of the stores whose source is a span of `text`, whose tokens are `ids` in train."""

    def __init__(
        self, stores: Stores, text: ChunkedText, ids: Ints, negating_rows: Flags, weights: Weights
    ) -> None:
        self._weights = weights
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
        self._rows, self._spans = stores.find(SpanHasher(ids).digests(starts, ends))
        self._starts, self._ends = starts[self._spans], ends[self._spans]
        self._content = text.content_before[self._ends] - text.content_before[self._starts]
        self._lengths = stores.starts[self._rows + 1] - stores.starts[self._rows]
        self._values = dict(self._features())

    def best(self, word_translations: int) -> list[Fragments]:
        """For each sentence, the best few fragments of each span."""
        scores = self._weights.scores(self._values)
        # Until the target model has had its say, a longer translation is no better than a shorter one.
        merits = scores - self._weights["length"] * self._lengths
        sizes = self._ends - self._starts
        is_word = (sizes == 1) | ((sizes > 1) & (self._content == 0))
        kept = best_within(self._spans, merits, np.where(is_word, word_translations, _MOST_OPTIONS))

        starts, ends = self._starts[kept], self._ends[kept]
        sentences = self._text.sentences[starts]
        offsets = self._text.starts[sentences]
        columns = sentences, starts - offsets, ends - offsets, scores[kept], self._rows[kept], kept
        found: list[Fragments] = [{} for _ in self._text.starts[1:]]
        for sentence, start, end, score, row, match in zip(*(part.tolist() for part in columns), strict=True):
            fragment = Fragment(start, end, score, self._stores.translation(row), row, match)
            found[sentence].setdefault((start, end), []).append(fragment)
        return found

    def features(self, fragment: Fragment) -> Features:
        if fragment.match < 0:
            return {"length": len(fragment.keys)}
        return {name: values.item(fragment.match) for name, values in self._values.items()}

    def _features(self) -> Iterator[tuple[str, NDArray[np.generic]]]:
        """A value for each match, under the name of its weight."""
        stores, rows, text = self._stores, self._rows, self._text
        count, source_count, target_count = stores.totals[rows].T
        forward = count / source_count
        is_insertion = self._starts == self._ends
        # The paper's probability: the share of the source's examples that have this translation.
        yield "forward", np.log(forward) * ~is_insertion
        yield "backward", np.log(count / target_count) * ~is_insertion
        yield "rarity", 1 / count
        yield "source_words", stores.fit[rows, 0]
        yield "target_words", stores.fit[rows, 1]

        # How much likelier the translation is in train where each context word is the input's.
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
        yield "sentence", stores.counts[rows, StoreKind.SENTENCE] > 0
        yield "chunk", stores.counts[rows, StoreKind.CHUNK] > 0
        # A template counts only under the category that the input has.
        yield "template", (stores.source_categories[rows] >> categories[self._starts]) & 1


# Finding, for a word that train lacks, words that it has: another form, or the parts of a compound.

_SHARED_LETTERS = 4
"""Only words that begin alike are compared, which spares lemmatising the whole vocabulary."""


class UnknownWords:
    def __init__(self, tables: Tables, stores: Stores, language: str, markers: Markers) -> None:
        words, counts = tables["source_words"], tables["source_counts"].tolist()
        ids = np.arange(len(words))
        _, stored = stores.find(SpanHasher(ids).digests(ids, ids + 1))
        self._counts: dict[str, int] = {words[word]: counts[word] for word in np.unique(stored).tolist()}
        """Of the words that the stores can translate on their own."""
        self._language = language
        self._markers = markers
        self._splitter = source_splitter(tables, language)

    def find(self, key: str, written: str) -> tuple[str, ...]:
        """The keys to look up for a token. A name like `getText` or `RGB` is no form of another word."""
        may_inflect = written.isalpha() and written[1:].islower()

        def stored_form(word: str) -> str | None:
            return word if word in self._counts else self._other_form(word) if may_inflect else None

        parts = self._splitter.split_input(key, written, lambda word: stored_form(word) is not None)
        return tuple(stored_form(part) or part for part in parts)

    def _other_form(self, word: str) -> str | None:
        """The known word of the same lexeme, if possible of the same lemma, that is nearest in spelling."""
        own_lemma, own_lexeme = lemma(word, self._language), lexeme(word, self._language)
        beginnings = dict.fromkeys((word[:_SHARED_LETTERS], own_lemma[:_SHARED_LETTERS]))
        forms = [
            (
                lemma(form, self._language) != own_lemma,
                Levenshtein.distance(word, form),
                -self._counts[form],
                form,
            )
            for beginning in beginnings
            for form in self._by_beginning.get(beginning, ())
            if lexeme(form, self._language) == own_lexeme
        ]
        return min(forms)[-1] if forms else None

    @cached_property
    def _by_beginning(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for word in self._counts:
            if word not in self._markers:
                groups.setdefault(word[:_SHARED_LETTERS], []).append(word)
        return groups


# Entries that a person has corrected. They override what was learnt.

Entries = Mapping[str, Sequence[Sequence[str]]]
"""Source keys, joined by spaces, and the keys of each translation."""


def correction_entries(pairs: Sequence[Pair], exports: Sequence[Sequence[str]]) -> Entries:
    """The entries in which the file departs from the system. `exports` are its own answers for each pair.

    A row that comes back as it was exported corrects nothing, so its word keeps its other translations.
    """
    entries: dict[str, list[list[str]]] = {}
    changed = set()
    for pair, exported in zip(pairs, exports, strict=True):
        source = " ".join(normalise(pair.source))
        entries.setdefault(source, []).extend(_keys(pair.source, target) for target in pair.references)
        if any(normalise(target) not in map(normalise, exported) for target in pair.references):
            changed.add(source)
    return {source: targets for source, targets in entries.items() if source and source in changed}


def _keys(source: str, target: str) -> list[str]:
    """Capitals stay as typed, unless they only follow those of the source."""
    tokens = tokenise(target)
    return [
        word if is_word(key) and (source.islower() or not word.istitle()) else key
        for word, key in zip(tokens.words, tokens.keys, strict=True)
    ]


class Corrections:
    def __init__(self, entries: Entries, language: str) -> None:
        self._entries = entries
        self._language = language
        self._longest = max((source.count(" ") + 1 for source in entries), default=0)

    def cover(self, keys: Sequence[str]) -> bool:
        """Whether an entry is for just these keys."""
        return " ".join(keys) in self._entries

    def find(self, keys: Sequence[str]) -> dict[Span, Sequence[Sequence[str]]]:
        """The corrected spans and their translations. Of overlapping ones, the first wins, then the longest."""
        found, start = {}, 0
        while self._entries and start < len(keys):
            ends = range(min(start + self._longest, len(keys)), start, -1)
            end = next((end for end in ends if self.cover(keys[start:end])), None)
            if end is not None:
                found[start, end] = self._entries[" ".join(keys[start:end])]
            start = end or start + 1
        return found

    def override(
        self, fragments: Fragments, corrected: list[Fragment], spell: Callable[[Fragment], Sequence[str]]
    ) -> None:
        """Give the span to `corrected`. A longer fragment stays only if it holds a form of a correction."""
        start, end = corrected[0].start, corrected[0].end
        approved = [self._lexemes(fragment.keys) for fragment in corrected]
        for other_start, other_end in [span for span in fragments if span[0] < end and start < span[1]]:
            others = fragments.pop((other_start, other_end))
            if other_start <= start and end <= other_end:
                kept = [
                    other for other in others if any(map(self._lexemes(spell(other)).issuperset, approved))
                ]
                fragments |= {(other_start, other_end): kept} if kept else {}
        fragments[start, end] = corrected

    def _lexemes(self, keys: Sequence[str]) -> set[str]:
        return {lexeme(key, self._language) for key in keys}
