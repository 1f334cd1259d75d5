"""What the test set would cost as a job: from scratch, with the memory, and with a system below a threshold."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
from rapidfuzz.distance import Levenshtein

from harness import defaults
from harness.analysis.handover import Router
from harness.analysis.resampling import ALPHA, Floats, Scored, bootstrap, estimates
from harness.analysis.sampling import DocumentWins, Sampling, Subset, gather
from harness.analysis.significance import holm, randomise, trial_count
from harness.blocks import Number
from harness.corpus.matching import BAND_FLOORS
from harness.corpus.word_counts import WordCounts
from harness.formats.cleaning import tidy
from harness.formats.rates import REPETITIONS, Rates
from harness.store.run import Measures, PostEdit, Run, read_translations


@dataclass(frozen=True)
class CostPlan:
    """The memory from a threshold up, and a system's post-edited output below it."""

    system: str
    threshold: int
    engine_price: float | None
    post_edited: int
    """The segments whose effort is measured against the system's own post-edit, and not against a reference."""
    unmeasured: int
    """Those with neither, which are paid in full."""
    cost: Number
    """Cross-validated, as a hand-over is: each fold is routed by the threshold that is cheapest on the others."""
    saving: Number
    """The percentage of the cost with the memory alone."""
    p_adjusted: float
    by_document: DocumentWins | None

    @property
    def saves(self) -> bool:
        return self.saving.value > 0 and self.p_adjusted <= ALPHA


@dataclass(frozen=True)
class Costs:
    scratch: float
    memory: Number
    memory_saving: Number
    """The percentage of the cost from scratch."""
    plans: tuple[CostPlan, ...]
    """Cheapest first."""
    best: CostPlan | None
    """The cheapest of a system that translates, as a memory and a copy of the source do not."""


def count_test_set(run: Run) -> WordCounts:
    segments = run.segments
    sources, matches = [segment.source or "" for segment in segments], [segment.match for segment in segments]
    forms = [segment.plural_form for segment in segments]
    return WordCounts.of(sources, matches, run.manifest.corpus.source_lang, forms)


def estimate_costs(
    run: Run, counts: WordCounts, rates: Rates, post_edits: Mapping[str, Mapping[int, PostEdit]]
) -> Costs:
    words, entries = np.array(counts.words, float), run.manifest.systems
    scratch = words * rates.word_price(run.manifest.corpus.target_lang)
    memory = scratch * [rates.bands.get(band, 1) for band in counts.bands]
    is_repeated = np.array(counts.bands) == REPETITIONS
    millions = np.array([len(segment.source or "") for segment in run.segments]) / 1e6
    sampling = Sampling.of_run(run, run.manifest.resample)
    # The memory's price is the same throughout a band, so only a band's floor is worth trying as a threshold.
    floors = np.array([BAND_FLOORS.get(band, 0) for band in counts.bands])
    router = Router(floors, lambda sums: sums[:, 0], -1, sampling)

    costs, drafts = [memory], []
    efforts = {
        name: _effort(run, name, post_edits.get(name, {})) for name in [*run.ranked_systems, *post_edits]
    }
    # At a flat rate, plans may cost the same. That which needs the least editing then comes first.
    for name, effort in sorted(efforts.items(), key=lambda own: np.fmin(own[1], 100).sum()):
        if (unmeasured := int(np.isnan(effort).sum())) == len(effort):
            continue
        price = _engine_price(run, name, rates)
        own = np.where(is_repeated, memory, scratch * _shares(effort, rates) + millions * (price or 0))
        threshold, _, to_memory = router.route(Measures(memory[:, None], memory), Measures(own[:, None], own))
        costs.append(np.where(to_memory, memory, own))
        drafts.append(partial(CostPlan, name, threshold, price, len(post_edits.get(name, ())), unmeasured))

    # By the word, so that an interval is for another job of this size, and not for one of another size.
    total, whole = words.sum(), Subset.of(sampling)
    by_segment = Scored(
        np.stack([np.column_stack([cost, words]) for cost in costs]),
        lambda sums: total * sums[:, 0] / sums[:, 1],
    )
    (scored,) = gather(by_segment.statistics, by_segment.score, [whole])
    values, (samples,) = np.nan_to_num(scored.values), bootstrap([scored], sampling.seed)

    def figures(values: Floats, samples: Floats) -> list[Number]:
        return [number or Number(0.0) for number in estimates(values, samples, whole.count)]

    amounts = figures(values, samples)
    savings = figures(_saving(values, values[0]), _saving(samples, samples[0]))
    (memory_saving,) = figures(_saving(values[:1], scratch.sum()), _saving(samples[:1], scratch.sum()))
    places = np.arange(1, len(costs))
    (p_values,) = randomise([scored], sampling.seed, trial_count(len(places)), (places, 0 * places))
    plans = []
    for place, (plan, p) in enumerate(zip(drafts, holm(p_values).tolist(), strict=True), 1):
        wins = sampling.wins(Scored(by_segment.statistics[[place, 0]], by_segment.score), -1)
        plans.append(plan(amounts[place], savings[place], p, wins))
    plans.sort(key=lambda plan: plan.cost.value)
    idle = {
        name for name, entry in entries.items() if entry.is_memory or entry.kind in defaults.UNJUDGED_SYSTEMS
    }
    best = next((plan for plan in plans if plan.system not in idle), None)
    return Costs(float(scratch.sum()), amounts[0], memory_saving, tuple(plans), best)


def _engine_price(run: Run, system: str, rates: Rates) -> float | None:
    """A system with no price of its own pays those of the systems that it uses, as if it sent them everything."""
    entry = run.manifest.systems.get(system)
    if (price := rates.engine_price(system, entry.kind if entry else "")) is not None or not entry:
        return price
    used = [price for name in entry.uses if (price := _engine_price(run, name, rates)) is not None]
    return sum(used) if used else None


def _effort(run: Run, system: str, post_edits: Mapping[int, PostEdit]) -> Floats:
    """The percentage of characters edited, up to the post-edit or else the nearest reference. NaN with neither."""
    effort = np.full(len(run.segments), np.nan)
    if system in run.ranked_systems:
        outputs = map(tidy, read_translations(run, system).texts)
        for index, (segment, output) in enumerate(zip(run.segments, outputs, strict=True)):
            distances = (_edited(output, text) for text in segment.references if text)
            effort[index] = min(distances, default=np.nan)
    for index, row in post_edits.items():
        effort[index] = _edited(row.output, row.text)
    return np.asarray(np.round(100 * effort, 9))


def _edited(output: str, text: str) -> float:
    """Where there is no output there is nothing to post-edit, even at a flat rate."""
    return Levenshtein.normalized_distance(output, text) if output.strip() else np.inf


def _shares(effort: Floats, rates: Rates) -> Floats:
    """NaN sorts last, and so is paid in full."""
    limits, shares = zip(*rates.effort, strict=True)
    return np.take(np.array([*shares, 1.0]), np.searchsorted(limits, effort))


def _saving(costs: Floats, against: Floats | float) -> Floats:
    with np.errstate(invalid="ignore", divide="ignore"):
        return np.asarray(np.where(np.greater(against, 0), 100 * (1 - costs / against), np.nan))
