"""Seeded simulations, in which the truth is known. docs/dev/testing.md quotes their sizes and bounds."""

from itertools import combinations, product

import numpy as np
import pytest

from harness.analysis import significance
from harness.analysis.handover import NEVER, Router
from harness.analysis.ranking import Resamples, rank
from harness.analysis.resampling import Scored, bootstrap, estimates
from harness.analysis.sampling import MOST_UNITS, Sampling, Subset, gather
from harness.analysis.significance import holm, randomise, trial_count
from harness.store.run import Measures


def ratio(sums):
    return 100 * sums[:, 0] / sums[:, 1]


def simulate(generator, rates, segments):
    """Words right and words in all, as for a precision. Segments differ in length and share a difficulty."""
    lengths = 1 + generator.poisson(generator.gamma(3, 4, segments))
    difficulty = generator.uniform(-0.25, 0.25, segments)
    right = generator.binomial(lengths, np.array(rates)[:, None] + difficulty)
    return Scored(np.stack([right, np.broadcast_to(lengths, right.shape)], axis=-1).astype(float), ratio)


def ranking_of(scored, seed=1, trials=2000, higher_is_better=True):
    names = [f"s{place}" for place in range(len(scored.statistics))]
    samples, p_values = bootstrap([scored], seed)[0], randomise([scored], seed, trials)[0]
    return rank(
        names,
        Resamples(
            scored,
            samples,
            p_values,
            scored.scores_of(scored.statistics),
            higher_is_better,
            scored.statistics.shape[1],
        ),
    )


def test_false_alarms_keep_to_the_nominal_rate():
    generator = np.random.default_rng(1)
    alone, corrected, uncorrected = [], [], []
    for seed in range(600):
        (p_values,) = randomise([simulate(generator, [0.6] * 4, 60)], seed, 1000)
        alone.append(p_values[0] <= 0.05)
        uncorrected.append(p_values.min() <= 0.05)
        corrected.append(holm(p_values).min() <= 0.05)
    assert 0.025 <= np.mean(alone) <= 0.07
    assert 0.02 <= np.mean(corrected) <= 0.07
    assert np.mean(uncorrected) > 0.12


@pytest.mark.parametrize("segments", [10, 30, 60])
def test_intervals_cover_the_true_score_and_difference(segments):
    generator = np.random.default_rng(segments)
    truth, covered = [60, 5], []
    for seed in range(2000):
        scored = simulate(generator, [0.6, 0.55], segments)
        (samples,) = bootstrap([scored], seed)
        contrasts = np.array([[1, 0], [1, -1]])
        numbers = estimates(contrasts @ scored.values, contrasts @ samples, segments)
        covered.append(
            [number.low <= true <= number.high for number, true in zip(numbers, truth, strict=True)]
        )
    assert all(0.93 <= share <= 0.97 for share in np.mean(covered, axis=0))


def test_the_detectable_difference_is_found_four_times_in_five():
    generator = np.random.default_rng(3)
    detectable = np.mean([ranking_of(simulate(generator, [0.6, 0.6], 150)).detectable for _ in range(20)])
    found = [
        randomise([simulate(generator, [0.6, 0.6 - detectable / 100], 150)], seed, 1000)[0][0] <= 0.05
        for seed in range(400)
    ]
    assert 0.73 <= np.mean(found) <= 0.87


def test_p_is_that_of_trying_every_swap():
    scored = simulate(np.random.default_rng(4), [0.7, 0.55, 0.5], 11)
    swaps = np.array(list(product([False, True], repeat=11)))[:, :, None]
    (p_values,) = randomise([scored], 1, 10_000)
    for (a, b), p in zip(combinations(scored.statistics, 2), p_values, strict=True):
        gaps = np.abs(ratio(np.where(swaps, b, a).sum(axis=1)) - ratio(np.where(swaps, a, b).sum(axis=1)))
        assert p == pytest.approx(np.mean(gaps >= gaps[0] - 1e-9), abs=0.015)


@pytest.mark.parametrize("differing", [0, 1, 2, 4, 6])
def test_ties_count_even_when_statistics_are_not_whole(differing):
    values = np.tile(np.random.default_rng(5).uniform(0, 90, 500), (2, 1))
    values[0, :differing] += 0.1
    (p_values,) = randomise([Scored.means(values)], 1, 10_000)
    assert p_values[0] == (1 if differing < 2 else pytest.approx(2.0 ** (1 - differing), rel=0.15))


def test_a_pair_has_the_same_p_whoever_else_is_in_the_run():
    scored = simulate(np.random.default_rng(6), [0.6, 0.58, 0.3], 100)
    pair = Scored(scored.statistics[:2], ratio)
    assert randomise([scored], 1, 10_000)[0][0] == randomise([pair], 1, 10_000)[0][0]


def test_many_clearly_different_systems_survive_the_correction():
    scored = simulate(np.random.default_rng(7), np.linspace(0.26, 0.74, 40), 3000)
    (p_values,) = randomise([scored], 1, trial_count(780))
    assert np.mean(holm(p_values) <= 0.05) > 0.9


@pytest.mark.parametrize(
    "score", [ratio, lambda sums: np.round(ratio(sums) / 2) ** 3], ids=["smooth", "jumpy"]
)
def test_screening_later_trials_loses_no_hit(score, monkeypatch):
    scored = Scored(simulate(np.random.default_rng(11), np.linspace(0.5, 0.7, 8), 150).statistics, score)
    (screened,) = randomise([scored], 1, 40_000)
    monkeypatch.setattr(significance, "_SCREEN_SAFETY", np.inf)
    assert screened.tolist() == randomise([scored], 1, 40_000)[0].tolist()
    assert ((screened > 2 / 40_000) & (screened < 0.004)).any()


def test_holm_by_hand():
    assert holm([0.04, 0.01, 0.03, 0.6]) == pytest.approx([0.09, 0.04, 0.09, 0.6])


@pytest.mark.parametrize("higher_is_better", [True, False])
def test_ranks_are_ranges_and_clusters_hold_what_cannot_be_told_apart(higher_is_better):
    scored = simulate(np.random.default_rng(8), [0.3, 0.5, 0.7], 200)
    twins = Scored(scored.statistics[[0, 1, 1, 2]], ratio)
    standings = ranking_of(twins, higher_is_better=higher_is_better).standings
    assert list(standings) == (["s3", "s1", "s2", "s0"] if higher_is_better else ["s0", "s1", "s2", "s3"])
    assert [(one.best_rank, one.worst_rank, one.cluster) for one in standings.values()] == [
        (1, 1, 1),
        (2, 3, 2),
        (2, 3, 2),
        (4, 4, 3),
    ]


def test_groups_of_segments_give_the_interval_of_single_ones():
    size = 3 * MOST_UNITS + 7
    values = np.sort(np.random.default_rng(9).normal(50, 20, size))
    means = Scored.means(values[None])
    (grouped,) = gather(means.statistics, means.score, [Subset.of(Sampling.singly(size, 1))])
    assert grouped.statistics.shape[1] == MOST_UNITS
    assert grouped.values[0] == pytest.approx(values.mean())
    assert bootstrap([grouped], 1)[0].std() == pytest.approx(values.std() / np.sqrt(size), rel=0.08)


def route(memory, fallback, matches, seed=1, sign=1):
    scored = Scored.means(np.array([memory, fallback], float))
    measures = map(Measures, scored.statistics, (memory, fallback), strict=True)
    return Router(matches, scored.score, sign, Sampling.singly(len(matches), seed)).route(*measures)


@pytest.mark.parametrize("sign", [1, -1])
def test_the_threshold_is_where_the_memory_stops_being_better(sign):
    matches = np.tile(np.arange(101), 3)
    threshold, curve, _ = route(sign * matches, sign * np.full(303, 79.5), matches, sign=sign)
    assert threshold == 80
    assert (curve[0], curve[NEVER]) == pytest.approx((sign * 50, sign * 79.5))
    assert route(matches - 200, matches, matches)[0] == NEVER


def test_cross_validation_finds_no_gain_in_noise_where_hindsight_does():
    generator = np.random.default_rng(10)
    hindsight, validated = [], []
    for seed in range(200):
        memory, fallback = generator.normal(50, 20, (2, 100))
        _, curve, to_memory = route(memory, fallback, generator.integers(101, size=100), seed)
        middle = (memory.mean() + fallback.mean()) / 2
        hindsight.append(curve.max() - middle)
        validated.append(np.where(to_memory, memory, fallback).mean() - middle)
    assert np.mean(hindsight) > 1.5
    assert abs(np.mean(validated)) < 0.4
