"""What `run.json` holds."""

import hashlib
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from harness.defaults import Resample
from harness.plugins.secrets import COMMAND, hide_command, is_withheld, without_command
from harness.records import Corpus, Languages, Pair

FORMAT = 1

Status = Literal["pending", "ok", "partial", "failed", "skipped"]
"""`pending` is seen only in a run that is under way or was stopped."""


@dataclass(frozen=True)
class CorpusEntry:
    name: str
    source_lang: str
    target_lang: str
    train: int
    dev: int
    test: int
    fingerprint: str
    """Of all three parts."""
    test_fingerprint: str
    """Of the test sources and references: runs that share it can be compared."""
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    drawn_singly: bool = False
    """Whether the test segments were drawn one by one, whatever documents they are from."""

    @property
    def languages(self) -> Languages:
        return Languages(self.source_lang, self.target_lang)


@dataclass(frozen=True)
class PluginEntry:
    kind: str
    """The plugin's own name; the run may know it by another."""
    options: Mapping[str, Any] = field(default_factory=dict)
    fingerprint: str = ""
    """Of its options and the files that they name."""
    version: str = ""
    """Of the package that offers it."""
    status: Status = "pending"
    reason: str | None = None


@dataclass(frozen=True)
class SystemEntry(PluginEntry):
    is_memory: bool = False
    family: str | None = None
    modernises: str | None = None
    is_external: bool = False
    uses: tuple[str, ...] = ()
    failed_segments: int = 0
    train_seconds: float | None = None
    """With the shared work and the other systems that it needed, as if it had run alone."""
    translate_seconds: float | None = None
    notes: tuple[str, ...] = ()
    facts: Mapping[str, float] = field(default_factory=dict)

    @property
    def seconds(self) -> float | None:
        """To train and to translate; None for outputs that were only read."""
        return (self.train_seconds or 0) + (self.translate_seconds or 0) or None


@dataclass(frozen=True)
class MetricEntry(PluginEntry):
    higher_is_better: bool = True
    signature: str = ""
    scale: tuple[float, float] = (0.0, 100.0)
    notes: tuple[str, ...] = ()
    failed_segments: int = 0
    """They are left out of its scores for every system."""

    @property
    def digits(self) -> int:
        """Decimal places for three figures of its scale: 1 on 0-100, 2 on 0-25 and 3 on 0-1."""
        return max(1, 3 - math.floor(math.log10(abs(self.scale[1] - self.scale[0]) or 100)))


@dataclass(frozen=True)
class Manifest:
    id: str
    """Random, so that judging sheets can tell which run they are from wherever its folder goes."""
    created: str
    corpus: CorpusEntry
    systems: Mapping[str, SystemEntry]
    metrics: Mapping[str, MetricEntry]
    primary_metric: str
    seed: int
    versions: Mapping[str, str]
    request: Mapping[str, Any] = field(default_factory=dict)
    """How the corpus and plugins were asked for, so that the run can resume."""
    reference_files: tuple[str, ...] = ()
    """The names of those given to `score`. Judges may rate a reference under its file's name."""
    warnings: tuple[str, ...] = ()
    resample: Resample | None = None
    """None in a run from before there was a choice: its segments were resampled, and are until it is resumed."""
    finished: bool = False
    seconds: float = 0.0
    format: int = FORMAT

    @property
    def has_failures(self) -> bool:
        entries = [*self.systems.values(), *self.metrics.values()]
        has_gaps = any(entry.failed_segments for entry in self.metrics.values())
        return has_gaps or any(entry.status in ("failed", "partial") for entry in entries)


def corpus_entry(corpus: Corpus) -> CorpusEntry:
    test = _fingerprint(corpus.test)
    whole = f"{corpus.languages} {_fingerprint(corpus.train)} {_fingerprint(corpus.dev)} {test}"
    return CorpusEntry(
        name=corpus.name,
        source_lang=corpus.languages.source,
        target_lang=corpus.languages.target,
        train=len(corpus.train),
        dev=len(corpus.dev),
        test=len(corpus.test),
        fingerprint=hashlib.sha256(whole.encode()).hexdigest()[:32],
        test_fingerprint=test,
        notes=corpus.notes,
        warnings=corpus.warnings,
        drawn_singly=corpus.drawn_singly,
    )


def _fingerprint(pairs: Iterable[Pair]) -> str:
    state = hashlib.sha256()
    for pair in pairs:
        state.update(
            "\0".join([pair.source, pair.target, *pair.other_targets, "\1"]).encode(errors="replace")
        )
    return state.hexdigest()[:32]


def without_commands(manifest: Manifest) -> Manifest:
    """The first release stored command lines whole, keys and all. They are dropped as its runs are opened.

    The request keeps them, for `--resume`, which moves them to the user's state folder.
    """
    entries = [*manifest.systems.values(), *manifest.metrics.values()]
    tables = [*(entry.options for entry in entries), *manifest.request.get("settings", {}).values()]
    # A system that failed may quote the command of one that it uses, and which has no entry.
    commands = [found for table in tables if isinstance(found := table.get(COMMAND), str)]
    commands = [command for command in commands if not is_withheld(command)]

    def cleaned[Entry: PluginEntry](entry: Entry) -> Entry:
        reason = entry.reason
        for command in commands:
            reason = reason and hide_command(reason, command)
        return replace(entry, options=without_command(entry.options), reason=reason)

    return replace(
        manifest,
        systems={name: cleaned(entry) for name, entry in manifest.systems.items()},
        metrics={name: cleaned(entry) for name, entry in manifest.metrics.items()},
    )
