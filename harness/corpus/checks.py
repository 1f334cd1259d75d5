"""Checks on pairs, references and outputs, made before any number is shown. Each returns warnings."""

import re
from collections.abc import Sequence

lazy import chardet

from harness.corpus.shifts import closeness, find_shift, is_reordered
from harness.formats.cleaning import refuse_long_segments, tidy
from harness.languages import base_language, is_unspaced
from harness.records import PARTIAL, Languages, Pair
from harness.text import UNSPACED, counted, pattern

_COPIED_SOURCE_SHARE = 0.5
_COPIED_REFERENCE_SHARE = 0.8
"""The best engines match a reference on a tenth of news sentences, and on half of short interface strings."""
_CLOSER_TO_SOURCE = 0.15
_FEWEST_LINES = 3

_SAMPLED_LINES = 200
_TOKENISED = re.compile(r"\w [.,](?: |$)|@@ |▁|&apos;| @-@ |[ぁ-ヿ一-鿿] [ぁ-ヿ一-鿿]+ [ぁ-ヿ一-鿿]")
_KEY = re.compile(r"[\w-]+(?:[._/:][\w-]+)+", re.ASCII)
_TOKENISED_SHARE = 0.3
_FEWEST_LETTERS = 60
"""Of each side, for its language to be told."""


def check_outputs(origin: str, outputs: Sequence[str], test: Sequence[Pair]) -> list[str]:
    """Warn of what would make the scores of outputs mislead. There is one for each segment."""
    references = [pair.target for pair in test]
    refuse_long_segments(outputs, origin)
    # An output that a system was never asked for is not scored, and is no sign of a slip.
    outputs = [
        pair.target if pair.state == PARTIAL and not text else tidy(text)
        for text, pair in zip(outputs, test, strict=True)
    ]
    if not any(references):
        return _shifted_lines(origin, "the source", [pair.source for pair in test], outputs)
    empty = [number for number, output in enumerate(outputs, 1) if not output.strip()]
    warnings = _empty(origin, empty, "line", "scored as wrong")
    warnings += _shifted_lines(origin, "the reference", references, outputs) or _reordered_lines(
        origin, references, outputs
    )
    warnings += _copied_lines(origin, outputs, test)
    if _tokenised_share(outputs) - _tokenised_share(references) > _TOKENISED_SHARE:
        warnings.append(
            f"{origin} looks tokenised, and the references do not; detokenise it for fair scores."
        )
    return warnings


def _copied_lines(origin: str, outputs: Sequence[str], test: Sequence[Pair]) -> list[str]:
    # A segment that reads the same in both languages shows nothing either way.
    telling = [row for row in zip(outputs, test, strict=True) if row[0] and row[1].source != row[1].target]
    if len(telling) < _FEWEST_LINES:
        return []
    as_source = sum(output == pair.source for output, pair in telling)
    as_reference = sum(output in pair.references for output, pair in telling)
    if as_source > _COPIED_SOURCE_SHARE * len(telling):
        return [f"{origin} is the same as the source on {as_source:,} of {len(test):,} lines."]
    if as_reference > _COPIED_REFERENCE_SHARE * len(telling):
        return [
            f"{origin} is identical to a reference on {as_reference:,} of {len(test):,} lines; "
            "it may be the reference, or what the reference was edited from."
        ]
    texts, pairs = zip(*_sample(telling), strict=True)
    to_source = closeness(texts, [pair.source for pair in pairs])
    if to_source - closeness(texts, [pair.target for pair in pairs]) > _CLOSER_TO_SOURCE:
        return [f"{origin} reads more like the source than the reference; check the direction."]
    return []


def check_references(origin: str, test: Sequence[Pair]) -> list[str]:
    lacking = [
        (number, pair) for number, pair in enumerate(test, 1) if not all(map(str.strip, pair.references))
    ]
    wholly = [number for number, pair in lacking if not any(map(str.strip, pair.references))]
    partly = [number for number, pair in lacking if any(map(str.strip, pair.references))]
    return [
        *_empty(
            origin,
            wholly,
            "reference",
            "which chrF leaves out, while other metrics count its translation as wrong",
        ),
        *_empty(origin, partly, "reference", "beside a real one; as in sacrebleu, that raises TER"),
    ]


def check_pairs(
    origin: str, sources: Sequence[str], targets: Sequence[str], languages: Languages, *, by_position: bool
) -> list[str]:
    """`by_position` says that only their place pairs the sides."""
    warnings = _shifted_lines(origin, "its other side", sources, targets) if by_position else []
    return warnings + (
        _check_keys(origin, sources, targets, languages)
        or _check_sides(origin, sources, targets, languages)
        or _check_script(origin, targets, languages)
    )


def _check_keys(
    origin: str, sources: Sequence[str], targets: Sequence[str], languages: Languages
) -> list[str]:
    """A monolingual catalogue has keys where the source text should be."""
    sample = list(zip(_sample(sources), _sample(targets), strict=True))
    keys = [source for source, target in sample if _KEY.fullmatch(source) and source != target]
    if 2 * len(keys) <= len(sample):
        return []
    return [
        f"{origin}: the sources are keys such as '{keys[0][:40]}', not text in '{languages.source}'; "
        "use a file that has the source text."
    ]


def _check_sides(
    origin: str, sources: Sequence[str], targets: Sequence[str], languages: Languages
) -> list[str]:
    """Whether a side is a copy of the other, or in its language. The sources may all be empty."""
    source, target = base_language(languages.source), base_language(languages.target)
    same = sum(
        first == second != "" for first, second in zip(_sample(sources), _sample(targets), strict=False)
    )
    if source != target and same > max(_FEWEST_LINES, _COPIED_REFERENCE_SHARE * len(_sample(sources))):
        return [
            f"{origin}: the two sides are the same text on most lines; check that both are the right ones."
        ]
    seen_source, seen_target = _language_of(sources), _language_of(targets)
    crossed = seen_source == target or seen_target == source
    if source == target or not crossed or seen_source == source or seen_target == target:
        return []
    side, seen = ("source", target) if seen_source == target else ("reference", source)
    return [
        f"{origin}: the sides look swapped, as the {side} reads like '{seen}'; check --langs {languages}."
    ]


def _check_script(origin: str, references: Sequence[str], languages: Languages) -> list[str]:
    """Under a tag of a language with spaces, a Chinese sentence is one word, and BLEU is 0."""
    letters = "".join(filter(str.isalpha, "".join(_sample(references))))
    if is_unspaced(languages.target) or 2 * len(letters.encode("ascii", "ignore")) >= len(letters):
        return []
    if 2 * len(pattern(UNSPACED).findall(letters)) <= len(letters):
        return []
    return [
        f"{origin}: the references are in a script without spaces, which '{languages.target}' is not, so "
        f"words will be miscounted; check --langs {languages} (Chinese is zh, Japanese ja, Thai th)."
    ]


def _reordered_lines(origin: str, references: Sequence[str], outputs: Sequence[str]) -> list[str]:
    if not is_reordered(references, outputs):
        return []
    return [f"{origin} looks to be in another order than the test set; if it was sorted, undo that."]


def _empty(origin: str, numbers: Sequence[int], what: str, effect: str) -> list[str]:
    if not numbers:
        return []
    return [f"{origin} has {counted(len(numbers), f'empty {what}')} (first at line {numbers[0]}), {effect}."]


def _shifted_lines(origin: str, partner: str, first: Sequence[str], second: Sequence[str]) -> list[str]:
    shift = find_shift(first, second)
    if shift is None:
        return []
    return [
        f"{origin} looks shifted by {abs(shift.offset)} against {partner} from near line {shift.line}; "
        "look there for a line that is missing, split or joined."
    ]


def _sample[Line](lines: Sequence[Line]) -> Sequence[Line]:
    return lines[:: len(lines) // _SAMPLED_LINES + 1]


def _tokenised_share(lines: Sequence[str]) -> float:
    sample = _sample(lines)
    return sum(_TOKENISED.search(line) is not None for line in sample) / max(len(sample), _FEWEST_LINES)


def _language_of(lines: Sequence[str]) -> str | None:
    # chardet reads only the start, so the longest lines go first: they are the likeliest to be prose.
    text = "\n".join(sorted(_sample(lines), key=len, reverse=True))[:4000]
    if sum(map(str.isalpha, text)) < _FEWEST_LETTERS:
        return None
    return chardet.detect(text.encode("utf-8-sig", "replace"))["language"]
