"""`harness human`: sheets out to judges, and their ratings back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from harness.cli.common import Format, RunName, console, group, grouped, print_json, warn
from harness.human.requests import ExportRequest, ImportRequest

if TYPE_CHECKING:
    from harness.human.reporting.receipts import Receipt
    from harness.store.judgements import JudgementChange
    from harness.store.run import Run

app = group("Send blind sheets to human judges, and bring their ratings into the report.")

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")]


def _open(name: str) -> Run:
    from harness.report.publish import mend_page
    from harness.store.run import Run

    run = Run.find_finished(name)
    mend_page(run)
    return run


def _show(receipt: Receipt, format: str) -> None:
    from harness.report.terminal import print_blocks

    if format == "json":
        print_json(receipt.data)
    else:
        print_blocks(console(), receipt.blocks)


def _show_change(run: Run, change: JudgementChange, receipt: Receipt, format: str) -> None:
    from harness.report.publish import publish_ratings

    try:
        _show(receipt, format)
    finally:
        # Also if the receipt went into a closed pipe.
        publish_ratings(run, change)


@app.command("export")
@grouped
def export_command(
    name: RunName,
    request: ExportRequest,
    kind: Annotated[Literal["xlsx", "csv"], typer.Option("--as", help="The kind of file.")] = "xlsx",
    format: Format = "terminal",
) -> None:
    """Write blind, shuffled sheets for each judge."""
    from harness.human.exporting.export import export_sheets
    from harness.human.reporting.receipts import export_receipt

    _show(export_receipt(export_sheets(_open(name), request, as_csv=kind == "csv")), format)


@app.command("import")
@grouped
def import_command(
    name: RunName,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="XLSX, XLS, ODS or CSV files, or a folder of them."),
    ],
    request: ImportRequest,
    dry_run: DryRun = False,
    format: Format = "terminal",
) -> None:
    """Read ratings from our sheets or anyone's: all of them, or none."""
    from harness.human.importing.importer import import_sheets
    from harness.human.reporting.receipts import import_receipt

    run = _open(name)
    done = import_sheets(run, files, request, dry_run=dry_run)
    for message in [*done.warnings, *(f"skipped {line}" for line in done.skipped)]:
        warn(message)
    _show_change(run, done.change, import_receipt(done), format)


@app.command("status")
def status_command(name: RunName, format: Format = "terminal") -> None:
    """Show which sheets have come back, and every change to the ratings."""
    from harness.human.reporting.receipts import status_receipt

    _show(status_receipt(_open(name)), format)


@app.command("restore")
def restore_command(
    name: RunName,
    revision: Annotated[
        int | None, typer.Argument(help="Its number in 'harness human status'. Default: the last.")
    ] = None,
    dry_run: DryRun = False,
    format: Format = "terminal",
) -> None:
    """Undo one import or other change, bringing back the ratings that it replaced."""
    from harness.human.editing import restore
    from harness.human.reporting.receipts import change_receipt

    run = _open(name)
    change = restore(run, revision, dry_run=dry_run)
    _show_change(run, change, change_receipt(change), format)


@app.command("remove")
def remove_command(
    name: RunName,
    judge: Annotated[
        list[str] | None, typer.Option(help="Whose ratings. Repeatable.", metavar="NAME")
    ] = None,
    criterion: Annotated[
        list[str] | None, typer.Option(help="Which ratings. Repeatable.", metavar="NAME")
    ] = None,
    dry_run: DryRun = False,
    format: Format = "terminal",
) -> None:
    """Take a judge or a criterion out of the results. It can be restored."""
    from harness.human.editing import remove
    from harness.human.reporting.receipts import change_receipt

    run = _open(name)
    change = remove(run, judge or (), criterion or (), dry_run=dry_run)
    _show_change(run, change, change_receipt(change), format)


@app.command("carry")
def carry_command(
    earlier: Annotated[str, typer.Argument(metavar="FROM", help="The run that has the ratings.")],
    later: Annotated[str, typer.Argument(metavar="TO", help="The run to carry them to, or 'latest'.")],
    system: Annotated[
        list[str] | None, typer.Option(help="A system that was renamed. Repeatable.", metavar="OLD=NEW")
    ] = None,
    dry_run: DryRun = False,
    format: Format = "terminal",
) -> None:
    """Copy ratings to another run, wherever the output that was judged is unchanged."""
    from harness.human.carrying import carry
    from harness.human.reporting.receipts import carry_receipt

    run = _open(later)
    carried = carry(_open(earlier), run, system or (), dry_run=dry_run)
    _show_change(run, carried.change, carry_receipt(carried), format)
