"""Intervals and tests resample what was drawn. docs/dev/testing.md quotes the simulations' sizes and bounds."""

import json
import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from harness import api
from harness.analysis.handover import Router
from harness.analysis.resampling import Scored, bootstrap, estimate
from harness.analysis.sampling import MOST_UNITS, Sampling, Subset, gather, slice_scores
from harness.analysis.significance import randomise
from harness.store.run import Measures
from harness_plugins.metrics.chrf import Chrf


def difference(statistics, score, sampling):
    """The first system's lead, with its interval, and its p."""
    part = Subset.of(sampling)
    (scored,) = gather(statistics, score, [part])
    (samples,) = bootstrap([scored], sampling.seed)
    lead = estimate(scored.values[0] - scored.values[1], samples[0] - samples[1], part.count)
    return lead, randomise([scored], sampling.seed, 1000)[0][0]


def errors(statistics, score, sampling):
    """Of two equal systems: whether the test calls them different, and whether the interval lacks 0."""
    lead, p = difference(statistics, score, sampling)
    return p <= 0.05, not lead.low <= 0 <= lead.high


def by_document(documents, seed):
    return Sampling.of_documents(documents, seed, however_few=True)


@pytest.mark.parametrize("count", [20, 60])
def test_equal_systems_that_vary_by_document_are_told_apart_one_time_in_twenty(count):
    generator = np.random.default_rng(count)
    whole, singly = [], []
    for seed in range(1000):
        documents = np.repeat(np.arange(count), generator.integers(2, 15, count))
        values = generator.normal(50, 5, (2, count))[:, documents] + generator.normal(
            0, 15, (2, len(documents))
        )
        means = Scored.means(values)
        whole.append(errors(means.statistics, means.score, by_document(documents, seed)))
        if seed < 200:
            singly.append(errors(means.statistics, means.score, Sampling.singly(len(documents), seed)))
    assert all(0.03 <= rate <= 0.07 for rate in np.mean(whole, axis=0))
    assert np.mean(singly, axis=0).min() > 0.1


def test_swapping_documents_between_wmt_systems_raises_one_false_alarm_in_twenty(shared):
    metric = Chrf(Chrf.Options(), api.Languages("de", "en"))
    references = api.read_lines(shared / "wmt/ref.A.en")
    systems = [
        metric.statistics(
            [api.Hypothesis(text, (one,)) for text, one in zip(api.read_lines(path), references, strict=True)]
        )
        for path in sorted((shared / "wmt/systems").iterdir())
    ]
    generator = np.random.default_rng(1)
    whole, singly = [], []
    for seed, pair in enumerate(list(map(np.stack, combinations(systems, 2))) * 30):
        # The files keep the order of their documents, but not where each ends.
        documents = np.repeat(np.arange(1000), generator.integers(2, 15, 1000))[: len(references)]
        swapped = np.where(generator.integers(2, size=1000)[documents, None], pair, pair[::-1])
        whole.append(errors(swapped, metric.score, by_document(documents, seed)))
        if seed < 10 * 36:
            singly.append(errors(swapped, metric.score, Sampling.singly(len(documents), seed)))
    rates = np.mean(whole, axis=0), np.mean(singly, axis=0)
    print("False alarms, and intervals that lack 0. By document: {}; by segment: {}".format(*rates))
    assert all(0.035 <= rate <= 0.065 for rate in rates[0])
    assert rates[1].min() > 0.07


@pytest.mark.parametrize("count", [20, 60])
def test_intervals_by_document_hold_the_true_score(count):
    generator = np.random.default_rng(count)
    covered = []
    for seed in range(1000):
        documents = np.repeat(np.arange(count), generator.integers(2, 15, count))
        means = Scored.means(
            generator.normal(50, 5, (1, count))[:, documents] + generator.normal(0, 15, len(documents))
        )
        part = Subset.of(by_document(documents, seed))
        ((score,),) = slice_scores(gather(means.statistics, means.score, [part]), part, seed)
        covered.append(score.low <= 50 <= score.high)
    assert 0.93 <= np.mean(covered) <= 0.97


def test_very_many_documents_are_grouped_but_never_cut():
    documents = np.tile(np.arange(2 * MOST_UNITS), 3)
    signs = np.repeat([1.0, 1.0, -2.0], 2 * MOST_UNITS)
    units = Subset.of(by_document(documents, 1)).units(signs[:, None])
    assert units.shape == (MOST_UNITS, 1) and not units.any()


def test_no_document_chooses_its_own_threshold():
    """Each document has a match of its own, and the two systems are equal but for luck in each."""
    generator, documents = np.random.default_rng(2), np.repeat(np.arange(20), 10)
    gains = []
    for seed in range(200):
        values = generator.normal(50, 20, (2, 20))[:, documents]
        means = Scored.means(values)
        routers = (
            Router(5 * documents, means.score, 1, sampling)
            for sampling in (by_document(documents, seed), Sampling.singly(200, seed))
        )
        routes = (
            router.route(*map(Measures, means.statistics, values, strict=True))[2] for router in routers
        )
        gains.append([np.where(to_memory, *values).mean() - values.mean() for to_memory in routes])
    whole, singly = np.mean(gains, axis=0)
    assert abs(whole) < 0.7 and singly > 3


def one_lucky_document(count, **fields):
    """Documents of 12 segments. `a` is right in the first, and is otherwise the same as `b`."""
    draw = random.Random(0)
    lines = [" ".join("".join(draw.sample("abcdefghik", 4)) for _ in range(6)) for _ in range(12 * count)]
    test = [api.Pair(line.upper(), line, document=f"d{place // 12}") for place, line in enumerate(lines)]
    poor = [line[:-10] for line in lines]
    corpus = api.Corpus("made-up", api.Languages("de", "en"), (), (), test, **fields)
    return corpus, {"a": lines[:12] + poor[12:], "b": poor}


def run(corpus, outputs, **flags):
    return api.run(
        corpus, systems="", outputs=outputs, metrics="chrf", jobs=1, no_html=True, **flags
    ).as_dict()


def verdict(report):
    return report["resampling"]["unit"], report["comparisons"][0]["significant"]


@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize(
    ("fields", "resample", "expected"),
    [
        ({}, None, ("documents", False)),
        ({}, "segments", ("segments", True)),
        ({"drawn_singly": True}, None, ("segments", True)),
        ({"drawn_singly": True}, "documents", ("documents", False)),
    ],
)
def test_one_document_of_many_proves_nothing_unless_segments_were_drawn_singly(fields, resample, expected):
    report = run(*one_lucky_document(16, **fields), resample=resample)
    assert verdict(report) == expected
    assert "in these" not in str(report["findings"])


def test_runs_of_neighbours_count_as_documents(cli):
    corpus, outputs = one_lucky_document(16, blocks=[place // 12 for place in range(192)])
    test = [api.Pair(pair.source, pair.target, document="all one") for pair in corpus.test]
    many = run(api.Corpus("runs", corpus.languages, (), (), test, blocks=corpus.blocks), outputs)
    assert verdict(many) == ("documents", False) and many["resampling"]["runs_of_neighbours"]
    few = run(
        api.Corpus("runs", corpus.languages, (), (), test, blocks=[n // 64 for n in range(192)]), outputs
    )
    assert "by chrF in these 3 passages; that holds in 1 of the 3." in few["findings"][0]


def test_few_documents_give_a_claim_about_them_alone(cli):
    report = run(*one_lucky_document(2), out="few")
    assert verdict(report) == ("segments", True)
    assert report["comparisons"][0]["by_document"] == {"wins": 1, "losses": 0, "documents": 2}
    claim = "a is significantly better than b by chrF in these 2 documents; that holds in 1 of the 2."
    assert report["findings"][0].startswith(claim)
    assert report["findings"][1].startswith("2 documents are too few for a claim about new ones")
    assert claim in cli("report", "few", "--format=html").out
    change = cli("compare", "few", "few", "--pair=a=b", "--format=json").json["findings"][0]
    assert "worse" in change and change.endswith("in these 2 documents; that holds in 1 of the 2.")


@pytest.mark.usefixtures("cli")
def test_many_documents_are_few_if_one_has_most_of_the_text():
    corpus, outputs = one_lucky_document(4)
    test = [api.Pair(p.source, p.target, document=f"d{max(n, 23)}") for n, p in enumerate(corpus.test)]
    report = run(api.Corpus("uneven", corpus.languages, (), (), test), outputs)
    assert report["resampling"]["effective_documents"] == pytest.approx(48**2 / (24**2 + 24))
    assert report["findings"][1].startswith("25 documents as uneven as these count as 3: too few")


@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize("systems", ["a", "ab"])
def test_few_documents_that_are_resampled_on_request_promise_no_precision(systems):
    corpus, outputs = one_lucky_document(8)
    report = run(corpus, {name: outputs[name] for name in systems}, resample="documents")
    caution = "8 documents are too few to resample reliably, so the intervals may be too narrow."
    assert report["findings"][1:] == [caution]
    assert report["metrics"]["chrf"]["detectable"] is None


def test_the_choice_survives_a_resume_and_reaches_compare(cli):
    run(*one_lucky_document(16), out="run", resample="segments")

    def units(*flags):
        resumed = cli("run", "--resume=run", "--format=json", "--no-html", *flags).json
        compared = cli("compare", "run", "run", "--pair=a=b", "--format=json").json
        return verdict(resumed), compared["resampling"]["unit"], compared["regressed"]

    assert units("--metrics=wer") == (("segments", True), "segments", ["b"])
    assert units("--resample=auto") == (("documents", False), "documents", [])
    assert api.compare("run", "run", pair={"a": "b"}, resample="segments").regressed == ["b"]


def test_a_run_from_before_there_was_a_choice_keeps_its_results_until_it_is_resumed(cli):
    run(*one_lucky_document(16), out="run", resample="segments")
    for name, fields in (("run.json", ["resample"]), ("analysis.json", ["design", "typography"])):
        stored = json.loads((path := Path("run", name)).read_bytes())
        path.write_text(json.dumps({key: value for key, value in stored.items() if key not in fields}))
    assert verdict(cli("report", "run", "--format=json").json) == ("segments", True)
    assert verdict(cli("run", "--resume=run", "--format=json", "--no-html").json) == ("documents", False)


def test_documents_cannot_be_resampled_where_there_are_none(cli, score, sentences):
    refused = score(sentences, {"a": sentences}, "--resample=documents")
    assert refused.code == 2 and "--resample auto" in refused.err and not Path("run").exists()
    assert score(sentences, {"a": sentences}, "--format=json").json["resampling"]["unit"] == "segments"
    assert cli("compare", "run", "run", "--resample=documents").code == 2


def test_a_slice_from_few_documents_has_no_interval_but_a_document_has(cli):
    corpus, outputs = one_lucky_document(16)
    test = [
        api.Pair("X" if n < 24 else p.source, p.target, document=p.document)
        for n, p in enumerate(corpus.test)
    ]
    slices = run(api.Corpus("slices", corpus.languages, (), (), test), outputs)["slices"]
    assert [(part["segments"], part["scores"]["chrf"]["b"]["low"] is None) for part in slices["length"]] == [
        (24, True),
        (168, False),
    ]
    assert slices["document"][0]["scores"]["chrf"]["b"]["low"] is not None


def test_the_choice_reaches_the_runs_of_a_sweep(cli, small_corpus):
    flags = ["--systems=copy", "--metrics=chrf", "--resample=segments", "--out=sweep"]
    assert cli("sweep", "--corpus", small_corpus, *flags).code == 0
    (stored,) = Path("sweep").glob("*/run.json")
    assert json.loads(stored.read_bytes())["resample"] == "segments"
