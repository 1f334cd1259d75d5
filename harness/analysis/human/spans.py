"""Error spans: each system's errors by category and severity, and how far judges agree on them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations

import numpy as np

from harness.analysis.human.ratings import RatingArrays
from harness.analysis.resampling import Floats, Scored, draw_counts
from harness.analysis.sampling import sampled_estimates
from harness.blocks import Number
from harness.corpus.word_counts import count_words
from harness.store.criteria import Span
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Rating, RatingKey


@dataclass(frozen=True)
class ErrorCount:
    category: str
    severity: str
    count: int
    """As marked, by all judges."""
    per_100_items: float
    """Judges of an item are averaged first, as in all that follows."""
    penalty: float | None
    """Its part of the mean MQM penalty."""


@dataclass(frozen=True)
class ErrorProfile:
    words: int
    """Of the judged sources; or of the outputs, in a run that has none."""
    error_free: float
    """The percentage of items."""
    errors_per_1000_words: float | None
    penalty_per_1000_words: float | None
    errors: tuple[ErrorCount, ...]
    """The commonest first."""


@dataclass(frozen=True)
class SpanAgreement:
    """Over all pairs of judges of one text. All but kappa are percentages."""

    count: int
    """Texts that two or more judged."""
    any_error: Number | None
    """Both mark some error, or neither does."""
    f1: Number | None
    """Of the characters that one marks, those that the other marks too."""
    kappa: Number | None
    """The same, beyond what marking at random would give."""
    severity: Number | None
    """Of the characters that both mark, those that they give one severity."""
    category: Number | None


def category_of(span: Span) -> str:
    return span.category or "Omission" * span.omission


def error_profiles(
    arrays: RatingArrays, ratings: Sequence[tuple[RatingKey, Rating]], outputs: JudgedTexts
) -> dict[str, ErrorProfile]:
    """`ratings` are those of the arrays, in their order."""
    criterion, words_in, profiles = arrays.criterion, cache(count_words), {}
    is_mqm = criterion.protocol == "mqm"
    spellings: dict[str, str] = {}
    for place in arrays.ranking.tolist():
        name, own = arrays.systems[place], [ratings[at] for at in arrays.by_system[place].tolist()]
        if not (judges := Counter(key.segment for key, _ in own)):
            continue
        counts, shares = Counter[tuple[str, str]](), defaultdict[tuple[str, str], float](float)
        for key, rating in own:
            for span in rating.spans:
                kind = spellings.setdefault(category_of(span).casefold(), category_of(span)), span.severity
                counts[kind] += 1
                shares[kind] += 1 / judges[key.segment]
        texts = (outputs.run.segments[at].source or outputs.texts(name)[at] for at in judges)
        words, items = sum(map(words_in, texts)), len(judges)
        errors = tuple(
            ErrorCount(
                *kind,
                count,
                100 * shares[kind] / items,
                criterion.penalty([Span(kind[1], kind[0])]) * shares[kind] / items if is_mqm else None,
            )
            for kind, count in sorted(counts.items(), key=lambda item: (-item[1], item[0]))
        )
        profiles[name] = ErrorProfile(
            words,
            100 * sum(1 / judges[key.segment] for key, rating in own if not rating.spans) / items,
            1000 * sum(shares.values()) / words if words else None,
            1000 * float(np.nansum(arrays.judged[place])) / words if words and is_mqm else None,
            errors,
        )
    return profiles


class _Marks:
    """What one judge marked in one text, as a bit for each character.

    The first bit stands for what is omitted, wherever it was marked; the output's characters follow.
    """

    def __init__(self, spans: Sequence[Span]) -> None:
        self.has_error, self.all = bool(spans), 0
        self.severities, self.categories = defaultdict[str, int](int), defaultdict[str, int](int)
        for span in spans:
            is_placed = span.side == "target" and span.start is not None
            bits = 1 if span.omission else is_placed * ((2 << (span.end or 0)) - (2 << (span.start or 0)))
            self.all |= bits
            self.severities[span.severity] |= bits
            self.categories[span.category.partition("/")[0].casefold()] |= bits


def _alike(first: dict[str, int], second: dict[str, int]) -> int:
    bits = 0
    for label in first.keys() & second.keys():
        bits |= first[label] & second[label]
    return bits.bit_count()


def span_agreement(
    arrays: RatingArrays, ratings: Sequence[tuple[RatingKey, Rating]], outputs: JudgedTexts
) -> SpanAgreement | None:
    """None unless two judges saw one text."""
    by_unit: dict[int, dict[str, int]] = defaultdict(dict)
    for place, (unit, (key, _)) in enumerate(zip(arrays.unit.tolist(), ratings, strict=True)):
        by_unit[unit].setdefault(key.judge, place)
    shared = [list(places.values()) for places in by_unit.values() if len(places) > 1]
    if not shared:
        return None
    rows, segments = [], []
    for places in shared:
        key = ratings[places[0]][0]
        length = len(outputs.texts(key.system)[key.segment]) + 1
        for a, b in combinations([_Marks(ratings[place][1].spans) for place in places], 2):
            both, marked = (a.all & b.all).bit_count(), a.all.bit_count() + b.all.bit_count()
            labels = _alike(a.severities, b.severities), _alike(a.categories, b.categories)
            rows.append((1, a.has_error == b.has_error, length, marked, both, *labels))
            segments.append(arrays.segment[places[0]])
    present, segment = np.unique(segments, return_inverse=True)
    sums, sampling = np.zeros((1, len(present), len(rows[0]))), arrays.sampling.among(present)
    np.add.at(sums[0], segment, rows)
    # One set of sums serves all five figures.
    pooled = sampling.pooled(Scored(sums, _figures))
    drawn = [
        pooled.weighted_sums(counts)[0] for counts in draw_counts(pooled.statistics.shape[1], sampling.seed)
    ]
    with np.errstate(invalid="ignore", divide="ignore"):
        values, samples = _figures(sums[0].sum(axis=0)), _figures(np.hstack(drawn))
    any_error, f1, kappa, severity, category = sampled_estimates(values, samples, sampling)
    return SpanAgreement(
        len(shared), any_error, f1, kappa, severity, category if arrays.criterion.protocol == "mqm" else None
    )


def _figures(sums: Floats) -> Floats:
    """Those of `SpanAgreement`. The kappa is Fleiss's, since the two judges differ from text to text."""
    pairs, agreeing, length, marked, both, severity, category = sums
    share = marked / length / 2
    kappa = 1 - (marked - 2 * both) / length / (2 * share * (1 - share))
    return np.array(
        [100 * agreeing / pairs, 200 * both / marked, kappa, 100 * severity / both, 100 * category / both]
    )
