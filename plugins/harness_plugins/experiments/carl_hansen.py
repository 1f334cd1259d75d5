"""The experiment of Carl and Hansen, "Linking Translation Memories with Example-Based Machine Translation"."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from statistics import fmean

from harness.api import Cell, Column, Corpus, Experiment, Pair, Section, Table, option
from harness_plugins.experiments.steps import Runner, failures, require_train, score_cells
lazy from harness.api import Report

_MEMORIES = ("stm", "ltm")
_SYSTEMS = (*_MEMORIES, "edgar")
_HAND_OVER = 80
"""The match score that the paper expects a memory's users to choose."""
_LINKED_AT_HAND_OVER = f"linked-{_HAND_OVER}"
_FAIR, _FAIR_ON_OWN_TEXT = 50, 66
"""The least TS1 that the paper counts in its tables, beside the ideal."""
_METRICS = ("ts1", "ts2", "chrf", "bleu")


@dataclass(frozen=True)
class _SegmentScores:
    """One system's result on one segment, in percent. `match` is a memory's M."""

    match: float
    ts1: float
    ts2: float


_Results = Mapping[str, Sequence[_SegmentScores]]
_Figures = Mapping[str, float | None]


class CarlHansen(Experiment):
    """Carl and Hansen: two memories and edgar on their own training text and on test, then linked."""

    name = "carl-hansen"

    @dataclass(frozen=True)
    class Options:
        small: int = option(303, help="Training pairs in the small trial; the paper had 303.", low=1)
        own_text: int = option(2000, help="The most training pairs to translate back.", low=1)

    options: Options

    def conduct(self, corpus: Corpus, run: Runner) -> list[Section]:
        require_train(corpus)
        sizes = sorted({min(self.options.small, len(corpus.train)), len(corpus.train)})
        return [self._trial(replace(corpus, train=_spread(corpus.train, size)), run) for size in sizes]

    def _trial(self, corpus: Corpus, run: Runner) -> Section:
        size = len(corpus.train)
        own_text = replace(corpus, dev=(), test=_spread(corpus.train, self.options.own_text), blocks=())
        own_report = run(f"{size}-own-text", own_text, systems=_SYSTEMS, metrics=_METRICS)
        report = run(
            f"{size}-test",
            corpus,
            systems=[*_SYSTEMS, _LINKED_AT_HAND_OVER, "linked"],
            settings={_LINKED_AT_HAND_OVER: {"kind": "linked", "threshold": _HAND_OVER}},
            metrics=_METRICS,
        )
        title = f"{corpus.name}, trained on {size:,} pairs"
        if reasons := failures(own_report) + failures(report):
            return Section(title, tuple(dict.fromkeys(reasons)))
        own, test = _results(own_report), _results(report)
        is_near = [segment.match > _HAND_OVER for segment in test["stm"]]
        near, far = _only(test, is_near), _only(test, [not each for each in is_near])
        return Section(
            title,
            (
                _scores(
                    f"{len(own_text.test):,} segments of their own training text", own, _FAIR_ON_OWN_TEXT
                ),
                _scores(f"All {len(corpus.test):,} test segments", test, _FAIR),
                _self_estimation(test),
                _scores(
                    f"The {len(far['stm']):,} test segments where stm's M is {_HAND_OVER}% or less",
                    far,
                    _FAIR,
                ),
                _linkage(report),
                _findings(own, test, near, far, report),
            ),
        )


def _spread(pairs: Sequence[Pair], size: int) -> Sequence[Pair]:
    """At most `size` pairs, evenly spaced, since the first few would all be on one subject."""
    return pairs if size >= len(pairs) else [pairs[step * len(pairs) // size] for step in range(size)]


def _results(report: Report) -> _Results:
    results = {}
    for system in _SYSTEMS:
        matches = [100 * (translation.confidence or 0) for translation in report.run.translations(system)]
        scores = (report.run.measures(metric, system).scores.tolist() for metric in ("ts1", "ts2"))
        # Rounded, so that four words in five are 80% and not a hair more.
        rows = zip(matches, *scores, strict=True)
        results[system] = [_SegmentScores(*(round(value, 6) for value in row)) for row in rows]
    return results


def _only(results: _Results, chosen: Sequence[bool]) -> _Results:
    return {system: list(compress(segments, chosen)) for system, segments in results.items()}


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _share(segments: Sequence[_SegmentScores], least_ts1: float) -> float | None:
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


def _sure(segments: Sequence[_SegmentScores]) -> list[_SegmentScores]:
    return [segment for segment in segments if segment.match > _HAND_OVER]


def _certain(segments: Sequence[_SegmentScores]) -> list[_SegmentScores]:
    return [segment for segment in segments if segment.match == 100]


def _linkage(report: Report) -> Table:
    entries = report.run.manifest.systems
    rows = tuple(
        (system, entries[system].facts.get("threshold"), *score_cells(report, system, _METRICS))
        for system in ("stm", "edgar", _LINKED_AT_HAND_OVER, "linked")
    )
    columns = (Column("System"), Column("Threshold", 0), *map(Column, ("TS1", "TS2", "chrF", "BLEU")))
    note = "linked tunes its threshold on dev, if there is one; above 100, it never uses the memory."
    return Table("The linked system on all test segments", columns, rows, note)


def _findings(own: _Results, test: _Results, near: _Results, far: _Results, report: Report) -> Table:
    """Each of the paper's findings, as a figure that should exceed the best of its rivals."""
    sure = {memory: _sure(test[memory]) for memory in _MEMORIES}
    linked = _LINKED_AT_HAND_OVER
    overall = {system: report.scores[system]["ts1"].value for system in ("stm", "edgar", linked)}
    claims = (
        ("stm has most ideal translations of its own text", "stm", _ideal(own)),
        ("stm has most ideal translations of test", "stm", _ideal(test)),
        ("stm's high M is ideal more often than ltm's", "stm", _ideal(sure)),
        (f"stm has the best TS1 where M > {_HAND_OVER}", "stm", _mean_ts1(near)),
        (f"edgar has the best TS1 where M ≤ {_HAND_OVER}", "edgar", _mean_ts1(far)),
        (f"Linking at {_HAND_OVER} gives a better TS1 than either part", linked, overall),
    )
    rows = tuple((claim, *_verdict(system, figures)) for claim, system, figures in claims)
    columns = tuple(map(Column, ("The paper's finding", "Figure", "Best rival", "Holds here")))
    return Table(
        "Findings", columns, rows, "The figures are compared as they stand, with no test of significance."
    )


def _ideal(results: _Results) -> _Figures:
    return {system: _share(segments, 100) for system, segments in results.items()}


def _mean_ts1(results: _Results) -> _Figures:
    return {system: _mean([segment.ts1 for segment in segments]) for system, segments in results.items()}


def _verdict(system: str, figures: _Figures) -> tuple[Cell, Cell, str]:
    figure = figures[system]
    rival = max(
        (value for name, value in figures.items() if name != system and value is not None), default=None
    )
    if figure is None or rival is None:
        return figure, rival, "no segments"
    return figure, rival, "yes" if figure > rival else "tie" if figure == rival else "no"
