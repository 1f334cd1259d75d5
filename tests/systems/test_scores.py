"""Each system's scores on the default corpus. A change that moves one is meant to: copy the figures that the
failure shows into `PINNED`, and say in the commit why they moved."""

from statistics import fmean

import pytest
from sacrebleu import corpus_bleu, corpus_chrf

from harness.api import train
from harness_plugins.systems import harness_systems

PINNED = {
    # BLEU, chrF
    "copy": (6.51, 23.11),
    "fuzzy": (34.11, 53.98),
    "stm": (28.37, 55.90),
    "ltm": (29.93, 54.37),
    "marker-2004": (33.91, 64.71),
    "edgar-1999": (49.19, 73.83),
    "marker": (55.21, 76.58),
    "edgar": (56.09, 77.25),
    "linked": (56.09, 77.25),
    # On so few segments, a network's gains and losses can cancel out; the best candidates' mean probability cannot.
    "hybrid": (56.79, 77.90, 71.20),
}
NEED_A_PART = ("fused", "neural")
"""They run only when given an engine or a model, and have tests of their own."""
TOLERANCE = 0.12
"""About one segment's worth, in case another processor rounds a near tie the other way."""


def scores(name, corpus):
    translations = train(name, corpus, protect=False).translate(pair.source for pair in corpus.test)
    texts, references = [each.text for each in translations], [[pair.target for pair in corpus.test]]
    figures = [metric(texts, references).score for metric in (corpus_bleu, corpus_chrf)]
    if name == "hybrid":
        figures.append(
            100 * fmean(each.alternatives[0].probability for each in translations if each.alternatives)
        )
    return tuple(round(figure, 2) for figure in figures)


@pytest.mark.parametrize(
    "name", [system.name for system in harness_systems() if system.name not in NEED_A_PART]
)
def test_the_scores_are_those_pinned(default_corpus, name):
    assert scores(name, default_corpus) == pytest.approx(PINNED[name], abs=TOLERANCE)


@pytest.mark.parametrize("network", ["CHOICE", "ORDER"])
def test_hybrid_misses_its_scores_with_a_network_untrained(default_corpus, monkeypatch, in_process, network):
    monkeypatch.setattr(f"harness_plugins.systems.hybrid.models._{network}_EPOCHS", 0)
    assert scores("hybrid", default_corpus) != pytest.approx(PINNED["hybrid"], abs=TOLERANCE)
