"""What `marker`, `edgar` and `hybrid` do about meaning: negation, the glossary, and how far to trust a result.

Most translations pass the checks, so the first search knows nothing of them. Only a source whose best candidate
fails is searched again, under a constraint.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property

from harness.api import Example, Host, Languages, Pair, QualityChecker, Tables, Training, Translation
from harness_plugins.language.arrays import Doubles
from harness_plugins.language.tokens import normalise, spell, tokenise
from harness_plugins.systems import confidence
from harness_plugins.systems.confidence import ConfidenceSignals, SignalReader, Signals, learn_confidence
from harness_plugins.systems.decoding import Candidate, Decoded, Decoder
from harness_plugins.systems.negation import NegationGuard, without_contractions
from harness_plugins.systems.stored import Request
from harness_plugins.systems.terminology import Terminology

type Keys = Sequence[str]
type Faults = Callable[[Keys, Keys], float]
"""How many a translation has, given the keys of its source and its own."""

_FRAGMENT_PENALTY = 40.0
"""Half of it is more than any system's cost of leaving a word untranslated."""
_SURE_PLACE, _LIKELY_PLACE = 0.5, 0.1
"""The share of a word's uses in train that follow the negator, for one to be put there first or as a last resort."""
_MOST_TO_CALIBRATE = 500
_FEWEST_TO_CALIBRATE = 40
_TRAIN_PER_CALIBRATED = 100
"""Dev has to be translated for it, which should take a small share of the time that training does."""


@dataclass(frozen=True)
class Constraint:
    """What a search must avoid."""

    of_candidate: Faults
    of_fragment: Faults | None = None

    def penalty(self, source: Keys, target: Keys) -> float:
        """To add to the score of a fragment."""
        return -_FRAGMENT_PENALTY * self.of_fragment(source, target) if self.of_fragment else 0.0

    def passed(self, source: Keys, candidates: Iterable[Keys]) -> list[int]:
        """The ranks of those with the fewest faults."""
        faults = [self.of_candidate(source, keys) for keys in candidates]
        return [rank for rank, count in enumerate(faults) if count == min(faults)]


def learn_checks(training: Training, host: Host, system: str) -> Tables:
    return {
        **host.shared(learn_confidence),
        "languages": [training.languages.source, training.languages.target],
        "confidence": confidence.built_in_coefficients(system),
    }


class CheckedDecoder(Decoder):
    """`tables` also holds those of `learn_checks` and `learn_negation`.

    A subclass's `decode` heeds `_constraint`, if there is one.
    """

    _constraint: Constraint | None = None
    _terminology: Terminology | None = None

    @cached_property
    def _languages(self) -> Languages:
        return Languages(*self.tables["languages"])

    @cached_property
    def _negation(self) -> NegationGuard:
        return NegationGuard(self.tables)

    @cached_property
    def _signals(self) -> SignalReader:
        return SignalReader(self.tables)

    @cached_property
    def _checker(self) -> QualityChecker:
        return QualityChecker(self._languages)

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        self._terminology = Terminology(terms, self._languages, self.tables) if terms else None

    def may_recall(self, source: str, stored: str) -> bool:
        if not self._terminology:
            return True
        [pair] = self.plain([Pair(source, stored)])
        return not self._terminology.faults(normalise(pair.source), normalise(pair.target))

    def calibrate(self, dev: Sequence[Pair]) -> None:
        """Fit the confidence to an even sample of dev."""
        most = max(len(self.tables["sentences"]) // _TRAIN_PER_CALIBRATED, _FEWEST_TO_CALIBRATE)
        pairs = self.new_pairs(dev, min(most, _MOST_TO_CALIBRATE))
        self._calibrate(pairs, list(self.decode([pair.source for pair in pairs])))

    def new_pairs(self, pairs: Sequence[Pair], most: int) -> list[Pair]:
        """An even sample of those that have no stored translation, without their markup."""
        new = [
            pair for pair in self.plain(pairs) if pair.source.strip() and not self.is_exact_match(pair.source)
        ]
        return [new[place * len(new) // most] for place in range(most)] if len(new) > most else new

    def observe(self, pairs: Sequence[Pair], decoded: Sequence[Decoded]) -> tuple[list[Signals], Doubles]:
        """The signals and the chrF of each pair's best candidate."""
        sources = [pair.source for pair in pairs]
        texts = self._surface.render_all(sources, [[one.candidates[0].keys] for one in decoded])
        references = [pair.references for pair in pairs]
        scores = confidence.chrf_scores([text for [text] in texts], references, self._languages)
        return list(map(self._signals_of, sources, decoded, strict=True)), scores

    def _calibrate(self, pairs: Sequence[Pair], decoded: Sequence[Decoded]) -> None:
        if pairs:
            fitted = confidence.calibrate(self.tables["confidence"], *self.observe(pairs, decoded))
            self.tables = {**self.tables, "confidence": fitted}

    def _signals_of(self, source: str, decoded: Decoded) -> Signals:
        best = decoded.candidates[0].score
        odds = [math.exp(candidate.score - best) for candidate in decoded.candidates]
        keys = [candidate.keys for candidate in decoded.candidates]
        return self._signals.read(ConfidenceSignals(tokenise(source), keys, odds, best))

    def _render(self, sources: Sequence[str], decoded: Sequence[Decoded]) -> list[Translation]:
        mended = list(map(self._mended, sources, decoded, strict=True))
        return list(map(self._rated, sources, decoded, super()._render(sources, mended), strict=True))

    def _mended(self, source: str, first: Decoded) -> Decoded:
        decoded = self._with_polarity(source, first)
        return self._with_terms(source, decoded, self._terminology) if self._terminology else decoded

    def _with_polarity(self, source: str, decoded: Decoded) -> Decoded:
        keys, guard = normalise(source), self._negation
        faults = [guard.changes(keys, candidate.keys) for candidate in decoded.candidates]
        if faults[0]:
            best, fewest = decoded, faults[0]
            for again in self._attempts(source, decoded, has_sound=not min(faults)):
                if not (left := guard.changes(keys, again.candidates[0].keys)):
                    return again
                if left < fewest:
                    best, fewest = again, left
            if best is not decoded:
                return best
        kept = [each for each, count in zip(decoded.candidates, faults, strict=True) if count <= faults[0]]
        return replace(decoded, candidates=kept) if len(kept) < len(faults) else decoded

    def _attempts(self, source: str, decoded: Decoded, has_sound: bool) -> Iterator[Decoded]:
        """At the source's polarity, the most promising first."""
        keys, guard, best = normalise(source), self._negation, decoded.candidates[0].keys
        is_lost = guard.lost(keys, best)
        edited, share = guard.negated(keys, best) if is_lost else (guard.target.without_particles(best), 0.0)
        if share >= _SURE_PLACE:
            yield _edited(decoded, edited)
        if not has_sound and (spelt_out := without_contractions(source)) != source:
            yield self._with_polarity(spelt_out, self._decode_under(None, spelt_out))
        # Fragments are judged only if need be: in German, "open" may rightly bring the "nicht" of "cannot".
        of_fragment = None if has_sound else guard.lost if is_lost else guard.added
        again = self._decode_under(Constraint(guard.changes, of_fragment), source)
        # Putting in or taking out a "not" is better than leaving another word untranslated.
        if set(again.candidates[0].keys).isdisjoint(set(keys).difference(best)):
            yield again
        if edited and (share >= _LIKELY_PLACE or not is_lost):
            yield _edited(decoded, edited)
        yield again

    def _with_terms(self, source: str, decoded: Decoded, terminology: Terminology) -> Decoded:
        tokens = tokenise(source)
        if not terminology.has_terms(tokens.keys):
            return decoded

        def faults(_: Keys, keys: Keys) -> float:
            return self._negation.changes(tokens.keys, keys) + terminology.faults(tokens.keys, keys)

        stored = self._assembler.stored.translation(Request(source)) if self.is_exact_match(source) else None
        if stored:
            candidates = [
                Candidate(normalise(each.text), math.log(each.probability)) for each in stored.alternatives
            ]
            decoded = Decoded(candidates, examples=stored.examples)
        counts = [faults((), candidate.keys) for candidate in decoded.candidates]
        if counts[0] and not min(counts) and not stored:
            decoded = self._with_polarity(source, self._decode_under(Constraint(faults), source))
            counts = [faults((), candidate.keys) for candidate in decoded.candidates]
        if right := [each for each, count in zip(decoded.candidates, counts, strict=True) if not count]:
            cased = [replace(each, keys=terminology.cased(tokens, each.keys)) for each in right]
            return replace(decoded, candidates=cased)
        keys, notes = terminology.enforce(tokens, decoded.candidates[0].keys, self._candidates_for)
        return replace(decoded, candidates=[Candidate(keys, 0.0)], examples=[*decoded.examples, *notes])

    def _candidates_for(self, source: str) -> list[Keys]:
        return [
            each.keys for each in self._with_polarity(source, self._decode_under(None, source)).candidates
        ]

    def _decode_under(self, constraint: Constraint | None, source: str) -> Decoded:
        constrained = copy(self)
        constrained._constraint = constraint
        [decoded] = constrained._taught([source])
        return decoded

    def _rated(self, source: str, first: Decoded, translation: Translation) -> Translation:
        """The signals are those of the first search, since a constraint only hides the doubt."""
        if not source.strip():
            return translation
        faults = {fault.kind for fault in self._checker.faults(source, translation.text)}
        keys, written = normalise(source), normalise(translation.text)
        if self._negation.changes(keys, written):
            faults.add("negation")
        if self._terminology and self._terminology.faults(keys, written):
            faults.add("term")
        certain = self._signals.chance_of_copy(keys) if keys == written and "term" not in faults else 0.0
        signals = self._signals_of(source, first)
        estimate = confidence.estimate(self.tables["confidence"], signals, len(faults), certain)
        return replace(translation, confidence=estimate)


def _edited(decoded: Decoded, keys: Keys) -> Decoded:
    old = decoded.candidates[0].keys
    if added := Counter(keys) - Counter(old):
        note = Example("negation", "", spell(added), "put in")
    else:
        note = Example("negation", "", spell(key for key in old if key not in keys), "left out")
    return replace(decoded, candidates=[Candidate(keys, 0.0)], examples=[*decoded.examples, note])
