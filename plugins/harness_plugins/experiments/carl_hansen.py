"""The experiment of Carl and Hansen, "Linking Translation Memories with Example-Based Machine Translation"."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

lazy import numpy as np
lazy from numpy.typing import ArrayLike

from harness.api import Cell, Chart, Column, Corpus, Experiment, Pair, Section, Table, option
from harness_plugins.experiments.steps import (
    Claim,
    Runner,
    Step,
    additions,
    failures,
    findings,
    gains,
    require_train,
    score_cells,
    spread,
    systems_of,
)
lazy from harness.api import Report
lazy from harness_plugins.language.arrays import Doubles, Flags

_EDGAR = "edgar-1999"
_MEMORIES = ("stm", "ltm")
_SYSTEMS = (*_MEMORIES, _EDGAR)
_HAND_OVER = 80
"""The match score that the paper expects a memory's users to choose."""
_LINKED = f"linked-{_HAND_OVER}"
_TESTED = (
    *(Step(system, system) for system in _SYSTEMS),
    Step(_LINKED, _LINKED, {"kind": "linked", "fallback": _EDGAR, "threshold": _HAND_OVER}),
)
_TUNED = Step("linked-tuned", "linked-tuned", {"kind": "linked", "fallback": _EDGAR})
_ADDITIONS = additions(
    Step(_EDGAR, _EDGAR),
    "edgar",
    {
        "language-models": "Language models, weights",
        "context": "Choice by context",
        "stored-sentences": "Stored sentences",
    },
    "Word alignment",
)
_PAPERS_PROFILE = (122, 15, 128)
"""How many of the paper's test segments stm matched at 100%, above 80%, and at no more than that."""
_MOST_CANDIDATES = 20_000
_FAIR, _FAIR_ON_OWN_TEXT = 50, 66
"""The least TS1 that the paper counts in its tables, beside the ideal."""
_METRICS = {"ts1": "TS1", "ts2": "TS2", "chrf": "chrF", "bleu": "BLEU"}
_MOST_POINTS = 300
_MOST_AMBIGUITIES = 3


class _SizeResults:
    """A run's figures for each segment, by system and in percent. `match` is a memory's M."""

    def __init__(self, report: Report) -> None:
        self.report = report
        # Rounded, so that four words in five are 80% and not a hair more.
        self.ts1, self.ts2 = (
            {system: report.segment_scores(metric, system).round(6) for system in report.systems}
            for metric in ("ts1", "ts2")
        )
        self.ideal = {system: 100.0 * (scores == 100) for system, scores in self.ts1.items()}
        self.match = {memory: _matches(report, memory) for memory in _MEMORIES}
        self.near: Flags = self.match["stm"] > _HAND_OVER
        self.all = np.ones_like(self.near)

    def claim(
        self, text: str, figures: Mapping[str, Doubles], first: str, second: str, among: Flags | bool = True
    ) -> Claim:
        own, rival = (np.where(among, figures[name], np.nan) for name in (first, second))
        return Claim(text, self.report.difference(own, rival))


def _matches(report: Report, memory: str) -> Doubles:
    return np.round([100 * (each.confidence or 0.0) for each in report.run.translations(memory)], 6)


class CarlHansen(Experiment):
    """Carl and Hansen: two memories and edgar-1999 on their own training text and on test, then linked."""

    name = "carl-hansen"

    @dataclass(frozen=True)
    class Options:
        small: int = option(303, help="Training pairs in the small trial; the paper had 303.", low=1)
        own_text: int = option(2000, help="The most training pairs to translate back.", low=1)

    options: Options

    def conduct(self, corpus: Corpus, run: Runner) -> list[Section]:
        require_train(corpus)
        sizes = sorted({min(self.options.small, len(corpus.train)), len(corpus.train)})
        return [section for size in sizes for section in self._trial(corpus, size, run)]

    def _trial(self, whole: Corpus, size: int, run: Runner) -> list[Section]:
        taken = set(spread(range(len(whole.train)), size))
        corpus = replace(whole, train=[pair for place, pair in enumerate(whole.train) if place in taken])
        unused = [pair for place, pair in enumerate(whole.train) if place not in taken]
        own_text = _with_test(corpus, spread(corpus.train, self.options.own_text))
        own_report = run(f"{size}-own-text", own_text, systems=_SYSTEMS, metrics=list(_METRICS))
        steps = [*_TESTED, _TUNED, *(() if unused else _ADDITIONS)]
        report = run(f"{size}-test", corpus, **systems_of(steps), metrics=list(_METRICS))
        title = f"{corpus.name}, trained on {size:,} pairs"
        if reasons := failures(own_report) + failures(report):
            return [Section(title, tuple(dict.fromkeys(reasons)))]
        own, test = _SizeResults(own_report), _SizeResults(report)
        blocks = (
            _scores(
                f"{len(own_text.test):,} segments of their own training text", own, own.all, _FAIR_ON_OWN_TEXT
            ),
            *_tables(test, [_TUNED]),
            _ambiguities(own, own_text),
            findings("Findings", [*_own_claims(own), *_test_claims(test)], report),
            *([] if unused else [gains(_ADDITIONS, report, _METRICS)]),
        )
        return [
            Section(title, blocks, (*_figure_1(own), *_figure_2(test))),
            _with_papers_profile(f"{title}, on a sample with the paper's profile", corpus, unused, test, run),
        ]


def _with_test(corpus: Corpus, test: Sequence[Pair]) -> Corpus:
    return replace(corpus, dev=(), test=test, whole_test=(), blocks=(), drawn_singly=True)


def _with_papers_profile(
    title: str, corpus: Corpus, unused: Sequence[Pair], test: _SizeResults, run: Runner
) -> Section:
    """The largest sample that stm matches as it did the paper's test text, from test and any unused pairs."""
    size, candidates, matches = len(corpus.train), corpus.test, test.match["stm"]
    if unused:
        candidates = [*corpus.test, *spread(unused, _MOST_CANDIDATES)]
        matched = run(
            f"{size}-candidates", _with_test(corpus, candidates), systems="stm", metrics="ser", no_html=True
        )
        matches = _matches(matched, "stm")
    bands = matches == 100, (matches > _HAND_OVER) & (matches < 100), matches <= _HAND_OVER
    groups = [
        (list(compress(candidates, band)), count) for band, count in zip(bands, _PAPERS_PROFILE, strict=True)
    ]
    scale = min(len(group) / count for group, count in groups)
    if not scale:
        return Section(
            title, (f"There is none: it needs an M of 100, one above {_HAND_OVER} and one below.",)
        )
    drawn = [pair for group, count in groups for pair in spread(group, round(scale * count))]
    report = run(f"{size}-profile", _with_test(corpus, drawn), **systems_of(_TESTED), metrics=list(_METRICS))
    if reasons := failures(report):
        return Section(title, tuple(reasons))
    sample = _SizeResults(report)
    described = (
        f"These {len(drawn):,} segments are drawn from {len(candidates):,} that are not in this train, so that "
        f"stm's M is above {_HAND_OVER}% for 52% of them and 100% for 46%, as in the paper."
    )
    return Section(
        title,
        (described, *_tables(sample, []), findings("Findings", _test_claims(sample), report)),
        _figure_2(sample),
    )


def _tables(test: _SizeResults, more: Sequence[Step]) -> list[Table]:
    far = ~test.near
    return [
        _scores(f"All {len(far):,} test segments", test, test.all, _FAIR),
        _self_estimation(test),
        _scores(f"The {far.sum():,} test segments where stm's M is {_HAND_OVER}% or less", test, far, _FAIR),
        _linkage(test.report, ["stm", _EDGAR, _LINKED, *(step.system for step in more)]),
    ]


def _mean(values: ArrayLike) -> float | None:
    known = np.extract(~np.isnan(values), values)
    return float(known.mean()) if len(known) else None


def _scores(title: str, results: _SizeResults, among: Flags, fair: int) -> Table:
    headings = ("System", "Ideal", "Ideal, %", f"TS1 ≥ {fair}, %", "Mean TS1", "Mean TS2")
    rows: list[tuple[Cell, ...]] = []
    for system in _SYSTEMS:
        ideal, ts1, ts2 = (figures[system][among] for figures in (results.ideal, results.ts1, results.ts2))
        rows.append(
            (system, int(np.count_nonzero(ideal)), *map(_mean, (ideal, 100.0 * (ts1 >= fair), ts1, ts2)))
        )
    return Table(title, tuple(map(Column, headings)), tuple(rows), "An ideal translation has a TS1 of 100.")


def _self_estimation(test: _SizeResults) -> Table:
    rows: list[tuple[Cell, ...]] = []
    for memory, matches in test.match.items():
        for label, chosen in ((f"> {_HAND_OVER}", matches > _HAND_OVER), ("100", matches == 100)):
            shares = (
                100.0 * chosen,
                100.0 * (test.ts1[memory][chosen] > _HAND_OVER),
                test.ideal[memory][chosen],
            )
            rows.append((memory, label, int(chosen.sum()), *map(_mean, shares)))
    headings = ("Memory", "M", "Segments", "Of test, %", f"TS1 > {_HAND_OVER}, %", "Ideal, %")
    note = "The last two columns are shares of the segments in their row."
    return Table("The match score M against TS1", tuple(map(Column, headings)), tuple(rows), note)


def _linkage(report: Report, systems: Sequence[str]) -> Table:
    entries = report.run.manifest.systems
    rows = tuple(
        (system, entries[system].facts.get("threshold"), *score_cells(report, system, _METRICS))
        for system in systems
    )
    columns = (Column("System"), Column("Threshold", 0), *map(Column, _METRICS.values()))
    note = (
        f"{_TUNED.system} tunes its threshold on dev, if there is one; above 100, it never uses the memory."
    )
    return Table(f"stm linked to {_EDGAR}", columns, rows, note if _TUNED.system in systems else "")


def _ambiguities(own: _SizeResults, corpus: Corpus) -> str | Table:
    """The paper's table 7: sources with one translation in train, which the memory gets right and EDGAR does not."""
    translations = Counter(
        source for source, _ in {(pair.source.lower(), pair.target) for pair in corpus.train}
    )
    made = own.report.run.translations(_EDGAR)
    rows = [
        (pair.source, pair.target, made[place].text)
        for place, pair in enumerate(corpus.test)
        if own.ideal["stm"][place] > own.ideal[_EDGAR][place]
        and translations[pair.source.lower()] == 1
        and [example.kind for example in made[place].examples] == ["case"]
    ]
    if not rows:
        return "In no segment of its own text did a part of another example outvote the example itself."
    note = f"There are {len(rows):,} such. Train has one translation of each, which parts of other examples outvote."
    columns = tuple(map(Column, ("Source", "Reference", _EDGAR)))
    return Table(
        "Ambiguities from sub-sentential alignment", columns, tuple(spread(rows, _MOST_AMBIGUITIES)), note
    )


def _own_claims(own: _SizeResults) -> list[Claim]:
    return [
        own.claim(f"Own text: stm is ideal more often than {rival}", own.ideal, "stm", rival)
        for rival in ("ltm", _EDGAR)
    ]


def _test_claims(test: _SizeResults) -> list[Claim]:
    sure = {
        memory: np.where(matches > _HAND_OVER, test.ideal[memory], np.nan)
        for memory, matches in test.match.items()
    }
    return [
        *(
            test.claim(f"stm is ideal more often than {rival}", test.ideal, "stm", rival)
            for rival in ("ltm", _EDGAR)
        ),
        test.claim("stm's high M is ideal more often than ltm's", sure, "stm", "ltm"),
        test.claim(
            f"M > {_HAND_OVER}: stm has a better TS1 than {_EDGAR}", test.ts1, "stm", _EDGAR, test.near
        ),
        *(
            test.claim(
                f"M ≤ {_HAND_OVER}: {_EDGAR} has a better TS1 than {rival}",
                test.ts1,
                _EDGAR,
                rival,
                ~test.near,
            )
            for rival in _MEMORIES
        ),
        *(
            test.claim(f"Linking at {_HAND_OVER} gives a better TS1 than {part}", test.ts1, _LINKED, part)
            for part in ("stm", _EDGAR)
        ),
    ]


def _curves(title: str, metric: str, scores: Mapping[str, Doubles], from_share: float = 0) -> Chart:
    """Each line's scores, best first, against the share of the segments."""
    lines = {}
    for name, own in scores.items():
        known = np.sort(own[~np.isnan(own)])[:: 1 if metric == "TS2" else -1].tolist()
        points = [(100 * rank / len(known), score) for rank, score in enumerate(known, 1)]
        shown = [point for point in points if point[0] >= from_share]
        lines[name] = [*spread(shown[:-1], _MOST_POINTS), *shown[-1:]]
    return Chart(title, "Share of segments, each line's best first, %", metric, lines)


def _figure_1(own: _SizeResults) -> tuple[Chart, ...]:
    scores = {system: own.ts1[system] for system in _SYSTEMS}
    return _curves("Figure 1: their own training text", "TS1", scores), _curves(
        "Figure 1: its worst fifth", "TS1", scores, 80
    )


def _figure_2(test: _SizeResults) -> tuple[Chart, ...]:
    matches = {f"{memory}'s M": own for memory, own in test.match.items()}
    figures = {
        "TS1": {system: test.ts1[system] for system in _SYSTEMS} | matches,
        "TS2": {system: test.ts2[system] for system in _SYSTEMS},
    }
    return tuple(
        _curves(f"Figure 2: {metric} {where}", metric, {name: own[among] for name, own in lines.items()})
        for metric, lines in figures.items()
        for where, among in (
            ("on the test text", test.all),
            (f"where stm's M is {_HAND_OVER}% or less", ~test.near),
        )
    )
