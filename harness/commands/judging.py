"""The `human` commands. Each returns what its command prints with `--format json`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.collector import collecting_rarely
from harness.human.request import ExportRequest, ImportRequest
from harness.plugins.request import build_request
lazy from harness.human import editing, summaries
lazy from harness.human.exporting import export
lazy from harness.human.importing.importer import import_sheets
lazy from harness.human.summaries import StudySummary as StudySummary
lazy from harness.human.transfer_ratings import transfer_ratings
lazy from harness.report.publish import mend_page, publish_ratings
lazy from harness.store.run import Run

type Several[Value] = Value | Sequence[Value] | None
"""The value of a repeatable flag."""


@collecting_rarely()
def export_sheets(
    run: str | Path, *, kind: str = "xlsx", as_csv: bool = False, dry_run: bool = False, **flags: Any
) -> StudySummary:
    """Write blind, shuffled sheets for each of `judges`. `kind` is the flag `--as`."""
    request = build_request(ExportRequest, "export_sheets", flags)
    return summaries.export_summary(
        export.export_sheets(_open(run), request, "csv" if as_csv else kind, dry_run=dry_run)
    )


@collecting_rarely()
def import_ratings(
    run: str | Path, files: Several[str | Path], *, dry_run: bool = False, **flags: Any
) -> StudySummary:
    """Read ratings from our sheets or anyone's: all of them, or none."""
    request, stored = build_request(ImportRequest, "import_ratings", flags), _open(run)
    done = import_sheets(stored, list(map(Path, _each(files))), request, dry_run=dry_run)
    publish_ratings(stored, done.change)
    summary = summaries.import_summary(done)
    return summary if dry_run else summaries.with_open_pairs(summary, stored)


@collecting_rarely()
def study_status(run: str | Path) -> StudySummary:
    """Which sheets have come back, and every change to the ratings."""
    return summaries.with_open_pairs(summaries.status_summary(stored := _open(run)), stored)


@collecting_rarely()
def restore_ratings(run: str | Path, revision: int | None = None, *, dry_run: bool = False) -> StudySummary:
    """Undo one import or other change, by default the last."""
    change = editing.restore(stored := _open(run), revision, dry_run=dry_run)
    publish_ratings(stored, change)
    return summaries.change_summary(change)


@collecting_rarely()
def remove_ratings(
    run: str | Path, *, judge: Several[str] = None, criterion: Several[str] = None, dry_run: bool = False
) -> StudySummary:
    """Take judges or criteria out of the results."""
    change = editing.remove(stored := _open(run), _each(judge), _each(criterion), dry_run=dry_run)
    publish_ratings(stored, change)
    return summaries.change_summary(change)


@collecting_rarely()
def carry_ratings(
    earlier: str | Path, later: str | Path, *, system: Several[str] = None, dry_run: bool = False
) -> StudySummary:
    """Copy ratings to another run, wherever the output is unchanged. `system` is `OLD=NEW` for one that was renamed."""
    stored = _open(later)
    change, left_behind = transfer_ratings(_open(earlier), stored, _each(system), dry_run=dry_run)
    publish_ratings(stored, change)
    return summaries.transfer_summary(change, left_behind)


def _open(name: str | Path) -> Run:
    run = Run.find_finished(name)
    mend_page(run)
    return run


def _each(given: Several[str | Path]) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else list(map(str, given or ()))
