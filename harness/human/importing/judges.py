"""Who gave the ratings in sheets that do not say."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.human.criteria import name_key
from harness.human.importing.context import Context
from harness.human.importing.reading import FILE_NAME, Reading
from harness.human.importing.vocabulary import COPY_MARK, is_part

_WORDS_IN_NAME = 4


def name_judges(readings: Sequence[Reading], context: Context) -> None:
    """`readings` are the sheets of one file."""
    nameless = [reading for reading in readings if any(not entry.judge for entry in reading.entries)]
    sheets = [reading.origin.sheet for reading in nameless]
    titles = [_naming_line(reading.title, context) for reading in nameless]
    by_sheet = _are_judges(sheets, nameless, context) and len(set(sheets)) == len(sheets)
    by_title = _are_judges(titles, nameless, context) and (
        len(set(titles)) > 1 or any(name_key(_person(t, context)) in context.known_judges for t in titles)
    )
    for reading, sheet, title in zip(nameless, sheets, titles, strict=True):
        if judge := context.request.judge.strip():
            where = "--judge"
        elif by_sheet:
            judge, where = _person(sheet, context), "the sheet's name"
        elif by_title:
            judge, where = _person(title, context), "the title"
        else:
            judge, where = _file_judge(reading, context), FILE_NAME
            if len(set(sheets)) > 1 and _person(sheet, context):
                where += "; if each sheet is a judge's, add --column judge=@sheet"
        reading.entries = [entry if entry.judge else entry._replace(judge=judge) for entry in reading.entries]
        reading.understood.setdefault("judge", f"{judge} ({where})")


def _naming_line(title: str, context: Context) -> str:
    """The line such as `Rater: Anna`; failing that the last, if it is short enough for a name."""
    lines = [line for line in title.splitlines() if len(line.split()) <= _WORDS_IN_NAME]
    return next((line for line in lines if context.headings.read(line).judge), "".join(lines[-1:]))


def _are_judges(labels: Sequence[str], readings: Sequence[Reading], context: Context) -> bool:
    """Sheets stand for judges when they are so called, or bear names and rate the same items."""
    names = [_person(label, context) for label in labels]
    if not all(names):
        return False
    called = [context.headings.read(label).judge for label in labels]
    if all(called) or context.known_judges & set(map(name_key, names)):
        return True
    items = [
        {(entry.criterion, entry.segment, entry.systems) for entry in reading.entries} for reading in readings
    ]
    return len(set[object]().union(*items)) < sum(map(len, items))


def _person(label: str, context: Context) -> str:
    """What is left of a label without any system or criterion; empty if that could be no person."""
    name = context.headings.read(label)
    is_person = not is_part(name.rest) and not COPY_MARK.search(f" {label}")
    return name.judge or (name.rest if is_person else "")


def _file_judge(reading: Reading, context: Context) -> str:
    stem = reading.origin.path.stem
    name = context.headings.read(stem)
    if any(how.endswith(f"({FILE_NAME})") for how in reading.understood.values()):
        # `anna_stm.csv` and `anna_ltm.csv` are by one judge.
        return name.judge or name.rest or stem
    original = COPY_MARK.sub("", stem)
    if name_key(stem) not in context.known_judges and name_key(original) in context.known_judges:
        raise HarnessError(
            f"{reading.origin} names no judge, and may be a correction of the ratings by {original}; say whose it "
            f"is with --judge '{original}' or --judge '{stem}'"
        )
    return stem
