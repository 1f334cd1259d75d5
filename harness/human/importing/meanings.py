"""Of which text, system, criterion and judge each column of scores is, where its heading leaves that open."""

from collections import defaultdict
from dataclasses import dataclass, replace

from harness.errors import HarnessError
from harness.human.criteria import folded_name, name_key
from harness.human.importing.context import Context
from harness.human.importing.roles import Roles
from harness.human.importing.score_columns import ScoreColumn, names_of, system_doubt
from harness.human.importing.table import Table
from harness.human.importing.vocabulary import squashed, words_of


@dataclass(frozen=True)
class Given:
    """What is known of all of a sheet's scores without their headings."""

    system: bool
    criterion: bool
    judge: bool


def with_texts(columns: list[ScoreColumn], table: Table, roles: Roles) -> list[ScoreColumn]:
    """Tie each column of scores to the column of text that it rates."""
    texts = roles.translations
    systems = {text: roles.headings[text].system for text in sorted(texts + roles.references)}
    if not texts or all(column.heading.system for column in columns):
        by_system = {system: text for text, system in systems.items() if system}
        return [replace(column, translation=by_system.get(column.heading.system or "")) for column in columns]
    tied = (
        _to_the_left(columns, list(systems))
        or _to_the_left(columns, texts)
        or _by_label(columns, texts, table)
    )
    if not tied and len(texts) > 1:
        raise HarnessError(
            f"{table.origin}: cannot tell which translation the scores in {names_of(table, columns)} are for; "
            "put each translation to the left of its scores, or use --column ignore=HEADER"
        )
    return [
        replace(column.meaning(system=systems[text]), translation=text)
        for column, text in tied or [(column, texts[0]) for column in columns]
    ]


def _to_the_left(columns: list[ScoreColumn], texts: list[int]) -> list[tuple[ScoreColumn, int]]:
    """Empty unless each text is followed by scores of its own."""
    nearest = [max((text for text in texts if text < column.index), default=-1) for column in columns]
    return list(zip(columns, nearest, strict=True)) if set(nearest) == set(texts) else []


def _by_label(columns: list[ScoreColumn], texts: list[int], table: Table) -> list[tuple[ScoreColumn, int]]:
    """`Score B` is for `Translation B`."""
    labels = {words[-1].key: text for text in texts if (words := words_of(table.headings[text]))}
    marks = [squashed(column.heading.rest) for column in columns]
    if len(labels) < len(texts) or not labels.keys() >= set(marks):
        return []
    return [(column, labels[mark]) for column, mark in zip(columns, marks, strict=True)]


def explained(columns: list[ScoreColumn], given: Given, table: Table, context: Context) -> list[ScoreColumn]:
    """Decide what the unknown words in the headings name, from what the sheet does not say otherwise."""
    if lost := _without_system(columns, given):
        raise system_doubt(table, lost, context)
    alike = defaultdict(list)
    for column in columns:
        heading = column.heading
        alike[heading.system, heading.criterion, name_key(heading.judge or ""), column.translation].append(
            column
        )
    has_one_text = len({column.translation for column in columns}) == 1
    groups = (group for group in alike.values() if len(group) > 1)
    found = [column for group in groups for column in _told_apart(group, given, table, context)]
    judges = context.known_judges.union(name_key(column.heading.judge or "") for column in found) - {""}
    for first in (group[0] for group in alike.values() if len(group) == 1):
        if name_key(first.heading.rest) in judges and not (first.heading.judge or given.judge):
            found.append(first.meaning(judge=first.heading.rest))
        elif has_one_text and not (first.heading.criterion or given.criterion):
            found.append(first.meaning(criterion=folded_name(first.heading.rest)))
        else:
            found.append(first)
    return sorted(found, key=lambda column: column.index)


def _without_system(columns: list[ScoreColumn], given: Given) -> list[ScoreColumn]:
    """Beside `stm`, a heading `ltm v2` may not be the run's ltm; but `stm anna` and `ltm anna` are plain."""
    systems_by_rest = defaultdict(set)
    for column in columns:
        systems_by_rest[squashed(column.heading.rest)].add(column.heading.system)
    systems = {column.heading.system for column in columns} - {None}

    def is_lost(column: ScoreColumn) -> bool:
        if not column.heading.system:
            return bool(systems) or not given.system
        return bool(column.heading.rest) and len(systems) > 1 == len(
            systems_by_rest[squashed(column.heading.rest)]
        )

    return [column for column in columns if column.translation is None and is_lost(column)]


def _told_apart(group: list[ScoreColumn], given: Given, table: Table, context: Context) -> list[ScoreColumn]:
    heading = group[0].heading
    rests = [folded_name(column.heading.rest) for column in group]
    has_judge = heading.judge or given.judge
    if not all(rests) or len(set(rests)) < len(rests) or (has_judge and given.criterion):
        raise HarnessError(
            f"{table.origin}: {names_of(table, group)} seem to hold the same ratings; head them with their "
            "judges, systems or criteria, or leave one out with --column ignore=HEADER"
        )
    if has_judge:
        names = [f"{rest} {heading.criterion or ''}".strip() for rest in rests]
        return [column.meaning(criterion=name) for column, name in zip(group, names, strict=True)]
    has_criterion = heading.criterion or given.criterion
    if has_criterion or all(map(str.isdecimal, rests)) or context.known_judges & set(map(name_key, rests)):
        return [column.meaning(judge=column.heading.rest) for column in group]
    raise HarnessError(
        f"{table.origin}: {names_of(table, group)} could be judges or criteria. For judges, name what they "
        "rated with --criterion NAME; for criteria, name the judge with --judge NAME"
    )
