"""The contract between the host and a translation system."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, Protocol

from harness.plugins.base import Plugin
from harness.records import Languages, Pair, Segment, Tables, Texts, Training, Translation

Learner = Callable[[Training, "Host"], Tables]
"""A module-level function whose result several systems need, such as word alignment."""


class Host(Protocol):
    """What a system can ask of the run that it is in. Each call blocks until it has its answer."""

    @property
    def languages(self) -> Languages: ...

    @property
    def seed(self) -> int: ...

    @property
    def threads(self) -> int:
        """How many threads are worth starting. Results must not depend on it."""

    @property
    def timeout(self) -> float:
        """Seconds that `train` or `translate_batch` may go without returning or asking something of the host."""

    @property
    def device(self) -> str:
        """Where to compute, as PyTorch names it: `cuda` if there is a GPU, and otherwise `cpu`."""

    def shared(self, learner: Learner) -> Tables:
        """The learner's result on this run's training data, worked out once for all who ask. Only in `train`."""

    def translate(self, system: str, segments: Sequence[Segment]) -> Sequence[Translation]:
        """Translations by a system named in `uses`. Raises NotApplicableError if it cannot take such text."""

    def note(self, text: str) -> None:
        """Have the report say something about this system."""

    def progress(self, done: int, total: int) -> None:
        """Show how far long work has come. This also starts the timeout again."""

    def checkpoint(self, tables: Tables) -> None:
        """Keep the state of a training, in case it is stopped."""

    def last_checkpoint(self) -> Tables | None:
        """What a stopped training with the same data, options and seed last kept."""


class System(Plugin):
    """Subclass this, set `name`, and write `translate`. All else is optional."""

    needs_train: ClassVar[bool] = False
    """Skip the system when the corpus has no training pairs."""
    is_memory: ClassVar[bool] = False
    """It returns stored translations whole, so reports advise when it should hand over."""
    is_external: ClassVar[bool] = False
    """It stands for an engine outside this program."""
    keeps_time: ClassVar[bool] = False
    """It notices by itself when its engine hangs, so the host sets no limit on a call."""
    batch_size: int | None = 100
    """Most segments in one call of `translate_batch`; None is all at once. Each result is stored on arrival."""
    concurrency: int = 1
    """How many calls of `translate_batch` may be under way at once, each in a thread."""

    def __init__(self, options: Any, host: Host) -> None:
        """Keep this cheap: heavy imports and loading belong in `train` and `load`."""
        super().__init__(options)
        self.host = host

    def check(self) -> None:
        """Raise NotApplicableError, or HarnessError with the remedy, if it cannot run here. Uses no network."""

    def uses(self) -> Sequence[str]:
        """The names of the other systems that it asks for translations."""
        return ()

    def destination(self) -> str | None:
        """The server to which it sends text, if any. The host announces it before anything is sent."""
        return None

    def leaves_machine(self) -> bool:
        """Whether that server is on another machine. Such a system runs only when named."""
        return self.destination() is not None

    def also_sends(self) -> str | None:
        """What goes to the server besides the segments, for the announcement."""
        return None

    def downloads(self) -> bool:
        """Whether it may download something. Such a system runs only when named."""
        return False

    def train(self, training: Training) -> None:
        """Learn and get ready. Called once, before any translation, even with no training pairs."""

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        """Take the user's glossary, if there is one: after `train` or `load`, and before any translation.

        A term whose `state` is `forbidden` must not be translated so. What `save` returns must not change.
        """

    def translate(self, segment: Segment) -> str | Translation:
        raise NotImplementedError(f"{type(self).__name__} needs a translate or a translate_batch method")

    def translate_batch(self, segments: Sequence[Segment]) -> Sequence[str | Translation]:
        """One result per segment, in order. A result must not depend on what else is in the batch."""
        return [self.translate(segment) for segment in segments]

    def facts(self) -> dict[str, float]:
        """Figures about what was learnt, such as the number of templates, to keep with the run."""
        return {}

    def save(self) -> Tables | None:
        """What `train` learnt, if it can be kept. The host can then also translate on several cores."""
        return None

    def load(self, tables: Tables) -> None:
        """Take the place of `train`, given what `save` returned."""


class Outputs(System):
    """A system whose translations of the test set exist already. The host checks them before any work."""

    is_external = True

    def origin(self) -> str:
        """Where the translations come from, for messages."""
        return self.name

    def read(self) -> Texts | Mapping[str, Texts]:
        """The translations; or those of several systems by name, of which the host takes this one's."""
        raise NotImplementedError(f"{type(self).__name__} needs a read method")
