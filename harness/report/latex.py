"""Sections as LaTeX, to be input into a document."""

from collections.abc import Iterable, Iterator, Sequence

from harness.blocks import Cell, Number, Section, Table
from harness.report.cells import interval_text, numeric_columns, value_text
from harness.text import one_line, printable

_PREAMBLE = (
    r"% Needs \usepackage{booktabs,adjustbox}, and XeLaTeX or LuaLaTeX for text outside the Latin script."
)
_ROWS_PER_PAGE = 40
_WIDEST_TEXT = 45
"""A column with more characters than this is set as a paragraph."""

_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\textquotedbl{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "\u00a0": "~",
        "\u202f": r"\,",
    }
)


def latex(sections: Iterable[Section]) -> str:
    paragraphs = [_PREAMBLE]
    for section in sections:
        if section.title:
            paragraphs.append(rf"\subsection*{{{_escaped(section.title)}}}")
        for block in section.blocks:
            paragraphs += _floats(block) if isinstance(block, Table) else [_escaped(block)]
    return "\n\n".join(paragraphs) + "\n"


def _escaped(text: str) -> str:
    return printable(one_line(text)).translate(_ESCAPES)


def _floats(table: Table) -> Iterator[str]:
    """The table, in as many pieces as it needs pages."""
    alignments = "".join(
        "r" if numeric else "l" if _longest(table, place) <= _WIDEST_TEXT else r"p{0.45\linewidth}"
        for place, numeric in enumerate(numeric_columns(table))
    )
    for start in range(0, len(table.rows), _ROWS_PER_PAGE):
        caption = f"{table.title}, continued." if start else f"{table.title}. {table.note}".strip()
        yield "\n".join(
            [
                r"\begin{table}[!htbp]\centering",
                rf"\caption{{{_escaped(caption)}}}",
                r"\begin{adjustbox}{max width=\linewidth}",
                rf"\begin{{tabular}}{{{alignments}}}",
                r"\toprule",
                _row(table, [column.heading for column in table.columns]),
                r"\midrule",
                *(_row(table, row) for row in table.rows[start : start + _ROWS_PER_PAGE]),
                r"\bottomrule",
                r"\end{tabular}",
                r"\end{adjustbox}",
                r"\end{table}",
            ]
        )


def _longest(table: Table, place: int) -> int:
    return max((len(str(row[place])) for row in table.rows), default=0)


def _row(table: Table, row: Sequence[Cell]) -> str:
    return (
        " & ".join(_cell(cell, column.digits) for column, cell in zip(table.columns, row, strict=True))
        + r" \\"
    )


def _cell(cell: Cell, digits: int) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    value = "--" if cell is None else value_text(cell, digits).replace("-", "$-$")
    if not isinstance(cell, Number):
        return value
    interval = interval_text(cell, digits).replace("-", "$-$")
    return (rf"\textbf{{{value}}}" if cell.best else value) + (
        rf" {{\scriptsize {interval}}}" if interval else ""
    )
