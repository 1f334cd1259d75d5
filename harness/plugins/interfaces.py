"""What a plugin writes: the four kinds of class, what a system can ask of the host, and the hooks that offer them."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Protocol

import pluggy
lazy import numpy as np
lazy from numpy.typing import NDArray

from harness.blocks import Section
from harness.records import (
    Corpus,
    Fault,
    Hypothesis,
    Languages,
    Pair,
    Segment,
    Tables,
    Texts,
    Training,
    Translation,
)


@dataclass(frozen=True)
class NoOptions:
    pass


class Plugin:
    """The first line of a subclass's docstring is its summary in `harness list`."""

    name: ClassVar[str]
    Options: ClassVar[type[Any]] = NoOptions
    """A frozen dataclass of `option` fields, each a str, int, float, bool, Path, Literal, tuple of one of
    those or dict, or that or None."""
    options: Any

    def __init__(self, options: Any) -> None:
        self.options = options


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
    family: str | None = None
    """A word for its sort of system, which the table of scores shows if the run has several sorts."""
    modernises: ClassVar[str | None] = None
    """The name of the system of which it is the modernised form. The table of scores says so."""
    is_external: ClassVar[bool] = False
    """It stands for an engine outside this program."""
    handles_codes: ClassVar[bool] = False
    """It keeps tags and placeholders whole by itself, so `translate` checks them but never masks them."""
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

    def characters_sent(self, segments: Sequence[Segment]) -> list[int]:
        """For each segment, with any prompt or markup, for `--budget`.

        A system that overrides it is trained even in a dry run, so its training must send nothing.
        """
        return [len(segment.source) for segment in segments]

    def depends_on(self) -> Collection[str]:
        """What sways its server's answer besides the source, options, languages and glossary.

        The host keeps the answers, and asks again only when some of that differs.
        """
        return ("training", "seed", "labels")

    def downloads(self) -> bool:
        """Whether it may download something. Such a system runs only when named."""
        return False

    def train(self, training: Training) -> None:
        """Learn and get ready. Called once, before any translation, even with no training pairs."""

    def use_glossary(self, terms: Sequence[Pair]) -> None:
        """Take the user's glossary, if there is one: after each `train` or `load`, and before any translation.

        A term whose `state` is `forbidden` must not be translated so. What `save` returns must not change.
        """

    def learn(self, corrections: Sequence[Pair]) -> None:
        """Let reviewed translations serve similar text. The host itself answers for their own sources.

        Called with all of them so far, oldest first: after each `train` or `load`, and whenever more arrive.
        `save` need not hold them. A system that has `train` and lacks this is trained again instead.
        """

    def translate(self, segment: Segment) -> str | Translation:
        raise NotImplementedError(f"{type(self).__name__} needs a translate or a translate_batch method")

    def translate_batch(self, segments: Sequence[Segment]) -> Sequence[str | Translation]:
        """One result per segment, in order. A result must not depend on what else is in the batch."""
        return [self.translate(segment) for segment in segments]

    def close(self) -> None:
        """Remove what translating has put on a server. Also called after Ctrl-C, while a batch may be under way."""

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


class Metric(Plugin):
    """Statistics per segment, and a score from their sum.

    Write `measure`. If it returns one number, the corpus score is the mean and nothing else is needed.
    """

    higher_is_better: bool = True
    scale: tuple[float, float] = (0.0, 100.0)
    """The usual range of its scores, which decides how many decimals are printed."""
    note: str | None = None
    """What a reader must know of its scores. It is printed under them."""
    by_default: ClassVar[bool] = True
    """Part of `all`. A metric that needs a file or a model runs only when named."""
    when_configured: ClassVar[bool] = False
    """Part of `all` even so, once its options are given."""
    needs_source: bool = False
    needs_reference: bool = True
    needs_documents: ClassVar[bool] = False
    """True to get whole documents in each call of `statistics`, with every system's output of each segment."""
    uses_training: ClassVar[bool] = False
    """True to have `learn` called."""
    reads_text: ClassVar[bool] = True
    """False if it looks results up by `Hypothesis.system` and `.index`, so equal texts may score differently."""
    batch_size: ClassVar[int | None] = 5000
    """About how many hypotheses go to one call of `statistics`; None is all at once, with no time limit."""
    concurrency: int = 1
    """With a `destination`, how many hypotheses may be under way at once, each in a thread."""

    def __init__(self, options: Any, languages: Languages) -> None:
        """Keep this cheap: load models and heavy libraries on first use."""
        super().__init__(options)
        self.languages = languages

    def check(self) -> None:
        """Raise HarnessError, with the remedy, if it cannot run. Called before any system starts."""

    def destination(self) -> str | None:
        """The server that it asks, if any. The host then announces, prices and stores each hypothesis's measure.

        `measure` may raise NotApplicableError to fail one segment.
        """
        return None

    def sends(self, hypothesis: Hypothesis) -> Mapping[str, str | Sequence[str]]:
        """The texts that go to that server, by name. An answer serves again where they are the same."""
        return {
            "source": hypothesis.source or "",
            "output": hypothesis.text,
            "references": hypothesis.references,
        }

    def characters_sent(self, hypothesis: Hypothesis) -> int:
        """With any prompt, for `--budget`."""
        return sum(len("".join(texts)) for texts in self.sends(hypothesis).values())

    def learn(self, training: Training) -> None:
        """Called before the first measure, even with no training pairs, if `uses_training` is set."""

    def signature(self, references: int | None) -> str:
        """All that decides the score. `references` is how many each segment has, or None if that varies."""
        settings = [f"{key}:{value}" for key, value in vars(self.options).items()]
        return "|".join([f"nrefs:{'var' if references is None else references}", *settings])

    def measure(self, hypothesis: Hypothesis) -> float | Sequence[float]:
        """The segment's score on its `scale`, or statistics that add up over segments for `score` to use."""
        raise NotImplementedError(f"{type(self).__name__} needs a measure or a statistics method")

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> NDArray[np.float64]:
        """Shape (hypotheses, statistics). Those with the same references come together, each text once."""
        measures = np.array([self.measure(hypothesis) for hypothesis in hypotheses], dtype=np.float64)
        return measures if measures.ndim == 2 else np.column_stack([measures, np.ones(len(measures))])

    def score(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        """Scores of shape (samples,) from summed statistics of shape (samples, statistics). NaN is "none"."""
        with np.errstate(invalid="ignore"):
            return sums[:, 0] / sums[:, 1]

    def segment_scores(self, statistics: NDArray[np.float64]) -> NDArray[np.float64]:
        """The score of each segment alone."""
        return self.score(statistics)

    def faults(self, hypothesis: Hypothesis) -> Sequence[Fault]:
        """What the report should list as wrong with it. Asked after the statistics of its batch."""
        return ()

    def source_slices(self, sources: Sequence[str]) -> dict[str, Sequence[bool]]:
        """Named parts of the test set, each a flag per segment, that the report should score separately."""
        return {}


class CorpusSource(Plugin):
    """A corpus that `--corpus NAME` loads and `corpus build NAME` writes out."""

    default_languages: ClassVar[Languages | None] = None
    """The direction when `--langs` is left out."""

    def load(self, languages: Languages) -> Corpus | Sequence[Pair]:
        """A corpus with a split of its own, or pairs for the host to split."""
        raise NotImplementedError(f"{type(self).__name__} needs a load method")


class Experiment(Plugin):
    """A fixed series of runs, and the tables that sum them up."""

    def conduct(self, corpus: Corpus, run: Callable[..., Any]) -> Sequence[Section]:
        """Make the runs and return the results.

        `run(name, corpus, systems=..., ...)` is `harness.api.run` with the user's plugins, settings, jobs and
        seed. It stores the run under `name` in the experiment's folder, and returns its `Report`.
        """
        raise NotImplementedError(f"{type(self).__name__} needs a conduct method")


PROJECT = "harness"
"""The pluggy project, and the entry-point group."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks(Protocol):
    @hookspec
    def harness_systems(self) -> Sequence[type[System]]:
        """The translation systems that this plugin offers."""

    @hookspec
    def harness_metrics(self) -> Sequence[type[Metric]]:
        """The metrics that this plugin offers."""

    @hookspec
    def harness_corpora(self) -> Sequence[type[CorpusSource]]:
        """The named corpora that this plugin offers."""

    @hookspec
    def harness_experiments(self) -> Sequence[type[Experiment]]:
        """The ready-made experiments that this plugin offers."""
