"""The training pairs with the source's compounds in parts, and their alignment.

In a language that does not write its compounds as one word, these are the plain bitext and alignment.
"""

from itertools import chain

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import align_bitext, learn_alignment
from harness_plugins.language.arrays import starts_of
from harness_plugins.language.bitext import Bitext, learn_bitext
from harness_plugins.language.compounds import CompoundSplitter
from harness_plugins.language.markers import load_markers


def source_splitter(tables: Tables, language: str) -> CompoundSplitter:
    """Splits input as `learn_split_bitext`, whose tables these are, split train. Give it only words."""
    return CompoundSplitter(tables["unsplit_counts"], language, load_markers(language))


def learn_split_bitext(training: Training, host: Host) -> Tables:
    """Tables for `Bitext` and `source_splitter`. The target side is that of `learn_bitext`."""
    plain = host.shared(learn_bitext)
    source = Bitext(plain).source
    tables = {**plain, "unsplit_counts": dict(zip(source.words, source.counts.tolist(), strict=True))}
    splitter = source_splitter(tables, training.languages.source)
    splits = [splitter.split(word) if word.isalpha() else (word,) for word in source.words]
    sizes = np.array([len(parts) for parts in splits])
    if sizes.max() == 1:
        return tables
    ids = {word: number for number, word in enumerate(dict.fromkeys(chain.from_iterable(splits)))}
    numbered = [[ids[part] for part in parts] for parts in splits]
    return tables | {
        "source_words": list(ids),
        "source_tokens": np.fromiter(
            chain.from_iterable(map(numbered.__getitem__, source.tokens.tolist())), np.int32
        ),
        "source_starts": starts_of(sizes[source.tokens])[source.starts],
    }


def learn_split_alignment(training: Training, host: Host) -> Tables:
    split, plain = Bitext(host.shared(learn_split_bitext)), Bitext(host.shared(learn_bitext))
    if len(split.source.tokens) == len(plain.source.tokens):
        return host.shared(learn_alignment)
    return align_bitext(split, host.threads)
