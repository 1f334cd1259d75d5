"""A judge's sheets as files: one Excel workbook, or a CSV file for each criterion."""

import csv
import io
import math
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple
from unicodedata import east_asian_width

from xlsxwriter import Workbook

from harness.formats.cell_text import FORMULA, as_workbook_text
from harness.human import forms
from harness.human.forms import MONTH, Form, FormRow
from harness.store.criteria import scale_text

_INSTRUCTIONS = "Instructions"
_TEXT_WIDTH = 100
"""Shared by the columns of text, in characters."""
_CONTEXT_WIDTH = 50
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


_HOW_TO_ANSWER = {
    "scales": (),
    "esa": (
        "Copy the words of each error into the column for its severity. Put | between two errors.",
        f"Where something is left out, copy it from the source, or write {forms.MISSING}.",
        "If the words occur twice, add some around them, and put the error in brackets: over [the] moon.",
    ),
    "mqm": (
        "For each error, copy its words, and choose a category and a severity. For an omission, copy from the source.",
        "If the words occur twice, add some around them, and put the error in brackets: over [the] moon.",
        f"If a translation has none, put an x under '{forms.NO_ERRORS}'. A row that is left empty is not judged.",
    ),
    "pairwise": (f"Under '{forms.BETTER}', write A, B or tie.",),
}


class _Field(NamedTuple):
    """A column that the judge fills in."""

    heading: str
    width: int
    validation: dict[str, object] | None = None
    is_number: bool = False


def _fields(form: Form) -> list[_Field]:
    def choice(heading: str, width: int, source: Sequence[str] | str) -> _Field:
        return _Field(heading, width, {"validate": "list", "source": source})

    match form.criterion.protocol:
        case "scales":
            fields = [_Field(form.title, 17, _validation(form), is_number=True)]
        case "esa":
            fields = [_Field(heading, 26) for heading in forms.ERROR_LISTS.values()]
            fields.append(_Field(forms.SCORE, 10, _validation(form), is_number=True))
        case "pairwise":
            fields = [choice(forms.BETTER, 11, list(forms.PREFERENCES))]
        case "mqm":
            fields = [choice(forms.NO_ERRORS, 8, ["x"])]
            for number in range(1, forms.ERRORS_PER_ROW + 1):
                words, category, severity = (f"{name} {number}" for name in forms.ERROR_FIELDS)
                # Excel takes no list of over 255 characters, so this one is a range of the instructions.
                fields += [_Field(words, 20), choice(category, 22, "=Categories")]
                fields.append(choice(severity, 10, list(forms.SEVERITIES)))
    return [*fields, _Field(forms.COMMENT, 28)]


def _given(form: Form) -> tuple[list[str], list[list[str]]]:
    """The headings and rows of the columns that the judge only reads."""

    def context(row: FormRow) -> list[str]:
        lines = [*(text for near in row.before[-1:] for text in near), "[…]", *(*row.after[:1], ())[0]]
        return ["\n".join(lines)[: forms.CELL_CHARACTERS]]

    if not form.has_context:
        return [forms.ID, *form.titles], [[row.id, *row.texts] for row in form.rows]
    return [forms.ID, forms.CONTEXT, *form.titles], [[row.id, *context(row), *row.texts] for row in form.rows]


def _steps(form: Form) -> list[str]:
    context = [f"'{forms.CONTEXT}' has the segments before and after. Do not judge them."] * form.has_context
    return [form.question, *_HOW_TO_ANSWER[form.criterion.protocol], *context]


def workbook_bytes(judge: str, sheets: Sequence[Form], created: datetime) -> bytes:
    stream = io.BytesIO()
    with Workbook(stream, {"in_memory": True}) as book:
        book.set_properties({"created": created})
        _add_instructions(book, judge, sheets)
        for number, form in enumerate(sheets, 1):
            _add_form(book, number, form)
    return stream.getvalue()


def _add_instructions(book: Workbook, judge: str, sheets: Sequence[Form]) -> None:
    sheet = book.add_worksheet(_INSTRUCTIONS)
    sheet.hide_gridlines(2)
    sheet.fit_to_pages(1, 0)
    sheet.set_column(0, 0, 44 if sheets[0].criterion.protocol == "mqm" else 24)
    sheet.set_column(1, 1, 76)
    bold = book.add_format({"bold": True})
    title = book.add_format({"bold": True, "font_size": 14, "font_color": "#1F3864"})
    sheet.write_string(0, 0, f"Translations for {judge} to judge", title)
    row = 1
    guidance = [*forms.GUIDANCE, "To sort a sheet, unprotect it first; it has no password."]
    for row, line in enumerate(guidance, 2):
        sheet.write_string(row, 0, line)
    for number, form in enumerate(sheets, 1):
        row += 2
        sheet.write_string(row, 0, f"Step {number}: {form.title} ({len(form.rows):,} rows)", title)
        for line in _steps(form):
            row += 1
            sheet.write_string(row, 0, line)
        for term, meaning in form.legend:
            row += 1
            sheet.write_string(row, 0, term, bold)
            sheet.write_string(row, 1, meaning)
        if form.criterion.protocol == "mqm":
            first = row + 2 - len(forms.CATEGORIES)
            book.define_name("Categories", f"={_INSTRUCTIONS}!$A${first}:$A${row + 1}")


def _add_form(book: Workbook, number: int, form: Form) -> None:
    sheet = book.add_worksheet(_sheet_name(book, number, form))
    (headings, rows), fields = _given(form), _fields(form)
    first, last_row, is_wide = len(headings), len(rows), form.criterion.protocol == "mqm"
    id_style = book.add_format(_CELL | {"font_color": "#808080", "font_size": 8})
    text_style = book.add_format(_CELL | {"num_format": "@"})
    context_style = book.add_format(_CELL | {"num_format": "@", "font_color": "#666666", "font_size": 9})
    answer = _CELL | {"locked": False, "bg_color": "#FFF8DC"}
    score_style, words_style = (
        book.add_format(answer | own) for own in ({"align": "center"}, {"num_format": "@"})
    )
    text_width = (_TEXT_WIDTH * 2 // 3 if is_wide else _TEXT_WIDTH) // len(form.titles)
    widths = [14, *[_CONTEXT_WIDTH] * form.has_context, *[text_width] * len(form.titles)]
    styles = [id_style, *[context_style] * form.has_context, *[text_style] * len(form.titles)]
    styles += [score_style if field.is_number else words_style for field in fields]
    heading_style = book.add_format(_HEADING)
    for column, field in enumerate([*map(_Field, headings, widths, strict=True), *fields]):
        sheet.set_column(column, column, field.width)
        sheet.write_string(0, column, as_workbook_text(field.heading), heading_style)
        if field.validation:
            sheet.data_validation(1, column, last_row, column, field.validation)
    sheet.set_column(len(styles), len(styles) + 18, None, book.add_format({"locked": False}))
    for row, cells in enumerate(rows, 1):
        sheet.set_row(row, max(map(_row_height, cells[1:], widths[1:], strict=True)))
        for column, text in enumerate(cells):
            sheet.write_string(row, column, as_workbook_text(text), styles[column])
        for column in range(first, len(styles)):
            sheet.write_blank(row, column, None, styles[column])
    sheet.autofilter(0, 0, last_row, len(styles) - 1)
    sheet.freeze_panes(1, first if is_wide and not form.has_context else 0)
    sheet.set_selection(1, first, 1, first)
    sheet.set_landscape()
    sheet.fit_to_pages(1, 0)
    sheet.repeat_rows(0)
    sheet.protect("", dict.fromkeys(_ALLOWED, True))


def _row_height(text: str, width: int) -> int:
    """LibreOffice does not fit a row to its wrapped text on opening, and a judge would see one line of it."""

    def lines(paragraph: str) -> int:
        wide = sum(east_asian_width(char) in "WF" or char.isupper() for char in paragraph)
        return math.ceil((len(paragraph) + wide + 1) / (width * _LINE_FILL))

    return min(sum(map(lines, text.split("\n"))) * _LINE_POINTS + _PADDING_POINTS, _ROW_POINTS)


def _sheet_name(book: Workbook, number: int, form: Form) -> str:
    name = re.sub(r"[\[\]:*?/\\']", " ", form.title)[:_SHEET_NAME_CHARACTERS]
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
        "input_title": form.title[:_PROMPT_TITLE_CHARACTERS],
        "input_message": "\n".join(f"{score:g}  {label}" for score, label, _ in form.levels),
        "error_message": f"Give a score on the scale {scale_text(criterion.scale)}, or leave the cell empty.",
    }


def csv_bytes(form: Form) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    (headings, rows), fields = _given(form), _fields(form)
    writer.writerow(map(_as_csv_text, [*headings, *(field.heading for field in fields)]))
    writer.writerows([*map(_as_csv_text, row), *[""] * len(fields)] for row in rows)
    # Without the byte-order mark, Excel reads UTF-8 as the local legacy encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def _as_csv_text(text: str) -> str:
    """With the apostrophe that stops a spreadsheet from making a formula, number or date of it, where one would."""
    return f"'{text}" if FORMULA.match(text) or _VALUE.fullmatch(text) else text


def instruction_bytes(sheets: Sequence[Form]) -> bytes:
    lines = ["How to judge", "", *forms.GUIDANCE]
    for number, form in enumerate(sheets, 1):
        lines += ["", f"Step {number}: {form.title}", *_steps(form)]
        lines += [f"  {term}. {meaning}".rstrip() for term, meaning in form.legend]
    return ("\n".join(lines) + "\n").encode()
