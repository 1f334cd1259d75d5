"""What the generating systems do around their own search: reuse a stored sentence, cut long input, and
write their candidates out as ranked alternatives."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from harness.api import Alternative, Example, Translation
from harness_plugins.language.surface import Surface

MOST_ALTERNATIVES = 5
_CUTS = (frozenset(".!?。！？"), frozenset(";:；："), frozenset(",，、)"))
"""After what a long input is cut, best first."""


@dataclass(frozen=True)
class Candidate:
    keys: Sequence[str]
    score: float
    """Its log odds against the other candidates for the same text, up to a constant."""


@dataclass(frozen=True)
class Draft:
    """A translation that is still in keys. Candidates are best first, and the other fields describe the best."""

    candidates: Sequence[Candidate]
    confidence: float = 1.0
    coverage: float = 1.0
    examples: Sequence[Example] = ()


BLANK = Draft([Candidate((), 0.0)])
"""For a source with no tokens."""


def probability_of_best(candidates: Sequence[Candidate]) -> float:
    return 1 / sum(math.exp(candidate.score - candidates[0].score) for candidate in candidates)


def recall(source: str, stored: Sequence[tuple[str, int]], most: int = MOST_ALTERNATIVES) -> Translation:
    """For a source that train has. `stored` is its entry in `ranked_translations`."""
    total = sum(count for _, count in stored)
    text, count = stored[0]
    return Translation(
        text,
        confidence=1.0,
        coverage=1.0,
        alternatives=tuple(Alternative(other, times / total) for other, times in stored[:most]),
        examples=(Example("sentence", source, text, f"{count} of {total}"),),
    )


def translate_all(
    sources: Sequence[str],
    recalled: Mapping[str, Translation],
    draft: Callable[[Sequence[str]], Sequence[Draft]],
    surface: Surface,
) -> list[Translation]:
    """Each source that is not among the `recalled` is drafted once, and written out."""
    new = [source for source in dict.fromkeys(sources) if source not in recalled]
    drafts = draft(new)
    texts = surface.render_all(new, [[candidate.keys for candidate in each.candidates] for each in drafts])
    made = {**recalled, **dict(zip(new, map(_finish, drafts, texts, strict=True), strict=True))}
    return [made[source] for source in sources]


def _finish(draft: Draft, texts: Sequence[str]) -> Translation:
    """Of candidates that come out as the same text, only the best counts."""
    odds: dict[str, float] = {}
    for text, candidate in zip(texts, draft.candidates, strict=True):
        odds.setdefault(text, math.exp(candidate.score - draft.candidates[0].score))
    total = sum(odds.values())
    alternatives = tuple(Alternative(text, share / total) for text, share in odds.items())
    return Translation(texts[0], draft.confidence, draft.coverage, alternatives, tuple(draft.examples))


def stretches(keys: Sequence[str], longest: int) -> Iterator[slice]:
    """Runs of at most `longest` keys, cut at punctuation where there is any. No keys give no run."""
    start = 0
    while len(keys) - start > longest:
        ends = range(start + longest, start + longest // 4, -1)
        end = next((end for marks in _CUTS for end in ends if keys[end - 1] in marks), ends[0])
        yield slice(start, end)
        start = end
    if keys:
        yield slice(start, len(keys))


def join_stretches(ranked: Sequence[Sequence[Candidate]], most: int) -> list[Candidate]:
    """The best of every stretch in a row, then the same with the changes to one stretch that cost least."""
    changes = [
        (candidates[0].score - candidate.score, changed, candidate)
        for changed, candidates in enumerate(ranked)
        for candidate in candidates[1:]
    ]
    changes.sort(key=lambda change: change[0])
    joined = []
    for cost, changed, candidate in [(0.0, 0, ranked[0][0]), *changes][:most]:
        parts = [candidates[0] for candidates in ranked]
        parts[changed] = candidate
        joined.append(Candidate([key for part in parts for key in part.keys], -cost))
    return joined
