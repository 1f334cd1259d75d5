"""Quality assurance: the faults of a translation that show without a reference."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from itertools import pairwise
from math import sqrt

lazy import langcodes
lazy import simplemma

from harness.codes import EDGE_SPACES, LINE_BREAKS, code_damage, find_codes, split_edges, without_codes
from harness.languages import base_language, is_unspaced, standard_tag
from harness.negation import WORD, NegationCheck, Negators, Polarity
from harness.records import Fault, Hypothesis, Languages, Pair

_BEYOND_LATIN = re.compile("[^\0-\u024f]")
_DIGIT = re.compile(r"\d")
_NUMBER = re.compile(
    r"((?<![\d.,])(?!0)\d{1,3}(?:[.,'’ \u00a0\u202f\u2009٬]\d{3})+(?!\d)|\d+)((?:[.,:٫]\d+)*)"
)
_NUMBER_NAMES = """
    zero zeros zeroes zeroed nonzero nul null midnight,
    one single once first january jan, two twice second double both february feb,
    three third triple march mar, four fourth april apr, five fifth may, six sixth june jun, seven july jul,
    eight octal august aug, nine september sep, ten decimal october oct, eleven november nov,
    twelve noon december dec, thirteen, fourteen, fifteen, sixteen hex hexadecimal
"""
_NUMBER_WORDS = {word: str(n) for n, names in enumerate(_NUMBER_NAMES.split(",")) for word in names.split()}
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety hundred"
_NUMBER_WORDS |= {word: str(10 * n) for n, word in enumerate(_TENS.split(), 2)}
"""English words that other languages write in digits."""
_TWELVE_HOUR = re.compile(r"(?i)\d ?[ap]\.?m\b")
_SYNTAX = re.compile(r"[\[=|]|--|\w\(|_\w*_")
_STAYS = re.compile(r"\s*(?:[\w%-]+ \[-\w+[^\n]*\]\s*$|Copyright (?:\([Cc]\)|©)[^\n]*\s*$)")
"""A command's synopsis, or a copyright line."""
_NAME = re.compile(r"\b[A-Z]\b(?! [A-Z][a-z])|Copyright|Licen[cs]e \d|\bUS\b")
"""As in `Arch B` and `US Letter`."""
_ENGLISH = re.compile(
    r"(?i)the|of|to|for|and|with|from|by|is|are|not|this|all|yes|none|other|next|first|last|left|more|"
    r"(?:add|open|save|close|delete|remove|edit|hide|select|cancel|create|change|move|sort|find|help|send|"
    r"size|value|error|user|title|field|month|time|number|language|color|folder|comment|task|column|usage)s?"
)
"""Words that other languages do not borrow, so that even one of them shows a copy to be untranslated."""
_ENGLISH_SPELLING = re.compile(
    r"^(?:un|wh|wr|sh)|(?:ed|ing|y|ness|th|ies|ish|ian|ese|ble|ice)s?$|gh|ea|oo|[aeo]w|ck|tch"
)
_RESPELLED = re.compile(r"tion|ph|th|[xq]|c(?!h)|ou|ee|(.)\1|[^aeiou]e$|[^aeiousy]s$|v.*e")
"""What the languages in _RESPELLING do not keep when they borrow a word."""
_RESPELLING = frozenset(WORD.findall("cs et eu fi hr hu id lt lv pl sk sl sr tr"))
_FUNCTION_WORDS = frozenset(
    WORD.findall("the a an of to is are be been was were that which should will has have it its this")
)
"""English words that many languages do without. They are left out of lengths."""
_ZERO = re.compile("(?i)\\bnull?|\\b[zc][eé]r[oa]|н[уо]л[ьяеюи]|nolla|sıfır|صفر|אפס|शून्य|ศูนย์|ゼロ|零")
_DATE_FORMAT = re.compile(r"%[-_EO]?[YyHMBb](?![a-z])")
_ENDS = tuple(".!?:…。！？：؟।۔։።។;")
_CLOSERS = " \t\r\n\"'”“’»«)]）」』\u200e\u200f"
_WIDTHS = {"CJK": 3.0, "HIRAGANA": 1.3, "KATAKANA": 1.3, "HANGUL": 2.1}
"""How many letters of an alphabet a character is worth."""
_USUAL_LENGTHS = """
    ar:93:112 bg:132:136 ca:138:161 cs:116:113 da:119:116 de:135:122 el:143:137 en:100:100 es:138:160 et:111:99
    fa:100:123 fi:120:87 fr:140:150 he:100:115 hi:106:144 hr:121:118 hu:126:116 id:118:121 it:143:144 ja:112:0
    ko:101:106 lt:125:103 nb:115:116 nl:133:135 pl:130:117 pt:126:149 ro:132:137 ru:132:114 sk:120:118
    sl:119:121 sv:120:115 th:112:0 tr:119:105 uk:128:117 vi:109:188 zh:108:0
"""
"""Letters and words in software's translations, for each 100 of the English."""
_LENGTHS = {
    language: (int(letters), int(words))
    for language, letters, words in (entry.split(":") for entry in _USUAL_LENGTHS.split())
}
_SHORTEST_LENGTHS = (110, 100)
"""For any other language, so as to raise few false alarms."""
_SCRIPTS = {
    "Latn": ("LATIN", "ca cs da de en es et fi fr hr hu id it lt lv nb nl pl pt ro sk sl sv tr vi"),
    "Cyrl": ("CYRILLIC", "be bg mk ru uk"),
    "Arab": ("ARABIC", "ar fa ur"),
    "Hebr": ("HEBREW", "he"),
    "Grek": ("GREEK", "el"),
    "Deva": ("DEVANAGARI", "hi mr ne"),
    "Thai": ("THAI", "th"),
    "Jpan": ("CJK HIRAGANA KATAKANA", "ja"),
    "Kore": ("HANGUL CJK", "ko"),
    "Hans": ("CJK", "zh"),
    "Hant": ("CJK", ""),
    "Cyrl or Latn": ("CYRILLIC LATIN", "az bs kk sr uz"),
}
"""By ISO 15924 code: how the Unicode names of its letters start, and the languages that need no look-up."""
_RARER_SCRIPTS = """
    Armn:ARMENIAN Beng:BENGALI Ethi:ETHIOPIC Geor:GEORGIAN Gujr:GUJARATI Guru:GURMUKHI Knda:KANNADA Khmr:KHMER
    Laoo:LAO Mlym:MALAYALAM Mymr:MYANMAR Orya:ORIYA Sinh:SINHALA Taml:TAMIL Telu:TELUGU Tibt:TIBETAN
"""
_SCRIPTS |= {entry[:4]: (entry[5:], "") for entry in _RARER_SCRIPTS.split()}
_KNOWN_SCRIPTS = frozenset(name for names, _ in _SCRIPTS.values() for name in names.split())
_INLINE = re.compile(r"\{/?\d+\}")
_MOST_PAIRS = 3_000
_KEYBOARD = re.compile(r"(?i)keyboard.(?:label|key)|key.?name")
"""The context of a key's name, which stays as it is on the key."""
_WRAPPED_WIDTH = 50
"""The least width, in columns, at which people wrap lines."""
_WHOLE_COMPOUND = 0.72
"""With this share of the usual letters, few words are no sign of a cut."""
_HANGING_INDENT = " " * 8
_CODE_SPAN = re.compile(r"`([^`\n]+)`")
_FAILURE = re.compile(r"(?i)\b(?:(?:unable|failed) to|error (?:while |when |on |in )?\w+ing)\b")
"""Other languages say "cannot"."""
_TRUNCATED = "is much shorter than its source"


@dataclass(slots=True)
class _CheckedText:
    whole: str
    bare: str
    """With spaces for its codes."""
    words: list[str]
    letters: str
    scripts: set[str]
    length: float
    """In letters of an alphabet."""
    size: int
    """In words."""
    numbers: list[str]
    polarity: Polarity


@cache
def _script(char: str) -> str:
    name = unicodedata.name(char, "").partition(" ")[0]
    return name if name in _KNOWN_SCRIPTS and char.isalpha() else ""


def _scripts_of(language: str) -> set[str]:
    """Empty if that is not known."""
    base, *subtags = standard_tag(language).split("-")
    codes = [subtag for subtag in subtags if len(subtag) == 4 and subtag.istitle()]
    codes += [code for code, (_, languages) in _SCRIPTS.items() if base in languages.split()]
    if (
        not codes and (likely := langcodes.get(base).maximize()).territory != "US"
    ):  # The guess for any unknown tag.
        codes = [likely.script or ""]
    return set(_SCRIPTS[codes[0]][0].split()) if codes and codes[0] in _SCRIPTS else set()


def _read(text: str, negators: Negators, is_english: bool) -> _CheckedText:
    bare = without_codes(text)
    words = WORD.findall(bare)
    letters = "".join(words)
    content = is_english and [word for word in words if word.lower() not in _FUNCTION_WORDS]
    length, size = (sum(map(len, content)) + 0.0, len(content)) if content else (len(letters), len(words))
    if not _BEYOND_LATIN.search(letters):
        scripts = {"LATIN"} if letters else set()
    else:
        scripts = set(each := list(map(_script, letters)))
        length += sum([each.count(script) * (_WIDTHS[script] - 1) for script in scripts if script in _WIDTHS])
    numbers = sorted(map(_number, _NUMBER.finditer(bare))) if _DIGIT.search(bare) else []
    return _CheckedText(text, bare, words, letters, scripts, length, size, numbers, negators.of_tokens(words))


def _number(found: re.Match[str]) -> str:
    """In one spelling: `1,000.5` and `١ ٠٠٠٫٥` are both `1000.5`."""
    whole, fraction = (
        "".join(str(unicodedata.decimal(char, mark)) for char in part)
        for part, mark in ((found[1], ""), (found[2], "."))
    )
    # Days and hours are written with a zero in front or without.
    return (whole.removeprefix("0") if len(whole) == 2 else whole) + fraction


class QualityChecker:
    """Training pairs teach it negators, the usual length, and which words stay as they are."""

    def __init__(self, languages: Languages, pairs: Sequence[Pair] = ()) -> None:
        self._target_language = languages.target
        source, target = base_language(languages.source), base_language(languages.target)
        self._negation = NegationCheck.learn(languages, pairs)
        self._may_copy = source == target
        self._from_english, self._to_english = source == "en", target == "en"
        self._scripts = _scripts_of(languages.target)
        self._from_unspaced, self._is_unspaced = is_unspaced(languages.source), is_unspaced(languages.target)
        self._respells = target in _RESPELLING
        self._source = lru_cache(maxsize=50_000)(
            lambda text: _read(text, self._negation.source, self._from_english)
        )
        sample = [
            (self._source(pair.source), self._output(pair.target))
            for pair in pairs[:: 1 + len(pairs) // _MOST_PAIRS]
        ]
        usual = [_LENGTHS.get(source, (130, 130)), _LENGTHS.get(target, _SHORTEST_LENGTHS)]
        usual = [usual[1]] * 2 if source == target else usual
        self._letter_ratio, self._word_ratio = usual[1][0] / usual[0][0], usual[1][1] / (usual[0][1] or 1)
        if len(long := [(model, own) for model, own in sample if model.length >= 12]) >= 50:
            self._letter_ratio = sorted(own.length / model.length for model, own in long)[len(long) // 2]
            self._word_ratio = sum(own.size for _, own in long) / sum(model.size for model, _ in long)
        self._kept = {word.lower() for _, own in sample for word in own.words}
        self._translated = {word.lower() for model, _ in sample for word in model.words} - self._kept

    def faults(
        self,
        source: str | None,
        output: str,
        references: Sequence[str] = (),
        *,
        is_plural_form: bool = False,
        context: str | None = None,
    ) -> list[Fault]:
        """What a reference also does is no fault. With no source, the reference that fits best stands for it."""
        if output in references:
            return []
        if source is None:
            each = (
                self._monolingual.faults(text, output, is_plural_form=is_plural_form) for text in references
            )
            return min(each, key=len, default=[])
        model = self._source(source)
        faults = list(self._faults(model, output, is_plural_form, bool(references)))
        if context and _KEYBOARD.search(context):
            faults = [fault for fault in faults if fault.kind != "untranslated" or references]
        for reference in references if faults else ():
            shared = {(f.kind, f.description) for f in self._faults(model, reference, is_plural_form, True)}
            if self._output(output).length > 0.75 * self._output(reference).length:
                shared.add(("truncated", _TRUNCATED))
            faults = [fault for fault in faults if (fault.kind, fault.description) not in shared]
        return _with_changed_number(faults) if len(faults) > 1 else faults

    def faults_of(self, hypothesis: Hypothesis) -> list[Fault]:
        """The same for a segment of a test set, whose text has lost its inline codes and outer spaces."""
        faults = self.faults(
            *(hypothesis.source, hypothesis.text, [*filter(None, hypothesis.references)]),
            is_plural_form=hypothesis.plural_form is not None,
            context=hypothesis.context,
        )
        if not (faults or hypothesis.written) or any(fault.kind == "empty" for fault in faults):
            return faults
        return code_faults(hypothesis) + [fault for fault in faults if fault.kind != "codes"]

    @cached_property
    def _monolingual(self) -> QualityChecker:
        checker = QualityChecker(Languages(self._target_language, self._target_language))
        checker._negation = NegationCheck(self._negation.target, self._negation.target)
        return checker

    def _output(self, text: str) -> _CheckedText:
        return _read(text, self._negation.target, self._to_english)

    def _faults(
        self, source: _CheckedText, text: str, is_plural_form: bool, has_reference: bool
    ) -> Iterator[Fault]:
        output = self._output(text)
        if not text.strip() or (len(source.words) > 2 and not output.words and not output.numbers):
            if source.whole.strip():
                yield Fault("empty", "has no text")
            if not text.strip():
                return
        yield from _damage(source.whole, text, is_plural_form)
        if source.numbers != output.numbers:
            yield from self._number_faults(source, output, is_plural_form)
        if source.words == output.words:
            if not self._may_copy and self._needs_translating(source, has_reference):
                yield Fault("untranslated", "is a copy of the source")
            return
        if (
            self._scripts
            and output.scripts - self._scripts - {""}
            and (fault := self._stray_script(source, output))
        ):
            yield fault
        elif Polarity.EXPLICIT in (source.polarity, output.polarity) and self._negation:
            # The form for zero may say "no files" for "%d files".
            says_none = (
                is_plural_form
                and not source.polarity
                and len(find_codes(text)) < len(find_codes(source.whole))
            )
            yield from () if says_none else self._negation_faults(source, output)
        if output.words and self._is_truncated(source, output):
            yield Fault("truncated", _TRUNCATED, (len(text), len(text)))
        if (loop := _loop(output, self._is_unspaced)) and not _loop(source, self._from_unspaced):
            start = max(0, output.bare.find(loop))
            yield Fault("looping", f"repeats '{loop[:40]}'", (start, len(text)))

    def _number_faults(
        self, source: _CheckedText, output: _CheckedText, is_plural_form: bool
    ) -> Iterator[Fault]:
        wanted, found = Counter(source.numbers), Counter(output.numbers)
        lost, added = wanted - found, found - wanted
        if (
            lost
            and added
            and _are_respelled([*lost.elements()], [*added.elements()], f"{source.bare} {output.bare}")
        ):
            return
        if not (lost and added):
            for number in _spelled_out(output, self._to_english) | ({"1"} if is_plural_form else set()):
                del lost[number]
            for number in _spelled_out(source, self._from_english):
                del added[number]
            if _ZERO.search(output.bare):
                del lost["0"]
            # Where a language has no articles, "a file" is counted: "1 つのファイル".
            if is_plural_form or self._is_unspaced:
                del added["1"]
        yield from (Fault("number", f"lost {number}") for number in lost)
        places = {_number(found): found.span() for found in _NUMBER.finditer(output.bare)}
        yield from (Fault("number", f"added {number}", places[number]) for number in added)

    def _negation_faults(self, source: _CheckedText, output: _CheckedText) -> Iterator[Fault]:
        """A negator may stand for an implicit one, as in "nie udało się" for "failed", but only for one."""
        wanted, found = (
            negators.count(
                WORD.findall(negators.without_idioms(text.bare)) if " " in text.bare else text.words
            )
            for negators, text in ((self._negation.source, source), (self._negation.target, output))
        )
        # In a long text there is no telling which stands for which.
        if wanted[1] and found[1] and (source.length > 60 or wanted[1] != found[1]):
            return
        if wanted[0] and not found[0] and found[1] <= wanted[1]:
            change = "lost"
        elif found[0] and not wanted[0] and wanted[1] <= found[1]:
            change = "added"
        else:
            return
        own, other = (source, output) if change == "lost" else (output, source)
        if max(wanted[0], found[0]) == 1 and _FAILURE.search(other.bare):
            return
        negators = self._negation.source if change == "lost" else self._negation.target
        # One that both sides have is quoted, as in `NOT NULL` and `--no-cache`.
        quoted = (
            {*other.words, *re.findall("[A-Za-z]+", other.bare)} if self._is_unspaced else set(other.words)
        )
        for word in WORD.finditer(own.bare):
            if negators.of_token(word[0]) is Polarity.EXPLICIT and word[0] not in quoted:
                yield Fault("negation", f"{change} a negation", word.span() if own is output else None)
                return

    def _needs_translating(self, source: _CheckedText, has_reference: bool) -> bool:
        """Names, commands and loanwords are rightly copied."""
        if has_reference:
            return bool(source.words)
        if self._scripts and source.scripts - self._scripts - {"", "LATIN"}:
            return True
        if _STAYS.match(source.whole):
            return False
        tokens = (token.strip(".,:;!?…()[]<>\"'“”").replace("_", "", 1) for token in source.bare.split())
        words = [word for word in tokens if word.isalpha() and len(word) > 1]
        lowered = [word.lower() for word in words if word[1:] == word[1:].lower()]
        if not self._translated.isdisjoint(lowered):
            return True
        if self._from_english and any(map(_ENGLISH.fullmatch, lowered)):
            return True
        lowered = [word for word in lowered if len(word) > 2 and word not in self._kept]
        if not lowered or (len(lowered) < 4 and _SYNTAX.search(source.bare)):
            return False
        # One word may be the same in both languages, but hardly in two scripts.
        is_other_script = bool(self._scripts) and "LATIN" not in self._scripts
        has_lower_case = len(words) > 1 and any(word in words for word in lowered)
        if not self._from_english:
            return has_lower_case if words[1:] else is_other_script
        common = list(filter(_is_common_english, lowered))
        is_name = not has_lower_case and (common != lowered or _NAME.search(source.bare))
        if is_name or not common:
            return False
        spellings = (_ENGLISH_SPELLING, _RESPELLED) if self._respells else (_ENGLISH_SPELLING,)
        is_spelled_so = any(spelling.search(word) for spelling in spellings for word in common)
        return is_other_script or is_spelled_so or has_lower_case or len(common) > 1

    def _stray_script(self, source: _CheckedText, output: _CheckedText) -> Fault | None:
        """Any language quotes names in Latin letters, and whatever its source has."""
        has_own = not output.scripts.isdisjoint(self._scripts)
        strays = output.scripts - self._scripts - ({""} if not has_own else {"", "LATIN"} | source.scripts)
        quoted = source.whole.lower()
        for word in WORD.finditer(output.bare) if strays else ():
            letters = [script for script in map(_script, word[0]) if script in strays]
            is_short_name = word[0].isascii() and (word[0].isupper() or len(letters) < 2)
            if letters and word[0].lower() not in quoted and not is_short_name:
                return Fault(
                    "script", f"is written in {letters[0].title().replace('Cjk', 'Han')}", word.span()
                )
        return None

    def _is_truncated(self, source: _CheckedText, output: _CheckedText) -> bool:
        """The shorter a text, the more its length varies. A missing full stop is evidence too."""
        ratio, least = (output.length + 4) / (source.length * self._letter_ratio + 4), 0.57
        if ratio < _WHOLE_COMPOUND and not (self._is_unspaced or self._from_unspaced):
            # A compound has few words and a terse phrase few letters, but a cut text has few of both.
            ratio, least = sqrt(ratio * (output.size + 1) / (source.size * self._word_ratio + 1)), 0.635
        if ratio > 0.85 or (len(source.words) == 1 and not self._from_unspaced and ratio > 0.45):
            return False
        if _is_left_open(output.bare) and not _is_left_open(source.bare):
            return True
        ends = [text.whole.rstrip(_CLOSERS).endswith(_ENDS) for text in (source, output)]
        return ratio < least * (0.8 if ends[1] else 1.15 if ends[0] and "THAI" not in self._scripts else 1)


def _damage(source: str, output: str, is_plural_form: bool) -> list[Fault]:
    damage = code_damage(source, output, is_plural_form=is_plural_form)
    if damage and "`" in source:
        damage = code_damage(_requoted(source, output), output, is_plural_form=is_plural_form)
    # A date's format is the translator's to choose.
    if (
        damage
        and _DATE_FORMAT.search(source)
        and _DATE_FORMAT.search(output)
        and not WORD.search(without_codes(source))
    ):
        return []
    faults = [Fault("codes", each.problem, each.span) for each in damage]
    if faults and faults[-1].description in (EDGE_SPACES, LINE_BREAKS):
        faults[-1:] = [Fault("codes", problem) for problem in _spacing_problems(source, output)][:1]
    return faults


def _requoted(source: str, output: str) -> str:
    """Outside Markdown, backticks are quotes, and a translator may put the language's own around the same text."""

    def as_output_has_it(span: re.Match[str]) -> str:
        found = re.search(rf"[\"'„“‚‘«»「]\s?{re.escape(span[1])}\s?[\"'“”‘’«»」]", output)
        return found[0] if found and span[0] not in output else span[0]

    return _CODE_SPAN.sub(as_output_has_it, source)


def _spacing_problems(source: str, output: str) -> Iterator[str]:
    """Translators wrap long lines anew and pad to another width, and neither does harm."""
    if not _ends(source) & _ends(output):
        yield EDGE_SPACES
    breaks = [_line_breaks(split_edges(text)[1]) for text in (source, output)]
    if max(meant for meant, _ in breaks) > min(total for _, total in breaks):
        yield LINE_BREAKS


def _ends(text: str) -> set[tuple[int, bool, int, bool]]:
    """How it may be read: at each end, how many line breaks it has, and whether any white space."""
    before, core, after = split_edges(text)
    # Full-width punctuation has its space within it.
    spaced = {bool(after), bool(after) or core.endswith(tuple("：，。、；？！）」"))}
    return {(before.count("\n"), bool(before), after.count("\n"), each) for each in spaced}


def _line_breaks(text: str) -> tuple[int, int]:
    """How many it has that cannot be put down to wrapping, and how many in all."""
    meant = 0
    for line, following in pairwise(text.split("\n")):
        unbroken = line + " " + "".join(following.split()[:1])
        width = sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in unbroken.expandtabs())
        is_meant = width < _WRAPPED_WIDTH or line.rstrip().endswith(_ENDS)
        hangs = following.startswith(_HANGING_INDENT) and not line.startswith(_HANGING_INDENT)
        meant += not following.strip() or (is_meant and not hangs)
    return meant, text.count("\n")


def code_faults(hypothesis: Hypothesis) -> list[Fault]:
    """What makes an output unsound. It answers for inline codes and spacing only if its file was given them."""
    is_plural_form, written = hypothesis.plural_form is not None, hypothesis.written

    def found(source: str | None, output: str, references: Sequence[str]) -> list[Fault]:
        if source is None:
            return min((_damage(text, output, is_plural_form) for text in references), key=len, default=[])
        faults = _damage(source, output, is_plural_form)
        for reference in references if faults else ():
            shared = {fault.description for fault in _damage(source, reference, is_plural_form)}
            faults = [fault for fault in faults if fault.description not in shared]
        return faults

    # Outer spaces are left out, as they would hide a line break.
    _, text, _ = split_edges(hypothesis.text)
    start = hypothesis.text.index(text)
    plain = {
        fault.description: fault.span and (fault.span[0] + start, fault.span[1] + start)
        for fault in found(hypothesis.source, text, [*filter(None, hypothesis.references)])
    }
    if written is None:
        excused = (EDGE_SPACES, LINE_BREAKS) if "&#10;" in (hypothesis.markup or "") else (EDGE_SPACES,)
        return [Fault("codes", problem, span) for problem, span in plain.items() if problem not in excused]

    def place(fault: Fault) -> tuple[int, int] | None:
        if fault.span is None or plain.get(fault.description):
            return plain.get(fault.description)
        before = _INLINE.sub(lambda code: code[0] * (code[0] in text), written.text[: fault.span[0]])
        return (min(len(before), len(hypothesis.text)),) * 2

    faults = found(written.source, written.text, [written.reference] if written.reference else [])
    return [Fault("codes", fault.description, place(fault)) for fault in faults]


def _is_common_english(word: str) -> bool:
    """Not a name. Only English has a dictionary that loads in a moment."""
    return simplemma.is_known(word, "en") and simplemma.lemmatize(word, "en").islower()


def _is_left_open(text: str) -> bool:
    brackets = sum(map(text.count, "([（「")) - sum(map(text.count, ")]）」"))
    return brackets > 0 or text.rstrip().endswith((",", "、", "，"))


def _loop(text: _CheckedText, is_unspaced: bool) -> str:
    """What it says three times in a row, or twice if that is long."""
    units, word = (text.letters, 3) if is_unspaced else (text.words, 1)
    least = 2 * word - is_unspaced
    if len(units) - len(set(units)) < least or len(units) - len(set(pairwise(units))) < least:
        return ""
    seen: dict[tuple[str, str], int] = {}
    period = run = 0  # The last `run` units each repeat the one that is `period` before.
    for place, bigram in enumerate(pairwise(units), 1):
        if period and bigram[1] == units[place - period]:
            run += 1
        else:
            period, run = place - seen.get(bigram, place), 2
        seen[bigram] = place
        if period and run >= max(least, period if period >= 5 * word else 2 * period):
            phrase = ("" if is_unspaced else " ").join(units[place - period + 1 : place + 1])
            if not (len(phrase) == 1 and phrase.isascii()):  # A pattern, such as XXXXXX or 0x%x 0x%x.
                return phrase
    return ""


def _spelled_out(text: _CheckedText, is_english: bool) -> set[str]:
    return {_NUMBER_WORDS.get(word.lower(), "") for word in text.words} if is_english else set()


def _are_respelled(lost: list[str], added: list[str], texts: str) -> bool:
    """`1,2` is a list as well as a fraction, dates have many orders, and 19:00 is 7 pm."""
    sides = [[part.lstrip("0") for number in side for part in number.split(".")] for side in (lost, added)]
    if _TWELVE_HOUR.search(texts):
        hours = {str(hour + 12): str(hour) for hour in range(1, 13)}
        sides = [[hours.get(part, part) for part in side if part] for side in sides]
    elif len(lost) == len(added) and lost[0].count(".") == added[0].count(".") < 2:
        return False
    return sorted(sides[0]) == sorted(sides[1])


def _with_changed_number(faults: list[Fault]) -> list[Fault]:
    """A number lost and another added are one fault."""
    numbers = [fault for fault in faults if fault.kind == "number"]
    if len(numbers) != 2 or numbers[0].span or not numbers[1].span:
        return faults
    old, new = (fault.description.split()[1] for fault in numbers)
    changed = Fault("number", f"changed {old} to {new}", numbers[1].span)
    return [changed if fault is numbers[1] else fault for fault in faults if fault is not numbers[0]]


def inconsistencies(pairs: Sequence[Pair], outputs: Sequence[str]) -> dict[int, Fault]:
    """By segment, the outputs that differ from their source's most frequent one, unless the references do too."""
    groups: dict[tuple[str, str | None, int | None], list[int]] = {}
    for index, (pair, output) in enumerate(zip(pairs, outputs, strict=True)):
        if pair.source.strip() and output.strip():
            groups.setdefault((pair.source, pair.context, pair.plural_form), []).append(index)
    faults = {}
    for group in (group for group in groups.values() if len(group) > 1):
        usual = Counter(outputs[index] for index in group).most_common(1)[0][0]
        references = {pairs[index].target for index in group if outputs[index] == usual}
        for index in group:
            if outputs[index] != usual and pairs[index].target in references:
                faults[index] = Fault("inconsistent", f"is elsewhere translated as '{usual}'", None, "minor")
    return faults
