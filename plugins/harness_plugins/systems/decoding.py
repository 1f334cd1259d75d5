"""What `marker`, `edgar` and `hybrid` do around their own search.

A source that train has gets its stored translation. Any other is decoded, without its markup, into candidates,
which a log-linear model ranks, and those are recased and detokenised.
"""

import json
import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from importlib.resources import files
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from harness.api import Alternative, Example, Pair, Segment, Tables, Translation
from harness_plugins.language.arrays import Doubles, Floats, ids_of
from harness_plugins.language.surface import Surface
from harness_plugins.language.tokens import is_word, normalise
from harness_plugins.systems.assembly import Assembler
lazy from harness_plugins.language.new_pairs import PairAligner
lazy from harness_plugins.systems.lessons import Lessons

MOST_ALTERNATIVES = 5
_CUTS = (frozenset(".!?。！？"), frozenset(";:；："), frozenset(",，、)"))
"""After what a long input is cut, best first."""


@dataclass(frozen=True)
class Candidate:
    keys: Sequence[str]
    score: float
    """Its log odds against the other candidates for the same text, up to a constant."""


@dataclass(frozen=True)
class Decoded:
    """A translation that is still in keys. Candidates are best first, and the other fields describe the best."""

    candidates: Sequence[Candidate]
    confidence: float = 1.0
    coverage: float = 1.0
    examples: Sequence[Example] = ()


_EMPTY = Decoded([Candidate((), 0.0)])


class NBest(NamedTuple):
    """The candidates for one segment, best first. `features` has the shape (candidates, weights)."""

    keys: Sequence[Sequence[str]]
    features: Floats


class Decoder(ABC):
    """`tables` holds `weights`, and those of `learn_stored` and `learn_surface`."""

    _lessons: Lessons | None = None

    def __init__(self, tables: Tables, alternatives: int = MOST_ALTERNATIVES) -> None:
        self.tables = tables
        self._alternatives = alternatives
        self._surface = Surface(tables)
        self._assembler = Assembler(
            tables, self._surface, alternatives, self._generate, self.is_exact_match, self.may_recall
        )

    @abstractmethod
    def decode(self, sources: Sequence[str]) -> Iterable[Decoded]:
        """Search for the translations of each source. None of them is blank."""

    def n_best(self, source: str, count: int) -> NBest | None:
        """The best candidates with their features, for fitting weights. None if one search cannot give any."""
        return None

    def is_exact_match(self, source: str) -> bool:
        """Whether train has the source, apart from its codes. Only then is a stored translation given."""
        return source in self._assembler.stored

    def may_recall(self, source: str, stored: str) -> bool:
        """Whether this stored translation will do as it is."""
        return True

    def plain(self, pairs: Iterable[Pair]) -> list[Pair]:
        """Without their markup, as `decode` and `n_best` want them."""
        return list(map(self._assembler.stripper.plain, pairs))

    @cached_property
    def aligner(self) -> PairAligner:
        return PairAligner(self.tables)

    def learn(self, corrections: Sequence[Pair]) -> None:
        """A reviewed file is mostly what train has already, and that teaches nothing."""
        stored = self._assembler.stored
        new = [pair for pair in corrections if not stored.prefers(pair)]
        plain = self.plain(new)
        stored.correct([*plain, *new])
        self._assembler.names.correct(plain)
        self._lessons = Lessons(plain, self.aligner) if new else None

    def translate(self, sources: Sequence[str | Segment]) -> list[Translation]:
        segments = [Segment(source) if isinstance(source, str) else source for source in sources]
        return self._assembler.translate(segments)

    def _generate(self, sources: Sequence[str]) -> list[Translation]:
        found = iter(self._taught([source for source in sources if source.strip()]))
        decoded = [next(found) if source.strip() else _EMPTY for source in sources]
        return self._render(sources, decoded)

    def _taught(self, sources: Sequence[str]) -> Iterator[Decoded]:
        """`decode`, with the phrases of any corrections."""
        for source, decoded in zip(sources, self.decode(sources), strict=True):
            best = decoded.candidates[0]
            keys, notes = self._lessons.apply(normalise(source), best.keys) if self._lessons else ((), ())
            if not notes:
                yield decoded
                continue
            words = [key for key in normalise(source) if is_word(key)]
            gained = sum(key in best.keys and key not in keys for key in words) / len(words)
            kept = [
                each for each in decoded.examples if not any(each.source == note.source for note in notes)
            ]
            yield replace(
                decoded,
                candidates=[replace(best, keys=keys), *decoded.candidates][: self._alternatives],
                coverage=min(1.0, decoded.coverage + gained),
                examples=[*kept, *notes],
            )

    def _render(self, sources: Sequence[str], decoded: Sequence[Decoded]) -> list[Translation]:
        texts = self._surface.render_all(sources, [[each.keys for each in one.candidates] for one in decoded])
        return list(map(_translation, decoded, texts, strict=True))


def _translation(decoded: Decoded, texts: Sequence[str]) -> Translation:
    """Of candidates that come out as the same text, only the best counts."""
    odds: dict[str, float] = {}
    for text, candidate in zip(texts, decoded.candidates, strict=True):
        odds.setdefault(text, math.exp(candidate.score - decoded.candidates[0].score))
    total = sum(odds.values())
    alternatives = tuple(Alternative(text, share / total) for text, share in odds.items())
    return Translation(texts[0], decoded.confidence, decoded.coverage, alternatives, tuple(decoded.examples))


def probability_of_best(candidates: Sequence[Candidate]) -> float:
    return 1 / sum(math.exp(candidate.score - candidates[0].score) for candidate in candidates)


def split_long(keys: Sequence[str], longest: int) -> Iterator[slice]:
    """Runs of at most `longest` keys, cut at punctuation where there is any. No keys give no run."""
    start = 0
    while len(keys) - start > longest:
        ends = range(start + longest, start + longest // 4, -1)
        end = next((end for marks in _CUTS for end in ends if keys[end - 1] in marks), ends[0])
        yield slice(start, end)
        start = end
    if keys:
        yield slice(start, len(keys))


type Substitutions = list[tuple[str, tuple[str, ...]]]
"""Each key of an input, and the keys to look up in its place."""


def explain_substitutions(substitutions: Substitutions) -> list[Example]:
    return [
        Example("compound" if parts[1:] else "other form", key, " + ".join(parts))
        for key, parts in substitutions
        if parts != (key,)
    ]


def join_parts(ranked: Sequence[Sequence[Candidate]], most: int) -> list[Candidate]:
    """The best candidate of each part in a row, then the same with the changes to one part that cost least."""
    changes = [
        (candidates[0].score - candidate.score, changed, candidate)
        for changed, candidates in enumerate(ranked)
        for candidate in candidates[1:]
    ]
    changes.sort(key=lambda change: change[0])
    joined, best = [], sum(candidates[0].score for candidates in ranked)
    for cost, changed, candidate in [(0.0, 0, ranked[0][0]), *changes][:most]:
        parts = [candidates[0] for candidates in ranked]
        parts[changed] = candidate
        joined.append(Candidate([key for part in parts for key in part.keys], best - cost))
    return joined


FeatureValues = Mapping[str, ArrayLike]
"""Under the name of each feature, its value for each of the things to score."""
Features = Mapping[str, float]
"""The same for one thing. A feature that is not named is 0."""


class Weights(dict[str, float]):
    """A log-linear model: a score is the sum of the features, each times the weight of its name."""

    @classmethod
    def built_in(cls, system: str) -> Self:
        """Those in the system's `weights.json`, which `python -m fitting` prints anew."""
        return cls(json.loads((files(__package__) / system / "weights.json").read_text(encoding="utf-8")))

    def scores(self, features: FeatureValues) -> Doubles:
        return sum((self[name] * np.asarray(values) for name, values in features.items()), np.zeros(1))

    def score(self, features: Features) -> float:
        return sum(self[name] * value for name, value in features.items())

    def vector(self, parts: Iterable[Features]) -> Floats:
        """The features of a candidate's parts, added up, in the order of the weights."""
        places = ids_of(self)
        total = np.zeros(len(self), np.float32)
        for part in parts:
            for name, value in part.items():
                total[places[name]] += value
        return total
