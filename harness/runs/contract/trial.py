"""The process in which a plugin is tried. It reads a `Trial` and writes an event on each line."""

import json
import os
import pickle
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.corpus.loading import resolve_corpus
from harness.corpus.request import CorpusRequest
from harness.errors import NotApplicableError, explain
from harness.plugins.config import NamedTables
from harness.plugins.origins import Category
from harness.plugins.setup import Setup
from harness.records import Pair
from harness.runs.contract.suite import Suite

TRAINING_PAIRS, DEV_PAIRS, TEST_PAIRS = 400, 30, 12
FIRST_TASK = {
    "system": "trains, and gives one output per input",
    "metric": "gives one row of statistics per input",
    "corpus": "loads",
}


@dataclass(frozen=True)
class Trial:
    name: str
    category: Category
    settings: NamedTables
    plugins: Sequence[Path]
    config: Path | None
    corpus: str | None
    langs: str | None
    is_repeat: bool = False
    """Do the first task only, for its result."""


def main() -> None:
    # The plugin's own printing must not be taken for an event.
    events = os.fdopen(os.dup(sys.stdout.fileno()), "w", encoding="utf-8")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def emit(kind: str, value: object) -> None:
        print(json.dumps([kind, value]), file=events, flush=True)

    try:
        _conduct(pickle.load(sys.stdin.buffer), emit)
    except Exception as error:
        emit("refused", explain(error))
    emit("finished", None)
    # Stay until the driver has stopped whatever the plugin started, which it finds through this process.
    sys.stdin.buffer.read()


def _conduct(trial: Trial, emit: Callable[[str, object], None]) -> None:
    def attempt(title: str, check: Callable[[], None]) -> bool:
        emit("started", title)
        try:
            check()
        except NotApplicableError:
            raise
        except Exception as error:
            emit("ended", explain(error))
            return False
        emit("ended", None)
        return True

    def start() -> None:
        result = suite.start()
        emit("result", [repr(item) for item in (result if isinstance(result, list) else [result])])

    suite = _make_suite(trial, lambda message: emit("notice", message))
    for title, check in {} if trial.is_repeat else suite.declarations().items():
        attempt(title, check)
    if trial.category in FIRST_TASK and attempt(FIRST_TASK[trial.category], start) and not trial.is_repeat:
        for title, check in suite.behaviour().items():
            attempt(title, check)


def _make_suite(trial: Trial, announce: Callable[[str], None]) -> Suite:
    from harness.runs.contract.corpora import CorpusSuite
    from harness.runs.contract.metrics import MetricSuite
    from harness.runs.contract.systems import SystemSuite

    setup = Setup.load(trial.settings, trial.plugins, trial.config)
    if trial.category == "experiment":
        return Suite(trial.category, trial.name, setup)
    if trial.category == "corpus":
        return CorpusSuite(trial.name, setup, trial.langs)
    corpus = resolve_corpus(CorpusRequest(corpus=trial.corpus, langs=trial.langs), setup)
    sample = replace(
        corpus,
        train=_spread(corpus.train, TRAINING_PAIRS),
        dev=_spread(corpus.dev, DEV_PAIRS),
        test=_spread(corpus.test, TEST_PAIRS),
    )
    if trial.category == "metric":
        return MetricSuite(trial.name, setup, sample)
    # A memory has something to say only about what it has seen.
    sample = replace(sample, test=[*sample.test, *_spread(sample.train, 2)])
    return SystemSuite(trial.name, setup, sample, trial.plugins, announce)


def _spread(pairs: Sequence[Pair], count: int) -> Sequence[Pair]:
    return pairs[:: max(len(pairs) // count, 1)][:count]
