"""The analysis that needs a metric's own code. It is stored with the run, so redrawing needs no plugin."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from harness import defaults
from harness.analysis.handover import Handover, advise
from harness.analysis.outputs import OutputFacts, inspect_outputs
from harness.analysis.ranking import Ranking, Resamples, rank
from harness.analysis.resampling import ALPHA, SAMPLES, Floats, MetricScore, Scored, bootstrap
from harness.analysis.sampling import Design, DocumentWins, Sampling, Subset, gather, slice_scores
from harness.analysis.significance import p_digits, randomise, trial_count
from harness.analysis.slices import BAND, DOCUMENT, Cut, Documents, Slice, cut_test_set, score_documents
from harness.analysis.typography import TypographyEffect, folded_scores, typography_effects
from harness.plugins.interfaces import Metric
from harness.store.run import Run


@dataclass(frozen=True)
class BandReversal:
    """A match band in which another system is significantly better than the overall leader."""

    band: str
    system: str
    p_adjusted: float
    by_document: DocumentWins | None = None


@dataclass(frozen=True)
class RunAnalysis:
    primary: str
    """The metric that orders the systems: the run's own choice, unless that one failed."""
    calibrating: str
    """The metric that confidence is set against."""
    rankings: Mapping[str, Ranking] = field(default_factory=dict)
    """By metric, the primary first. Empty when nothing could be scored."""
    slices: Mapping[str, tuple[Slice, ...]] = field(default_factory=dict)
    upsets: tuple[BandReversal, ...] = ()
    documents: Documents | None = None
    handovers: tuple[Handover, ...] = ()
    outputs: Mapping[str, OutputFacts] = field(default_factory=dict)
    without_source: bool = False
    samples: int = SAMPLES
    trials: int = 0
    design: Design = Design()
    typography: tuple[TypographyEffect, ...] = ()

    @property
    def p_digits(self) -> int:
        return p_digits(self.trials)


def analyse(run: Run, metrics: Mapping[str, Metric]) -> RunAnalysis:
    """`metrics` are those that have stored statistics for every ranked system."""
    systems, seed = run.ranked_systems, run.manifest.seed
    if not systems or not metrics:
        return RunAnalysis(run.manifest.primary_metric, run.manifest.primary_metric)
    preferred = [run.manifest.primary_metric, *defaults.HEADLINE_METRICS, *metrics]
    scoring = {name: MetricScore.of(name, metrics[name]) for name in preferred if name in metrics}
    primary = next(iter(scoring.values()))
    calibrating = scoring.get(defaults.CALIBRATION_METRIC, primary)

    cuts = cut_test_set(run, metrics)
    documents = None
    if found := score_documents(run, primary):
        documents, cuts[DOCUMENT] = found
    sampling = Sampling.of_run(run, run.manifest.resample)
    # What is said of one document is said of its segments.
    samplings = {DOCUMENT: Sampling.singly(len(sampling), seed)}
    common = np.array([not segment.partial for segment in run.segments])
    parts = {
        (kind, label): Subset.of(samplings.get(kind, sampling), members & common)
        for kind, cut in cuts.items()
        for label, members in cut.items()
        if (members & common).any()
    }
    everything = Subset.of(sampling, common)
    loaded = [_load(run, metric, [everything, *parts.values()], sampling) for metric in scoring.values()]
    whole, *by_part = zip(*(scored for scored, _, _ in loaded), strict=True)

    # The tests of the folded outputs share the trials of the others.
    folded, trials = run.folded(), trial_count(math.comb(len(systems), 2))
    again = [folded_scores(run, folded, scoring[folded.metric].score, everything)] if folded else []
    samples, p_values = bootstrap(whole, seed), randomise([*whole, *again], seed, trials)
    rankings, typography = {}, tuple[TypographyEffect, ...]()
    for place, (name, metric) in enumerate(scoring.items()):
        _, by_segment, by_document = loaded[place]
        resamples = Resamples(
            whole[place],
            samples[place],
            p_values[place],
            by_segment,
            metric.sign > 0,
            everything.count,
            by_document,
        )
        rankings[name] = replace(rank(systems, resamples), least_digits=run.manifest.metrics[name].digits)
        if sampling.design.is_unreliable:
            rankings[name] = replace(rankings[name], detectable=None)
        if folded and name == folded.metric:
            typography = typography_effects(systems, name, rankings[name], again[0], p_values[-1])

    slices: dict[str, list[Slice]] = {}
    for ((kind, label), part), scored in zip(parts.items(), by_part, strict=True):
        rows = zip(scoring, slice_scores(scored, part, seed), strict=True)
        scores = {metric: dict(zip(systems, row, strict=True)) for metric, row in rows}
        slices.setdefault(kind, []).append(Slice(label, len(part), scores))
    bands = {label: scored[0] for (kind, label), scored in zip(parts, by_part, strict=True) if kind == BAND}
    return RunAnalysis(
        primary.name,
        calibrating.name,
        rankings,
        {kind: tuple(of_kind) for kind, of_kind in slices.items()},
        _band_reversals(run, primary, rankings[primary.name], bands, cuts.get(BAND, {}), sampling),
        documents,
        advise(run, primary, sampling),
        {system: inspect_outputs(run, system, primary, calibrating, sampling) for system in systems},
        without_source=run.segments[0].source is None,
        trials=trials,
        design=sampling.design,
        typography=typography,
    )


def _load(
    run: Run, metric: MetricScore, parts: Sequence[Subset], sampling: Sampling
) -> tuple[list[Scored], list[Floats], list[Floats]]:
    """The systems on each part; their segment scores; and, if documents are too few, their score in each."""
    segment_scores: list[Floats] = []
    document_scores: list[Floats] = []

    def statistics(system: str) -> Floats:
        measures = run.measures(metric.name, system)
        segment_scores.append(measures.scores)
        if sampling.design.too_few_documents:
            document_scores.extend(sampling.document_scores(Scored(measures.statistics[None], metric.score)))
        return measures.statistics

    return gather(map(statistics, run.ranked_systems), metric.score, parts), segment_scores, document_scores


def _band_reversals(
    run: Run,
    metric: MetricScore,
    ranking: Ranking,
    bands: Mapping[str, Scored],
    members: Cut,
    sampling: Sampling,
) -> tuple[BandReversal, ...]:
    if not ranking.standings:
        return ()
    systems = run.ranked_systems
    leader = systems.index(next(iter(ranking.standings)))
    # The rival is picked for its score, so the correction counts every pair that it could have been.
    family = math.comb(len(systems), 2) * len(bands)
    reversals = []
    for band, scored in bands.items():
        merits = ranking.sign * scored.values
        rival = int(np.nan_to_num(merits, nan=-np.inf).argmax())
        if merits[rival] > merits[leader]:
            pair = Scored(scored.statistics[[rival, leader]], scored.score)
            p_adjusted = family * float(randomise([pair], sampling.seed, trial_count(family))[0][0])
            if p_adjusted <= ALPHA:
                rows = [run.measures(metric.name, systems[place]).statistics for place in (rival, leader)]
                within = Scored(np.stack(rows)[:, members[band]], metric.score)
                wins = sampling.among(members[band]).wins(within, metric.sign)
                reversals.append(BandReversal(band, systems[rival], p_adjusted, wins))
    return tuple(reversals)
