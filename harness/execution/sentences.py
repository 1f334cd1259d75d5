"""Long text is translated by sentences: memories hold sentences, and neural models drop or cut the later ones."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from harness.codes import find_codes, split_edges, without_codes
from harness.execution.protection import Translate, checked, combined
from harness.records import Segment, Translation
from harness.text import pattern

LONG_CHARACTERS = 250
"""Shorter text stays whole, since its sentences are each other's context."""
_MOST_WRAPPINGS = 5
_CLOSERS = r"[\"'”’»)」』]{0,3}"
_ABBREVIATION = (
    r"\b(?:\p{L}|\d{1,2}|Mrs?|Ms|Dra?|Prof|St|Sra?|Mme|Hr|Fr"
    r"|Nr|No|Figs?|Abb|Vol|vs|cf|ca|approx|bzw|vgl|ggf|ex|ej)"
)
"""A stop after one of these, an initial or an ordinal, seldom ends a sentence."""
_GAP = (
    rf"(?=[ \t\r\n])(?<=(?:(?<!{_ABBREVIATION})\.|[!?…؟।]){_CLOSERS})[ \t\r\n]++(?!\p{{Ll}}|[»”])"
    rf"|(?<=[。！？]{_CLOSERS})(?![。！？\"'”’»)」』])[ \t\r\n]*+"
    r"|\r?\n(?:[ \t\r]*+\n)++"
)
"""What parts two sentences. One line break alone does not: text is often wrapped."""


def sentence_spans(text: str, wrappings: int = _MOST_WRAPPINGS) -> list[tuple[int, int]]:
    """Where each sentence starts and ends. None has part of a code, or only one end of a pair of tags."""
    codes = find_codes(text)
    is_held, held_to = bytearray(len(text) + 1), 0
    for code in codes:
        if code.start >= held_to:
            held_to = code.end if code.partner is None else codes[code.partner].end
            is_held[code.start + 1 : held_to] = b"\1" * (held_to - code.start - 1)
    gaps = [gap.span() for gap in pattern(_GAP).finditer(text)]
    # A block's end tag parts it from the next block.
    gaps += [gap.span(1) for gap in re.finditer(r"</(?:p|li|div|h[1-6]|t[dh])>(\s*)", text)]
    spans, start = [], 0
    for end, following in [*sorted(gaps), (len(text), len(text))]:
        if end < start or is_held[end]:
            continue
        before, sentence, _ = split_edges(text[start:end])
        offset, start = start + len(before), following
        own = find_codes(sentence) if wrappings else ()
        if own and own[0].partner == len(own) - 1 and (own[0].start, own[-1].end) == (0, len(sentence)):
            inner = sentence_spans(sentence[own[0].end : own[-1].start], wrappings - 1)
            spans += [(offset + own[0].end + first, offset + own[0].end + last) for first, last in inner]
        elif any(map(str.isalpha, without_codes(sentence))):
            spans.append((offset, offset + len(sentence)))
    return spans


def wording(source: str) -> str:
    """The same for sources that differ only in codes, spacing and letter case."""
    return "".join(without_codes(source).casefold().split())


def by_sentences(
    segments: Sequence[Segment], translate: Translate, is_stored: Callable[[str], bool], is_memory: bool
) -> Iterator[Translation]:
    """A source with a stored translation stays whole. So does one that a memory matches better whole."""
    spans = [_spans_to_translate(segment.source, is_stored) for segment in segments]
    asked: list[Segment] = []
    for segment, own in zip(segments, spans, strict=True):
        asked += [segment] * (is_memory or not own)
        asked += [replace(segment, source=segment.source[start:end], markup=None) for start, end in own]
    answers = iter(translate(asked))
    for segment, own in zip(segments, spans, strict=True):
        candidates = list(islice(answers, int(is_memory or not own)))
        if own:
            candidates.append(_joined(segment, own, list(islice(answers, len(own)))))
        yield max(candidates, key=lambda found: (found.error is None, found.confidence or 0))


def _spans_to_translate(source: str, is_stored: Callable[[str], bool]) -> list[tuple[int, int]]:
    """Empty for a source that stays whole."""
    # Arguments that change places get numbers, which count from the start of the whole.
    if len(source) <= LONG_CHARACTERS or sum(code.takes_next_argument for code in find_codes(source)) > 1:
        return []
    spans = sentence_spans(source)
    return spans if len(spans) > 1 and not is_stored(source) else []


def _joined(segment: Segment, spans: Sequence[tuple[int, int]], parts: Sequence[Translation]) -> Translation:
    pieces: list[str] = []
    place = 0
    for (start, end), part in zip(spans, parts, strict=True):
        if part.error is not None:
            return part
        if not part.text.strip():
            return Translation.failed("the system returned no text for one of its sentences")
        gap = segment.source[place:start]
        # Chinese and Japanese have no space after a stop, but their translations may need one.
        lacks_space = place and not gap and pieces[-1][-1].isascii()
        pieces += [" " if lacks_space else gap, part.text]
        place = end
    return checked(segment, combined("".join(pieces) + segment.source[place:], parts))
