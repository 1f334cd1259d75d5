"""Writing a run folder, in an order that leaves it fit to resume at every moment."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from harness.errors import HarnessError
from harness.formats.rates import Rates
from harness.records import Segment, Translation, Written
from harness.store.files import file_name, holding_lock, reading, replacing, write_json, write_text
from harness.store.manifest import Manifest
from harness.store.plain import to_plain
from harness.store.rows import (
    append_rows,
    drop_torn_row,
    read_rows,
    row_bytes,
    translation_of,
    translation_row,
)
from harness.store.run import REPORTS, Faults, Folded, Measures, PostEdit, RunPaths, ScoredSegment
from harness.text import one_line

_DRAFTS = ".*.part"


def new_folder(label: str) -> Path:
    """An empty folder under `reports/` that no other process has, even one started in the same second."""
    stem = f"{datetime.now():%Y%m%d-%H%M%S}-{file_name(label[:40])}"
    folder, attempts = REPORTS / stem, count(2)
    while True:
        try:
            folder.mkdir(parents=True)
            return folder
        except FileExistsError:
            folder = REPORTS / f"{stem}-{next(attempts)}"
        except OSError as error:
            raise HarnessError(
                f"cannot make {folder}: {error.strerror}; name another folder with --out"
            ) from None


def refuse_occupied(folder: Path) -> None:
    """Allows what a run leaves when it is killed before it has stored anything."""
    paths = RunPaths(folder)
    if paths.manifest.exists():
        raise HarnessError(
            f"{folder} already holds a run; choose another --out, or add to it with --resume {folder}"
        )
    if folder.is_file() or (folder.is_dir() and set(folder.iterdir()) - {paths.lock, *folder.glob(_DRAFTS)}):
        raise HarnessError(f"--out {folder} is already in use; name a new or empty folder")


def locked(folder: Path) -> AbstractContextManager[None]:
    """Keep other runs out of the folder."""
    refusal = f"another run is at work in {folder}; wait for it, or stop it first"
    return holding_lock(RunPaths(folder).lock, 0, refusal)


def _write_rows(path: Path, records: Iterable[tuple[int, object]]) -> None:
    with replacing(path) as stream:
        stream.writelines(row_bytes({"index": index, **to_plain(record)}) for index, record in records)


class RunWriter:
    """For the one process that holds the folder's lock. Its threads may each write their own system."""

    def __init__(self, folder: Path, manifest: Manifest) -> None:
        self.paths = RunPaths(folder)
        self.manifest = manifest
        self._lock = threading.RLock()
        for draft in folder.rglob(_DRAFTS):
            if self.paths.human not in draft.parents:
                draft.unlink()
        self.update()

    def update(self, **changes: Any) -> None:
        with self._lock:
            self.manifest = replace(self.manifest, **changes)
            write_json(self.paths.manifest, to_plain(self.manifest))

    def update_system(self, name: str, **changes: Any) -> None:
        with self._lock:
            self.update(
                systems={**self.manifest.systems, name: replace(self.manifest.systems[name], **changes)}
            )

    def forget_conclusions(self) -> None:
        """Remove the analysis and the page, which are about to go out of date."""
        self.paths.analysis.unlink(missing_ok=True)
        self.paths.folded.unlink(missing_ok=True)
        self.paths.html.unlink(missing_ok=True)

    def write_segments(self, segments: Iterable[ScoredSegment]) -> None:
        optional = [field.name for field in fields(ScoredSegment)[2:]]
        with replacing(self.paths.segments) as stream:
            for segment in segments:
                row = {
                    name: value for name in optional if (value := getattr(segment, name)) not in (None, ())
                }
                stream.write(row_bytes({"source": segment.source, "references": segment.references, **row}))

    def recover(self, system: str, test: Sequence[Segment]) -> dict[Segment, Translation]:
        """What earlier attempts translated. Segments that failed are left out, to be tried again."""
        found = {}
        for path in (self.paths.records(system), self.paths.other_records(system)):
            if path.exists():
                drop_torn_row(path)
                with reading(path):
                    for row in read_rows(path):
                        segment = (
                            test[row["index"]] if "index" in row else Segment(row["source"], row["document"])
                        )
                        found[segment] = translation_of(row)
        return {segment: translation for segment, translation in found.items() if translation.error is None}

    def append(self, system: str, batch: Sequence[tuple[Segment, Translation]]) -> None:
        tested = [{"index": s.index, **translation_row(t)} for s, t in batch if s.index is not None]
        if tested:
            append_rows(self.paths.records(system), tested)
        # What our own systems make of other text costs nothing to make again.
        if len(tested) < len(batch) and self.manifest.systems[system].is_external:
            other = [
                {"source": s.source, "document": s.document, **translation_row(t)}
                for s, t in batch
                if s.index is None
            ]
            append_rows(self.paths.other_records(system), other)

    def write_translations(self, system: str, translations: Sequence[Translation]) -> None:
        """Put the records in order, so that the bytes do not depend on how the batches arrived."""
        with replacing(self.paths.records(system)) as stream:
            stream.writelines(
                row_bytes({"index": index, **translation_row(translation)})
                for index, translation in enumerate(translations)
            )
        lines = [one_line(translation.text) for translation in translations]
        write_text(self.paths.output(system), "\n".join(lines) + "\n")

    def write_written(self, system: str, written: Mapping[int, Written]) -> None:
        if written:
            _write_rows(self.paths.written(system), written.items())

    def write_rates(self, rates: Rates | None) -> None:
        """Without any, those that the run was given before stay."""
        if rates and rates.prices_words:
            write_json(self.paths.rates, to_plain(rates))

    def write_post_edits(self, system: str, post_edits: Mapping[int, PostEdit]) -> None:
        _write_rows(self.paths.post_edits / f"{file_name(system)}.jsonl", post_edits.items())

    def write_faults(self, metric: str, system: str, faults: Faults) -> None:
        rows = ((index, fault) for index in sorted(faults) for fault in faults[index])
        _write_rows(self.paths.faults(metric, system), rows)

    def write_measures(self, metric: str, system: str, measures: Measures) -> None:
        with np.errstate(invalid="ignore"):
            counts = measures.statistics.astype(np.uint16)
        # Most statistics are small counts, and take a quarter of the room as such.
        statistics = counts if np.array_equal(counts, measures.statistics) else measures.statistics
        with replacing(self.paths.measures(metric, system)) as stream:
            np.savez(stream, statistics=statistics, scores=measures.scores)

    def write_folded(self, folded: Folded) -> None:
        with replacing(self.paths.folded) as stream:
            np.savez(stream, **vars(folded))

    def write_traceback(self, name: str, traceback: str | None) -> None:
        if traceback:
            write_text(self.paths.traceback(name), traceback)
        else:
            self.paths.traceback(name).unlink(missing_ok=True)
