"""All that `hybrid` learns from train, as plain tables."""

from functools import partial

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, learn_subword_alignment
from harness_plugins.language.arrays import Ints, in_threads, starts_of
from harness_plugins.language.bitext import END, Bitext
from harness_plugins.language.names import name_pairs
from harness_plugins.language.ngrams import ORDER, estimate
from harness_plugins.language.subwords import learn_subword_bitext
from harness_plugins.language.surface import learn_surface
from harness_plugins.systems.checking import learn_checks
from harness_plugins.systems.hybrid.features import blend, built_in_weights
from harness_plugins.systems.hybrid.memory import IndexedSide, Memory, learn_memory
from harness_plugins.systems.hybrid.models import learn_word_choice, learn_word_order
from harness_plugins.systems.hybrid.word_classes import CLASS, CLASSES, learn_factors
from harness_plugins.systems.negation import learn_negation
from harness_plugins.systems.stored import learn_stored

_CLASS_ORDER = 6
_FOR_INPUT = ("unsplit_counts", "source_endings", "source_character_words")
_FOR_GUIDES = ("target_endings", "target_character_words")


def learn(training: Training, host: Host) -> Tables:
    text, links, surface = map(host.shared, (learn_subword_bitext, learn_subword_alignment, learn_surface))
    bitext, alignment = Bitext(text), Alignment(links)
    pairs = bitext.distinct(alignment.pairs[::-1])  # Of pairs with the same keys, the latest.
    memory = learn_memory(bitext, alignment.links, pairs, host.threads)
    examples = [*training.train, *name_pairs(host)]
    weights = blend(built_in_weights(), len(pairs))
    return {
        **surface,
        **memory,
        **_learn_models(Memory(memory), host.seed, host.threads),
        **{name: text[name] for name in (*_FOR_INPUT, *_FOR_GUIDES)},
        **host.shared(learn_stored),
        **host.shared(learn_negation),
        **learn_checks(training, host, "hybrid"),
        "example_sources": [examples[pair].source for pair in pairs],
        "example_targets": [examples[pair].target for pair in pairs],
        "weights": weights,
        "untuned_weights": weights,
    }


def _learn_models(memory: Memory, seed: int, threads: int) -> Tables:
    sides = (memory.source, memory.source_keys), (memory.target, memory.target_keys)
    source_factors, target_factors = in_threads((partial(learn_factors, *side) for side in sides), threads)
    learners = (
        partial(learn_word_choice, memory, source_factors, target_factors, seed),
        partial(learn_word_order, memory, source_factors, seed),
        partial(_learn_ngrams, memory.target, target_factors[:, CLASS]),
    )
    choice, order, ngrams = in_threads(learners, threads)
    return {"source_factors": source_factors, "target_factors": target_factors, **choice, **order, **ngrams}


def _learn_ngrams(target: IndexedSide, classes: Ints) -> Tables:
    """Not the shared model: these know the wildcards and endings, and count a repeated pair once."""
    words = target.words[target.words != END]
    starts = starts_of(np.diff(target.starts) - 1)
    return {
        "word_model": estimate(words, starts, len(classes), ORDER),
        "class_model": estimate(classes[words], starts, CLASSES, _CLASS_ORDER),
    }
