"""Which words of each training pair translate which, and the translation lexicon that follows.

The pairs are aligned once, in their smallest pieces, which have the best statistics. The alignments of whole
words follow from that one.
"""

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment_hmm import LONGEST
from harness_plugins.language.alignment_training import align
from harness_plugins.language.arrays import Doubles, Floats, Ints, owners, starts_of
from harness_plugins.language.bitext import UNKNOWN, Bitext, Side, learn_bitext
from harness_plugins.language.split_bitext import learn_split_bitext
from harness_plugins.language.subwords import learn_subword_bitext


def learn_subword_alignment(training: Training, host: Host) -> Tables:
    """For `learn_subword_bitext`."""
    bitext = Bitext(host.shared(learn_subword_bitext))
    return _tables(bitext, *align(bitext.source, bitext.target, host.threads))


def learn_split_alignment(training: Training, host: Host) -> Tables:
    """For `learn_split_bitext`."""
    return _project(*map(host.shared, (learn_subword_alignment, learn_subword_bitext, learn_split_bitext)))


def learn_alignment(training: Training, host: Host) -> Tables:
    """For `learn_bitext`."""
    return _project(*map(host.shared, (learn_split_alignment, learn_split_bitext, learn_bitext)))


def _project(links: Tables, parts: Tables, wholes: Tables) -> Tables:
    """An alignment of the bitext `parts` as one of `wholes`, in which a word has the links of all its parts."""
    if all(len(parts[name]) == len(wholes[name]) for name in ("source_tokens", "target_tokens")):
        return links
    pairs = owners(links["link_starts"])
    columns = [pairs]
    for name in ("source", "target"):
        whole = Side(wholes, name)
        whole_of = owners(starts_of(parts[f"{name}_part_counts"][whole.tokens]))
        columns.append(
            whole_of[parts[f"{name}_starts"][pairs] + links[f"link_{name}s"]] - whole.starts[pairs]
        )
    shape = len(links["link_starts"]) - 1, LONGEST, LONGEST
    pairs, sources, targets = np.unravel_index(np.unique(np.ravel_multi_index(columns, shape)), shape)
    starts = starts_of(np.bincount(pairs, minlength=shape[0]))
    return _tables(Bitext(wholes), starts, sources.astype(np.int32), targets.astype(np.int32))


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


def _lexicon(name: str, given: Side, places: Ints, other: Side, other_places: Ints, starts: Ints) -> Tables:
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


def _unlinked(side: Side, places: Ints, link_starts: Ints) -> Ints:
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
