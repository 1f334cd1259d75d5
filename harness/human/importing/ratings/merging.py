"""From the score cells of all tables to one rating for each judge, item and criterion."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from harness.errors import HarnessError
from harness.human.criteria import Criterion, name_key
from harness.human.importing.context import Context
from harness.human.importing.ratings.score_cells import Reading, ScoreCell
from harness.human.judgements import Rating, RatingKey, Ratings
from harness.phrases import counted
from harness.text import nfc

_FEW_CONFLICTS = 2
_FEW_CONFLICTS_SHARE = 0.1
"""Up to either, items that a judge rated twice are taken for slips or second thoughts."""


def merged_ratings(
    readings: Sequence[Reading], criteria: Mapping[str, Criterion], context: Context
) -> Ratings:
    """A later cell replaces an earlier one, unless the two may be by different judges."""
    ratings: dict[RatingKey, Rating] = {}
    givers: dict[RatingKey, tuple[Reading, ScoreCell]] = {}
    conflicts: dict[str, bool] = {}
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
                if key in ratings and ratings[key].score != score:
                    earlier, was = givers[key]
                    is_one_judge = reading.names_judges or (
                        reading is earlier and not reading.unknown_columns
                    )
                    conflicts[_conflict(earlier, was, reading, cell)] = is_one_judge
                givers[key] = reading, cell
                ratings[key] = Rating(score, context.outputs.digest(system, cell.segment), cell.shared)
    are_few = len(conflicts) <= max(_FEW_CONFLICTS, _FEW_CONFLICTS_SHARE * len(ratings))
    if not (context.request.keep_last or (are_few and all(conflicts.values()))):
        raise _conflict_doubt(list(conflicts), readings)
    for line in conflicts:
        context.warn(f"{line}; the later one counts")
    return ratings


def _spellings(names: Iterable[str], context: Context) -> dict[str, str]:
    """`ANNA` in one row is the `Anna` of the store, or else of most other rows."""
    counts = Counter(names)
    usual = {name_key(name): nfc(name) for name, _ in reversed(counts.most_common())} | context.stored.judges
    return {name: usual[name_key(name)] for name in counts}


def _conflict(earlier: Reading, was: ScoreCell, reading: Reading, cell: ScoreCell) -> str:
    place = f"row {was.row}" if earlier is reading else f"{earlier.origin}, row {was.row}"
    return (
        f"{reading.origin}, row {cell.row}: {cell.judge} gives {cell.text} for {cell.criterion}, "
        f"but gave the same output {was.text} in {place}"
    )


def _conflict_doubt(conflicts: Sequence[str], readings: Sequence[Reading]) -> HarnessError:
    unknown = dict.fromkeys(r.table.names[column] for r in readings for column in r.unknown_columns)
    hint = f"not read: {', '.join(unknown)}; " if unknown else ""
    opening = (
        f"{counted(len(conflicts), 'rating')} would replace others in the same import, so nothing was imported. "
        "If they are by different judges or for different criteria, add --column judge=HEADER or --column "
        f"criterion=HEADER ({hint}@sheet, @file and @folder stand for those names). If they are corrections, "
        "add --keep-last."
    )
    return HarnessError("\n  ".join([opening, *conflicts]))
