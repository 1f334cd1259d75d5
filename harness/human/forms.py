"""What a judge's sheets say, in any file format; and how the text in a cell is known again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from harness.store.blind_key import Item, Key, Task
from harness.store.criteria import ACCURACY, INTELLIGIBILITY, LEVELS, Criterion, folded_name, scale_text
from harness.store.judged_texts import JudgedTexts
from harness.store.run import Run
from harness.text import nfc

ID, SOURCE, REFERENCE, TRANSLATION, COMMENT = HEADINGS = "ID", "Source", "Reference", "Translation", "Comment"
CONTEXT, SCORE, BETTER, NO_ERRORS = "Context", "Score", "Better", "No errors"
RIVALS = "Translation A", "Translation B"
PREFERENCES = {"A": 1, "tie": 0, "B": -1}
MISSING = "[missing]"
ERROR_LISTS = {"major": "Major errors", "minor": "Minor errors"}
"""The columns of an ESA sheet."""
ERROR_FIELDS = "Words", "Category", "Severity"
ERRORS_PER_ROW = 5
"""An MQM sheet has the fields so many times. Freitag and others (2021) ask for the five worst errors at most."""
NEIGHBOURS = 2
"""On each side of a segment."""
WITHOUT_SOURCE = frozenset({INTELLIGIBILITY.name, "fluency"})
"""Criteria that are judged on the translation alone."""

GUIDANCE = (
    "Answer each row. Judge every translation by itself, and work alone.",
    "Finish each sheet before you open the next, and do not go back to change it.",
    "The rows are shuffled, and some look alike. Leave a row empty if you cannot judge it.",
    "Do not change the ID or the texts. You may add comments, save at any time, and rename the file.",
)

OMISSION, NON_TRANSLATION = "Accuracy/Omission", "Non-translation"
CATEGORIES = {
    "Accuracy/Mistranslation": "It does not mean what the source does.",
    OMISSION: "Something in the source is missing.",
    "Accuracy/Addition": "It says something that the source does not.",
    "Accuracy/Untranslated text": "It is left in the source's language.",
    "Fluency/Grammar": "The form or order of words is wrong.",
    "Fluency/Spelling": "Capitals too.",
    "Fluency/Punctuation": "Spacing too.",
    "Fluency/Register": "It is too formal, or too familiar.",
    "Fluency/Inconsistency": "It does not agree with the text around it.",
    "Terminology/Inappropriate for context": "It is not the term of this field.",
    "Terminology/Inconsistent use of terminology": "Another term is used for it nearby.",
    "Style/Awkward": "It is correct, but not how one would say it.",
    "Locale convention": "A date, number, currency or address has the wrong format.",
    "Other": "Any other error.",
    NON_TRANSLATION: "The whole is too garbled for its errors to be told apart.",
}
"""Under the names that Google's MQM data has."""
SEVERITIES = {
    "minor": "The meaning is clear, but the wording, grammar or style should be better.",
    "major": "The meaning is changed or hard to make out, or a reader would be misled.",
}
_ESA_ANCHORS = (
    (100, "perfect", "Perfect meaning and grammar."),
    (66, "most meaning kept", "Few mistakes of grammar."),
    (33, "some meaning kept", "Important parts are missing, or it is hard to follow."),
    (0, "no meaning kept", "Nearly all is lost."),
)

EMPTY_OUTPUT = "(no output)"
CELL_CHARACTERS = 32_000
"""Excel holds at most 32,767."""

MONTH = (
    "(?:jan|janv|ene|gen|feb|févr|fev|mar|mars|mär|mrz|mrt|apr|avr|abr|may|mai|mag|mei|jun|juin|giu|jul|juil|lug"
    "|aug|août|ago|sep|sept|set|oct|okt|ott|nov|dec|déc|dez|dic)"
)
"""As spreadsheets abbreviate them in western European languages."""
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ufffe\uffff]|_x00[01][0-9A-F]_")
_TIE = re.compile(r"=|tied?\b.*|equal\w*( good| bad)?|same|draw|both( good| bad)?|neither|no preference")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


class FormRow(NamedTuple):
    id: str
    texts: tuple[str, ...]
    before: Sequence[tuple[str, ...]]
    after: Sequence[tuple[str, ...]]
    """The same columns for the neighbouring segments, in the document's order."""
    note: str
    """The context that the segment's file gives it, such as a `msgctxt`."""


@dataclass(frozen=True)
class Form:
    """What one judge is asked on one criterion."""

    criterion: Criterion
    titles: tuple[str, ...]
    """Of each row's texts."""
    rows: Sequence[FormRow]

    @property
    def has_context(self) -> bool:
        return any(row.before or row.after for row in self.rows)

    @property
    def title(self) -> str:
        return self.criterion.title

    @property
    def question(self) -> str:
        name, original = self.criterion.name, self.titles[0].lower()
        match self.criterion.protocol:
            case "esa":
                return "Mark the errors in the translation, and then score it from 0 to 100."
            case "mqm":
                return "Mark each error in the translation, with its category and severity."
            case "pairwise":
                return f"Which translation is better{'' if name == 'preference' else f' for {name}'}?"
        if name == INTELLIGIBILITY.name:
            return "Reading only the translation, how easy is it to understand?"
        if name == ACCURACY.name:
            return f"How faithfully does the translation give the meaning of the {original}?"
        return f"Rate the translation for {name}, on the scale {scale_text(self.criterion.scale)}."

    @property
    def levels(self) -> Sequence[tuple[float, str, str]]:
        """Scores with their label and description, best first."""
        if self.criterion.protocol != "scales":
            return _ESA_ANCHORS if self.criterion.protocol == "esa" else ()
        if described := LEVELS.get(self.criterion):
            return [(score, *level) for score, level in enumerate(described)][::-1]
        return [(self.criterion.best, "best", ""), (self.criterion.worst, "worst", "")]

    @property
    def legend(self) -> list[tuple[str, str]]:
        """Each score, severity and category, with what it means."""
        protocol = self.criterion.protocol
        return [
            *((name.capitalize(), text) for name, text in SEVERITIES.items() if protocol in ("esa", "mqm")),
            *(CATEGORIES.items() if protocol == "mqm" else ()),
            *((f"{score:g} {label}", text) for score, label, text in self.levels),
        ]


def documents_of(run: Run) -> list[str | int | None]:
    """For each segment, what it shares with its neighbours; None if it has none."""
    if run.manifest.corpus.drawn_singly:
        return [None] * len(run.segments)
    return [segment.document if segment.block is None else segment.block for segment in run.segments]


def make_form(outputs: JudgedTexts, key: Key, task: Task) -> Form:
    run, has_original = outputs.run, task.criterion.name not in WITHOUT_SOURCE
    documents = documents_of(run)

    def originals(index: int) -> list[str]:
        return [original(run, index)] if has_original else []

    def neighbours(item: Item, step: int) -> list[tuple[str, ...]]:
        """From the nearest. Their translations are by a system that made the item."""
        own = documents[item.segment]
        near = takewhile(
            lambda index: own is not None and 0 <= index < len(documents) and documents[index] == own,
            (item.segment + step * distance for distance in range(1, NEIGHBOURS + 1)),
        )
        return [
            (*originals(at), *(shown(outputs.texts(s.systems[0])[at]) for s in item.sides)) for at in near
        ]

    def row(row_id: str, item: Item) -> FormRow:
        texts = (*originals(item.segment), *(side.text for side in item.sides))
        note = has_original and run.segments[item.segment].context
        return FormRow(row_id, texts, neighbours(item, -1)[::-1], neighbours(item, 1), note or "")

    titles = RIVALS if task.criterion.protocol == "pairwise" else (TRANSLATION,)
    rows = [row(row_id, key.items[place]) for row_id, place in task.rows]
    return Form(task.criterion, (original_heading(run), *titles) if has_original else titles, rows)


def original_heading(run: Run) -> str:
    return REFERENCE if run.segments[0].source is None else SOURCE


def original(run: Run, index: int) -> str:
    """What a translation is held against: the source, or the reference in a run that has no source."""
    segment = run.segments[index]
    return shown(segment.reference if segment.source is None else segment.source)


def shown(text: str) -> str:
    """An output as a judge sees it."""
    return _UNSEEN.sub("", text)[:CELL_CHARACTERS].strip() or EMPTY_OUTPUT


def shown_places(text: str) -> Sequence[int]:
    """Where in the text each character of `shown(text)` is. For " a\\x01b" that is 1 and 3."""
    unseen = {place for found in _UNSEEN.finditer(text) for place in range(*found.span())}
    kept = [place for place in range(len(text)) if place not in unseen][:CELL_CHARACTERS]
    seen = "".join(text[place] for place in kept)
    return kept[len(seen) - len(seen.lstrip()) : len(seen.rstrip())]


def is_tie(cell: str) -> bool:
    return bool(_TIE.fullmatch(folded_name(cell)))


def straight(text: str) -> str:
    return text.translate(_STRAIGHT_QUOTES)


def comparable(text: str) -> str:
    """The text without what saving a sheet may change: spacing, the kind of quote, a leading apostrophe."""
    return " ".join(straight(nfc(shown(text))).split()).lstrip("' ")


def is_same_text(cell: str, text: str) -> bool:
    """Whether a cell shows the text, even if a spreadsheet opened or saved its CSV in a legacy encoding."""
    if cell == text:
        return True
    seen, expected = comparable(cell), comparable(text)
    if seen in (expected, comparable(text.encode(errors="replace").decode("cp1252", errors="ignore"))):
        return True
    pairs = zip(seen, expected, strict=True)
    return len(seen) == len(expected) and all(a == b or (a == "?" and not b.isascii()) for a, b in pairs)
