"""The run folder: where each thing lies in it, and reading it."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError
from harness.records import PARTIAL, Fault, Pair, Translation, Written
from harness.store.files import file_name, load_versioned, reading
from harness.store.manifest import FORMAT, Manifest, without_commands
from harness.store.plain import from_plain
from harness.store.rows import Row, read_rows, translation_of
from harness.text import shell_word
lazy from harness.formats.rates import Rates

REPORTS = Path("reports")
SWEEP_PLAN, SWEEP_SUMMARY = "sweep.json", "summary.json"
MISSING = Translation.failed("not translated")

type Faults = Mapping[int, Sequence[Fault]]
"""One system's, by the place of each segment that has any."""


@dataclass(frozen=True, slots=True)
class ScoredSegment:
    """A segment of the test set, with what the training data knows of it."""

    source: str | None
    """None in a run that scored files with no source."""
    references: tuple[str, ...]
    """Empty in a run that has none."""
    document: str | None = None
    id: str | None = None
    match: int | None = None
    """The best fuzzy match in train, as a percentage; None with no train."""
    match_source: str | None = None
    match_target: str | None = None
    unknown: tuple[str, ...] = ()
    """Source words that train lacks."""
    block: int | None = None
    """Where the test set is runs of neighbouring segments, the number of this one's."""
    context: str | None = None
    plural_form: int | None = None
    source_markup: str | None = None
    target_markup: str | None = None
    partial: bool | None = None
    """Whether some systems were not given it. Their outputs are empty, and it counts in no metric's score."""

    @property
    def pair(self) -> Pair:
        return Pair(
            *(self.source or "", "".join(self.references[:1]), self.references[1:], self.document, self.id),
            context=self.context,
            state=PARTIAL if self.partial else None,
            plural_form=self.plural_form,
            source_markup=self.source_markup,
            target_markup=self.target_markup,
        )

    @property
    def reference(self) -> str:
        """The first that is not empty. An empty line in one of several files counts in scoring, as in sacrebleu."""
        return next(filter(None, self.references), "")


@dataclass(frozen=True)
class Measures:
    """One system under one metric."""

    statistics: NDArray[np.float64]
    """Shape (segments, statistics)."""
    scores: NDArray[np.float64]
    """Shape (segments,); NaN where the metric does not apply."""


@dataclass(frozen=True, slots=True)
class PostEdit:
    """An output, the text that an editor made of it, and TER's counts between the two."""

    output: str
    text: str
    edits: float
    length: float


@dataclass(frozen=True)
class Folded:
    """Some segments measured again, with plain apostrophes, quotes and spaces in outputs and references."""

    metric: str
    segments: NDArray[np.intp]
    statistics: NDArray[np.float64]
    """Shape (ranked systems, those segments, statistics)."""


class RunPaths:
    """The paths in a run folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.manifest = folder / "run.json"
        self.segments = folder / "segments.jsonl"
        self.analysis = folder / "analysis.json"
        self.folded = folder / "folded.npz"
        self.html = folder / "report.html"
        self.rates = folder / "rates.json"
        self.post_edits = folder / "post-edits"
        self.human = folder / "human"
        self.lock = folder / ".lock"

    def records(self, system: str) -> Path:
        return self.folder / "translations" / f"{file_name(system)}.jsonl"

    def other_records(self, system: str) -> Path:
        """An outside engine's translations of text other than the test set, which another system asked for."""
        return self.folder / "translations" / "other" / f"{file_name(system)}.jsonl"

    def written(self, system: str) -> Path:
        return self.folder / "translations" / "written" / f"{file_name(system)}.jsonl"

    def faults(self, metric: str, system: str) -> Path:
        return self.folder / "faults" / file_name(metric) / f"{file_name(system)}.jsonl"

    def traceback(self, name: str) -> Path:
        return self.folder / "tracebacks" / f"{file_name(name)}.txt"

    def output(self, system: str) -> Path:
        return self.folder / "outputs" / f"{file_name(system)}.txt"

    def measures(self, metric: str, system: str) -> Path:
        return self.folder / "statistics" / file_name(metric) / f"{file_name(system)}.npz"


class Run:
    """A stored run. Each part is read when first asked for."""

    def __init__(self, folder: Path) -> None:
        self.paths = RunPaths(folder)
        if not self.paths.manifest.is_file():
            raise HarnessError(f"{folder} is not a run folder (it has no run.json); name one, or 'latest'")
        with reading(self.paths.manifest):
            data = load_versioned(self.paths.manifest.read_bytes(), folder, FORMAT)
            self.manifest = without_commands(from_plain(Manifest, data))
        self._translations: dict[str, tuple[Translation, ...]] = {}

    @classmethod
    def find(cls, name: str | Path) -> Self:
        """The run in the folder `name`; `latest` is the one last worked on under `reports/`."""
        if str(name) != "latest" or RunPaths(Path(name)).manifest.is_file():
            return cls(Path(name))
        started = list(REPORTS.glob("*/run.json"))
        if not started:
            raise HarnessError(
                f"there is no run under {REPORTS}/ here; name a run folder, or try 'harness run'"
            )
        return cls(max(started, key=lambda path: path.stat().st_mtime_ns).parent)

    @classmethod
    def find_finished(cls, name: str | Path) -> Self:
        run = cls.find(name)
        if not run.manifest.finished or not run.paths.analysis.exists():
            folder = run.paths.folder
            raise HarnessError(
                f"{folder} is not finished, or lacks analysis.json; "
                f"wait for it, or use: harness run --resume {shell_word(str(folder))}"
            )
        return run

    @property
    def ranked_systems(self) -> list[str]:
        """Those that translated every segment. Only they are scored."""
        return [name for name, entry in self.manifest.systems.items() if entry.status == "ok"]

    @cached_property
    def segments(self) -> tuple[ScoredSegment, ...]:
        with reading(self.paths.segments):
            segments = tuple(map(_segment, read_rows(self.paths.segments)))
            self._expect_all(len(segments))
        return segments

    def translations(self, system: str) -> tuple[Translation, ...]:
        """One per test segment, as the system gave it (so not always NFC). A missing one has an `error`."""
        if system not in self._translations:
            path = self.paths.records(system)
            complete = system in self.ranked_systems
            with reading(path):
                rows = read_rows(path) if complete or path.exists() else ()
                found = {row["index"]: translation_of(row) for row in rows}
                if complete:
                    self._expect_all(len(found))
            self._translations[system] = tuple(
                found.get(i, MISSING) for i in range(self.manifest.corpus.test)
            )
        return self._translations[system]

    def measures(self, metric: str, system: str) -> Measures:
        path = self.paths.measures(metric, system)
        with reading(path), np.load(path, allow_pickle=False) as arrays:
            measures = Measures(arrays["statistics"].astype(np.float64), arrays["scores"])
            self._expect_all(len(measures.statistics))
        return measures

    def written(self, system: str) -> dict[int, Written]:
        """By segment, what the file of a system's outputs had beyond their text."""
        with reading(path := self.paths.written(system)):
            return {
                row.pop("index"): from_plain(Written, row)
                for row in (read_rows(path) if path.exists() else ())
            }

    def faults(self, system: str) -> Faults | None:
        """What the metrics found. None if no metric of the run looks for faults."""
        working = (name for name, entry in self.manifest.metrics.items() if entry.status == "ok")
        paths = [path for name in working if (path := self.paths.faults(name, system)).exists()]
        found: dict[int, dict[Fault, None]] = {}
        for path in paths:
            with reading(path):
                for row in read_rows(path):
                    span = row["span"] and (int(row["span"][0]), int(row["span"][1]))
                    fault = Fault(str(row["kind"]), str(row["description"]), span, row["severity"])
                    found.setdefault(range(self.manifest.corpus.test)[row["index"]], {})[fault] = None
        return {index: tuple(own) for index, own in found.items()} if paths else None

    def post_edits(self) -> dict[str, dict[int, PostEdit]]:
        """By system and segment. The proposals that an XLIFF file holds need not be a system of the run."""
        found = {}
        for path in sorted(self.paths.post_edits.glob("*.jsonl")):
            with reading(path):
                places = range(self.manifest.corpus.test)
                if rows := {places[row["index"]]: from_plain(PostEdit, row) for row in read_rows(path)}:
                    found[unquote(path.stem)] = dict(sorted(rows.items()))
        return found

    def rates(self) -> Rates | None:
        """Those that the run was last given."""
        with reading(path := self.paths.rates):
            return from_plain(Rates, json.loads(path.read_bytes())) if path.exists() else None

    def folded(self) -> Folded | None:
        if not self.paths.folded.exists():
            return None
        with reading(self.paths.folded), np.load(self.paths.folded, allow_pickle=False) as arrays:
            return Folded(str(arrays["metric"]), arrays["segments"], arrays["statistics"])

    def _expect_all(self, count: int) -> None:
        if count != self.manifest.corpus.test:
            raise ValueError(f"it has {count} segments of {self.manifest.corpus.test}")


@dataclass(frozen=True)
class SweepPoint:
    """A run of a finished sweep."""

    corpus: str
    """The corpus and direction."""
    size: int | None
    fold: int | None
    folder: str


def find_sweep(name: str | Path) -> Path | None:
    """The folder, if it is a sweep's. `latest` is one if no run under `reports/` was worked on since."""
    folder = Path(name)
    if str(name) == "latest" and not folder.exists():
        found = [*REPORTS.glob("*/run.json"), *REPORTS.glob(f"*/{SWEEP_SUMMARY}")]
        folder = max(found, key=lambda path: path.stat().st_mtime_ns).parent if found else folder
    if (folder / SWEEP_PLAN).is_file() and not (folder / SWEEP_SUMMARY).is_file():
        raise HarnessError(
            f"{folder} is not finished; wait for it, or use: harness sweep --resume {shell_word(str(folder))}"
        )
    return folder if (folder / SWEEP_PLAN).is_file() else None


def read_sweep(folder: Path) -> tuple[dict[SweepPoint, Run], dict[str, str]]:
    """Its runs; and by corpus and direction, why there is no run."""
    with reading(path := folder / SWEEP_SUMMARY):
        summary = load_versioned(path.read_bytes(), path, FORMAT)
        points = dict.fromkeys(from_plain(SweepPoint, row) for row in summary["results"])
        left_out = from_plain(dict[str, str], summary.get("left_out", {}))
    return {point: Run.find_finished(folder / Path(point.folder).name) for point in points}, left_out


def _segment(row: Row) -> ScoredSegment:
    row["references"], row["unknown"] = tuple(row["references"]), tuple(row.get("unknown", ()))
    return ScoredSegment(**row)


@dataclass(frozen=True)
class Translations:
    """One system's, as columns, which for many segments is far leaner than a record each."""

    texts: Sequence[str]
    confidences: NDArray[np.float64]
    """NaN where the system gave none."""
    coverages: NDArray[np.float64]
    examples: Sequence[Sequence[tuple[str, ...]]]
    """The fields of each Example. Empty unless asked for."""


def read_translations(
    run: Run, system: str, indices: Sequence[int] | None = None, *, examples: bool = False
) -> Translations:
    """A ranked system's translations of these segments, or of all."""
    path, size = run.paths.records(system), run.manifest.corpus.test
    wanted = range(size) if indices is None else set(indices)
    with reading(path):
        found = {
            row["index"]: (
                row["text"],
                row.get("confidence"),
                row.get("coverage"),
                examples and row.get("examples"),
            )
            for row in read_rows(path)
            if row["index"] in wanted
        }
        rows = [found[index] for index in (wanted if indices is None else indices)]
        texts, confidences, coverages, used = zip(*rows, strict=True) if rows else ((),) * 4
        if set(map(type, texts)) - {str}:
            raise TypeError("a record has no text")
        return Translations(
            texts,
            np.array(confidences, np.float64),
            np.array(coverages, np.float64),
            [[tuple(map(str, example)) for example in own or ()] for own in used] if examples else (),
        )
