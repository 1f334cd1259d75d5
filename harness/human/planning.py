"""Spending the judges' time: what a sample can detect, which pairs are still open, and the round that settles them."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from statistics import median, median_low

from harness.analysis.human import rounds
from harness.analysis.human.summary import CriterionResult, load_summary
from harness.analysis.human.systems import JudgedTest, in_rounds
from harness.analysis.significance import can_be_significant
from harness.errors import HarnessError
from harness.store.criteria import Criterion
from harness.store.judgements import Judgements, Sample
from harness.store.run import Run

SMALLEST_ROUND = 20
_FEWEST_FOR_SPREAD = 20
"""Segments."""
_LEADERS = 2
"""With one, the best system is often dropped for being too close to a lucky leader."""
_UP_TO_DATE = 0.9
"""Of the segments that any contender has been judged on."""


@dataclass(frozen=True)
class Detectable:
    difference: float | None
    """Between two systems' means. None if the sample is too small to show any."""
    spread: float
    is_measured: bool
    """Whether the spread is that of ratings in this run."""


@dataclass(frozen=True)
class OpenPair:
    criterion: str
    a: str
    """The one that is ahead."""
    b: str
    lead: float
    count: int
    more: int | None
    """Segments that settle it if the lead holds. None if it is too close to say."""
    left: int
    """Segments that nobody has been asked about."""
    is_in_reach: bool
    """Whether those could settle it, with some luck."""
    decides_best: bool
    is_significant: bool
    """In the report, whose test after a single round assumes that there will be no other."""


def begun_segments(stored: Judgements, criteria: Collection[str]) -> set[int]:
    """Those that have ratings on these criteria, and the rest of the samples that they are from."""
    rated = {key.segment for key in stored.ratings if key.criterion in criteria}
    return rated.union(*(one.segments for one in stored.study.samples if not rated.isdisjoint(one.segments)))


def detectable_differences(
    run: Run, stored: Judgements, criteria: Iterable[Criterion], sample: Sample
) -> dict[str, Detectable]:
    """Once the sample's ratings have joined those so far. Empty if there is one system."""
    earlier = (
        {result.criterion.name: result for result in load_summary(run).criteria} if stored.ratings else {}
    )
    found = {}
    for criterion in criteria if len(sample.systems) > 1 else ():
        name = criterion.name
        tests = earlier[name].comparisons if name in earlier else ()
        spreads = [
            math.sqrt(max(test.squares / test.count - test.delta.value**2, 0))
            for test in tests
            if test.count >= _FEWEST_FOR_SPREAD and {test.a, test.b} <= {*sample.systems}
        ]
        measured = median(spreads) if spreads else 0
        spread = measured or rounds.usual_spread(criterion)
        size = len(begun_segments(stored, [name]).union(sample.segments))
        pairs = max(math.comb(len(sample.systems), 2), len(tests))
        is_sequential = name in sample.continues or stored.study.is_sequential(name)
        difference = rounds.detectable(
            spread,
            size,
            criterion,
            pairs,
            is_sequential=is_sequential,
            is_whole=size == run.manifest.corpus.test,
        )
        found[name] = Detectable(
            difference if can_be_significant(size, pairs) else None, spread, bool(measured)
        )
    return found


def open_pairs(run: Run, stored: Judgements) -> list[OpenPair] | None:
    """None if no two systems have been compared."""
    results = (
        [result for result in load_summary(run).criteria if result.comparisons] if stored.ratings else []
    )
    return [*_open_pairs(result, stored, run.manifest.corpus.test) for result in results] if results else None


def _open_pairs(result: CriterionResult, stored: Judgements, test_size: int) -> Iterator[OpenPair]:
    criterion, references = result.criterion, stored.study.references
    left = test_size - len(begun_segments(stored, [criterion.name]))

    def in_order(test: JudgedTest) -> tuple[str, str]:
        return (test.a, test.b) if criterion.sign * test.delta.value >= 0 else (test.b, test.a)

    # The first round too is held to the test for many, since this may be what decides on a second.
    is_first = left and not stored.study.is_sequential(criterion.name)
    tests = in_rounds(result.comparisons, criterion, test_size) if is_first else result.comparisons
    settled = [in_order(test) for test in tests if test.is_significant]
    beaten = {loser for winner, loser in settled if winner not in references}
    contenders = [name for name in result.systems if name not in beaten and name not in references]
    # One that has sat out a round may owe its mean to easier segments, and does not lead.
    most = max((result.systems[name].count for name in contenders), default=0)
    contenders.sort(key=lambda name: result.systems[name].count < _UP_TO_DATE * most)
    for test, reported in zip(tests, result.comparisons, strict=True):
        if not test.is_significant:
            a, b = in_order(test)
            prospect = rounds.Prospect(
                criterion,
                test.delta.value,
                test.count,
                test.squares,
                len(tests) - len(settled),
                left,
                test_size,
            )
            yield OpenPair(
                criterion.name,
                a,
                b,
                abs(test.delta.value),
                test.count,
                more=prospect.needed,
                left=left,
                is_in_reach=prospect.is_in_reach,
                decides_best=a in contenders[:_LEADERS] and b in contenders,
                is_significant=reported.is_significant,
            )


def next_round(
    run: Run, stored: Judgements, criteria: Sequence[Criterion], systems: Collection[str], goal: str
) -> tuple[list[OpenPair], int]:
    """The pairs to ask about, and on how many new segments."""
    names = {criterion.name for criterion in criteria}
    if not (known := [pair for pair in open_pairs(run, stored) or () if pair.criterion in names]):
        raise HarnessError("no pair of systems is open: those that the judges compared are settled")
    wanted = [
        pair for pair in known if {pair.a, pair.b} <= {*systems} and (goal == "all" or pair.decides_best)
    ]
    if not wanted:
        raise HarnessError(
            f"no pair of {'these systems' if goal == 'all' else 'contenders for best'} is open"
        )
    if not (asked := [pair for pair in wanted if pair.is_in_reach]):
        raise HarnessError(
            "the pairs that are open are too close for the rest of the test set to settle; to judge it all the "
            "same, export with --unjudged and a larger --size"
        )
    # A lead is known only roughly, so a round adds at most half as much again, and then looks.
    so_far = max(pair.count for pair in asked)
    needed = median_low(pair.more or so_far for pair in asked)
    return asked, max(SMALLEST_ROUND, min(needed, so_far // 2))
