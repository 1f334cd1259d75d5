"""Carl and Hansen's translation scores, which compare the lexemes of content words."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
lazy from importlib.metadata import version

lazy import numpy as np

from harness.api import Hypothesis, Metric
from harness_plugins.language.lexemes import content_lexemes, lexeme, words_of
from harness_plugins.language.markers import Markers, load_markers, markers_option
from harness_plugins.metrics.signatures import signature_of
from harness_plugins.metrics.tokenisers import Tokeniser, default_tokeniser, load_tokeniser, needs_segmenting
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.ngrams import word_overlap
lazy from harness_plugins.metrics.pairing import Pairing, columns, ratio


class TranslationScore(Metric):
    @dataclass(frozen=True)
    class Options:
        markers: Path | None = markers_option()

    def check(self) -> None:
        if self.options.markers is not None:
            self._markers()

    def signature(self, references: int | None) -> str:
        language, markers = self.languages.target, self._markers()
        return signature_of(
            references,
            lang=language,
            tok=_all_tokens(language).signature if needs_segmenting(language) else "words",
            markers=markers.signature if markers else "none",
            simplemma=version("simplemma"),
            stemmer=version("PyStemmer"),
        )

    def compare(self, shared: Doubles, produced: Doubles, ideal: Doubles) -> Doubles:
        """Scores from 0 to 1, given |T∩I|, |T| and |I|."""
        raise NotImplementedError

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """The score against the best reference, and 1."""
        pairing, counts = _count(tuple(hypotheses), self.languages.target, self._markers())
        scores = 100 * self.compare(*counts.T)
        best = pairing.least(-scores if self.higher_is_better else scores)
        return columns(scores[best], np.ones(len(best)))

    def _markers(self) -> Markers | None:
        return load_markers(self.languages.target, self.options.markers)


class Ts1(TranslationScore):
    """TS1: content lexemes shared with the reference, with a penalty for unequal length."""

    name = "ts1"

    def compare(self, shared: Doubles, produced: Doubles, ideal: Doubles) -> Doubles:
        shorter, longer = np.minimum(produced, ideal), np.maximum(produced, ideal)
        return ratio(shared * shorter, produced * longer, empty=(longer == 0).astype(float))


class Ts2(TranslationScore):
    """TS2: share of content lexemes that only the output or only the reference has."""

    name = "ts2"
    higher_is_better = False

    def compare(self, shared: Doubles, produced: Doubles, ideal: Doubles) -> Doubles:
        return ratio(produced + ideal - 2 * shared, produced + ideal)


# Both scores are asked about the same batch in turn.
@lru_cache(maxsize=1)
def _count(
    hypotheses: tuple[Hypothesis, ...], language: str, markers: Markers | None
) -> tuple[Pairing, Doubles]:
    """|T∩I|, |T| and |I| for each pair. Where neither side has a content word, all tokens count."""
    pairing = Pairing(hypotheses)
    counts = word_overlap(pairing, *pairing.encode(_content(language, markers)))
    bare = np.flatnonzero(counts.sum(axis=1) == 0)
    if len(bare):
        texts = zip(pairing.pair_hypotheses[bare], pairing.pair_references[bare], strict=True)
        again = Pairing(
            [Hypothesis(pairing.hypotheses[own], (pairing.references[ideal],)) for own, ideal in texts]
        )
        counts[bare] = word_overlap(again, *again.encode(_all_tokens(language)))
    return pairing, counts


def _all_tokens(language: str) -> Tokeniser:
    return load_tokeniser(default_tokeniser(language), lowercase=True)


def _content(language: str, markers: Markers | None) -> Tokeniser:
    if not needs_segmenting(language):
        return Tokeniser(str.split, lambda piece: content_lexemes(piece, language, markers))

    def content(token: str) -> list[str]:
        is_content = words_of(token, None) and not (markers and token in markers)
        return [lexeme(token, language)] if is_content else []

    return Tokeniser(_all_tokens(language), content)
