"""From the score cells of all tables to one rating for each judge, item and criterion."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from harness.errors import HarnessError
from harness.formats.remarks import remark
from harness.human.importing.context import Context
from harness.human.importing.readings import Reading, ScoreCell, error_rows
from harness.human.importing.words import has_errors, keys_of
from harness.phrases import counted
from harness.store.criteria import Criterion, name_key
from harness.store.judgements import Rating, RatingKey, Ratings
from harness.text import nfc

_FEW_REPEATS = 2
_FEW_REPEATS_SHARE = 0.1
"""Up to either, items that a judge plainly rated again are taken for second thoughts."""
_MOST_LISTED = 20

_Given = tuple[Reading, ScoreCell]


def merged_ratings(
    readings: Sequence[Reading], criteria: Mapping[str, Criterion], context: Context
) -> Ratings:
    ratings: dict[RatingKey, Rating] = {}
    givers: dict[RatingKey, _Given] = {}
    repeats: dict[tuple[_Given, _Given], bool] = {}
    judges = _spellings((cell.judge for reading in readings for cell in reading.cells), context)
    score_of = cache(lambda text, criterion: context.scores.score(text, criteria[criterion]))
    # A reference keeps the name under which it was first rated, whatever later sheets call it.
    places = context.outputs.references
    references = {place: name for name, place in context.stored.study.references.items()}
    for reading in readings:
        for cell in reading.cells:
            score = score_of(cell.text, cell.criterion)
            for name in cell.systems:
                system = references.setdefault(places[name], name) if name in places else name
                key = RatingKey(judges[cell.judge], cell.criterion, cell.segment, system, cell.control)
                if key in ratings:
                    repeats[givers[key], (reading, cell)] = ratings[key].score == score
                givers[key] = reading, cell
                ratings[key] = Rating(score, context.outputs.digest(system, cell.segment), cell.shared)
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
    for ((earlier, was), (reading, cell)), is_equal in repeats.items():
        table, criterion = reading.table, criteria[cell.criterion]
        if reading is earlier:
            differing = reading.differences(was.row, cell.row)
            # Counts of errors in several rows may be meant to add up, even if they are equal.
            may_add_up = was.row != cell.row and (criterion.lower_is_better or has_errors(criterion.name))
            keys = keys_of(table.listed(reading.unread if may_add_up else differing))
            if keys & {"severity", "error"} or (may_add_up and "category" in keys):
                raise error_rows(table)
            is_plain = not differing and not may_add_up and (cell.shared or was.row != cell.row)
            is_harmless = is_equal and (is_plain or (cell.shared and not may_add_up))
            telling.update(table.names[column] for column in differing)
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
