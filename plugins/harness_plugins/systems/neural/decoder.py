"""From a source to its translation: `hybrid` drafts, the model writes, and the checks choose."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import accumulate, batched, islice

from harness.api import (
    Alternative,
    Example,
    Pair,
    Tables,
    Translation,
    code_damage,
    is_unspaced,
    without_codes,
)
from harness_plugins.language.tokens import normalise, tokenise
from harness_plugins.systems.decoding import MOST_ALTERNATIVES, Candidate, Decoded, split_long
from harness_plugins.systems.hybrid.decoder import HybridDecoder
from harness_plugins.systems.hybrid.search import Limits
from harness_plugins.systems.neural.writer import Writer, Written

DRAFTS = 20
_LIMITS = Limits(beam=30, window=12)
_LONGEST = 80
"""A source of more words and marks is translated in parts. Models leave out much of a long one."""
_NEW_PARAGRAPH = re.compile(r"(?<=[.!?:。！？])( *\n\s*+)(?=\S)")
_SHORT = 3
_MOST_TO_TUNE = 200
_MOST_TO_CALIBRATE = 40
_SOURCES_AT_ONCE = 256


class NeuralDecoder(HybridDecoder):
    def __init__(self, tables: Tables, language: str, writer: Writer) -> None:
        super().__init__(tables, language, _LIMITS, DRAFTS)
        self.writer = writer

    @cached_property
    def memory(self) -> list[Pair]:
        """Train's distinct pairs, without their markup."""
        return self.plain(
            map(Pair, self.tables["example_sources"], self.tables["example_targets"], strict=True)
        )

    def tuning_pairs(self, dev: Sequence[Pair]) -> list[Pair]:
        return self.new_pairs(
            [pair for pair in dev if len(normalise(pair.source)) <= _LONGEST], _MOST_TO_TUNE
        )

    def tune_writer(self, dev: Sequence[Pair]) -> None:
        """Fit the weights of the guidance, and then the confidence."""
        pairs = self.tuning_pairs(dev)
        sources = [pair.source for pair in pairs]
        decoded = list(self.decode(sources))
        self.writer.tune(pairs, super()._render(sources, decoded))
        few = slice(None, None, 1 + len(pairs) // _MOST_TO_CALIBRATE)
        made = self._render(sources[few], decoded[few])
        self._calibrate(pairs[few], list(map(_led_by, made, decoded[few], strict=True)))

    def learn(self, corrections: Sequence[Pair]) -> None:
        super().learn(corrections)
        self.writer.learn(self.plain(corrections))

    def _generate(self, sources: Sequence[str]) -> list[Translation]:
        wholes = list(map(_parts, sources))
        texts = [text for parts in wholes for _, text in parts]
        generate = super()._generate
        made = (each for chunk in batched(texts, _SOURCES_AT_ONCE, strict=False) for each in generate(chunk))
        return [self._joined([gap for gap, _ in parts], list(islice(made, len(parts)))) for parts in wholes]

    def _joined(self, gaps: Sequence[str], parts: Sequence[Translation]) -> Translation:
        if len(parts) == 1:
            return parts[0]
        space = "" if is_unspaced(self._languages.target) else " "
        gaps = [gaps[0], *(gap if gap.strip(" ") else space for gap in gaps[1:])]
        text = "".join(gap + part.text for gap, part in zip(gaps, parts, strict=True))
        confidence = min(part.confidence or 0.0 for part in parts)
        examples = tuple(each for part in parts for each in part.examples)
        return Translation(text, confidence, None, (Alternative(text, 1.0),), examples)

    def _render(self, sources: Sequence[str], decoded: Sequence[Decoded]) -> list[Translation]:
        drafts = super()._render(sources, decoded)
        written = self.writer.write(sources, drafts)
        return list(map(self._chosen, sources, decoded, drafts, written, strict=True))

    def _chosen(self, source: str, decoded: Decoded, draft: Translation, written: Written) -> Translation:
        """The model's best that is as sound as `hybrid`'s, and failing that `hybrid`'s."""
        faults = {text: self._faults(source, text) for text in written.scores}
        fewest = min([*faults.values(), self._faults(source, draft.text)])
        if not (sound := [text for text, count in faults.items() if count == fewest]):
            note = Example("fallback", source, draft.text, "by hybrid, as the model gave nothing as sound")
            if source.strip():
                draft = replace(draft, examples=(note, *draft.examples))
            return replace(draft, alternatives=_alternatives(dict(_scores_of(draft))))
        # The guard also counts words such as "unlink". That is reason to prefer one of these, but not the draft.
        sound.sort(key=lambda text: self._negation.changes(normalise(source), normalise(text)))
        if terminology := self._terminology:
            right = [text for text in sound if not terminology.faults(normalise(source), normalise(text))]
            sound = right or sound[:1]
        text, notes = self._mended_text(source, sound[0])
        notes += [Example("left out", piece, "", "hybrid lacks it too") for piece in self._lost(source, text)]
        scores = {each: written.scores[each] for each in sound} if text == sound[0] else {text: 0.0}
        # The model may know any word, so there is no telling how much of the source it covers.
        made = Translation(text, None, None, _alternatives(scores), (*notes, *written.examples))
        return self._rated(source, _led_by(made, decoded), made)

    def _faults(self, source: str, text: str) -> tuple[int, ...]:
        """The gravest first."""
        kinds = Counter(fault.kind for fault in self._checker.faults(source, text))
        return (
            len(code_damage(source, text)) + kinds["empty"],
            len(self._lost(source, text)),
            kinds["negation"],
            kinds["number"] + kinds["looping"] + kinds["truncated"],
        )

    def _lost(self, source: str, text: str) -> list[str]:
        """What the model cannot spell, and the text lacks. Codes and line breaks have their own check."""
        # A backtick outside a code is an opening quote, for which each language has its own.
        bare = without_codes(source).replace("`", " ")
        pieces = filter(str.strip, self.writer.spelling.masks(bare))
        return [piece for piece in pieces if text.count(piece) < bare.count(piece)]

    def _written_for(self, source: str) -> list[Sequence[str]]:
        """The keys of the model's translations of a term, or of a source with placeholders for its terms."""
        [written] = self.writer.write([source], super()._render([source], list(self.decode([source]))))
        sound = [normalise(text) for text in written.scores if not code_damage(source, text)]
        return [*sound, *self._candidates_for(source)]

    def _mended_text(self, source: str, text: str) -> tuple[str, list[Example]]:
        """With the phrases of any corrections, and the glossary's terms. Mostly it is the same text."""
        tokens, notes = tokenise(source), list[Example]()
        keys = first = self.aligner.as_written(tokens.keys, tokenise(text))
        if self._lessons:
            keys, notes = self._lessons.apply(tokens.keys, keys)
            keys = _with_own_grammar(first, keys)
        if (terminology := self._terminology) and terminology.has_terms(tokens.keys):
            plain = normalise(" ".join(keys)) if notes else normalise(text)
            if terminology.faults(tokens.keys, plain):
                keys, changes = terminology.enforce(tokens, plain, self._written_for)
                notes += changes
            elif not notes and (cased := terminology.cased(tokens, plain)) != plain:
                return _recased(text, plain, cased), notes
        return (text, []) if keys == first else (self._surface.render_all([source], [[keys]])[0][0], notes)


def _with_own_grammar(own: Sequence[str], taught: Sequence[str]) -> list[str]:
    """Where a correction would change only short words, the model's stay: they agree with the rest of its sentence."""
    keys: list[str] = []
    for _, start, end, first, last in SequenceMatcher(None, own, taught, autojunk=False).get_opcodes():
        old, new = own[start:end], taught[first:last]
        is_slight = len(old) == len(new) == 1 and all(
            key.isascii() and len(key) <= _SHORT for key in (*old, *new)
        )
        keys += old if is_slight else new
    return keys


def _recased(text: str, keys: Sequence[str], cased: Sequence[str]) -> str:
    tokens = tokenise(text)
    words = (word if own == key else own for word, key, own in zip(tokens.words, keys, cased, strict=True))
    return "".join(map(str.__add__, tokens.gaps, [*words, ""], strict=True))


def _parts(source: str) -> list[tuple[str, str]]:
    """Each with the white space before it."""
    if _NEW_PARAGRAPH.search(source):
        lines = _NEW_PARAGRAPH.split(source)
        return [
            (own if place else gap + own, text)
            for gap, line in zip(["", *lines[1::2]], lines[::2], strict=True)
            for place, (own, text) in enumerate(_parts(line))
        ]
    tokens = tokenise(source)
    if len(tokens.keys) <= _LONGEST:
        return [("", source)]
    pieces = list(map(str.__add__, tokens.gaps, tokens.words, strict=False))
    return [
        (tokens.gaps[span.start], "".join(pieces[span]).lstrip())
        for span in split_long(tokens.keys, _LONGEST)
    ]


def _led_by(made: Translation, decoded: Decoded) -> Decoded:
    """For the confidence, whose signal of consensus then says how far the two systems agree."""
    first = Candidate(normalise(made.text), decoded.candidates[0].score)
    return Decoded([first, *decoded.candidates[: MOST_ALTERNATIVES - 1]])


def _scores_of(draft: Translation) -> Iterator[tuple[str, float]]:
    return ((each.text, math.log(max(each.probability, 1e-30))) for each in draft.alternatives)


def _alternatives(scores: dict[str, float]) -> tuple[Alternative, ...]:
    best = dict(islice(scores.items(), MOST_ALTERNATIVES))
    # One that the checks have put first is at least as likely as those that they passed over.
    # Rounding hides the last digits, which depend on the batch.
    first = next(iter(best.values()))
    odds = [math.exp(round(score - first, 1)) for score in accumulate(best.values(), min)]
    return tuple(Alternative(text, own / sum(odds)) for text, own in zip(best, odds, strict=True))
