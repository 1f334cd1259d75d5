"""What a corpus is like: sizes, lengths, repeats, and how much of test train already holds."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, astuple, dataclass
from statistics import fmean

from harness.blocks import Column, Table
from harness.corpus.folders import PARTS
from harness.corpus.matching import BANDS, band_of, match_test_set
from harness.languages import is_unspaced
from harness.records import Corpus, Languages, Pair
from harness.text import WORD, pattern, split_words


@dataclass(frozen=True, slots=True)
class PartSummary:
    """Words are parted by white space, or are characters in a language written without spaces."""

    segments: int
    documents: int
    source_words: int
    target_words: int
    mean_length: float
    longest: int
    """This and the mean are of the sources, in words."""
    repeats: int
    """Segments whose source came earlier in the part."""


@dataclass(frozen=True, slots=True)
class TrainOverlap:
    """Of the test set."""

    seen_sources: int
    seen_pairs: int
    unknown_word_rate: float
    """A percentage of the running words of the sources."""
    segments_with_unknown_words: int
    bands: dict[str, int]


@dataclass(frozen=True, slots=True)
class Summary:
    corpus: Corpus
    parts: dict[str, PartSummary]
    overlap: TrainOverlap | None
    """None with no training data."""

    def as_dict(self) -> dict[str, object]:
        return {
            **outline(self.corpus),
            "parts": {name: asdict(part) for name, part in self.parts.items()},
            "overlap": self.overlap and asdict(self.overlap),
        }

    def blocks(self) -> list[str | Table]:
        corpus = self.corpus
        headings = (
            "Part",
            "Segments",
            "Documents",
            "Source words",
            "Target words",
            "Mean length",
            "Longest",
            "Repeats",
        )
        rows = tuple((name, *astuple(part)) for name, part in self.parts.items())
        title = f"{corpus.name}: {corpus.languages.source} to {corpus.languages.target}"
        note = "Lengths are of the source, in words. A repeat is a source that came earlier in its part."
        blocks: list[str | Table] = [Table(title, tuple(map(Column, headings)), rows, note), *corpus.notes]
        return blocks + (_overlap_blocks(self.overlap, len(corpus.test)) if self.overlap else [])


def outline(corpus: Corpus) -> dict[str, object]:
    """The fields that the JSON report has for a corpus."""
    return {
        "name": corpus.name,
        "source_lang": corpus.languages.source,
        "target_lang": corpus.languages.target,
        **{part: len(getattr(corpus, part)) for part in PARTS},
        "notes": corpus.notes,
        "warnings": corpus.warnings,
    }


def summarise(corpus: Corpus) -> Summary:
    parts = {
        name: _summarise_part(pairs, corpus.languages) for name in PARTS if (pairs := getattr(corpus, name))
    }
    return Summary(corpus, parts, _overlap(corpus) if corpus.train else None)


def _summarise_part(pairs: Sequence[Pair], languages: Languages) -> PartSummary:
    lengths = _lengths([pair.source for pair in pairs], languages.source)
    return PartSummary(
        segments=len(pairs),
        documents=len({pair.document for pair in pairs} - {None}),
        source_words=sum(lengths),
        target_words=sum(_lengths([pair.target for pair in pairs], languages.target)),
        mean_length=fmean(lengths),
        longest=max(lengths),
        repeats=len(pairs) - len({pair.source for pair in pairs}),
    )


def _lengths(texts: Sequence[str], language: str) -> list[int]:
    words = pattern(WORD).findall if is_unspaced(language) else str.split
    return [len(words(text)) for text in texts]


def _overlap(corpus: Corpus) -> TrainOverlap:
    sources = [pair.source for pair in corpus.test]
    overlaps = match_test_set(corpus.train, sources)
    bands = Counter(band_of(overlap.percent or 0) for overlap in overlaps)
    tested = set(sources)
    seen = {(pair.source, pair.target) for pair in corpus.train if pair.source in tested}
    seen_sources = {source for source, _ in seen}
    running = sum(word[0].isalpha() for source in sources for word in split_words(source))
    unknown = sum(len(overlap.unknown) for overlap in overlaps)
    return TrainOverlap(
        seen_sources=sum(source in seen_sources for source in sources),
        seen_pairs=sum((pair.source, pair.target) in seen for pair in corpus.test),
        unknown_word_rate=100 * unknown / max(running, 1),
        segments_with_unknown_words=sum(bool(overlap.unknown) for overlap in overlaps),
        bands={band: bands[band] for band in BANDS},
    )


def _overlap_blocks(overlap: TrainOverlap, total: int) -> list[str | Table]:
    def share(count: int) -> str:
        return f"{count:,} of {total:,} test segments ({100 * count / total:.1f}%)"

    return [
        Table(
            "Test segments by their best match in train",
            (Column("Match band"), Column("Segments"), Column("%")),
            tuple((band, count, 100 * count / total) for band, count in overlap.bands.items()),
        ),
        f"Overlap: {share(overlap.seen_sources)} are in train, {overlap.seen_pairs:,} with the same translation.",
        f"Unknown words: {overlap.unknown_word_rate:.1f}% of source words, "
        f"in {share(overlap.segments_with_unknown_words)}.",
    ]
