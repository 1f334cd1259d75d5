"""The lexical equivalences that chunk alignment goes by, from the word alignment or from a dictionary."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    Longs,
    ranges,
)
from harness_plugins.language.hashing import Spans, code, combine
from harness_plugins.language.lexemes import lexeme
from harness_plugins.language.links import Links
from harness_plugins.language.tokens import is_word
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.chunks import CONTENT

_LONGEST_SENTENCE = 200
"""In tokens. A longer pair is stored whole, but not taken apart."""
_COGNATE_LETTERS = 4
_SEEN_ONCE = 0.5
_LEAST_DICE = 0.25
_LEAST_SHARE = 0.4
_MOST_EXTENSIONS = 2
_LEAST_SURE = 0.3


@dataclass(frozen=True)
class Equivalences:
    links: Links
    trust: Doubles
    """From 0 to 1, for each link."""
    is_informed: Flags
    """Whether a pair has enough sure links for its other links, and its gaps, to mean something."""


def find_equivalences(links: Links, source: Text, target: Text, *, guess: bool) -> Equivalences:
    """A link is sure if its words are cognates, or are linked in another sentence too.

    Any other was found by elimination, which is worth nothing in a pair where little is sure, as in a corpus
    of a few lines. There only the links between content words are kept, as a last resort for the dictionary.
    """
    links = _completed(_without_stray_markers(links, source, target), source, target, guess)
    for _ in range(_MOST_EXTENSIONS * guess):
        links = _extended(_extended(links, source, target).reversed(), target, source).reversed()
    words, target_words = source.tokens[links.sources], target.tokens[links.targets]
    pairs, size = source.sentences[links.sources], len(source.starts) - 1
    sentences = Spans(source.tokens).digests(source.starts[:-1], source.starts[1:])[pairs]
    _, firsts, couples = np.unique(combine(words, target_words), return_index=True, return_inverse=True)
    is_sure = np.bincount(couples, sentences != sentences[firsts[couples]])[couples] > 0
    is_sure |= _are_cognates(links, source, target)
    is_informed = np.bincount(pairs, is_sure, size) > _LEAST_SURE * np.diff(source.starts)
    trust = np.where(is_sure, 1.0, _SEEN_ONCE * is_informed[pairs])
    kept = (trust > 0) | are_content(links, source, target)
    return Equivalences(links.where(kept), trust[kept], is_informed)


def dictionary_links(
    dictionary: Mapping[int, Sequence[str]], source: Text, target: Text, language: str
) -> Links:
    """Link each source word to the nearest target word that has a lexeme of its entry in the dictionary."""
    meanings = {
        word: {lexeme(key, language) for key in keys if is_word(key)} for word, keys in dictionary.items()
    }
    lexemes = [lexeme(word, language) for word in target.words]
    source_tokens, target_tokens = source.tokens.tolist(), target.tokens.tolist()
    links = []
    for pair in np.flatnonzero(short_pairs(source, target)).tolist():
        sources, targets = range(*source.starts[pair : pair + 2]), range(*target.starts[pair : pair + 2])
        places: dict[str, list[int]] = {}
        for place in targets:
            places.setdefault(lexemes[target_tokens[place]], []).append(place)
        for place in sources:
            word = source_tokens[place]
            expected = targets.start + (place - sources.start) * len(targets) // len(sources)
            for meaning in places.keys() & meanings.get(word, {source.words[word]}):
                links.append((place, min((abs(other - expected), other) for other in places[meaning])[1]))
    return Links(*np.array(sorted(links), np.int32).reshape(-1, 2).T.copy())


def short_pairs(source: Text, target: Text) -> Flags:
    return np.maximum(np.diff(source.starts), np.diff(target.starts)) <= _LONGEST_SENTENCE


def are_content(links: Links, source: Text, target: Text) -> Flags:
    both: Flags = (source.roles[links.sources] == CONTENT) & (target.roles[links.targets] == CONTENT)
    return both


def _without_stray_markers(links: Links, source: Text, target: Text) -> Links:
    """Drop the link between a function word and a content word that has a content word to stand for it.

    The "de" of "zone de texte" is then a marker that the source lacks, not part of the translation of "text".
    A negation is never stray: "invalid" is "non valide".
    """
    both = are_content(links, source, target)
    source_served = np.bincount(links.sources[both], minlength=len(source)) > 0
    target_served = np.bincount(links.targets[both], minlength=len(target)) > 0
    negates = source.negates[links.sources] | target.negates[links.targets]
    return links.where(both | negates | ~(source_served[links.sources] | target_served[links.targets]))


def _completed(links: Links, source: Text, target: Text, guess: bool) -> Links:
    """Link the content words left over: cognates and, with `guess`, those often left over together."""
    free = []
    for text, linked in ((source, links.sources), (target, links.targets)):
        is_free = (text.roles == CONTENT) & short_pairs(source, target)[text.sentences]
        is_free[linked] = False
        free.append(np.flatnonzero(is_free).astype(np.int32))
    bounds = np.searchsorted(free[1], target.starts)
    pairs = source.sentences[free[0]]
    others, owns = ranges(bounds[pairs], bounds[pairs + 1])
    possible = Links(free[0][owns], free[1][others])
    words, target_words = source.tokens[possible.sources], target.tokens[possible.targets]
    _, couples, together = np.unique(combine(words, target_words), return_inverse=True, return_counts=True)
    apart = np.bincount(source.tokens[free[0]])[words] + np.bincount(target.tokens[free[1]])[target_words]
    scores = guess * 2 * together[couples] / apart + _are_cognates(possible, source, target)
    best = _is_sole_best(owns, scores) & _is_sole_best(others, scores) & (scores >= _LEAST_DICE)
    return links + possible.where(best)


def _extended(links: Links, source: Text, target: Text) -> Links:
    """Give a content word or negation that is left over to its neighbour's partner, if that mostly has it there.

    So "invalid", linked to "valide", also gets "non".
    """
    is_free = (target.roles == CONTENT) | target.negates
    is_free[links.targets] = False
    anchors = links.where(are_content(links, source, target))
    places = np.concatenate([anchors.targets - 1, anchors.targets + 1])
    beside = Links(np.tile(anchors.sources, 2), places)
    beside = beside.where(target.near(is_free.astype(np.int32), np.tile(anchors.targets, 2), places, 0) == 1)
    words = source.tokens[beside.sources]
    _, couples, together = np.unique(
        combine(words, target.tokens[beside.targets]), return_inverse=True, return_counts=True
    )
    shares = together[couples] / np.bincount(source.tokens)[words]
    return links + beside.where(_is_sole_best(beside.targets, shares) & (shares >= _LEAST_SHARE))


def _is_sole_best(groups: Ints, scores: Doubles) -> Flags:
    highest = np.zeros(groups.max(initial=0) + 1)
    np.maximum.at(highest, groups, scores)
    is_best = scores == highest[groups]
    sole: Flags = is_best & (np.bincount(groups, is_best)[groups] == 1)
    return sole


def _are_cognates(links: Links, source: Text, target: Text) -> Flags:
    beginnings = _beginnings(source)[source.tokens[links.sources]]
    alike: Flags = beginnings == _beginnings(target)[target.tokens[links.targets]]
    return alike & are_content(links, source, target)


def _beginnings(text: Text) -> Longs:
    """A number for the first letters of each word, without their accents."""
    return np.array([_beginning(word[:_COGNATE_LETTERS]) for word in text.words])


@lru_cache(maxsize=1 << 16)
def _beginning(letters: str) -> int:
    plain = "".join(part for part in unicodedata.normalize("NFD", letters) if not unicodedata.combining(part))
    return code(plain)
