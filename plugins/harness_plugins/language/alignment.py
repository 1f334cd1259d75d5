"""Which words of each training pair translate which, and the translation lexicon that follows.

The pairs are aligned once, in subwords, which have the best statistics. The alignments of whole
tokens follow from that one.
"""

from dataclasses import dataclass

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment_hmm import align, short_pairs
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Floats,
    Ints,
    Longs,
    distinct,
    owners,
    pack,
    ranges,
    starts_of,
    unpack,
)
from harness_plugins.language.bitext import UNKNOWN, Bitext, BitextSide, learn_bitext
from harness_plugins.language.subwords import learn_split_bitext, learn_subword_bitext

BEYOND = np.iinfo(np.int32).max


@dataclass(frozen=True)
class Links:
    """Link `i` joins the tokens at `sources[i]` and `targets[i]`, with each side's sentences laid end to end."""

    sources: Ints
    targets: Ints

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


def learn_subword_alignment(training: Training, host: Host) -> Tables:
    """For `learn_subword_bitext`."""
    bitext = Bitext(host.shared(learn_subword_bitext))
    return _tables(bitext, Links(*align(bitext.source, bitext.target, host.threads)))


def learn_split_alignment(training: Training, host: Host) -> Tables:
    """For `learn_split_bitext`."""
    return _project(*map(host.shared, (learn_subword_alignment, learn_subword_bitext, learn_split_bitext)))


def learn_alignment(training: Training, host: Host) -> Tables:
    """For `learn_bitext`."""
    return _project(*map(host.shared, (learn_split_alignment, learn_split_bitext, learn_bitext)))


def _project(links: Tables, pieces: Tables, wholes: Tables) -> Tables:
    """An alignment of the bitext `pieces` as one of `wholes`, where a token has the links of all that overlap it."""
    if all(np.array_equal(pieces[name], wholes[name]) for name in ("source_tokens", "target_tokens")):
        return links
    bitext = Bitext(wholes)
    sources, copied = _overlapping(pieces["source_origins"], links["link_sources"])
    targets, copied = _overlapping(pieces["target_origins"], links["link_targets"][copied])
    sources = sources[copied]
    fits = short_pairs(bitext.source, bitext.target)[bitext.source.sentences[sources]]
    return _tables(bitext, Links(*unpack(distinct(pack(sources, targets)[fits]))))


def _overlapping(origins: Ints, pieces: Ints) -> tuple[Ints, Ints]:
    """The places of the whole tokens that the pieces at these places overlap, and which piece each is for."""
    return ranges(origins[pieces], np.maximum(origins[pieces] + 1, origins[pieces + 1]))


def _tables(bitext: Bitext, links: Links) -> Tables:
    """A word with no link, in a pair that has some, counts in the lexicons as linked to UNKNOWN."""
    source, target = bitext.source, bitext.target
    counts = np.bincount(source.sentences[links.sources], minlength=len(bitext))
    lone_sources, lone_targets = (
        _unlinked(source, links.sources, counts),
        _unlinked(target, links.targets, counts),
    )
    sources = np.concatenate(
        [source.tokens[links.sources], lone_sources, np.full_like(lone_targets, UNKNOWN)]
    )
    targets = np.concatenate(
        [target.tokens[links.targets], np.full_like(lone_sources, UNKNOWN), lone_targets]
    )
    return {
        "link_counts": counts,
        "link_sources": links.sources,
        "link_targets": links.targets,
        **_lexicon("forward", sources, targets, len(source.words)),
        **_lexicon("backward", targets, sources, len(target.words)),
    }


def _lexicon(name: str, givens: Ints, others: Ints, vocabulary_size: int) -> Tables:
    """Relative frequencies of these links."""
    pairs, counts = np.unique(pack(givens, others), return_counts=True)
    rows, words = unpack(pairs)
    return {
        f"{name}_starts": starts_of(np.bincount(rows, minlength=vocabulary_size)),
        f"{name}_words": words,
        f"{name}_probabilities": (counts / np.bincount(givens)[rows]).astype(np.float32),
    }


def _unlinked(side: BitextSide, places: Ints, link_counts: Longs) -> Ints:
    unlinked = np.repeat(link_counts > 0, side.lengths)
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
        listed = np.append(pack(owners(self.starts), self.words), np.iinfo(np.int64).max)
        wanted = pack(givens, words)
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
    """The links, sorted, and the lexicons: `forward` translates source words, and `backward` target words."""

    def __init__(self, tables: Tables) -> None:
        self.links = Links(tables["link_sources"], tables["link_targets"])
        self.pairs: Longs = np.flatnonzero(tables["link_counts"])
        """Those that have any link."""
        self.forward = Lexicon(tables, "forward")
        self.backward = Lexicon(tables, "backward")
