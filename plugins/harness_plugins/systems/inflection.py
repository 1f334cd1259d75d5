"""Fitting a phrase into a translation in place of another: its form, and those of the words beside it.

The evidence is train's target side. A form is likelier beside a word if train has them together, or has the word
beside others with the same ending.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache

import numpy as np
from rapidfuzz.distance import Postfix, Prefix

from harness.api import Languages, Tables, base_language
from harness_plugins.language.arrays import Places, factorise
from harness_plugins.language.bitext import END, BitextSide
from harness_plugins.language.lexemes import is_known, lemma
from harness_plugins.metrics.phrases import Phrase

_ENDING = 2
_FORM_DOUBT, _ENDING_DOUBT = 3.0, 20.0
"""How many sightings of a form it takes to weigh as much as its ending, and of that as much as chance."""
_FREQUENCY_WEIGHT = 0.5
_SAME_ENDING_WEIGHT = 1.5
_SAME_SOURCE_FORM_WEIGHT = 2.5
_AS_TYPED_WEIGHT = 1.0
_PARTICLES = (("을", "를"), ("이", "가"), ("은", "는"), ("과", "와"), ("으로", "로"))
"""Korean's, after a consonant and after a vowel."""
_FINALS, _FINAL_L = 28, 8


class PhraseFitter:
    """`tables` holds those of `learn_confidence` and `learn_surface`. `is_form` takes a word and a listed one."""

    def __init__(self, tables: Tables, languages: Languages, is_form: Callable[[str, str], bool]) -> None:
        self._languages, self._is_form, self._partners = languages, is_form, tables["surface_partners"]
        side = BitextSide(tables, "confidence_target")
        self._words, self._ids = side.words, side.ids
        self._text = np.insert(side.tokens, side.starts, END)
        self._counts = np.bincount(self._text, minlength=len(self._words))
        self._endings, endings = factorise(word[-_ENDING:] for word in self._words)
        self._text_endings = endings[self._text]
        self._by_initial = defaultdict(list)
        for word in filter(str.isalpha, self._words):
            self._by_initial[word[0]].append(word)
        self._forms, self._sightings = cache(self._word_forms), cache(self._phrase_forms)
        self._beside_ending = cache(self._neighbours_of_ending)

    def fit(self, keys: Sequence[str], span: range, phrases: Sequence[Phrase], source: str) -> list[str]:
        """The keys with a form of one of the phrases for the span. `source` is the source term's last word."""
        old = keys[span.start : span.stop]
        before, after = list(keys[: span.start]), list(keys[span.stop :])
        forms = {form: places for phrase in phrases for form, places in self._sightings(phrase).items()}
        for phrase in phrases[::-1] if old else ():
            if base_language(self._languages.target) == "ko":
                forms = {(*phrase[:-1], self._with_particle(phrase[-1], old[-1], source)): np.zeros(0, int)}
            elif len(phrase) == len(old):
                forms.setdefault(tuple(map(self._by_analogy, phrase, old, strict=True)), np.zeros(0, int))
        beside = self._ids.get(before[-1], 0) if before else END, self._ids.get(after[0], 0) if after else END

        def merit(form: Phrase) -> float:
            likeness = min(Postfix.similarity(form[0], old[0]), _ENDING) if old else 0
            return (
                self._likelihood(form, forms[form], beside)
                + _SAME_ENDING_WEIGHT * likeness
                + _SAME_SOURCE_FORM_WEIGHT * self._agrees_with(form, source)
                + _AS_TYPED_WEIGHT * (form == phrases[0])
            )

        best = max(forms, key=merit)
        before[-1:] = [self._agreeing(word, forms[best] - 1) for word in before[-1:]]
        after[:1] = [self._agreeing(word, forms[best] + len(best)) for word in after[:1]]
        return [*before, *best, *after]

    def _word_forms(self, word: str) -> list[int]:
        others = self._by_initial[word[0]] if word.isalpha() else ()
        return [
            self._ids[form] for form in (word, *others) if form in self._ids and self._is_form(form, word)
        ]

    def _phrase_forms(self, phrase: Phrase) -> dict[Phrase, Places]:
        """Itself, and the forms that train has of the whole; each with where it starts in the text."""
        places = np.flatnonzero(np.isin(self._text, self._forms(phrase[0])))
        for offset, word in enumerate(phrase[1:], 1):
            places = places[np.isin(self._text[places + offset], self._forms(word))]
        found: dict[Phrase, list[int]] = {phrase: []}
        for place in places.tolist():
            form = tuple(self._words[token] for token in self._text[place : place + len(phrase)])
            found.setdefault(form, []).append(place)
        return {form: np.array(own, int) for form, own in found.items()}

    def _by_analogy(self, word: str, old: str) -> str:
        """With the ending of the word that it replaces, if the language's dictionary has that form."""
        language = self._languages.target
        base = lemma(old, language)
        stem = Prefix.similarity(old, base)
        form = lemma(word, language).removesuffix(base[stem:]) + old[stem:]
        return form if old != base and is_known(form, language) and self._is_form(form, word) else word

    def _with_particle(self, word: str, old: str, source: str) -> str:
        """With what follows the stem in the Korean word that it replaces."""
        cuts = (cut for cut in range(1, len(old)) if source in self._partners.get(old[:cut], ()))
        ending, final = old[next(cuts, len(old)) :], (ord(word[-1]) - ord("가")) % _FINALS
        for closed, opened in _PARTICLES if "가" <= word[-1] <= "힣" else ():
            if ending in (closed, opened):
                return word + (closed if final and not (final == _FINAL_L and opened == "로") else opened)
        return word + ending

    def _likelihood(self, form: Phrase, places: Places, beside: tuple[int, int]) -> float:
        total = _FREQUENCY_WEIGHT * math.log(len(places) + 0.5)
        for neighbour, offset, word in zip(beside, (-1, len(form)), (form[0], form[-1]), strict=True):
            alike = self._beside_ending(word[-_ENDING:], min(offset, 1))
            chance = (self._counts[neighbour] + 1) / len(self._text)
            expected = (alike[neighbour] + _ENDING_DOUBT * chance) / (alike.total() + _ENDING_DOUBT)
            met = np.count_nonzero(self._text[places + offset] == neighbour)
            total += math.log((met + _FORM_DOUBT * expected) / (len(places) + _FORM_DOUBT))
        return total

    def _neighbours_of_ending(self, ending: str, offset: int) -> Counter[int]:
        if ending not in self._endings:
            return Counter()
        places = np.flatnonzero(self._text_endings == self._endings.index(ending))
        return Counter(self._text.take(places + offset, mode="clip").tolist())

    def _agrees_with(self, form: Phrase, source: str) -> float:
        """The share of its use in train that is for source words inflected like this one: plural for plural."""
        strengths = [
            (self._inflection(partner) == self._inflection(source), strength)
            for word in form
            for partner, strength in self._partners.get(word, {}).items()
        ]
        doubt = 0.05
        return (sum(strength for same, strength in strengths if same) + doubt / 2) / (
            sum(strength for _, strength in strengths) + doubt
        )

    def _inflection(self, word: str) -> str:
        return "" if lemma(word, self._languages.source) == word else word[-1]

    def _agreeing(self, word: str, places: Places) -> str:
        """The form of a neighbour that train has at these places, unless it has this one there too."""
        forms = self._forms(word)
        seen = Counter(token for token in self._text[places].tolist() if token in forms)
        return self._words[seen.most_common(1)[0][0]] if seen and self._ids.get(word) not in seen else word
