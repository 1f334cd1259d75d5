"""Whether numbers and placeholders reach the translation unharmed."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from harness.codes import PLACEHOLDER, URL
from harness.store.run import ScoredSegment

PLACEHOLDERS, NUMBERS = "placeholders", "numbers"

_MAY_HOLD_ONE = re.compile(r"[\d%{]")
_GROUP_MARKS = r"[.,'’ \u00a0\u202f\u2009٬]"
_GROUPED = rf"(?<![\d.,])(?!0)\d{{1,3}}(?:{_GROUP_MARKS}\d{{3}})+(?!\d)"
_TOKEN = rf"(?=[\d%{{$])(?:({PLACEHOLDER})|({_GROUPED}|\d+)((?:[.,:٫]\d+)*))"


@dataclass(frozen=True, slots=True)
class TokenFault:
    kind: str
    """PLACEHOLDERS or NUMBERS."""
    missing: tuple[str, ...]
    extra: tuple[str, ...]

    @property
    def verb(self) -> str:
        return "added" if not self.missing else "altered" if self.extra else "lost"

    def __str__(self) -> str:
        sides = " to ".join(" ".join(side) for side in (self.missing, self.extra) if side)
        return f"{self.verb} {sides}"


@dataclass(frozen=True)
class FaultCounts:
    """Counts of segments, for one system and one kind of token."""

    expected: int
    """Those that have one to carry over."""
    lost: int
    altered: int
    added: int

    @property
    def faults(self) -> int:
        return self.lost + self.altered + self.added


def _tokens(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Placeholders, and numbers in one spelling: `1,000.5` and `1 000,5` are both `1000.5`. Each sorted."""
    if "://" in text:
        text = re.sub(URL, " ", text)
    placeholders, numbers = [], []
    for placeholder, whole, fraction in re.findall(_TOKEN, text):
        if placeholder:
            placeholders.append(placeholder)
        elif whole:
            is_plain = not fraction and whole.isascii() and whole.isdigit()
            number = whole if is_plain else _digits(whole, "") + _digits(fraction, ".")
            # Days and hours are written with a zero in front or without.
            numbers.append(number.removeprefix("0") if len(whole) == 2 else number)
    return tuple(sorted(placeholders)), tuple(sorted(numbers))


def _digits(text: str, mark: str) -> str:
    return "".join(str(unicodedata.decimal(char, mark)) for char in text)


class PlaceholderChecker:
    """Holds what each segment should carry over, to check any system's output against."""

    def __init__(self, segments: Sequence[ScoredSegment]) -> None:
        self._allowed: dict[int, list[tuple[tuple[str, ...], tuple[str, ...]]]] = {}
        for index, segment in enumerate(segments):
            texts = segment.references if segment.source is None else (segment.source, *segment.references)
            if _MAY_HOLD_ONE.search("".join(texts)):
                self._allowed[index] = [_tokens(text) for text in texts]
        self._expected = {
            PLACEHOLDERS: sum(bool(versions[0][0]) for versions in self._allowed.values()),
            NUMBERS: sum(bool(_shared_numbers(versions)) for versions in self._allowed.values()),
        }

    def faults(self, index: int, output: str) -> list[TokenFault]:
        """An output is right if it does as the source or any reference does."""
        if index not in self._allowed and not _MAY_HOLD_ONE.search(output):
            return []
        placeholders, numbers = _tokens(output)
        versions = self._allowed.get(index, [((), ())])
        faults = []
        if all(placeholders != version[0] for version in versions):
            wanted, found = Counter(versions[0][0]), Counter(placeholders)
            faults.append(_fault(PLACEHOLDERS, wanted - found, found - wanted))
        if all(numbers != version[1] for version in versions):
            found = Counter(numbers)
            extra = found - Counter(number for version in versions for number in version[1])
            if (missing := _shared_numbers(versions) - found) or extra:
                faults.append(_fault(NUMBERS, missing, extra))
        return faults

    def count(self, outputs: Sequence[str]) -> dict[str, FaultCounts]:
        counts = Counter(
            (fault.kind, fault.verb)
            for index, output in enumerate(outputs)
            for fault in self.faults(index, output)
        )
        return {
            kind: FaultCounts(expected, counts[kind, "lost"], counts[kind, "altered"], counts[kind, "added"])
            for kind, expected in self._expected.items()
        }


def _shared_numbers(versions: Sequence[tuple[tuple[str, ...], tuple[str, ...]]]) -> Counter[str]:
    """Translators spell numbers out and convert them, so only those that all of them kept are required."""
    shared = Counter(versions[0][1])
    for version in versions[1:]:
        shared &= Counter(version[1])
    return shared


def _fault(kind: str, missing: Counter[str], extra: Counter[str]) -> TokenFault:
    return TokenFault(kind, tuple(missing.elements()), tuple(extra.elements()))
