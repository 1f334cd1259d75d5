"""A judge's sheets as CSV, one for each criterion."""

import csv
import io
from collections.abc import Sequence

from harness.human.forms import GUIDANCE, Form, as_csv_text


def csv_bytes(form: Form) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(map(as_csv_text, form.headings))
    writer.writerows([*map(as_csv_text, row), "", ""] for row in form.rows)
    # Without the byte-order mark, Excel reads UTF-8 as the local legacy encoding.
    return text.getvalue().encode("utf-8-sig", errors="replace")


def instruction_bytes(forms: Sequence[Form]) -> bytes:
    lines = ["How to judge", "", *GUIDANCE]
    for number, form in enumerate(forms, 1):
        lines += ["", f"Step {number}: {form.criterion.title}", form.question]
        lines += [f"  {score:g}  {label}. {text}".rstrip() for score, label, text in form.levels]
    return ("\n".join(lines) + "\n").encode()
