"""What changed between two runs on the same test set."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from harness.analysis.resampling import ALPHA, Floats, MetricScore, Scored, bootstrap, estimates
from harness.analysis.sampling import DocumentWins, Sampling, Subset, gather
from harness.analysis.significance import holm, randomise, trial_count
from harness.analysis.typography import TypographyEffect, measure_folded, unlike_in_typography
from harness.blocks import Number
from harness.defaults import Resample
from harness.errors import HarnessError, unknown_name
from harness.plugins.interfaces import Metric
from harness.store.run import Run, read_translations

Verdict = Literal["better", "worse", "not significant"]


@dataclass(frozen=True)
class ScoreChange:
    metric: str
    old_system: str
    system: str
    old: float
    new: float
    delta: Number
    """New less old."""
    p: float
    p_adjusted: float
    verdict: Verdict
    by_document: DocumentWins | None
    """Of the new system, where there are too few documents to resample."""

    @property
    def significant(self) -> bool:
        return self.verdict != "not significant"


@dataclass(frozen=True)
class RunPairing:
    """Which systems and metrics of two runs can be set against each other."""

    pairs: tuple[tuple[str, str], ...]
    """A system's name in the old run and in the new."""
    broken: tuple[str, ...]
    """Systems that worked in the old run and do not in the new."""
    metrics: tuple[str, ...]
    notes: tuple[str, ...]


def match_runs(old: Run, new: Run, renamed: Mapping[str, str]) -> RunPairing:
    """Systems are paired by name, or as `renamed` says; two lone systems are paired whatever their names."""
    _refuse_other_test_set(old, new)
    before, after = old.manifest.systems, new.manifest.systems
    for old_name, new_name in renamed.items():
        for name, run in ((old_name, old), (new_name, new)):
            if name not in run.manifest.systems:
                raise HarnessError(
                    f"{run.paths.folder}: {unknown_name('system', name, run.manifest.systems)}"
                )
    named = {name: name for name in before if name in after and name not in renamed.values()} | dict(renamed)
    if len(before) == len(after) == 1:
        named = dict(zip(before, after, strict=True))
    worked = {name: partner for name, partner in named.items() if before[name].status == "ok"}
    if not worked:
        raise HarnessError(
            f"no scored system of {old.paths.folder} is in {new.paths.folder}; match them with --pair OLD=NEW"
        )
    notes = [f"{name} is only in the old run." for name in before if name not in named]
    notes += [f"{name} is only in the new run." for name in after if name not in named.values()]
    notes += [f"{name} has no scores in the old run." for name in named if name not in worked]
    metrics, unlike = _shared_metrics(old, new)
    return RunPairing(
        tuple(pair for pair in worked.items() if after[pair[1]].status == "ok"),
        tuple(name for name in worked.values() if after[name].status != "ok"),
        metrics,
        (*notes, *unlike),
    )


def _refuse_other_test_set(old: Run, new: Run) -> None:
    corpora = old.manifest.corpus, new.manifest.corpus
    if corpora[0].test_fingerprint != corpora[1].test_fingerprint:
        described = [f"{corpus.name}, {corpus.test:,} segments" for corpus in corpora]
        raise HarnessError(
            f"{old.paths.folder} ({described[0]}) and {new.paths.folder} ({described[1]}) have different "
            "test sets; a paired test needs the same sources and references in the same order"
        )


def _shared_metrics(old: Run, new: Run) -> tuple[tuple[str, ...], list[str]]:
    """Those that mean the same in both runs, the new run's primary first; and a note on each other one."""
    signatures = [
        {name: entry.signature for name, entry in run.manifest.metrics.items() if entry.status == "ok"}
        for run in (old, new)
    ]
    shared, notes = [], []
    for name in signatures[1] | signatures[0]:
        before, after = (of_run.get(name) for of_run in signatures)
        if before is None or after is None:
            notes.append(f"{name} has scores only in the {'new' if before is None else 'old'} run.")
        elif before != after:
            notes.append(f"{name} is left out, as its signature changed from {before} to {after}.")
        else:
            shared.append(name)
    return tuple(sorted(shared, key=lambda name: name != new.manifest.primary_metric)), notes


def sampling_of(old: Run, new: Run, resample: Resample | None) -> Sampling:
    """By default as in the new run. Either run may be the only one that knows how the test set was drawn."""
    resample = resample or new.manifest.resample or "auto"
    if resample == "auto" and (old.manifest.corpus.drawn_singly or new.manifest.corpus.drawn_singly):
        resample = "segments"
    knows = any(segment.document is not None or segment.block is not None for segment in new.segments)
    return replace(Sampling.of_run(new if knows else old, resample), seed=new.manifest.seed)


def measure_changes(
    old: Run, new: Run, pairs: Sequence[tuple[str, str]], metric: MetricScore, sampling: Sampling
) -> list[ScoreChange]:
    """Each pair's change under one metric, Holm-corrected over the pairs."""
    return _tested(((pair, _statistics(old, new, pair, metric.name)) for pair in pairs), metric, sampling)


def typography_in(
    changes: Sequence[ScoreChange], old: Run, new: Run, metric: Metric, sampling: Sampling
) -> list[TypographyEffect]:
    """Those of one metric's changes that folding apostrophes, quotes and spaces alters."""
    scoring = MetricScore.of(changes[0].metric, metric)
    name, sign = scoring.name, scoring.sign

    def folded(pair: tuple[str, str]) -> tuple[tuple[str, str], Floats]:
        statistics = _statistics(old, new, pair, name)
        outputs = [read_translations(run, system).texts for run, system in zip((old, new), pair, strict=True)]
        if indices := unlike_in_typography((segment.references for segment in new.segments), outputs):
            statistics[:, indices] = [measure_folded(metric, new, texts, indices) for texts in outputs]
        return pair, statistics

    pairs = [(change.old_system, change.system) for change in changes]
    effects = []
    for change, again in zip(changes, _tested(map(folded, pairs), scoring, sampling), strict=True):
        way = 1 if sign * change.delta.value >= 0 else -1
        a, b = (f"the new {change.system}", f"the old {change.old_system}")[::way]
        lead, folded_lead = (way * sign * one.delta.value for one in (change, again))
        effects.append(TypographyEffect(name, a, b, lead, folded_lead, change.significant, again.significant))
    return [effect for effect in effects if effect.is_large or effect.changes_verdict]


def _statistics(old: Run, new: Run, pair: tuple[str, str], metric: str) -> Floats:
    return np.stack([old.measures(metric, pair[0]).statistics, new.measures(metric, pair[1]).statistics])


def _tested(
    pairs: Iterable[tuple[tuple[str, str], Floats]], metric: MetricScore, sampling: Sampling
) -> list[ScoreChange]:
    seed, whole = sampling.seed, Subset.of(sampling)
    both, wins = {}, {}
    for pair, statistics in pairs:
        (both[pair],) = gather(statistics, metric.score, [whole])
        wins[pair] = sampling.wins(Scored(statistics[::-1], metric.score), metric.sign)
    both = {pair: scored for pair, scored in both.items() if not np.isnan(scored.values).any()}
    if not both:
        return []
    scored = list(both.values())
    values = np.array([of_pair.values for of_pair in scored])
    samples = np.array(bootstrap(scored, seed))
    deltas = estimates(values[:, 1] - values[:, 0], samples[:, 1] - samples[:, 0], whole.count)
    p_values = np.concatenate(randomise(scored, seed, trial_count(len(both))))
    rows = zip(both, values.tolist(), deltas, p_values.tolist(), holm(p_values).tolist(), strict=True)
    return [
        ScoreChange(
            metric.name,
            *pair,
            before,
            after,
            delta,
            p,
            adjusted,
            _verdict(delta, adjusted, metric),
            wins[pair],
        )
        for pair, (before, after), delta, p, adjusted in rows
        if delta
    ]


def _verdict(delta: Number, p_adjusted: float, metric: MetricScore) -> Verdict:
    if p_adjusted > ALPHA:
        return "not significant"
    return "better" if metric.sign * delta.value > 0 else "worse"
