"""The training pairs, without their markup, as arrays of integers, one for each token's key."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import count

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.arrays import Ints, Longs, factorise, ids_of, owners, ranges, starts_of
from harness_plugins.language.hashing import Digests, SpanHasher, combine
from harness_plugins.language.names import training_pairs
from harness_plugins.language.tokens import normalise

UNKNOWN, START, END = 0, 1, 2
_RESERVED = ("<unknown word>", "<sentence start>", "<sentence end>")
"""No key has a space in it."""


def learn_bitext(training: Training, host: Host) -> Tables:
    pairs = training_pairs(training, host)
    return {
        **code_sentences("source", (normalise(pair.source) for pair in pairs)),
        **code_sentences("target", (normalise(pair.target) for pair in pairs)),
    }


def code_sentences(name: str, sentences: Iterable[Sequence[str]]) -> Tables:
    """The tables of a `BitextSide`, from the keys of each sentence."""
    ids = defaultdict(count(len(_RESERVED)).__next__, ids_of(_RESERVED))
    tokens: list[int] = []
    lengths = []
    for keys in sentences:
        tokens += map(ids.__getitem__, keys)
        lengths.append(len(keys))
    return {
        f"{name}_words": list(ids),
        f"{name}_tokens": np.array(tokens, np.int32),
        f"{name}_starts": starts_of(lengths),
    }


class BitextSide:
    """One language's sentences. Sentence `i` is `tokens[starts[i]:starts[i + 1]]`; `words` spells the ids."""

    def __init__(self, tables: Tables, name: str) -> None:
        self.words: Sequence[str] = tables[f"{name}_words"]
        self.tokens: Ints = tables[f"{name}_tokens"]
        self.starts: Ints = tables[f"{name}_starts"]

    @cached_property
    def ids(self) -> dict[str, int]:
        return ids_of(self.words)

    @cached_property
    def counts(self) -> Longs:
        return np.bincount(self.tokens, minlength=len(self.words))

    @cached_property
    def sentences(self) -> Ints:
        """The sentence that each token is in."""
        return owners(self.starts)

    @property
    def lengths(self) -> Ints:
        return np.diff(self.starts)

    def digests(self) -> Digests:
        """One for each sentence."""
        return SpanHasher(self.tokens).digests(self.starts[:-1], self.starts[1:])

    def encode(self, keys: Iterable[str]) -> Ints:
        return np.array([self.ids.get(key, UNKNOWN) for key in keys], np.int32)


class Bitext:
    """What `learn_bitext` made: each of `training_pairs`, in its order."""

    def __init__(self, tables: Tables) -> None:
        self.source = BitextSide(tables, "source")
        self.target = BitextSide(tables, "target")

    def __len__(self) -> int:
        return len(self.source.starts) - 1

    def distinct(self, pairs: Longs) -> Longs:
        """Of these pairs, the first listed with each source and target; in the order of train."""
        digests = combine(self.source.digests(), self.target.digests())
        return np.sort(pairs[np.unique(digests[pairs], return_index=True)[1]])


def divide_words(side: BitextSide, name: str, split: Callable[[str], Sequence[str]]) -> Tables:
    """The tables of a side in which each word gives way to its parts.

    Its `origins` are the old place of each new token, and then the old number of tokens.
    """
    splits = [split(word) for word in side.words]
    words, parts = factorise(part for parts in splits for part in parts)
    starts = starts_of([len(parts) for parts in splits])
    places, origins = ranges(starts[side.tokens], starts[side.tokens + 1])
    return {
        f"{name}_words": words,
        f"{name}_tokens": parts[places],
        f"{name}_starts": starts_of(np.diff(starts)[side.tokens])[side.starts],
        f"{name}_origins": np.append(origins, np.int32(len(side.tokens))),
    }
