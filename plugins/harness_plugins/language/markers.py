"""Closed-class words by category: shipped lists, a user's file, or words induced from train."""

import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Self

from harness.api import (
    HarnessError,
    Host,
    base_language,
    digest,
    nfc,
    option,
    read_lines,
    standard_tag,
    unknown_name,
)
from harness_plugins.language.tokens import tokenise

_SHIPPED = Path(__file__).with_name("marker_words")

# Inducing function words.
_MOST_TEXTS = 20_000
_MOST_INDUCED = 40
_LEAST_COUNT = 5
_LEAST_SHARE = 0.002
"""Of all the words in the text."""
_LONGEST_SHARE = 0.55
"""Of the mean length of a word in the vocabulary."""
_MOST_CAPITALISED = 0.2
_MOST_ALONE = 0.004
_USUAL_NEIGHBOURS = 3
_MOST_USUAL = 0.5
"""The share of a word's uses that may be beside its usual neighbours on one side."""


class Category(StrEnum):
    DET = "DET"
    PREP = "PREP"
    QUANT = "QUANT"
    CONJ = "CONJ"
    PRON = "PRON"
    WH = "WH"
    AUX = "AUX"
    FUNC = "FUNC"
    """An induced function word, whose class is not known."""


_HEADINGS = {
    "determiner": Category.DET,
    "preposition": Category.PREP,
    "quantifier": Category.QUANT,
    "conjunction": Category.CONJ,
    "pronoun": Category.PRON,
    "wh-word": Category.WH,
    "auxiliary": Category.AUX,
}
_NEGATION = "negation"


def fold(word: str) -> str:
    """The form in which a word is looked up: lower case, with a straight apostrophe."""
    return word.lower().replace("’", "'")


class Markers:
    """The function words of one language. An elision is listed with its apostrophe: `l'`, `'s`."""

    def __init__(self, name: str, categories: Mapping[str, Category], negations: Iterable[str] = ()) -> None:
        self.name = name
        self.categories = dict(categories)
        self.negations = frozenset(negations)
        """Words that negate, whether or not they are function words."""

    def __contains__(self, word: str) -> bool:
        return fold(word) in self.categories

    def category(self, word: str) -> Category | None:
        return self.categories.get(fold(word))

    @property
    def signature(self) -> str:
        """The list's name and a digest of its words, which tells scores made with other lists apart."""
        return f"{self.name}.{digest(dict(self.categories))[:8]}"

    def tables(self) -> dict[str, Any]:
        words = {word: str(kind) for word, kind in self.categories.items()}
        return {"name": self.name, "words": words, "negations": sorted(self.negations)}

    @classmethod
    def from_tables(cls, tables: Mapping[str, Any]) -> Self:
        categories = {word: Category(kind) for word, kind in tables["words"].items()}
        return cls(tables["name"], categories, tables["negations"])


def markers_option() -> Any:
    """The `markers` option, the same for every system and metric that tells function words from content."""
    return option(None, help="A TOML file of function words, to add a language or replace a built-in list.")


def load_markers(language: str, file: Path | None = None) -> Markers | None:
    """The list in the user's file, or else the shipped one, or None if the language has neither."""
    if file is not None:
        lists = _read_lists(file, "file-")
        for tag in (standard_tag(language), base_language(language)):
            if tag in lists:
                return lists[tag]
    return _shipped(base_language(language))


def function_words(language: str, texts: Sequence[str], host: Host, file: Path | None = None) -> Markers:
    """The language's list. With none, words induced from `texts`, and the report says so."""
    listed = load_markers(language, file)
    if listed is not None:
        return listed
    host.note(
        f"There is no list of function words for {language}, so they were induced from train. "
        "The markers option can give one."
    )
    return induce_markers(texts)


def induce_markers(texts: Sequence[str]) -> Markers:
    """Words that are frequent, short, in lower case, never a whole segment, and beside many others."""
    counts: Counter[str] = Counter()
    capitalised: Counter[str] = Counter()
    alone: Counter[str] = Counter()
    before: defaultdict[str, Counter[str]] = defaultdict(Counter)
    after: defaultdict[str, Counter[str]] = defaultdict(Counter)
    distinct = list(dict.fromkeys(texts))
    for text in distinct[:: 1 + len(distinct) // _MOST_TEXTS]:
        written = [word for word in tokenise(text).words if word[0].isalpha()]
        words = [fold(word) for word in written]
        counts.update(words)
        capitalised.update(fold(word) for word in written[1:] if word[0].isupper())
        alone.update(words if len(words) == 1 else ())
        for word, follower in pairwise(words):
            after[word][follower] += 1
            before[follower][word] += 1
    least_count = max(_LEAST_COUNT, _LEAST_SHARE * counts.total())
    longest = max(2.0, _LONGEST_SHARE * sum(map(len, counts)) / max(len(counts), 1))
    candidates = [
        word
        for word, count in counts.items()
        if count >= least_count
        and len(word) <= longest
        and capitalised[word] <= _MOST_CAPITALISED * count
        and alone[word] <= _MOST_ALONE * count
        and max(_usual(before[word]), _usual(after[word])) <= _MOST_USUAL * count
    ]
    candidates.sort(key=lambda word: (-len(after[word]), word))
    return Markers("induced", dict.fromkeys(candidates[:_MOST_INDUCED], Category.FUNC))


def _usual(neighbours: Counter[str]) -> int:
    return sum(count for _, count in neighbours.most_common(_USUAL_NEIGHBOURS))


@cache
def _shipped(language: str) -> Markers | None:
    path = _SHIPPED / f"{language}.toml"
    return _read_lists(path, "")[language] if path.is_file() else None


def _read_lists(path: Path, prefix: str) -> dict[str, Markers]:
    try:
        document = tomllib.loads("\n".join(read_lines(path)))
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"{path}: not valid TOML ({error}); see docs/marker.md for the format") from None
    if not document or not all(isinstance(table, dict) for table in document.values()):
        raise HarnessError(f"{path}: put each language's words under its tag, on a line such as [sv]")
    try:
        return {standard_tag(tag): _read_list(prefix, tag, table) for tag, table in document.items()}
    except HarnessError as error:
        raise HarnessError(f"{path}: {error}") from None


def _read_list(prefix: str, tag: str, table: Mapping[str, object]) -> Markers:
    categories: dict[str, Category] = {}
    negations = []
    for written, listing in table.items():
        heading = written.lower().replace("_", "-")
        if heading not in (*_HEADINGS, _NEGATION):
            raise unknown_name("category", written, [*_HEADINGS, _NEGATION])
        entries = listing if isinstance(listing, list) else [listing]
        if not all(isinstance(entry, str) for entry in entries):
            raise HarnessError(f'{tag}.{written} must be words in quotes, as in {written} = "one two"')
        words = fold(nfc(" ".join(map(str, entries)))).replace(",", " ").split()
        if heading == _NEGATION:
            negations += words
        else:
            categories |= {word: _HEADINGS[heading] for word in words if word not in categories}
    return Markers(prefix + standard_tag(tag), categories, negations)
