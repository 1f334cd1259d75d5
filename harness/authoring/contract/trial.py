"""The worker's side: trying a plugin one step at a time, so that the driver can time each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from harness.authoring.contract.suite import Checks, Suite
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import resolve_corpus
from harness.errors import NotApplicableError, explain
from harness.plugins.config import NamedTables
from harness.plugins.origins import Category
from harness.plugins.setup import Setup
from harness.records import Pair

TRAINING_PAIRS, DEV_PAIRS, TEST_PAIRS = 400, 30, 8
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


@dataclass(frozen=True)
class Outcome:
    check: str
    failure: str | None = None
    """What went wrong and what to do about it."""


@dataclass(frozen=True)
class Starting:
    check: str


@dataclass(frozen=True)
class FirstResult:
    items: Sequence[str]


@dataclass(frozen=True)
class Refusal:
    """The plugin cannot be tried as asked, which is no fault of its own."""

    reason: str


Step = Starting | Outcome | FirstResult | Refusal

_under_way: list[Iterator[Step]] = []
"""A process serves one trial at a time."""


def advance(trial: Trial) -> Step | None:
    """The trial's next step, or None when it is over."""
    if not _under_way:
        _under_way.append(_steps(trial))
    try:
        step = next(_under_way[0], None)
    except Exception as error:
        return Refusal(explain(error))
    if step is None:
        _under_way.clear()
    return step


def _steps(trial: Trial) -> Iterator[Step]:
    suite = _make_suite(trial)
    results: list[Sequence[object]] = []
    if not trial.is_repeat:
        yield from _attempts(suite.declarations())
    if trial.category in FIRST_TASK:
        yield from _attempts({FIRST_TASK[trial.category]: lambda: results.append(suite.start())})
    for result in results:
        yield FirstResult([repr(item) for item in result])
        if not trial.is_repeat:
            yield from _attempts(suite.behaviour())


def _attempts(checks: Checks) -> Iterator[Step]:
    for title, check in checks.items():
        yield Starting(title)
        failure = None
        try:
            check()
        except NotApplicableError:
            raise
        except (Exception, SystemExit) as error:
            failure = explain(error)
        yield Outcome(title, failure)


def _make_suite(trial: Trial) -> Suite:
    from harness.authoring.contract.corpora import CorpusSuite
    from harness.authoring.contract.metrics import MetricSuite
    from harness.authoring.contract.systems import SystemSuite

    setup = Setup.load(trial.settings, trial.plugins, trial.config)
    setup.allow(trial.name)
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
    return SystemSuite(trial.name, setup, sample, trial.plugins)


def _spread(pairs: Sequence[Pair], count: int) -> Sequence[Pair]:
    return pairs[:: max(len(pairs) // count, 1)][:count]
