"""A judge's work as one web page that needs no network. It holds only what the judge is shown."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from html import escape
from importlib.resources import files
from string import Template
from unicodedata import bidirectional

from harness.human import forms
from harness.human.forms import Form
from harness.records import Languages
from harness.store.files import file_name

_SCRIPTS = "answers.js", "marking.js", "page.js"
_SAMPLED_ROWS = 200
_MARK = (
    "Drag over the words of an error, or tap its first word and then its last. Mark no more than is wrong."
)
_OMIT = "If something is left out, select it in the source, or press 'Something is missing'."
_HOW_TO_ANSWER = {
    "scales": ["Judge every translation by itself."],
    "esa": [_MARK, "Say whether it is minor or major.", _OMIT, "Then score the translation as a whole."],
    "mqm": [_MARK, "Choose its category, and say whether it is minor or major.", _OMIT],
    "pairwise": ["The words in which the two differ are shaded. If neither is better, say so."],
}
_CHOICES = ((1, "1", "A is better"), (0, "2", "Neither is better"), (-1, "3", "B is better"))


def page_bytes(export: str, judge: str, steps: Sequence[Form], languages: Languages) -> bytes:
    # Neighbours repeat most texts. They are numbered as they first appear, so a number gives nothing away.
    texts: dict[str, int] = {}

    def numbered(row: Iterable[str]) -> list[int]:
        return [texts.setdefault(text, len(texts)) for text in row]

    data = {
        "export": export,
        "judge": judge,
        "file": file_name(f"{judge}-{export}.json"),
        "steps": [_step(form, languages, numbered) for form in steps],
        "texts": list(texts),
    }
    page = Template(_asset("page.html")).substitute(
        title=escape(f"Translations for {judge} to judge"),
        style=_asset("page.css"),
        script="\n".join(map(_asset, _SCRIPTS)),
        data=json.dumps(data, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
    )
    return page.encode(errors="replace")


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _step(
    form: Form, languages: Languages, numbered: Callable[[Iterable[str]], list[int]]
) -> dict[str, object]:
    criterion, labels = form.criterion, {score: level for score, *level in form.levels}
    choices = [
        (score, str(score), f"{score} {labels.get(score, [''])[0]}".strip()) for score in criterion.points
    ]
    columns = [
        {"title": title, "lang": languages.source if title == forms.SOURCE else languages.target}
        | {"dir": _direction(row.texts[place] for row in form.rows[:_SAMPLED_ROWS])}
        for place, title in enumerate(form.titles)
    ]
    context = ["The grey text before and after is there to help you. Do not judge it."] * form.has_context
    return {
        "protocol": criterion.protocol,
        "question": form.question,
        "instructions": [
            *_HOW_TO_ANSWER[criterion.protocol],
            *context,
            "Some items look alike. Skip any that you cannot judge.",
        ],
        "legend": form.legend,
        "low": criterion.low,
        "high": criterion.high,
        "anchors": [f"{score:g} {label}" for score, label, _ in sorted(form.levels)],
        "choices": [
            {"value": score, "key": key, "label": label, "meaning": labels.get(score, [""])[-1]}
            for score, key, label in (_CHOICES if criterion.protocol == "pairwise" else choices)
        ],
        "categories": list(forms.CATEGORIES) if criterion.protocol == "mqm" else [],
        "columns": columns,
        "hasContext": form.has_context,
        "items": [
            {"id": row.id, "texts": numbered(row.texts), "note": row.note}
            | {"before": list(map(numbered, row.before)), "after": list(map(numbered, row.after))}
            for row in form.rows
        ],
    }


def _direction(texts: Iterable[str]) -> str:
    """Of a whole column, since one Arabic segment may well start with a Latin name, or be mostly one."""
    kinds = Counter(map(bidirectional, "".join(texts)))
    return "rtl" if 3 * (kinds["R"] + kinds["AL"]) > kinds["L"] else "ltr"
