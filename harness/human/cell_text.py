"""Text in a spreadsheet's cells: keeping it text on the way out, and knowing it again on the way in."""

import re

from harness.formats.cell_text import FORMULA
from harness.text import nfc

EMPTY_OUTPUT = "(no output)"
CELL_CHARACTERS = 32_000
"""Excel holds at most 32,767."""

MONTH = (
    "(?:jan|janv|ene|gen|feb|févr|fev|mar|mars|mär|mrz|mrt|apr|avr|abr|may|mai|mag|mei|jun|juin|giu|jul|juil|lug"
    "|aug|août|ago|sep|sept|set|oct|okt|ott|nov|dec|déc|dez|dic)"
)
"""As spreadsheets abbreviate them in western European languages."""
_VALUE = re.compile(
    rf"true|false|(?!%)(?=.*\d)(?:[\d\s.,:/%$€£()+-]|e(?=[+-]?\d)|[ap]m|{MONTH}[a-z]{{0,6}})++", re.IGNORECASE
)
"""What a spreadsheet may take for a truth value, number, date or time."""
_UNSEEN = re.compile(r"[\x00-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\ufeff\ufffe\uffff]|_x00[01][0-9A-F]_")
_STRAIGHT_QUOTES = str.maketrans("‘’“”", "''\"\"")


def as_csv_text(text: str) -> str:
    """With the apostrophe that stops a spreadsheet from making a formula, number or date of it, where one would."""
    return f"'{text}" if FORMULA.match(text) or _VALUE.fullmatch(text) else text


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
