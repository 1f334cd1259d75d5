"""What a translation was built from, how much of the input that covers, and how far to trust it."""

from collections.abc import Callable, Sequence

from harness.api import Example
from harness_plugins.language.tokens import is_word, spell
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.chunks import CATEGORIES, NO_CATEGORY, is_function
from harness_plugins.systems.marker.fragments import COPIED, Fragment, Fragments
from harness_plugins.systems.marker.stand_ins import Reading
from harness_plugins.systems.marker.stores import Store, Stores

_MOST_PARTS = 6


def explain_stand_ins(reading: Reading) -> list[Example]:
    return [
        Example("compound" if parts[1:] else "other form", key, " + ".join(parts))
        for key, parts in reading
        if parts != (key,)
    ]


class Account:
    """For one sentence of `text`. `translation` gives a fragment's target keys."""

    def __init__(
        self,
        stores: Stores,
        text: Text,
        sentence: int,
        offered: Fragments,
        translation: Callable[[Fragment], Sequence[str]],
    ) -> None:
        self._stores = stores
        self._offered = offered
        self._translation = translation
        start, end = text.starts[sentence : sentence + 2]
        self._keys = [text.words[token] for token in text.tokens[start:end].tolist()]
        self._roles = text.roles[start:end]
        chunks = slice(*text.chunks.firsts[sentence : sentence + 2])
        bodies = (text.chunks.bodies[chunks] - start).tolist()
        self._categories = dict(zip(bodies, text.chunks.categories[chunks].tolist(), strict=True))

    def coverage(self, fragments: Sequence[Fragment]) -> float:
        """The share of the words that have a translation."""
        words = sum(map(is_word, self._keys))
        return 1 - sum(map(self._is_untranslated, fragments)) / words if words else 1.0

    def support(self, fragments: Sequence[Fragment]) -> float:
        """The mean, over the tokens, of the probability of the fragment that each is in."""
        total = 0.0
        for fragment in fragments:
            if fragment.row >= 0:
                count, source_count, _ = self._stores.totals[fragment.row].tolist()
                # One example more than was met, which might have gone otherwise.
                probability = count / (source_count + 1)
            else:
                probability = not self._is_untranslated(fragment)
            total += probability * (fragment.end - fragment.start)
        return total / len(self._keys)

    def longest(self, used: Sequence[Fragment]) -> list[Fragment]:
        """The same words, credited to a stored chunk or sentence where one gives what several parts gave."""
        merged: list[Fragment] = []
        for fragment in used:
            merged.append(fragment)
            for first in range(max(len(merged) - _MOST_PARTS, 0), len(merged) - 1):
                if whole := self._stored_whole(merged[first:]):
                    merged[first:] = [whole]
                    break
        return merged

    def _stored_whole(self, parts: Sequence[Fragment]) -> Fragment | None:
        start, end = min(part.start for part in parts), max(part.end for part in parts)
        if (start, end) not in self._offered or sum(part.end - part.start for part in parts) != end - start:
            return None
        tokens = [token for part in parts for token in part.tokens]
        alike = (whole for whole in self._offered[start, end] if whole.tokens == tokens and whole.row >= 0)
        return next(
            (whole for whole in alike if self._stores.counts[whole.row, [Store.SENTENCE, Store.CHUNK]].any()),
            None,
        )

    def examples(self, fragments: Sequence[Fragment]) -> tuple[Example, ...]:
        """In the order of the translation. Marks and numbers that only pass through are left out."""
        return tuple(
            self._example(fragment)
            for fragment in fragments
            if any(map(is_word, [*self._keys[fragment.start : fragment.end], *self._translation(fragment)]))
        )

    def _is_untranslated(self, fragment: Fragment) -> bool:
        return fragment.origin == COPIED and is_word(self._keys[fragment.start])

    def _example(self, fragment: Fragment) -> Example:
        source, target = spell(self._keys[fragment.start : fragment.end]), spell(self._translation(fragment))
        if fragment.row < 0:
            return Example(fragment.origin, source, target)
        row = fragment.row
        count, source_count, _ = self._stores.totals[row].tolist()
        seen = f"{count} of {source_count}"
        category = self._categories.get(fragment.start, NO_CATEGORY)
        if category != NO_CATEGORY and self._stores.source_categories[row] >> category & 1:
            target_category = self._stores.target_categories[row]
            return Example("template", _tagged(category, source), _tagged(target_category, target), seen)
        if fragment.is_insertion:
            return Example("word", source, target, "marker that the target adds")
        role = self._roles[fragment.start : fragment.start + 1]
        marked = int(role[0]) if is_function(role)[0] else NO_CATEGORY
        counts = self._stores.counts[row]
        store = Store.WORD if counts[Store.WORD] else Store(int(counts.astype(bool).argmax()))
        tag = CATEGORIES[marked] or ("LEX" if store is Store.WORD else None)
        return Example(store.name.lower(), source, target, f"<{tag}>, {seen}" if tag else seen)


def _tagged(category: int, text: str) -> str:
    return f"<{CATEGORIES[category]}> {text}" if category != NO_CATEGORY else text
