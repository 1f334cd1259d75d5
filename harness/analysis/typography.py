"""How much of a difference between systems is only the shape of apostrophes, quotes and spaces.

A system trained on the corpus copies its typography, and an outside engine does not.
"""

import re
from collections.abc import Iterable, Sequence

from harness import defaults
from harness.store.manifest import Manifest

_FOLDS = {"'": "’‘‚‛ʼ", '"': "“”„‟«»‹›", " ": "\u00a0\u2007\u2009\u202f"}
_TABLE = {ord(shape): plain for plain, shapes in _FOLDS.items() for shape in shapes}
_SHAPES = re.compile(f"[{''.join(_FOLDS.values())}]")


def fold(text: str) -> str:
    return text.translate(_TABLE)


def metric_to_fold(manifest: Manifest) -> str | None:
    """The primary one if it compares surface forms, or else another that does."""
    working = {name: entry.kind for name, entry in manifest.metrics.items() if entry.status == "ok"}
    names = (manifest.primary_metric, *defaults.SURFACE_METRICS, *working)
    return next((name for name in names if working.get(name) in defaults.SURFACE_METRICS), None)


def unlike_in_typography(references: Iterable[Sequence[str]], outputs: Iterable[Sequence[str]]) -> list[int]:
    """The segments whose references and outputs do not all use the same shapes. `outputs` are by system."""
    return [
        index
        for index, (own, *texts) in enumerate(zip(references, *outputs, strict=True))
        if _SHAPES.search("".join(every := (*own, *texts)))
        and len({frozenset(_SHAPES.findall(text)) for text in every}) > 1
    ]
