"""One system, trained or loaded in this process, for translating new text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Self

from harness import defaults
from harness.collector import collecting_rarely
from harness.errors import HarnessError, NotApplicableError
from harness.hosting.host import Conditions, build_system, learn_shared, translate_batch
from harness.hosting.needs import Learnt, Need, SharedWork, TranslationsBy
from harness.hosting.rules import ONLY_TEST_SET, announce, batches, refuse_circle, require_training
from harness.plugins.config import Config
from harness.plugins.discovery import discover
from harness.plugins.setup import KIND, Setup
from harness.plugins.system import Outputs, System
from harness.records import Corpus, Segment, Tables, Training, Translation
from harness.store.models import ModelHeader, SavedSystem, read_model, write_model
from harness.text import nfc
from harness.workers.resources import available_cores


class Translator:
    """A system that is ready to translate, with the systems that it uses."""

    def __init__(
        self,
        name: str,
        setup: Setup,
        training: Training,
        seed: int,
        saved: Mapping[str, Tables] | None = None,
    ) -> None:
        self.name = name
        self._setup = setup
        self._training = training
        self._conditions = Conditions(training.languages, seed, available_cores(), defaults.TIMEOUT)
        self._learnt: dict[SharedWork, Learnt] = {}
        self._systems: dict[str, System] = {}
        self._build([name])
        for member, system in self._systems.items():
            if saved is None:
                require_training(member, system.needs_train, len(training.train))
                system.train(training)
            else:
                system.load(saved[member])
        self._learnt.clear()

    @classmethod
    @collecting_rarely()
    def load(cls, path: str | Path, plugins: Sequence[Path] = ()) -> Self:
        """The system that `save` wrote to `path`."""
        header, tables = read_model(Path(path))
        settings = {name: {**saved.options, KIND: saved.kind} for name, saved in header.systems.items()}
        setup = Setup(discover(plugins), Config(), settings)
        for name, saved in header.systems.items():
            offer = setup.offer("system", name)
            if offer.origin.version != saved.version:
                raise HarnessError(
                    f"{path} was saved by {offer.origin.owner} {saved.version}, and this is "
                    f"{offer.origin.version}; train and save it again"
                )
            # A file from someone else must not be able to start a program or send text away.
            if getattr(offer.plugin, "is_external", False):
                raise HarnessError(
                    f"{path} names the outside engine '{name}', which a saved system cannot hold"
                )
        return cls(header.name, setup, Training(header.languages), header.seed, tables)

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
        """Write what was learnt as plain data, for `Translator.load`."""
        systems, tables = {}, {}
        for name, system in self._systems.items():
            learnt = None if system.is_external else system.save()
            if learnt is None:
                raise HarnessError(f"{name} cannot be saved: it is an outside engine, or has no save method")
            spec = self._setup.spec("system", name)
            systems[name], tables[name] = SavedSystem(spec.kind, spec.origin.version, spec.options), learnt
        header = ModelHeader(self.name, self._conditions.languages, self._conditions.seed, systems)
        write_model(Path(path), header, tables)

    def _build(self, chain: list[str]) -> None:
        """Make the last system in `chain`, and put it after those that it uses."""
        refuse_circle(chain)
        if chain[-1] not in self._systems:
            system, _ = build_system(self._setup.spec("system", chain[-1]), self._conditions, self._supply)
            system.check()
            if system.leaves_machine() and chain[1:] and not self._setup.mentions(chain[-1]):
                raise HarnessError(
                    f"{chain[-2]} uses {chain[-1]}, which sends text to {system.destination()}; "
                    f"to allow that, name {chain[-1]} with --set"
                )
            for used in system.uses():
                self._build([*chain, used])
            self._systems[chain[-1]] = system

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
