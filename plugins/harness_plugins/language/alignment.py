"""Which words of each training pair translate which, and the translation lexicon that follows.

The pairs are aligned once, in subwords, which have the best statistics. The alignments of whole
tokens follow from that one.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment_hmm import LONGEST, align
from harness_plugins.language.arrays import Doubles, Flags, Floats, Ints, owners, ranges, starts_of
from harness_plugins.language.bitext import UNKNOWN, Bitext, BitextSide, learn_bitext
from harness_plugins.language.subwords import learn_split_bitext, learn_subword_bitext


def learn_subword_alignment(training: Training, host: Host) -> Tables:
    """For `learn_subword_bitext`."""
    bitext = Bitext(host.shared(learn_subword_bitext))
    return _tables(bitext, *align(bitext.source, bitext.target, host.threads))


def learn_split_alignment(training: Training, host: Host) -> Tables:
    """For `learn_split_bitext`."""
    links, subwords, split = map(
        host.shared, (learn_subword_alignment, learn_subword_bitext, learn_split_bitext)
    )
    return _project(links, subwords, split)


def learn_alignment(training: Training, host: Host) -> Tables:
    """For `learn_bitext`."""
    links, split, plain = map(host.shared, (learn_split_alignment, learn_split_bitext, learn_bitext))
    return _project(links, split, plain)


def _project(links: Tables, pieces: Tables, wholes: Tables) -> Tables:
    """An alignment of the bitext `pieces` as one of `wholes`, where a token has the links of all that overlap it."""
    if all(np.array_equal(pieces[name], wholes[name]) for name in ("source_tokens", "target_tokens")):
        return links
    bitext, pairs = Bitext(wholes), owners(links["link_starts"])
    sources, copied = _overlapping(pieces, "source", bitext.source, pairs, links["link_sources"])
    pairs, targets = pairs[copied], links["link_targets"][copied]
    targets, copied = _overlapping(pieces, "target", bitext.target, pairs, targets)
    pairs, sources = pairs[copied], sources[copied]
    fits = np.maximum(np.diff(bitext.source.starts), np.diff(bitext.target.starts))[pairs] <= LONGEST
    shape = len(bitext), LONGEST, LONGEST
    cells = np.unique(np.ravel_multi_index((pairs[fits], sources[fits], targets[fits]), shape))
    pairs, sources, targets = (column.astype(np.int32) for column in np.unravel_index(cells, shape))
    return _tables(bitext, starts_of(np.bincount(pairs, minlength=len(bitext))), sources, targets)


def _overlapping(
    pieces: Tables, name: str, whole: BitextSide, pairs: Ints, positions: Ints
) -> tuple[Ints, Ints]:
    """The positions in `whole` that the pieces at these positions overlap, and which piece each is for."""
    origins, places = pieces[f"{name}_origins"], pieces[f"{name}_starts"][pairs] + positions
    tokens, which = ranges(origins[places], np.maximum(origins[places] + 1, origins[places + 1]))
    return tokens - whole.starts[pairs[which]], which


def _tables(bitext: Bitext, starts: Ints, sources: Ints, targets: Ints) -> Tables:
    pairs = owners(starts)
    source_places = bitext.source.starts[pairs] + sources
    target_places = bitext.target.starts[pairs] + targets
    return {
        "link_starts": starts,
        "link_sources": sources,
        "link_targets": targets,
        **_lexicon("forward", bitext.source, source_places, bitext.target, target_places, starts),
        **_lexicon("backward", bitext.target, target_places, bitext.source, source_places, starts),
    }


def _lexicon(
    name: str, given: BitextSide, places: Ints, other: BitextSide, other_places: Ints, starts: Ints
) -> Tables:
    """Relative frequencies of links. A word with no link, in a pair that has some, is linked to UNKNOWN."""
    lone, other_lone = _unlinked(given, places, starts), _unlinked(other, other_places, starts)
    givens = np.concatenate([given.tokens[places], lone, np.full_like(other_lone, UNKNOWN)])
    others = np.concatenate([other.tokens[other_places], np.full_like(lone, UNKNOWN), other_lone])
    keys, counts = np.unique(givens.astype(np.int64) * len(other.words) + others, return_counts=True)
    rows, words = np.divmod(keys, len(other.words))
    return {
        f"{name}_starts": starts_of(np.bincount(rows, minlength=len(given.words))),
        f"{name}_words": words.astype(np.int32),
        f"{name}_probabilities": (counts / np.bincount(givens)[rows]).astype(np.float32),
    }


def _unlinked(side: BitextSide, places: Ints, link_starts: Ints) -> Ints:
    unlinked = np.repeat(np.diff(link_starts) > 0, np.diff(side.starts))
    unlinked[places] = False
    return side.tokens[unlinked]


class Lexicon:
    """The probability of a word given one of the other language. UNKNOWN stands for no word at all.

    The translations of word `i` are `words[starts[i]:starts[i + 1]]`, in the order of their ids.
    """

    def __init__(self, tables: Tables, name: str) -> None:
        self.starts: Ints = tables[f"{name}_starts"]
        self.words: Ints = tables[f"{name}_words"]
        self.probabilities: Floats = tables[f"{name}_probabilities"]
        self._rows: dict[int, dict[int, float]] = {}

    def translations(self, given: int) -> list[tuple[int, float]]:
        """Words and their probabilities, best first."""
        return sorted(self._row(given).items(), key=lambda entry: -entry[1])

    def probability(self, given: int, word: int) -> float:
        return self._row(given).get(word, 0.0)

    def lookup(self, givens: Ints, words: Ints) -> Doubles:
        """`probability` for many pairs at once."""
        listed = np.append(owners(self.starts).astype(np.int64) << 32 | self.words, np.iinfo(np.int64).max)
        wanted = givens.astype(np.int64) << 32 | words
        rows = np.searchsorted(listed, wanted)
        return np.where(listed[rows] == wanted, np.append(self.probabilities, 0.0)[rows], 0.0)

    def _row(self, given: int) -> dict[int, float]:
        if given not in self._rows:
            row = slice(self.starts[given], self.starts[given + 1])
            self._rows[given] = dict(
                zip(self.words[row].tolist(), self.probabilities[row].tolist(), strict=True)
            )
        return self._rows[given]


class Alignment:
    """Each pair's links, sorted, as positions in the pair.

    `forward` translates source words, and `backward` target words.
    """

    def __init__(self, tables: Tables) -> None:
        self.link_starts: Ints = tables["link_starts"]
        self.link_sources: Ints = tables["link_sources"]
        self.link_targets: Ints = tables["link_targets"]
        self.forward = Lexicon(tables, "forward")
        self.backward = Lexicon(tables, "backward")


# Which token of the training source translates which of the target, with each side laid end to end.

BEYOND = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Links:
    """Link `i` joins the tokens at `sources[i]` and `targets[i]`."""

    sources: Ints
    targets: Ints

    @classmethod
    def of(cls, bitext: Bitext, alignment: Alignment) -> Self:
        pairs = owners(alignment.link_starts)
        return cls(
            bitext.source.starts[pairs] + alignment.link_sources,
            bitext.target.starts[pairs] + alignment.link_targets,
        )

    def __add__(self, other: Links) -> Links:
        return Links(np.append(self.sources, other.sources), np.append(self.targets, other.targets))

    def reversed(self) -> Links:
        return Links(self.targets, self.sources)

    def where(self, kept: Flags) -> Links:
        return Links(self.sources[kept], self.targets[kept])

    def reach(self, size: int) -> tuple[Ints, Ints]:
        """For each of `size` source places, the span of those that it is linked to; with none, BEYOND to 0."""
        starts, ends = np.full(size, BEYOND, np.int32), np.zeros(size, np.int32)
        np.minimum.at(starts, self.sources, self.targets)
        np.maximum.at(ends, self.sources, self.targets + 1)
        return starts, ends
