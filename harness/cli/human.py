"""`harness human`: sheets out to judges, and their ratings back."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from harness.cli.common import Format, RunName, group, grouped, print_blocks, print_json, warn
from harness.human.request import ExportRequest, ImportRequest
lazy from harness.commands import judging

app = group("Send blind sheets to human judges, and bring their ratings into the report.")

DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and store nothing.")]


def _show(summary: judging.StudySummary, format: str) -> None:
    if format == "json":
        print_json(summary)
    else:
        print_blocks(summary.blocks)


@app.command("export")
@grouped
def export_command(
    name: RunName,
    request: ExportRequest,
    kind: Annotated[
        Literal["xlsx", "csv", "html"],
        typer.Option("--as", help="A workbook, CSV files, or a page that opens offline."),
    ] = "xlsx",
    dry_run: Annotated[
        bool,
        typer.Option("--dry-run", help="Say how much work it is and what it can detect, and write nothing."),
    ] = False,
    format: Format = "terminal",
) -> None:
    """Write blind, shuffled sheets for each judge."""
    _show(judging.export_sheets(name, kind=kind, dry_run=dry_run, **vars(request)), format)


@app.command("import")
@grouped
def import_command(
    name: RunName,
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help="Spreadsheets or the files that judges' pages saved, or a folder."
        ),
    ],
    request: ImportRequest,
    dry_run: DryRun = False,
    format: Format = "terminal",
) -> None:
    """Read ratings from our sheets or anyone's: all of them, or none."""
    done = judging.import_ratings(name, files, dry_run=dry_run, **vars(request))
    for message in [*done["warnings"], *(f"skipped {line}" for line in done["skipped"])]:
        warn(message)
    _show(done, format)


@app.command("status")
def status_command(name: RunName, format: Format = "terminal") -> None:
    """Show which sheets have come back, and every change to the ratings."""
    _show(judging.study_status(name), format)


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
    _show(judging.restore_ratings(name, revision, dry_run=dry_run), format)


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
    _show(judging.remove_ratings(name, judge=judge, criterion=criterion, dry_run=dry_run), format)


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
    _show(judging.carry_ratings(earlier, later, system=system, dry_run=dry_run), format)
