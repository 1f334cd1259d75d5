"""Training from the word alignment itself, with the language models."""

from functools import partial
from pathlib import Path

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, Links
from harness_plugins.language.bitext import Bitext
from harness_plugins.systems.decoding import Weights
from harness_plugins.systems.edgar import learning
from harness_plugins.systems.edgar.modern.case_base import ScoringCompiler
from harness_plugins.systems.edgar.morphology import Morphology
from harness_plugins.systems.groundwork import learn_basics
from harness_plugins.systems.lattice_search import learn_language_models


def learn(
    training: Training, host: Host, marker_file: Path | None, weights: Weights, *, keep_features: bool = False
) -> Tables:
    """`n_best` needs `keep_features`, which makes the case base much larger."""
    basics = learn_basics(training, host, marker_file)
    compiler = partial(ScoringCompiler, weights=weights, keep_features=keep_features)
    tables = learning.learn(training, host, basics, aligned, compiler)
    return {**tables, **learn_language_models(basics, host), "weights": dict(weights)}


def aligned(bitext: Bitext, alignment: Alignment, analysis: Morphology, language: str) -> Links:
    """In place of `anchors`."""
    return alignment.links
