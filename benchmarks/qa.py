"""How much seeded damage `qa` flags, and how many published human translations, with no reference.

python -m benchmarks.qa pl de ja --locales /usr/share/locale
"""

import argparse
import random
import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from harness.api import HarnessError, Pair, parse_languages, read_lines, read_pairs
from harness.codes import find_codes, without_codes
from harness.formats.inline_codes import as_written
from harness.languages import base_language, is_unspaced
from harness.qa import QualityChecker

# Apart from the checker's lists: how to take a negation out, and what to put in.
_NEGATIONS = {
    "ar": (r"\b(?:لا|لم|لن|ليس) ", "", "لا "),
    "cs": (r"(?i)\bne(?=lze|ní|jsou|m[ůoá]|byl|bud|podař|exist|obsah)", "", "není "),
    "de": (r"\bnicht ", "", "nicht "),
    "es": (r"(?i)\bno ", "", "no "),
    "fi": (r"(?i)\bei ", "", "ei "),
    "fr": (r"(?i)\b(?:ne |n['’])(\w+) pas\b", r"\1", "pas "),
    "he": (r"\bלא ", "", "לא "),
    "ja": ("ません", "ます", "しない"),
    "ko": ("없", "있", "안 "),
    "pl": (r"(?i)\bnie ", "", "nie "),
    "ru": (r"(?i)\bне ", "", "не "),
    "th": ("ไม่", "", "ไม่"),
    "tr": (r"(?:[ae]?m[ae](?=d[ıi]\b)|[ae]?m(?=[ıiuü]yor)| değil\b)", "", "değil "),
    "uk": (r"(?i)\bне ", "", "не "),
    "zh": ("不|没|无(?=法)", "", "不"),
}
_ENGLISH_NEGATOR = re.compile(r"(?i)\b(?:not|no|never|cannot|without|none|nothing)\b|n't")


class Damager:
    """Each way gives the damaged target, or nothing if the pair has nothing of the kind to damage."""

    def __init__(self, language: str, seed: int) -> None:
        self._random = random.Random(seed)
        self._negation = _NEGATIONS.get(base_language(language))
        self._unit = r"\s*\S" if is_unspaced(language) else r"\s*\S+"
        self._space = "" if is_unspaced(language) else " "
        self.ways: dict[str, Callable[[Pair], str | None]] = {
            "code lost": lambda pair: self._code(pair, lambda code: ""),
            "code doubled": lambda pair: self._code(pair, lambda code: f"{code} {code}"),
            "code broken": lambda pair: self._code(pair, lambda code: f"{code[0]} é{code[1:]}"),
            "number lost": lambda pair: self._number(pair, lambda digits: ""),
            "number changed": lambda pair: self._number(pair, lambda digits: str(int(digits) + 1)),
            "number added": lambda pair: self._insert(pair, f" {self._random.randint(1, 100)} "),
            "negation lost": self._affirm,
            "negation added": self._negate,
            "empty": lambda pair: "",
            "untranslated": lambda pair: pair.source,
            "truncated": self._truncate,
            "looping": self._loop,
            "script": self._transcribe,
        }

    def _code(self, pair: Pair, change: Callable[[str], str]) -> str | None:
        # A plural form may drop its number.
        if pair.plural_form is not None or not (codes := find_codes(pair.target)):
            return None
        code = self._random.choice(codes)
        return pair.target[: code.start] + change(code.text) + pair.target[code.end :]

    def _number(self, pair: Pair, change: Callable[[str], str]) -> str | None:
        numbers = [
            found for found in re.finditer(r"\d+", without_codes(pair.target)) if found[0] in pair.source
        ]
        if not numbers or (pair.plural_form is not None and "1" in pair.source):
            return None
        found = self._random.choice(numbers)
        return pair.target[: found.start()] + change(found[0]) + pair.target[found.end() :]

    def _insert(self, pair: Pair, text: str) -> str | None:
        words = list(re.finditer(r"(?<!\S)[^\W\d]", without_codes(pair.target)))
        place = self._random.choice(words).start() if words else None
        return None if place is None else pair.target[:place] + text.lstrip() + pair.target[place:]

    def _affirm(self, pair: Pair) -> str | None:
        if not self._negation or not _ENGLISH_NEGATOR.search(pair.source):
            return None
        return re.sub(self._negation[0], self._negation[1], pair.target)

    def _negate(self, pair: Pair) -> str | None:
        if (
            not self._negation
            or _ENGLISH_NEGATOR.search(pair.source)
            or re.search(self._negation[0], pair.target)
        ):
            return None
        return self._insert(pair, self._negation[2])

    def _truncate(self, pair: Pair) -> str | None:
        """Keeps a quarter to a half of the words, even of two."""
        units = re.findall(self._unit, pair.target)
        return "".join(units[: max(1, round(len(units) * self._random.uniform(0.25, 0.5)))])

    def _loop(self, pair: Pair) -> str | None:
        if not (words := re.findall(r"[^\s\d]{2,}", without_codes(pair.target))):
            return None
        size = self._random.randint(1, 3)
        phrase = " ".join(words[-size:]) if self._space else words[-1][-size - 1 :]
        body = pair.target.rstrip()
        return body + (self._space + phrase) * self._random.randint(3, 6) + pair.target[len(body) :]

    def _transcribe(self, pair: Pair) -> str | None:
        """Letter by letter, into Latin from any other script and else into Cyrillic. Codes stay."""
        bare = without_codes(pair.target)
        is_latin = not re.search("[\u0370-\u1dff\u3040-\ud7ff]", bare)
        first = ord("а" if is_latin else "a")
        return "".join(
            chr(first + ord(char) % 26) if shown.isalpha() else char
            for char, shown in zip(pair.target, bare, strict=True)
        )


def measure(
    language: str, pairs: Sequence[Pair], train: Sequence[Pair] = (), each: int = 300, seed: int = 0
) -> dict[str, float]:
    """Percentages flagged, and CPU time. Damage goes into translations that passed, of any length."""
    checker, damager = QualityChecker(parse_languages(f"en-{language}"), train), Damager(language, seed)

    def is_flagged(pair: Pair, output: str) -> bool:
        is_plural_form = pair.plural_form is not None
        return bool(checker.faults(pair.source, output, is_plural_form=is_plural_form, context=pair.context))

    def is_spaced_otherwise(pair: Pair) -> bool:
        """As in a delivery, where a space that only the target has at an end is let pass."""
        source, target = (
            as_written(pair.source_markup, pair.source),
            as_written(pair.target_markup, pair.target),
        )
        return is_flagged(replace(pair, source=source), target if pair.source_markup else target.strip(" \t"))

    start = time.process_time()
    passed = [pair for pair in pairs if not is_flagged(pair, pair.target)]
    microseconds = 1e6 * (time.process_time() - start) / len(pairs)
    random.Random(seed).shuffle(passed)
    found = {}
    for name, way in damager.ways.items():
        flags: list[bool] = []
        for pair in passed:
            if len(flags) == each:
                break
            if (output := way(pair)) is not None and output != pair.target:
                flags.append(is_flagged(pair, output))
        if flags:
            found[name] = 100 * sum(flags) / len(flags)
    human = 100 - 100 * len(passed) / len(pairs)
    return {
        "pairs": len(pairs),
        "µs": microseconds,
        "human": human,
        "with spacing": human + 100 * sum(map(is_spaced_otherwise, passed)) / len(pairs),
        "damage": sum(found.values()) / len(found),
    } | found


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.qa", description=__doc__.splitlines()[0])
    parser.add_argument(
        "languages", nargs="+", metavar="LANGUAGE", help="as its folder is named, such as zh_CN"
    )
    parser.add_argument(
        "--locales", type=Path, default=Path("/usr/share/locale"), help="holds LANGUAGE/LC_MESSAGES"
    )
    parser.add_argument("--sample", type=int, default=5000, help="how many pairs of each language")
    parser.add_argument("--train", type=int, default=0, help="learn from so many other pairs")
    parser.add_argument(
        "--prose", nargs=3, metavar=("PAIR", "SOURCES", "TARGETS"), help="also check these lines"
    )
    arguments = parser.parse_args()
    columns = {}
    for language in arguments.languages:
        pairs: list[Pair] = []
        for path in sorted((arguments.locales / language / "LC_MESSAGES").glob("*.[mp]o")):
            # Those two are lists of names.
            if not path.name.startswith(("iso_", "xkeyboard")):
                with suppress(HarnessError):
                    pairs += read_pairs(path, parse_languages(f"en-{language}"))
        if not pairs:
            parser.error(f"{arguments.locales / language} has no catalogues")
        random.Random(0).shuffle(pairs)
        test = pairs[: min(arguments.sample, len(pairs) // 2 if arguments.train else len(pairs))]
        sources = {pair.source for pair in test}
        train = [pair for pair in pairs if pair.source not in sources][: arguments.train]
        columns[language] = measure(language, test, train)
    print("| Flagged, % |", " | ".join(columns), "|\n| --- |" + " ---: |" * len(columns))
    for name in max(columns.values(), key=len):
        cells = (
            f"{column[name]:.1f}".removesuffix(".0") if name in column else "" for column in columns.values()
        )
        print(f"| {name} |", " | ".join(cells), "|")
    if arguments.prose:
        checker = QualityChecker(parse_languages(arguments.prose[0]))
        flags = list(map(bool, map(checker.faults, *map(read_lines, arguments.prose[1:]), strict=True)))
        print(f"Prose: {100 * sum(flags) / len(flags):.1f}% of {len(flags):,} flagged.")


if __name__ == "__main__":
    main()
