"""Sections as LaTeX, to be input into a document."""

from collections.abc import Iterable, Iterator, Sequence

from harness.blocks import Cell, Number, Section, Table
from harness.report.cells import interval_text, numeric_columns, value_text
from harness.text import one_line, printable

_PREAMBLE = r"""% Needs \usepackage{booktabs,graphicx} and \usepackage[T1]{fontenc}.
% Text outside the Latin script needs XeLaTeX or LuaLaTeX, and a font that has it."""
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
_ROWS_PER_PAGE = 36
_INTERVALS_IN_LINE = 3
"""In a row with more, the intervals get a line of their own."""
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
        '"': r'\texttt{"}',
        "`": r"\textasciigrave{}",
        # At the start of a row, these would be read as arguments of the line break before it.
        "[": "{[}",
        "]": "{]}",
        "*": "{*}",
        "↑": r"$\uparrow$",
        "↓": r"$\downarrow$",
        "→": r"$\rightarrow$",
        "≥": r"$\geq$",
        "≤": r"$\leq$",
        "\u00a0": "~",
        "\u202f": r"\,",
    }
)


def latex(sections: Iterable[Section]) -> str:
    paragraphs = [_PREAMBLE]
    for section in sections:
        # Tables float away, and would leave a heading over nothing.
        if section.title and any(isinstance(block, str) for block in section.blocks):
            paragraphs.append(rf"\subsection*{{{_escaped(section.title)}}}")
        for block in section.blocks:
            paragraphs += _floats(block) if isinstance(block, Table) else [_escaped(block)]
    return "\n\n".join(paragraphs) + "\n"


def _escaped(text: str) -> str:
    return printable(one_line(text)).translate(_ESCAPES).replace("--", "-{}-")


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
                _SHRINK_TO_FIT,
                rf"\begin{{tabular}}{{{alignments}}}",
                r"\toprule",
                _row(table, [column.heading for column in table.columns]),
                r"\midrule",
                *(_row(table, row) for row in table.rows[start : start + _ROWS_PER_PAGE]),
                r"\bottomrule",
                r"\end{tabular}}",
                r"\end{table}",
            ]
        )


def _longest(table: Table, place: int) -> int:
    return max((len(str(row[place])) for row in table.rows), default=0)


def _row(table: Table, row: Sequence[Cell]) -> str:
    digits = [column.digits for column in table.columns]
    values, intervals = list(map(_value, row, digits)), list(map(_interval, row, digits))
    if sum(map(bool, intervals)) > _INTERVALS_IN_LINE:
        return f"{' & '.join(values)} \\\\[-0.6ex]\n{' & '.join(intervals)} \\\\"
    return " & ".join(map(str.rstrip, map("{} {}".format, values, intervals))) + r" \\"


def _value(cell: Cell, digits: int) -> str:
    if isinstance(cell, str):
        return _escaped(cell)
    value = "--" if cell is None else value_text(cell, digits).replace("-", "$-$")
    return rf"\textbf{{{value}}}" if isinstance(cell, Number) and cell.best else value


def _interval(cell: Cell, digits: int) -> str:
    interval = interval_text(cell, digits).replace("-", "$-$") if isinstance(cell, Number) else ""
    return interval and rf"{{\scriptsize {interval}}}"
