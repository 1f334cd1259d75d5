"""Which token of a training pair translates which, by the word alignment or by a dictionary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Ints, owners
from harness_plugins.language.lexemes import lexeme
from harness_plugins.language.tokens import is_word
from harness_plugins.systems.marker.chunks import Flags
from harness_plugins.systems.marker.text import Text

LONGEST_SENTENCE = 200
"""In tokens. A longer pair is stored whole, but not taken apart."""


@dataclass(frozen=True)
class Links:
    """Places in the source and target texts."""

    sources: Ints
    targets: Ints

    def reversed(self) -> "Links":
        return Links(self.targets, self.sources)

    def where(self, kept: Flags) -> "Links":
        return Links(self.sources[kept], self.targets[kept])


def aligned_links(alignment: Alignment, source: Text, target: Text) -> Links:
    pairs = owners(alignment.link_starts)
    return Links(source.starts[pairs] + alignment.link_sources, target.starts[pairs] + alignment.link_targets)


def dictionary_links(
    dictionary: Mapping[int, Sequence[str]], source: Text, target: Text, language: str
) -> Links:
    """Link each source word to the nearest target word that has a lexeme of its entry in the dictionary."""
    meanings = {
        word: {lexeme(key, language) for key in keys if is_word(key)} for word, keys in dictionary.items()
    }
    lexemes = [lexeme(word, language) for word in target.words]
    source_tokens, target_tokens = source.tokens.tolist(), target.tokens.tolist()
    links = []
    for pair in np.flatnonzero(short_pairs(source, target)).tolist():
        sources, targets = range(*source.starts[pair : pair + 2]), range(*target.starts[pair : pair + 2])
        places: dict[str, list[int]] = {}
        for place in targets:
            places.setdefault(lexemes[target_tokens[place]], []).append(place)
        for place in sources:
            word = source_tokens[place]
            expected = targets.start + (place - sources.start) * len(targets) // len(sources)
            for meaning in places.keys() & meanings.get(word, {source.words[word]}):
                links.append((place, min((abs(other - expected), other) for other in places[meaning])[1]))
    return Links(*np.array(sorted(links), np.int32).reshape(-1, 2).T.copy())


def short_pairs(source: Text, target: Text) -> Flags:
    return np.maximum(np.diff(source.starts), np.diff(target.starts)) <= LONGEST_SENTENCE


def reach(places: Ints, others: Ints, size: int) -> tuple[Ints, Ints]:
    """For each token, the span of those that it is linked to. With no link, the end is 0."""
    starts, ends = np.full(size, np.iinfo(np.int32).max, np.int32), np.zeros(size, np.int32)
    np.minimum.at(starts, places, others)
    np.maximum.at(ends, places, others + 1)
    return starts, ends
