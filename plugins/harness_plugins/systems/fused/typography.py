"""Writing the words that the memory and the engine agree on: with whose capitals, spaces and marks."""

from collections.abc import Iterator, Mapping
from difflib import SequenceMatcher

from harness_plugins.language.tokens import Tokens, is_word, tokenise

_FAMILIAR = 3
"""From this many sightings, train knows better than the engine whether a word takes a capital."""
_NO_BREAK = ("\u00a0", "\u202f")


def restyled(ours: str, engine: str, counts: Mapping[str, int], *, is_strong: bool, on_engine: bool) -> str:
    """Our text, or with `on_engine` the engine's, with each shared token in the better of its two styles.

    Marks and no-break spaces are always train's. A strong engine is trusted with all other spaces and capitals.
    """
    own, other = tokenise(ours), tokenise(engine)
    base = other if on_engine else own
    words, gaps = list(base.words), list(base.gaps)
    for place, origin, follows in _shared(own, other):
        key, word, theirs = own.keys[place], own.words[place], other.words[origin]
        at, is_alike = origin if on_engine else place, follows or place == origin == 0
        is_doubtful = is_strong or counts.get(key, 0) < _FAMILIAR
        # A capital that opens a sentence says nothing of the word elsewhere.
        may_differ = is_alike or not (_opens(own, place) or _opens(other, origin))
        if is_word(key) and is_doubtful and may_differ and len(word) == len(theirs):
            word = "".join(new if new.isalpha() else old for old, new in zip(word, theirs, strict=True))
        words[at] = word
        if follows:
            gap = own.gaps[place]
            gaps[at] = other.gaps[origin] if is_strong and gap not in _NO_BREAK else gap
    return "".join(map(str.__add__, gaps, [*words, ""], strict=True))


def _shared(own: Tokens, other: Tokens) -> Iterator[tuple[int, int, bool]]:
    """Each token's place in both, and whether the one before it is shared too."""
    for start, origin, size in SequenceMatcher(None, own.keys, other.keys, False).get_matching_blocks():
        yield from ((start + offset, origin + offset, offset > 0) for offset in range(size))


def _opens(tokens: Tokens, place: int) -> bool:
    return not place or not is_word(tokens.keys[place - 1])
