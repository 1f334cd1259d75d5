"""Putting pairs of tags around the translation of what they enclosed.

Every run of the translation's tokens gets a score, from a soft word alignment and from what is at its two edges.
Outer pairs choose first, and no two pairs side by side may overlap, so the nesting is always the source's.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple
from unicodedata import name as character_name

import numpy as np
from numpy.typing import ArrayLike

from harness.api import UNSPACED, Pair, Tables, find_codes, pattern, without_codes
from harness_plugins.language.arrays import Doubles, Flags
from harness_plugins.language.markup import QUOTES, STOPS, Enclosure, Layout, MarkupPart, unquoted
from harness_plugins.language.names import sort_of_tag
from harness_plugins.language.surface.batch import Partners
from harness_plugins.language.tokens import Kind, kind, tokenise

_WEIGHTS = {
    "linked_inside": 3.5,
    "linked_outside": -2.0,
    "unlinked_inside": -1.6,
    "unlinked_outside": 0.3,
    "uncovered": -1.8,
    "length": -3.0,
    "marks": -1.1,
    "stops": -2.6,
    "opens_alike": 1.5,
    "ends_alike": 1.1,
    "capital": 2.8,
    "mark_at_edge": -3.2,
    "same_neighbour": 2.1,
    "splits_word": -2.4,
    "at_space": 3.7,
    "edges": 0.5,
    "enclosed_before": 2.7,
}
"""Those under which translators' own choices were likeliest, in French, Polish and Japanese dev sets."""
_LONGEST = 250
"""Tokens. The work grows with the cube of this."""
_NO_LINK = 0.015
_JUMP_DECAY = 0.6
_ANY_JUMP = 0.03
_PRIOR_USES = 2
_MOST_PAIRS = 20_000
"""To learn from. A larger train is sampled evenly."""
_BEFORE, _FIRST, _LAST, _AFTER = range(4)


class _Text:
    """Tokens with their places among the characters."""

    def __init__(self, text: str) -> None:
        tokens = tokenise(text)
        self.keys, self.words, self.gaps = tokens.keys, tokens.words, tokens.gaps
        self.ends = list(
            accumulate(len(gap + word) for gap, word in zip(self.gaps, self.words, strict=False))
        )
        self.starts = [end - len(word) for end, word in zip(self.ends, self.words, strict=True)]

    def within(self, enclosure: Enclosure) -> range:
        """A token that is partly inside counts."""
        first = sum(end <= enclosure.start for end in self.ends)
        return range(first, sum(start < enclosure.end for start in self.starts))

    def spelt(self, tokens: range) -> str:
        return " ".join(self.keys[tokens.start : tokens.stop])

    def key(self, place: int) -> str:
        return self.keys[place] if 0 <= place < len(self.keys) else ""


def learn_placement(pairs: Sequence[Pair]) -> Tables:
    """From pairs with their tags: which keys stand at the edges of what is enclosed, and its translations."""
    uses, at_edges = Counter[str](), [Counter[str]() for _ in range(4)]
    enclosed: defaultdict[str, dict[str, None]] = defaultdict(dict)
    quotes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for pair in pairs[:: 1 + len(pairs) // _MOST_PAIRS]:
        sources = [
            (each.opening, text.spelt(tokens))
            for text, found in _tagged(pair.source)
            for each, tokens in found
        ]
        target, added = unquoted(pair.source, pair.target)
        if sources and QUOTES.isdisjoint(without_codes(pair.source)):
            for number, code in enumerate(find_codes(pair.target)):
                if code.role == "open":
                    quotes[sort_of_tag(code.text)][added.get(number, "")] += 1
        for text, found in _tagged(target):
            uses.update(text.keys)
            for enclosure, tokens in found:
                places = (tokens.start - 1, tokens.start, tokens.stop - 1, tokens.stop)
                for counts, place in zip(at_edges, places, strict=True):
                    counts[text.key(place)] += 1
                for opening, source in sources:
                    if opening == enclosure.opening:
                        enclosed[source][text.spelt(tokens)] = None
    rate = at_edges[_FIRST].total() / max(uses.total(), 1)
    edges = {
        key: [
            round(math.log((each[key] / rate + _PRIOR_USES) / (count + _PRIOR_USES)), 2) for each in at_edges
        ]
        for key, count in uses.items()
    }
    return {
        "surface_tag_quotes": {tag: own.most_common(1)[0][0] for tag, own in quotes.items()},
        "surface_edges": edges,
        "surface_enclosed": {key: list(own) for key, own in enclosed.items()},
    }


def _tagged(text: str) -> Iterable[tuple[_Text, list[tuple[Enclosure, range]]]]:
    """The parts that have a pair around less than all of them."""
    for part in Layout(text).parts:
        if inner := [each for each in part.enclosures if not _is_whole(each, part)]:
            tokens = _Text(part.text)
            yield tokens, [(each, tokens.within(each)) for each in inner]


def _is_whole(enclosure: Enclosure, part: MarkupPart) -> bool:
    return enclosure.start == 0 and enclosure.end >= len(part.text)


class Placed(NamedTuple):
    text: str
    fit: float = 0.0
    """How well the tags suit the text, against other translations of the same source."""
    leak: float = 0.0
    """For the worst pair, how much is on the wrong side of it: the decoder has mixed words from both."""


@dataclass(frozen=True)
class Placer:
    partners: Partners
    edges: Mapping[str, Sequence[float]]
    enclosed: Mapping[str, Sequence[str]]
    quotes: Mapping[str, str]
    """Those that train's translators put around each sort of pair, if any."""

    def place(self, part: MarkupPart, translation: str) -> Placed | None:
        """The translation of the part's text, with its tags. None if there is no room for them."""
        # Pairs around all of it open first, and need no search.
        outer = [each for each in part.enclosures if _is_whole(each, part)]
        pairs, fit, leak = dict(list(enumerate(part.enclosures))[len(outer) :]), 0.0, 0.0
        if pairs:
            source, target = _Text(part.text), _Text(translation)
            if not all(0 < len(side.keys) <= _LONGEST for side in (source, target)):
                return None
            runs = _Runs(self, source, target)
            scores = {number: runs.scores(source.within(each)) for number, each in pairs.items()}
            chosen = _chosen(pairs, scores)
            if chosen is None:
                return None
            for number, (first, last) in chosen.items():
                if QUOTES.isdisjoint(target.keys[max(first - 1, 0) : last + 2]):
                    pairs[number] = self._quoted(pairs[number])
            translation = _written(translation, target, pairs, chosen)
            fit = sum(float(scores[number][run]) for number, run in chosen.items())
            leak = max(runs.leak(source.within(pairs[number]), *run) for number, run in chosen.items())
        for each in reversed(outer):
            translation = each.opening + translation + each.closing
        return Placed(translation, fit, leak)

    def _quoted(self, pair: Enclosure) -> Enclosure:
        marks = self.quotes.get(sort_of_tag(pair.opening), "")
        return replace(pair, opening=marks[:1] + pair.opening, closing=pair.closing + marks[1:])


def _chosen(
    pairs: Mapping[int, Enclosure], scores: Mapping[int, Doubles]
) -> dict[int, tuple[int, int]] | None:
    """Each pair's first and last token. Of pairs side by side, the surest chooses first."""
    children = defaultdict(list)
    for number, pair in pairs.items():
        children[pair.parent].append(number)
    chosen: dict[int, tuple[int, int]] = {}
    for parent, waiting in children.items():
        free = np.zeros_like(scores[waiting[0]])
        if parent is not None and parent in chosen:
            free[: chosen[parent][0]] = free[:, chosen[parent][1] + 1 :] = -np.inf
        for number in sorted(waiting, key=lambda number: np.exp(scores[number] - scores[number].max()).sum()):
            allowed = scores[number] + free
            first, last = divmod(int(allowed.argmax()), len(allowed))
            if allowed[first, last] == -np.inf:
                return None
            chosen[number] = first, last
            free[: last + 1, first:] = -np.inf
    return chosen


def _written(
    text: str, tokens: _Text, pairs: Mapping[int, Enclosure], chosen: Mapping[int, tuple[int, int]]
) -> str:
    tags = [(tokens.starts[first], 1, number, pairs[number].opening) for number, (first, _) in chosen.items()]
    tags += [(tokens.ends[last], 0, -number, pairs[number].closing) for number, (_, last) in chosen.items()]
    for place, _, _, tag in sorted(tags, reverse=True):
        text = text[:place] + tag + text[place:]
    return text


class _Runs:
    """The runs of a translation's tokens. Arrays have the shape (first token, last token), or broadcast to it."""

    def __init__(self, placer: Placer, source: _Text, target: _Text) -> None:
        self._placer, self._source, self._target = placer, source, target
        size = len(target.keys)
        self.backwards = np.where(np.tri(size, k=-1, dtype=bool), -np.inf, 0.0)
        partners = (placer.partners.get(key, {}) for key in target.keys)
        strengths = np.array(
            [
                [1.0 if other == key else own.get(other, 0.0) for other in source.keys]
                for key, own in zip(target.keys, partners, strict=True)
            ]
        )
        self._links = _posteriors(strengths + _NO_LINK)
        self._evident = self._links * strengths / (strengths + _NO_LINK)
        self._is_mark = np.array([kind(key) is Kind.PUNCTUATION for key in target.keys])
        self._lengths = np.maximum(np.array(target.ends) - np.array(target.starts)[:, None], 1)

    @cached_property
    def _shared(self) -> dict[str, ArrayLike]:
        """The features that are the same whatever was enclosed."""
        target = self._target
        edges = np.array([self._placer.edges.get(key, (0, 0, 0, 0)) for key in ("", *target.keys, "")])
        joined = [
            not gap and _script(left[-1]) == _script(right[0]) != ""
            for left, gap, right in zip(target.words, target.gaps[1:], target.words[1:], strict=False)
        ]
        splits = np.array([0, *joined, 0])
        # Where words have no spaces, one that is there sets off a name.
        is_unspaced = np.array([bool(pattern(UNSPACED).match(key)) for key in target.keys])
        is_spaced = np.array([bool(gap) for gap in target.gaps[1:-1]], bool)
        set_off = np.array([0.0, *(is_spaced & (is_unspaced[:-1] | is_unspaced[1:])), 0.0])
        return {
            "edges": (edges[:-2, _BEFORE] + edges[1:-1, _FIRST])[:, None]
            + edges[1:-1, _LAST]
            + edges[2:, _AFTER],
            "splits_word": splits[:-1, None] + splits[1:],
            "at_space": set_off[:-1, None] + set_off[1:],
        }

    def scores(self, inside: range) -> Doubles:
        """Given which of the source's tokens were enclosed."""
        weighted = (_WEIGHTS[name] * np.asarray(values) for name, values in self.features(inside).items())
        return sum(weighted, self.backwards)

    def leak(self, inside: range, first: int, last: int) -> float:
        """The words on the wrong side of a run's edges. Each counts for less where the run is long."""
        linked = self._evident[:, inside.start : inside.stop].sum(1)
        within = np.zeros(len(linked), bool)
        within[first : last + 1] = True
        wrong = np.where(within, self._evident.sum(1) - linked, linked)[~self._is_mark]
        return float(wrong[wrong > 0.5].sum() / within.sum() ** 0.5)

    def features(self, inside: range) -> dict[str, ArrayLike]:
        source, target = self._source, self._target
        first, last = min(inside.start, len(source.keys) - 1), max(inside.stop - 1, 0)
        span = slice(inside.start, inside.stop)
        linked, share = self._evident[:, span].sum(1), self._links[:, span].sum(1)
        elsewhere = self._evident.sum(1) - linked
        expected = max(source.ends[last] - source.starts[first], 1) * target.ends[-1] / source.ends[-1]
        places, keys = np.arange(len(target.keys)), np.array(["", *target.keys, ""])
        has_capital = source.words[first][0].isupper()
        is_marked = [kind(source.keys[place]) is Kind.PUNCTUATION for place in (first, last)]
        return {
            **self._shared,
            "linked_inside": _sums(linked),
            "linked_outside": _sums(elsewhere),
            "unlinked_inside": _sums(share - linked),
            "unlinked_outside": _sums(1 - share - elsewhere),
            "length": np.abs(np.log((self._lengths + 2) / (expected + 2))),
            "marks": np.abs(
                _sums(self._is_mark) - sum(kind(key) is Kind.PUNCTUATION for key in source.keys[span])
            ),
            "stops": np.abs(
                _sums(np.isin(keys[1:-1], STOPS)) - sum(key in STOPS for key in source.keys[span])
            ),
            "uncovered": np.abs(_sums(share) * len(source.keys) / len(target.keys) - len(inside)) ** 0.5,
            "opens_alike": (places == 0)[:, None] * (1.0 if first == 0 else -0.5),
            "ends_alike": (places == places[-1]) * (1.0 if last == len(source.keys) - 1 else -0.5),
            "capital": np.array([[has_capital and word[0].isupper()] for word in target.words], float),
            "mark_at_edge": (self._is_mark != is_marked[0])[:, None] * 1.0 + (self._is_mark != is_marked[1]),
            "same_neighbour": (keys[:-2] == source.key(first - 1))[:, None] * 1.0
            + (keys[2:] == source.key(last + 1)),
            "enclosed_before": self._found(self._placer.enclosed.get(source.spelt(inside), ())),
        }

    def _found(self, translations: Iterable[str]) -> Doubles:
        keys, found = self._target.keys, np.zeros_like(self.backwards)
        for wanted in (tuple(translation.split()) for translation in translations):
            for first, key in enumerate(keys):
                if wanted[:1] == (key,) and keys[first : first + len(wanted)] == wanted:
                    found[first, first + len(wanted) - 1] = 1
        return found


def _sums(values: Doubles | Flags) -> Doubles:
    totals = np.cumsum(values, dtype=np.float64)
    return totals - (totals - values)[:, None]


def _posteriors(emissions: Doubles) -> Doubles:
    """For each target token, how likely each source token is to be its origin, by an HMM that favours short jumps."""
    jumps, forward = _jumps(emissions.shape[1]), np.empty_like(emissions)
    state = np.ones(len(jumps))
    for place, emission in enumerate(emissions):
        state = state * emission
        forward[place] = state = state / state.sum()
        state = state @ jumps
    state = np.ones(len(jumps))
    for place in range(len(emissions) - 1, 0, -1):
        state = jumps @ (state * emissions[place])
        forward[place - 1] *= (state := state / state.sum())
    posteriors: Doubles = forward / forward.sum(1, keepdims=True)
    return posteriors


@lru_cache(maxsize=64)
def _jumps(size: int) -> Doubles:
    places = np.arange(size)
    odds: Doubles = _JUMP_DECAY ** np.abs(places - places[:, None] - 0.6) + _ANY_JUMP
    return odds / odds.sum(1, keepdims=True)


@lru_cache(maxsize=8192)
def _script(character: str) -> str:
    """Where words have no spaces, a change from kanji to kana is the best sign that one ends."""
    return character_name(character, "").replace("-", " ").partition(" ")[0] if character.isalpha() else ""
