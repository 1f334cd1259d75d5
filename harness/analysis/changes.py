"""What changed between two runs, on the segments that they share."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import ALPHA, Floats, Indices, MetricScore, Scored, bootstrap, estimates
from harness.analysis.sampling import DocumentWins, Sampling, Subset, gather, slice_scores
from harness.analysis.significance import holm, randomise, trial_count
from harness.analysis.typography import TypographyEffect, measure_folded, unlike_in_typography
from harness.blocks import Number
from harness.corpus.matching import same_units
from harness.defaults import Resample
from harness.errors import HarnessError, unknown_name
from harness.languages import base_language
from harness.plugins.interfaces import Metric
from harness.store.run import Run, read_translations
from harness.text import counted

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
    shared: Indices
    """Shape (2, segments): the places in the old run, and in the new, of those with the same source and references."""


def match_runs(old: Run, new: Run, renamed: Mapping[str, str]) -> RunPairing:
    """Systems are paired by name, or as `renamed` says; two lone systems are paired whatever their names."""
    shared = shared_segments(old, new)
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
    pairs = tuple(pair for pair in worked.items() if after[pair[1]].status == "ok")
    for metric in metrics if pairs else ():
        sides = zip((old, new), pairs[0], shared, strict=True)
        if count := np.any([_unscored(run, name, metric)[places] for run, name, places in sides], 0).sum():
            notes.append(
                f"{metric} leaves out {counted(int(count), 'segment')} that either run did not score."
            )
    return RunPairing(
        pairs,
        tuple(name for name in worked.values() if after[name].status != "ok"),
        metrics,
        (*notes, *unlike),
        shared,
    )


def shared_segments(old: Run, new: Run) -> Indices:
    corpora = old.manifest.corpus, new.manifest.corpus
    if corpora[0].test_fingerprint == corpora[1].test_fingerprint:
        return np.tile(np.arange(corpora[0].test), (2, 1))
    # Without references, the same sources in another language would pass for the same segments.
    is_alike = base_language(corpora[0].target_lang) == base_language(corpora[1].target_lang)
    places = (
        same_units(*([segment.pair for segment in run.segments] for run in (new, old))) if is_alike else {}
    )
    if not places:
        described = [f"{corpus.name}, {corpus.languages}, {corpus.test:,} segments" for corpus in corpora]
        raise HarnessError(
            f"{old.paths.folder} ({described[0]}) and {new.paths.folder} ({described[1]}) have different test "
            "sets, with no source and reference in common; make the new run with --test-from OLD_RUN"
        )
    return np.array([[*places.values()], [*places]])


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


def sampling_of(old: Run, new: Run, shared: Indices, resample: Resample | None) -> Sampling:
    """By default as in the new run. Either run may be the only one that knows how the test set was drawn."""
    resample = resample or new.manifest.resample or "auto"
    if resample == "auto" and (old.manifest.corpus.drawn_singly or new.manifest.corpus.drawn_singly):
        resample = "segments"
    knows = any(segment.document is not None or segment.block is not None for segment in new.segments)
    run, places = (new, shared[1]) if knows else (old, shared[0])
    is_whole = places.tolist() == [*range(len(run.segments))]
    return replace(Sampling.of_run(run, resample, None if is_whole else places), seed=new.manifest.seed)


def measure_changes(
    old: Run, new: Run, matching: RunPairing, metric: MetricScore, sampling: Sampling
) -> list[ScoreChange]:
    """Each pair's change under one metric, Holm-corrected over the pairs."""
    both = ((pair, _statistics(old, new, matching.shared, pair, metric.name)) for pair in matching.pairs)
    return _tested(both, metric, sampling)


def typography_in(
    changes: Sequence[ScoreChange], old: Run, new: Run, shared: Indices, metric: Metric, sampling: Sampling
) -> list[TypographyEffect]:
    """Those of one metric's changes that folding apostrophes, quotes and spaces alters."""
    scoring = MetricScore.of(changes[0].metric, metric)
    name, sign = scoring.name, scoring.sign

    def folded(pair: tuple[str, str]) -> tuple[tuple[str, str], Floats]:
        statistics = _statistics(old, new, shared, pair, name)
        outputs = shared_outputs(old, new, shared, pair)
        unlike = unlike_in_typography((new.segments[index].references for index in shared[1]), outputs)
        if found := [place for place in unlike if statistics[:, place].any()]:
            by_index = [dict(zip(shared[1].tolist(), texts, strict=True)) for texts in outputs]
            statistics[:, found] = [
                measure_folded(metric, new, own, shared[1, found].tolist()) for own in by_index
            ]
        return pair, statistics

    pairs = [(change.old_system, change.system) for change in changes]
    effects = []
    for change, again in zip(changes, _tested(map(folded, pairs), scoring, sampling), strict=True):
        way = 1 if sign * change.delta.value >= 0 else -1
        a, b = (f"the new {change.system}", f"the old {change.old_system}")[::way]
        lead, folded_lead = (way * sign * one.delta.value for one in (change, again))
        effects.append(TypographyEffect(name, a, b, lead, folded_lead, change.significant, again.significant))
    return [effect for effect in effects if effect.is_large or effect.changes_verdict]


def shared_outputs(old: Run, new: Run, shared: Indices, pair: tuple[str, str]) -> list[Sequence[str]]:
    sides = zip((old, new), pair, shared.tolist(), strict=True)
    return [read_translations(run, system, places).texts for run, system, places in sides]


def corrected_together(
    runs: Sequence[Sequence[ScoreChange]], signs: Mapping[str, int]
) -> list[list[ScoreChange]]:
    """Holm's correction over all the runs of a sweep. A gate on twelve languages would else often fail by chance."""
    adjusted = {
        metric: iter(holm([one.p for own in runs for one in own if one.metric == metric]).tolist())
        for metric in signs
    }

    def again(change: ScoreChange) -> ScoreChange:
        p = next(adjusted[change.metric])
        return replace(change, p_adjusted=p, verdict=_verdict(change.delta, p, signs[change.metric]))

    return [list(map(again, own)) for own in runs]


@dataclass(frozen=True)
class Trend:
    """One metric over several runs, on the segments that all of them have, so that only the systems vary."""

    metric: str
    segments: int
    scores: Mapping[str, Sequence[Number | None]]
    """By its name in the newest run, a score for each run. None where it has none with the same signature."""


def measure_trend(
    runs: Sequence[Run], matching: RunPairing, metric: MetricScore, resample: Resample | None
) -> Trend:
    newest = runs[-1]
    places = [dict(shared_segments(run, newest)[::-1].T.tolist()) for run in runs]
    common = [index for index in places[-1] if all(index in own for own in places)]
    if not common:
        raise HarnessError("no segment is in all of the runs; leave out the oldest, or see --test-from")
    shared = np.array([[own[index] for index in common] for own in places])
    sampling = sampling_of(runs[-2], newest, shared[-2:], resample)
    signature, part, scores = newest.manifest.metrics[metric.name].signature, Subset.of(sampling), {}
    for names in matching.pairs:
        found = {}
        for number, run in enumerate(runs):
            entry, systems = run.manifest.metrics.get(metric.name), run.ranked_systems
            is_lone = len(run.manifest.systems) == len(newest.manifest.systems) == 1
            wanted = names[1:] if run is newest else names
            own = systems if is_lone else [name for name in wanted if name in systems]
            if own and entry and entry.status == "ok" and entry.signature == signature:
                found[number] = run, own[0], shared[number]
        statistics = _on_equal_terms([*found.values()], metric.name)
        (numbers,) = slice_scores(gather(statistics, metric.score, [part]), part, sampling.seed)
        scores[names[1]] = list(map(dict(zip(found, numbers, strict=True)).get, range(len(runs))))
    return Trend(metric.name, len(common), scores)


def _statistics(old: Run, new: Run, shared: Indices, pair: tuple[str, str], metric: str) -> Floats:
    sides = zip((old, new), pair, shared, strict=True)
    return _on_equal_terms([*sides], metric)


def _on_equal_terms(sides: Sequence[tuple[Run, str, Indices]], metric: str) -> Floats:
    """A segment that one run left out of its scores counts in none, or its absence would pass for a change."""
    statistics = np.stack([run.measures(metric, system).statistics[places] for run, system, places in sides])
    for run, system, places in sides:
        statistics[:, _unscored(run, system, metric)[places]] = 0
    return statistics


def _unscored(run: Run, system: str, metric: str) -> NDArray[np.bool_]:
    """The segments that some system was not given, or on which the metric failed."""
    unscored = np.array([bool(segment.partial) for segment in run.segments])
    if run.manifest.metrics[metric].failed_segments:
        unscored |= np.isnan(run.measures(metric, system).scores)
    return unscored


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
            _verdict(delta, adjusted, metric.sign),
            wins[pair],
        )
        for pair, (before, after), delta, p, adjusted in rows
        if delta
    ]


def _verdict(delta: Number, p_adjusted: float, sign: int) -> Verdict:
    if p_adjusted > ALPHA:
        return "not significant"
    return "better" if sign * delta.value > 0 else "worse"
