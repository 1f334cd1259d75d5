"""The training pairs in the pieces that align and translate best, whatever the spaces say.

Compounds are in parts, endings are apart from their stems, and characters that go together are joined.
"""

from collections.abc import Iterable

from harness.api import Host, Tables, Training
from harness_plugins.language.bitext import Side, divide_words
from harness_plugins.language.character_words import characters, join_characters
from harness_plugins.language.endings import EndingSplitter, attach_endings, learn_endings
from harness_plugins.language.split_bitext import learn_split_bitext


def learn_subword_bitext(training: Training, host: Host) -> Tables:
    """Tables for `Bitext` and `source_splitter`; and `source_endings` and `source_character_words`."""
    tables = {**host.shared(learn_split_bitext)}
    for name, language in (("source", training.languages.source), ("target", training.languages.target)):
        side = Side(tables, name)
        tables[f"{name}_endings"] = endings = learn_endings(side, language)
        tables |= divide_words(side, name, EndingSplitter(endings).split)
        tables |= join_characters(tables, name)
    return tables


def to_keys(subwords: Iterable[str]) -> list[str]:
    """The keys that the tokeniser would give."""
    return [key for word in attach_endings(subwords) for key in characters(word)]
