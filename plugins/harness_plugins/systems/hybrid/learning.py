"""All that `hybrid` learns from train."""

from collections.abc import Callable

import numpy as np

from harness.api import Tables
from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Ints, in_threads, starts_of
from harness_plugins.language.bitext import END, Bitext
from harness_plugins.language.ngrams import ORDER, estimate
from harness_plugins.systems.hybrid.classes import CLASS, CLASSES, learn_views
from harness_plugins.systems.hybrid.memory import Memory, learn_memory
from harness_plugins.systems.hybrid.word_choice import learn_word_choice
from harness_plugins.systems.hybrid.word_order import learn_word_order

_CLASS_ORDER = 6


def learn_models(bitext: Bitext, alignment: Alignment, seed: int, threads: int) -> Tables:
    tables = learn_memory(bitext, alignment, threads)
    memory = Memory(tables)
    sides = [(memory.source, memory.source_keys), (memory.target, memory.target_keys)]
    source_views, target_views = in_threads(lambda side: learn_views(*side), sides, threads)
    learners: list[Callable[[], Tables]] = [
        lambda: learn_word_choice(memory, source_views, target_views, seed),
        lambda: learn_word_order(memory, source_views, seed),
        lambda: _learn_ngrams(memory, target_views[:, CLASS]),
    ]
    learnt = in_threads(lambda learn: learn(), learners, threads)
    models = {name: table for part in learnt for name, table in part.items()}
    return {**tables, "source_views": source_views, "target_views": target_views, **models}


def _learn_ngrams(memory: Memory, classes: Ints) -> Tables:
    """Not the shared model: these know the blanks, and count a repeated pair once."""
    target = memory.target
    words = target.words[target.words != END]
    starts = starts_of(np.diff(target.starts) - 1)
    return {
        "word_model": estimate(words, starts, len(classes), ORDER)["rows"],
        "class_model": estimate(classes[words], starts, CLASSES, _CLASS_ORDER)["rows"],
    }
