"""`human export` and `human import`. Each returns what its command prints with `--format json`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from harness.collector import collecting_rarely
from harness.human.exporting import export
from harness.human.importing.importer import import_sheets
from harness.human.reporting.receipts import export_receipt, import_receipt
from harness.human.requests import ExportRequest, ImportRequest
from harness.plugins.flags import build_request
from harness.report.publish import publish_ratings
from harness.store.run import Run


@collecting_rarely()
def export_sheets(run: str | Path, *, as_csv: bool = False, **flags: Any) -> dict[str, Any]:
    """Write blind, shuffled sheets for each of `judges`."""
    request = build_request(ExportRequest, "export_sheets", flags)
    return export_receipt(export.export_sheets(Run.find_finished(run), request, as_csv=as_csv)).data


@collecting_rarely()
def import_ratings(
    run: str | Path, files: Sequence[str | Path] | Path, *, dry_run: bool = False, **flags: Any
) -> dict[str, Any]:
    """Read ratings from our sheets or anyone's: all of them, or none."""
    request, stored = build_request(ImportRequest, "import_ratings", flags), Run.find_finished(run)
    paths = [Path(file) for file in ([files] if isinstance(files, str | Path) else files)]
    done = import_sheets(stored, paths, request, dry_run=dry_run)
    publish_ratings(stored, done.change)
    return import_receipt(done).data
