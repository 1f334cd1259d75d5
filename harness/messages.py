"""Taking a message apart into plain texts to translate, and putting their translations together again.

What is taken off is what no engine can be trusted with: edge spaces, the skeleton of ICU, the access key, and for
an engine that knows no markup, the codes themselves.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count

lazy from babel import Locale, UnknownLocaleError

from harness.codes import Code, code_damage, find_codes, split_edges, without_codes
from harness.formats.plurals import DEFAULT_RULE, numbers_taking
from harness.languages import base_language

type KeyTest = Callable[[str, str], bool]
"""Whether a mark is an access key, given the letters before and after it."""

_CATEGORIES = ("zero", "one", "two", "few", "many", "other")
_ONE = re.compile(r"(?i)(?<!\S)(?:one|1)(?= \w)|^an?(?= \w+$)")
"""The count in a singular branch, written out."""
_ACCESS_KEY = re.compile(r"(?<![\w&_~])(\w*?)([&_~])([^\W_]+)(?![\w&_~])")
_APPENDED_KEY = re.compile(r" ?\(([&_~])(\w)\)")
_MASK = re.compile(r"(?P<before> ?)\{ *(?P<end>/?) *(?P<number>\d+) *\}(?P<after> ?)")


@dataclass(frozen=True, slots=True)
class Piece:
    """Text with no ICU message, access key or edge spaces."""

    text: str
    plural_category: str | None = None
    """The CLDR category of the target language that its translation is for."""


@dataclass(frozen=True, slots=True)
class _Argument:
    """A `plural` or `select` argument, for which `stand_in` keeps the place in the text around it."""

    stand_in: str
    head: str
    branches: tuple[tuple[str, Message], ...]


class Message:
    """`join` takes a translation for each of `pieces`. Most messages are one piece: their own text."""

    COUNT = "{count}"
    """Stands for ICU's `#`, which a system would take for punctuation."""

    def __init__(
        self,
        source: str,
        target_language: str,
        is_key: KeyTest | None = None,
        plural_category: str | None = None,
    ) -> None:
        """`is_key` tells the access key of `Sa_ve` from the underscore of `file_name`."""
        self._language, self._in_plural = target_language, plural_category is not None
        self._before, text, self._after = split_edges(source)
        self._choices: list[_Argument] = []
        names = (name for number in count(1) if (name := f"{{choice{number}}}") not in source)
        self._count = next(names) if self.COUNT in text else self.COUNT
        for code in reversed(find_codes(text, in_plural=self._in_plural)):
            if code.branches:
                self._choices.insert(0, self._choice(code, next(names), is_key, plural_category))
            stand_in = (
                self._choices[0].stand_in if code.branches else {"#": self._count}.get(code.text, code.text)
            )
            text = text[: code.start] + stand_in + text[code.end :]
        self._text, self._access_key = without_access_key(text, is_key)
        self._is_plain = any(map(str.isalnum, without_codes(self._text)))
        own = [Piece(self._text, plural_category)] * self._is_plain
        self.pieces: list[Piece] = own + [
            piece for choice in self._choices for _, branch in choice.branches for piece in branch.pieces
        ]

    def _choice(self, code: Code, stand_in: str, is_key: KeyTest | None, category: str | None) -> _Argument:
        texts = {selector: code.text[start:end] for selector, start, end in code.branches}
        head = code.text[: code.branches[0][1]].rstrip("{ \t\n").removesuffix(code.branches[0][0]).rstrip()
        branches = []
        for selector, text in (
            _plural_branches(code, texts, self._language) if code.is_plural else texts.items()
        ):
            own = (selector if selector in _CATEGORIES else "other") if code.is_plural else category
            branches.append((selector, Message(text, self._language, is_key, own)))
        return _Argument(stand_in, head, tuple(branches))

    def join(self, translations: Sequence[str]) -> str:
        return self._joined(iter(translations))

    def _joined(self, translations: Iterator[str]) -> str:
        text = split_edges(next(translations))[1] if self._is_plain else self._text
        if self._access_key:
            text = with_access_key(text, self._access_key, self._language)
        if (self._choices or self._in_plural) and "'{" not in self._text:
            text = text.replace("'{", "’{")  # To ICU, a straight apostrophe would quote the brace.
        if self._in_plural:
            text = text.replace(self._count, "#")
        for choice in self._choices:
            branches = "".join(
                f" {name} {{{branch._joined(translations)}}}" for name, branch in choice.branches
            )
            text = text.replace(choice.stand_in, f"{choice.head}{branches}}}")
        return self._before + text + self._after


def _plural_branches(code: Code, texts: dict[str, str], language: str) -> Iterator[tuple[str, str]]:
    """Each selector that the target needs, and the source text for it."""
    yield from ((selector, text) for selector, text in texts.items() if selector not in _CATEGORIES)
    is_ordinal = code.key.endswith("selectordinal}")
    categories = plural_categories(language, ordinal=is_ordinal) or {
        selector: (1,) for selector in texts if selector in _CATEGORIES
    }
    other = texts.get("other", next(reversed(texts.values())))
    for category, numbers in categories.items():
        text = other if is_ordinal else texts.get(category, other)
        # Russian's `one` is also for 21, so "a file" will not do for it.
        lacks_number = "#" in other and "#" not in text and numbers != (1,)
        if lacks_number:
            text, counts = _ONE.subn("#", text) if category == "one" else (text, 0)
            text = text if counts == 1 else other
        yield category, text


@cache
def plural_categories(language: str, *, ordinal: bool = False) -> dict[str, tuple[int, ...]]:
    """CLDR's, each with the numbers below 200 that take it. Empty for a language that CLDR lacks."""
    try:
        locale = Locale.parse(base_language(language))
    except UnknownLocaleError, ValueError:
        return {}
    rule = locale.ordinal_form if ordinal else locale.plural_form
    taken = [rule(number) for number in range(200)]
    return {
        category: tuple(number for number, own in enumerate(taken) if own == category)
        for category in _CATEGORIES
        if category in rule.tags or category == "other"
    }


@cache
def category_of_form(form: int, rule: str | None, language: str) -> str:
    """The CLDR category of most of the numbers that take one of gettext's plural forms."""
    numbers = numbers_taking(form, rule or DEFAULT_RULE)
    shared = Counter({name: len(numbers & set(own)) for name, own in plural_categories(language).items()})
    return max(shared, key=shared.__getitem__) if shared.total() else str(form)


def without_access_key(text: str, is_key: KeyTest | None = None, marks: str = "&_~") -> tuple[str, str]:
    """The plain text, and its key with the mark, as `&A` of `Save &As`; empty if it has none."""
    if not any(mark in text for mark in marks):
        return text, ""
    bare = without_codes(text)
    if (found := _APPENDED_KEY.search(bare)) and found[1] in marks:
        bracket = found.start(1) - 1
        return text[:bracket].rstrip(" ") + text[found.end() :], found[1] + found[2]
    keys = []
    for found in _ACCESS_KEY.finditer(bare):
        before, mark, after = found.groups()
        is_name = before.isupper() and after.isupper()  # R&D, LC_ALL
        # `_start` may be a symbol, and `~user` a folder.
        is_sure = after[0].isalpha() if mark == "&" else not before and after[0].isupper()
        if mark in marks and not is_name and (is_sure or (is_key and is_key(before, after))):
            keys.append(found.start(2))
    if len(keys) != 1:
        return text, ""
    return text[: keys[0]] + text[keys[0] + 1 :], text[keys[0] : keys[0] + 2]


def with_access_key(text: str, key: str, language: str) -> str:
    """On the same letter if the translation has it, at the start of a word if it can be; or else on the first."""
    mark, letter = key[0], key[1]
    bare = without_codes(text)
    # These scripts are typed by way of others, so the source's letter follows in brackets.
    if base_language(language) in ("ja", "ko", "yue", "zh"):
        end = len(text.rstrip(".…:： "))
        return f"{text[:end]}({mark}{letter.upper()}){text[end:]}"
    for place in (rf"\b{letter}", letter, r"[^\W\d_]"):
        for found in re.finditer(place, bare, re.IGNORECASE):
            marked = f"{text[: found.start()]}{mark}{text[found.start() :]}"
            if len(find_codes(marked)) == len(find_codes(text)):  # `&copy;` would be an entity.
                return marked
    return text


def with_codes_of(source: str, stored_source: str, stored_target: str) -> str | None:
    """A stored translation with the codes of a source that has as many. None if they cannot be matched up."""
    new, old = find_codes(source), find_codes(stored_source)
    if [code.role for code in new] != [code.role for code in old]:
        return None
    origins = _origins(old, find_codes(stored_target))
    arguments = [place for place, code in enumerate(new) if code.takes_next_argument]
    # Where the translator has changed the order, printf needs to be told.
    is_reordered = [origin for origin in origins.values() if origin in arguments] != arguments
    needs_numbers = (
        is_reordered and len(origins) == len(old) and not code_damage(stored_source, stored_target)
    )
    text = stored_target
    for code, origin in reversed(origins.items()):
        own = new[origin]
        written = code.text if own.text == old[origin].text and own.branches else own.text
        if needs_numbers and origin in arguments:
            written = _with_position(written, arguments.index(origin))
        text = text[: code.start] + written + text[code.end :]
    return text


def _origins(sources: Sequence[Code], targets: Sequence[Code]) -> dict[Code, int]:
    """For each code of a translation that its source has, which of the source's it is."""
    places = defaultdict(list)
    for place, code in enumerate(sources):
        places[code.key].append(place)
    arguments = [place for place, code in enumerate(sources) if code.takes_next_argument]
    origins: dict[Code, int] = {}
    for code in targets:
        own = places[code.key]
        position = re.match(r"%(\d+)\$", code.text)
        likely = [place for place in own if sources[place].text == code.text]
        if position and not likely:
            likely = arguments[int(position[1]) - 1 :][:1]
        elif code.role == "close" and code.partner is not None and targets[code.partner] in origins:
            likely = [place for place in own if sources[place].partner == origins[targets[code.partner]]]
        if own:
            origins[code] = next((place for place in likely if place in own), own[0])
            own.remove(origins[code])
    return origins


class Masked:
    """Text with numbers for its codes and line breaks: `{1}` alone, or `{2}` and `{/2}` around what a pair has."""

    def __init__(self, source: str) -> None:
        self._codes: dict[str, str] = {}
        codes = find_codes(source)
        self._arguments = [str(place) for place, code in enumerate(codes, 1) if code.takes_next_argument]
        masks: list[tuple[int, int, str]] = []
        for place, code in enumerate(codes, 1):
            mask = f"/{code.partner + 1}" if code.role == "close" and code.partner is not None else str(place)
            masks.append((code.start, code.end, mask))
        breaks = re.finditer(r"[ \t]*(?:\r?\n[ \t]*)+", _starred(source, codes))
        masks += ((*found.span(), str(number)) for number, found in enumerate(breaks, len(codes) + 1))
        self.text = source
        for start, end, mask in sorted(masks, reverse=True):
            self._codes[mask] = source[start:end]
            space = " " * source[start:end].isspace()
            self.text = f"{self.text[:start]}{space}{{{mask}}}{space}{self.text[end:]}"

    def restore(self, translation: str) -> str:
        """Engines put spaces in and around masks. A number that is not ours stays, for the check to find."""
        masks = list(_MASK.finditer(translation))
        names = [found["end"] + found["number"] for found in masks]
        written = self._codes | self._numbered(names)
        first, last = ({name: place for place, name in [*enumerate(names)][::step]} for step in (-1, 1))
        text, position = "", 0
        for place, (found, name) in enumerate(zip(masks, names, strict=True)):
            text, position = text + translation[position : found.start()], found.end()
            before, after = found["before"], found["after"]
            is_pair = f"/{found['number']}" in self._codes
            if name not in written:
                text += found[0]
            elif written[name].isspace():
                text = text.rstrip(" ") + written[name]
            elif is_pair and place != (last if found["end"] else first)[name]:
                text += before or after  # An engine repeats a pair around words that it has parted.
            elif is_pair and not found["end"] and f"{{{name}}} " not in self.text:
                text += (before or (after if text[-1:].isalnum() else "")) + written[name]
            elif is_pair and found["end"] and f" {{{name}}}" not in self.text:
                goes_on = translation[position : position + 1].isalnum()
                text = text.rstrip(" ") + written[name] + (after or (before if goes_on else ""))
            else:
                text += before + written[name] + after
        return text + translation[position:]

    def _numbered(self, names: Sequence[str]) -> dict[str, str]:
        """Where an engine has changed the order of the arguments, printf needs to be told."""
        order = [name for name in names if name in self._arguments]
        if order == self._arguments or sorted(order) != sorted(self._arguments):
            return {}
        return {
            name: _with_position(self._codes[name], number) for number, name in enumerate(self._arguments)
        }


def _with_position(argument: str, number: int) -> str:
    return f"%{number + 1}${argument[1:]}" if argument[0] == "%" else f"{{{number}{argument[1:]}"


def _starred(text: str, codes: Sequence[Code]) -> str:
    for code in codes:
        text = text[: code.start] + "*" * len(code.text) + text[code.end :]
    return text
