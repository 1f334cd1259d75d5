"""What both experiments do with their corpus and their runs."""

from collections.abc import Callable, Iterable

from harness.api import Cell, Corpus, NotApplicableError
lazy from harness.api import Report

type Runner = Callable[..., Report]


def require_train(corpus: Corpus) -> None:
    if not corpus.train:
        raise NotApplicableError(f"{corpus.name} has no training pairs; give a corpus that has some")


def failures(report: Report) -> list[str]:
    """A sentence for each system or metric that did not finish."""
    manifest = report.run.manifest
    return [
        f"No figures for {name}: {entry.reason}"
        for name, entry in (*manifest.systems.items(), *manifest.metrics.items())
        if entry.status != "ok"
    ]


def score_cells(report: Report, system: str, metrics: Iterable[str]) -> list[Cell]:
    scores = report.scores[system]
    return [scores[metric].value if metric in scores else None for metric in metrics]
