"""Who gave the ratings in sheets that do not say."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.human.criteria import name_key
from harness.human.importing.context import Context
from harness.human.importing.reading import FILE_NAME, Reading
from harness.human.importing.vocabulary import COPY_MARK, PARTS, words_of


def name_judges(readings: Sequence[Reading], context: Context) -> None:
    """`readings` are the sheets of one file."""
    nameless = [reading for reading in readings if any(not entry.judge for entry in reading.entries)]
    by_sheet = _are_sheets_judges(nameless, context)
    for reading in nameless:
        if judge := context.request.judge.strip():
            where = "--judge"
        elif by_sheet:
            judge, where = _sheet_judge(reading, context), "the sheet's name"
        else:
            judge, where = _file_judge(reading, context), FILE_NAME
            if len(nameless) > 1 and _sheet_judge(reading, context):
                where += "; if each sheet is a judge's, add --column judge=@sheet"
        reading.entries = [entry if entry.judge else entry._replace(judge=judge) for entry in reading.entries]
        reading.understood.setdefault("judge", f"{judge} ({where})")


def _are_sheets_judges(readings: Sequence[Reading], context: Context) -> bool:
    """They are when they are so called, or bear names and rate the same items."""
    names = [_sheet_judge(reading, context) for reading in readings]
    if not all(names):
        return False
    called = [context.headings.read(reading.origin.sheet).judge for reading in readings]
    if all(called) or context.known_judges & set(map(name_key, names)):
        return True
    items = [
        {(entry.criterion, entry.segment, entry.systems) for entry in reading.entries} for reading in readings
    ]
    return len(set[object]().union(*items)) < sum(map(len, items))


def _sheet_judge(reading: Reading, context: Context) -> str:
    """What is left of the sheet's name without any system or criterion; empty if that could be no person."""
    name = context.headings.read(reading.origin.sheet)
    words = [word.key for word in words_of(name.rest) if not word.key.isdecimal()]
    is_person = words and not PARTS.issuperset(words) and not COPY_MARK.search(f" {reading.origin.sheet}")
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
