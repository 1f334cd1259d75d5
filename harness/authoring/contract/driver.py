"""Running the contract suite in a worker, so that a plugin that hangs or exits is only a failure."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

from harness import defaults
from harness.authoring.contract.trial import FirstResult, Outcome, Refusal, Starting, Trial, advance
from harness.errors import HarnessError, unknown_name
from harness.plugins.config import NamedTables
from harness.plugins.discovery import BrokenPluginError
from harness.plugins.origins import HOOKS, Category
from harness.plugins.setup import Setup
from harness.workers.pool import Pool
from harness.workers.process import ProcessWorker, WorkerLostError

_START_SECONDS = 300.0
"""For loading the plugins and the corpus, which a short limit on each check is not meant to cover."""
_LOADS = "loads"
_REPEATS = "gives the same answers in a new process"
_SHOWN_CHARACTERS = 160


def check_plugin(
    name: str,
    options: Mapping[str, Any] | None = None,
    *,
    plugins: Sequence[str | Path] = (),
    corpus: str | Path | None = None,
    langs: str | None = None,
    timeout: float = defaults.CHECK_TIMEOUT,
) -> None:
    """Run the contract suite on a plugin. Raises AssertionError, explaining each failure."""
    __tracebackhide__ = True
    settings, files = {name: options} if options else {}, [Path(path) for path in plugins]
    sample = None if corpus is None else str(corpus)
    outcomes = Examination(settings, files, None, sample, langs, timeout).run(name)
    failures = [f"- {outcome.check}: {outcome.failure}" for outcome in outcomes if outcome.failure]
    if failures:
        raise AssertionError("\n".join([f"{name} breaks the plugin contract:", *failures]))


@dataclass(frozen=True)
class Examination:
    """How plugins are to be set up and tried."""

    settings: Sequence[str] | NamedTables
    plugins: Sequence[Path]
    config: Path | None
    corpus: str | None
    langs: str | None
    timeout: float

    def run(self, name: str) -> list[Outcome]:
        """Check all that goes by `name`, or is in the file `name`. Raises HarnessError if it cannot."""
        files = [*self.plugins, *([Path(name)] if name.endswith(".py") else [])]
        setup = Setup.load(self.settings, files, self.config, self.timeout)
        setup.allow(name)
        try:
            subjects = _subjects(name, setup)
        except BrokenPluginError as error:
            return [Outcome(_LOADS, str(error))]
        outcomes = []
        for category, subject in subjects:
            trial = Trial(subject, category, setup.settings, files, self.config, self.corpus, self.langs)
            found, result = self._conduct(trial)
            if result is not None:
                found.append(self._repeat(trial, result))
            prefix = f"{category} {subject} " if subjects[1:] else ""
            outcomes += [replace(outcome, check=prefix + outcome.check) for outcome in found]
        return outcomes

    def _repeat(self, trial: Trial, expected: Sequence[str]) -> Outcome:
        outcomes, result = self._conduct(replace(trial, is_repeat=True))
        if result is None:
            return Outcome(_REPEATS, outcomes[-1].failure)
        for first, second in zip_longest(expected, result, fillvalue="nothing"):
            if first != second:
                alike = next(place for place, (a, b) in enumerate(zip_longest(first, second)) if a != b)
                start = max(alike - _SHOWN_CHARACTERS // 2, 0)
                shown = slice(start, start + _SHOWN_CHARACTERS)
                advice = "sort a set before relying on its order, avoid hash(), and seed all chance"
                return Outcome(_REPEATS, f"{first[shown]} became {second[shown]}; {advice}")
        return Outcome(_REPEATS)

    def _conduct(self, trial: Trial) -> tuple[list[Outcome], Sequence[str] | None]:
        """The outcomes, and the result of the first task if it had one."""
        outcomes: list[Outcome] = []
        result, title, limit = None, _LOADS, max(self.timeout, _START_SECONDS)
        with Pool(lambda: ProcessWorker(hash_seed=int(trial.is_repeat)), cores=1) as pool:
            worker = pool.borrow()
            try:
                while step := pool.call(worker, limit, advance, trial):
                    match step:
                        case Starting():
                            title, limit = step.check, self.timeout
                        case Outcome():
                            outcomes.append(step)
                        case FirstResult():
                            result = step.items
                        case Refusal():
                            raise HarnessError(f"{trial.name} cannot be checked as asked: {step.reason}")
            except WorkerLostError as loss:
                return [*outcomes, Outcome(title, f"{loss}. No later check was made")], None
        return outcomes, result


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
    raise unknown_name("plugin", name, {known for category in HOOKS for known in setup.names(category)})
