"""Words whose form depends on the next one, which joining fragments gets wrong: `le objet`, `de les`, `a error`."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from harness.api import Tables, base_language
from harness_plugins.language.tokens import HYPHEN, is_word


@dataclass(frozen=True)
class _Rules:
    vowels: str = ""
    before_vowel: Mapping[str, str] = field(default_factory=dict)
    """A word, and what it becomes before a vowel."""
    contractions: Mapping[str, str] = field(default_factory=dict)


_FRENCH_ELIDED = ("le", "la", "de", "que", "ne", "se", "je", "me", "te", "jusque", "lorsque", "puisque")
_RULES = {
    "ca": _Rules("aeiouhàèéíòóú", {"el": "l'", "de": "d'"}, {"de el": "del", "a el": "al", "de els": "dels"}),
    "en": _Rules("aeiou", {"a": "an"}),
    "es": _Rules(contractions={"de el": "del", "a el": "al"}),
    "fr": _Rules(
        "aeiouàâéèêîôœ",
        {word: f"{word[:-1]}'" for word in _FRENCH_ELIDED} | {"du": "de l'", "au": "à l'"},
        {
            "de le": "du",
            "de les": "des",
            "à le": "au",
            "à les": "aux",
            "de des": "de",
            "de du": "de",
            "si il": "s' il",
            "si ils": "s' ils",
        },
    ),
    "it": _Rules(
        "aeiouàèéìòù",
        {"il": "l'", "lo": "l'", "la": "l'", "una": "un'"}
        | {
            stem + ending: f"{stem}l'" for stem in ("del", "al", "nel", "sul", "dal") for ending in ("", "la")
        },
        {"di il": "del", "di la": "della", "di i": "dei", "a il": "al", "in il": "nel", "in la": "nella"},
    ),
    "pt": _Rules(
        contractions={"de o": "do", "de a": "da", "de os": "dos", "de as": "das", "em o": "no", "em a": "na"}
    ),
}


def learn_elision(language: str, keys: Sequence[str]) -> Tables:
    """What train puts before each word, which tells its gender and whether it sounds like a vowel."""
    rules = _RULES.get(base_language(language), _Rules())
    forms = {*rules.before_vowel, *rules.before_vowel.values()}
    preceding: defaultdict[str, Counter[str]] = defaultdict(Counter)
    uncontracted = set()
    firsts = {pair.split()[0] for pair in rules.contractions}
    for place, (key, following) in enumerate(pairwise(keys)):
        if key in forms and (place == 0 or keys[place - 1] != HYPHEN):
            preceding[following][key] += 1
        if key in firsts and f"{key} {following}" in rules.contractions:
            uncontracted.add(" ".join(keys[place : place + 3]))
    return {
        "surface_language": base_language(language),
        "surface_preceding": {word: dict(counts) for word, counts in preceding.items()},
        "surface_uncontracted": sorted(uncontracted),
    }


class Elision:
    def __init__(self, tables: Tables) -> None:
        self._rules = _RULES.get(tables["surface_language"], _Rules())
        self._preceding: Mapping[str, Mapping[str, int]] = tables["surface_preceding"]
        self._uncontracted = set(tables["surface_uncontracted"])
        self._full_forms = defaultdict(list)
        for full, elided in self._rules.before_vowel.items():
            self._full_forms[elided].append(full)

    def apply(self, keys: Sequence[str], source: Collection[str]) -> list[str]:
        """The keys with each such word in its right form. One that is copied from the source is left alone."""
        mended: list[str] = []
        for key, following in pairwise([*keys, ""]):
            previous = mended[-1] if mended else ""
            is_free = key not in source and previous != HYPHEN and is_word(following)
            form = self._form(key, following) if is_free else key
            contraction = self._rules.contractions.get(f"{previous} {form}")
            if contraction and is_free and f"{previous} {form} {following}" not in self._uncontracted:
                mended.pop()
                form = self._form(contraction, following)
            mended += form.split()
        return mended

    def _form(self, key: str, following: str) -> str:
        if key not in self._rules.before_vowel and key not in self._full_forms:
            return key
        seen = self._preceding.get(following, {})
        elided = _total(seen, self._full_forms) - _total(seen, self._rules.before_vowel)
        if elided > 0 or (elided == 0 and following[0] in self._rules.vowels):
            form = self._rules.before_vowel.get(key, key)
            return key if seen.get(key, 0) > seen.get(form.split()[-1], 0) else form
        if key in self._full_forms and key not in seen and (elided < 0 or following[0] != "h"):
            return max(self._full_forms[key], key=lambda full: seen.get(full, 0))
        return key


def _total(counts: Mapping[str, int], forms: Iterable[str]) -> int:
    return sum(counts.get(form, 0) for form in forms)
