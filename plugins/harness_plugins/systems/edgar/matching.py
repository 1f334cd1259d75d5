"""Every case, template and word that fits some span of the input."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from harness_plugins.language.arrays import Doubles, Flags, Ints, Longs, running_total, starts_of
from harness_plugins.language.bitext import UNKNOWN
from harness_plugins.language.surface.protected import is_positional
from harness_plugins.systems.edgar.case_base import CaseBase
from harness_plugins.systems.edgar.layouts import (
    END,
    FIRST_END,
    FIRST_START,
    SECOND_END,
    SECOND_START,
    START,
    Hasher,
    is_swapped,
    layouts,
    over_words,
    variable_labels,
    word_places,
)
from harness_plugins.systems.edgar.morphology import Role
from harness_plugins.systems.edgar.vocabulary import Phrase, Vocabulary
from harness_plugins.systems.edgar.weights import WEIGHTS
from harness_plugins.systems.negation import Negations

WORD, COPY = -1, -2
"""In place of an entry of the case base: a word from the lexicon (or none), or the source word itself."""


@dataclass(frozen=True)
class Matches:
    """The last axis of each array has an entry per match."""

    source: Ints
    """Layouts over the input."""
    target: Ints
    """Layouts over `Vocabulary.symbols`."""
    entries: Ints
    scores: Doubles


class Matcher:
    def __init__(self, base: CaseBase, vocabulary: Vocabulary, negations: Negations) -> None:
        self._base = base
        self._vocabulary = vocabulary
        self._negations = negations
        self._negations_before = negations.before_each(vocabulary.symbols)
        self._is_boundary = np.zeros(len(vocabulary.source.tokens) + 1, bool)
        self._is_boundary[vocabulary.source.starts] = True

    def match(self, phrase: Phrase) -> Matches:
        stored, words = self._stored(phrase), self._words(phrase)
        source, target = np.hstack([stored.source, words.source]), np.hstack([stored.target, words.target])
        scores = np.append(stored.scores, words.scores)
        if not self._negations.in_source(phrase.keys):
            content = over_words(starts_of(phrase.analysis.roles == Role.CONTENT), source)
            negates = over_words(self._negations_before, target) > 0
            scores += WEIGHTS["negation_invented"] * (negates & (content == 0))
        return Matches(source, target, np.append(stored.entries, words.entries), scores)

    def _stored(self, phrase: Phrase) -> Matches:
        """Entries with the input's lexemes: the best with its very forms, and the commonest with others."""
        spans = _spans(len(phrase.keys))
        labels = variable_labels(phrase.analysis.roles, spans)
        similar_patterns, similar = self._base.with_lexemes(
            Hasher(phrase.analysis.lexemes).hash(spans, labels)
        )
        known, patterns = np.unique(similar_patterns, return_inverse=True)
        spans = spans[:, known]
        forms = Hasher(phrase.analysis.forms).hash(spans, labels[:, known])
        exact_patterns, exact = self._base.with_forms(forms)
        differs = self._base.forms[similar] != forms[patterns]
        patterns, entries = np.append(exact_patterns, patterns[differs]), np.append(exact, similar[differs])
        source = spans[:, patterns]
        example, target = self._base.bounds(entries)
        is_needless = np.bincount(exact_patterns, minlength=len(known))[patterns] > 0
        is_needless[: len(exact)] = False
        scores = self._base.scores[entries] + WEIGHTS.score(
            {"needless_abstraction": is_needless, **self._likeness(phrase, source, example)}
        )
        allowed = np.flatnonzero(~_swaps_arguments(phrase, source, target))
        return Matches(source[:, allowed], target[:, allowed], entries[allowed], scores[allowed])

    def _likeness(self, phrase: Phrase, source: Ints, example: Ints) -> dict[str, Longs]:
        """How the matched words, and their neighbours, compare with those of the example."""
        analysis, words = self._vocabulary.analysis, self._vocabulary.source.tokens
        places, is_word = word_places(source)
        forms = analysis.forms[words.take(word_places(example)[0], mode="clip")]
        differs = is_word & (forms != phrase.analysis.forms.take(places, mode="clip"))
        is_content = phrase.analysis.roles.take(places, mode="clip") == Role.CONTENT
        padded = np.append(phrase.words, -1)
        neighbours = words.take([example[START] - 1, example[END]], mode="clip")
        return {
            "other_content_forms": (differs & is_content).sum(axis=0),
            "other_function_forms": (differs & ~is_content).sum(axis=0),
            "same_context": (neighbours == padded[[source[START] - 1, source[END]]]).sum(axis=0),
            "same_boundary": (
                self._is_boundary[example[: END + 1]] & (source[: END + 1] == [[0], [len(phrase.keys)]])
            ).sum(axis=0),
        }

    def _words(self, phrase: Phrase) -> Matches:
        """For each token: itself, and what the lexicon offers, which may be to leave it out."""
        vocabulary = self._vocabulary
        rows = []
        for place, (key, word) in enumerate(zip(phrase.keys, phrase.words.tolist(), strict=True)):
            rows.append((place, vocabulary.target.ids.get(key, UNKNOWN), COPY, 1.0))
            if word != UNKNOWN and phrase.analysis.roles[place] != Role.PROTECTED:
                rows += [(place, target, WORD, share) for target, share in vocabulary.translations(word)]
        places, targets, entries, shares = (np.array(values) for values in zip(*rows, strict=True))
        is_omitted = (entries == WORD) & (targets == UNKNOWN)
        is_translated = (entries == WORD) & ~is_omitted
        roles = phrase.analysis.roles[places]
        scores = WEIGHTS.score(
            {
                "copy": (entries == COPY) & (roles != Role.PROTECTED),
                "word": is_translated,
                "word_likelihood": is_translated * np.log(shares),
                "omission": is_omitted,
                "omission_likelihood": is_omitted * np.log(shares),
                "omitted_content": is_omitted & (roles == Role.CONTENT),
            }
        )
        starts = vocabulary.first_word + targets
        source, target = (
            np.stack([places, *[places + 1] * 5]),
            np.stack([starts, *[starts + ~is_omitted] * 5]),
        )
        return Matches(source.astype(np.int32), target.astype(np.int32), entries.astype(np.int32), scores)


@cache
def _spans(length: int) -> Ints:
    """Every layout at every place of an input of this length; shape (6, patterns)."""
    placed = (layouts()[:, None, :] + np.arange(length, dtype=np.int32)[:, None]).reshape(
        -1, layouts().shape[1]
    )
    return np.ascontiguousarray(placed[placed[:, END] <= length].T)


def _swaps_arguments(phrase: Phrase, source: Ints, target: Ints) -> Flags:
    """Whether a template would move one `%s` past another, which would change the value that each is given."""
    positional = running_total(np.array([is_positional(key) for key in phrase.keys], np.int64))
    first, second = (
        positional[source[[FIRST_END, SECOND_END]]] > positional[source[[FIRST_START, SECOND_START]]]
    )
    swaps: Flags = first & second & is_swapped(target)
    return swaps
