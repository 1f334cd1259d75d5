"""What a judge's sheets say, in any file format; and how the text in a cell is known again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from harness.store.blind_key import Key, Task
from harness.store.criteria import ACCURACY, INTELLIGIBILITY, LEVELS, Criterion, scale_text
from harness.store.run import Run
from harness.text import nfc

ID, SOURCE, REFERENCE, TRANSLATION, COMMENT = HEADINGS = "ID", "Source", "Reference", "Translation", "Comment"
WITHOUT_SOURCE = frozenset({INTELLIGIBILITY.name, "fluency"})
"""Criteria that are judged on the translation alone."""

GUIDANCE = (
    "Give each row one score. Judge every translation by itself, and work alone.",
    "Finish each sheet before you open the next, and do not go back to change it.",
    "The rows are shuffled, and some look alike. Leave a score empty if you cannot judge it.",
    "Do not change the ID or the texts. You may add comments, save at any time, and rename the file.",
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
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


@dataclass(frozen=True)
class Form:
    """One criterion's sheet. The score and comment cells follow those in `rows`."""

    criterion: Criterion
    headings: tuple[str, ...]
    rows: Sequence[tuple[str, ...]]

    @property
    def question(self) -> str:
        name, original = self.criterion.name, self.headings[1].lower()
        if name == INTELLIGIBILITY.name:
            return "Reading only the translation, how easy is it to understand?"
        if name == ACCURACY.name:
            return f"How faithfully does the translation give the meaning of the {original}?"
        return f"Rate the translation for {name}, on the scale {scale_text(self.criterion.scale)}."

    @property
    def levels(self) -> Sequence[tuple[float, str, str]]:
        """Scores with their label and description, best first."""
        if described := LEVELS.get(self.criterion):
            return [(score, *level) for score, level in enumerate(described)][::-1]
        return [(self.criterion.best, "best", ""), (self.criterion.worst, "worst", "")]


def make_form(run: Run, key: Key, task: Task) -> Form:
    items = [(row_id, key.items[place]) for row_id, place in task.rows]
    last = (TRANSLATION, task.criterion.title, COMMENT)
    if task.criterion.name in WITHOUT_SOURCE:
        return Form(task.criterion, (ID, *last), [(row_id, item.text) for row_id, item in items])
    rows = [(row_id, original(run, item.segment), item.text) for row_id, item in items]
    return Form(task.criterion, (ID, original_heading(run), *last), rows)


def original_heading(run: Run) -> str:
    return REFERENCE if run.segments[0].source is None else SOURCE


def original(run: Run, index: int) -> str:
    """What a translation is held against: the source, or the reference in a run that has no source."""
    segment = run.segments[index]
    return shown(segment.reference if segment.source is None else segment.source)


def shown(text: str) -> str:
    """An output as a judge sees it."""
    return _UNSEEN.sub("", text)[:CELL_CHARACTERS].strip() or EMPTY_OUTPUT


def comparable(text: str) -> str:
    """The text without what saving a sheet may change: spacing, the kind of quote, a leading apostrophe."""
    return " ".join(nfc(shown(text)).translate(_STRAIGHT_QUOTES).split()).lstrip("' ")


def is_same_text(cell: str, text: str) -> bool:
    """Whether a cell shows the text, even if a spreadsheet opened or saved its CSV in a legacy encoding."""
    if cell == text:
        return True
    seen, expected = comparable(cell), comparable(text)
    if seen in (expected, comparable(text.encode(errors="replace").decode("cp1252", errors="ignore"))):
        return True
    pairs = zip(seen, expected, strict=True)
    return len(seen) == len(expected) and all(a == b or (a == "?" and not b.isascii()) for a, b in pairs)
