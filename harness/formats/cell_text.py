"""Keeping text from being taken for something else when a spreadsheet opens it."""

import re

FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]")
"""How a cell starts that some spreadsheet would evaluate."""


def as_workbook_text(text: str) -> str:
    # XlsxWriter takes a string of this shape for its own rich-text markup, and writes it unescaped.
    return f"{text} " if text.startswith("<r>") and text.endswith("</r>") else text
