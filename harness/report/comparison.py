"""The report on two runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from harness import defaults
from harness.analysis.changes import (
    RunPairing,
    ScoreChange,
    match_runs,
    measure_changes,
    sampling_of,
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
from harness.report.cells import directed, figure
from harness.report.findings import typography_findings
from harness.report.request import CompareRequest
from harness.report.segments import described
from harness.report.tables.overview import input_warnings
from harness.store.plain import to_plain
from harness.store.run import Faults, Run, read_translations
from harness.text import counted, listed, nfc, shell_word

_MOST_LISTED = 20


@dataclass(frozen=True)
class RunComparison:
    old: Run
    new: Run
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

    @property
    def _digits(self) -> int:
        return digits_apart((change.old, change.new) for change in self.changes if change.significant)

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

    def findings(self) -> list[str]:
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
        steady = [f"No significant change in {listed(self.deciding, last='or')}."] if self.changes else []
        cautions = [
            self.design.caution,
            self._powerless(),
            *typography_findings(self.typography, self.design),
        ]
        return [*sentences, *(moved or steady), *filter(None, cautions if self.changes else ())]

    def _powerless(self) -> str:
        """Or `--fail-on-regression` would pass whatever the outputs, and nothing would say so."""
        count, noun = self.design.units_in(self.new.manifest.corpus.test)
        if any(change.significant for change in self.changes) or can_be_significant(
            count, len(self.matching.pairs)
        ):
            return ""
        return f"With only {counted(count, noun)}, no change can be significant, however large."

    def _claim(self, change: ScoreChange) -> str:
        wins = change.by_document
        limit = self.design.limit(wins.reversed() if wins and change.verdict == "worse" else wins)
        scores = f"{figure(change.old, self._digits)} to {figure(change.new, self._digits)}"
        return f"{change.system} is significantly {change.verdict} by {change.metric}: {scores}{limit}."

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
                (Column("Old", self._digits), [row.old for row in changes]),
                (Column("New", self._digits), [row.new for row in changes]),
                (Column("Change", self._digits), [row.delta for row in changes]),
                (Column("Corrected p", p_digits(trials)), [row.p_adjusted for row in changes]),
                ("Verdict", [row.verdict for row in changes]),
            ],
            f"Paired randomisation of {self.design.unit_noun}s with {trials:,} trials, "
            "Holm-corrected over the systems within a metric.",
        )
        size = self.new.manifest.corpus.test
        counts = [
            f"{name}: {count:,} of {counted(size, 'output')} changed."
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
            section_of(title, [*self.findings(), scores, unsound]),
            section_of(
                "Notes", [*(f"Warning: {text}" for text in self._warnings), *counts, *self.matching.notes]
            ),
        ]

    def as_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "old": str(self.old.paths.folder),
            "new": str(self.new.paths.folder),
            "findings": self.findings(),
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


def compare_runs(old: Run, new: Run, request: CompareRequest, catalog: Catalog) -> RunComparison:
    """With no metrics chosen, all that the runs share are tested and the primary one decides."""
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
    deciding, sampling = chosen or names[:1], sampling_of(old, new, request.resample)
    changes, typography = [], []
    for name in names:
        metric = _metric(new, name, catalog)
        changes += (own := measure_changes(old, new, matching.pairs, MetricScore.of(name, metric), sampling))
        if own and name in deciding and new.manifest.metrics[name].kind in defaults.SURFACE_METRICS:
            typography += typography_in(own, old, new, metric, sampling)
    changed = {
        after: sum(
            nfc(first) != nfc(second)
            for first, second in zip(
                read_translations(old, before).texts, read_translations(new, after).texts, strict=True
            )
        )
        for before, after in matching.pairs
    }
    unsound = {pair[1]: faults for pair in matching.pairs if (faults := newly_unsound(old, new, *pair))}
    return RunComparison(old, new, matching, changes, deciding, changed, sampling.design, typography, unsound)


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
