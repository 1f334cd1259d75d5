"""`new` and `check`: starting a plugin, and holding it to the contract."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path
from typing import Any

from harness import defaults
from harness.errors import HarnessError, NotApplicableError, PluginLostError, explain, unknown_name
from harness.plugins.discovery import BrokenPluginError, discover
from harness.plugins.interfaces import Outputs
from harness.plugins.loading import HOOKS, Category
from harness.plugins.request import PluginRequest, build_request
from harness.plugins.scaffold import trial_command, write_package
from harness.records import Corpus, Languages, Pair, Training
from harness.text import shell_word
lazy from harness.corpus.request import CorpusRequest
lazy from harness.corpus.resolve import resolve_corpus
lazy from harness.execution.host import WorkerState
lazy from harness.execution.pool import Pool
lazy from harness.execution.session import Lease, Session
lazy from harness.execution.tasks import invoke
lazy from harness.execution.translator import Hosting, Translator, public_errors
lazy from harness.execution.worker import Process
lazy from harness.plugins.contract import Checks, CorpusSuite, MetricSuite, OutputsSuite, Suite, SystemSuite
lazy from harness.plugins.setup import Setup, parse_settings

TRAINING_PAIRS, DEV_PAIRS, TEST_PAIRS = 400, 30, 8
_REPEATS = "gives the same answers in a new process"
_SHOWN_CHARACTERS = 160


def new_plugin(category: Category, name: str, out: str | Path | None = None) -> dict[str, Any]:
    """Write a small package for a system, metric or corpus. Returns its `folder`, and the `next` commands."""
    for offer in discover().offers:
        if offer.plugin.name == name:
            raise HarnessError(f"'{name}' is a {offer.category} of {offer.origin.owner}; choose another name")
    folder = write_package(category, name, Path(out) if out else None)
    # Without the dot, pip would take a folder's name for a package to download.
    path = shell_word(str(folder) if folder.is_absolute() else f"./{folder.as_posix()}")
    steps = [f"pip install -e {path}", f"harness check {name}", trial_command(category, name)]
    return {"folder": str(folder), "next": steps}


@dataclass(frozen=True)
class CheckOutcome:
    check: str
    failure: str | None = None
    """What went wrong and what to do about it."""


def check(
    name: str,
    *,
    corpus: str | Path | None = None,
    langs: str | None = None,
    timeout: float = defaults.CHECK_TIMEOUT,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    **flags: Any,
) -> dict[str, Any]:
    """Run the contract suite on all that goes by `name`, or is in the file `name`. Returns the command's JSON."""
    plugins = build_request(PluginRequest, "check", flags)
    files = [*plugins.plugin, *([Path(name)] if name.endswith(".py") else [])]
    tables = {**parse_settings(plugins.set), **(settings or {})}
    load_setup = partial(Setup.load, tables, files, plugins.config, timeout)
    setup = load_setup()
    _allow(setup, name)
    sample = CorpusRequest(corpus=None if corpus is None else str(corpus), langs=langs)
    try:
        subjects, outcomes = _subjects(name, setup), []
    except BrokenPluginError as error:
        subjects, outcomes = [], [CheckOutcome("loads", str(error))]
    for category, subject in subjects:
        _allow(setup, subject)
        try:
            found = _Trial(category, subject, setup, load_setup, files, sample, timeout).outcomes()
        except HarnessError as error:
            raise HarnessError(f"{subject} cannot be checked as asked: {error}") from None
        prefix = f"{category} {subject} " if subjects[1:] else ""
        outcomes += [replace(outcome, check=prefix + outcome.check) for outcome in found]
    passed = all(outcome.failure is None for outcome in outcomes)
    return {"plugin": name, "passed": passed, "checks": list(map(asdict, outcomes))}


def check_plugin(
    name: str,
    options: Mapping[str, Any] | None = None,
    *,
    plugins: Sequence[str | Path] = (),
    corpus: str | Path | None = None,
    langs: str | None = None,
    timeout: float = defaults.CHECK_TIMEOUT,
) -> None:
    """`check` for a test: raises AssertionError, explaining each failure."""
    __tracebackhide__ = True
    settings = {name: options} if options else {}
    result = check(name, corpus=corpus, langs=langs, timeout=timeout, settings=settings, plugin=plugins)
    if not result["passed"]:
        failures = [f"- {each['check']}: {each['failure']}" for each in result["checks"] if each["failure"]]
        raise AssertionError("\n".join([f"{name} breaks the plugin contract:", *failures]))


def _allow(setup: Setup, name: str) -> None:
    if name in setup.catalog.names("metric"):
        setup.allow_metrics([name])
    else:
        setup.allow(name)


def _subjects(name: str, setup: Setup) -> list[tuple[Category, str]]:
    path = str(Path(name).resolve())
    in_file = [
        (offer.category, offer.plugin.name) for offer in setup.catalog.offers if offer.origin.owner == path
    ]
    subjects = in_file or [(category, name) for category in HOOKS if name in setup.names(category)]
    for subject in subjects:
        # Refuses bad settings, and names that are claimed twice.
        setup.options(*subject)
    if subjects:
        return subjects
    # The name may be one that a plugin would have offered, had it loaded.
    if setup.catalog.broken:
        raise BrokenPluginError("; ".join(setup.catalog.problems()))
    raise unknown_name("plugin", name, {*setup.names(category) for category in HOOKS})


class _Trial:
    """One plugin's suite, with the plugin in workers, so that a hang or an exit is only a failure."""

    def __init__(
        self,
        category: Category,
        name: str,
        setup: Setup,
        load_setup: Callable[[], Setup],
        files: Sequence[Path],
        sample: CorpusRequest,
        timeout: float,
    ) -> None:
        self._category, self._name, self._setup, self._load_setup = category, name, setup, load_setup
        self._files, self._request, self._timeout = files, sample, timeout
        self._outcomes: list[CheckOutcome] = []
        self._sample = _sample(resolve_corpus(sample, setup)) if category in ("system", "metric") else None

    def outcomes(self) -> list[CheckOutcome]:
        first: list[str] = []
        try:
            with self._suite(hash_seed=0) as suite:
                self._attempt(suite.declarations())
                start = {suite.first_check or "": lambda: first.extend(map(repr, suite.start()))}
                if not suite.first_check or not self._attempt(start):
                    return self._outcomes
                self._attempt(suite.behaviour())
            with self._suite(hash_seed=1) as again:
                self._attempt({_REPEATS: lambda: _require_same(first, list(map(repr, again.start())))})
        except PluginLostError:
            pass
        return self._outcomes

    def _attempt(self, checks: Checks) -> bool:
        """Whether all passed."""
        failures = []
        for title, work in checks.items():
            failure = None
            try:
                work()
            except NotApplicableError:
                raise
            except PluginLostError as loss:
                self._outcomes.append(CheckOutcome(title, f"{loss}. No later check was made"))
                raise
            except Exception as error:
                failures.append(failure := explain(error))
            self._outcomes.append(CheckOutcome(title, failure))
        return not failures

    @contextmanager
    def _suite(self, hash_seed: int) -> Iterator[Suite]:
        name, setup, sample = self._name, self._setup, self._sample
        with ExitStack() as workers:
            pool = workers.enter_context(closing(Pool(partial(Process, hash_seed=hash_seed), cores=1)))
            languages = sample.languages if sample else Languages("und", "und")
            lease = Lease(Session(pool, Training(languages), defaults.SEED, self._timeout))

            def call(task: Callable[..., Any], *arguments: Any) -> Any:
                with public_errors():
                    return lease.call(task, *arguments)

            hosting = Hosting(self._timeout, hash_seed=hash_seed, protects=False, spending=None)

            def train(training: Training) -> Translator:
                return workers.enter_context(Translator(hosting).train(name, setup, training, defaults.SEED))

            def load(path: Path) -> Translator:
                return workers.enter_context(Translator(hosting).restore(path, self._files))

            if self._category == "corpus":
                request = replace(self._request, corpus=name)
                yield CorpusSuite(name, setup, partial(call, _load_corpus, request, self._load_setup))
            elif not sample:
                yield Suite(self._category, name, setup)
            elif self._category == "metric":
                yield MetricSuite(name, setup, sample, partial(call, invoke, setup.spec("metric", name)))
            elif issubclass(setup.offer("system", name).plugin, Outputs):
                yield OutputsSuite(name, setup, partial(call, invoke, setup.spec("system", name)))
            else:
                # A memory has something to say only about what it has seen.
                seen = replace(sample, test=[*sample.test, *_spread(sample.train, 2)])
                yield SystemSuite(name, setup, seen, train, load)


def _load_corpus(state: WorkerState, request: CorpusRequest, load_setup: Callable[[], Setup]) -> Corpus:
    setup = load_setup()
    setup.allow(str(request.corpus))
    return resolve_corpus(request, setup)


def _sample(corpus: Corpus) -> Corpus:
    return replace(
        corpus,
        train=_spread(corpus.train, TRAINING_PAIRS),
        dev=_spread(corpus.dev, DEV_PAIRS),
        test=_spread(corpus.test, TEST_PAIRS),
    )


def _spread(pairs: Sequence[Pair], count: int) -> Sequence[Pair]:
    return pairs[:: max(len(pairs) // count, 1)][:count]


def _require_same(expected: Sequence[str], found: Sequence[str]) -> None:
    for first, second in zip_longest(expected, found, fillvalue="nothing"):
        if first != second:
            alike = next(place for place, (a, b) in enumerate(zip_longest(first, second)) if a != b)
            start = max(alike - _SHOWN_CHARACTERS // 2, 0)
            shown = slice(start, start + _SHOWN_CHARACTERS)
            advice = "sort a set before relying on its order, avoid hash(), and seed all chance"
            raise HarnessError(f"{first[shown]} became {second[shown]}; {advice}")
