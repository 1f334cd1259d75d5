"""The contract between the host and a metric."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from harness.plugins.base import Plugin
from harness.records import Hypothesis, Languages

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Metric(Plugin):
    """Statistics per segment, and a score from their sum.

    Write `measure`. If it returns one number, the corpus score is the mean and nothing else is needed.
    """

    higher_is_better: ClassVar[bool] = True
    by_default: ClassVar[bool] = True
    """Part of `all`. A metric that needs a file or a model runs only when named."""
    needs_source: bool = False
    reads_text: ClassVar[bool] = True
    """False if it looks results up by `Hypothesis.system` and `.index`, so equal texts may score differently."""
    batch_size: ClassVar[int | None] = 5000
    """About how many hypotheses go to one call of `statistics`; None is all at once, with no time limit."""

    def __init__(self, options: Any, languages: Languages) -> None:
        """Keep this cheap: load models and heavy libraries on first use."""
        super().__init__(options)
        self.languages = languages

    def check(self) -> None:
        """Raise HarnessError, with the remedy, if it cannot run. Called before any system starts."""

    def signature(self, references: int | None) -> str:
        """All that decides the score. `references` is how many each segment has, or None if that varies."""
        settings = [f"{key}:{value}" for key, value in vars(self.options).items()]
        return "|".join([f"nrefs:{references or 'var'}", *settings])

    def measure(self, hypothesis: Hypothesis) -> float | Sequence[float]:
        """The segment's score on 0-100, or statistics that add up over segments for `score` to use."""
        raise NotImplementedError(f"{type(self).__name__} needs a measure or a statistics method")

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> NDArray[np.float64]:
        """Shape (hypotheses, statistics). Those with the same references come together, each text once."""
        import numpy as np

        measures = np.array([self.measure(hypothesis) for hypothesis in hypotheses], dtype=np.float64)
        return measures if measures.ndim == 2 else np.column_stack([measures, np.ones(len(measures))])

    def score(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scores of shape (samples,) from summed statistics of shape (samples, statistics). NaN is "none"."""
        import numpy as np

        with np.errstate(invalid="ignore"):
            return sums[:, 0] / sums[:, 1]

    def segment_scores(self, statistics: NDArray[np.float64]) -> NDArray[np.float64]:
        """The score of each segment alone."""
        return self.score(statistics)

    def source_slices(self, sources: Sequence[str]) -> dict[str, Sequence[bool]]:
        """Named parts of the test set, each a flag per segment, that the report should score separately."""
        return {}
