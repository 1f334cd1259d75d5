"""Charts as inline SVG. A series has its own shape, dashes and label, so nothing rests on colour.

Across, places are percentages and the margins are the style sheet's, so a chart fits any width with its text unshrunk.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self
from unicodedata import east_asian_width

lazy from rapidfuzz.distance import Prefix

from harness.blocks import Number
from harness.report.cells import figure, interval_text
from harness.report.html.markup import figure_html, text

_HEIGHT = 330
_TOP, _BOTTOM, _LEFT = 12, 44, 50
_LINE = 15
_CHARACTER = 7.4
"""About the width of a character of a label."""
_LONGEST_LABEL = 22
_ROW = 30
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

    def place(self, value: float, start: float = 0, end: float = 100) -> float:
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
    remark: str = ""
    """A few characters to follow its name."""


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
    bottom, names = _HEIGHT - _BOTTOM, [one.name for one in series]
    remarks = [f" · {one.remark}" * bool(one.remark) for one in series]
    labels = [short + remark for short, remark in zip(_short_names(names), remarks, strict=True)]

    def at(x: float, y: float) -> tuple[float, float]:
        return x_axis.place(x), y_axis.place(y, bottom, _TOP)

    parts = [_x_axis(x_axis, bottom), _y_axis(y_axis, bottom)]
    heights = _spread([at(*end)[1] for end in ends], bottom)
    # The first series is drawn last, and so on top.
    for one, name, end, height in reversed(list(zip(series, labels, ends, heights, strict=True))):
        points = " ".join("{},{}".format(*at(*point)) for point in one.line)
        x, y = at(*end)
        parts += [
            f'<g class="series s{one.style % STYLES}">',
            f'<svg viewBox="0 0 100 {_HEIGHT}" preserveAspectRatio="none">',
            f'<path class="leader" d="M{x} {y}H100"/><polyline points="{points}"/></svg>',
            *(_shape(one.style, *at(mark.x, mark.y), f"{one.name}: {mark.hint}") for mark in one.marks),
            f'<svg class="margin" x="100%"><path class="leader" d="M0 {y}L14 {height}"/>',
            f'<path class="mark" d="M20 {height}{_SHAPES[one.style % STYLES]}"/>',
            f'<text x="30" y="{height}" dy="0.32em">{text(name)}</text></svg></g>',
        ]
    keys = "".join(
        f'<li><svg class="s{one.style % STYLES}" aria-hidden="true"><polyline points="0,7 30,7"/>'
        f"{_shape(one.style, 50, 7, one.name)}</svg><bdi>{text(one.name)}</bdi>{text(remark)}</li>"
        for one, remark in zip(series, remarks, strict=True)
    )
    return _svg(label, _HEIGHT, parts, _LEFT, _label_room(labels) + 30, f'<ul class="keys">{keys}</ul>')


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
    labels, bottom = _short_names([row.name for row in rows]), _TOP + pitch * len(rows)
    parts = [_x_axis(axis, bottom)]
    for place, (row, name, span) in enumerate(zip(rows, labels, spans, strict=True)):
        y, value = _TOP + pitch * (place + 0.5), figure(row.number.value, digits)
        low, middle, high = (axis.place(x) for x in (span[0], row.number.value, span[-1]))
        if place and row.group != rows[place - 1].group:
            parts.append(f'<line class="divide" x2="100%" y1="{y - pitch / 2}" y2="{y - pitch / 2}"/>')
        parts += [
            f'<g class="series s{row.style % STYLES}">',
            f'<text class="name" x="-12" y="{y}" dy="0.32em">{text(name)}</text><g class="estimate">',
            f'<line class="whisker" x1="{low}%" x2="{high}%" y1="{y}" y2="{y}"/>',
            _shape(row.style, middle, y, f"{row.name}: {value} {interval_text(row.number, digits)}"),
            f'<text x="100%" dx="12" y="{y}" dy="0.32em">{value}</text></g></g>',
        ]
    return _svg(label, bottom + _BOTTOM, parts, _label_room(labels) + 12, 52)


def _svg(label: str, height: int, parts: Iterable[str], left: int, right: int, keys: str = "") -> str:
    """In a narrow box, `keys` name the series in place of the right margin."""
    return (
        f'<div class="chart {"lines" if keys else "forest"}" style="--left:{left}px;--right:{right}px">'
        f'<svg height="{height}" role="img" aria-label="{text(label)}">{"".join(parts)}</svg>{keys}</div>'
    )


def _x_axis(axis: Axis, bottom: float) -> str:
    ticks = "".join(
        f'<line x1="{(x := axis.place(value))}%" x2="{x}%" y1="{_TOP}" y2="{bottom}"/>'
        f'<text x="{x}%" y="{bottom + 17}">{text(name)}</text>'
        for value, name in axis.ticks
    )
    return f'<g class="axis">{ticks}<text x="50%" y="{bottom + 38}">{text(axis.title)}</text></g>'


def _y_axis(axis: Axis, bottom: float) -> str:
    ticks = "".join(
        f'<line x2="100%" y1="{(y := axis.place(value, bottom, _TOP))}" y2="{y}"/>'
        f'<text class="tick" x="-8" y="{y}" dy="0.32em">{name}</text>'
        for value, name in axis.ticks
    )
    turn = f"translate({12 - _LEFT} {(_TOP + bottom) / 2}) rotate(-90)"
    return f'<g class="axis">{ticks}<text transform="{turn}">{text(axis.title)}</text></g>'


def _shape(style: int, x: float, y: float, hint: str) -> str:
    path = f'<path class="mark" d="M0 0{_SHAPES[style % STYLES]}"><title>{text(hint)}</title></path>'
    return f'<svg x="{x}%" y="{y}">{path}</svg>'


def _short_names(names: Sequence[str]) -> list[str]:
    """No two alike. A long name keeps its start, and the part where it leaves the name that is most like it."""
    head, labels = _LONGEST_LABEL // 3, []
    window = _LONGEST_LABEL - head - 2
    for name in names:
        if len(name) <= _LONGEST_LABEL:
            labels.append(name)
            continue
        shared = max((Prefix.similarity(name, other) for other in names if other != name), default=0)
        start = min(shared - window // 3, len(name) - window) if shared >= head else len(name) - window
        start = max(start, head)
        short = name[:head] + "…" * (start > head) + name[start : start + window]
        labels.append(short + "…" * (start + window < len(name)))
    # Names that differ in several places may still look alike.
    return [
        label + f" ({labels[: place + 1].count(label)})" * (labels.count(label) > 1)
        for place, label in enumerate(labels)
    ]


def _label_room(labels: Iterable[str]) -> int:
    widths = (sum(1 + (east_asian_width(character) in "WF") for character in label) for label in labels)
    return round(_CHARACTER * max(widths)) + 6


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
