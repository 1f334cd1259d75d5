"""All that is computed for one criterion."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from harness.analysis.resampling import Floats
from harness.blocks import Number
from harness.human.criteria import Criterion
from harness.human.judgements import Judgements, Rating, RatingKey
from harness.human.outputs import Outputs
from harness.human.statistics.agreement import Alpha, Kappa, krippendorff_alpha, pairwise_kappas
from harness.human.statistics.frame import Frame, make_frame
from harness.human.statistics.judges import JudgeResult, judge_results
from harness.human.statistics.metrics import Difference, JudgedItems, MetricAgreement
from harness.human.statistics.systems import Comparison, SystemResult, compare_systems, system_results
from harness.store.run import Run


@dataclass(frozen=True)
class CriterionResult:
    criterion: Criterion
    ratings: int
    systems: dict[str, SystemResult]
    """Best first."""
    comparisons: tuple[Comparison, ...]
    alpha: Alpha
    kappas: tuple[Kappa, ...]
    judges: dict[str, JudgeResult]
    metrics: dict[str, MetricAgreement]
    differences: tuple[Difference, ...]
    """From the run's primary metric."""

    def marked_means(self, contenders: Collection[str]) -> dict[str, Number]:
        """The means, with the best of the contenders marked."""
        means = {name: system.mean for name, system in self.systems.items() if system.mean}
        values = [mean.value for name, mean in means.items() if name in contenders]
        return {
            name: replace(mean, best=len(values) > 1 and name in contenders and mean.value == values[0])
            for name, mean in means.items()
        }


@dataclass(frozen=True)
class Summary:
    criteria: tuple[CriterionResult, ...]
    stale: int
    """Ratings of outputs that have changed since. They are kept, and count nowhere."""


def summarise(run: Run, judgements: Judgements) -> Summary:
    outputs, seed = Outputs(run, judgements.study.references), run.manifest.seed
    current: dict[str, list[tuple[RatingKey, Rating]]] = defaultdict(list)
    controls: dict[str, list[tuple[RatingKey, Rating]]] = defaultdict(list)
    stale = 0
    for key, rating in judgements.ratings.items():
        if rating.text == outputs.digest(key.system, key.segment):
            (controls if key.control else current)[key.criterion].append((key, rating))
        else:
            stale += 1
    scores = _segment_scores(run, [system for system in outputs.systems if system in judgements.systems])
    frames = [
        make_frame(criterion, current[name], judgements.study, outputs)
        for name, criterion in judgements.study.criteria.items()
        if name in current
    ]
    results = (
        CriterionResult(
            frame.criterion,
            len(frame.votes.score),
            system_results(frame, seed),
            tuple(compare_systems(frame, seed)),
            krippendorff_alpha(frame, seed),
            tuple(pairwise_kappas(frame)),
            judge_results(frame, controls[frame.criterion.name], judgements.ratings),
            *_against_metrics(frame, run, scores),
        )
        for frame in frames
    )
    return Summary(tuple(results), stale)


def _sign(run: Run, metric: str) -> int:
    return 1 if run.manifest.metrics[metric].higher_is_better else -1


def _segment_scores(run: Run, systems: list[str]) -> dict[str, dict[str, Floats]]:
    """By metric and system, turned so that higher is better."""
    return {
        metric: {system: _sign(run, metric) * run.measures(metric, system).scores for system in systems}
        for metric, entry in run.manifest.metrics.items()
        if entry.status == "ok"
    }


def _against_metrics(
    frame: Frame, run: Run, scores: dict[str, dict[str, Floats]]
) -> tuple[dict[str, MetricAgreement], tuple[Difference, ...]]:
    systems = [system for system in frame.systems if system in run.manifest.systems]
    if not systems:
        return {}, ()
    items = JudgedItems(frame, len(systems))
    matrices = {
        metric: np.stack([rows[system][frame.segments] for system in systems])
        for metric, rows in scores.items()
    }
    primary = run.manifest.primary_metric
    differences = items.differences(matrices[primary], _sign(run, primary)) if primary in matrices else []
    return items.agreements(matrices, run.manifest.seed), tuple(differences)
