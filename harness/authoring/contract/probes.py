"""Awkward texts and batches to try a plugin on."""

from collections.abc import Callable, Sequence

from harness.errors import HarnessError, explain

ODD_TEXTS = (
    "?!…",
    "42",
    "%s of %(name)d {0} {{x}} <b>&amp;</b>",
    "$(echo a) `b` | ^c$ [d] \\ / @ # * \"e\" 'f'",
    "Zürich naïve 日本語 עברית ไทย 🙂",
    " two  spaces,\ta tab and a\u00a0hard space ",
    "one line\nand another\u2028and a third",
    "a control \x1b character and a zero\u200bwidth space",
    "ha" * 30,
    " ".join(["open the file and"] * 15),
)
EMPTY_TEXTS = ("", "   ")
_QUOTED_CHARACTERS = 70


def quote(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"


def regroupings(count: int) -> list[list[int]]:
    """Batches of places that show up a result that goes by position or by its neighbours."""
    return [[count - 1], [0], list(range(count))[:0:-1] or [0]]


def survives(work: Callable[[Sequence[str]], object], texts: Sequence[str], advice: str) -> None:
    """Do the work on all the texts at once. If that raises, find the text to blame."""
    try:
        work(texts)
    except Exception:
        for text in texts:
            try:
                work([text])
            except Exception as error:
                raise HarnessError(f"on {quote(text)}: {explain(error)}; {advice}") from None
        raise
