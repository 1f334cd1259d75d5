"""All the statistics of a run's ratings. They are computed when those change, and cached for later reports."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from harness.analysis.human.agreement import Alpha, Kappa, krippendorff_alpha, pairwise_kappas
from harness.analysis.human.judges import OPPOSED, REVERSED, JudgeResult, judge_results
from harness.analysis.human.metrics import JudgedItems, JudgedPairs, MetricAgreement, Outlier
from harness.analysis.human.preferences import Outcomes, preference_arrays
from harness.analysis.human.ratings import rating_arrays
from harness.analysis.human.spans import ErrorProfile, SpanAgreement, error_profiles, span_agreement
from harness.analysis.human.systems import (
    JudgedTest,
    SystemResult,
    compare_systems,
    in_rounds,
    system_results,
)
from harness.analysis.ranking import Standing, standings_of
from harness.analysis.resampling import TIE_DECIMALS, Floats, digits_apart
from harness.analysis.sampling import Design
from harness.blocks import Number
from harness.digests import KnownFile, digest
from harness.store.criteria import Criterion
from harness.store.files import write_text
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import JudgementChange, Judgements, JudgementStore, Rating, RatingKey
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run


@dataclass(frozen=True)
class CriterionResult:
    criterion: Criterion
    ratings: int
    design: Design
    systems: dict[str, SystemResult]
    """Best first."""
    comparisons: tuple[JudgedTest, ...]
    alpha: Alpha
    kappas: tuple[Kappa, ...]
    judges: dict[str, JudgeResult]
    metrics: dict[str, MetricAgreement]
    differences: tuple[Outlier, ...]
    """From the run's primary metric."""
    errors: dict[str, ErrorProfile]
    span_agreement: SpanAgreement | None
    outcomes: tuple[Outcomes, ...]

    @cached_property
    def standings(self) -> dict[str, Standing]:
        """Ranks and clusters; none unless the ratings put some systems in order."""
        if self.is_spoilt or not self.comparisons:
            return {}
        places = {name: place for place, name in enumerate(self.means)}
        beats = np.zeros((len(places), len(places)), bool)
        for test in self.comparisons:
            pair = places[test.a], places[test.b]
            beats[pair if self.criterion.sign * test.delta.value > 0 else pair[::-1]] = test.is_significant
        return standings_of(self.means, beats)

    @property
    def means(self) -> dict[str, Number]:
        return {name: system.mean for name, system in self.systems.items() if system.mean}

    @property
    def digits(self) -> int:
        """Decimal places with which every significant difference shows."""
        means, tests = self.means, [test for test in self.comparisons if test.is_significant]
        pairs = [(means[test.a].value, means[test.b].value) for test in tests]
        return digits_apart([*pairs, *((test.delta.value, 0) for test in tests)], 2)

    @property
    def is_spoilt(self) -> bool:
        """Whether so many of the ratings may run the wrong way that the means put the systems in no order."""
        doubtful = (judge for judge in self.judges.values() if {OPPOSED, REVERSED} & {*judge.concerns})
        return 3 * sum(judge.ratings for judge in doubtful) > self.ratings

    def tests_of(self, system: str) -> dict[str, JudgedTest]:
        """By the other system."""
        return {
            test.b if test.a == system else test.a: test
            for test in self.comparisons
            if system in (test.a, test.b)
        }

    def marked_means(self, contenders: Collection[str]) -> dict[str, Number]:
        """The means, with the best of the contenders marked if it can be compared with one that is worse."""
        values = {
            name: round(mean.value, TIE_DECIMALS) for name, mean in self.means.items() if name in contenders
        }
        best = [name for name, value in values.items() if value == next(iter(values.values()))]
        worse = set() if self.is_spoilt else values.keys() - best
        return {
            name: replace(mean, best=name in best and not worse.isdisjoint(self.tests_of(name)))
            for name, mean in self.means.items()
        }


@dataclass(frozen=True)
class RatingsSummary:
    criteria: tuple[CriterionResult, ...]
    stale: int
    """Ratings of outputs that have changed since. They are kept, and count nowhere."""
    warnings: tuple[str, ...]
    """Of the imports whose ratings still stand."""


def summarise(run: Run, judgements: Judgements) -> RatingsSummary:
    outputs = JudgedTexts(run, judgements.study.references)
    current: dict[str, list[tuple[RatingKey, Rating]]] = defaultdict(list)
    controls: dict[str, list[tuple[RatingKey, Rating]]] = defaultdict(list)
    stale = 0
    for key, rating in judgements.ratings.items():
        if rating.text == outputs.digest_of(key):
            (controls if key.control else current)[key.criterion].append((key, rating))
        else:
            stale += 1
    scores = _segment_scores(run, [system for system in outputs.systems if system in judgements.systems])
    results = (
        _criterion_result(criterion, current[name], controls[name], outputs, scores, judgements)
        for name, criterion in judgements.study.criteria.items()
        if name in current
    )
    return RatingsSummary(tuple(results), stale, judgements.study.warnings)


def _criterion_result(
    criterion: Criterion,
    ratings: list[tuple[RatingKey, Rating]],
    controls: list[tuple[RatingKey, Rating]],
    outputs: JudgedTexts,
    scores: dict[str, dict[str, Floats]],
    judgements: Judgements,
) -> CriterionResult:
    run, has_spans = outputs.run, criterion.protocol in ("esa", "mqm")
    arguments = criterion, ratings, judgements.study, outputs
    pairs = preference_arrays(*arguments) if criterion.protocol == "pairwise" else None
    arrays = pairs or rating_arrays(*arguments)
    systems = [system for system in arrays.systems if system in run.manifest.systems]
    matrices = {
        metric: np.stack([rows[system][arrays.segments] for system in systems])
        for metric, rows in scores.items()
        if systems
    }
    comparisons = compare_systems(arrays)
    if judgements.study.is_sequential(criterion.name):
        comparisons = in_rounds(comparisons, criterion, run.manifest.corpus.test)
    connected = [(test.a, test.b) for test in comparisons]
    items = (
        JudgedPairs(pairs, len(systems), connected) if pairs else JudgedItems(arrays, len(systems), connected)
    )
    primary, by_primary = run.manifest.primary_metric, np.full(arrays.exact.shape, np.nan)
    differences = []
    if primary in matrices:
        by_primary[: len(systems)] = matrices[primary]
        differences = items.differences(matrices[primary], _sign(run, primary))
    return CriterionResult(
        arrays.criterion,
        len(arrays.votes.score),
        arrays.sampling.design,
        pairs.system_results() if pairs else system_results(arrays),
        tuple(comparisons),
        krippendorff_alpha(arrays),
        tuple(pairwise_kappas(arrays)),
        judge_results(arrays, controls, judgements.ratings, arrays.beside(by_primary)),
        items.agreements(matrices, run.manifest.seed),
        tuple(differences),
        error_profiles(arrays, ratings, outputs) if has_spans else {},
        span_agreement(arrays, ratings, outputs) if has_spans else None,
        tuple(pairs.outcomes() if pairs else ()),
    )


def _sign(run: Run, metric: str) -> int:
    return 1 if run.manifest.metrics[metric].higher_is_better else -1


def _segment_scores(run: Run, systems: list[str]) -> dict[str, dict[str, Floats]]:
    """By metric and system, turned so that higher is better."""
    return {
        metric: {system: _sign(run, metric) * run.measures(metric, system).scores for system in systems}
        for metric, entry in run.manifest.metrics.items()
        if entry.status == "ok"
    }


_METHODS = 7
"""Raise this whenever a statistic changes, so that kept summaries are computed again."""
_FILE = "summary.json"


@dataclass(frozen=True)
class _Cached:
    fingerprint: str
    summary: RatingsSummary


def _fingerprint(run: Run) -> str:
    paths = [run.paths.manifest, *sorted(JudgementStore(run).folder.glob("*.json"))]
    return digest([_METHODS, *(KnownFile.at(path).digest for path in paths)])


def refresh_results(run: Run, change: JudgementChange, redraw: Callable[[Run], None]) -> None:
    """If the change stored anything, keep the new statistics and have the page drawn again."""
    if not change.saved or change.is_empty:
        return
    store = JudgementStore(run)
    # Of two commands at once, the one that draws the page last must see the ratings of both.
    with store.locked():
        kept = _Cached(_fingerprint(run), summarise(run, store.read()))
        # Windows does not replace a file that a report is reading; the next report then computes its own.
        with suppress(PermissionError):
            write_text(run.paths.human / _FILE, json.dumps(to_plain(kept)) + "\n")
        redraw(run)


def load_summary(run: Run) -> RatingsSummary:
    """The kept one if it is of this run and these ratings. Nothing is lost if it is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        kept = from_plain(_Cached, json.loads((run.paths.human / _FILE).read_bytes()))
        if kept.fingerprint == _fingerprint(run):
            return kept.summary
    return summarise(run, JudgementStore(run).read())
