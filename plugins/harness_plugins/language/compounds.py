"""Splitting compounds into words that train, or else the language's dictionary, knows."""

import math
from collections.abc import Callable, Iterator, Mapping

from harness.api import base_language
from harness_plugins.language.lexemes import is_known
from harness_plugins.language.markers import Markers

_JOINTS = {
    "af": ("", "s", "e"),
    "da": ("", "s", "e"),
    "de": ("", "s", "n", "es", "en"),
    "et": ("",),
    "fi": ("", "n"),
    "hu": ("",),
    "is": ("", "s", "ar"),
    "lb": ("", "s", "en"),
    "nb": ("", "s", "e"),
    "nl": ("", "s", "en", "e"),
    "nn": ("", "s", "e"),
    "no": ("", "s", "e"),
    "sv": ("", "s"),
}
"""What may stand between two parts, in the languages that write their compounds as one word."""
_DROPPED_ENDINGS = {"de": ("e", "en"), "nl": ("en",), "sv": ("a", "e")}
"""What a part may lose before the next: `Farbe` in `Farbwert`, `suchen` in `Suchpfad`."""
_SHORTEST_PART = 3
_SHORTEST_UNSEEN_PART = 4
_MOST_PARTS = 4
_LONGEST_WORD = 60
_UNSEEN_COUNT = 0.5
"""What a part that only the dictionary knows counts as."""

_Parts = tuple[str, ...]


class CompoundSplitter:
    """Splits a word when its parts are, by the geometric mean, more frequent in train than the word itself.

    Of several splits, those with the fewest parts unseen in train win, then those with the fewest parts.
    """

    def __init__(self, counts: Mapping[str, int], language: str, markers: Markers | None = None) -> None:
        """`counts` are of train's words in lower case. No part is one of `markers`."""
        self._counts = counts
        self._language = language
        self._markers = markers
        self._compounding = base_language(language) in _JOINTS
        self._joints = _JOINTS.get(base_language(language), ("",))
        self._endings = _DROPPED_ENDINGS.get(base_language(language), ())
        self._splits: dict[str, _Parts] = {}

    def split(self, word: str) -> _Parts:
        """The parts in lower case; just the word if it is no compound."""
        word = word.lower()
        if word not in self._splits:
            self._splits[word] = self._best_split(word)
        return self._splits[word]

    def split_input(self, key: str, written: str, is_translatable: Callable[[str], bool]) -> _Parts:
        """As train was split. A new word is split only if that helps, and never a name such as `LaserWriter`."""
        if key in self._counts:
            return self.split(key) if key.isalpha() else (key,)
        is_name = not written.isupper() and not written[1:].islower()
        if not key.isalpha() or is_name or is_translatable(key):
            return (key,)
        parts = self.split(key)
        return parts if any(map(is_translatable, parts)) else (key,)

    def _best_split(self, word: str) -> _Parts:
        if not word.isalpha() or not 2 * _SHORTEST_PART <= len(word) <= _LONGEST_WORD:
            return (word,)
        count = self._counts.get(word, 0)
        # Elsewhere a real word that looks like a compound seldom is one: `format` is not `for` + `mat`.
        if not self._compounding and (count or is_known(word, self._language)):
            return (word,)
        splits = [
            parts for parts in self._divide(word, _MOST_PARTS) if len(parts) > 1 and self._mean(parts) > count
        ]
        if not splits:
            return (word,)
        # A part may be a compound too, which train then has only in its own parts.
        return tuple(piece for part in min(splits, key=self._rank) for piece in self.split(part))

    def _divide(self, rest: str, most: int) -> Iterator[_Parts]:
        if self._count(rest):
            yield (rest,)
        if most == 1:
            return
        for cut in range(_SHORTEST_PART, len(rest) - _SHORTEST_PART + 1):
            head = self._head(rest[:cut])
            if head is not None:
                yield from ((head, *tail) for tail in self._divide(rest[cut:], most - 1))

    def _head(self, written: str) -> str | None:
        """The word that a part before the last stands for: `stellung` for `stellungs`."""
        forms = [written.removesuffix(joint) for joint in self._joints if written.endswith(joint)]
        # Dropped endings need train's support, or most strings would pass for a part.
        forms += [written + ending for ending in self._endings if written + ending in self._counts]
        best = max(forms, key=self._count)
        return best if self._count(best) else None

    def _count(self, part: str) -> float:
        if len(part) < _SHORTEST_PART or (self._markers is not None and part in self._markers):
            return 0
        if part in self._counts:
            return self._counts[part]
        known = self._compounding and len(part) >= _SHORTEST_UNSEEN_PART and is_known(part, self._language)
        return _UNSEEN_COUNT if known else 0

    def _mean(self, parts: _Parts) -> float:
        return float(math.prod(map(self._count, parts)) ** (1 / len(parts)))

    def _rank(self, parts: _Parts) -> tuple[int, int, float]:
        return sum(part not in self._counts for part in parts), len(parts), -self._mean(parts)
