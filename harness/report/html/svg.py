"""Charts as inline SVG. A series has its own shape, dashes and label, so nothing rests on colour."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

from harness.blocks import Number
from harness.report.cells import figure, interval_text
from harness.report.html.markup import figure_html, text

_WIDTH, _HEIGHT = 540, 310
_TOP, _BOTTOM, _LEFT = 12, 44, 50
_LINE = 14
_CHARACTER = 6.8
"""About the width of a character of a label."""
_LONGEST_LABEL = 20
_ROW = 28
_SHAPES = (
    "m-4 0a4 4 0 1 0 8 0a4 4 0 1 0-8 0",
    "m-3.6-3.6h7.2v7.2h-7.2z",
    "m0-5l4.8 8.4h-9.6z",
    "m0-5.2l5.2 5.2l-5.2 5.2l-5.2-5.2z",
    "m0 5l4.8-8.4h-9.6z",
    "m-1.6-5h3.2v3.4h3.4v3.2h-3.4v3.4h-3.2v-3.4h-3.4v-3.2h3.4z",
    "m5 0l-8.4 4.8v-9.6z",
    "m-5 0l8.4 4.8v-9.6z",
    "m-4.4-4.4h8.8l-8.8 8.8h8.8z",
    "m0-6l1.6 4.4l4.4 1.6l-4.4 1.6l-1.6 4.4l-1.6-4.4l-4.4-1.6l4.4-1.6z",
)
STYLES = len(_SHAPES)
"""How many series can be told apart; the style sheet has a colour and dashes for each."""


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]

    @classmethod
    def around(cls, title: str, values: Iterable[float]) -> Self:
        """With round ticks that take in all the values."""
        found = list(values)
        low, high = min(found), max(found)
        rough = (high - low or 1) / 6
        unit = 10 ** math.floor(math.log10(rough))
        step = next(unit * factor for factor in (1, 2, 5, 10) if unit * factor >= rough)
        first, last = math.floor(low / step), math.ceil(high / step)
        ticks = [(count * step, f"{count * step:g}") for count in range(first, max(last, first + 1) + 1)]
        return cls(title, ticks[0][0], ticks[-1][0], ticks)

    def place(self, value: float, start: float, end: float) -> float:
        return round(start + (value - self.low) / (self.high - self.low) * (end - start), 1)


@dataclass(frozen=True)
class Mark:
    x: float
    y: float
    hint: str


@dataclass(frozen=True)
class Series:
    name: str
    style: int
    line: Sequence[tuple[float, float]]
    marks: Sequence[Mark] = ()


def line_chart(title: str, series: Sequence[Series], x_axis: Axis, y_title: str, note: str = "") -> str:
    """A figure with its title and note; empty if no series has a point."""
    drawn = [one for one in series if one.line or one.marks]
    if not drawn:
        return ""
    if len(drawn) > STYLES:
        note += f" Only the first {STYLES} systems are drawn."
    return figure_html(title, _plot(title, drawn[:STYLES], x_axis, y_title), note.strip())


def _plot(label: str, series: Sequence[Series], x_axis: Axis, y_title: str) -> str:
    """Lines and marks, each series named in the right margin at the height where it ends."""
    ends = [one.line[-1] if one.line else (one.marks[-1].x, one.marks[-1].y) for one in series]
    y_axis = Axis.around(y_title, [*(y for one in series for _, y in one.line), *(y for _, y in ends)])
    right, bottom = _WIDTH - _label_room(one.name for one in series) - 30, _HEIGHT - _BOTTOM

    def at(x: float, y: float) -> tuple[float, float]:
        return x_axis.place(x, _LEFT, right), y_axis.place(y, bottom, _TOP)

    parts = [_x_axis(x_axis, _LEFT, right, bottom), _y_axis(y_axis, right, bottom)]
    heights = _spread([at(*end)[1] for end in ends], bottom)
    # The first series is drawn last, and so on top.
    for one, end, height in reversed(list(zip(series, ends, heights, strict=True))):
        points = " ".join("{},{}".format(*at(*point)) for point in one.line)
        x, y = at(*end)
        parts += [
            f'<g class="series s{one.style % STYLES}">',
            f'<path class="leader" d="M{x} {y}H{right}L{right + 14} {height}"/>',
            f'<polyline points="{points}"/>' if points else "",
            *(_shape(one.style, *at(mark.x, mark.y), f"{one.name}: {mark.hint}") for mark in one.marks),
            _shape(one.style, right + 20, height, one.name),
            _label(one.name, right + 30, height, "start"),
            "</g>",
        ]
    return _svg(label, _HEIGHT, parts)


@dataclass(frozen=True)
class ForestRow:
    name: str
    style: int
    number: Number
    group: int = 1


def forest(label: str, rows: Sequence[ForestRow], title: str, digits: int = 1) -> str:
    """A row for each score with its interval, and a rule between groups."""
    spans = [
        [bound for bound in (row.number.low, row.number.value, row.number.high) if bound is not None]
        for row in rows
    ]
    axis = Axis.around(title, [bound for span in spans for bound in span])
    pitch = max(_ROW, min(2 * _ROW, (_HEIGHT - _TOP - _BOTTOM) // len(rows)))
    left, right, bottom = _label_room(row.name for row in rows) + 16, _WIDTH - 50, _TOP + pitch * len(rows)
    parts = [_x_axis(axis, left, right, bottom)]
    for place, (row, span) in enumerate(zip(rows, spans, strict=True)):
        y, value = _TOP + pitch * (place + 0.5), figure(row.number.value, digits)
        low, middle, high = (axis.place(x, left, right) for x in (span[0], row.number.value, span[-1]))
        if place and row.group != rows[place - 1].group:
            parts.append(f'<path class="divide" d="M0 {y - pitch / 2}H{_WIDTH}"/>')
        parts += [
            f'<g class="series s{row.style % STYLES}">',
            _label(row.name, left - 12, y, "end"),
            f'<path class="whisker" d="M{low} {y - 4}v8m0-4H{high}m0-4v8"/>',
            _shape(row.style, middle, y, f"{row.name}: {value} {interval_text(row.number, digits)}"),
            _label(value, _WIDTH - 4, y, "end"),
            "</g>",
        ]
    return _svg(label, bottom + _BOTTOM, parts)


def _svg(label: str, height: int, parts: Iterable[str]) -> str:
    return (
        f'<svg viewBox="0 0 {_WIDTH} {height}" role="img" aria-label="{text(label)}">{"".join(parts)}</svg>'
    )


def _x_axis(axis: Axis, left: float, right: float, bottom: float) -> str:
    ticks = "".join(
        f'<path d="M{(x := axis.place(value, left, right))} {_TOP}V{bottom}"/>'
        f'<text x="{x}" y="{bottom + 17}" text-anchor="middle">{text(name)}</text>'
        for value, name in axis.ticks
    )
    title = f'<text x="{(left + right) / 2}" y="{bottom + 38}" text-anchor="middle">{text(axis.title)}</text>'
    return f'<g class="axis">{ticks}{title}</g>'


def _y_axis(axis: Axis, right: float, bottom: float) -> str:
    ticks = "".join(
        f'<path d="M{_LEFT} {(y := axis.place(value, bottom, _TOP))}H{right}"/>'
        f'<text x="{_LEFT - 8}" y="{y}" dy="0.32em" text-anchor="end">{name}</text>'
        for value, name in axis.ticks
    )
    turn = f"translate(12 {(_TOP + bottom) / 2}) rotate(-90)"
    return (
        f'<g class="axis">{ticks}<text transform="{turn}" text-anchor="middle">{text(axis.title)}</text></g>'
    )


def _shape(style: int, x: float, y: float, hint: str) -> str:
    return f'<path class="mark" d="M{x} {y}{_SHAPES[style % STYLES]}"><title>{text(hint)}</title></path>'


def _label(name: str, x: float, y: float, anchor: str) -> str:
    # Names often differ only at the end, so it is the middle that gives way.
    half = _LONGEST_LABEL // 2
    short = name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"
    return f'<text x="{x}" y="{y}" dy="0.32em" text-anchor="{anchor}">{text(short)}</text>'


def _label_room(names: Iterable[str]) -> int:
    return round(_CHARACTER * min(_LONGEST_LABEL, max(map(len, names)))) + 6


def _spread(heights: Sequence[float], bottom: float) -> list[float]:
    """The heights, moved so that labels set at them do not overlap."""
    order = sorted(range(len(heights)), key=heights.__getitem__)
    spread = list(heights)
    floor = -math.inf
    for place in order:
        floor = spread[place] = max(spread[place], floor + _LINE)
    ceiling = bottom + _LINE
    for place in reversed(order):
        ceiling = spread[place] = round(min(spread[place], ceiling - _LINE), 1)
    return spread
