"""Keeping codes whole through a system that is put to use. A run does none of this: it measures systems as they are."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from harness.codes import code_damage, split_edges
from harness.execution.tasks import Profile
from harness.messages import Masked, Message, with_codes_of
from harness.records import Segment, Translation

type Translate = Callable[[Sequence[Segment]], list[Translation]]


class _Parts:
    """A segment as an engine gets it: a masked text for each branch of its message."""

    def __init__(self, segment: Segment, language: str) -> None:
        self._message = Message(segment.source, language)
        self._masks = [Masked(piece.text) for piece in self._message.pieces]
        self.segments = [
            replace(segment, source=masked.text, markup=None, is_protected=True) for masked in self._masks
        ]

    def joined(self, parts: Sequence[Translation]) -> Translation:
        for part in parts:
            if part.error is not None:
                return part
            if not part.text.strip():
                return Translation.failed("the system returned no text")
        if len(parts) == 1:
            return _rewritten(parts[0], lambda text: self._restored([text]))
        return combined(self._restored([part.text for part in parts]), parts)

    def _restored(self, texts: Sequence[str]) -> str:
        return self._message.join(list(map(Masked.restore, self._masks, texts, strict=True)))


class Protection:
    def __init__(self, profile: Profile, language: str) -> None:
        self._profile, self._language = profile, language
        if profile.handles_codes or profile.is_memory:
            self._attempts = [self._as_they_are]
        elif profile.needs_train or profile.uses:
            # It has learnt from text with its codes, or passes the text on.
            self._attempts = [self._as_they_are, self._masked]
        elif profile.destination:
            self._attempts = [self._masked]  # A second attempt would be paid for, and was not announced.
        else:
            self._attempts = [self._masked, self._as_they_are]

    def first_sent(self, segments: Sequence[Segment]) -> Sequence[Segment]:
        if not self._profile.destination or self._attempts[0] != self._masked:
            return segments
        return [part for segment in segments for part in _Parts(segment, self._language).segments]

    def translate(self, segments: Sequence[Segment], translate: Translate) -> list[Translation]:
        """Each is sound, or has failed."""
        results: dict[int, Translation] = {}
        places = list(range(len(segments)))
        for attempt in self._attempts:
            found = attempt([segments[place] for place in places], translate) if places else ()
            unsound = []
            for place, translation in zip(places, found, strict=True):
                result = checked(segments[place], translation)
                if result.error is None or place not in results:
                    results[place] = result
                if result.error != translation.error:
                    unsound.append(place)
            places = unsound
        return [results[place] for place in range(len(segments))]

    def _masked(self, segments: Sequence[Segment], translate: Translate) -> Iterator[Translation]:
        wholes = [_Parts(segment, self._language) for segment in segments]
        parts = iter(translate([part for whole in wholes for part in whole.segments]))
        return (whole.joined(list(islice(parts, len(whole.segments)))) for whole in wholes)

    def _as_they_are(self, segments: Sequence[Segment], translate: Translate) -> Iterator[Translation]:
        asked = [replace(segment, is_protected=self._profile.is_external) for segment in segments]
        for segment, translation in zip(segments, translate(asked), strict=True):
            adapted = _recoded(segment.source, translation) if self._profile.is_memory else translation
            yield _with_edges(segment.source, adapted)


def combined(text: str, parts: Sequence[Translation]) -> Translation:
    """A translation that was put together from parts is as sure as the least sure of them."""
    return Translation(
        text,
        min((part.confidence for part in parts if part.confidence is not None), default=None),
        min((part.coverage for part in parts if part.coverage is not None), default=None),
        examples=tuple(example for part in parts for example in part.examples),
    )


def _recoded(source: str, recalled: Translation) -> Translation:
    """A stored translation serves a source that differs from its own only in its codes."""
    stored = recalled.examples[0].source if recalled.examples else source
    if stored == source or Masked(stored.strip()).text != Masked(source.strip()).text:
        return recalled
    return _rewritten(recalled, lambda text: with_codes_of(source, stored, text) or text)


def _with_edges(source: str, translation: Translation) -> Translation:
    before, inner, after = split_edges(source)
    if translation.error is not None or not inner:
        return translation
    return _rewritten(translation, lambda text: text and before + split_edges(text)[1] + after)


def _rewritten(translation: Translation, rewrite: Callable[[str], str]) -> Translation:
    others = tuple(replace(other, text=rewrite(other.text)) for other in translation.alternatives)
    return replace(translation, text=rewrite(translation.text), alternatives=others)


def checked(segment: Segment, translation: Translation) -> Translation:
    """With only its sound candidates, of which the best takes the lead."""
    if translation.error is not None:
        return translation

    def problems(text: str) -> list[str]:
        damage = code_damage(segment.source, text, is_plural_form=segment.plural_form is not None)
        return list(dict.fromkeys(each.problem for each in damage))

    sound = tuple(other for other in translation.alternatives if not problems(other.text))
    if not (found := problems(translation.text)):
        return replace(translation, alternatives=sound)
    if sound:
        return replace(translation, text=sound[0].text, alternatives=sound)
    reason = f"the output {', '.join(found)}: '{translation.text}'"
    return replace(Translation.failed(reason), examples=translation.examples)
