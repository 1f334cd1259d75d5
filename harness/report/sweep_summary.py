"""What a sweep found: the decision for each language, one table of scores, and the learning curves."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any, Self
from urllib.parse import quote

from harness import defaults
from harness.blocks import Column, Columns, Number, Section, Table, section_of, table_of
from harness.formats.rates import Rates
from harness.report.cells import directed, figure
from harness.report.decisions import Decision, decide, decision_findings, decisions_table, labels
from harness.report.document import Document
from harness.report.html.markup import blocks_html, findings_html, table_html
from harness.report.html.page import plain_page
from harness.report.html.svg import Axis, Mark, Series, line_chart
from harness.report.publish import load_report
from harness.report.report import Report
from harness.report.tables.overview import input_warnings
from harness.store.manifest import MetricEntry
from harness.store.plain import to_plain
from harness.store.run import RunPaths, SweepPoint, read_sweep
from harness.text import counted, listed, shell_word

SWEEP_PAGE = "summary.html"


@dataclass(frozen=True)
class SweepResult:
    """One system in one run."""

    corpus: str
    size: int | None
    fold: int | None
    train: int
    system: str
    status: str
    reason: str | None
    scores: dict[str, Number]
    seconds: float | None
    folder: str
    warnings: tuple[str, ...]
    """About the run's input."""


Folds = Sequence[SweepResult]
"""One system on one corpus at one size: one result, or one for each fold."""


@dataclass(frozen=True)
class SweepRun:
    """What the summary needs of a run, so that a large sweep need not keep its runs in memory."""

    results: Sequence[SweepResult]
    metrics: Mapping[str, MetricEntry]
    """The primary first."""
    decision: Decision | None

    @classmethod
    def of(cls, point: SweepPoint, report: Report, *, decides: bool) -> Self:
        """A sweep `decides` if it has one run for each corpus and direction."""
        manifest, scores, warnings = report.run.manifest, report.scores, tuple(input_warnings(report.run))
        results = [
            SweepResult(
                *(
                    point.corpus,
                    point.size,
                    point.fold,
                    manifest.corpus.train,
                    name,
                    entry.status,
                    entry.reason,
                ),
                *(scores.get(name, {}), entry.seconds, point.folder, warnings),
            )
            for name, entry in manifest.systems.items()
        ]
        metrics = sorted(manifest.metrics, key=lambda name: name != manifest.primary_metric)
        entries = {name: manifest.metrics[name] for name in metrics}
        return cls(results, entries, decide(point.corpus, report) if decides else None)


class SweepSummary(Document):
    def __init__(
        self,
        folder: Path,
        runs: Sequence[SweepRun],
        left_out: Mapping[str, str],
        *,
        was_refused: bool = False,
    ) -> None:
        self.folder, self.left_out, self._was_refused = folder, left_out, was_refused
        self.results = [result for run in runs for result in run.results]
        self.decisions = [run.decision for run in runs if run.decision]
        self._metrics = {**run.metrics for run in runs}
        self._headings = {name: directed(name, own.higher_is_better) for name, own in self._metrics.items()}
        self._runs = runs
        self._primary = next(iter(self._headings))
        self._groups: dict[tuple[str, int | None, str], list[SweepResult]] = {}
        for result in self.results:
            self._groups.setdefault((result.corpus, result.size, result.system), []).append(result)

    @classmethod
    def open(cls, folder: Path, rates: Rates | None) -> Self:
        """From its runs as they now stand, with any systems, post-edits or rates that they have had since."""
        runs, left_out = read_sweep(folder)
        decides = len({point.corpus for point in runs}) == len(runs)
        summed = [
            SweepRun.of(point, load_report(runs.pop(point), rates), decides=decides) for point in [*runs]
        ]
        return cls(folder, summed, left_out)

    @property
    def has_failures(self) -> bool:
        has_gaps = any(own.failed_segments for run in self._runs for own in run.metrics.values())
        has_failed = any(result.status in ("failed", "partial") for result in self.results)
        return self._was_refused or has_gaps or has_failed

    def findings(self) -> list[str]:
        absent = (
            [f"There is no run of {listed([*self.left_out])}; the notes say why."] if self.left_out else []
        )
        return [*(decision_findings(self.decisions) if self.decisions else ()), *self._unscored(), *absent]

    def _unscored(self) -> Iterator[str]:
        """A winner whose rival ran out of quota, or had no file, has not beaten it."""
        scored = {(own.corpus, own.system) for own in self.results if own.status == "ok"}
        rows = list(zip(labels(self.decisions), self.decisions, strict=True))
        for system in dict.fromkeys(own.system for own in self.results if own.status != "skipped"):
            if lacking := [label for label, own in rows if (own.corpus, system) not in scored]:
                yield f"{system} has no score in {listed(lacking, 12)}, and is not compared there."

    def as_dict(self) -> dict[str, Any]:
        return {
            "format": 1,
            "primary_metric": self._primary,
            "findings": self.findings(),
            "decisions": to_plain(self.decisions, without=["best"]),
            "left_out": dict(self.left_out),
            "results": to_plain(self.results),
        }

    def sections(self, *, every_metric: bool = True) -> list[Section]:
        return [
            section_of("", [*self.findings(), self._decisions(), *self._scores(every_metric), *self._notes()])
        ]

    def brief_sections(self) -> list[Section]:
        if len(self.decisions) < 2:
            return self.sections(every_metric=False)
        count = len(self._notes())
        more = f"--full has every system's scores{f', and {counted(count, "note")}' * bool(count)}."
        return [
            section_of(
                "",
                [
                    *self.findings(),
                    self._decisions(),
                    f"harness report {shell_word(str(self.folder))} {more}",
                ],
            )
        ]

    def page(self, place: Path | None = None) -> str:
        charts = "".join(self._chart(corpus) for corpus in self._corpora_with_curves())
        scores, notes = blocks_html(self._scores(every_metric=True)), self._notes()
        if not self.decisions:
            return plain_page("Sweep", f'<div class="pair">{charts}</div>{scores}{blocks_html(notes)}')
        pages = [RunPaths(self.folder / own.folder).html for own in self.decisions]
        links = [
            quote(Path(os.path.relpath(page, place or self.folder)).as_posix()) * page.exists()
            for page in pages
        ]
        details = {"Every system's scores": scores, f"Notes and warnings ({len(notes)})": blocks_html(notes)}
        folded = (
            f'<details class="folded"><summary>{title}</summary>{content}</details>'
            for title, content in details.items()
            if content
        )
        body = findings_html(self.findings()) + table_html(self._decisions(), links) + "".join(folded)
        return plain_page("Which system for which language", body)

    def _decisions(self) -> Table:
        return decisions_table(
            self.decisions, Column(self._headings[self._primary], self._metrics[self._primary].digits)
        )

    def _scores(self, every_metric: bool) -> list[Table]:
        headline = [self._primary, *(name for name in defaults.HEADLINE_METRICS if name in self._headings)]
        metrics = list(dict.fromkeys([*headline, *(self._headings if every_metric else ())]))
        return [self._table(metrics), *map(self._curve_table, self._corpora_with_curves())]

    def _notes(self) -> list[str]:
        warnings = (
            f"Warning: {result.corpus}: {text}" for result in self.results for text in result.warnings
        )
        return [
            *(f"No run of {name}: {why}" for name, why in self.left_out.items()),
            *dict.fromkeys(warnings),
            *dict.fromkeys(
                f"{name}: {note}"
                for run in self._runs
                for name, own in run.metrics.items()
                for note in own.notes
            ),
        ]

    def _table(self, metrics: Sequence[str]) -> Table:
        groups = list(self._groups.values())
        several = len(groups[0]) > 1
        columns: Columns = [
            ("Corpus", [folds[0].corpus for folds in groups]),
            ("Train", [_train(folds) for folds in groups]),
            ("System", [folds[0].system for folds in groups]),
        ]
        for metric in metrics:
            is_primary = metric == self._primary
            scores = [_score(folds, metric) for folds in groups]
            digits = self._metrics[metric].digits
            columns.append(
                (Column(self._headings[metric], digits), [s if is_primary else s and s.value for s in scores])
            )
            if several and is_primary:
                columns.append((Column("SD", digits), [_spread(folds, metric) for folds in groups]))
        columns.append(("Seconds", [_mean(result.seconds for result in folds) for folds in groups]))
        columns.append(("Problem", [next((r.reason for r in folds if r.reason), None) for folds in groups]))
        note = (
            f"Means of {len(groups[0])} folds; SD is between folds."
            if several
            else "95% intervals in brackets."
        )
        return table_of("Scores", columns, f"{note} Each run's own report tests the differences.")

    def _corpora_with_curves(self) -> list[str]:
        sizes: dict[str, set[int | None]] = {}
        for corpus, size, _ in self._groups:
            sizes.setdefault(corpus, set()).add(size)
        return [corpus for corpus, found in sizes.items() if len(found) > 1]

    def _curves(self, corpus: str) -> dict[str, dict[int, float | None]]:
        """By system and training size."""
        curves: dict[str, dict[int, float | None]] = {}
        for (name, _, system), folds in self._groups.items():
            if name == corpus:
                score = _score(folds, self._primary)
                curves.setdefault(system, {})[_train(folds)] = score.value if score else None
        return curves

    def _curve_title(self, corpus: str) -> str:
        return f"{corpus}: {self._headings[self._primary]} by training size"

    def _curve_table(self, corpus: str) -> Table:
        curves = self._curves(corpus)
        sizes = sorted({size for curve in curves.values() for size in curve})
        columns = [
            (
                Column(f"{size:,}", self._metrics[self._primary].digits),
                [curve.get(size) for curve in curves.values()],
            )
            for size in sizes
        ]
        return table_of(self._curve_title(corpus), [("System", list(curves)), *columns])

    def _chart(self, corpus: str) -> str:
        curves = self._curves(corpus)
        series = []
        for style, (system, curve) in enumerate(curves.items()):
            scored = {size: score for size, score in curve.items() if score is not None}
            marks = [
                Mark(
                    math.log10(size),
                    score,
                    f"{figure(score, self._metrics[self._primary].digits)} at {size:,}",
                )
                for size, score in scored.items()
            ]
            series.append(Series(system, style, [(mark.x, mark.y) for mark in marks], marks))
        ticks = sorted({(math.log10(size), f"{size:,}") for curve in curves.values() for size in curve})
        axis = Axis("Training pairs (log scale)", ticks[0][0] - 0.05, ticks[-1][0] + 0.05, ticks)
        return line_chart(self._curve_title(corpus), series, axis, self._headings[self._primary])


def _train(folds: Folds) -> int:
    return round(fmean(result.train for result in folds))


def _mean(values: Iterable[float | None]) -> float | None:
    """None if any is missing: the mean of the folds that worked would not compare with the others."""
    given = list(values)
    known = [value for value in given if value is not None]
    return fmean(known) if len(known) == len(given) else None


def _score(folds: Folds, metric: str) -> Number | None:
    if len(folds) == 1:
        return folds[0].scores.get(metric)
    mean = _mean(result.scores[metric].value if metric in result.scores else None for result in folds)
    return None if mean is None else Number(mean)


def _spread(folds: Folds, metric: str) -> float | None:
    return stdev(result.scores[metric].value for result in folds) if _score(folds, metric) else None
