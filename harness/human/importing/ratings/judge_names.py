"""Who gave the ratings in tables that do not say, and signs that a judge was mistaken for another."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from harness.errors import HarnessError
from harness.human.importing.columns.whole_sheet import FILE_NAME, SHEET_NAME, TITLE, Clue
from harness.human.importing.context import Context
from harness.human.importing.ratings.score_cells import Reading
from harness.human.importing.tables.table import Table
from harness.human.importing.words.vocabulary import COPY_MARK, is_part
from harness.human.judgements import Ratings
from harness.text import shell_word

_WORDS_IN_NAME = 4
_LEAST_RATINGS = 20
_SAME_PERSON = 0.95
"""A new judge who repeats this share of another's scores is probably that one."""
_ANOTHER_PERSON = 0.6
"""A sheet that keeps less than this share of a judge's scores is probably no correction."""


def name_judges(readings: Sequence[Reading], context: Context) -> list[Reading]:
    """The readings with a judge in every cell."""
    flag = context.request.judge.strip()
    sent_to = {cell.judge for reading in readings if reading.samples for cell in reading.cells}
    if flag and len(sent_to) > 1:
        raise HarnessError(
            f"--judge {flag} would claim the sheets of {' and '.join(sorted(sent_to))}; import those that "
            f"{flag} filled in one at a time, and the others without --judge"
        )
    by_file = defaultdict(list)
    for reading in readings:
        if (flag and reading.samples) or not all(cell.judge for cell in reading.cells):
            by_file[reading.origin.path].append(reading)
    clues: dict[Table, Clue] = {}
    for group in by_file.values():
        found = [Clue(flag, "--judge")] * len(group) if flag else _clues(group, context)
        clues |= dict(zip((reading.table for reading in group), found, strict=True))
    return [
        _named(reading, clues[reading.table]) if reading.table in clues else reading for reading in readings
    ]


def _named(reading: Reading, judge: Clue) -> Reading:
    cells = [
        cell._replace(judge=judge.name) if reading.samples or not cell.judge else cell
        for cell in reading.cells
    ]
    return replace(reading, cells=cells, understood={"judge": str(judge)} | reading.understood)


def _clues(readings: Sequence[Reading], context: Context) -> list[Clue]:
    """For the tables of one file."""
    sheets = [reading.origin.sheet for reading in readings]
    if len(set(sheets)) == len(sheets) and (names := _people(sheets, readings, context)):
        return [Clue(name, SHEET_NAME) for name in names]
    names = _people([_naming_line(reading.table.title, context) for reading in readings], readings, context)
    if len(set(names)) > 1 or any(map(context.is_known_judge, names)):
        return [Clue(name, TITLE) for name in names]
    may_be_people = len(set(sheets)) > 1 and all(_person(sheet, context) for sheet in sheets)
    hint = "; if each sheet is a judge's, add --column judge=@sheet" if may_be_people else ""
    return [Clue(_file_judge(reading, context), FILE_NAME + hint) for reading in readings]


def _naming_line(title: Sequence[str], context: Context) -> str:
    """The line such as `Rater: Anna`; failing that the last that is short enough for a name."""
    lines = [line for line in title if len(line.split()) <= _WORDS_IN_NAME]
    return next((line for line in lines if context.headings.parse(line).judge), "".join(lines[-1:]))


def _people(labels: Sequence[str], readings: Sequence[Reading], context: Context) -> list[str]:
    """The judges in the labels, if they are called judges, are known, or rate the same items; else none."""
    names = [_person(label, context) for label in labels]
    if not all(names):
        return []
    if all(context.headings.parse(label).judge for label in labels) or any(
        map(context.is_known_judge, names)
    ):
        return names
    items = [{(cell.criterion, cell.segment, cell.systems) for cell in reading.cells} for reading in readings]
    return names if len(set[object]().union(*items)) < sum(map(len, items)) else []


def _person(label: str, context: Context) -> str:
    """What is left of a label without any system or criterion; empty if that could be no person."""
    heading = context.headings.parse(label)
    is_person = not is_part(heading.rest) and not COPY_MARK.search(f" {label}")
    return heading.judge or (heading.rest if is_person else "")


def _file_judge(reading: Reading, context: Context) -> str:
    def judge_in(stem: str) -> str:
        """`anna_stm.csv` and `anna_ltm.csv` are by one judge."""
        heading = context.headings.parse(stem)
        return (heading.judge or heading.rest or stem) if reading.uses_file_name else stem

    stem = reading.origin.path.stem
    judge, original = judge_in(stem), judge_in(COPY_MARK.sub("", stem))
    if not context.is_known_judge(judge) and context.is_known_judge(original):
        raise HarnessError(
            f"{reading.origin} names no judge, and may be a correction of the ratings by {original}; say whose it "
            f"is with --judge {shell_word(original)} or --judge {shell_word(judge)}"
        )
    return judge


def check_identities(ratings: Ratings, context: Context) -> None:
    """Warn if one judge seems to have come in under two names, or two judges under one."""
    stored, agreements = defaultdict(list), defaultdict(list)
    for key, rating in context.stored.ratings.items():
        stored[key[1:]].append((key.judge, rating.score))
    for key, rating in ratings.items():
        for earlier, score in stored.get(key[1:], ()):
            agreements[key.judge, earlier].append(score == rating.score)
    for (judge, earlier), equal in agreements.items():
        if len(equal) < _LEAST_RATINGS:
            continue
        if not context.is_known_judge(judge) and sum(equal) >= _SAME_PERSON * len(equal):
            context.warn(
                f"{judge} gives the scores that {earlier} gave ({sum(equal):,} of {len(equal):,}); if they are "
                f"one person, count them once with: harness human remove RUN --judge {shell_word(earlier)}"
            )
        elif judge == earlier and sum(equal) < _ANOTHER_PERSON * len(equal):
            context.warn(
                f"this changes {equal.count(False):,} of {len(equal):,} ratings by {earlier}; if they are "
                "someone else's, undo it with 'harness human restore' and import with --judge NAME"
            )
