"""Clipped n-gram matches of many texts at once: the inner loop of BLEU, chrF and the bag-of-words measures.

The references' n-grams are numbered order by order, as the nodes of a trie with a root for each pool of
references. Every hypothesis position walks down its pool's trie, and drops out where no reference follows.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from harness.api import CodedTexts
from harness_plugins.language.arrays import Doubles, Longs
from harness_plugins.metrics.pairing import Pairing, columns


def characters(texts: Iterable[str]) -> CodedTexts:
    """Each text's code points, without its white space."""
    return CodedTexts.from_bytes(
        ["".join(text.split()).encode("utf-32-le", "surrogatepass") for text in texts]
    )


def ngram_counts(lengths: Longs, order: int) -> Longs:
    """How many n-grams texts of these lengths have, with shape (texts, order)."""
    counts: Longs = np.maximum(lengths[:, None] - np.arange(order), 0)
    return counts


def pair_matches(pairing: Pairing, hypotheses: CodedTexts, references: CodedTexts, order: int) -> Longs:
    """Matches with each reference on its own, with shape (pairs, order)."""
    alone = np.arange(len(references.lengths))
    return pooled_matches(
        hypotheses.take(pairing.pair_hypotheses), pairing.pair_references, references, alone, order
    )


def word_overlap(pairing: Pairing, hypotheses: CodedTexts, references: CodedTexts) -> Doubles:
    """For each pair: the words that both sides have, the hypothesis's length and the reference's."""
    lengths = hypotheses.lengths[pairing.pair_hypotheses], references.lengths[pairing.pair_references]
    return columns(pair_matches(pairing, hypotheses, references, 1), *lengths)


def pooled_matches(
    hypotheses: CodedTexts, wanted: Longs, references: CodedTexts, pools: Longs, order: int
) -> Longs:
    """Matches of each hypothesis in its `wanted` pool, with shape (hypotheses, order).

    `pools` gives each reference's pool, ascending from 0. An n-gram matches at most as often as some one
    reference of the pool has it.
    """
    end = int(max(hypotheses.tokens.max(initial=0), references.tokens.max(initial=0))) + 1
    walk, trie = _Walk(hypotheses, wanted, end), _Walk(references, pools, end)
    pool_count = int(pools[-1]) + 1
    node_pools = np.arange(pool_count)
    matches = np.zeros((len(wanted), order), np.int64)
    for step in range(order):
        edges = trie.edges(step)
        going = trie.tokens[trie.positions + step] != end
        known, nodes, limits = np.unique(edges[going], return_inverse=True, return_counts=True)
        if not len(known):
            break
        trie.advance(going, nodes)
        if pool_count < len(pools):
            limits = _most_in_one_text(nodes, trie.owners, len(known))
        node_pools = node_pools[known // trie.width]

        edges = walk.edges(step)
        # Leaving out the last keeps an edge beyond all known ones inside the array.
        nodes = np.searchsorted(known[:-1], edges)
        going = known[nodes] == edges
        walk.advance(going, nodes[going])
        matches[:, step] = _clip(walk, limits, np.bincount(node_pools, minlength=pool_count), wanted)
    return matches


class _Walk:
    """The positions of some texts that are still in the trie, and the node that each has reached."""

    def __init__(self, texts: CodedTexts, roots: Longs, end: int) -> None:
        self.width = end + 1
        # The mark after each text is on no edge, so no n-gram runs into the next text.
        self.tokens = np.insert(texts.tokens, texts.starts + texts.lengths, end)
        self.owners = texts.owners()
        self.positions = np.arange(len(self.owners)) + self.owners
        self.nodes = roots[self.owners]

    def edges(self, step: int) -> Longs:
        """Each position's node and next token, as one number."""
        edges: Longs = self.nodes * self.width + self.tokens[self.positions + step]
        return edges

    def advance(self, going: NDArray[np.bool], nodes: Longs) -> None:
        self.positions, self.owners, self.nodes = self.positions[going], self.owners[going], nodes


def _most_in_one_text(nodes: Longs, owners: Longs, size: int) -> Longs:
    keys, counts = np.unique(owners * size + nodes, return_counts=True)
    most = np.zeros(size, np.int64)
    np.maximum.at(most, keys % size, counts)
    return most


def _clip(walk: _Walk, limits: Longs, pool_sizes: Longs, wanted: Longs) -> Longs:
    # A pool's nodes are consecutive, so each hypothesis gets a counter for every node of its pool.
    shifts = np.cumsum(pool_sizes[wanted]) - np.cumsum(pool_sizes)[wanted]
    counters = walk.nodes + shifts[walk.owners]
    repeats = np.bincount(counters)[counters]
    # An n-gram seen 3 times and allowed twice earns 2/3 at each of its positions.
    credit = np.minimum(limits[walk.nodes] / repeats, 1.0)
    return np.rint(np.bincount(walk.owners, credit, len(wanted))).astype(np.int64)
