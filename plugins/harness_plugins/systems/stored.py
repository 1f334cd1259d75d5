"""Stored translations: which of a source's to give, and how one serves a source that differs only in its codes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from harness.api import (
    Alternative,
    Example,
    Host,
    Pair,
    Tables,
    Training,
    Translation,
    by_message,
    category_of_form,
    code_damage,
    find_codes,
    ranked_translations,
    with_codes_of,
)
from harness_plugins.language.markup import COUNT, Stripper, learn_plain, plain_pairs

_MOST_ALIKE = 4
"""Of the sources with one shape, the latest few are tried."""
_ALIKE_CONFIDENCE = 0.95
_COUNTED = re.compile(r"(%[\w$'()]*[a-z\d]|\{\w*\})((?: [^\W\d_]+){1,3})")
"""A placeholder, and the words that may agree with it."""


class Request(NamedTuple):
    text: str
    context: str | None = None
    category: str | None = None
    """The plural category that the translation is for."""

    def admits(self, translation: str) -> bool:
        """A plural form may drop the number, but for the general branch of an ICU message."""
        is_general = self.category == "other" and COUNT in self.text
        return not code_damage(self.text, translation, is_plural_form=bool(self.category) and not is_general)


def learn_stored(training: Training, host: Host) -> Tables:
    """A shared learner. `sentences` has train's sources as they are; `variants` has them with markup taken off."""
    language, pairs = training.languages.target, training.train
    learnt = host.shared(learn_plain)
    stripper, plain = Stripper(learnt["words"]), plain_pairs(training, host)
    variants = [
        variant
        for place, _, _ in learnt["changed"]
        for variant in _variants(pairs[place], plain[place], stripper)
    ]
    sentences, others = ranked_translations(pairs), ranked_translations(pair for pair, _ in variants)
    shapes = defaultdict(list)
    for source in (*others, *sentences):
        if (own := shape(source)) != source:
            shapes[own].append(source)

    def category(pair: Pair) -> str | None:
        return (
            None
            if pair.plural_form is None
            else category_of_form(pair.plural_form, pair.plural_rule, language)
        )

    labelled = [(pair, own or category(pair)) for pair, own in variants]
    labelled += [
        (pair, category(pair))
        for pair in pairs
        if pair.plural_form is not None or len(sentences[pair.source]) > 1
    ]
    messages = [[(pair.target, category(pair)) for pair in own] for own in by_message(plain) if own[1:]]
    messages += [own for place, _, _ in learnt["changed"] for own in _branch_sets(pairs[place].target)]
    rules = Counter(pair.plural_rule for pair in pairs if pair.plural_form is not None)
    return {
        "sentences": sentences,
        "stored_variants": others,
        "stored_shapes": {own: sources[::-1][:_MOST_ALIKE] for own, sources in shapes.items()},
        "stored_readings": _readings(labelled),
        "stored_inflections": _inflections(messages),
        "stored_rule": max(rules, key=rules.__getitem__, default=None),
        "stored_words": learnt["words"],
    }


def _variants(pair: Pair, plain: Pair, stripper: Stripper) -> Iterator[tuple[Pair, str | None]]:
    """The pair as it would be asked for at each step of taking a message apart, with a branch's category."""
    sources, targets = (_branch_sets(side) for side in (pair.source, pair.target))
    if len(sources) == len(targets) == 1:
        texts = {selector: text for text, selector in sources[0]}
        for target, selector in targets[0]:
            if source := texts.get(selector, texts.get("other")):
                yield replace(pair, source=source, target=target), selector
    source, target = stripper.without_keys(pair.source, pair.target)
    if source not in (pair.source, plain.source):
        yield replace(pair, source=source, target=target), None
    if plain.source != pair.source and plain.source and plain.target:
        yield plain, "other" if sources else None


def _branch_sets(text: str) -> list[list[tuple[str, str | None]]]:
    """For each plural message in the text, its branches with their selectors."""
    return [
        [
            (code.text[start:end].strip().replace("#", COUNT), selector)
            for selector, start, end in code.branches
        ]
        for code in (find_codes(text) if "plural" in text else ())
        if code.is_plural
    ]


def _label(source: str, context: str | None, category: str | None) -> str:
    return f"{source}\0{context or ''}\0{category or ''}"


def _readings(labelled: Iterable[tuple[Pair, str | None]]) -> dict[str, list[tuple[str, int]]]:
    """Translations by source, context and category; `*` is any. Only where one of the last two is ever given."""
    labelled = list(labelled)
    sources = {pair.source for pair, category in labelled if pair.context or category}
    return ranked_translations(
        Pair(_label(pair.source, *labels), pair.target, date=pair.date)
        for pair, category in labelled
        if pair.source in sources
        for labels in ((pair.context, category), ("*", category), (pair.context, "*"))
    )


def _inflections(messages: Iterable[Sequence[tuple[str, str | None]]]) -> dict[str, dict[str, str]]:
    """For each plural category, the form that a word takes after the number, whichever form it has now."""
    counts: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for message in messages:
        counted = [
            (category, found[2].split())
            for text, category in message
            if category and (found := _COUNTED.search(text))
        ]
        for category, words in counted:
            for _, others in counted:
                for word, other in zip(words, others, strict=False):
                    if word[:2] == other[:2]:
                        counts[category, other][word] += 1
    forms: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for (category, other), own in counts.items():
        forms[category][other] = own.most_common(1)[0][0]
    return dict(forms)


@lru_cache(maxsize=1024)
def shape(text: str) -> str:
    """The same for texts that differ only in their codes."""
    for code in reversed(find_codes(text)):
        if code.kind != "entity" and code.text != "%%" and not code.branches:
            text = f"{text[: code.start]}\0{code.role[0]}{text[code.end :]}"
    return text


class StoredTranslations:
    """`tables` has `sentences`, and perhaps the rest of `learn_stored`."""

    def __init__(self, tables: Tables, alternatives: int) -> None:
        self._sentences, self._alternatives = tables["sentences"], alternatives
        self._variants, self._shapes, self._readings, self._inflections = (
            tables.get(f"stored_{name}", {}) for name in ("variants", "shapes", "readings", "inflections")
        )
        self._rule, self._language = tables.get("stored_rule"), tables["surface_language"]
        self.correct(())

    def __contains__(self, source: str) -> bool:
        is_stored = source in self._sentences or source in self._variants or shape(source) in self._shapes
        return is_stored or shape(source) in self._corrected

    def prefers(self, pair: Pair) -> bool:
        """Whether train would give just this translation, in its context and plural form."""
        ranked, _ = self._ranked(
            pair.source, Request(pair.source, pair.context, self.category(pair.plural_form))
        )
        return bool(ranked) and ranked[0][0] == pair.target

    def correct(self, corrections: Iterable[Pair]) -> None:
        """These come first for the sources that have their shapes, so that what they supersede is not recalled."""
        self._corrected = defaultdict[str, list[Pair]](list)
        for pair in corrections:
            self._corrected[shape(pair.source)].append(pair)

    def category(self, plural_form: int | None) -> str | None:
        """By the rule that most of train has."""
        return None if plural_form is None else category_of_form(plural_form, self._rule, self._language)

    def translation(self, request: Request) -> Translation | None:
        """None if no stored translation would be sound."""
        alike = dict.fromkeys([request.text, *self._shapes.get(shape(request.text), ())])
        found = [(source, *self._ranked(source, request)) for source in alike]
        corrected = [
            (pair.source, [(pair.target, 1)], True)
            for pair in reversed(self._corrected.get(shape(request.text), ()))
            if self.category(pair.plural_form) == request.category
            if request.text not in self._sentences or pair.source == request.text
            if pair.context == request.context
            or not any(ranked for _, ranked, _ in found)
            or not pair.context
        ]
        # A plural form of the right category is worth more than the very codes.
        for source, ranked, has_category in sorted([*corrected, *found], key=lambda each: not each[2]):
            counts = Counter[str]()
            for target, count in ranked:
                text = target if source == request.text else with_codes_of(request.text, source, target)
                if text and request.admits(text):
                    counts[text if has_category else self.inflected(text, request.category)] += count
            if counts:
                return self._described(source, counts, source == request.text)
        return None

    def _ranked(self, source: str, request: Request) -> tuple[Sequence[tuple[str, int]], bool]:
        """The translations that suit the request best, and whether they are of its category."""
        context, category = request.context, request.category
        for labels in ((context, category), ("*", category), (context, "*")):
            if ranked := self._readings.get(_label(source, *labels)):
                return ranked, labels[1] != "*" or category is None
        return self._sentences.get(source) or self._variants.get(source, ()), category is None

    def _described(self, source: str, counts: Counter[str], is_exact: bool) -> Translation:
        total, (text, count) = counts.total(), next(iter(counts.items()))
        alternatives = [Alternative(other, times / total) for other, times in counts.items()]
        example = Example(
            "sentence", source, text, f"{count} of {total}" + ", with other codes" * (not is_exact)
        )
        confidence = 1.0 if is_exact else _ALIKE_CONFIDENCE
        return Translation(text, confidence, 1.0, tuple(alternatives[: self._alternatives]), (example,))

    def inflected(self, text: str, category: str | None) -> str:
        """With the words after the number in the form that train's plural messages have for the category."""
        forms = self._inflections.get(category)
        if not forms:
            return text

        def agreeing(found: re.Match[str]) -> str:
            words = found[2].split()
            known = next((place for place, word in enumerate(words) if word not in forms), len(words))
            return " ".join([found[1], *map(forms.__getitem__, words[:known]), *words[known:]])

        return _COUNTED.sub(agreeing, text, 1)
