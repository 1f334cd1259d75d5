"""One table and the learning curves of a sweep."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from harness import defaults
from harness.blocks import Columns, Number, Section, Table, table_of
from harness.report.cells import directed, figure
from harness.report.html.markup import sections_html
from harness.report.html.page import plain_page
from harness.report.html.svg import Axis, Mark, Series, line_chart
from harness.store.manifest import MetricEntry
from harness.store.plain import to_plain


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


class SweepSummary:
    def __init__(
        self, results: Sequence[SweepResult], metrics: Mapping[str, MetricEntry], primary: str, folder: Path
    ) -> None:
        self.folder = folder
        self.results = results
        self._primary = primary
        self._headings = {name: directed(name, entry.higher_is_better) for name, entry in metrics.items()}
        self._groups: dict[tuple[str, int | None, str], list[SweepResult]] = {}
        for result in results:
            self._groups.setdefault((result.corpus, result.size, result.system), []).append(result)

    @property
    def has_failures(self) -> bool:
        return any(result.status in ("failed", "partial") for result in self.results)

    def as_dict(self) -> dict[str, Any]:
        return {"format": 1, "primary_metric": self._primary, "results": to_plain(list(self.results))}

    def sections(self, *, every_metric: bool) -> list[Section]:
        headline = [self._primary, *(name for name in defaults.HEADLINE_METRICS if name in self._headings)]
        metrics = list(dict.fromkeys([*headline, *(self._headings if every_metric else ())]))
        curves = [self._curve_table(corpus) for corpus in self._corpora_with_curves()]
        warnings = (
            f"Warning: {result.corpus}: {text}" for result in self.results for text in result.warnings
        )
        return [Section("", (self._table(metrics), *curves, *dict.fromkeys(warnings)))]

    def page(self) -> str:
        charts = "".join(self._chart(corpus) for corpus in self._corpora_with_curves())
        tables = sections_html(self.sections(every_metric=True))
        return plain_page("Sweep", f'<div class="pair">{charts}</div>{tables}')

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
            columns.append((self._headings[metric], [s if is_primary else s and s.value for s in scores]))
            if several and is_primary:
                columns.append(("SD", [_spread(folds, metric) for folds in groups]))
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
        columns = [(f"{size:,}", [curve.get(size) for curve in curves.values()]) for size in sizes]
        return table_of(self._curve_title(corpus), [("System", list(curves)), *columns])

    def _chart(self, corpus: str) -> str:
        curves = self._curves(corpus)
        series = []
        for style, (system, curve) in enumerate(curves.items()):
            scored = {size: score for size, score in curve.items() if score is not None}
            marks = [
                Mark(math.log10(size), score, f"{figure(score)} at {size:,}")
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
