"""An import from end to end: all of its ratings are stored, or none."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.errors import HarnessError
from harness.human.criteria import Criterion
from harness.human.importing.columns.layout import find_layouts
from harness.human.importing.context import Context
from harness.human.importing.ratings.exported_rows import ExportedRows
from harness.human.importing.ratings.foreign_rows import ForeignRows
from harness.human.importing.ratings.judge_names import check_identities, name_judges
from harness.human.importing.ratings.merging import merged_ratings
from harness.human.importing.ratings.rated_output import editing_doubts
from harness.human.importing.ratings.scales import scale_doubts, settle_criteria, without_bad_rows
from harness.human.importing.ratings.score_cells import Reading, fault_lines
from harness.human.importing.tables.files import read_tables
from harness.human.judgements import Judgements, Study
from harness.human.key import sent_rows
from harness.human.requests import ImportRequest
from harness.human.store import Change, Store
from harness.phrases import counted
from harness.store.run import Run


@dataclass(frozen=True)
class Import:
    change: Change
    readings: Sequence[Reading]
    criteria: Mapping[str, Criterion]
    skipped: list[str]
    warnings: list[str]


def import_sheets(run: Run, paths: Sequence[Path], request: ImportRequest, *, dry_run: bool) -> Import:
    store = Store(run)
    context = Context(run, store.read(), request)
    readings = name_judges(list(_read(paths, context)), context)
    criteria = settle_criteria(readings, context)
    doubts = [doubt for reading in readings for doubt in scale_doubts(reading, criteria, context)]
    doubts += editing_doubts(readings)
    readings = [without_bad_rows(reading, criteria, context) for reading in readings]
    _refuse_unless_sound(readings, doubts, skip_bad_rows=request.skip_bad_rows)
    ratings = merged_ratings(readings, criteria, context)
    check_identities(ratings, context)

    rated = {key.system for key in ratings}
    study = Study(
        criteria,
        {name: place for name, place in context.outputs.references.items() if name in rated},
        tuple(sample for reading in readings for sample in reading.samples),
        whole_test_set=request.sample == "all",
    )
    description = "import " + ", ".join(dict.fromkeys(reading.origin.path.name for reading in readings))
    change = store.change(description, lambda now: now.joined(Judgements(study, ratings)), dry_run=dry_run)
    return Import(change, readings, criteria, fault_lines(readings), context.warnings)


def _read(paths: Sequence[Path], context: Context) -> Iterator[Reading]:
    files, sent = read_tables(paths, context), sent_rows(context.run)
    layouts = find_layouts(files.values(), context)
    for path, tables in files.items():
        readings = []
        for table in tables:
            if table.id_column is not None:
                readings.append(ExportedRows(table, table.id_column, sent, context).read())
            elif table in layouts:
                readings.append(ForeignRows(layouts[table], context).read())
            else:
                readings.append(Reading(table, {"not read": "no ratings found"}))
        if tables and not any(reading.cells or reading.faults for reading in readings):
            context.warn(f"{path} has no scores filled in")
        yield from readings


def _refuse_unless_sound(readings: Sequence[Reading], doubts: Sequence[str], *, skip_bad_rows: bool) -> None:
    """Bad rows can be skipped if there are good ones. Doubts cannot."""
    bad_rows = sum(len({fault.row for fault in reading.faults}) for reading in readings)
    can_skip = not doubts and any(reading.cells for reading in readings)
    if doubts or (bad_rows and not (skip_bad_rows and can_skip)):
        cause = "; ".join(doubts) or f"{counted(bad_rows, 'row')} cannot be read"
        remedy = " Correct them, or leave them out with --skip-bad-rows." if can_skip else ""
        raise HarnessError("\n  ".join([f"{cause}. Nothing was imported.{remedy}", *fault_lines(readings)]))
