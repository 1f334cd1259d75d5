"""The analysis that translators' tools give: source words by match band, with repetitions apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from harness.blocks import Column, Table, table_of
from harness.codes import without_codes
from harness.corpus.matching import band_of
from harness.formats.rates import PRICED_BANDS, REPETITIONS
from harness.languages import is_unspaced
from harness.text import UNSPACED, pattern


def count_words(text: str) -> int:
    """What stands between spaces and holds a letter or digit; a character of a script without spaces. No codes."""
    pieces = pattern(rf"{UNSPACED}\p{{M}}*|[^\s{UNSPACED}]+").findall(without_codes(text))
    return sum(any(map(str.isalnum, piece)) for piece in pieces)


@dataclass(frozen=True)
class WordCounts:
    """The band and the size of each segment of a job."""

    bands: tuple[str, ...]
    words: tuple[int, ...]
    unit: str
    """`words`, or `characters` where the source language has no spaces."""

    @classmethod
    def of(
        cls,
        sources: Sequence[str],
        matches: Sequence[int | None],
        language: str,
        plural_forms: Sequence[int | None] = (),
    ) -> Self:
        """`matches` are percentages, or None for no match. A further plural form of a source is no repetition."""
        seen, bands = set(), []
        keys = zip(sources, plural_forms or [None] * len(sources), strict=True)
        for key, match in zip(keys, matches, strict=True):
            bands.append(REPETITIONS if key in seen and match != 100 else band_of(match or 0))
            seen.add(key)
        unit = "characters" if is_unspaced(language) else "words"
        return cls(tuple(bands), tuple(map(count_words, sources)), unit)

    def by_band(self) -> dict[str, tuple[int, int]]:
        """The segments and the words in each of PRICED_BANDS."""
        words: dict[str, list[int]] = {band: [] for band in PRICED_BANDS}
        for band, count in zip(self.bands, self.words, strict=True):
            words[band].append(count)
        return {band: (len(own), sum(own)) for band, own in words.items()}

    def table(self) -> Table:
        total = sum(self.words)
        rows = self.by_band() | {"total": (len(self.words), total)}
        return table_of(
            f"Source {self.unit} by match",
            [
                ("Match", list(rows)),
                ("Segments", [segments for segments, _ in rows.values()]),
                (self.unit.capitalize(), [words for _, words in rows.values()]),
                (Column("%", 0), [100 * words / total if total else None for _, words in rows.values()]),
            ],
            "A repetition has the source of an earlier segment, and no exact match. Codes are not counted.",
        )
