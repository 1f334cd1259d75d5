"""The experiment of Carl and Hansen, "Linking Translation Memories with Example-Based Machine Translation"."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from harness.api import Cell, Column, Corpus, Experiment, NotApplicableError, Pair, Section, Table, option

_MEMORIES = ("stm", "ltm")
_SYSTEMS = (*_MEMORIES, "edgar")
_HAND_OVER = 80
"""The match score that the paper expects a memory's users to choose."""
_LINKED_AT_HAND_OVER = f"linked-{_HAND_OVER}"
_METRICS = ("ts1", "ts2", "chrf", "bleu")


@dataclass(frozen=True)
class _Segment:
    """One system's result on one segment, in percent. `match` is a memory's M."""

    match: float
    ts1: float
    ts2: float


_Results = Mapping[str, Sequence[_Segment]]


class CarlHansen(Experiment):
    """Carl and Hansen: two memories and edgar on their own training text and on test, then linked."""

    name = "carl-hansen"

    @dataclass(frozen=True)
    class Options:
        small: int = option(303, help="Training pairs in the small trial; the paper had 303.", low=1)
        own_text: int = option(2000, help="The most training pairs to translate back.", low=1)

    options: Options

    def conduct(self, corpus: Corpus, run: Callable[..., Any]) -> list[Section]:
        if not corpus.train:
            raise NotApplicableError(f"{corpus.name} has no training pairs; give a corpus that has some")
        sizes = sorted({min(self.options.small, len(corpus.train)), len(corpus.train)})
        return [self._trial(replace(corpus, train=_spread(corpus.train, size)), run) for size in sizes]

    def _trial(self, corpus: Corpus, run: Callable[..., Any]) -> Section:
        size = len(corpus.train)
        own_text = replace(corpus, dev=(), test=_spread(corpus.train, self.options.own_text))
        own_report = run(f"{size}-own-text", own_text, systems=_SYSTEMS, metrics=_METRICS)
        report = run(
            f"{size}-test",
            corpus,
            systems=[*_SYSTEMS, _LINKED_AT_HAND_OVER, "linked"],
            settings={_LINKED_AT_HAND_OVER: {"kind": "linked", "threshold": _HAND_OVER}},
            metrics=_METRICS,
        )
        title = f"{corpus.name}, trained on {size:,} pairs"
        if failures := [*_failures(own_report), *_failures(report)]:
            return Section(title, tuple(dict.fromkeys(failures)))
        own, test = _results(own_report), _results(report)
        unsure = [place for place, segment in enumerate(test["stm"]) if segment.match <= _HAND_OVER]
        hard = {system: [segments[place] for place in unsure] for system, segments in test.items()}
        return Section(
            title,
            (
                _scores(f"{len(own_text.test):,} segments of their own training text", own, 66),
                _scores(f"All {len(corpus.test):,} test segments", test, 50),
                _self_estimation(test),
                _scores(
                    f"The {len(unsure):,} test segments where stm's M is {_HAND_OVER}% or less", hard, 50
                ),
                _linkage(report),
                _findings(own, test, hard, report),
            ),
        )


def _spread(pairs: Sequence[Pair], size: int) -> Sequence[Pair]:
    """At most `size` pairs, evenly spaced, since the first few would all be on one subject."""
    return pairs if size >= len(pairs) else [pairs[step * len(pairs) // size] for step in range(size)]


def _failures(report: Any) -> list[str]:
    manifest = report.run.manifest
    entries = (*manifest.systems.items(), *manifest.metrics.items())
    return [
        f"No figures, as {name} did not finish: {entry.reason}"
        for name, entry in entries
        if entry.status != "ok"
    ]


def _results(report: Any) -> _Results:
    results = {}
    for system in _SYSTEMS:
        matches = [100 * (translation.confidence or 0) for translation in report.run.translations(system)]
        scores = (report.run.measures(metric, system).scores.tolist() for metric in ("ts1", "ts2"))
        # Rounded, so that four words in five are 80% and not a hair more.
        rows = zip(matches, *scores, strict=True)
        results[system] = [_Segment(*(round(value, 6) for value in row)) for row in rows]
    return results


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _share(segments: Sequence[_Segment], least_ts1: float) -> float | None:
    return _mean([100.0 * (segment.ts1 >= least_ts1) for segment in segments])


def _scores(title: str, results: _Results, fair: int) -> Table:
    headings = ("System", "Ideal", "Ideal, %", f"TS1 ≥ {fair}, %", "Mean TS1", "Mean TS2")
    rows = tuple(
        (
            system,
            sum(segment.ts1 == 100 for segment in segments),
            _share(segments, 100),
            _share(segments, fair),
            _mean([segment.ts1 for segment in segments]),
            _mean([segment.ts2 for segment in segments]),
        )
        for system, segments in results.items()
    )
    return Table(title, tuple(map(Column, headings)), rows, "An ideal translation has a TS1 of 100.")


def _self_estimation(test: _Results) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for memory in _MEMORIES:
        for label, chosen in ((f"> {_HAND_OVER}", _sure(test[memory])), ("100", _certain(test[memory]))):
            good = _mean([100.0 * (segment.ts1 > _HAND_OVER) for segment in chosen])
            rows.append(
                (memory, label, len(chosen), 100 * len(chosen) / len(test[memory]), good, _share(chosen, 100))
            )
    headings = ("Memory", "M", "Segments", "Of test, %", f"TS1 > {_HAND_OVER}, %", "Ideal, %")
    note = "The last two columns are shares of the segments in their row."
    return Table("The match score M against TS1", tuple(map(Column, headings)), tuple(rows), note)


def _sure(segments: Sequence[_Segment]) -> list[_Segment]:
    return [segment for segment in segments if segment.match > _HAND_OVER]


def _certain(segments: Sequence[_Segment]) -> list[_Segment]:
    return [segment for segment in segments if segment.match == 100]


def _linkage(report: Any) -> Table:
    entries, scores = report.run.manifest.systems, report.scores
    rows = tuple(
        (
            system,
            entries[system].facts.get("threshold"),
            *(scores[system][metric].value for metric in _METRICS),
        )
        for system in ("stm", "edgar", _LINKED_AT_HAND_OVER, "linked")
    )
    columns = (Column("System"), Column("Threshold", 0), *map(Column, ("TS1", "TS2", "chrF", "BLEU")))
    note = "linked tunes its threshold on dev, if there is one; above 100, it never uses the memory."
    return Table("The linked system on all test segments", columns, rows, note)


def _findings(own: _Results, test: _Results, hard: _Results, report: Any) -> Table:
    """Each of the paper's findings, as a figure that should exceed the best of its rivals."""
    near = [place for place, segment in enumerate(test["stm"]) if segment.match > _HAND_OVER]
    on_near = {system: _mean([test[system][place].ts1 for place in near]) for system in _SYSTEMS}
    overall = {
        system: report.scores[system]["ts1"].value for system in ("stm", "edgar", _LINKED_AT_HAND_OVER)
    }
    claims = (
        (
            "stm has most ideal translations of its own text",
            "stm",
            {name: _share(own[name], 100) for name in own},
        ),
        ("stm has most ideal translations of test", "stm", {name: _share(test[name], 100) for name in test}),
        (
            "stm's high M is ideal more often than ltm's",
            "stm",
            {name: _share(_sure(test[name]), 100) for name in _MEMORIES},
        ),
        (f"stm has the best TS1 where M > {_HAND_OVER}", "stm", on_near),
        (
            f"edgar has the best TS1 where M ≤ {_HAND_OVER}",
            "edgar",
            {name: _mean([each.ts1 for each in hard[name]]) for name in hard},
        ),
        (f"Linking at {_HAND_OVER} gives a better TS1 than either part", _LINKED_AT_HAND_OVER, overall),
    )
    rows = tuple((claim, *_verdict(system, figures)) for claim, system, figures in claims)
    columns = tuple(map(Column, ("The paper's finding", "Figure", "Best rival", "Holds here")))
    return Table(
        "Findings", columns, rows, "The figures are compared as they stand, with no test of significance."
    )


def _verdict(system: str, figures: Mapping[str, float | None]) -> tuple[Cell, Cell, str]:
    figure = figures[system]
    rival = max(
        (value for name, value in figures.items() if name != system and value is not None), default=None
    )
    if figure is None or rival is None:
        return figure, rival, "no segments"
    return figure, rival, "yes" if figure > rival else "tie" if figure == rival else "no"
