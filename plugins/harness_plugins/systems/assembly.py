"""Translating whole messages with a decoder that knows only plain text, so that every result is sound.

A message is taken apart in two steps: ICU, the access key and edge spaces come off, and then the tags. At each step
a stored translation is tried first. What is put together again is checked. If no candidate passes, the text between
the codes is translated run by run, with the codes left where they are; and if that fails, the source is kept.
"""

import math
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import islice

from harness.api import Alternative, Message, Segment, Tables, Translation
from harness_plugins.language.markup import COUNT, Layout, Stripper
from harness_plugins.language.surface import Surface
from harness_plugins.systems.stored import Request, StoredTranslations

type _Step = Callable[[Sequence[Request]], list[Translation]]

_FIT_WEIGHT = 0.5
"""A candidate in which what was enclosed stays together is the likelier for it."""
_LEAST_ODDS = 1e-30
_NAME_ODDS = 0.05
_MAY_BE_MESSAGE = re.compile(r"[&_~]|\{[^{}]*,|^\s|\s$")


@dataclass(frozen=True)
class _Whole:
    """A request, taken apart. From a translation of each part, `join` gives a text and how well its tags fit."""

    parts: Sequence[Request]
    join: Callable[[Sequence[str]], tuple[str, float] | None]
    restore: Callable[[str], str] = str


class Assembler:
    def __init__(
        self,
        tables: Tables,
        surface: Surface,
        alternatives: int,
        generate: Callable[[Sequence[str]], Sequence[Translation]],
        may_recall: Callable[[str], bool],
    ) -> None:
        self.stored = StoredTranslations(tables, alternatives)
        self.stripper = Stripper(tables.get("stored_words", ()))
        self._language, self._surface, self._alternatives = tables["surface_language"], surface, alternatives
        self._generate, self._may_recall = generate, may_recall

    def translate(self, segments: Sequence[Segment]) -> list[Translation]:
        requests = [
            Request(each.source, each.context, self.stored.category(each.plural_form)) for each in segments
        ]
        cut = partial(self._by_parts, partial(self._layout, cut=True), self._plain, _untranslated)
        tagged = partial(self._by_parts, self._layout, self._plain, cut)
        return self._by_parts(self._message, tagged, cut, requests)

    def _by_parts(
        self,
        take_apart: Callable[[Request], _Whole],
        translate: _Step,
        otherwise: _Step,
        requests: Sequence[Request],
    ) -> list[Translation]:
        made = self._recalled(requests)
        wholes = {request: take_apart(request) for request in requests if request not in made}
        parts = iter(translate([part for whole in wholes.values() for part in whole.parts]) if wholes else ())
        for request, whole in wholes.items():
            if joined := self._joined(request, whole, list(islice(parts, len(whole.parts)))):
                made[request] = joined
        if failed := [request for request in wholes if request not in made]:
            made |= zip(failed, otherwise(failed), strict=True)
        return [made[request] for request in requests]

    def _recalled(self, requests: Sequence[Request]) -> dict[Request, Translation]:
        return {
            request: found
            for request in set(requests)
            if self._may_recall(request.text) and (found := self.stored.translation(request))
        }

    def _plain(self, requests: Sequence[Request]) -> list[Translation]:
        made = self._recalled(requests)
        texts = list(dict.fromkeys(request.text for request in requests if request not in made))
        generated = dict(zip(texts, self._generate(texts), strict=True))
        return [made.get(each) or self._inflected(generated[each.text], each) for each in requests]

    def _inflected(self, translation: Translation, request: Request) -> Translation:
        if request.category is None:
            return translation
        shares = Counter[str]()
        for each in translation.alternatives:
            # To a decoder the count is like any placeholder, and most of those are names: `fichier %1`.
            is_name = f"{COUNT} " in request.text and each.text.endswith(COUNT)
            shares[self.stored.inflected(each.text, request.category)] += each.probability * (
                _NAME_ODDS if is_name else 1
            )
        ranked = tuple(Alternative(text, share / shares.total()) for text, share in shares.most_common())
        return replace(translation, text=ranked[0].text, alternatives=ranked)

    def _message(self, request: Request) -> _Whole:
        if not _MAY_BE_MESSAGE.search(request.text):
            return _Whole([request], lambda texts: (texts[0], 0.0))
        message = Message(request.text, self._language, self.stripper.is_key)
        pieces = [
            Request(piece.text, request.context, piece.plural_category or request.category)
            for piece in message.pieces
        ]
        return _Whole(pieces, lambda texts: (message.join(texts), 0.0))

    def _layout(self, request: Request, cut: bool = False) -> _Whole:
        layout = Layout(request.text, cut=cut)

        @cache
        def place(number: int, text: str) -> tuple[str, float] | None:
            return self._surface.placer.place(layout.parts[number], text)

        def join(texts: Sequence[str]) -> tuple[str, float] | None:
            placed = [found for each in enumerate(texts) if (found := place(*each))]
            if len(placed) < len(texts):
                return None
            return layout.join([text for text, _ in placed]), sum(fit for _, fit in placed)

        return _Whole([request._replace(text=part.text) for part in layout.parts], join, layout.restore)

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
        sound: dict[str, float] = {}
        for odds, texts in candidates:
            if (joined := whole.join(texts)) and request.admits(joined[0]):
                sound.setdefault(joined[0], math.log(max(odds, _LEAST_ODDS)) + _FIT_WEIGHT * joined[1])
        if not sound:
            return None
        # Stored translations keep their order, which goes by date before their shares.
        if not any(each.kind == "sentence" for part in parts for each in part.examples):
            sound = dict(sorted(sound.items(), key=lambda each: -each[1]))
        shares = {text: math.exp(score - max(sound.values())) for text, score in sound.items()}
        sizes = [len(part.text) for part in whole.parts]
        examples = (
            replace(each, source=whole.restore(each.source), target=whole.restore(each.target))
            for part in parts
            for each in part.examples
        )
        return Translation(
            next(iter(sound)),
            _mean([part.confidence for part in parts], sizes),
            _mean([part.coverage for part in parts], sizes),
            tuple(Alternative(text, share / sum(shares.values())) for text, share in shares.items()),
            tuple(examples),
        )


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
