"""Vetting the search's departures from a good engine, edit by edit.

The search is tuned to overlap with references, and for that it will drop a verb, repeat a phrase or swap an article.
An edit stands only if train has a better translation of the very source words that it touches.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np
from rapidfuzz.distance import Indel

from harness_plugins.language.new_pairs import PairAligner
from harness_plugins.language.tokens import is_word

_LEAST_STRENGTHS = {0: 0.08, 8: 0.12, 14: 0.4}
"""By the engine's lead, how surely a new word must translate a source word."""
_FEWEST_SIGHTINGS = {0: 2, 8: 2, 14: 6}
_FUNCTION_SHARE, _FUNCTION_LETTERS = 0.003, 4
_LIKE_FORMS = 0.7
_LEAST_TO_ADD = 0.5
"""A word that replaces none may repeat what the engine has said in its own way."""
_LEAST_SHARE = 0.4
"""Of the strength of the engine's own word."""


class EditCheck:
    """For one source and the engine's translation of it, both in keys."""

    def __init__(
        self, aligner: PairAligner, source: Sequence[str], engine: Sequence[str], lead: float
    ) -> None:
        self._aligner, self._source, self._engine = aligner, source, engine
        self._links = aligner.align(source, engine).links
        strengths = aligner.strengths(source, engine) * self._links
        self._support, self._is_explained = strengths.max(axis=1), strengths.any(axis=0)
        self._least, fewest = (
            np.interp(lead, list(each), list(each.values())) for each in (_LEAST_STRENGTHS, _FEWEST_SIGHTINGS)
        )
        self._is_familiar = np.array([aligner.source_counts.get(key, 0) >= fewest for key in source])

    def vetted(self, keys: Sequence[str]) -> list[str]:
        """The engine's translation, with those edits towards `keys` that stand."""
        made = list(self._engine)
        for old, new in reversed(list(self._edits(keys))):
            if self._stands(old, keys[new]):
                made[old] = keys[new]
        return made

    def _edits(self, keys: Sequence[str]) -> Iterator[tuple[slice, slice]]:
        """Where a word only moves, all from its old place to its new one is a single edit."""
        edits = [
            each[1:]
            for each in SequenceMatcher(None, self._engine, keys, False).get_opcodes()
            if each[0] != "equal"
        ]
        words = [self._content([*self._engine[a:b], *keys[c:d]]).keys() for a, b, c, d in edits]
        first = 0
        while first < len(edits):
            last = place = first
            while place <= last:
                last = max(
                    later for later in range(last, len(edits)) if later == last or words[place] & words[later]
                )
                place += 1
            yield slice(edits[first][0], edits[last][1]), slice(edits[first][2], edits[last][3])
            first = last + 1

    def _content(self, keys: Sequence[str]) -> Counter[str]:
        counts, common = self._aligner.target_counts, _FUNCTION_SHARE * self._aligner.totals[1]
        return Counter(
            key
            for key in keys
            if is_word(key) and (len(key) > _FUNCTION_LETTERS or counts.get(key, 0) < common)
        )

    def _is_own_wording(self, place: int) -> bool:
        """Train cannot say what this word of the engine's translates, so it may be what seems to be missing."""
        word = self._engine[max(0, place) : place + 1]
        return bool(self._content(word)) and word[0] not in self._source and not self._is_explained[place]

    def _stands(self, old: slice, new: Sequence[str]) -> bool:
        before = self._engine[old]
        lost, gained = self._content(before) - self._content(new), self._content(new) - self._content(before)
        if not gained:
            return not any(is_word(key) or key == "," for key in (*before, *new))
        if len(gained) == len(lost) and all(_has_form(key, lost) for key in gained):
            # Agreement is the engine's business, but the mood of an opening verb is the memory's style.
            return not old.start
        if not lost and any(map(self._is_own_wording, (old.start - 1, old.stop))):
            return False
        # The source words that the edit is about, and those that the engine left out.
        touched = self._links[:, old].any(axis=1) | ~self._links.any(axis=1)
        least = np.maximum(self._least if lost else _LEAST_TO_ADD, _LEAST_SHARE * self._support)
        least[~(touched & self._is_familiar)] = np.inf
        is_founded = self._aligner.strengths(self._source, list(gained)) >= least[:, None]
        is_founded |= np.equal.outer(self._source, list(gained)) & [not key.isalpha() for key in gained]
        served = is_founded.any(axis=1)
        places = [place for place in range(old.start, old.stop) if self._engine[place] in lost]
        unserved = sum(not (served & self._links[:, place]).any() for place in places)
        # Links are not perfect, so one word may go or come unexplained, but only in exchange for another.
        may_lose, may_gain = len(lost) <= len(gained), bool(lost) and len(gained) <= len(lost) + 1
        return bool(served.any() and unserved <= may_lose and (~is_founded.any(axis=0)).sum() <= may_gain)


def _has_form(key: str, others: Iterable[str]) -> bool:
    return any(Indel.normalized_similarity(key, other) >= _LIKE_FORMS for other in others)
