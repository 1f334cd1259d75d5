"""The built-in coefficients of a system's confidence, by least squares on the dev sets of several corpora."""

from collections.abc import Sequence

import numpy as np

from fitting.systems import LocalHost
from harness.api import Corpus, HarnessError, Training
from harness_plugins.language.arrays import Doubles
from harness_plugins.systems.confidence import SPREADS, Signals
from harness_plugins.systems.edgar import Edgar
from harness_plugins.systems.hybrid import Hybrid
from harness_plugins.systems.marker import Marker

_KINDS: dict[str, type[Marker | Edgar | Hybrid]] = {"marker": Marker, "edgar": Edgar, "hybrid": Hybrid}
_RIDGE = 0.01


def fit_confidence(system: str, corpora: Sequence[Corpus]) -> dict[str, float]:
    """Each corpus counts the same. Slopes are fitted within corpora, as the ranking of segments is what matters."""
    tables = [_observed(system, corpus) for corpus in corpora]
    moments = np.mean([np.cov(table, rowvar=False, bias=True) for table in tables], axis=0)
    fitted = np.linalg.solve(moments[:-1, :-1] + _RIDGE * np.diag(SPREADS**2), moments[:-1, -1])
    means = np.mean([table.mean(axis=0) for table in tables], axis=0)
    fitted[0] = means[-1] - means[:-1] @ fitted
    return dict(zip(Signals._fields, fitted.round(4).tolist(), strict=True))


def _observed(name: str, corpus: Corpus) -> Doubles:
    """A row for each new segment of dev: its signals, then its chrF."""
    training = Training(corpus.languages, corpus.train)
    system = _KINDS[name](_KINDS[name].Options(), LocalHost(training))
    system.train(training)
    decoder = system.decoder
    if not (pairs := decoder.new_pairs(corpus.dev, len(corpus.dev))):
        raise HarnessError(f"{corpus.name} has no dev segment that its train lacks; leave it out")
    return np.column_stack(decoder.observe(pairs, list(decoder.decode([pair.source for pair in pairs]))))
