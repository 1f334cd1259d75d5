"""`hybrid`'s search, guided by an engine's translation of the same input."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from typing import Any

import numpy as np

from harness.api import Alternative, Example, Pair, Segment, Tables, Translation, code_damage, nfc
from harness_plugins.language.subwords import to_keys
from harness_plugins.language.tokens import normalise, spell
from harness_plugins.systems.decoding import Decoded, Decoder, Weights
from harness_plugins.systems.fused import lead as leads
from harness_plugins.systems.fused.edits import EditCheck
from harness_plugins.systems.fused.evidence import EngineGuide, compare_with_engine, engine_guide
from harness_plugins.systems.fused.typography import restyled
from harness_plugins.systems.hybrid.decoder import HybridDecoder
from harness_plugins.systems.hybrid.guides import Guide
from harness_plugins.systems.hybrid.input_words import InputWord
from harness_plugins.systems.hybrid.options import TranslationOptions
from harness_plugins.systems.hybrid.search import Limits

_FEWEST_TO_JUDGE = 20
"""Of dev's new segments. With fewer, the lead is estimated as if there were none."""
_MOST_TO_ESTIMATE = 150
_CLEARLY = 10
"""By how many points the engine must beat stored translations for those to give way."""
_STRONG = 8.0
"""From this lead, the engine is trusted with capitals and spaces."""
_UNUSABLE = frozenset({"empty", "looping", "script", "untranslated"})
_UNJUDGED: Tables = {"quality": 45.0, "lead": None, "offset": 0.0, "recalls": True, "tuned": None}


class FusedDecoder(HybridDecoder):
    """`tables` are `hybrid`'s, and `tables["engine"]` has what dev showed. That is `hybrid`'s `quality`, and its
    `offset` from what its scores suggest; and, if the engine could translate dev, its `lead`, whether the memory's
    `recalls` are as good as its translations, and any `tuned` weights and confidence.
    """

    _engine: EngineGuide | None = None
    _lead = 0.0
    """These two are for the segment in hand."""

    def __init__(self, tables: Tables, language: str, limits: Limits, alternatives: int) -> None:
        super().__init__({"engine": _UNJUDGED, **tables}, language, limits, alternatives)
        self.built_in = Weights.built_in("fused")

    @property
    def lead(self) -> float | None:
        lead: float | None = self.tables["engine"]["lead"]
        return lead

    def adapt(self, dev: Sequence[Pair], outputs: Sequence[str | None], *, tunes: bool) -> None:
        """Judge `hybrid` on dev; and, given the engine's `outputs`, judge that and tune to it."""
        found = [(pair, *own) for pair in self.new_pairs(dev, len(dev)) if (own := self._listed(pair.source))]
        pairs, decoded = [pair for pair, _, _ in found], [each for _, _, each in found]
        if tunes:
            self._fit(found)
        else:
            self._calibrate(pairs, decoded)
        if len(pairs) < _FEWEST_TO_JUDGE:
            return
        alone = self.quality(_best(decoded), pairs)
        self._record(quality=alone, offset=alone - self._expected(pairs, decoded))
        if not any(outputs):
            return
        answers = self.plain(map(_answered, dev, outputs, strict=True))
        by_source = {answer.source: answer for answer in answers}
        engine = self.quality([normalise(by_source[pair.source].target) for pair in pairs], pairs)
        lead, tuned = engine - alone, None
        if leads.USELESS < lead < leads.SUPREME:
            fused, tuned = self._tuned(pairs, by_source, lead)
            if fused < max(alone, engine):
                lead, tuned = leads.SUPREME if engine > alone else leads.USELESS, None
        self._record(lead=lead, tuned=tuned, recalls=self._recalls_well(dev, answers))

    def _tuned(self, pairs: Sequence[Pair], answers: Mapping[str, Pair], lead: float) -> tuple[float, Tables]:
        """The quality with the built-in weights, which is a fair test; and the weights and confidence after tuning."""
        found, texts = [], list[Sequence[str]]()
        for pair in pairs:
            guide = self.guide(answers[pair.source])
            with self.guided(guide, lead):
                listed = self._listed(pair.source)
                assert listed
                texts += _best([self._vetted(pair.source, listed[1])])
            found += [(pair, *listed)] if guide else []
        with self._weighted(lead):
            self._fit(found)
            tuned = {"weights": self.tables["weights"].tolist(), "confidence": self.tables["confidence"]}
        return self.quality(texts, pairs), tuned

    def _recalls_well(self, dev: Sequence[Pair], answers: Sequence[Pair]) -> bool:
        """A memory that is out of date may be far worse than the engine even for its own sources."""
        known = [
            (pair, answer)
            for pair, answer in zip(dev, answers, strict=True)
            if self.is_exact_match(pair.source)
        ]
        if len(known) < _FEWEST_TO_JUDGE:
            return True
        pairs = [pair for pair, _ in known]
        stored = [each.text for each in self.translate(list(map(Segment.of, pairs)))]
        recalled = self.plain(map(_answered, pairs, stored, strict=True))
        ours, theirs = (
            self.quality([normalise(each.target) for each in side], self.plain(pairs))
            for side in (recalled, [answer for _, answer in known])
        )
        return ours + _CLEARLY > theirs

    def estimate(self, answers: Sequence[Pair]) -> float:
        """The lead, from the engine's translations alone, which are without markup."""
        if len(answers := self.new_pairs(answers, _MOST_TO_ESTIMATE)) < _FEWEST_TO_JUDGE:
            return leads.usual_lead(len(self.tables["example_sources"]))
        decoded = list(self.decode([answer.source for answer in answers]))
        theirs = [normalise(answer.target) if self._is_usable(answer) else [] for answer in answers]
        agreement = leads.quality(theirs, _best(decoded), self._languages)
        hybrid = self._expected(answers, decoded) + self.tables["engine"]["offset"]
        return leads.estimated_lead(agreement, hybrid)

    def is_exact_match(self, source: str) -> bool:
        return self.tables["engine"]["recalls"] and super().is_exact_match(source)

    def needs_engine(self, segment: Segment) -> bool:
        if not segment.source.strip() or (self.lead or 0) <= leads.USELESS:
            return False
        return not self._assembler.recalled([self._assembler.request(segment)])

    def fuse(
        self, segments: Sequence[Segment], outputs: Sequence[str | None], progress: Callable[[int, int], None]
    ) -> list[Translation]:
        """A segment with no usable output is translated by the memory alone."""
        given = {place: output for place, output in enumerate(outputs) if output is not None}
        answers = self.plain(_answered(segments[place], output) for place, output in given.items())
        # Only a test set always comes in the same batches. Other text must not depend on its neighbours.
        is_test = all(segment.index is not None for segment in segments)
        lead = self.estimate(answers if is_test else ()) if self.lead is None else self.lead
        made = {}
        for (place, output), answer in (
            zip(given.items(), answers, strict=True) if lead > leads.USELESS else ()
        ):
            if guide := self.guide(answer):
                with self.guided(guide, lead):
                    [found] = self.translate([segments[place]])
                made[place] = self._finished(segments[place], found, output, guide, lead)
                progress(place, len(segments))
            elif lead > 0 and self._stands_alone(segments[place], output, answer):
                made[place] = Translation(
                    output, examples=(Example("engine", answer.source, output, "kept"),)
                )
        others = iter(
            self.translate([segment for place, segment in enumerate(segments) if place not in made])
        )
        return [made.get(place) or next(others) for place in range(len(segments))]

    @contextmanager
    def guided(self, guide: EngineGuide | None, lead: float) -> Iterator[None]:
        """Every search within has this guide: those of the segment's parts, and those that mend it."""
        with self._weighted(lead) if guide else nullcontext():
            self._engine, self._lead = guide, lead
            try:
                yield
            finally:
                self._engine = None

    @contextmanager
    def _weighted(self, lead: float) -> Iterator[None]:
        own = self.tables
        chosen = own["engine"]["tuned"] or {"weights": leads.blend(self.built_in, own["weights"], lead)}
        self.tables = {**own, **chosen, "weights": np.asarray(chosen["weights"])}
        try:
            yield
        finally:
            self.tables = own

    def guide(self, answer: Pair) -> EngineGuide | None:
        """From the engine's translation of a source, both without markup."""
        keys = normalise(answer.target)
        aligned = self.aligner.align(normalise(answer.source), keys)
        if not (self._is_usable(answer) and (read := self._guide_reader.read(answer.source, keys, aligned))):
            return None
        return engine_guide(answer, read, self._memory, self.aligner.source_counts)

    def _decode(self, source: str) -> Decoded:
        """An edit that a constraint needs stands too."""
        found = super()._decode(source)
        both = self._vetted(source, found), found
        return both[self._constraint.passed(normalise(source), _best(both))[0] if self._constraint else 0]

    def _with_polarity(self, source: str, decoded: Decoded) -> Decoded:
        """The guard knows only train's ways to negate, so against a good engine it needs `qa` to agree."""
        if self._repairs:
            faults = self._checker.faults(source, spell(decoded.candidates[0].keys))
            if not any(fault.kind == "negation" for fault in faults):
                return decoded
        return super()._with_polarity(source, decoded)

    @property
    def _repairs(self) -> bool:
        return bool(self._engine) and leads.is_fluent(self._lead, self.tables["engine"]["quality"])

    def _vetted(self, source: str, decoded: Decoded) -> Decoded:
        if not self._engine or not self._repairs:
            return decoded
        engine = to_keys(self._engine.counterpart([word.key for word in self._reader.read(source)]))
        if not engine or engine == (best := decoded.candidates[0]).keys:
            return decoded
        keys = EditCheck(self.aligner, normalise(source), engine, self._lead).vetted(best.keys)
        gained = set(keys).difference(engine)
        examples = [each for each in decoded.examples if not gained.isdisjoint(normalise(each.target))]
        others = [each for each in decoded.candidates if each.keys != keys]
        return replace(
            decoded, candidates=[replace(best, keys=keys), *others][: self._alternatives], examples=examples
        )

    def _options(self, words: Sequence[InputWord]) -> TranslationOptions:
        options = super()._options(words)
        if self._engine:
            compare_with_engine(options, self._engine)
        return options

    def _guides(self, words: Sequence[InputWord]) -> list[Guide]:
        return [*super()._guides(words), *filter(None, [self._engine])]

    def _taught(self, sources: Sequence[str]) -> Iterator[Decoded]:
        """In the search, a correction's phrase may lose to a trusted engine's."""
        return Decoder._taught(self, sources) if self._engine else super()._taught(sources)

    def _is_usable(self, answer: Pair) -> bool:
        return _UNUSABLE.isdisjoint(
            fault.kind for fault in self._checker.faults(answer.source, answer.target)
        )

    def _stands_alone(self, segment: Segment, output: str, answer: Pair) -> bool:
        """Whether an output that could not be aligned, as when it is very long, will do as it is."""
        faults = self._checker.faults(segment.source, output, is_plural_form=segment.plural_form is not None)
        return not faults and self.may_recall(answer.source, answer.target)

    def _explained(self, example: Example, words: Sequence[InputWord]) -> Iterator[Example]:
        """Only what departs from the engine."""
        if not (guide := self._engine):
            yield example
        elif example.kind != "engine" and example.target not in spell(to_keys(guide.target)):
            old = spell(to_keys(guide.translation_of([word.key for word in words])))
            notes = f"in place of “{old}”" if old and example.kind != "frame" else "", example.note
            yield replace(example, note=", ".join(filter(None, notes)))

    def quality(self, texts: leads.Texts, pairs: Sequence[Pair]) -> float:
        return leads.quality(texts, [normalise(pair.target) for pair in pairs], self._languages)

    def _expected(self, pairs: Sequence[Pair], decoded: Sequence[Decoded]) -> float:
        words = sum(len(normalise(pair.source)) for pair in pairs)
        return leads.expected_quality(sum(each.candidates[0].score for each in decoded) / words)

    def _record(self, **found: Any) -> None:
        self.tables = {**self.tables, "engine": {**self.tables["engine"], **found}}

    def _finished(
        self, segment: Segment, found: Translation, output: str, guide: Guide, lead: float
    ) -> Translation:
        """In the better style, with the engine's own placing of tags if its words all stand, and explained."""
        source, is_form = segment.source, segment.plural_form is not None

        def written(text: str) -> str:
            is_same = normalise(self.plain([Pair(source, text)])[0].target) == normalise(guide.pair.target)
            for on_engine in (True, False)[not is_same :]:
                made = restyled(
                    text, output, self.aligner.target_counts, is_strong=lead >= _STRONG, on_engine=on_engine
                )
                if not code_damage(source, made, is_plural_form=is_form):
                    return made
            return text

        others = {written(each.text): each.probability for each in reversed(found.alternatives)}
        text = written(found.text)
        change = (
            "kept" if text == output else "restyled" if normalise(text) == normalise(output) else "changed"
        )
        return replace(
            found,
            text=text,
            alternatives=tuple(Alternative(*each) for each in reversed(others.items())),
            examples=(Example("engine", source, output, change), *found.examples),
        )


def _answered(asked: Pair | Segment, output: str | None) -> Pair:
    return Pair(asked.source, nfc(output or ""))


def _best(decoded: Sequence[Decoded]) -> leads.Texts:
    return [each.candidates[0].keys for each in decoded]
