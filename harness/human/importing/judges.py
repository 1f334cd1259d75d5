"""Who gave the ratings in tables that do not say, and signs that one judge was mistaken for another."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from harness.errors import HarnessError
from harness.formats.remarks import remark
from harness.human.importing.context import Context
from harness.human.importing.labels import COPY_MARK, FILE_NAME, SHEET_NAME, TITLE, Clue, is_part
from harness.human.importing.reading import Reading
from harness.store.criteria import name_key
from harness.store.judgements import Ratings
from harness.text import listed, shell_word

_WORDS_IN_NAME = 4
_LEAST_RATINGS = 20
_SAME_PERSON = 0.95
"""A new judge who repeats this share of another's scores is probably that one."""
_FEW_CHANGES = 2
_FEW_CHANGES_SHARE = 0.4
"""Up to either, changes to a judge's scores are corrections."""


def name_judges(readings: Sequence[Reading], context: Context) -> None:
    """Put a judge in every cell."""
    flag = context.request.judge.strip()
    sent_to = {judge for reading in readings if reading.samples for judge in reading.judges}
    if flag and len(sent_to) > 1:
        raise HarnessError(
            f"--judge {flag} would claim the sheets of {' and '.join(sorted(sent_to))}; import those that "
            f"{flag} filled in one at a time, and the others without --judge"
        )
    by_file = defaultdict(list)
    for reading in readings:
        if (flag and reading.samples) or not all(cell.judge for cell in reading.cells):
            by_file[reading.path].append(reading)
    for group in by_file.values():
        clues = [Clue(flag, "--judge")] * len(group) if flag else _clues(group, context)
        for reading, clue in zip(group, clues, strict=True):
            reading.clues["judge"], reading.understood["judge"] = clue, str(clue)
            reading.cells[:] = [
                cell._replace(judge=clue.name) if reading.samples or not cell.judge else cell
                for cell in reading.cells
            ]
            if reading.samples:
                reading.answers[:] = [
                    one._replace(key=one.key._replace(judge=flag)) for one in reading.answers
                ]


def _clues(readings: Sequence[Reading], context: Context) -> list[Clue]:
    """For the tables of one file."""
    sheets = [reading.table.sheet.name for reading in readings]
    if len(set(sheets)) == len(sheets) and (names := _people(sheets, readings, context)):
        if not any(context.labels.parse(sheet).judge for sheet in sheets):
            context.remark_on_first(
                f"{readings[0].table.sheet.file}: the sheets {listed(sheets)} were taken for judges; to settle it, "
                "import again with --column judge=@sheet, --column criterion=@sheet or --sheet NAME",
                is_first=not any(map(context.is_known_judge, names)),
            )
        return [Clue(name, SHEET_NAME) for name in names]
    titles = [_naming_line(reading.table.title, context) for reading in readings]
    names = _people(titles, readings, context)
    if len(set(names)) > 1 or any(map(context.is_known_judge, names)):
        return [Clue(name, TITLE) for name in names]
    for labels, remedy in ((sheets, "--column judge=@sheet"), (titles, "a column of judges")):
        others = {rest for text in labels if not is_part(rest := context.labels.parse(text).rest)}
        if len(others) > 1:
            remark(
                f"{readings[0].table.sheet.file}: {listed(sorted(others))} were taken for the work of one judge; "
                f"if they are judges, import again with {remedy}, and if not, with --judge NAME"
            )
    return [Clue(_judge_in(reading.path.stem, reading, context), FILE_NAME) for reading in readings]


def _naming_line(title: Sequence[str], context: Context) -> str:
    """The line such as `Rater: Anna`; failing that the last that is short enough for a name."""
    lines = [line for line in title if len(line.split()) <= _WORDS_IN_NAME]
    return next((line for line in lines if context.labels.parse(line).judge), "".join(lines[-1:]))


def _people(texts: Sequence[str], readings: Sequence[Reading], context: Context) -> list[str]:
    """The judges in the labels, if they are called judges, are known, or rate the same items; else none."""
    labels = list(map(context.labels.parse, texts))
    if any(not one.judge and (is_part(one.rest) or COPY_MARK.search(f" {one.text}")) for one in labels):
        return []
    names = [label.judge or label.rest for label in labels]
    if all(label.judge for label in labels) or any(map(context.is_known_judge, names)):
        return names
    items = [{(cell.criterion, cell.segment, cell.systems) for cell in reading.cells} for reading in readings]
    return names if len(set[object]().union(*items)) < sum(map(len, items)) else []


def _judge_in(stem: str, reading: Reading, context: Context) -> str:
    """`anna_stm.csv` and `anna_ltm.csv` are by one judge."""
    label = context.labels.parse(stem)
    is_used = any(clue.where == FILE_NAME for what, clue in reading.clues.items() if what != "judge")
    return (label.judge or label.rest or stem) if is_used else stem


def check_identities(readings: Sequence[Reading], ratings: Ratings, context: Context) -> None:
    """Look for two judges who have come in under one name, and for one who has come in under two."""
    _check_file_names(readings, ratings, context)
    stored, agreements = defaultdict(list), defaultdict(list)
    for key, rating in context.stored.ratings.items():
        stored[key[1:]].append((key.judge, rating.score))
    for key, rating in ratings.items() if stored else ():
        for earlier, score in stored.get(key[1:], ()):
            agreements[key.judge, earlier].append(score == rating.score)
    undo = "undo this import with 'harness human restore' and repeat it with --judge"
    paths = {str(reading.path) for reading in readings}
    again = {judge for file in context.stored.study.files if file.path in paths for judge in file.judges}
    for (judge, earlier), equal in agreements.items():
        if len(equal) < _LEAST_RATINGS and name_key(earlier) not in again:
            continue
        if judge != earlier and sum(equal) >= _SAME_PERSON * len(equal):
            context.remark_on_first(
                f"{judge} gives the scores that {earlier} gave ({sum(equal):,} of {len(equal):,}); if they are "
                f"one person, {undo} {shell_word(earlier)}",
                is_first=not context.is_known_judge(judge),
            )
        elif judge == earlier and _are_many(equal) and not context.request.judge:
            remark(
                f"the import changes {equal.count(False):,} of {len(equal):,} ratings by {earlier}; if they are "
                f"someone else's, {undo} NAME"
            )


def _are_many(equal: Sequence[bool]) -> bool:
    return equal.count(False) > max(_FEW_CHANGES, _FEW_CHANGES_SHARE * len(equal))


def _check_file_names(readings: Sequence[Reading], ratings: Ratings, context: Context) -> None:
    """A file's name shows whose it is only until another file has the same claim."""
    claims: dict[str, Reading] = {}
    for reading in readings:
        clue, file = reading.clues.get("judge"), reading.table.sheet.file
        if not clue or clue.where != FILE_NAME or not reading.cells:
            continue
        first = claims.setdefault(name_key(COPY_MARK.sub("", reading.path.stem)), reading)
        if first.path != reading.path:
            raise HarnessError(
                f"{first.table.sheet.file} and {file} name no judge, and may be by one or by two; import each with "
                "--judge NAME, or add --column judge=@folder if each judge has a folder"
            )
        if rival := _rival(name_key(clue.name), reading, ratings, context):
            raise HarnessError(
                f"{file} names no judge, and may be by the stored judge '{rival}' or by someone else; "
                f"say whose it is with --judge {shell_word(rival)} or --judge NAME"
            )


def _rival(name: str, reading: Reading, ratings: Ratings, context: Context) -> str | None:
    """The stored judge whose ratings the file would replace, add to or double, on no more than its name."""
    stored, path = context.stored, reading.path
    if (judge := stored.judges.get(name)) is None:
        names = [name_key(_judge_in(COPY_MARK.sub("", path.stem), reading, context))]
        names += [
            earlier for file in stored.study.files if Path(file.path) == path for earlier in file.judges
        ]
        return next(filter(None, map(stored.judges.get, names)), None)
    items = {(cell.criterion, cell.segment) for cell in reading.cells}
    keys = [key for key in ratings if key.judge == judge and (key.criterion, key.segment) in items]
    equal = [stored.ratings[key].score == ratings[key].score for key in keys if key in stored.ratings]
    paths = {Path(file.path) for file in stored.study.files if name in file.judges}
    if path in paths:
        return judge if _are_many(equal) else None
    adds_to_namesake = len(equal) < len(keys) and name_key(path.stem) in {name_key(p.stem) for p in paths}
    return judge if adds_to_namesake or not all(equal) else None
