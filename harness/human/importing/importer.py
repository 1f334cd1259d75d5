"""An import: all of its ratings are stored, or none."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from harness.errors import HarnessError
from harness.human.criteria import Criterion, name_key
from harness.human.importing.context import Context
from harness.human.importing.files import read_files
from harness.human.importing.identities import identity_warnings
from harness.human.importing.reading import Entry, Reading, problem_lines
from harness.human.importing.scales import scale_doubts, settle_criteria
from harness.human.importing.scores import UnreadableError
from harness.human.judgements import Judgements, Rating, RatingKey, Study
from harness.human.requests import ImportRequest
from harness.human.store import Change, Store
from harness.phrases import counted
from harness.store.run import Run
from harness.text import nfc

_MANY_CONFLICTS = 0.1

Scored = tuple[Reading, Entry, float]


@dataclass(frozen=True)
class Import:
    change: Change
    readings: Sequence[Reading]
    criteria: Mapping[str, Criterion]
    ratings: int
    """Score cells read, whether or not they were stored already."""
    skipped: list[str]
    warnings: list[str]


def import_sheets(run: Run, paths: Sequence[Path], request: ImportRequest, *, dry_run: bool) -> Import:
    store = Store(run)
    context = Context(run, store.read(), request)
    readings = read_files(paths, context)
    criteria = settle_criteria(readings, context)
    doubts = [doubt for reading in readings for doubt in scale_doubts(reading, criteria, context)]
    scored = [item for reading in readings for item in _scored(reading, criteria, context)]
    problems = [problem for reading in readings for problem in reading.problems]
    if doubts or (problems and not (request.skip_bad_rows and scored)):
        rows = counted(len({(problem.origin, problem.row) for problem in problems}), "row")
        remedy = " Correct them, or leave them out with --skip-bad-rows." if scored and not doubts else ""
        opening = "; ".join(doubts) or f"{rows} cannot be read"
        raise HarnessError(
            "\n  ".join([f"{opening}. Nothing was imported.{remedy}", *problem_lines(problems)])
        )
    ratings, conflicts = _keyed(scored, context)
    rated = {key.system for key in ratings}
    study = Study(
        criteria,
        {name: place for name, place in context.outputs.references.items() if name in rated},
        tuple(sample for reading in readings for sample in reading.samples),
        whole_test_set=request.sample == "all",
    )
    description = "import " + ", ".join(dict.fromkeys(reading.origin.path.name for reading in readings))
    change = store.change(
        description, lambda now: now.joined(Judgements(study, _respelt(ratings, now))), dry_run=dry_run
    )
    warnings = [warning for reading in readings for warning in reading.warnings] + conflicts
    warnings += identity_warnings(ratings, context.stored)
    warnings += [
        f"--scale names {name}, which no sheet rates"
        for name in context.scales
        if name and name not in criteria
    ]
    warnings += [
        f"{path} has no scores filled in"
        for path in dict.fromkeys(reading.origin.path for reading in readings)
        if not any(reading.entries or reading.problems for reading in readings if reading.origin.path == path)
    ]
    return Import(change, readings, criteria, len(scored), problem_lines(problems), warnings)


def _scored(reading: Reading, criteria: Mapping[str, Criterion], context: Context) -> Iterator[Scored]:
    """The entries of the rows that have no fault. Faults are added to the reading's problems."""
    score_of = cache(lambda cell, name: context.scores.score(cell, criteria[name]))
    found = []
    for entry in reading.entries:
        try:
            found.append((reading, entry, score_of(entry.cell, entry.criterion)))
        except UnreadableError as error:
            reading.reject(entry.row, str(error), entry.heading)
    bad_rows = {problem.row for problem in reading.problems}
    return (item for item in found if item[1].row not in bad_rows)


def _keyed(scored: Sequence[Scored], context: Context) -> tuple[dict[RatingKey, Rating], list[str]]:
    """The ratings, of which a later replaces an earlier; and a line for each that did."""
    ratings: dict[RatingKey, Rating] = {}
    givers: dict[RatingKey, Scored] = {}
    conflicts: dict[str, bool] = {}
    spelling = _usual_spellings(entry.judge for _, entry, _ in scored)
    system_name = cache(_reference_namer(context))
    for item in scored:
        reading, entry, score = item
        for system in map(system_name, entry.systems):
            key = RatingKey(spelling[entry.judge], entry.criterion, entry.segment, system, entry.control)
            if (earlier := givers.get(key)) and earlier[2] != score:
                is_plain = reading.names_judges or (reading is earlier[0] and not reading.unused)
                conflicts[_conflict_line(earlier, item)] = is_plain
            givers[key] = item
            ratings[key] = Rating(score, context.outputs.digest(system, entry.segment), entry.shared)
    is_doubtful = len(conflicts) > max(_MANY_CONFLICTS * len(ratings), 2) or not all(conflicts.values())
    if is_doubtful and not context.request.keep_last:
        unused = ", ".join(
            dict.fromkeys(name for reading, _, _ in givers.values() for name in reading.unused)
        )
        opening = (
            f"{counted(len(conflicts), 'rating')} would replace others in the same import, so nothing was imported. "
            "If they are by different judges or for different criteria, add --column judge=HEADER or --column "
            f"criterion=HEADER ({f'not read: {unused}; ' if unused else ''}@sheet, @file and @folder stand for "
            "those names). If they are corrections, add --keep-last."
        )
        raise HarnessError("\n  ".join([opening, *conflicts]))
    return ratings, [f"{line}; the later one counts" for line in conflicts]


def _usual_spellings(names: Iterable[str]) -> dict[str, str]:
    """`ANNA` in one row is the `Anna` of the others."""
    counts = Counter(names)
    usual = {name_key(name): nfc(name) for name, _ in reversed(counts.most_common())}
    return {name: usual[name_key(name)] for name in counts}


def _reference_namer(context: Context) -> Callable[[str], str]:
    """A reference keeps the name under which it was first rated, whatever later sheets call it."""
    places = context.outputs.references
    names = {place: name for name, place in context.stored.study.references.items()}
    return lambda system: names.setdefault(places[system], system) if system in places else system


def _conflict_line(earlier: Scored, later: Scored) -> str:
    (first, was, _), (reading, entry, _) = earlier, later
    place = f"row {was.row}" if first is reading else f"{first.origin}, row {was.row}"
    return (
        f"{reading.origin}, row {entry.row}: {entry.judge} gives {entry.cell} for {entry.criterion}, "
        f"but gave the same output {was.cell} in {place}"
    )


def _respelt(ratings: dict[RatingKey, Rating], stored: Judgements) -> dict[RatingKey, Rating]:
    """A judge keeps the spelling that the store has, so that `Anna` corrects `anna`."""
    known = {name_key(judge): judge for judge in stored.judges}
    names = {judge: known.get(name_key(judge), judge) for judge in {key.judge for key in ratings}}
    if all(judge == name for judge, name in names.items()):
        return ratings
    return {key._replace(judge=names[key.judge]): rating for key, rating in ratings.items()}
