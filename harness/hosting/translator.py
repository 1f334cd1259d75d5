"""One system, trained or loaded in this process, for translating new text."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any, Protocol, Self, runtime_checkable

from harness import defaults
from harness.collector import collecting_rarely
from harness.errors import HarnessError, NotApplicableError
from harness.hosting import saving
from harness.hosting.host import Conditions, build_system, learn_shared, translate_batch
from harness.hosting.needs import Learnt, Need, SharedWork, TranslationsBy
from harness.hosting.rules import ONLY_TEST_SET, announce, batches, refuse_circle, require_training
from harness.plugins.setup import Setup
from harness.plugins.spec import Spec
from harness.plugins.system import Outputs, System
from harness.records import Corpus, Segment, Tables, Training, Translation
from harness.store.models import Model, ModelHeader, write_model
from harness.text import nfc
from harness.workers.resources import available_cores


@runtime_checkable
class Tuned(Protocol):
    """What a system adds to be tuned on pairs that it is to know as well."""

    @property
    def tunes(self) -> bool:
        """Whether `train` uses dev, with these options."""

    def retrain(self, training: Training) -> None:
        """After `train`: learn from these pairs instead, and keep what was tuned."""


class Translator:
    """A system that is ready to translate, with the systems that it uses."""

    def __init__(
        self, name: str, setup: Setup, training: Training, seed: int, *, dev_in_train: bool = False
    ) -> None:
        """With `dev_in_train`, the pairs of dev are left out of train for tuning only."""
        setup.allow(name)
        self._assemble(name, setup, Conditions(training.languages, seed, available_cores(), defaults.TIMEOUT))
        systems, files = saving.describe(setup, self._specs)
        header = ModelHeader(name, training.languages, seed, systems, dev_in_train)
        self._origin = Model(header, {}, lambda: training, files)
        self._train(training, {})

    @classmethod
    @collecting_rarely()
    def load(cls, path: str | Path, plugins: Sequence[Path] = ()) -> Self:
        """The system that `save` wrote to `path`; trained again, if the code that made its tables has changed."""
        self = cls.__new__(cls)
        with saving.opened(Path(path), plugins) as (model, setup, specs, training):
            header = model.header
            conditions = Conditions(header.languages, header.seed, available_cores(), defaults.TIMEOUT)
            self._assemble(header.name, setup, conditions, specs)
            self._origin = replace(model, tables={})
            self._train(training, model.tables)
        return self

    @property
    def system(self) -> System:
        return self._systems[self.name]

    @collecting_rarely()
    def translate(self, sources: Iterable[str | Segment]) -> list[Translation]:
        """One translation per source, in order."""
        if isinstance(sources, str):
            raise TypeError("translate takes a list of sources, not one string")
        segments = [Segment(nfc(source)) if isinstance(source, str) else source for source in sources]
        return list(self.stream(segments))

    def stream(self, segments: Sequence[Segment]) -> Iterator[Translation]:
        """The same, yielding each batch as soon as it is done."""
        return self._translate(self.name, segments)

    def save(self, path: str | Path) -> None:
        """Write what was learnt, and what it was learnt from, as plain data for `Translator.load`."""
        tables = {}
        for name, system in self._systems.items():
            if (learnt := None if system.is_external else system.save()) is None:
                raise HarnessError(f"{name} cannot be saved: it is an outside engine, or has no save method")
            tables[name] = learnt
        write_model(Path(path), replace(self._origin, tables=tables))

    def _assemble(
        self, name: str, setup: Setup, conditions: Conditions, specs: Mapping[str, Spec] | None = None
    ) -> None:
        self.name, self._setup, self._conditions = name, setup, conditions
        self._specs = dict(specs or {})
        self._learnt: dict[SharedWork, Learnt] = {}
        self._systems: dict[str, System] = {}
        self._build([name])

    def _build(self, chain: list[str]) -> None:
        """Make the last system in `chain`, and put it after those that it uses."""
        refuse_circle(chain)
        if chain[-1] not in self._systems:
            system = self._new(chain[-1])
            system.check()
            if system.leaves_machine() and chain[1:] and not self._setup.mentions(chain[-1]):
                raise HarnessError(
                    f"{chain[-2]} uses {chain[-1]}, which sends text to {system.destination()}; "
                    f"to allow that, name {chain[-1]} with --set"
                )
            for used in system.uses():
                self._build([*chain, used])
            self._systems[chain[-1]] = system

    def _new(self, name: str) -> System:
        if name not in self._specs:
            self._specs[name] = self._setup.spec("system", name)
        return build_system(self._specs[name], self._conditions, self._supply)[0]

    def _train(self, training: Training, saved: Mapping[str, Tables]) -> None:
        """Load the systems that have tables, and train the others."""
        tuned: dict[str, Tuned] = {}
        if self._origin.header.dev_in_train:
            tuned = self._tune(training, saved) if training.dev else {}
            training = replace(training, dev=())
        self._training = training
        for name in self._systems:
            if name in tuned:
                tuned[name].retrain(training)
            else:
                self._make_ready(name, saved)
        self._learnt.clear()

    def _tune(self, training: Training, saved: Mapping[str, Tables]) -> dict[str, Tuned]:
        """Train the systems that tune, and those that they use, without the pairs of dev."""
        tuned: dict[str, Tuned] = {
            name: system
            for name, system in self._systems.items()
            if isinstance(system, Tuned) and system.tunes and name not in saved
        }
        # A system comes after those that it uses.
        names = list(self._systems)
        needed = names[: max((names.index(name) + 1 for name in tuned), default=0)]
        self._training = _without_dev(training) if tuned else training
        for name in needed:
            self._make_ready(name, saved)
        self._systems |= {name: self._new(name) for name in needed if name not in tuned}
        self._learnt.clear()
        return tuned

    def _make_ready(self, name: str, saved: Mapping[str, Tables]) -> None:
        system = self._systems[name]
        if name in saved:
            system.load(saved[name])
        else:
            require_training(name, system.needs_train, len(self._training.train))
            system.train(self._training)

    def _translate(self, name: str, segments: Sequence[Segment]) -> Iterator[Translation]:
        system = self._systems[name]
        if isinstance(system, Outputs):
            raise NotApplicableError(f"{name} {ONLY_TEST_SET}")
        if destination := system.destination():
            announce(name, destination, system.also_sends(), segments)
        parts = batches(segments, system.batch_size)
        with ThreadPoolExecutor(system.concurrency) as threads:
            for start in range(0, len(parts), system.concurrency):
                together = parts[start : start + system.concurrency]
                for done in (threads.map if together[1:] else map)(
                    lambda part: translate_batch(system, part), together
                ):
                    yield from done

    def _supply(self, need: Need) -> Any:
        if isinstance(need, TranslationsBy):
            return list(self._translate(need.system, need.segments))
        if isinstance(need, SharedWork):
            if need not in self._learnt:
                self._learnt[need] = learn_shared(need, self._conditions, self._supply)
            return self._learnt[need]
        return self._training


def _without_dev(training: Training) -> Training:
    """Train less one copy of each pair in dev, so that a repeat stays as it would after a split."""
    left, train = Counter(training.dev), []
    for pair in reversed(training.train):
        if left[pair]:
            left[pair] -= 1
        else:
            train.append(pair)
    return replace(training, train=train[::-1] or training.train)


@collecting_rarely()
def train(
    system: str,
    corpus: Corpus | Training,
    options: Mapping[str, Any] | None = None,
    *,
    settings: Mapping[str, Mapping[str, Any]] | None = None,
    plugins: Sequence[str | Path] = (),
    seed: int = defaults.SEED,
) -> Translator:
    """Train one system in this process. `options` are its own; `settings` are those of others, by name."""
    tables = {**(settings or {})}
    if options:
        tables[system] = {**tables.get(system, {}), **options}
    setup = Setup.load(tables, [Path(path) for path in plugins])
    return Translator(system, setup, corpus.training if isinstance(corpus, Corpus) else corpus, seed)
