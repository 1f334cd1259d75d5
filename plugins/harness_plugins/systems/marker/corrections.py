"""Entries that a person has corrected. They override what was learnt."""

from collections.abc import Callable, Mapping, Sequence

from harness.api import Pair
from harness_plugins.language.lexemes import lexeme
from harness_plugins.language.tokens import is_word, normalise, tokenise
from harness_plugins.systems.marker.lookup import Fragment, Fragments, Span

Entries = Mapping[str, Sequence[Sequence[str]]]
"""Source keys, joined by spaces, and the keys of each translation."""


def correction_entries(pairs: Sequence[Pair], exports: Sequence[Sequence[str]]) -> Entries:
    """The entries in which the file departs from the system. `exports` are its own answers for each pair.

    A row that comes back as it was exported corrects nothing, so its word keeps its other translations.
    """
    entries: dict[str, list[list[str]]] = {}
    changed = set()
    for pair, exported in zip(pairs, exports, strict=True):
        source = " ".join(normalise(pair.source))
        entries.setdefault(source, []).extend(_keys(pair.source, target) for target in pair.references)
        if any(normalise(target) not in map(normalise, exported) for target in pair.references):
            changed.add(source)
    return {source: targets for source, targets in entries.items() if source and source in changed}


def _keys(source: str, target: str) -> list[str]:
    """Capitals stay as typed, unless they only follow those of the source."""
    tokens = tokenise(target)
    return [
        word if is_word(key) and (source.islower() or not word.istitle()) else key
        for word, key in zip(tokens.words, tokens.keys, strict=True)
    ]


class Corrections:
    def __init__(self, entries: Entries, language: str) -> None:
        self._entries = entries
        self._language = language
        self._longest = max((source.count(" ") + 1 for source in entries), default=0)

    def cover(self, keys: Sequence[str]) -> bool:
        """Whether an entry is for just these keys."""
        return " ".join(keys) in self._entries

    def find(self, keys: Sequence[str]) -> dict[Span, Sequence[Sequence[str]]]:
        """The corrected spans and their translations. Of overlapping ones, the first wins, then the longest."""
        found, start = {}, 0
        while self._entries and start < len(keys):
            ends = range(min(start + self._longest, len(keys)), start, -1)
            end = next((end for end in ends if self.cover(keys[start:end])), None)
            if end is not None:
                found[start, end] = self._entries[" ".join(keys[start:end])]
            start = end or start + 1
        return found

    def override(
        self, fragments: Fragments, corrected: list[Fragment], spell: Callable[[Fragment], Sequence[str]]
    ) -> None:
        """Give the span to `corrected`. A longer fragment stays only if it holds a form of a correction."""
        start, end = corrected[0].start, corrected[0].end
        approved = [self._lexemes(fragment.keys) for fragment in corrected]
        for other_start, other_end in [span for span in fragments if span[0] < end and start < span[1]]:
            others = fragments.pop((other_start, other_end))
            if other_start <= start and end <= other_end:
                kept = [
                    other for other in others if any(map(self._lexemes(spell(other)).issuperset, approved))
                ]
                fragments |= {(other_start, other_end): kept} if kept else {}
        fragments[start, end] = corrected

    def _lexemes(self, keys: Sequence[str]) -> set[str]:
        return {lexeme(key, self._language) for key in keys}
