"""Sections as LaTeX, to be input into a document."""

import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from harness.blocks import Cell, Number, Section, Table
from harness.report.cells import interval_text, numeric_columns, value_text
from harness.text import nfc, one_line, printable

_PREAMBLE = r"""% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.
% Text outside the Latin script needs XeLaTeX or LuaLaTeX, and a font that has it."""
_FALLBACK = (
    "% What pdfLaTeX prints for a character that the document has not set up.\n"
    r"\providecommand\harnesschar[2]{\ifcsname u8:\detokenize{#1}\endcsname\else"
    r"\expandafter\gdef\csname u8:\detokenize{#1}\endcsname{#2}\fi}"
)
"""LaTeX keeps its Unicode table in macros named so. `\\DeclareUnicodeCharacter` would override the document's own."""
_ALWAYS_SET_UP = "‘’“”–—…œ"
"""Besides Latin-1."""
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_LINES_PER_PAGE = 36
_INTERVALS_IN_LINE = 3
"""In a row with more, the intervals get a line of their own."""
_WIDEST_TEXT = 45
"""A column with more characters than this is set as a paragraph."""

_SYMBOLS = {
    "−": "-",
    "≈": r"\approx",
    "≠": r"\neq",
    "≥": r"\geq",
    "≤": r"\leq",
    "∞": r"\infty",
    "↑": r"\uparrow",
    "↓": r"\downarrow",
    "←": r"\leftarrow",
    "→": r"\rightarrow",
    "↔": r"\leftrightarrow",
    "⇒": r"\Rightarrow",
    "▲": r"\bigtriangleup",
    "▽": r"\bigtriangledown",
    "√": r"\surd",
    "✓": r"\surd",
    "′": "'",
}
_GREEK = {"λ": "lambda", "ς": "varsigma", "Δ": "Delta", "Σ": "Sigma", "Ω": "Omega"} | {
    letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψω"
}
_ACCENTS = dict(
    zip(
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030c\u0323\u0327",
        "`'^~=u.\"rvdc",
        strict=True,
    )
)
_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r'\texttt{"}',
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "\u00a0": "~",
    }
    | dict.fromkeys("\u2006\u2009\u200a\u202f\u205f", r"\,")
    | {char: f"${formula}$" for char, formula in _SYMBOLS.items()}
)


def latex(sections: Iterable[Section]) -> str:
    paragraphs: list[str] = []
    for section in sections:
        # Tables float away, and would leave a heading over nothing.
        if section.title and any(isinstance(block, str) for block in section.blocks):
            paragraphs.append(rf"\subsection*{{{_escaped(section.title)}}}")
        for block in section.blocks:
            paragraphs += _floats(block) if isinstance(block, Table) else [_escaped(block)]
    rare = sorted(char for char in set("".join(paragraphs)) if char > "\xff" and char not in _ALWAYS_SET_UP)
    fallbacks = [rf"\harnesschar{{{char}}}{{{_fallback(char)}}}%" for char in rare]
    head = "\n".join([_PREAMBLE, *([f"{_FALLBACK}%", *fallbacks] if rare else [])])
    return "\n\n".join([head, *paragraphs]) + "\n"


def _fallback(char: str) -> str:
    """The nearest that pdfLaTeX can draw, or else the character's number, so that none is lost unseen."""
    if char in _GREEK:
        return rf"\ensuremath{{\{_GREEK[char]}}}"
    if unicodedata.category(char) == "Cf":
        return ""
    # Not of a superscript or a fraction, which would become another number.
    is_variant = unicodedata.decomposition(char).startswith(("<wide>", "<compat>", "<noBreak>"))
    if is_variant and (plain := unicodedata.normalize("NFKC", char)).isascii():
        return _escaped(plain)
    letter, *marks = list(unicodedata.normalize("NFD", char))
    if not (letter.isascii() and letter.isalpha() and all(mark in _ACCENTS for mark in marks)):
        return rf"{{\scriptsize[U+{ord(char):04X}]}}\allowbreak"
    for mark in marks:
        letter = rf"\{_ACCENTS[mark]}{{{letter}}}"
    return letter


def _escaped(text: str) -> str:
    return printable(one_line(nfc(text))).translate(_ESCAPES).replace("--", "-{}-")


def _floats(table: Table) -> Iterator[str]:
    """The table, in as many pieces as it needs pages."""
    alignments = "".join(
        "r" if numeric else "l" if _longest(table, place) <= _WIDEST_TEXT else r"p{0.45\linewidth}"
        for place, numeric in enumerate(numeric_columns(table))
    )
    for number, rows in enumerate(_pages(table.rows)):
        caption = f"{table.title}, continued." if number else f"{table.title}. {table.note}".strip()
        if number:
            # LaTeX gives up when some fifty floats are waiting for a page.
            yield r"\clearpage"
        yield "\n".join(
            [
                r"\begin{table}[!htbp]\centering",
                rf"\caption{{{_escaped(caption)}}}",
                _SHRINK_TO_FIT,
                rf"\begin{{tabular}}{{{alignments}}}",
                r"\toprule",
                _row(table, [column.heading for column in table.columns]),
                r"\midrule",
                *(_row(table, row) for row in rows),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            ]
        )


def _pages(rows: Sequence[Sequence[Cell]]) -> list[list[Sequence[Cell]]]:
    pages: list[list[Sequence[Cell]]] = []
    room = 0
    for row in rows:
        lines = 1 + max((len(cell) for cell in row if isinstance(cell, str)), default=0) // (_WIDEST_TEXT + 1)
        if lines > room:
            pages.append([])
            room = _LINES_PER_PAGE
        pages[-1].append(row)
        room -= lines
    return pages


def _longest(table: Table, place: int) -> int:
    return max((len(str(row[place])) for row in table.rows), default=0)


def _row(table: Table, row: Sequence[Cell]) -> str:
    digits = [column.digits for column in table.columns]
    values, intervals = (
        list(map(_value, row, digits, strict=True)),
        list(map(_interval, row, digits, strict=True)),
    )
    if sum(map(bool, intervals)) > _INTERVALS_IN_LINE:
        return f"{' & '.join(values)} \\\\[-0.6ex]\n{' & '.join(intervals)} \\\\"
    return " & ".join(map(str.rstrip, map("{} {}".format, values, intervals, strict=True))) + r" \\"


def _value(cell: Cell, digits: int) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    value = "--" if cell is None else _figures(value_text(cell, digits))
    return rf"\textbf{{{value}}}" if isinstance(cell, Number) and cell.best else value


def _figures(text: str) -> str:
    return "".join(char if char in "[]" else char.translate(_ESCAPES) for char in text.replace("-", "−"))


def _interval(cell: Cell, digits: int) -> str:
    interval = _figures(interval_text(cell, digits)) if isinstance(cell, Number) else ""
    return interval and rf"{{\scriptsize {interval}}}"
