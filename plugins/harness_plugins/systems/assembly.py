"""Translating whole messages with a decoder that knows only plain text, so that every result is sound.

A message is taken apart in steps: ICU, the access key and edge spaces come off, then names in tags, then the other
tags. At each step a stored translation is tried first, and what is put together again is checked. If no candidate
passes, a plainer way is tried: what each pair encloses is translated apart; then the text between the codes, run by
run, with the codes left where they are; and last, the source is kept.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

from harness.api import (
    UNSPACED,
    Alternative,
    Message,
    Segment,
    Tables,
    Translation,
    is_unspaced,
    pattern,
    without_codes,
)
from harness_plugins.language.markup import COUNT, QUOTES, Layout, Stripper
from harness_plugins.language.names import (
    TaggedSpan,
    framed,
    innermost_pairs,
    names_in,
    placeholders,
    sort_of_tag,
)
from harness_plugins.language.surface import Surface
from harness_plugins.language.surface.placement import Placed
from harness_plugins.language.tokens import normalise
from harness_plugins.systems.stored import Request, StoredTranslations

type _Step = Callable[[Sequence[Request]], list[Translation]]

_FIT_WEIGHT = 0.5
"""A candidate in which what was enclosed stays together is the likelier for it."""
_MOST_LEAK = 0.2
_LEAST_ODDS = 1e-30
_NAME_ODDS, _ARTICLE_ODDS = 0.01, 0.05
_SURE_LINK = 0.2
_IN_TAGS = "\0tags"
"""The context of what a pair encloses, when it is translated apart."""
_UNSPACED_RUN = f"{UNSPACED}{{2,}}"
_COUNT_BEFORE_WORD = re.compile(rf"({re.escape(COUNT)}|%(?:\(\w+\))?l*[diu]|%\(count\)s) ")
_MAY_BE_MESSAGE = re.compile(r"[&_~]|\{[^{}]*,|^\s|\s$")


@dataclass(frozen=True)
class _Whole:
    """A request, taken apart. `join` takes a translation of each part."""

    parts: Sequence[Request]
    join: Callable[[Sequence[str]], Placed | None]
    restore: Callable[[str], str] = str
    most_leak: float = math.inf


class Assembler:
    def __init__(
        self,
        tables: Tables,
        surface: Surface,
        alternatives: int,
        generate: Callable[[Sequence[str]], Sequence[Translation]],
        is_stored: Callable[[str], bool],
        may_recall: Callable[[str, str], bool],
    ) -> None:
        self.stored = StoredTranslations(tables, alternatives)
        self.stripper = Stripper(tables.get("stored_words", ()))
        self._language, self._surface, self._alternatives = tables["surface_language"], surface, alternatives
        self._is_from_unspaced = tables["surface_from_unspaced"]
        self._name_tags = frozenset(tables["surface_name_tags"])
        self.names = StoredTranslations(
            {"sentences": tables["surface_names"], "surface_language": self._language}, alternatives
        )
        self._generate, self._is_stored, self._may_recall = generate, is_stored, may_recall

    def request(self, segment: Segment) -> Request:
        return Request(segment.source, segment.context, self.stored.category(segment.plural_form))

    def translate(self, segments: Sequence[Segment]) -> list[Translation]:
        requests = list(map(self.request, segments))
        cut = partial(self._by_parts, partial(self._layout, cut=True), self._plain, _untranslated)
        inner = partial(self._by_parts, self._layout, self._plain, cut)
        apart = partial(self._by_parts, partial(self._apart, innermost_pairs), inner, cut)
        tagged = partial(self._by_parts, partial(self._layout, most_leak=_MOST_LEAK), self._plain, apart)
        if self._name_tags:
            names_apart = partial(self._apart, partial(names_in, sorts=self._name_tags))
            tagged = partial(self._by_parts, names_apart, tagged, tagged)
        if not self._is_from_unspaced and any(pattern(_UNSPACED_RUN).search(each.text) for each in requests):
            tagged = partial(self._by_parts, _foreign_apart, tagged, tagged)
        return self._by_parts(self._message, tagged, cut, requests)

    def _by_parts(
        self,
        take_apart: Callable[[Request], _Whole],
        translate: _Step,
        otherwise: _Step,
        requests: Sequence[Request],
    ) -> list[Translation]:
        made = self.recalled(requests)
        wholes = {request: take_apart(request) for request in requests if request not in made}
        parts = iter(translate([part for whole in wholes.values() for part in whole.parts]) if wholes else ())
        for request, whole in wholes.items():
            if joined := self._joined(request, whole, list(islice(parts, len(whole.parts)))):
                made[request] = joined
        if failed := [request for request in wholes if request not in made]:
            made |= zip(failed, otherwise(failed), strict=True)
        return [made[request] for request in requests]

    def recalled(self, requests: Sequence[Request]) -> dict[Request, Translation]:
        return {
            request: found
            for request in set(requests)
            if (request.context == _IN_TAGS and (found := self.names.translation(request)))
            or (self._is_stored(request.text) and (found := self.stored.translation(request)))
            if self._may_recall(request.text, found.text)
        }

    def _plain(self, requests: Sequence[Request]) -> list[Translation]:
        made = self.recalled(requests)
        texts = list(dict.fromkeys(request.text for request in requests if request not in made))
        generated = dict(zip(texts, self._generate(texts), strict=True))
        return [made.get(each) or self._inflected(generated[each.text], each) for each in requests]

    def _inflected(self, translation: Translation, request: Request) -> Translation:
        if request.category is None:
            return translation
        shares = defaultdict[str, float](float)
        for each in translation.alternatives:
            odds = self._count_odds(request.text, each.text)
            shares[self.stored.inflected(each.text, request.category)] += each.probability * odds
        ranked = _alternatives(_best_first(shares))
        return replace(translation, text=ranked[0].text, alternatives=ranked)

    def _count_odds(self, source: str, text: str) -> float:
        """To a decoder the count is like any placeholder, so it writes `fichier #` and `# des fichiers`."""
        count = _COUNT_BEFORE_WORD.search(source)
        if not count or count[1] not in text:
            return 1.0
        following, keys = normalise(text.partition(count[1])[2]), normalise(source)
        if not following:
            return _NAME_ODDS
        strengths = self._surface.placer.partners.get(following[0], {})
        is_counted = following[0] in keys or any(strengths.get(key, 0) >= _SURE_LINK for key in keys)
        return 1.0 if is_counted or is_unspaced(self._language) else _ARTICLE_ODDS

    def _message(self, request: Request) -> _Whole:
        if not _MAY_BE_MESSAGE.search(request.text):
            return _Whole([request], lambda texts: Placed(texts[0]))
        message = Message(request.text, self._language, self.stripper.is_key)
        pieces = [
            Request(piece.text, request.context, piece.plural_category or request.category)
            for piece in message.pieces
        ]
        return _Whole(pieces, lambda texts: Placed(message.join(texts)))

    def _layout(self, request: Request, *, cut: bool = False, most_leak: float = math.inf) -> _Whole:
        layout = Layout(request.text, cut=cut)

        @cache
        def place(number: int, text: str) -> Placed | None:
            return self._surface.placer.place(layout.parts[number], text)

        def join(texts: Sequence[str]) -> Placed | None:
            placed = [found for each in enumerate(texts) if (found := place(*each))]
            if len(placed) < len(texts):
                return None
            text = layout.join([each.text for each in placed])
            return Placed(
                text, sum(each.fit for each in placed), max((each.leak for each in placed), default=0)
            )

        return _Whole(
            [request._replace(text=part.text) for part in layout.parts], join, layout.restore, most_leak
        )

    def _apart(self, choose: Callable[[str], Sequence[TaggedSpan]], request: Request) -> _Whole:
        """The text with a placeholder for each of the chosen pairs, and then what each of them encloses."""
        spans = dict(zip(placeholders(request.text), choose(request.text), strict=False))

        def join(texts: Sequence[str]) -> Placed:
            text = texts[0]
            for (name, span), own in zip(spans.items(), texts[1:], strict=True):
                before, _, after = text.partition(name)
                is_quoted = not QUOTES.isdisjoint(before.rstrip()[-1:] + own[:1] + after.lstrip()[:1])
                marks = "" if is_quoted else self._surface.placer.quotes.get(sort_of_tag(span.opening), "")
                text = "".join([before, marks[:1], span.opening, own, span.closing, marks[1:], after])
            return Placed(text)

        def restore(text: str) -> str:
            for name, span in spans.items():
                text = text.replace(name, f"{span.opening}…{span.closing}")
            return text

        frame = request._replace(text=framed(request.text, [*spans.values()]))
        return _Whole(
            [frame, *(Request(span.inside.strip(), _IN_TAGS) for span in spans.values())], join, restore
        )

    def _joined(self, request: Request, whole: _Whole, parts: Sequence[Translation]) -> Translation | None:
        """The best of each part, then the same with the changes to one part that cost least; the sound ones."""
        if list(whole.parts) == [request] and all(
            request.admits(each.text) for each in parts[0].alternatives
        ):
            return parts[0]
        best = [part.text for part in parts]
        changes = [
            (each.probability / part.alternatives[0].probability, number, each.text)
            for number, part in enumerate(parts)
            for each in part.alternatives[1:]
        ]
        changes.sort(key=lambda change: -change[0])
        candidates = [(1.0, best)] + [
            (odds, [*best[:number], text, *best[number + 1 :]])
            for odds, number, text in changes[: self._alternatives - 1]
        ]
        is_stored = all(part.examples and part.examples[0].kind == "sentence" for part in parts)
        scores: dict[str, float] = {}
        for odds, texts in candidates:
            joined = whole.join(texts)
            if joined and (is_stored or joined.leak <= whole.most_leak) and request.admits(joined.text):
                scores.setdefault(joined.text, math.log(max(odds, _LEAST_ODDS)) + _FIT_WEIGHT * joined.fit)
        if not scores:
            return None
        shares = {text: math.exp(score - max(scores.values())) for text, score in scores.items()}
        # A stored translation ranks by its date before its share.
        ranked = _alternatives(shares if any(odds > 1 for odds, _ in candidates) else _best_first(shares))
        sizes = [len(part.text) for part in whole.parts]
        examples = (
            replace(each, source=whole.restore(each.source), target=whole.restore(each.target))
            for part in parts
            for each in part.examples
        )
        return Translation(
            ranked[0].text,
            _mean([part.confidence for part in parts], sizes),
            _mean([part.coverage for part in parts], sizes),
            ranked,
            tuple(examples),
        )


def _foreign_apart(request: Request) -> _Whole:
    """A word in Chinese or Thai within English is copied whole. To a decoder each character would be a word."""
    runs = dict.fromkeys(pattern(_UNSPACED_RUN).findall(without_codes(request.text)))
    names = dict(zip(runs, placeholders(request.text), strict=False))

    def restore(text: str) -> str:
        for run, name in names.items():
            text = text.replace(name, run)
        return text

    masked = pattern(_UNSPACED_RUN).sub(lambda run: names.get(run[0], run[0]), request.text)
    return _Whole([request._replace(text=masked)], lambda texts: Placed(restore(texts[0])), restore)


def _best_first(shares: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted(shares.items(), key=lambda each: -each[1]))


def _alternatives(shares: Mapping[str, float]) -> tuple[Alternative, ...]:
    total = sum(shares.values())
    return tuple(Alternative(text, share / total) for text, share in shares.items())


def _untranslated(requests: Sequence[Request]) -> list[Translation]:
    return [Translation(each.text, 0.0, 0.0, (Alternative(each.text, 1.0),)) for each in requests]


def _mean(values: Sequence[float | None], sizes: Sequence[int]) -> float | None:
    """A text with nothing to translate is sure."""
    if None in values:
        return None
    if len(values) == 1:
        return values[0]
    total = sum((value or 0.0) * size for value, size in zip(values, sizes, strict=True))
    return total / sum(sizes) if sum(sizes) else 1.0
