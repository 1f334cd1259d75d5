"""Of which text, system, criterion and judge each column of scores is, where its heading leaves that open."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from harness.errors import HarnessError
from harness.human.criteria import folded_name, name_key
from harness.human.importing.columns.roles import Roles
from harness.human.importing.columns.score_columns import ScoreColumn, names_of, system_doubt
from harness.human.importing.context import Context
from harness.human.importing.tables.table import Table
from harness.human.importing.words.vocabulary import squashed, words_of


def with_texts(columns: list[ScoreColumn], table: Table, roles: Roles) -> list[ScoreColumn]:
    """Tie each column of scores to the column of text that it rates."""
    texts = roles.translations
    systems = {text: roles.headings[text].system for text in sorted(texts + roles.references)}
    if not texts or all(column.system for column in columns):
        by_system = {system: text for text, system in systems.items() if system}
        return [replace(column, translation=by_system.get(column.system or "")) for column in columns]
    tied = _to_the_left(columns, systems) or _to_the_left(columns, texts) or _by_label(columns, texts, table)
    if not tied and len(texts) > 1:
        raise HarnessError(
            f"{table.origin}: cannot tell which translation the scores in {names_of(table, columns)} are for; "
            "put each translation to the left of its scores, or use --column ignore=HEADER"
        )
    return [
        replace(column, system=column.system or systems[text], translation=text)
        for column, text in zip(columns, tied or texts * len(columns), strict=True)
    ]


def _to_the_left(columns: list[ScoreColumn], texts: Collection[int]) -> list[int]:
    """Empty unless each text is followed by scores of its own."""
    nearest = [max((text for text in texts if text < column.index), default=-1) for column in columns]
    return nearest if set(nearest) == set(texts) else []


def _by_label(columns: list[ScoreColumn], texts: list[int], table: Table) -> list[int]:
    """`Score B` is for `Translation B`."""
    labels = {words[-1].key: text for text in texts if (words := words_of(table.headings[text]))}
    marks = [squashed(column.rest) for column in columns]
    return (
        [labels[mark] for mark in marks] if len(labels) == len(texts) and labels.keys() >= set(marks) else []
    )


def with_unknown_words(
    columns: list[ScoreColumn], given: Collection[str], table: Table, context: Context
) -> list[ScoreColumn]:
    """An unknown word in a heading names what is not `given` for the whole row: its judge or its criterion."""
    if lost := _without_system(columns, given):
        raise system_doubt(table, lost, context)
    alike = defaultdict(list)
    for column in columns:
        alike[column.system, column.criterion, name_key(column.judge or ""), column.translation].append(
            column
        )
    groups = (group for group in alike.values() if len(group) > 1)
    found = [column for group in groups for column in _told_apart(group, given, table, context)]
    judges = {*context.stored.judges, *(name_key(column.judge) for column in found if column.judge)}
    has_one_text = len({column.translation for column in columns}) == 1
    for column in (group[0] for group in alike.values() if len(group) == 1):
        if name_key(column.rest) in judges and not (column.judge or "judge" in given):
            found.append(replace(column, judge=column.rest))
        elif has_one_text and not (column.criterion or "criterion" in given):
            found.append(replace(column, criterion=folded_name(column.rest)))
        else:
            found.append(column)
    return sorted(found, key=lambda column: column.index)


def _without_system(columns: list[ScoreColumn], given: Collection[str]) -> list[ScoreColumn]:
    """Beside `stm`, a heading `ltm v2` may not be the run's ltm; but `stm anna` and `ltm anna` are plain."""
    systems_by_rest = defaultdict(set)
    for column in columns:
        systems_by_rest[squashed(column.rest)].add(column.system)
    systems = {column.system for column in columns} - {None}

    def is_lost(column: ScoreColumn) -> bool:
        if not column.system:
            return bool(systems) or "system" not in given
        return bool(column.rest) and len(systems) > 1 and len(systems_by_rest[squashed(column.rest)]) == 1

    return [column for column in columns if column.translation is None and is_lost(column)]


def _told_apart(
    group: list[ScoreColumn], given: Collection[str], table: Table, context: Context
) -> list[ScoreColumn]:
    """For columns whose headings differ only in their unknown words."""
    rests, criterion = [folded_name(column.rest) for column in group], group[0].criterion or ""
    has_judge = group[0].judge or "judge" in given
    if not all(rests) or len(set(rests)) < len(rests) or (has_judge and "criterion" in given):
        raise HarnessError(
            f"{table.origin}: {names_of(table, group)} seem to hold the same ratings; head them with their "
            "judges, systems or criteria, or leave one out with --column ignore=HEADER"
        )
    if has_judge:
        return [replace(column, criterion=folded_name(f"{column.rest} {criterion}")) for column in group]
    if (
        criterion
        or "criterion" in given
        or all(map(str.isdecimal, rests))
        or any(map(context.is_known_judge, rests))
    ):
        return [replace(column, judge=column.rest) for column in group]
    raise HarnessError(
        f"{table.origin}: {names_of(table, group)} could be judges or criteria. For judges, name what they "
        "rated with --criterion NAME; for criteria, name the judge with --judge NAME"
    )
