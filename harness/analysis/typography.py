"""How much of a difference between systems is only the shape of apostrophes, quotes and spaces.

A system trained on the corpus copies its typography, and an outside engine does not.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from harness import defaults
from harness.analysis.ranking import Ranking
from harness.analysis.resampling import ALPHA, Floats, Score, Scored
from harness.analysis.sampling import Subset, gather
from harness.analysis.significance import holm
from harness.plugins.interfaces import Metric
from harness.records import Hypothesis
from harness.store.manifest import Manifest
from harness.store.run import Folded, Run
from harness.text import nfc

MUCH = 0.25
"""The share of a difference that must go, or come, with folding for a finding to say so."""

_FOLDS = {"'": "’‘‚‛ʼ", '"': "“”„‟«»‹›", " ": "\u00a0\u2007\u2009\u202f"}
_TABLE = {ord(shape): plain for plain, shapes in _FOLDS.items() for shape in shapes}
_SHAPES = re.compile(f"[{''.join(_FOLDS.values())}]")


def fold(text: str) -> str:
    return text.translate(_TABLE)


def metric_to_fold(manifest: Manifest) -> str | None:
    """The primary one if it compares surface forms, or else another that does."""
    working = {name: entry.kind for name, entry in manifest.metrics.items() if entry.status == "ok"}
    names = (manifest.primary_metric, *defaults.SURFACE_METRICS, *working)
    return next((name for name in names if working.get(name) in defaults.SURFACE_METRICS), None)


def unlike_in_typography(references: Iterable[Sequence[str]], outputs: Iterable[Sequence[str]]) -> list[int]:
    """The segments whose references and outputs do not all use the same shapes. `outputs` are by system."""
    return [
        index
        for index, (own, *texts) in enumerate(zip(references, *outputs, strict=True))
        if _SHAPES.search("".join(every := (*own, *texts)))
        and len({frozenset(_SHAPES.findall(text)) for text in every}) > 1
    ]


@dataclass(frozen=True)
class TypographyEffect:
    """A difference between two systems that folding changes."""

    metric: str
    a: str
    """The better one as the outputs stand."""
    b: str
    lead: float
    folded_lead: float
    """Negative if `b` is then the better."""
    significant: bool
    folded_significant: bool

    @property
    def significant_leads(self) -> list[float]:
        return [self.lead] * self.significant + [self.folded_lead] * self.folded_significant

    @property
    def changes_verdict(self) -> bool:
        return self.significant != self.folded_significant

    @property
    def is_large(self) -> bool:
        """Whether it is much of a difference that is significant with folding or without."""
        moved = abs(self.lead - self.folded_lead) >= MUCH * max(self.lead, self.folded_lead)
        return moved and bool(self.significant_leads)


def measure_folded(
    metric: Metric, run: Run, texts: Sequence[str] | Mapping[int, str], indices: Sequence[int]
) -> Floats:
    """The statistics of those of the texts, in this process."""
    return metric.statistics(
        [Hypothesis(fold(nfc(texts[i])), tuple(map(fold, run.segments[i].references))) for i in indices]
    )


def folded_scores(run: Run, folded: Folded, score: Score, whole: Subset) -> Scored:
    """The ranked systems, with the segments that were measured again in place of the first measure."""

    def statistics(system: str, again: Floats) -> Floats:
        rows = run.measures(folded.metric, system).statistics
        rows[folded.segments] = again
        return rows

    return gather(map(statistics, run.ranked_systems, folded.statistics, strict=True), score, [whole])[0]


def typography_effects(
    systems: Sequence[str], metric: str, ranking: Ranking, folded: Scored, p_values: Floats
) -> tuple[TypographyEffect, ...]:
    """In the order of the ranking. A verdict that only just tips counts for the leader alone."""
    merits = dict(zip(systems, (ranking.sign * folded.values).tolist(), strict=True))
    adjusted = dict(zip(map(frozenset, combinations(systems, 2)), holm(p_values).tolist(), strict=True))
    effects, leader = [], next(iter(ranking.standings), None)
    for a, b in combinations(ranking.standings, 2):
        lead, folded_lead = abs(ranking.between(a, b).delta.value), merits[a] - merits[b]
        verdicts = ranking.beats(a, b), adjusted[frozenset((a, b))] <= ALPHA
        effect = TypographyEffect(metric, a, b, lead, folded_lead, *verdicts)
        if effect.is_large or (effect.changes_verdict and a == leader):
            effects.append(effect)
    return tuple(effects)
