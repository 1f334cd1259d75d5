"""A system's translations as columns, which for many segments is far leaner than a record each."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from harness.store.files import reading
from harness.store.rows import read_rows
from harness.store.run import Run


@dataclass(frozen=True)
class Translations:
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
