"""Signs that one judge has come in under two names, or two judges under one."""

from collections import defaultdict
from collections.abc import Iterator

from harness.human.criteria import name_key
from harness.human.judgements import Judgements, Ratings

_LEAST_RATINGS = 20
_SAME_PERSON = 0.95
"""A new judge who repeats this share of another's scores is probably that one."""
_ANOTHER_PERSON = 0.6
"""A sheet that keeps less than this share of a judge's scores is probably no correction."""


def identity_warnings(ratings: Ratings, stored: Judgements) -> Iterator[str]:
    known = {name_key(judge): judge for judge in stored.judges}
    for (judge, earlier), equal in _agreements(ratings, stored).items():
        if len(equal) < _LEAST_RATINGS:
            continue
        share, namesake = sum(equal) / len(equal), known.get(name_key(judge))
        if namesake is None and share >= _SAME_PERSON:
            yield (
                f"{judge} gives the scores that {earlier} gave ({sum(equal):,} of {len(equal):,}); if they are "
                f"one person, count them once with: harness human remove RUN --judge '{earlier}'"
            )
        elif namesake == earlier and share < _ANOTHER_PERSON:
            yield (
                f"this changes {equal.count(False):,} of {len(equal):,} ratings by {earlier}; if they are "
                "someone else's, undo it with 'harness human restore' and import with --judge NAME"
            )


def _agreements(ratings: Ratings, stored: Judgements) -> dict[tuple[str, str], list[bool]]:
    """For an incoming judge and a stored one, whether they agree on each item that both rate."""
    earlier = defaultdict(list)
    for key, rating in stored.ratings.items():
        earlier[key[1:]].append((key.judge, rating.score))
    agreements = defaultdict(list)
    for key, rating in ratings.items():
        for judge, score in earlier.get(key[1:], ()):
            agreements[key.judge, judge].append(score == rating.score)
    return agreements
