"""A judge's sheets as files: one Excel workbook, or a CSV file for each criterion."""

import csv
import io
import math
import re
from collections.abc import Sequence
from datetime import datetime
from unicodedata import east_asian_width

from xlsxwriter import Workbook

from harness.formats.cell_text import FORMULA, as_workbook_text
from harness.human.forms import GUIDANCE, MONTH, Form
from harness.store.criteria import scale_text

_INSTRUCTIONS = "Instructions"
_TEXT_WIDTH = 100
"""Shared by the columns of text, in characters."""
_LINE_FILL = 0.9
"""How much of its width a wrapped line uses."""
_LINE_POINTS = 15
_PADDING_POINTS = 6
# Excel's limits.
_ROW_POINTS = 409
_SHEET_NAME_CHARACTERS = 31
_PROMPT_TITLE_CHARACTERS = 32

_CELL = {"text_wrap": True, "valign": "top", "border": 1, "border_color": "#D0D0D0"}
_HEADING = _CELL | {"bold": True, "font_color": "#FFFFFF", "bg_color": "#1F3864"}
_ALLOWED = ("autofilter", "sort", "format_cells", "format_columns", "format_rows", "insert_columns")
_VALUE = re.compile(
    rf"true|false|(?!%)(?=.*\d)(?:[\d\s.,:/%$€£()+-]|e(?=[+-]?\d)|[ap]m|{MONTH}[a-z]{{0,6}})++", re.IGNORECASE
)
"""What a spreadsheet may take for a truth value, number, date or time."""


def workbook_bytes(judge: str, forms: Sequence[Form], created: datetime) -> bytes:
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": created})
        _add_instructions(book, judge, forms)
        for number, form in enumerate(forms, 1):
            _add_form(book, number, form)
    return stream.getvalue()


def _add_instructions(book: Workbook, judge: str, forms: Sequence[Form]) -> None:
    sheet = book.add_worksheet(_INSTRUCTIONS)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    for column, width in enumerate((7, 22, 70)):
        sheet.set_column(column, column, width)
    bold = book.add_format({"bold": True})
    score_style = book.add_format({"bold": True, "align": "center"})
    title = book.add_format({"bold": True, "font_size": 14, "font_color": "#1F3864"})
    sheet.write_string(0, 0, f"Translations for {judge} to judge", title)
    row = 1
    guidance = [*GUIDANCE, "To sort a sheet, unprotect it first; it has no password."]
    for row, line in enumerate(guidance, 2):
        sheet.write_string(row, 0, line)
    for number, form in enumerate(forms, 1):
        sheet.write_string(
            row + 2, 0, f"Step {number}: {form.criterion.title} ({len(form.rows):,} rows)", title
        )
        sheet.write_string(row + 3, 0, form.question)
        row += 3
        for score, label, text in form.levels:
            row += 1
            sheet.write_number(row, 0, score, score_style)
            sheet.write_string(row, 1, label, bold)
            sheet.write_string(row, 2, text)


def _add_form(book: Workbook, number: int, form: Form) -> None:
    sheet = book.add_worksheet(_sheet_name(book, number, form))
    score_column, last_row = len(form.headings) - 2, len(form.rows)
    id_style = book.add_format(_CELL | {"font_color": "#808080", "font_size": 8})
    text_style = book.add_format(_CELL | {"num_format": "@"})
    score_style = book.add_format(_CELL | {"locked": False, "align": "center", "bg_color": "#FFF8DC"})
    comment_style = book.add_format(_CELL | {"locked": False, "num_format": "@"})
    text_width = _TEXT_WIDTH // (score_column - 1)
    sheet.set_column(0, 0, 14)
    sheet.set_column(1, score_column - 1, text_width)
    sheet.set_column(score_column, score_column, 17)
    sheet.set_column(score_column + 1, score_column + 1, 28)
    sheet.set_column(score_column + 2, score_column + 20, None, book.add_format({"locked": False}))
    heading_style = book.add_format(_HEADING)
    for column, heading in enumerate(form.headings):
        sheet.write_string(0, column, as_workbook_text(heading), heading_style)
    for row, cells in enumerate(form.rows, 1):
        sheet.set_row(row, _row_height(cells[1:], text_width))
        for column, text in enumerate(cells):
            sheet.write_string(row, column, as_workbook_text(text), text_style if column else id_style)
        sheet.write_blank(row, score_column, None, score_style)
        sheet.write_blank(row, score_column + 1, None, comment_style)
    sheet.data_validation(1, score_column, last_row, score_column, _validation(form))
    sheet.autofilter(0, 0, last_row, score_column + 1)
    sheet.freeze_panes(1, 0)
    sheet.set_selection(1, score_column, 1, score_column)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.protect("", dict.fromkeys(_ALLOWED, True))


def _row_height(texts: Sequence[str], width: int) -> int:
    """LibreOffice does not fit a row to its wrapped text on opening, and a judge would see one line of it."""

    def lines(paragraph: str) -> int:
        wide = sum(east_asian_width(char) in "WF" or char.isupper() for char in paragraph)
        return math.ceil((len(paragraph) + wide + 1) / (width * _LINE_FILL))

    most = max(sum(map(lines, text.split("\n"))) for text in texts)
    return min(most * _LINE_POINTS + _PADDING_POINTS, _ROW_POINTS)


def _sheet_name(book: Workbook, number: int, form: Form) -> str:
    name = re.sub(r"[\[\]:*?/\\']", " ", form.criterion.title)[:_SHEET_NAME_CHARACTERS]
    is_taken = any(sheet.name.lower() == name.lower() for sheet in book.worksheets())
    return f"Sheet {number}" if is_taken else name


def _validation(form: Form) -> dict[str, object]:
    criterion = form.criterion
    allowed: dict[str, object] = (
        {"validate": "list", "source": list(criterion.points)}
        if criterion.points
        else {
            "validate": "decimal",
            "criteria": "between",
            "minimum": criterion.low,
            "maximum": criterion.high,
        }
    )
    return allowed | {
        "input_title": criterion.title[:_PROMPT_TITLE_CHARACTERS],
        "input_message": "\n".join(f"{score:g}  {label}" for score, label, _ in form.levels),
        "error_message": f"Give a score on the scale {scale_text(criterion.scale)}, or leave the cell empty.",
    }


def csv_bytes(form: Form) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(_as_csv_text, form.headings))
    writer.writerows([*map(_as_csv_text, row), "", ""] for row in form.rows)
    # Without the byte-order mark, Excel reads UTF-8 as the local legacy encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _as_csv_text(text: str) -> str:
    """With the apostrophe that stops a spreadsheet from making a formula, number or date of it, where one would."""
    return f"'{text}" if FORMULA.match(text) or _VALUE.fullmatch(text) else text


def instruction_bytes(forms: Sequence[Form]) -> bytes:
    lines = ["How to judge", "", *GUIDANCE]
    for number, form in enumerate(forms, 1):
        lines += ["", f"Step {number}: {form.criterion.title}", form.question]
        lines += [f"  {score:g}  {label}. {text}".rstrip() for score, label, text in form.levels]
    return ("\n".join(lines) + "\n").encode()
