"""An import from end to end: all of its ratings are stored, or none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import HarnessError
from harness.formats.headings import squashed
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.tables import Table, read_sheets
from harness.human.importing.context import Context
from harness.human.importing.exported import is_instructions, read_exported
from harness.human.importing.judges import check_identities, name_judges
from harness.human.importing.layout import Layout, NoRatingsError, NoScoresError, find_layout, settled
from harness.human.importing.ratings import merged_ratings
from harness.human.importing.readings import EDITED, Reading, fault_lines
from harness.human.importing.rows import RowReader
from harness.human.importing.scales import check_directions, check_scores, scale_doubts, settle_criteria
from harness.human.importing.tables import tables_on
from harness.human.importing.words import SUMMARIES, word_set
from harness.human.requests import ImportRequest
from harness.phrases import counted
from harness.store.criteria import Criterion, folded_name, name_key
from harness.store.judgements import ImportedFile, JudgementChange, Judgements, JudgementStore, Study
from harness.store.run import Run

_STRICT_READERS = (read_exported,)
"""Each knows its own kind of sheet for sure, and gives no `Reading` for any other."""
_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"})
_ASIDE_SHEETS = SUMMARIES | word_set("example examples practice beispiel exemple ejemplo")
_MOST_COLUMNS = 2000
_FEW_EDITED = 10
_FEW_EDITED_SHARE = 0.2
"""Up to either, rows with an edited translation can be skipped without much harm to the sample."""


@dataclass(frozen=True)
class Import:
    change: JudgementChange
    readings: Sequence[Reading]
    criteria: Mapping[str, Criterion]
    skipped: list[str]
    warnings: list[str]


def import_sheets(run: Run, paths: Sequence[Path], request: ImportRequest, *, dry_run: bool) -> Import:
    store = JudgementStore(run)
    context = Context(run, store.read(), request)
    with gathering_remarks() as warnings:
        readings = _read(paths, context)
        name_judges(readings, context)
        criteria = settle_criteria(readings, context)
        doubts = [doubt for reading in readings for doubt in scale_doubts(reading, criteria, context)]
        for reading in readings:
            check_scores(reading, criteria, context)
        _refuse_unless_sound(readings, doubts, skip_bad_rows=request.skip_bad_rows)
        ratings = merged_ratings(readings, criteria, context)
        check_directions(readings, criteria, context)
        check_identities(readings, ratings, context)

    rated, skipped = {key.system for key in ratings}, fault_lines(readings)
    study = Study(
        criteria,
        {name: place for name, place in context.outputs.references.items() if name in rated},
        tuple(sample for reading in readings for sample in reading.samples),
        whole_test_set=request.sample == "all",
    )
    files = list(_imported_files(readings, warnings, request))
    description = "import " + ", ".join(dict.fromkeys(reading.path.name for reading in readings))
    given = Judgements(study, ratings)
    change = store.change(description, lambda now: now.after_import(given, files), dry_run=dry_run)
    return Import(change, readings, criteria, skipped, warnings)


def _read(paths: Sequence[Path], context: Context) -> list[Reading]:
    files = [list(_parts_of(path, context)) for path in dict.fromkeys(_spreadsheets(paths))]
    tables = [part if isinstance(part, Table) else part.table for parts in files for part in parts]
    for role, heading in context.column_flags:
        if not any(table.find(heading) for table in tables):
            known = ", ".join(dict.fromkeys(text for table in tables for text in table.headings if text))
            raise HarnessError(f"--column {role}={heading}: no sheet has that column; there are {known}")
    found = [part for parts in files for part in _with_layouts(parts, context)]
    layouts = [part for part in found if isinstance(part, Layout)]
    readings = [RowReader(settled(p, layouts)).read() if isinstance(p, Layout) else p for p in found]
    filled = {reading.path for reading in readings if reading.cells or reading.faults}
    for reading in (reading for reading in readings if reading.path not in filled):
        remark(f"{reading.table.sheet.file} has no scores filled in")
    return readings


def _spreadsheets(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder stands for its spreadsheets. The lock file of an open workbook is none."""
    for path in paths:
        if path.is_dir():
            found = [file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES]
            if not found:
                raise HarnessError(f"{path} holds no spreadsheets; name the files")
            yield from sorted(file for file in found if not file.name.startswith((".", "~$")))
        elif len(paths) == 1 or not path.name.startswith("~$"):
            yield path


def _parts_of(path: Path, context: Context) -> Iterator[Reading | Table]:
    """What a strict reader makes of each sheet, or else its tables."""
    sheets, wanted = read_sheets(path, context.request.encoding), set(map(folded_name, context.request.sheet))
    if wanted and any(names := [sheet.name for sheet in sheets]):
        if absent := wanted - set(map(folded_name, names)):
            raise HarnessError(f"{path} has no sheet {min(absent)}; it has {', '.join(names)}")
        sheets = [sheet for sheet in sheets if folded_name(sheet.name) in wanted]
    contents = [(sheet, rows) for sheet in sheets if (rows := sheet.filled_rows())]
    if not contents:
        raise HarnessError(f"{path} is empty")
    if any(len(cells) > _MOST_COLUMNS for _, rows in contents for _, cells in rows):
        raise HarnessError(f"{path} has more than {_MOST_COLUMNS:,} columns, the limit")
    strict = [[one for read in _STRICT_READERS for one in read(*content, context)] for content in contents]
    for (sheet, rows), readings in zip(contents, strict, strict=True):
        reasons = {
            "has no ids": any(strict),
            "seems to hold examples or averages": len(sheets) > 1 and squashed(sheet.name) in _ASIDE_SHEETS,
            "is hidden": sheet.hidden,
        }
        if readings or is_instructions(rows):
            yield from readings
        elif not wanted and any(reasons.values()):
            remark(f"{sheet} {next(filter(reasons.get, reasons))} and was not read; --sheet NAME reads it")
        else:
            yield from tables_on(sheet, rows, context)


def _with_layouts(parts: Sequence[Reading | Table], context: Context) -> Iterator[Reading | Layout]:
    faults = []
    for part in parts:
        if isinstance(part, Reading):
            yield part
            continue
        try:
            yield find_layout(part, context)
        except NoRatingsError as fault:
            faults.append(fault)
            if isinstance(fault, NoScoresError):
                remark(f"{fault}. This sheet was not read")
            yield Reading(part, {"not read": "no ratings found"}, unread=list(part.columns))
    if faults and len(faults) == len(parts):
        raise faults[0]


def _refuse_unless_sound(readings: Sequence[Reading], doubts: list[str], *, skip_bad_rows: bool) -> None:
    """Bad rows can be skipped if there are good ones. Doubts cannot."""
    bad_rows = sum(len({fault.row for fault in reading.faults}) for reading in readings)
    rows = bad_rows + sum(len({cell.row for cell in reading.cells}) for reading in readings)
    edited = sum(len({f.row for f in reading.faults if f.cause.endswith(EDITED)}) for reading in readings)
    # Judges edit the translations that they find poor, so the rows that are left would flatter every system.
    if edited > max(_FEW_EDITED, _FEW_EDITED_SHARE * rows):
        doubts.append(
            f"{edited:,} of {rows:,} rated rows show a translation that is not this run's output, and skipping so "
            "many would bias the result. If the judges post-edited them, paste the outputs back as they were "
            "judged, or name the systems in the sheet and add --column ignore=HEADER for the edited text. If "
            "they are other systems' outputs, import into a run that has those"
        )
    can_skip = not doubts and rows > bad_rows
    if doubts or (bad_rows and not (skip_bad_rows and can_skip)):
        cause = "; ".join(doubts) or f"{counted(bad_rows, 'row')} cannot be read"
        remedy = " Correct them, or leave them out with --skip-bad-rows." if can_skip else ""
        raise HarnessError("\n  ".join([f"{cause}. Nothing was imported.{remedy}", *fault_lines(readings)]))


def _imported_files(
    readings: Sequence[Reading], warnings: Sequence[str], request: ImportRequest
) -> Iterator[ImportedFile]:
    """Each file with the warnings that name it, or that name none, and with what was left out of it."""
    names = {reading.path: str(reading.table.sheet.file) for reading in readings}
    for path, name in names.items():
        own = [reading for reading in readings if reading.path == path]
        lines = [
            text for text in warnings if text.startswith(name) or not text.startswith((*names.values(),))
        ]
        lines += [f"skipped {line}" for line in fault_lines(own)]
        lines += [f"{one.table.sheet}: left out {one.omissions}" for one in own if one.omissions]
        judges = {name_key(judge) for judge in {cell.judge for reading in own for cell in reading.cells}}
        yield ImportedFile(str(path), request.sheet, tuple(sorted(judges)), tuple(lines))
