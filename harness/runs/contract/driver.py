"""Running the contract suite in another process, so that a plugin that hangs or exits is only a failure."""

import json
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import IO, Any

import psutil

from harness import defaults
from harness.errors import HarnessError, unknown_name
from harness.plugins.config import NamedTables
from harness.plugins.discovery import BrokenPluginError
from harness.plugins.origins import HOOKS, Category
from harness.plugins.setup import Setup
from harness.runs.contract.trial import Trial

_PROGRAM = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); "
    "from harness.runs.contract.trial import main; main()"
)
_START_SECONDS = 300.0
"""For loading the plugins and the corpus, which a short limit on each check is not meant to cover."""
_LOADS = "loads"
_REPEATS = "gives the same answers in a new process"
_SHOWN_CHARACTERS = 160


@dataclass(frozen=True)
class Outcome:
    check: str
    failure: str | None = None
    """What went wrong and what to do about it."""


def check_plugin(
    name: str,
    options: Mapping[str, Any] | None = None,
    *,
    plugins: Sequence[str | Path] = (),
    corpus: str | Path | None = None,
    langs: str | None = None,
    timeout: float = defaults.TIMEOUT,
) -> None:
    """Run the contract suite on a plugin. Raises AssertionError, explaining each failure."""
    __tracebackhide__ = True
    settings, files = {name: options} if options else {}, [Path(path) for path in plugins]
    sample = None if corpus is None else str(corpus)
    outcomes = Examination(settings, files, None, sample, langs, timeout, announce=print).run(name)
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
    announce: Callable[[str], None]

    def run(self, name: str) -> list[Outcome]:
        """Check all that goes by `name`, or is in the file `name`. Raises HarnessError if it cannot."""
        files = [*self.plugins, *([Path(name)] if name.endswith(".py") else [])]
        setup = Setup.load(self.settings, files, self.config, self.timeout)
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
                return Outcome(_REPEATS, f"«{first[shown]}» became «{second[shown]}»; {advice}")
        return Outcome(_REPEATS)

    def _conduct(self, trial: Trial) -> tuple[list[Outcome], list[str] | None]:
        """The outcomes, and the result of the first task if it had one."""
        outcomes, result, title = [], None, _LOADS
        with closing(_events(trial, self.timeout)) as events:
            for kind, value in events:
                match kind:
                    case "started":
                        title = value
                    case "ended":
                        outcomes.append(Outcome(title, value))
                    case "lost":
                        return [*outcomes, Outcome(title, f"{value}; no later check was made")], None
                    case "result":
                        result = value
                    case "notice" if not trial.is_repeat:
                        self.announce(value)
                    case "refused":
                        raise HarnessError(
                            f"{trial.name} cannot be checked here, or with this --corpus: {value}"
                        )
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


def _events(trial: Trial, timeout: float) -> Generator[tuple[str, Any], None, None]:
    process = psutil.Popen(
        [sys.executable, "-P", "-c", _PROGRAM],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env={**os.environ, "PYTHONHASHSEED": "2" if trial.is_repeat else "1"},
    )
    lines: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_read_lines, args=(process.stdout, lines), daemon=True).start()
    limit = max(timeout, _START_SECONDS)
    try:
        process.stdin.write(pickle.dumps(sys.path) + pickle.dumps(trial))
        process.stdin.flush()
        while line := lines.get(timeout=limit):
            kind, value = json.loads(line)
            if kind == "finished":
                return
            limit = timeout
            yield kind, value
        yield "lost", f"it ended Python with status {int(process.wait())} instead of raising an exception"
    except Empty:
        yield "lost", f"it gave no answer in {limit:g} seconds (raise the timeout if it is only slow)"
    finally:
        with suppress(psutil.NoSuchProcess):
            for member in [process, *process.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    member.kill()
        process.wait()
        process.stdin.close()


def _read_lines(pipe: IO[bytes], lines: "SimpleQueue[bytes]") -> None:
    with pipe:
        for line in pipe:
            lines.put(line)
    lines.put(b"")
