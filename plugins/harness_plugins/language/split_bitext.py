"""The training pairs with the source's compounds in parts.

In a language that does not write its compounds as one word, this is the plain bitext.
"""

from harness.api import Host, Tables, Training
from harness_plugins.language.bitext import Side, divide_words, learn_bitext
from harness_plugins.language.compounds import CompoundSplitter
from harness_plugins.language.markers import load_markers


def source_splitter(tables: Tables, language: str) -> CompoundSplitter:
    """Splits input as `learn_split_bitext`, whose tables these are, split train. Give it only words."""
    return CompoundSplitter(tables["unsplit_counts"], language, load_markers(language))


def learn_split_bitext(training: Training, host: Host) -> Tables:
    """Tables for `Bitext` and `source_splitter`. The target side is that of `learn_bitext`."""
    plain = host.shared(learn_bitext)
    source = Side(plain, "source")
    tables = {**plain, "unsplit_counts": dict(zip(source.words, source.counts.tolist(), strict=True))}
    splitter = source_splitter(tables, training.languages.source)
    return {
        **tables,
        **divide_words(source, "source", lambda word: splitter.split(word) if word.isalpha() else (word,)),
        **divide_words(Side(plain, "target"), "target", lambda word: (word,)),
    }
