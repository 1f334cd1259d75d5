"""Choosing segments to look at, and laying them out as data."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from harness.analysis.resampling import Floats, optional
from harness.blocks import Column, Columns, Table, table_of
from harness.corpus.matching import band_named, band_of
from harness.errors import HarnessError, unknown_name
from harness.records import Fault, Written
from harness.report.request import ReportRequest
from harness.report.results import Results
from harness.store.plain import to_plain
from harness.store.run import Faults, read_translations
from harness.text import nfc
lazy from harness.report.human.results import HumanResults

_READABLE = range(25, 111)
"""Characters in a reference that shows something and still fits on a line or two."""


@dataclass(frozen=True)
class Selection:
    """Segments in the order to show them, with the systems to show and the metric to score them by."""

    indices: Sequence[int]
    systems: Sequence[str]
    metric: str
    captions: Sequence[str] = ()
    left_out: int = 0
    """How many more passed the filters than the limit allows."""
    finds_faults: bool = False
    """Whether faults were asked for, and so are looked for even in a run without `qa`."""


def select(results: Results, request: ReportRequest) -> Selection:
    """The segments that pass the request's filters, sorted as it says."""
    if not results.systems:
        raise HarnessError(f"{results.run.paths.folder} has no scored system, so no segments to show")
    systems, metric = results.chosen_systems(request.system_names), results.chosen_metric(request.metric)
    indices = _filtered(results, request, systems)
    order = request.sort or ("difference" if request.format == "terminal" or request.systems else "number")
    if order == "judges":
        indices = _worst_rated_first(results, request, systems[0], indices)
    elif order != "number":
        merits = _merits(results, systems, metric)[:, indices]
        if order == "worst" or len(systems) == 1:
            keys = merits[0]
        elif len(request.system_names) == 2:
            keys = merits[1] - merits[0]
        else:
            keys = np.fmin.reduce(merits) - np.fmax.reduce(merits)
        indices = [indices[place] for place in np.argsort(keys, kind="stable").tolist()]
    kept = indices[: request.limit or None]
    return Selection(kept, systems, metric, left_out=len(indices) - len(kept), finds_faults=request.faults)


def _filtered(results: Results, request: ReportRequest, systems: Sequence[str]) -> list[int]:
    run, segments = results.run, results.run.segments
    indices = list(range(len(segments)))
    if request.band is not None:
        band = band_named(request.band)
        if segments[0].match is None:
            raise HarnessError("--band: this run has no training data, so its segments have no match band")
        indices = [index for index in indices if band_of(segments[index].match or 0) == band]
    if request.document is not None:
        documents = {segment.document for segment in segments if segment.document is not None}
        if request.document not in documents:
            raise unknown_name("document", request.document, documents)
        indices = [index for index in indices if segments[index].document == request.document]
    if request.search is not None:
        outputs = [read_translations(run, system).texts for system in systems]
        wanted = _folded(request.search)
        texts = [
            (segment.source or "", *segment.references, *own)
            for segment, *own in zip(segments, *outputs, strict=True)
        ]
        indices = [
            index
            for index in indices
            if wanted == f"#{index + 1}" or wanted in _folded("\0".join(texts[index]))
        ]
    if request.faults:
        faulty = {index for system in systems for index in results.faults(system, find=True) or ()}
        indices = [index for index in indices if index in faulty]
    if request.rated:
        ratings = _judged(results, "--rated").ratings
        indices = [index for index in indices if any(ratings.of(system, index) for system in systems)]
    if request.errors is not None:
        marked = _judged(results, "--errors").ratings.with_error(request.errors, systems)
        indices = [index for index in indices if index in marked]
    return indices


def _judged(results: Results, flag: str) -> HumanResults:
    if not (results.human and results.human.criteria):
        raise HarnessError(f"{flag}: this run has no ratings; add some with 'harness human import'")
    return results.human


def _worst_rated_first(
    results: Results, request: ReportRequest, system: str, indices: list[int]
) -> list[int]:
    human = _judged(results, "--sort judges")
    criterion = (request.criterion or human.by_weight[0].criterion.name).lower()
    if criterion not in human.criteria:
        raise unknown_name("criterion", criterion, human.criteria)
    merits = {index: human.ratings.merit(system, index, criterion) for index in indices}
    return sorted(indices, key=lambda index: (merits[index] is None, merits[index] or 0))


def rating_lines(results: Results, system: str, index: int) -> tuple[str, ...]:
    return tuple(results.human.ratings.lines(system, index)) if results.human else ()


def rated_references(results: Results) -> Mapping[str, int]:
    """The place of each among a segment's references, by the name under which judges rated it."""
    return results.human.ratings.outputs.references if results.human else {}


def _folded(text: str) -> str:
    return nfc(text).casefold().replace("\u00a0", " ").replace("\u202f", " ").replace("’", "'")


def _merits(results: Results, systems: Sequence[str], metric: str) -> Floats:
    """Segment scores of shape (systems, segments), signed so that more is better."""
    sign = results.analysis.rankings[metric].sign
    return sign * np.stack([results.segment_scores(metric, system) for system in systems])


def example_segment(results: Results, metric: str) -> Selection:
    """A typical segment, for the two best systems."""
    systems = results.systems[:2]
    merits = np.nan_to_num(_merits(results, systems, metric))
    readable = np.array([len(own.reference or own.source or "") in _READABLE for own in results.run.segments])
    candidates = np.flatnonzero(readable) if readable.any() else np.arange(len(readable))
    atypical = np.abs(merits - merits.mean(axis=1, keepdims=True))[:, candidates].sum(axis=0)
    caption = f"a typical one, scored by {results.heading(metric)}"
    return Selection([int(candidates[atypical.argmin()])], systems, metric, [caption])


def _scores(results: Results, metric: str, system: str, indices: Sequence[int]) -> list[float | None]:
    return optional(results.segment_scores(metric, system)[list(indices)])


def described(faults: Sequence[Fault]) -> str:
    return "; ".join(fault.description + " (minor)" * (fault.severity == "minor") for fault in faults)


def written_with_faults(results: Results, system: str, faults: Faults) -> dict[int, Written]:
    """The segments whose fault cannot be seen without the codes or the spacing that their file has."""
    unsound = {index for index, own in faults.items() if any(fault.kind == "codes" for fault in own)}
    return (
        {index: own for index, own in results.run.written(system).items() if index in unsound}
        if unsound
        else {}
    )


def segments_table(results: Results, selection: Selection, metrics: Sequence[str], note: str = "") -> Table:
    """A row per segment, with each system's output and scores side by side."""
    indices = selection.indices
    segments = [results.run.segments[index] for index in indices]
    columns: Columns = [
        ("Segment", [index + 1 for index in indices]),
        ("Id", [segment.id for segment in segments]),
        ("Document", [segment.document for segment in segments]),
        ("Match", [segment.match for segment in segments]),
        ("Source", [segment.source for segment in segments]),
    ]
    for place in range(max((len(segment.references) for segment in segments), default=0)):
        references = [
            segment.references[place] if place < len(segment.references) else None for segment in segments
        ]
        columns.append((f"Reference {place + 1}" if place else "Reference", references))

    def ratings(name: str) -> tuple[str, list[str | None]]:
        return f"{name} ratings", ["\n".join(rating_lines(results, name, index)) or None for index in indices]

    columns += map(ratings, rated_references(results))
    for system in selection.systems:
        columns.append((system, read_translations(results.run, system, indices).texts))
        columns += [
            (results.column(f"{system} {metric}", metric), _scores(results, metric, system, indices))
            for metric in metrics
        ]
        faults = results.faults(system, find=selection.finds_faults) or {}
        columns.append((f"{system} faults", [described(faults.get(index, ())) or None for index in indices]))
        columns.append(ratings(system))
    if not indices:
        return Table(
            "Segments", tuple(Column(str(heading)) for heading, _ in columns), (), "No segment matches."
        )
    return table_of("Segments", columns, note)


def segment_records(results: Results, selection: Selection) -> list[dict[str, Any]]:
    """As JSON holds them: each segment with each system's translation and scores."""
    records = [
        {"segment": index + 1, **to_plain(results.run.segments[index]), "systems": {}}
        for index in selection.indices
    ]
    rated = results.human.ratings.records if results.human else lambda *_: []
    if references := rated_references(results):
        for record, index in zip(records, selection.indices, strict=True):
            record["reference_ratings"] = {name: rated(name, index) for name in references}
    for system in selection.systems:
        own = read_translations(results.run, system, selection.indices)
        by_metric = [_scores(results, metric, system, selection.indices) for metric in results.metrics]
        faults = results.faults(system, find=selection.finds_faults)
        written = written_with_faults(results, system, faults or {})
        columns = selection.indices, own.texts, optional(own.confidences), optional(own.coverages), *by_metric
        for record, index, text, confidence, coverage, *scores in zip(records, *columns, strict=True):
            record["systems"][system] = {
                "text": text,
                "confidence": confidence,
                "coverage": coverage,
                "scores": dict(zip(results.metrics, scores, strict=True)),
                "faults": None if faults is None else to_plain(faults.get(index, ())),
                "ratings": rated(system, index),
                **({"written": to_plain(written[index])} if index in written else {}),
            }
    return records
