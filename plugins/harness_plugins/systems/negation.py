"""Counting the negations that a translation loses or adds, so that a search can avoid them.

The host's lists call a word such as "unsigned" or "only" implicit, as its translation may do without a negator.
Train settles it: where the other side nearly always negates, the word is as binding as "not"; where it seldom does,
the word is no negator at all.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby, pairwise

from harness.api import Host, NegationCheck, Negators, Polarity, Tables, Training, is_unspaced
from harness_plugins.language.bitext import Bitext, BitextSide, learn_bitext
from harness_plugins.language.tokens import is_protected, is_word

_MOST_PAIRS = 10_000
_BINDING_SHARE = 0.85
_IDLE_SHARE = 0.15
_LEAST_TO_BIND, _LEAST_TO_BE_IDLE = 3, 5
_LIMITS = ("at most", "at least", "up to", "or less", "or fewer", "maximum of", "minimum of")
"""Many languages say these with a negator, and to take it out would reverse the limit."""
_CACHED_WORDS = 1 << 16
_CONTRACTION = re.compile(r"(?i)\b([a-z]+)n['’]t\b")
_STEMS = {"ca": "can", "wo": "will", "sha": "shall", "ai": "is"}
_CLAUSE_ENDS = frozenset(".:;!?。：；！？؟")


def learn_negation(training: Training, host: Host) -> Tables:
    """A shared learner, for `NegationGuard`."""
    languages, bitext = training.languages, Bitext(host.shared(learn_bitext))
    check, step = NegationCheck.learn(languages, training.train), 1 + len(bitext) // _MOST_PAIRS
    spacing = [is_unspaced(languages.source), is_unspaced(languages.target)]
    sources = list(_negating_words(bitext.source, step, check.source, spacing[0]))
    targets = list(_negating_words(bitext.target, step, check.target, spacing[1]))
    source_lists, target_lists = check.as_data()
    # The target gets no excuses: a negator too many there is clumsy at worst, and one too few reverses the sense.
    excuses = [] if spacing[0] else _excuses(bitext.source, step, sources, targets)
    return {
        "negation": [
            [source_lists, spacing[0], _settled(bitext.source, sources, targets, check.source), excuses],
            [target_lists, spacing[1], _settled(bitext.target, targets, sources, check.target), []],
        ],
        "negation_particle": _particle(bitext.target, step, targets, check.target),
    }


def _particle(side: BitextSide, step: int, negating: Sequence[set[str]], negators: Negators) -> Tables:
    """The word that most often negates by itself, as "nie" does; and how often it comes just before each other."""
    alone = Counter(word for words in negating if len(words) == 1 for word in words)
    particle = max(filter(negators.lists["explicit"].__contains__, alone), key=alone.__getitem__, default="")
    followers = Counter[int]()
    for start, end, words in zip(side.starts[:-1:step], side.starts[1::step], negating, strict=True):
        if particle and words == {particle}:
            bigrams = pairwise(side.tokens[start:end].tolist())
            followers.update(after for word, after in bigrams if side.words[word] == particle)
    shares = {
        side.words[word]: step * count / (int(side.counts[word]) + 1) for word, count in followers.items()
    }
    return {"word": particle, "before": {word: share for word, share in shares.items() if is_word(word)}}


def without_contractions(text: str) -> str:
    """English `isn't` as `is not`, of which train has far more examples."""
    return _CONTRACTION.sub(lambda found: f"{_STEMS.get(found[1].lower(), found[1])} not", text)


def with_negators(tables: Tables, *added: Iterable[str]) -> Tables:
    """Those of `learn_negation`, with more explicit negators of the source and of the target."""
    return {
        **tables,
        "negation": [
            [{**lists, "explicit": [*lists["explicit"], *sorted(words)]}, *rest]
            for (lists, *rest), words in zip(tables["negation"], added, strict=True)
        ],
    }


def _negating_words(side: BitextSide, step: int, negators: Negators, unspaced: bool) -> Iterator[set[str]]:
    """Of every so many sentences. In a script without spaces, a whole sentence counts as a word."""
    tokens, words = side.tokens.tolist(), side.words
    listed = {at for at, word in enumerate(() if unspaced else words) if _listed(word, negators)}
    for start, end in list(pairwise(side.starts.tolist()))[::step]:
        if not unspaced:
            yield {words[token] for token in listed.intersection(tokens[start:end])}
        else:
            text = _run_together(words[token] for token in tokens[start:end])
            yield {""} if negators.of_text(text) else set()


def _listed(key: str, negators: Negators) -> Polarity:
    """`--no-cache` negates nothing."""
    level = negators.of_token(key)
    return level if level and is_word(key) else Polarity.NONE


def _run_together(keys: Iterable[str]) -> str:
    return "".join([" " if is_protected(key) else key for key in keys])


def _settled(
    side: BitextSide, texts: Sequence[set[str]], others: Sequence[set[str]], negators: Negators
) -> dict[str, int]:
    """The level of each implicit negator that is not binding, from the pairs in which it is the only one."""
    seen, matched = Counter[str](), Counter[str]()
    for own, other in zip(texts, others, strict=True):
        if len(own) == 1:
            seen.update(own)
            matched.update(own if other else ())
    settled = {}
    for word in sorted(set[str]().union(*texts)):
        count, is_prefixed = seen[word], word[2:] in side.ids or word[3:] in side.ids
        binds = matched[word] >= _BINDING_SHARE * count and (count >= _LEAST_TO_BIND or is_prefixed)
        if not binds and negators.of_token(word) is Polarity.IMPLICIT:
            settled[word] = int(count < _LEAST_TO_BE_IDLE or matched[word] > _IDLE_SHARE * count)
    return settled


def _excuses(side: BitextSide, step: int, texts: Sequence[set[str]], others: Sequence[set[str]]) -> list[str]:
    """Pairs of words with no negator whose translations nearly always have one: "at most" is "не більше"."""
    tokens, spans = side.tokens.tolist(), list(pairwise(side.starts.tolist()))[::step]
    plain = [
        (tokens[start:end], other)
        for (start, end), own, other in zip(spans, texts, others, strict=True)
        if not own
    ]
    matched = Counter(bigram for text, other in plain if other for bigram in set(pairwise(text)))
    likely = {bigram for bigram, count in matched.items() if count >= _LEAST_TO_BIND}
    seen = Counter(bigram for text, _ in plain for bigram in likely.intersection(pairwise(text)))
    bigrams = (
        [side.words[word] for word in bigram]
        for bigram in likely
        if matched[bigram] >= _BINDING_SHARE * seen[bigram]
    )
    return sorted(" ".join(words) for words in bigrams if all(map(is_word, words)))


class _NegatingTokens:
    """One language. Its levels are those of `Polarity`, and EXPLICIT is whatever binds."""

    def __init__(
        self, negators: Negators, unspaced: bool, settled: Mapping[str, int], excuses: Iterable[str]
    ) -> None:
        self._excuses = {tuple(words.split()) for words in (*excuses, *_LIMITS)}
        self._negators, self._is_unspaced, self._settled = negators, unspaced, settled
        self.of_word = lru_cache(_CACHED_WORDS)(self._of_word)

    def _of_word(self, key: str) -> int:
        level = _listed(key, self._negators)
        return self._settled.get(key, Polarity.EXPLICIT) if level and not self._is_unspaced else level

    def binding(self, words: Iterable[str]) -> list[str]:
        return sorted(word for word in words if self.of_word(word) == Polarity.EXPLICIT)

    def level(self, keys: Iterable[str]) -> int:
        if self._is_unspaced:
            return self._negators.of_text(_run_together(keys))
        return max(map(self.of_word, keys), default=Polarity.NONE)

    def excuses(self, keys: Sequence[str]) -> int:
        """How many negators the other side may have, beyond those that answer this side's own."""
        return not self._excuses.isdisjoint(pairwise(keys))

    def without_idioms(self, keys: Sequence[str]) -> Sequence[str]:
        return Negators.without_idioms(" ".join(keys)).split()

    def count(self, keys: Sequence[str], least: Polarity) -> tuple[int, int]:
        """How many negators the lists call explicit, and how many implicit."""
        if self._is_unspaced:
            return self._negators.count([_run_together(keys)])
        return self._negators.count(key for key in keys if self.of_word(key) >= least)

    def is_stranded(self, keys: Sequence[str], others: Sequence[str]) -> bool:
        """Whether the others have one of these explicit negators, and not as quoted: `NOT NULL`, `no-cache`."""
        shared = set(pairwise(keys)).intersection(pairwise(others))
        quoted = {key for pair in shared if not any(map(is_protected, pair)) for key in pair}
        copied = set(keys).intersection(others) - quoted
        return not self._is_unspaced and any(
            _listed(key, self._negators) is Polarity.EXPLICIT for key in copied
        )

    def without_particles(self, keys: Sequence[str]) -> list[str]:
        """Without the words that only negate, such as "nie", "ne" and "pas"."""
        listed = {*self._negators.lists["explicit"], *self._negators.lists["implicit"]}
        return [key for key in keys if key not in listed or self.of_word(key) < Polarity.EXPLICIT]

    def clauses(self, keys: Iterable[str], least: Polarity) -> int:
        """How many negate. Words are not counted, as "ne ... pas" is one negation."""
        return sum(self.level(clause) >= least for _, clause in groupby(keys, _CLAUSE_ENDS.__contains__))


class NegationGuard:
    """Takes the keys of a source and of its translation, whole or in fragments.

    It finds nothing unless it knows negators of both languages.
    """

    def __init__(self, tables: Tables) -> None:
        sides, self._particle = tables["negation"], tables["negation_particle"]
        check = NegationCheck.from_data([lists for lists, *_ in sides])
        self.source, self.target = (
            _NegatingTokens(negators if check else Negators({}), *learnt)
            for negators, (_, *learnt) in zip((check.source, check.target), sides, strict=True)
        )

    def lost(self, source: Sequence[str], target: Sequence[str]) -> float:
        """A "not" that is left untranslated is better than none, and counts half."""
        if self.source.level(source) < Polarity.EXPLICIT:
            return 0
        unmatched = _unmatched(self.source, source, self.target, target)
        return unmatched or self.source.is_stranded(source, target) * (not self.target.level(target)) / 2

    def negated(self, source: Sequence[str], target: Sequence[str]) -> tuple[list[str], float]:
        """The target with the usual negator where train most often has it, and the share of times that it does."""
        keys = [key for key in target if key not in source or self.source.of_word(key) < Polarity.EXPLICIT]
        shares = [self._particle["before"].get(key, 0.0) for key in keys]
        # For a word such as "unsigned", the negator would have to go with that word's own translation.
        is_explicit = self.source.count(source, Polarity.EXPLICIT)[0] > 0
        if share := max(shares, default=0.0) * is_explicit:
            keys.insert(shares.index(share), self._particle["word"])
        return keys, share

    def changes(self, source: Sequence[str], target: Sequence[str]) -> float:
        return self.lost(source, target) + self.added(source, target)

    def added(self, source: Sequence[str], target: Sequence[str]) -> float:
        if self.target.level(target) < Polarity.EXPLICIT:
            return 0
        return _unmatched(self.target, target, self.source, source)


def _unmatched(
    side: _NegatingTokens, keys: Sequence[str], other_side: _NegatingTokens, others: Sequence[str]
) -> float:
    # A word that is left as it is keeps its meaning.
    own = [key for key in side.without_idioms(keys) if key in _CLAUSE_ENDS or key not in others]
    excused = other_side.excuses(others)
    answered = other_side.clauses(others, Polarity.IMPLICIT) + excused
    if missing := max(0, side.clauses(own, Polarity.EXPLICIT) - answered):
        return missing
    # "Nie jest nieprawidłowa" has no counterpart for one of its two negations in "is invalid".
    explicit, implicit = side.count(own, Polarity.EXPLICIT)
    if not (explicit and implicit):
        return 0
    other_explicit, other_implicit = other_side.count(others, Polarity.IMPLICIT)
    return not other_explicit and other_implicit + excused <= implicit
