"""The statistics are computed when the ratings change, and kept, so that a report need not repeat them."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from harness.digests import KnownFile, digest
from harness.human.statistics.summary import Summary, summarise
from harness.store.files import write_text
from harness.store.judgements import JudgementChange, JudgementStore
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run

_METHODS = 3
"""Raise this whenever a statistic changes, so that kept summaries are computed again."""
_FILE = "summary.json"


@dataclass(frozen=True)
class _Kept:
    fingerprint: str
    summary: Summary


def _fingerprint(run: Run) -> str:
    paths = [run.paths.manifest, *sorted(JudgementStore(run).folder.glob("*.json"))]
    return digest([_METHODS, *(KnownFile.at(path).digest for path in paths)])


def refresh_results(run: Run, change: JudgementChange, redraw: Callable[[Run], None]) -> None:
    """If the change stored anything, keep the new statistics and have the page drawn again."""
    if not change.saved or change.is_empty:
        return
    store = JudgementStore(run)
    # Of two commands at once, the one that draws the page last must see the ratings of both.
    with store.locked():
        kept = _Kept(_fingerprint(run), summarise(run, store.read()))
        # Windows does not replace a file that a report is reading; the next report then computes its own.
        with suppress(PermissionError):
            write_text(run.paths.human / _FILE, json.dumps(to_plain(kept)) + "\n")
        redraw(run)


def load_summary(run: Run) -> Summary:
    """The kept one if it is of this run and these ratings. Nothing is lost if it is missing or damaged."""
    with suppress(OSError, ValueError, TypeError):
        kept = from_plain(_Kept, json.loads((run.paths.human / _FILE).read_bytes()))
        if kept.fingerprint == _fingerprint(run):
            return kept.summary
    return summarise(run, JudgementStore(run).read())
