"""One criterion's ratings as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from harness.analysis.resampling import Floats, Indices, Scored
from harness.analysis.sampling import Sampling
from harness.store.criteria import Criterion, name_key
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Rating, RatingKey, Study

Flags = NDArray[np.bool_]


@dataclass(frozen=True)
class Votes:
    """What each judge said of each unit. A text that was shown once for several systems is one unit."""

    judge: Indices
    unit: Indices
    score: Floats
    unit_segment: Indices
    """Shape (units,): the place of each unit's segment in `RatingArrays.segments`."""


@dataclass(frozen=True)
class RatingArrays:
    criterion: Criterion
    judges: list[str]
    systems: list[str]
    segments: Indices
    """The indices in the test set of the segments that were rated or sampled."""
    judge: Indices
    system: Indices
    segment: Indices
    unit: Indices
    score: Floats
    """These five have an entry for each rating."""
    exact: Flags
    """Shape (systems, segments): the exact matches that count."""
    expected: Flags
    """Shape (systems, segments): the outputs that need a judge."""
    sampling: Sampling

    def item_means(self, values: Floats) -> Floats:
        """Shape (systems, segments), from a value for each rating; NaN where nobody judged."""
        items = self.system * len(self.segments) + self.segment
        return group_means(items, values, self.exact.size).reshape(self.exact.shape)

    @cached_property
    def by_system(self) -> list[Indices]:
        """The places of each system's ratings."""
        return [np.flatnonzero(self.system == system) for system in range(len(self.systems))]

    @cached_property
    def judged(self) -> Floats:
        return self.item_means(self.score)

    @cached_property
    def with_exact(self) -> Floats:
        return np.where(self.exact & np.isnan(self.judged), self.criterion.best, self.judged)

    @cached_property
    def ranking(self) -> Indices:
        """The places of the systems, from the best mean."""
        return np.argsort(-self.criterion.sign * Scored.means(self.with_exact).values, kind="stable")

    def direct_differences(self, a: int, b: int) -> Floats | None:
        """By segment, where judges compare two outputs themselves."""
        return None

    def beside(self, scores: Floats) -> Floats:
        """For each rating, what a metric's scores of shape (systems, segments) say in its place."""
        return scores[self.system, self.segment]

    @cached_property
    def votes(self) -> Votes:
        units = self.unit.max() + 1
        pairs, pair_of = np.unique(self.judge * units + self.unit, return_inverse=True)
        unit_segment = np.zeros(units, np.intp)
        unit_segment[self.unit] = self.segment
        return Votes(
            pairs // units, pairs % units, group_means(pair_of, self.score, len(pairs)), unit_segment
        )


def group_sums(groups: Indices, values: Floats, size: int) -> Floats:
    return np.bincount(groups, values, size).astype(np.float64, copy=False)


def group_means(groups: Indices, values: Floats, size: int) -> Floats:
    with np.errstate(invalid="ignore"):
        return group_sums(groups, values, size) / np.bincount(groups, minlength=size)


def shared_counts(values: Floats) -> Indices:
    """Above the diagonal, for each pair of rows, the columns in which neither is NaN."""
    known = (~np.isnan(values)).astype(np.float64)
    return np.triu(known @ known.T, 1).astype(np.intp)


def rating_arrays(
    criterion: Criterion, ratings: Sequence[tuple[RatingKey, Rating]], study: Study, outputs: JudgedTexts
) -> RatingArrays:
    """`ratings` are all of this criterion, of unchanged outputs, and no controls."""
    keys, values = zip(*ratings, strict=True)
    judge_names, _, indices, system_names, _, opponents = zip(*keys, strict=True)
    scores, texts, shared, *_ = zip(*values, strict=True)
    blind = {index for index, is_shared in zip(indices, shared, strict=True) if is_shared}
    is_scale, rounds = criterion.protocol == "scales", {rating.export for rating in values}
    samples = [
        sample
        for sample in study.samples
        if sample.export in rounds or (is_scale and not blind.isdisjoint(sample.segments))
    ]
    names = {*system_names, *opponents}.union(*(sample.systems for sample in samples))
    systems = [name for name in [*outputs.systems, *outputs.references] if name in names]
    whole = range(len(outputs) if study.whole_test_set else 0)
    segments = np.array(sorted(set(indices).union(whole, *(sample.segments for sample in samples))), np.intp)
    segments = segments[segments < len(outputs)]
    judges = sorted(set(judge_names), key=lambda name: (name_key(name), name))
    segment, system = np.searchsorted(segments, indices), codes_of(system_names, systems)

    sampled = np.zeros((len(systems), len(segments)), bool)
    for sample in samples:
        sampled[np.ix_(np.isin(systems, sample.systems), np.isin(segments, sample.segments))] = True
    # A segment that no export sampled, or that a sheet of someone else's rates, is open to every system.
    by_name = np.isin(np.arange(len(segments)), segment[~np.array(shared)])
    in_scope = sampled | ~sampled.any(axis=0) | by_name | study.whole_test_set
    # Those who mark errors find some in references too, so only on a scale does equalling one earn a score.
    places = segments.tolist()
    is_exact = np.array(
        [[is_scale and outputs.is_exact(name, index) for index in places] for name in systems]
    )
    in_scope &= ~np.array([[outputs.lacks(name, index) for index in places] for name in systems])
    is_reference = np.isin(systems, list(outputs.references))[:, None]
    # Unless every system is exact, an exact match waits for the others' ratings; or it would flatter a memory.
    counts = np.isin(np.arange(len(segments)), segment) | (is_exact | is_reference | ~in_scope).all(axis=0)
    exact = is_exact & in_scope & counts
    run, scored = outputs.run, np.union1d(indices, segments[exact.any(axis=0)])
    # Only the segments that have a score so far say whether there are documents enough.
    design = Sampling.of_run(run, run.manifest.resample, scored).design
    return RatingArrays(
        criterion,
        judges,
        systems,
        segments,
        codes_of(judge_names, judges),
        system,
        segment,
        _units(segment, system, codes_of(texts, sorted(set(texts))), np.array(shared)),
        np.array(scores),
        exact=exact,
        expected=in_scope & ~is_exact,
        sampling=replace(Sampling.of_run(run, run.manifest.resample, segments), design=design),
    )


def codes_of(names: Sequence[str], known: Sequence[str]) -> Indices:
    places = {name: place for place, name in enumerate(known)}
    return np.fromiter(map(places.__getitem__, names), np.intp, len(names))


def _units(segment: Indices, system: Indices, text: Indices, shared: Flags) -> Indices:
    """A unit is a text if anyone rated it once for all its systems, and otherwise one system's output."""
    systems = system.max() + 1
    item = segment * systems + system
    which = np.where(np.isin(item, item[shared]), systems + text, system)
    return np.unique(segment * (which.max() + 1) + which, return_inverse=True)[1]
