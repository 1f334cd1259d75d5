"""What a label such as `adequacy_rater1` (a heading, a title, a sheet's or file's name) says about scores."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import combinations_with_replacement
from pathlib import PureWindowsPath
from typing import NamedTuple

from harness.errors import HarnessError
from harness.formats.headings import ROLES, squashed, words_of
from harness.store.criteria import SCALE, STANDARD, Scale, folded_name, read_scale
from harness.store.judged_texts import JudgedTexts
from harness.text import nfc


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


QUALITIES = word_set(
    "intelligibility accuracy adequacy fluency fidelity faithfulness grammar grammaticality meaning style "
    "terminology spelling punctuation readability naturalness clarity comprehensibility acceptability coherence "
    "consistency completeness correctness usability quality overall pragmatics pragmatic semantics semantic "
    "syntax morphosyntactic register tone genauigkeit verstandlichkeit lesbarkeit grammatik fluidite fidelite "
    "wordorder intelligibilite exactitude fluidez adecuacion inteligibilidad exactitud"
)
"""Criteria that are known without a flag. On each, higher is better."""
RANKS_AND_ERRORS = word_set(
    "rank ranks ranked ranking rankings place position rang platz classement error errors err issue issues problem "
    "problems mistake mistakes fault faults penalty penalties severity mqm edits hter ter wer distance loss "
    "typos violations omissions fehler erreurs fautes errores errori erros fouten"
)
AVERAGES = word_set("mean means average averages avg median sd std stdev mittelwert moyenne media")
SUMMARIES = AVERAGES | word_set("summary total totals sum count")
PARTS = word_set("sheet tabelle feuil feuille hoja foglio blad list part batch page set doc day round week")
"""With a number, these divide the work and are not people."""
REFERENCES = {word for word, role in ROLES.items() if role == "reference"}
REFERENCES |= {"human", "gold", "humantranslation", "referencetranslation"}
COPY_MARK = re.compile(
    r"^copy of |(?:[ _.-]++(?:copy|corrected|correction|fixed|revised|updated|final|new|old|v\d+)| ?\(\d+\))$",
    re.IGNORECASE,
)
"""What is added to the name of a file or sheet when it is saved again."""
WORDS_IN_LABEL = 3
TITLE, SHEET_NAME, FILE_NAME = "the title", "the sheet's name", "the file's name"

_FILLERS = word_set("of the for by from scale translation output mt system engine translator human raw")
_CORRECTIONS = word_set("correction corrected edited suggestion suggested")
_JUDGE = "|".join(word for word, role in ROLES.items() if role == "judge")
_NUMBERED_JUDGE = re.compile(rf"(?:{_JUDGE})(?:[\W_]*\d+|[\W_]+[a-z]|(?-i:[A-Z]))|[rjae]\d+", re.IGNORECASE)
_MOST_WORDS = 16
_MISSPELT = 0.88
_STATED_SCALE = re.compile(rf"(?<![\w.-])(?=-\d|[01]\D){SCALE.pattern}(?![\w.-])")
_QUESTION_NUMBER = re.compile(r"^[A-Za-z]?\d+[.)]\s")
_ASIDE = re.compile(r"(?<=.)(?:\([^()]*\)|\[[^\[\]]*\]|(?:[:\n]| [-–—] )[^\n(\[]*)")
_REFERENCE_PART = re.compile(r"(?:^|\.)((?i:ref(?:erence)?)[._ -]?([A-Za-z]|\d)?)(?=\.|$)")
"""As in `news.ref.A.en` and `refB`. The second group tells one reference from another."""


class Clue(NamedTuple):
    """The system, criterion or judge of a whole table, and where it was found."""

    name: str
    where: str

    def __str__(self) -> str:
        return f"{self.name} ({self.where})"


@dataclass(eq=False)
class Label:
    text: str
    system: str = ""
    criterion: str = ""
    judge: str = ""
    scale: Scale | None = None
    says_score: bool = False
    rest: str = ""
    """The words that are none of those."""

    @property
    def is_telling(self) -> bool:
        return bool(self.system or self.criterion or self.judge or self.scale or self.says_score)

    @property
    def is_comment(self) -> bool:
        return has_role(self.rest, "comment") or not _CORRECTIONS.isdisjoint(keys_of(self.rest))


def keys_of(text: str) -> set[str]:
    return {word.key for word in words_of(text)}


def has_role(text: str, *roles: str) -> bool:
    return any(ROLES.get(key) in roles for key in keys_of(text))


def has_errors(text: str) -> bool:
    return bool(keys_of(text) & RANKS_AND_ERRORS)


def is_part(name: str) -> bool:
    """Such as `Sheet1`, `Batch 2` or a bare number."""
    return all(key in PARTS or key.isdecimal() for key in keys_of(name) - {"document"})


def is_title(cells: Sequence[str]) -> bool:
    """Such as `Anna`, or `System:` with a name beside it. `Page 2` only goes on with the same table."""
    return bool(cells) and (len(cells) == 1 or cells[0].endswith(":")) and not is_part(cells[0])


def is_summary(cells: Iterable[str]) -> bool:
    """Whether a row is labelled as a total or an average."""
    return any(keys & SUMMARIES for cell in cells if len(keys := keys_of(cell)) <= WORDS_IN_LABEL)


def stated_scales(text: str) -> list[Scale]:
    """Ranges that start at 1 or below, so that `2023-2024` and `rows 51-100` are none."""
    return [scale for scale in map(read_scale, _STATED_SCALE.finditer(text)) if scale[0] < scale[1]]


class SystemNames:
    """Which system or reference a name stands for; "" if none.

    A reference has no name of its own, so each name that is found to mean one is added to `outputs`.
    """

    def __init__(self, outputs: JudgedTexts, flags: Sequence[str]) -> None:
        self.outputs, self._systems = outputs, outputs.run.manifest.systems
        self._places = _reference_places(outputs)
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for name, entry in self._systems.items():
            path = PureWindowsPath(str(entry.options.get("path", "")))
            files = {squashed(path.name), squashed(path.stem)} - set(map(squashed, self._systems))
            for spelling in {squashed(name), *files} - {""}:
                self._spellings[spelling].add(name)
        self.declared: dict[str, str] = {}
        """From `--system`, by squashed name; the system of a sheet that names none is under ""."""
        for flag in flags:
            name, _, system = map(str.strip, flag.rpartition("="))
            known = self._system(system)
            reference = not known and self._reference(system, name)
            self.declared[squashed(name)] = reference or outputs.require(known or system)

    def exactly(self, name: str) -> str:
        """Whatever its case and punctuation. The system may not have finished."""
        declared = squashed(name) and self.declared.get(squashed(name))
        return declared or self._system(name) or self._reference(name)

    def find(self, name: str) -> str:
        """As `exactly`, but the name may be that of a file, such as `news.hyp.stm.fr.txt`."""
        file = PureWindowsPath(name).name
        if found := self.exactly(name) or self.exactly(file):
            return found
        parts = file.split(".")[:_MOST_WORDS]
        for length in range(len(parts) - 1, 0, -1):
            runs = (".".join(parts[start : start + length]) for start in range(len(parts) - length + 1))
            # After `gpt-4`, a part such as `.1` goes on with the name.
            named = {self._system(run) for run in runs if not re.search(rf"{re.escape(run)}\.v?\d", file)}
            if systems := named - {""}:
                return systems.pop() if len(systems) == 1 else ""
        part = _REFERENCE_PART.search(file)
        return self._reference(part[1]) if part else ""

    def resolve(self, names: Iterable[str], where: object) -> dict[str, tuple[str, ...]]:
        """What each of a table's names stands for, if it is known."""
        known, claims = {}, dict[str | int, str]()
        for name in sorted(set(names) - {""}):
            # Appraise joins the names of systems that gave the same output with a plus.
            parts = [name] if self.exactly(name) else name.split("+")
            if all(found := tuple(self.find(part.strip()) for part in parts)):
                known[name] = found
            if name in known and len(found) == 1 and squashed(name) not in self.declared:
                rival = claims.setdefault(self.outputs.references.get(found[0], found[0]), name)
                if squashed(rival) != squashed(name):
                    raise HarnessError(
                        f"{where}: {rival} and {name} could each be {found[0]}; say what each stands for with "
                        "--system NAME=SYSTEM, or take the other's rows out"
                    )
        return known

    def unknown(self, name: str) -> str:
        return (
            f"'{name}' is not a system of this run ({', '.join(self.outputs.systems)}); "
            "map it with --system NAME=SYSTEM or --system NAME=reference"
        )

    def _system(self, name: str) -> str:
        systems = {name} if name in self._systems else self._spellings.get(squashed(name), set())
        return min(systems) if len(systems) == 1 else ""

    def _reference(self, name: str, alias: str = "") -> str:
        place, name = self._places.get(squashed(name)), alias or name
        if place is None or name in self._systems:
            return ""
        self._places[squashed(name)] = self.outputs.references.setdefault(name, place)
        return name if self.outputs.references[name] == place else ""


def _reference_places(outputs: JudgedTexts) -> dict[str, int | None]:
    """By each name of a reference, its place among a segment's; None if the name is that of several."""
    files = [PureWindowsPath(name) for name in outputs.run.manifest.reference_files]
    count = max(len(segment.references) for segment in outputs.run.segments)
    parts = enumerate(_REFERENCE_PART.search(file.name) for file in files)
    marks = {part[2].lower(): at for at, part in parts if part and part[2]} or (
        {"a": 0} if count == 1 else {}
    )
    marks = {str(at + 1): at for at in range(count)} | marks
    usual = dict.fromkeys(REFERENCES if count == 1 else (), 0)
    usual |= {word + mark: at for mark, at in marks.items() for word in ("ref", "reference")}
    own: dict[str, int | None] = {}
    for name, at in [*outputs.references.items(), *((file.stem, at) for at, file in enumerate(files))]:
        own[squashed(name)] = at if own.get(squashed(name), at) == at else None
    return usual | own | {"": None}


class LabelParser:
    def __init__(self, systems: SystemNames, criteria: Iterable[str]) -> None:
        self._systems = systems
        self.declared = {squashed(name): name for name in [*STANDARD, *criteria] if squashed(name)}

    def criterion(self, text: str) -> str | None:
        key, words = squashed(text), words_of(text)
        if key in self.declared or key in QUALITIES:
            return self.declared.get(key) or " ".join(word.key for word in words)
        return next(iter(get_close_matches(key, STANDARD, 1, _MISSPELT)), None) if len(words) == 1 else None

    def parse(self, text: str, *, with_systems: bool = True) -> Label:
        left = _ASIDE.sub(_without_guidance, _QUESTION_NUMBER.sub("", _STATED_SCALE.sub(" ", nfc(text))))

        def take(recognise: Callable[[str], str | None]) -> list[str]:
            """What `recognise` makes of runs of words, the longest first. Those are then blanked out."""
            nonlocal left
            found, words = {}, words_of(left)[:_MOST_WORDS]
            runs = [(first.start, last.end) for first, last in combinations_with_replacement(words, 2)]
            for start, end in sorted(runs, key=lambda run: run[0] - run[1]):
                if "\0" not in left[start:end] and (name := recognise(left[start:end])):
                    found[start], left = name, left[:start] + "\0" * (end - start) + left[end:]
            return [found[start] for start in sorted(found)]

        is_system = with_systems and self._systems.exactly(left.strip())
        judges = take(lambda run: run if _NUMBERED_JUDGE.fullmatch(run) and not is_system else None)
        systems = set(take(self._systems.exactly)) if with_systems else set()
        # `Accuracy errors` is not accuracy, though the user may have a criterion of that whole name.
        criteria = take(lambda run: self.criterion(run) if has_errors(run) == has_errors(left) else None)
        roles = take(lambda run: role if (role := ROLES.get(squashed(run))) in ("score", "judge") else None)
        take(lambda run: run if run.lower() in _FILLERS else None)
        rest = " ".join(part[w[0].start : w[-1].end] for part in left.split("\0") if (w := words_of(part)))
        if "judge" in roles and not judges:
            judges, rest = [rest], ""
        return Label(
            text,
            system=systems.pop() if len(systems) == 1 else "",
            criterion=folded_name(" ".join(dict.fromkeys(criteria))),
            judge=judges[0] if judges else "",
            scale=scales[0] if len(scales := stated_scales(text)) == 1 else None,
            says_score="score" in roles,
            rest=rest,
        )


def _without_guidance(aside: re.Match[str]) -> str:
    """`Accuracy (does it match the reference?)` names no system, and no criterion called `match`."""
    is_long = len(re.findall(r"\w\S*", aside[0])) > WORDS_IN_LABEL or re.search(r"\?|\d ?=", aside[0])
    is_telling = has_role(aside[0], "comment", "judge") or is_summary(aside[0].split()[:2])
    return " " if is_long and not is_telling else aside[0]
