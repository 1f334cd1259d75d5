"""The linkage that Carl and Hansen propose: a memory that hands over to another system when it is unsure."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

lazy import numpy as np

from harness.api import (
    Example,
    HarnessError,
    Host,
    Hypothesis,
    NotApplicableError,
    Pair,
    Segment,
    System,
    Tables,
    Training,
    Translation,
    code_damage,
    option,
)
from harness_plugins.metrics.bleu import Bleu
from harness_plugins.metrics.chrf import Chrf
lazy from harness.api import FuzzyIndex

UNTUNED_THRESHOLD = 80
NEVER = 101
"""A threshold that no score reaches."""


class Linked(System):
    """A memory's translation at or above a threshold, and another system's below it."""

    name = "linked"
    handles_codes = True
    batch_size = 5000

    @dataclass(frozen=True)
    class Options:
        memory: str = option("stm", help="The system whose confidence decides.")
        fallback: str = option("edgar", help="The system that translates the rest.")
        threshold: float | None = option(
            None,
            help="The memory's least confidence, in percent; by default tuned on dev.",
            low=0,
            high=NEVER,
        )
        match: float | None = option(
            None,
            help="In place of threshold: the least fuzzy match, as in a report's hand-over advice.",
            low=0,
            high=NEVER,
            added=True,
        )

    def __init__(self, options: Options, host: Host) -> None:
        super().__init__(options, host)
        # It cannot ask another system for its family.
        self.family = "modern" if options.fallback == self.Options.fallback else None

    def check(self) -> None:
        if self.options.threshold is not None and self.options.match is not None:
            raise HarnessError(
                "threshold goes by the memory's confidence, and match by the fuzzy match; set only one of them"
            )

    def uses(self) -> Sequence[str]:
        return list(dict.fromkeys((self.options.memory, self.options.fallback)))

    def train(self, training: Training) -> None:
        self.retrain(training)
        self._threshold: float = self.options.threshold if self.options.match is None else self.options.match
        if self.tunes:
            try:
                self._threshold = self._tune(training.dev)
            except NotApplicableError as obstacle:
                self._threshold = UNTUNED_THRESHOLD
                self.host.note(f"The threshold is {UNTUNED_THRESHOLD}%, untuned: {obstacle}.")

    @property
    def tunes(self) -> bool:
        return self.options.threshold is None and self.options.match is None

    def retrain(self, training: Training) -> None:
        self._sources = list(dict.fromkeys(pair.source for pair in training.train))
        vars(self).pop("_index", None)

    def learn(self, corrections: Sequence[Pair]) -> None:
        """Its parts learn them for themselves."""
        self._sources = list(dict.fromkeys([*self._sources, *(pair.source for pair in corrections)]))
        vars(self).pop("_index", None)

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        recalled = list(
            map(_sound, segments, self.host.translate(self.options.memory, segments), strict=True)
        )
        scores = self._scores(segments, recalled)
        unsure = [segment for segment, score in zip(segments, scores, strict=True) if score < self._threshold]
        handed_over = iter(self.host.translate(self.options.fallback, unsure))
        return [
            self._explain(next(handed_over) if score < self._threshold else translation, segment, score)
            for segment, translation, score in zip(segments, recalled, scores, strict=True)
        ]

    def facts(self) -> dict[str, float]:
        return {"threshold": self._threshold}

    def save(self) -> Tables:
        return {"threshold": self._threshold, "sources": self._sources}

    def load(self, tables: Tables) -> None:
        self._threshold, self._sources = tables["threshold"], tables["sources"]

    def _tune(self, dev: Sequence[Pair]) -> int:
        if not dev:
            raise NotApplicableError("the corpus has no dev set")
        segments = [Segment.of(pair) for pair in dev]
        memory, fallback = self.options.memory, self.options.fallback
        try:
            recalled, generated = (self.host.translate(part, segments) for part in (memory, fallback))
        except NotApplicableError:
            raise NotApplicableError(f"{memory} or {fallback} cannot translate dev") from None
        recalled = list(map(_sound, segments, recalled, strict=True))
        threshold = self._best_threshold(dev, self._scores(segments, recalled), recalled, generated)
        if threshold == NEVER:
            self.host.note(
                f"On dev, {memory} did not improve on {fallback} at any threshold, so it is not used."
            )
        else:
            self.host.note(f"Tuned on dev: {memory} at a match of {threshold}% or more, {fallback} below.")
        return threshold

    def _best_threshold(
        self,
        dev: Sequence[Pair],
        scores: Sequence[float],
        recalled: Sequence[Translation],
        generated: Sequence[Translation],
    ) -> int:
        """The best for chrF among those that cost no BLEU, as chrF alone favours a memory's overlong matches."""
        thresholds = np.arange(NEVER + 1)
        uses_memory = np.array(scores) >= thresholds[:, None]  # (thresholds, segments)
        curves = []
        for metric_type in (Chrf, Bleu):
            metric = metric_type(metric_type.Options(), self.host.languages)
            of_memory, of_fallback = (
                metric.statistics(
                    [Hypothesis(each.text, pair.references) for each, pair in zip(part, dev, strict=True)]
                )
                for part in (recalled, generated)
            )
            curves.append(metric.score(uses_memory @ of_memory + ~uses_memory @ of_fallback))
        chrf, bleu = curves
        eligible = thresholds[bleu >= max(bleu[0], bleu[NEVER])]
        # Of equals, the nearest to the untuned threshold: dev has given no reason to go further.
        return int(max(eligible, key=lambda each: (chrf[each], -abs(each - UNTUNED_THRESHOLD))))

    def _scores(self, segments: Sequence[Segment], recalled: Sequence[Translation]) -> list[float]:
        """The memory's confidence in percent; the best fuzzy match in train if it gives none, or with `match`."""
        own = [each.confidence if self.options.match is None else None for each in recalled]
        others = [segment.source for segment, score in zip(segments, own, strict=True) if score is None]
        matches = (match.percent if match else 0 for match in (self._index.best(others) if others else ()))
        scores = [next(matches) if score is None else round(100 * score, 6) for score in own]
        return [score if each.error is None else -1.0 for score, each in zip(scores, recalled, strict=True)]

    @cached_property
    def _index(self) -> FuzzyIndex:
        return FuzzyIndex(self._sources)

    def _explain(self, translation: Translation, segment: Segment, score: float) -> Translation:
        chosen = self.options.fallback if score < self._threshold else self.options.memory
        measure = "match" if self.options.match is None else "fuzzy match"
        reason = f"by {chosen}: {measure} {score:.1f}%, threshold {self._threshold:g}%"
        if score < 0:
            reason = f"by {chosen}: {self.options.memory} has no translation with these codes"
        choice = Example("link", segment.source, translation.text, reason)
        return replace(translation, examples=(choice, *translation.examples))


def _sound(segment: Segment, recalled: Translation) -> Translation:
    """A memory's translation with the segment's edge spaces. It fails if its codes are not the segment's."""
    source = segment.source

    def adapted(text: str) -> str | None:
        own = source.replace(source.strip(), text.strip(), 1)
        return None if code_damage(source, own, is_plural_form=segment.plural_form is not None) else own

    text = adapted(recalled.text)
    if text is None or recalled.error is not None:
        return Translation.failed(recalled.error or "its codes are not the source's")
    others = (replace(each, text=own) for each in recalled.alternatives if (own := adapted(each.text)))
    return replace(recalled, text=text, alternatives=tuple(others))
