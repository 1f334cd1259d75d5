"""Repairing what goes wrong where pieces of different examples meet.

A translation gets its source's placeholders, numbers, URLs, code and lone brackets, and no others; then its
elisions and contractions are put right.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise

from harness.api import Tables, base_language, find_codes
from harness_plugins.language.surface.batch import UNLINKED, Partners, link
from harness_plugins.language.tokens import HYPHEN, QUOTE, Kind, is_code, is_protected, is_word, kind

PAIRED_MARKS = ((QUOTE, QUOTE), ("(", ")"), ("[", "]"), ("{", "}"))
_ROUND_BRACKETS = {"(": ")", "（": "）"}
_DIGITS = re.compile(r"\d+")
_SURE_TRANSLATION = 0.15
"""From this strength, a word may stand for a number or for code: `two` for `2`."""


@lru_cache(maxsize=4096)
def is_positional(key: str) -> bool:
    """Whether this placeholder takes the next argument, so that it must not pass another like it."""
    return kind(key) is Kind.PLACEHOLDER and find_codes(key)[0].takes_next_argument


def restore_protected(source: Sequence[str], keys: Sequence[str], partners: Partners) -> list[str]:
    """The keys with each invented token replaced by a lost one or dropped, and the other lost ones put back."""
    target = list(keys)
    wanted = [key for key in source if is_protected(key)]
    if wanted == [key for key in target if is_protected(key)]:
        return target
    lost, invented = _unmatched(source, target), _unmatched(target, source)
    dropped = set()
    for place in invented:
        key = target[place]
        alike = [origin for origin in lost if kind(source[origin]) is kind(key)]
        if alike:
            origin = min(alike, key=lambda at: _meaning(source[at]) != _meaning(key))
            target[place] = source[origin]
            lost.remove(origin)
        elif not any(_stands_for(key, word, partners) for word in source if not is_protected(word)):
            dropped.add(place)
    target = [key for place, key in enumerate(target) if place not in dropped]
    words = [key for key in target if not is_protected(key)]
    lost = [at for at in lost if not any(_stands_for(word, source[at], partners) for word in words)]
    in_order = filter(is_positional, wanted)
    return [next(in_order) if is_positional(key) else key for key in _insert(source, lost, target, partners)]


def _meaning(key: str) -> str:
    return find_codes(key)[0].key if is_code(key) else key


def drop_mnemonics(source: Sequence[str], keys: Sequence[str], partners: Partners) -> list[str]:
    """Without the mark of a menu's access key, as in `sa_lva`, if the source has none."""
    if any("_" in key for key in source):
        return list(keys)
    return [plain if (plain := key.replace("_", "", 1)) in partners else key for key in keys]


def match_brackets(keys: Sequence[str]) -> list[str]:
    """A round bracket closes in the width that it opened in, though the two came from different examples."""
    matched, awaited = [], []
    for key in keys:
        if key in _ROUND_BRACKETS:
            awaited.append(_ROUND_BRACKETS[key])
        matched.append(awaited.pop() if awaited and key in _ROUND_BRACKETS.values() else key)
    return matched


def drop_stray_marks(source: Sequence[str], keys: list[str], partners: Partners) -> list[str]:
    """Without a quote or bracket that came with a stored fragment, and has no mate and no source."""
    for opening, closing in (*PAIRED_MARKS, ("（", "）")):
        if excess := unpaired(keys, opening, closing) - unpaired(source, opening, closing):
            mark = opening if excess > 0 else closing
            links = link(source, keys, partners)
            strays = [
                place
                for place, key in enumerate(keys)
                if key == mark and (links[place] == UNLINKED or is_word(source[links[place]]))
            ]
            dropped = set(strays[: abs(excess)])
            keys = [key for place, key in enumerate(keys) if place not in dropped]
    return keys


def unpaired(keys: Sequence[str], opening: str, closing: str) -> int:
    """How many more marks open than close."""
    return keys.count(opening) % 2 if opening == closing else keys.count(opening) - keys.count(closing)


def _unmatched(keys: Sequence[str], others: Sequence[str]) -> list[int]:
    """Places of protected keys that `others` lacks. Numbers go by their digits, so `1,5` matches `1.5`."""
    available = Counter(others)
    unmatched = []
    for place, key in enumerate(keys):
        if available[key] > 0:
            available[key] -= 1
        elif is_protected(key):
            unmatched.append(place)
    spare = [key for key in available.elements() if kind(key) in (Kind.NUMBER, Kind.WORD)]
    digits = Counter(_DIGITS.findall(" ".join(spare)))
    missing = []
    for place in unmatched:
        needed = Counter(_DIGITS.findall(keys[place]))
        if kind(keys[place]) is Kind.NUMBER and needed <= digits:
            digits -= needed
        else:
            missing.append(place)
    return missing


def _stands_for(target_key: str, source_key: str, partners: Partners) -> bool:
    if is_code(target_key) or is_code(source_key):
        return False
    return partners.get(target_key, {}).get(source_key, 0.0) >= _SURE_TRANSLATION


def _insert(source: Sequence[str], lost: Sequence[int], target: list[str], partners: Partners) -> list[str]:
    """Put each lost token after the translation of the nearest token before it."""
    if not lost:
        return target
    after = {
        origin: place + 1 for place, origin in enumerate(link(source, target, partners)) if origin != UNLINKED
    }
    for origin in sorted(lost, reverse=True):
        place = next((after[earlier] for earlier in range(origin - 1, -1, -1) if earlier in after), 0)
        target.insert(place, source[origin])
        after = {linked: end + (end > place) for linked, end in after.items()}
    return target


# Words whose form depends on the next one, which joining fragments gets wrong: `le objet`, `de les`, `a error`.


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
        repaired: list[str] = []
        for key, following in pairwise([*keys, ""]):
            previous = repaired[-1] if repaired else ""
            is_free = key not in source and previous != HYPHEN and is_word(following)
            form = self._form(key, following) if is_free else key
            contraction = self._rules.contractions.get(f"{previous} {form}")
            if contraction and is_free and f"{previous} {form} {following}" not in self._uncontracted:
                repaired.pop()
                form = self._form(contraction, following)
            repaired += form.split()
        return repaired

    def _form(self, key: str, following: str) -> str:
        if key not in self._rules.before_vowel and key not in self._full_forms:
            return key
        seen = self._preceding.get(following, {})
        full_forms = self._rules.before_vowel
        elided = sum(
            count * ((form in self._full_forms) - (form in full_forms)) for form, count in seen.items()
        )
        if elided > 0 or (elided == 0 and following[0] in self._rules.vowels):
            form = self._rules.before_vowel.get(key, key)
            return key if seen.get(key, 0) > seen.get(form.split()[-1], 0) else form
        if key in self._full_forms and key not in seen and (elided < 0 or following[0] != "h"):
            return max(self._full_forms[key], key=lambda full: seen.get(full, 0))
        return key
