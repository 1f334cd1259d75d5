"""The report on two runs or sweeps, with the trend if there are more."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import starmap
from pathlib import Path
from typing import Any, cast
lazy from xml.etree import ElementTree

from harness import defaults
from harness.analysis.changes import (
    RunPairing,
    ScoreChange,
    Trend,
    corrected_together,
    match_runs,
    measure_changes,
    measure_trend,
    sampling_of,
    shared_outputs,
    typography_in,
)
from harness.analysis.faults import newly_unsound
from harness.analysis.resampling import MetricScore, digits_apart
from harness.analysis.sampling import Design
from harness.analysis.significance import can_be_significant, p_digits, trial_count
from harness.analysis.typography import TypographyEffect
from harness.blocks import Column, Section, Table, section_of, table_of
from harness.errors import HarnessError
from harness.plugins.discovery import Catalog
from harness.plugins.interfaces import Metric
from harness.plugins.options import build_options, split_list
from harness.plugins.setup import split_assignment
from harness.report.as_json import FORMAT, figure_data
from harness.report.cells import directed, figure, interval_text, metric_name
from harness.report.document import Document
from harness.report.findings import typography_findings
from harness.report.request import CompareRequest
from harness.report.segments import described
from harness.report.tables.overview import input_warnings
from harness.store.plain import to_plain
from harness.store.run import SWEEP_PLAN, Faults, Run, SweepPoint, read_sweep
from harness.text import counted, listed, nfc, printable, shell_word
lazy from harness.report.html.markup import findings_html, sections_html
lazy from harness.report.html.page import plain_page
lazy from harness.report.html.svg import Axis, Mark, Series, line_chart

_MOST_LISTED = 20
_MOST_TICKS, _TICK_LENGTH = 4, 15
_MOST_OF_IT = 0.8
"""Where less of the old test set than this is left, the user is told how to keep it."""


@dataclass(frozen=True)
class RunComparison(Document):
    runs: Sequence[Run]
    """Oldest first. The last two are tested."""
    matching: RunPairing
    changes: Sequence[ScoreChange]
    deciding: Sequence[str]
    """The metrics in which a significant loss is a regression."""
    changed_segments: Mapping[str, int]
    """By system, how many outputs differ."""
    design: Design
    typography: Sequence[TypographyEffect]
    unsound: Mapping[str, Faults]
    """By system, the damage to codes that its old outputs did not have."""
    trend: Trend | None

    @property
    def old(self) -> Run:
        return self.runs[-2]

    @property
    def new(self) -> Run:
        return self.runs[-1]

    @property
    def shared(self) -> int:
        return len(self.matching.shared[0])

    @property
    def digits(self) -> int:
        least = max((self.new.manifest.metrics[change.metric].digits for change in self.changes), default=1)
        return digits_apart(
            ((change.old, change.new) for change in self.changes if change.significant), least
        )

    @property
    def _warnings(self) -> list[str]:
        """About the input of either run."""
        return list(dict.fromkeys([*input_warnings(self.old), *input_warnings(self.new)]))

    @property
    def regressed(self) -> list[str]:
        """The systems that are significantly worse by a deciding metric, newly damage a code, or no longer work."""
        worse = [
            change.system
            for change in self.changes
            if change.metric in self.deciding and change.verdict == "worse"
        ]
        return list(dict.fromkeys([*worse, *self.unsound, *self.matching.broken]))

    def moves(self) -> list[str]:
        """A sentence for each thing that has changed."""
        entries = self.new.manifest.systems
        sentences = [
            f"{name} has no scores any more ({entries[name].status}): {entries[name].reason}"
            for name in self.matching.broken
        ]
        for name, faults in self.unsound.items():
            index, first = next(iter(faults.items()))
            sentences.append(
                f"{name} has newly damaged codes in {counted(len(faults), 'output')}, "
                f"first in segment {index + 1}: {described(first)}."
            )
        moved = [
            self._claim(change)
            for change in self.changes
            if change.metric in self.deciding and change.significant
        ]
        return [*sentences, *moved]

    def findings(self) -> list[str]:
        is_steady = self.changes and not any(
            own.significant for own in self.changes if own.metric in self.deciding
        )
        steady = [f"No significant change in {listed(self.deciding, last='or')}."] if is_steady else []
        cautions = [
            self.design.caution,
            self.powerless(),
            *typography_findings(self.typography, self.design),
        ]
        return [*self.moves(), *steady, *self._overlap(), *filter(None, cautions if self.changes else ())]

    def _overlap(self) -> list[str]:
        sizes = [run.manifest.corpus.test for run in (self.old, self.new)]
        if sizes == [self.shared] * 2:
            return []
        is_adrift = self.new.manifest.corpus.train and self.shared < _MOST_OF_IT * sizes[0]
        return [
            f"The scores are of the {counted(self.shared, 'segment')} that both runs have, with the same source "
            f"and references; the old run has {sizes[0]:,}, and the new {sizes[1]:,}."
            + " To keep a test set as the memory grows, give the new run --test-from OLD_RUN."
            * bool(is_adrift)
        ]

    def powerless(self) -> str:
        """Or `--fail-on-regression` would pass whatever the outputs, and nothing would say so."""
        count, noun = self.design.units_in(self.shared)
        if any(change.significant for change in self.changes) or can_be_significant(
            count, len(self.matching.pairs)
        ):
            return ""
        return f"With only {counted(count, noun)}, no change can be significant, however large."

    def _claim(self, change: ScoreChange) -> str:
        wins = change.by_document
        limit = self.design.limit(wins.reversed() if wins and change.verdict == "worse" else wins)
        scores = f"{figure(change.old, self.digits)} to {figure(change.new, self.digits)}"
        return f"{change.system} is significantly {change.verdict} by {metric_name(change.metric)}: {scores}{limit}."

    def sections(self) -> list[Section]:
        entries = self.new.manifest.metrics
        changes = [
            row for row in self.changes if row.metric in self.deciding or self.changed_segments[row.system]
        ]
        trials = trial_count(len(self.matching.pairs))
        scores = table_of(
            "Changes",
            [
                (
                    "Metric",
                    [directed(row.metric, entries[row.metric].higher_is_better) for row in changes],
                ),
                (
                    "System",
                    [
                        row.system if row.system == row.old_system else f"{row.old_system} → {row.system}"
                        for row in changes
                    ],
                ),
                (Column("Old", self.digits), [row.old for row in changes]),
                (Column("New", self.digits), [row.new for row in changes]),
                (Column("Change", self.digits), [row.delta for row in changes]),
                (Column("Corrected p", p_digits(trials)), [row.p_adjusted for row in changes]),
                ("Verdict", [row.verdict for row in changes]),
            ],
            f"Paired randomisation of {self.design.unit_noun}s with {trials:,} trials, "
            "Holm-corrected over the systems within a metric.",
        )
        counts = [
            f"{name}: {count:,} of {counted(self.shared, 'output')} changed."
            for name, count in self.changed_segments.items()
        ]
        damaged = [
            (name, at + 1, described(own)) for name, each in self.unsound.items() for at, own in each.items()
        ]
        unsound = Table(
            "Newly unsound",
            tuple(map(Column, ("System", "Segment", "Fault"))),
            tuple(damaged[:_MOST_LISTED]),
            f"The first {_MOST_LISTED}; --format json has all." if damaged[_MOST_LISTED:] else "",
        )
        title = f"From {self.old.paths.folder} to {self.new.paths.folder}"
        return [
            section_of(title, [*self.findings(), scores, self.trend_table(), unsound]),
            section_of(
                "Notes", [*(f"Warning: {text}" for text in self._warnings), *counts, *self.matching.notes]
            ),
        ]

    @property
    def _run_names(self) -> list[str]:
        """Those of a sweep go by the sweep's folder."""
        folders = [run.paths.folder.resolve() for run in self.runs]
        return [
            (folder.parent if folder.with_name(SWEEP_PLAN).exists() else folder).name for folder in folders
        ]

    def trend_table(self, label: str = "") -> Table:
        if not self.trend:
            return table_of("Trend", [])
        scores, digits = self.trend.scores, self.new.manifest.metrics[self.trend.metric].digits
        columns = [
            (Column(name, digits), [own[place] for own in scores.values()])
            for place, name in enumerate(self._run_names)
        ]
        note = f"On the {counted(self.trend.segments, 'segment')} that all the runs have."
        return table_of(
            f"Trend in {metric_name(self.trend.metric)}{label}", [("System", list(scores)), *columns], note
        )

    def trend_chart(self, label: str = "") -> str:
        if not self.trend:
            return ""
        series, names, digits = [], self._run_names, self.new.manifest.metrics[self.trend.metric].digits
        for style, (system, scores) in enumerate(self.trend.scores.items()):
            marks = [
                Mark(
                    place,
                    score.value,
                    f"{figure(score.value, digits)} {interval_text(score, digits)} in {names[place]}",
                )
                for place, score in enumerate(scores)
                if score
            ]
            series.append(Series(system, style, [(mark.x, mark.y) for mark in marks], marks))
        days = [run.manifest.created[:10] for run in self.runs]
        ticks = list(
            enumerate(days if len({*days}) == len(days) else (name[:_TICK_LENGTH] for name in names))
        )
        axis = Axis("Run", -0.2, len(ticks) - 0.8, ticks[:: -math.ceil(len(ticks) / _MOST_TICKS)])
        table, entry = self.trend_table(label), self.new.manifest.metrics[self.trend.metric]
        return line_chart(
            table.title, series, axis, directed(self.trend.metric, entry.higher_is_better), table.note
        )

    def page(self, place: Path | None = None) -> str:
        return _page(self.findings(), self.trend_chart(), self.sections())

    def junit(self) -> str:
        return _junit({str(self.new.manifest.corpus.languages): self})

    def checks(self) -> Iterator[tuple[str, str, str, str]]:
        """What the gate tests: the system, the check, JUnit's word for the outcome, and what to say of it."""
        for name in self.matching.broken:
            yield name, "works", "failure", self.new.manifest.systems[name].reason or "it has no scores"
        for change in self.changes:
            if change.metric in self.deciding:
                outcome = (
                    "failure"
                    if change.verdict == "worse"
                    else "skipped"
                    if self.powerless()
                    else "system-out"
                )
                claim = f"{figure(change.old, self.digits)} to {figure(change.new, self.digits)}"
                said = f"{change.verdict}: {claim} on {counted(self.shared, 'shared segment')}"
                yield change.system, change.metric, outcome, self.powerless() or said
        for _, name in self.matching.pairs:
            damage = [f"segment {at + 1}: {described(own)}" for at, own in self.unsound.get(name, {}).items()]
            yield name, "codes", "failure" if damage else "system-out", "\n".join(damage) or "no new damage"

    def as_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "old": str(self.old.paths.folder),
            "new": str(self.new.paths.folder),
            "findings": self.findings(),
            "segments": {
                "shared": self.shared,
                "old": self.old.manifest.corpus.test,
                "new": self.new.manifest.corpus.test,
            },
            "trend": self.trend and {"runs": self._run_names} | to_plain(self.trend, without=["best"]),
            "regressed": self.regressed,
            "deciding_metrics": list(self.deciding),
            "comparisons": [
                to_plain(change, without=["delta"])
                | figure_data(change.delta, "delta")
                | {"signature": self.new.manifest.metrics[change.metric].signature}
                for change in self.changes
            ],
            "changed_segments": dict(self.changed_segments),
            "newly_unsound": {
                name: [{"segment": index + 1, "faults": to_plain(own)} for index, own in faults.items()]
                for name, faults in self.unsound.items()
            },
            "typography": to_plain(list(self.typography)),
            "resampling": to_plain(self.design),
            "notes": list(self.matching.notes),
            "warnings": self._warnings,
        }


@dataclass(frozen=True)
class SweepComparison(Document):
    folders: Sequence[Path]
    parts: Mapping[str, RunComparison]
    """By the name of the run in the newest sweep."""
    lost: Mapping[str, str]
    """The runs that the newest sweep could not make though the one before did, and why."""
    notes: Sequence[str]

    @property
    def regressed(self) -> list[str]:
        return [
            *(f"{name}: {system}" for name, own in self.parts.items() for system in own.regressed),
            *self.lost,
        ]

    def findings(self) -> list[str]:
        moved = [name for name, own in self.parts.items() if own.moves()]
        sentences = [f"{name} has no run any more: {why}" for name, why in self.lost.items()]
        sentences += [f"{name}: {text}" for name in moved for text in self.parts[name].moves()]
        if steady := [name for name in self.parts if name not in moved]:
            sentences.append(f"No significant change in {listed(steady, 12) if moved else 'any run'}.")
        if weak := [name for name, own in self.parts.items() if own.powerless()]:
            sentences.append(
                f"Too few segments are shared for any change to be significant in {listed(weak, 12)}."
            )
        return sentences

    def sections(self) -> list[Section]:
        rows = [
            (name, own, one)
            for name, own in self.parts.items()
            for one in own.changes
            if one.metric in own.deciding
        ]
        digits = max(own.digits for own in self.parts.values())
        table = table_of(
            "Changes",
            [
                ("Run", [name for name, _, _ in rows]),
                ("System", [one.system for *_, one in rows]),
                ("Metric", [metric_name(one.metric) for *_, one in rows]),
                (
                    "Shared segments",
                    [f"{own.shared:,} of {own.new.manifest.corpus.test:,}" for _, own, _ in rows],
                ),
                (Column("Old", digits), [one.old for *_, one in rows]),
                (Column("New", digits), [one.new for *_, one in rows]),
                (Column("Change", digits), [one.delta for *_, one in rows]),
                ("Verdict", [one.verdict for *_, one in rows]),
            ],
            "Holm-corrected over all runs and systems within a metric. For more of one run, compare it alone.",
        )
        trends = [own.trend_table(f": {name}") for name, own in self.parts.items()]
        notes = [f"{name}: {text}" for name, own in self.parts.items() for text in own.matching.notes]
        return [
            section_of(f"From {self.folders[-2]} to {self.folders[-1]}", [*self.findings(), table, *trends]),
            section_of("Notes", [*self.notes, *notes]),
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "old": str(self.folders[-2]),
            "new": str(self.folders[-1]),
            "findings": self.findings(),
            "regressed": self.regressed,
            "runs": {name: own.as_dict() for name, own in self.parts.items()},
            "notes": list(self.notes),
        }

    def page(self, place: Path | None = None) -> str:
        charts = "".join(own.trend_chart(f": {name}") for name, own in self.parts.items())
        return _page(self.findings(), charts, self.sections())

    def junit(self) -> str:
        return _junit(self.parts, self.lost)


def _page(findings: Sequence[str], charts: str, sections: Sequence[Section]) -> str:
    first, *others = sections
    tables = replace(first, title="", blocks=first.blocks[len(findings) :])
    rest = sections_html(section for section in (tables, *others) if section.blocks)
    return plain_page(first.title, f'{findings_html(findings)}<div class="pair">{charts}</div>{rest}')


def _junit(parts: Mapping[str, RunComparison], lost: Mapping[str, str] = frozendict()) -> str:
    """A suite for each run, and a case for each check of each system."""
    suites = {name: list(own.checks()) for name, own in parts.items()}
    suites |= {name: [("run", "works", "failure", why)] for name, why in lost.items()}
    root = ElementTree.Element("testsuites", name="harness compare")
    for name, checks in suites.items():
        outcomes = Counter(outcome for _, _, outcome, _ in checks)
        counts = {
            "tests": len(checks),
            "failures": outcomes["failure"],
            "errors": 0,
            "skipped": outcomes["skipped"],
        }
        suite = ElementTree.SubElement(
            root, "testsuite", {key: str(n) for key, n in counts.items()}, name=printable(name)
        )
        for system, check, outcome, said in checks:
            case = ElementTree.SubElement(
                suite, "testcase", classname=printable(name), name=printable(f"{system}: {check}")
            )
            message = {} if outcome == "system-out" else {"message": printable(said.partition("\n")[0])}
            ElementTree.SubElement(case, outcome, message).text = printable(said)
    ElementTree.indent(root)
    written: bytes = ElementTree.tostring(root, "us-ascii", xml_declaration=True)
    return written.decode() + "\n"


def compare_sweeps(folders: Sequence[Path], request: CompareRequest, catalog: Catalog) -> SweepComparison:
    """Runs are paired by their languages, size and fold; and by their corpus where that is not enough."""
    sweeps = [read_sweep(folder) for folder in folders]

    def key(point: SweepPoint, run: Run) -> tuple[object, ...]:
        return run.manifest.corpus.languages, point.size, point.fold

    def name_of(run: Run) -> str:
        return run.paths.folder.name.replace("-train-all", "")

    # A memory's name often has its date in it.
    by_corpus = any(len({*starmap(key, runs.items())}) < len(runs) for runs, _ in sweeps)
    *earlier, newest = (
        {(*key(point, run), point.corpus * by_corpus): run for point, run in runs.items()}
        for runs, _ in sweeps
    )
    old = earlier[-1]
    parts = {
        name_of(run): compare_runs([*(runs[own] for runs in earlier if own in runs), run], request, catalog)
        for own, run in newest.items()
        if own in old
    }
    if not parts:
        raise HarnessError(
            f"{folders[-2]} and {folders[-1]} have no run of the same languages, size and fold"
        )
    entries = {**own.new.manifest.metrics for own in parts.values()}
    signs = {name: 1 if entry.higher_is_better else -1 for name, entry in entries.items()}
    corrected = corrected_together([own.changes for own in parts.values()], signs)
    parts = {
        name: replace(own, changes=changes)
        for (name, own), changes in zip(parts.items(), corrected, strict=True)
    }
    gone = [run for own, run in old.items() if own not in newest]
    left_out = sweeps[-1][1].items()
    lost = {
        name: why
        for name, why in left_out
        if any(name.endswith(str(run.manifest.corpus.languages)) for run in gone)
    }
    notes = [f"{name_of(run)} is only in the old sweep." for run in gone]
    notes += [f"{name_of(run)} is only in the new sweep." for own, run in newest.items() if own not in old]
    return SweepComparison(folders, parts, lost, notes)


def compare_runs(runs: Sequence[Run], request: CompareRequest, catalog: Catalog) -> RunComparison:
    """With no metrics chosen, all that the runs share are tested and the primary one decides."""
    old, new = runs[-2:]
    chosen = list(dict.fromkeys(split_list(request.metrics or "")))
    matching = match_runs(
        old, new, dict(split_assignment("--pair", text, "OLD=NEW") for text in request.pair)
    )
    absent = [name for name in chosen if name not in matching.metrics]
    if matching.pairs and (absent or not matching.metrics):
        raise HarnessError(
            f"the runs have no {listed(absent, last='or') or 'metric'} in common with the same signature "
            f"(in common: {', '.join(matching.metrics) or 'none'}); score them again with the same options"
        )
    names = list(chosen or matching.metrics) if matching.pairs else []
    deciding, sampling = chosen or names[:1], sampling_of(old, new, matching.shared, request.resample)
    changes, typography, trend = [], [], None
    for name in names:
        metric = _metric(new, name, catalog)
        changes += (own := measure_changes(old, new, matching, MetricScore.of(name, metric), sampling))
        if runs[2:] and name == deciding[0]:
            trend = measure_trend(runs, matching, MetricScore.of(name, metric), request.resample)
        if own and name in deciding and new.manifest.metrics[name].kind in defaults.SURFACE_METRICS:
            typography += typography_in(own, old, new, matching.shared, metric, sampling)
    changed = {
        after: sum(
            nfc(first) != nfc(second)
            for first, second in zip(*shared_outputs(old, new, matching.shared, (before, after)), strict=True)
        )
        for before, after in matching.pairs
    }
    unsound = {pair[1]: faults for pair in matching.pairs if (faults := newly_unsound(old, new, *pair))}
    return RunComparison(
        runs, matching, changes, deciding, changed, sampling.design, typography, unsound, trend
    )


def _metric(run: Run, name: str, catalog: Catalog) -> Metric:
    """As it was set up for the run."""
    entry = run.manifest.metrics[name]
    if entry.kind not in catalog.names("metric") and not catalog.broken:
        files = run.manifest.request.get("plugins") or ["FILE"]
        flags = " ".join(f"--plugin {shell_word(str(file))}" for file in files)
        raise HarnessError(
            f"{run.paths.folder} was scored with {name}, from a plugin that is not loaded; install it or, if you "
            f"trust its file, add {flags}; or name other metrics with --metrics"
        )
    plugin = cast(type[Metric], catalog.find("metric", entry.kind).plugin)
    return plugin(build_options(plugin.Options, name, entry.options), run.manifest.corpus.languages)
