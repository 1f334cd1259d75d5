"""What both experiments do with their corpus and their runs, and how they come to a verdict."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from harness.api import Cell, Column, Corpus, NotApplicableError, Number, Table
lazy from harness.api import Difference, Report, holm

type Runner = Callable[..., Report]
type _Tested = Difference | None
"""Named outright in a dataclass, it would be imported at once, and NumPy with it."""

_LEVEL = 0.05
_P_DIGITS = 4
_LEAST_P = 0.1**_P_DIGITS


@dataclass(frozen=True)
class Step:
    """A row of a table: a system, and the settings that make it if it is not a plugin's own."""

    system: str
    label: str
    settings: Mapping[str, Any] | None = None


def systems_of(steps: Sequence[Step]) -> dict[str, Any]:
    """The arguments with which a run has these."""
    settings = {step.system: step.settings for step in steps if step.settings}
    return {"systems": list(dict.fromkeys(step.system for step in steps)), "settings": settings}


def spread[Item](items: Sequence[Item], size: int) -> Sequence[Item]:
    """At most `size` items, evenly spaced, since the first few would all be on one subject."""
    return items if size >= len(items) else [items[step * len(items) // size] for step in range(size)]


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


@dataclass(frozen=True)
class Claim:
    """That the first figure of `difference` is the higher; with a `sign` of -1, the lower."""

    text: str
    difference: _Tested
    sign: int = 1


def beats(report: Report, metric: str, first: str, second: str) -> Difference | None:
    """The run's own test of two systems, before its correction for all the other pairs."""
    ranking = report.analysis.rankings.get(metric)
    if ranking is None or not {first, second} <= ranking.standings.keys():
        return None
    test = ranking.between(first, second)
    return Difference(
        ranking.standings[first].score.value, ranking.standings[second].score.value, test.delta, test.p
    )


def verdicts(claims: Sequence[Claim]) -> list[tuple[Number | None, float | None, str]]:
    """Each claim's difference, its p after Holm's correction for them all, and what follows."""
    adjusted = iter(holm([claim.difference.p for claim in claims if claim.difference]).tolist())
    found: list[tuple[Number | None, float | None, str]] = []
    for claim in claims:
        if claim.difference is None:
            found.append((None, None, "cannot be told"))
            continue
        delta, p = claim.difference.delta, max(next(adjusted), _LEAST_P)
        told = "holds" if claim.sign * delta.value > 0 else "does not hold"
        found.append((delta, p, told if p <= _LEVEL else "cannot be told"))
    return found


def _digits(found: Sequence[tuple[Number | None, float | None, str]]) -> int:
    """Decimal places with which every significant difference shows in both of its figures."""
    sizes = [abs(delta.value) for delta, p, _ in found if delta and p and p <= _LEVEL]
    return max(1, -math.floor(math.log10(min(sizes, default=1))))


def findings(title: str, claims: Sequence[Claim], report: Report, note: str = "") -> Table:
    """`report` is of the test set that the claims are about."""
    judged = verdicts(claims)
    rows = tuple(
        (
            claim.text,
            *((found.first, found.second) if (found := claim.difference) else (None, None)),
            *verdict,
        )
        for claim, verdict in zip(claims, judged, strict=True)
    )
    columns = (
        Column("The paper's finding"),
        *(Column(heading, _digits(judged)) for heading in ("Figure", "Against", "Difference")),
        Column("p", _P_DIGITS),
        Column("Verdict"),
    )
    method = (
        "A finding holds if the difference is significant in its favour, and does not if it is significant against "
        f"it{report.analysis.design.scope}. Tests are two-sided and Holm-corrected within the table. {note}"
    )
    return Table(title, columns, rows, method.strip())


def additions(published: Step, modern: str, labels: Mapping[str, str], first: str) -> list[Step]:
    """From a published system to its modern form. `labels` are of the values of `without`, in the order to add them."""
    names = list(labels)
    steps = [
        Step(f"{modern}-step-{place + 1}", f"+ {label}", {"kind": modern, "without": names[place:]})
        for place, label in enumerate([first, *labels.values()])
    ]
    return [published, *steps[:-1], Step(modern, f"{steps[-1].label}: {modern}")]


def gains(steps: Sequence[Step], report: Report, metrics: Mapping[str, str]) -> Table:
    """What each step gains on the one before it, by the first of the metrics."""
    metric, heading = next(iter(metrics.items()))
    steps = [step for step in steps if step.system in report.scores]
    claims = [
        Claim("", beats(report, metric, step.system, before.system)) for before, step in pairwise(steps)
    ]
    rows = tuple(
        (step.label, *score_cells(report, step.system, metrics), *verdict[:2])
        for step, verdict in zip(steps, [(None, None), *verdicts(claims)], strict=False)
    )
    columns = (
        Column("System"),
        *map(Column, metrics.values()),
        Column(f"Gain in {heading}"),
        Column("p", _P_DIGITS),
    )
    note = (
        f"p is for the gain on the row above{report.analysis.design.scope}, Holm-corrected. The weights were fitted "
        "with every addition, so the rows between the first and the last understate what they could do."
    )
    return Table("What each modern addition gains", columns, rows, note)
