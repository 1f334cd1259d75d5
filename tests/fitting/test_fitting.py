import json
from itertools import islice

import numpy as np
import pytest

from fitting.__main__ import main
from fitting.rounds import Fittable, fit
from fitting.systems import SYSTEMS
from harness.api import Corpus, Languages, Pair, Training, load_corpus
from harness_plugins.systems.confidence import Signals
from harness_plugins.systems.decoding import NBest, Weights


def _copy_or_reverse(source, weights):
    keys, features = [source.split(), source.split()[::-1]], np.array([[1, 0, 0], [0, 1, 1]], np.float32)
    order = np.argsort(-features @ list(weights.values()))
    return NBest([keys[rank] for rank in order], features[order])


def test_weights_move_to_what_dev_prefers_unless_they_are_held():
    dev = [Pair(f"one two three four w{number}", f"w{number} four three two one") for number in range(200)]
    weights = {"copy": 1.0, "reverse": 0.5, "guard": 0.3}
    system = Fittable(
        weights,
        lambda _: lambda sources, weights: [_copy_or_reverse(each, weights) for each in sources],
        held={"guard"},
    )
    first, *_, last = islice(fit(system, [Corpus("toy", Languages("en", "fr"), [], dev, [])]), 3)
    assert first[0] == weights
    assert first[1][0] < 10
    assert (last[0]["guard"], last[1]) == (0.3, [pytest.approx(100)])


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_command_prints_a_new_value_for_each_weight(name, small_corpus, capsys):
    main([name, f"{small_corpus}@fr-en", "--rounds", "1"])
    printed, built_in = capsys.readouterr(), SYSTEMS[name].weights
    weights = json.loads(printed.out)
    assert list(weights) == list(built_in)
    assert weights != built_in
    assert all(weights[guard] == built_in[guard] for guard in SYSTEMS[name].held)
    assert "round 1: dev BLEU" in printed.err


@pytest.mark.parametrize("name", SYSTEMS)
def test_the_features_times_any_weights_give_the_decoders_own_ranking(name, small_corpus):
    corpus, system = load_corpus(str(small_corpus)), SYSTEMS[name]
    values = np.random.default_rng(0).uniform(0.5, 1.5, len(system.weights)) * list(system.weights.values())
    decode = system.decoder(Training(corpus.languages, corpus.train))
    lists = decode(
        [pair.source for pair in corpus.dev], Weights(zip(system.weights, values.tolist(), strict=True))
    )
    steps = np.concatenate([np.diff(found.features @ values) for found in lists])
    assert len(steps) > 100
    assert steps.max() < 1e-3


def test_the_command_prints_a_coefficient_for_each_signal_of_confidence(small_corpus, capsys):
    main(["marker", str(small_corpus), "--confidence"])
    coefficients = json.loads(capsys.readouterr().out)
    assert tuple(coefficients) == Signals._fields
    assert all(np.isfinite(value) and value for value in (coefficients["constant"], coefficients["score"]))


def test_an_unknown_corpus_is_named(capsys):
    with pytest.raises(SystemExit):
        main(["hybrid", "nowhere"])
    assert "nowhere" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("system", "per_word"),
    [(SYSTEMS["marker"], "length"), (SYSTEMS["edgar"], "content_words")],
    ids=["marker", "edgar"],
)
def test_a_feature_is_in_the_column_of_its_weight(system, per_word):
    built_in = dict(system.weights)
    train = [
        Pair("bank", "rive"),
        Pair("bank", "grande banque"),
        Pair("big", "grande"),
        Pair("money", "banque"),
    ]
    [found] = system.decoder(Training(Languages("en", "fr"), train))(["bank"], system.weights)
    counts = dict(zip(map(tuple, found.keys), found.features[:, list(built_in).index(per_word)], strict=True))
    assert counts["grande", "banque"] - counts["rive",] == pytest.approx(1, abs=0.01)
    assert system.weights == built_in
