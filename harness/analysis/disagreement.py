"""Where metrics put the same systems in different orders."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations

from harness.analysis.ranking import Ranking
from harness.analysis.resampling import TIE_DECIMALS


@dataclass(frozen=True)
class Disagreement:
    a: str
    b: str
    prefer_a: tuple[str, ...]
    """The metrics under which `a` scores better."""
    prefer_b: tuple[str, ...]
    sure_of_a: tuple[str, ...]
    """Those of `prefer_a` under which the difference is significant."""
    sure_of_b: tuple[str, ...]

    @property
    def significant(self) -> bool:
        """Whether each side has a significant result, so that chance is a poor explanation."""
        return bool(self.sure_of_a and self.sure_of_b)


def disagreements(rankings: Mapping[str, Ranking], systems: list[str]) -> list[Disagreement]:
    """The pairs that some metrics order one way and some the other; the significant ones first."""
    found = []
    for a, b in combinations(systems, 2):
        leads = {
            metric: round(ranking.sign * ranking.between(a, b).delta.value, TIE_DECIMALS)
            for metric, ranking in rankings.items()
            if a in ranking.standings and b in ranking.standings
        }
        prefer_a = tuple(metric for metric, lead in leads.items() if lead > 0)
        prefer_b = tuple(metric for metric, lead in leads.items() if lead < 0)
        if prefer_a and prefer_b:
            sure_of_a = tuple(metric for metric in prefer_a if rankings[metric].beats(a, b))
            sure_of_b = tuple(metric for metric in prefer_b if rankings[metric].beats(b, a))
            found.append(Disagreement(a, b, prefer_a, prefer_b, sure_of_a, sure_of_b))
    return sorted(found, key=lambda disagreement: not disagreement.significant)
