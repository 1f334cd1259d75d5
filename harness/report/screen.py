"""The terminal report, and segments with each hypothesis's edits from the reference."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from harness.analysis.post_edits import edits
from harness.records import Fault, Written
from harness.report import outline
from harness.report.cells import MISSING, figure
from harness.report.formats import requested_sections
from harness.report.request import ReportRequest
from harness.report.results import Results
from harness.report.segments import (
    Selection,
    described,
    example_segment,
    rated_references,
    rating_lines,
    select,
    written_with_faults,
)
from harness.report.terminal import plain, print_blocks, print_lines, wrapped
from harness.store.run import read_translations
from harness.text import counted, nfc, one_line

_SEGMENTS = 20
_ROOM_FOR_AN_EXAMPLE = 54
"""Lines of a brief report after which it still fits a screen and a half."""
_LEGEND = " {+added+} and [-missing-] are against the nearest reference."


def show(console: Console, results: Results, request: ReportRequest) -> None:
    metric = results.chosen_metric(request.metric)
    if request.wants_segments:
        _show_segments(console, results, request)
    elif request.wants_tables:
        print_blocks(console, requested_sections(results, request, [metric]))
    elif print_blocks(console, outline.brief(results, metric)) <= _ROOM_FOR_AN_EXAMPLE and results.systems:
        print_segments(console, results, example_segment(results, metric))


def _show_segments(console: Console, results: Results, request: ReportRequest) -> None:
    limit = _SEGMENTS if request.limit is None else request.limit
    selection = select(results, replace(request, format="terminal", limit=limit))
    count = counted(len(selection.indices) + selection.left_out, "segment")
    if selection.left_out:
        count = f"{limit:,} of {count} (--limit 0 shows all)"
    summary = f"{count}, scored by {results.heading(selection.metric)}.{_LEGEND * results.has_references}"
    print_blocks(console, [summary if selection.indices else "No segment matches."])
    print_segments(console, results, selection)


_WIDEST_LABEL = 20
_SCORE_WIDTH = len(" 100.0  ")
_LEAST_LIKENESS = 0.4
"""Below this share of words in common, a list of edits is only the two texts again."""


class _Output(NamedTuple):
    text: str
    faults: tuple[Fault, ...]
    written: Written | None


def print_segments(console: Console, results: Results, selection: Selection) -> None:
    has_several = any(results.run.segments[index].references[1:] for index in selection.indices)
    width = min(_WIDEST_LABEL, max(map(cell_len, ["reference" + " 1" * has_several, *selection.systems])))
    outputs = {
        name: read_translations(results.run, name, selection.indices).texts for name in selection.systems
    }
    faults = {name: results.faults(name, find=selection.finds_faults) or {} for name in selection.systems}
    written = {name: written_with_faults(results, name, own) for name, own in faults.items()}
    lines = []
    for place, index in enumerate(selection.indices):
        segment = results.run.segments[index]
        facts = [
            *selection.captions[place : place + 1],
            *([f"match {segment.match}%"] if segment.match is not None else []),
            *([segment.document] if segment.document else []),
        ]
        heading = plain("; ".join([f"Segment {index + 1}", *facts]), "bold")
        lines += [Text(), *wrapped(console, heading, console.width)]
        texts = {
            name: _Output(own[place], tuple(faults[name].get(index, ())), written[name].get(index))
            for name, own in outputs.items()
        }
        for label, score, text in _rows(results, selection.metric, index, texts):
            lines += _hanging(console, label, score, text, width)
    print_lines(console, lines)


def _rows(
    results: Results, metric: str, index: int, outputs: dict[str, _Output]
) -> Iterator[tuple[str, str, Text]]:
    """A label, a score and a text for each line. An output that repeats another is not spelled out again."""
    segment = results.run.segments[index]
    if segment.source is not None:
        yield "source", "", plain(one_line(segment.source))
    references = [plain(one_line(reference)).plain for reference in segment.references]

    def ratings(name: str) -> Iterator[tuple[str, str, Text]]:
        return (("", "", plain(one_line(line), "magenta")) for line in rating_lines(results, name, index))

    for place, reference in enumerate(references):
        if reference:
            yield f"reference {place + 1}" if references[1:] else "reference", "", Text(reference, "cyan")
        for name in (name for name, own in rated_references(results).items() if own == place):
            yield from ratings(name)
    first_with: dict[_Output, str] = {}
    for system, output in outputs.items():
        value = results.segment_scores(metric, system)[index]
        score = MISSING if math.isnan(value) else figure(value, results.digits(metric))
        if first_with.setdefault(output, system) != system:
            yield system, score, plain(f"(as {first_with[output]})", "dim")
            yield from ratings(system)
            continue
        text = plain(one_line(nfc(output.text)))
        summary = _mark_differences(text, references) if references else "(empty)" * (not text.plain.strip())
        yield system, score, text
        if summary:
            yield "", "", Text(summary, "dim")
        if output.faults:
            yield "", "", plain(f"! {one_line(described(output.faults))}", "yellow")
        if output.written:
            yield "", "", plain(f"as written: {output.written.source!r} → {output.written.text!r}", "dim")
        yield from ratings(system)


def _mark_differences(text: Text, references: Sequence[str]) -> str:
    """Underline what the nearest reference lacks, and sum up the edits in words, which survive a pipe."""
    output = text.plain
    compared = [edits(reference, output) for reference in references]
    nearest = max(range(len(compared)), key=lambda place: (references[place] == output, compared[place][1]))
    name = f"reference {nearest + 1}" if references[1:] else "the reference"
    if output == references[nearest]:
        return f"(equals {name})"
    found, likeness = compared[nearest]
    phrases = []
    for edit in found:
        text.stylize("underline red", edit.start, edit.end)
        extra = output[edit.start : edit.end]
        phrases.append(f"[-{edit.lacking}-]" * bool(edit.lacking) + f"{{+{extra}+}}" * bool(extra))
    if likeness < _LEAST_LIKENESS:
        return f"(far from {name})" if output.strip() else "(empty)"
    return (" ".join(phrases) or "(differs only in spacing)") + f" (against {name})" * bool(references[1:])


def _hanging(console: Console, label: str, score: str, text: Text, width: int) -> Iterator[Text]:
    lead = plain(one_line(label), "bold" if score else "dim")
    if lead.cell_len > width:
        yield from wrapped(console, lead, console.width)
        lead = Text()
    lead = Text.assemble(lead, " " * (width - lead.cell_len), f"{score}  ".rjust(_SCORE_WIDTH))
    indent = lead.cell_len
    for line in wrapped(console, text, console.width - indent):
        yield Text.assemble(lead, line)
        lead = Text(" " * indent)
