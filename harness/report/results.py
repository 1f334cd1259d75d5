"""All that is known about a run: what every format draws from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from harness.analysis.analyse import RunAnalysis
from harness.analysis.faults import FaultCounts, checking_metric, find_faults
from harness.analysis.ranking import Ranking
from harness.analysis.resampling import Floats
from harness.blocks import Column
from harness.errors import HarnessError, unknown_name
from harness.formats.rates import Rates
from harness.report.cells import directed
from harness.store.run import Faults, Run, Translations, read_translations
lazy from harness.analysis.costs import CostPlan, Costs, count_test_set, estimate_costs
lazy from harness.analysis.ngrams import NgramMatches
lazy from harness.analysis.post_edits import Editing, summarise_editing
lazy from harness.corpus.word_counts import WordCounts
lazy from harness.report.human.results import HumanResults

FEWEST_SEGMENTS = 20
"""A smaller test set names no winner: it can hardly stand for the work to come, however the systems differ on it."""
EXCERPT = 20_000
"""The most segments that the page, the workbook and the n-gram counts take in."""


@dataclass(frozen=True, repr=False)
class Results:
    run: Run
    analysis: RunAnalysis
    human: HumanResults | None
    rates: Rates | None = None

    @property
    def metrics(self) -> list[str]:
        """Those with scores, the primary first."""
        return list(self.analysis.rankings)

    @property
    def primary(self) -> Ranking | None:
        return self.analysis.rankings.get(self.analysis.primary)

    @cached_property
    def systems(self) -> list[str]:
        """Those with scores, best first by the primary metric."""
        return list(dict.fromkeys([*self.primary.standings, *self.analysis.outputs])) if self.primary else []

    @property
    def is_too_small(self) -> bool:
        """If so, no system or plan is named the winner, whatever a test says."""
        return self.run.manifest.corpus.test < FEWEST_SEGMENTS

    @cached_property
    def words(self) -> WordCounts | None:
        """Only where there is a memory to match them against, or a price to put on them."""
        is_wanted = self.run.manifest.corpus.train or (self.rates and self.rates.prices_words)
        return count_test_set(self.run) if is_wanted and self.run.segments[0].source is not None else None

    @cached_property
    def costs(self) -> Costs | None:
        if not (self.rates and self.rates.prices_words and self.words):
            return None
        return estimate_costs(self.run, self.words, self.rates, self.run.post_edits())

    @property
    def cheapest(self) -> CostPlan | None:
        """The plan to use, if the test set shows that one saves."""
        best = self.costs.best if self.costs and not self.is_too_small else None
        return best if best and best.saves and best.threshold else None

    @cached_property
    def editing(self) -> dict[str, Editing]:
        return {name: summarise_editing(self.run, own) for name, own in self.run.post_edits().items()}

    @cached_property
    def judged(self) -> list[str]:
        """The systems that the judges rank, best first; none unless there are two."""
        lead = self.human and self.human.leading
        names = [name for name in lead.standings if name in self.systems] if lead else []
        return names if names[1:] else []

    def heading(self, metric: str) -> str:
        return directed(metric, self.analysis.rankings[metric].higher_is_better)

    def digits(self, metric: str | None = None) -> int:
        """Decimal places for scores of the metric, or of the primary one."""
        return self.run.manifest.metrics[metric or self.analysis.primary].digits

    def column(self, heading: str, metric: str | None = None) -> Column:
        """For such scores."""
        return Column(heading, self.digits(metric))

    def chosen_metric(self, name: str | None) -> str:
        """The metric of that name, or the primary one."""
        if name is not None and name not in self.metrics:
            raise unknown_name("metric", name, self.metrics)
        return name or self.analysis.primary

    def chosen_systems(self, names: tuple[str, ...]) -> list[str]:
        """The systems of those names, or all that have scores."""
        for name in names:
            if name not in self.run.manifest.systems:
                raise unknown_name("system", name, self.systems)
            if name not in self.systems:
                raise HarnessError(f"{name} has no scores in this run; see its report for the reason")
        return list(dict.fromkeys(names)) or self.systems

    def segment_scores(self, metric: str, system: str) -> Floats:
        """The system's score on each test segment; NaN where the metric does not apply."""
        if (metric, system) not in self._segment_scores:
            self._segment_scores[metric, system] = self.run.measures(metric, system).scores
        return self._segment_scores[metric, system]

    @cached_property
    def _segment_scores(self) -> dict[tuple[str, str], Floats]:
        return {}

    @property
    def has_references(self) -> bool:
        return bool(self.run.manifest.request.get("has_reference", True))

    def faults(self, system: str, *, find: bool = False) -> Faults | None:
        """As stored, so None in a run that looked for none; with `find`, they are looked for now."""
        find = find and not checking_metric(self.run)
        if (system, find) not in self._faults:
            self._faults[system, find] = find_faults(self.run, system) if find else self.run.faults(system)
        return self._faults[system, find]

    @cached_property
    def _faults(self) -> dict[tuple[str, bool], Faults | None]:
        return {}

    @property
    def critical_faults(self) -> dict[str, int]:
        """By system, how many outputs have one. A system with none is left out."""
        counts = {name: FaultCounts.of(self.faults(name, find=True) or {}).critical for name in self.systems}
        return {name: count for name, count in counts.items() if count}

    @cached_property
    def excerpt(self) -> list[int]:
        """All segments, or EXCERPT of them spread evenly over the test set."""
        size = self.run.manifest.corpus.test
        taken = min(size, EXCERPT)
        indices: list[int] = (np.arange(taken) * size // taken).tolist()
        return indices

    @property
    def excerpt_note(self) -> str:
        size = self.run.manifest.corpus.test
        return f"From {EXCERPT:,} of the {size:,} segments, evenly spread." if size > EXCERPT else ""

    @cached_property
    def excerpt_translations(self) -> dict[str, Translations]:
        return {name: read_translations(self.run, name, self.excerpt, examples=True) for name in self.systems}

    @cached_property
    def ngrams(self) -> NgramMatches:
        references = [self.run.segments[index].references for index in self.excerpt]
        return NgramMatches(references, {name: own.texts for name, own in self.excerpt_translations.items()})
