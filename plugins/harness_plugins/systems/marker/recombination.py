"""Joining fragments into ranked candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from harness.api import Tables
from harness_plugins.language.arrays import Doubles
from harness_plugins.language.tokens import Kind, kind
from harness_plugins.systems.lattice_search import LatticeSearch
from harness_plugins.systems.marker.chunks import DETERMINER
from harness_plugins.systems.marker.fragments import Fragment, Fragments
from harness_plugins.systems.marker.lattice import Lattice
from harness_plugins.systems.marker.weights import WEIGHTS
from harness_plugins.systems.negation import Negations


@dataclass(frozen=True)
class Recombination:
    score: float
    fragments: list[Fragment]
    """In the order of the translation."""


class Recombiner:
    def __init__(self, tables: Tables, negations: Negations) -> None:
        self._negations = negations
        self._search = LatticeSearch(tables, WEIGHTS)
        self._roles: list[int] = tables["target_roles"].tolist()

    def recombine(self, keys: Sequence[str], fragments: Fragments, odds: Doubles) -> list[Recombination]:
        """The best ways to cover the input, each with different words, best first."""
        lattice = Lattice(keys, list(fragments), odds)
        found = [
            Recombination(score + self._as_a_whole(keys, spoken), used)
            for score, used in self._search.best_paths(lattice.edges, list(fragments.values()))
            # Words that train sometimes leaves out must not add up to an empty translation.
            if (spoken := [part for part in used if part.tokens])
        ]
        return sorted(found, key=lambda each: -each.score)

    def _as_a_whole(self, keys: Sequence[str], spoken: Sequence[Fragment]) -> float:
        """What only a finished candidate shows."""
        marked_label = spoken[0].is_insertion and kind(keys[-1]) is not Kind.PUNCTUATION
        doubled = sum(
            part.is_insertion and self._roles[before.tokens[-1]] == DETERMINER
            for before, part in pairwise(spoken)
        )
        lost = self._negations.lost(keys, (token for part in spoken for token in part.tokens))
        return (
            WEIGHTS["marked_label"] * marked_label
            + WEIGHTS["doubled_marker"] * doubled
            + WEIGHTS["negation_lost"] * lost
        )
