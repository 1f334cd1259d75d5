"""An import from end to end: all of its ratings are stored, or none."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.errors import HarnessError
from harness.formats.headings import squashed
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.tables import SheetTable, read_sheets
from harness.human.importing.columns import NoRatingsError, NoScoresError, SheetColumn, error_rows, names
from harness.human.importing.context import Context
from harness.human.importing.errors import AppraiseReading, MqmReading
from harness.human.importing.exported import (
    PageReading,
    exported_tables,
    is_instructions,
    is_saved_by_page,
    saved_table,
    sheet_reader,
)
from harness.human.importing.judges import check_identities, name_judges
from harness.human.importing.labels import SUMMARIES, has_errors, keys_of, word_set
from harness.human.importing.preferences import RankingReading, WinnerReading
from harness.human.importing.reading import RatingCell, Reading, fault_lines
from harness.human.importing.rows import EDITED, TableReading
from harness.human.importing.scales import check_directions, check_scores, scale_doubts, settle_criteria
from harness.human.importing.tables import annotated_kind, tables_on
from harness.human.request import ImportRequest
from harness.store.criteria import Criterion, folded_name, name_key
from harness.store.judgements import (
    ImportedFile,
    JudgementChange,
    Judgements,
    JudgementStore,
    Rating,
    RatingKey,
    Ratings,
    Study,
    ordered,
)
from harness.store.run import Run
from harness.text import counted, nfc

_SUFFIXES = frozenset({".xlsx", ".xlsm", ".xls", ".ods", ".csv", ".tsv"})
_ASIDE_SHEETS = SUMMARIES | word_set("example examples practice beispiel exemple ejemplo")
_READERS: dict[str | None, type[Reading]] = {
    "appraise": AppraiseReading,
    "errors": MqmReading,
    "winners": WinnerReading,
    "rankings": RankingReading,
    None: TableReading,
}
_MOST_COLUMNS = 2000
_FEW_EDITED = 10
_FEW_EDITED_SHARE = 0.2
"""Up to either, rows with an edited translation can be skipped without much harm to the sample."""
_FEW_REPEATS = 2
_FEW_REPEATS_SHARE = 0.1
"""Up to either, items that a judge plainly rated again are taken for second thoughts."""
_MOST_LISTED = 20

type _Given = tuple[Reading, RatingCell]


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
            check_scores(reading, criteria)
        _refuse_unless_sound(readings, doubts, skip_bad_rows=request.skip_bad_rows)
        ratings = _merged_ratings(readings, criteria, context)
        check_directions(readings, criteria, context)
        check_identities(readings, ratings, context)
        ratings = {**ratings, **_merged_answers(readings, criteria, context)}

    rated, skipped = Judgements(ratings=ratings).systems, fault_lines(readings)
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
    files = [list(_tables_in(path, context)) for path in dict.fromkeys(_spreadsheets(paths))]
    tables = [table for found in files for _, table in found]
    for role, heading in context.column_flags:
        if not any(table.find(heading) for table in tables):
            known = ", ".join(dict.fromkeys(text for table in tables for text in table.headings if text))
            raise HarnessError(f"--column {role}={heading}: no sheet has that column; there are {known}")
    readings = [*_readings(found, context) for found in files]
    for reading in readings:
        reading.read(readings)
    filled = {reading.path for reading in readings if reading.judges or reading.faults}
    for reading in (reading for reading in readings if reading.path not in filled):
        remark(f"{reading.table.sheet.file} has no scores filled in")
    return readings


def _spreadsheets(paths: Sequence[Path]) -> Iterator[Path]:
    """A folder stands for its spreadsheets. The lock file of an open workbook is none."""
    for path in paths:
        if path.is_dir():
            found = [
                file for file in path.iterdir() if file.suffix.lower() in _SUFFIXES or is_saved_by_page(file)
            ]
            if not found:
                raise HarnessError(
                    f"{path} holds no spreadsheets, nor files saved by judges' pages; name the files"
                )
            yield from sorted(file for file in found if not file.name.startswith((".", "~$")))
        elif len(paths) == 1 or not path.name.startswith("~$"):
            yield path


def _tables_in(path: Path, context: Context) -> Iterator[tuple[type[Reading], SheetTable]]:
    """Each with the class that reads it."""
    if path.suffix.lower() in (".json", ".html", ".htm"):
        yield PageReading, saved_table(path)
        return
    sheets, wanted = read_sheets(path, context.request.encoding), set(map(folded_name, context.request.sheet))
    if wanted and any(known := [sheet.name for sheet in sheets]):
        if absent := wanted - set(map(folded_name, known)):
            raise HarnessError(f"{path} has no sheet {min(absent)}; it has {', '.join(known)}")
        sheets = [sheet for sheet in sheets if folded_name(sheet.name) in wanted]
    contents = [(sheet, rows) for sheet in sheets if (rows := sheet.filled_rows())]
    if not contents:
        raise HarnessError(f"{path} is empty")
    if any(len(cells) > _MOST_COLUMNS for _, rows in contents for _, cells in rows):
        raise HarnessError(f"{path} has more than {_MOST_COLUMNS:,} columns, the limit")
    exported = [list(exported_tables(sheet, rows)) for sheet, rows in contents]
    for (sheet, rows), ours in zip(contents, exported, strict=True):
        reasons = {
            "has no ids": any(exported),
            "seems to hold examples or averages": len(sheets) > 1 and squashed(sheet.name) in _ASIDE_SHEETS,
            "is hidden": sheet.hidden,
        }
        if ours or is_instructions(rows):
            yield from ((sheet_reader(table, context), table) for table in ours)
        elif not wanted and any(reasons.values()):
            remark(f"{sheet} {next(filter(reasons.get, reasons))} and was not read; --sheet NAME reads it")
        else:
            yield from (
                (_READERS[annotated_kind(table, context)], table) for table in tables_on(sheet, rows, context)
            )


def _readings(tables: Sequence[tuple[type[Reading], SheetTable]], context: Context) -> Iterator[Reading]:
    """Of one file, in which some table must hold ratings."""
    faults = []
    for kind, table in tables:
        try:
            reading = kind(table, context)
        except NoRatingsError as fault:
            faults.append(fault)
            if isinstance(fault, NoScoresError):
                remark(f"{fault}. This sheet was not read")
            reading = Reading(table, context)
            reading.understood["not read"] = "no ratings found"
            reading.unread = [SheetColumn(table, index, context) for index in table.columns]
        yield reading
    if faults and len(faults) == len(tables):
        raise faults[0]


def _refuse_unless_sound(readings: Sequence[Reading], doubts: list[str], *, skip_bad_rows: bool) -> None:
    """Bad rows can be skipped if there are good ones. Doubts cannot."""
    bad_rows = sum(len({fault.row for fault in reading.faults}) for reading in readings)
    rows = bad_rows + sum(len({one[0] for one in (*reading.cells, *reading.answers)}) for reading in readings)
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
    files = {reading.path: str(reading.table.sheet.file) for reading in readings}
    for path, name in files.items():
        own = [reading for reading in readings if reading.path == path]
        lines = [
            text for text in warnings if text.startswith(name) or not text.startswith((*files.values(),))
        ]
        lines += [f"skipped {line}" for line in fault_lines(own)]
        lines += [f"{one.table.sheet}: left out {one.omissions}" for one in own if one.omissions]
        judges = {name_key(judge) for reading in own for judge in reading.judges}
        yield ImportedFile(str(path), request.sheet, tuple(sorted(judges)), tuple(lines))


def _merged_ratings(
    readings: Sequence[Reading], criteria: Mapping[str, Criterion], context: Context
) -> Ratings:
    ratings: dict[RatingKey, Rating] = {}
    givers: dict[RatingKey, _Given] = {}
    repeats: dict[tuple[_Given, _Given], bool] = {}
    judges = _spellings((cell.judge for reading in readings for cell in reading.cells), context)
    # A reference keeps the name under which it was first rated, whatever later sheets call it.
    places = context.outputs.references
    references = {place: name for name, place in context.stored.study.references.items()}
    for reading in readings:
        for cell in reading.cells:
            score = context.scores.score(cell.text, criteria[cell.criterion])
            for name in cell.systems:
                system = references.setdefault(places[name], name) if name in places else name
                key = RatingKey(judges[cell.judge], cell.criterion, cell.segment, system, cell.control)
                if key in ratings:
                    repeats[givers[key], (reading, cell)] = ratings[key].score == score
                givers[key] = reading, cell
                text, comment = context.outputs.digest_of(key), reading.comments.get(cell.row, "")
                ratings[key] = Rating(score, text, cell.shared, comment=comment)
    lines, telling, are_plain = _conflicts(repeats, criteria)
    is_slip = are_plain and len(lines) <= max(_FEW_REPEATS, _FEW_REPEATS_SHARE * len(ratings))
    shown = lines[:_MOST_LISTED]
    if not is_slip and not context.request.keep_last:
        hint = f"the rows differ in {', '.join(sorted(telling))}; " if telling else ""
        opening = (
            f"{counted(len(lines), 'rating')} would replace others in the same import, so nothing was imported. "
            "If they are by different judges or for different criteria, add --column judge=HEADER or --column "
            f"criterion=HEADER ({hint}@sheet, @file and @folder stand for those names). If they are of different "
            "systems, add --system NAME=SYSTEM. If they count errors, give each output one row with their sum. "
            "If they are corrections, add --keep-last."
        )
        raise HarnessError("\n  ".join([opening, *shown]))
    for line in shown:
        remark(f"{line}; the later one counts")
    return ratings


def _merged_answers(
    readings: Sequence[Reading], criteria: Mapping[str, Criterion], context: Context
) -> Ratings:
    ratings: dict[RatingKey, Rating] = {}
    givers: dict[RatingKey, tuple[Reading, int]] = {}
    judges = _spellings((answer.key.judge for reading in readings for answer in reading.answers), context)
    for reading in readings:
        for row, key, score, spans, seconds, export, shared in reading.answers:
            criterion = criteria[key.criterion]
            score = criterion.penalty(spans) if criterion.protocol == "mqm" else float(score)
            key, score = ordered(RatingKey(judges[key.judge], *key[1:]), score)
            if earlier := ratings.get(key):
                reading.left_out["earlier judgements of an item that was judged again"] += 1
                if (earlier.score, earlier.spans) != (score, spans) and not context.request.keep_last:
                    raise HarnessError(
                        f"{reading.table.sheet}, row {row}: {key.judge} judged this item otherwise in "
                        f"{givers[key][0].table.sheet}, row {givers[key][1]}, so nothing was imported. If these "
                        "are two judges, name each; if the later is a correction, add --keep-last"
                    )
            givers[key] = reading, row
            text, comment = context.outputs.digest_of(key), reading.comments.get(row, "")
            ratings[key] = Rating(score, text, shared, spans, seconds, export, comment)
    return ratings


def _spellings(names: Iterable[str], context: Context) -> dict[str, str]:
    """`ANNA` in one row is the `Anna` of the store, or else of most other rows."""
    counts = Counter(names)
    usual = {name_key(name): nfc(name).strip() for name, _ in reversed(counts.most_common())}
    return {name: context.stored.judges.get(name_key(name)) or usual[name_key(name)] for name in counts}


def _conflicts(
    repeats: Mapping[tuple[_Given, _Given], bool], criteria: Mapping[str, Criterion]
) -> tuple[list[str], set[str], bool]:
    """A line for each, the columns that may tell their rows apart, and whether all look like second thoughts."""
    lines, telling, are_plain = [], set[str](), True
    rows_of = cache(lambda table: dict(table.rows))
    for ((earlier, was), (reading, cell)), is_equal in repeats.items():
        table, criterion = reading.table, criteria[cell.criterion]
        if reading is earlier:
            one, other = rows_of(table)[was.row], rows_of(table)[cell.row]
            unread = [column for column in reading.unread if not column.is_comment]
            differing = [column for column in unread if one[column.index] != other[column.index]]
            # Counts of errors in several rows may be meant to add up, even if they are equal.
            may_add_up = was.row != cell.row and (criterion.lower_is_better or has_errors(criterion.name))
            keys = keys_of(names(unread if may_add_up else differing))
            if keys & {"severity", "error"} or (may_add_up and "category" in keys):
                raise error_rows(table)
            is_plain = not differing and not may_add_up and (cell.shared or was.row != cell.row)
            is_harmless = is_equal and (is_plain or (cell.shared and not may_add_up))
            telling.update(column.name for column in differing)
        else:
            is_plain, is_harmless = "judge" not in {*earlier.clues, *reading.clues}, is_equal
        reading.left_out["earlier scores of an output that was rated again"] += 1
        if not is_harmless:
            are_plain &= is_plain
            place = f"row {was.row}" if earlier is reading else f"{earlier.table.sheet}, row {was.row}"
            lines.append(
                f"{table.sheet}, row {cell.row}: {cell.judge} gives {cell.text} for {cell.criterion}, "
                f"but gave the same output {was.text} in {place}"
            )
    return lines, telling, are_plain
