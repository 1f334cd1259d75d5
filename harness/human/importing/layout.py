"""What each column of scores rates: its translation, system, criterion and judge, as far as the rows do not say."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from harness.formats.headings import words_of
from harness.human.importing.columns import Columns, SheetColumn, names
from harness.human.importing.labels import COPY_MARK, FILE_NAME, REFERENCES, SHEET_NAME, TITLE, Clue, keys_of
from harness.store.criteria import STANDARD, folded_name, name_key
from harness.text import nfc

_VERDICTS = frozenset({"final", "adjudicated", "agreed", "resolved", "reconciled", "majority"})


def settle_layout(columns: Columns) -> dict[str, Clue]:
    """Completes `columns.scores`. Returns the `system` and `criterion` of the whole table, if it has them."""
    _tie_to_texts(columns.scores, columns)
    clues = _whole_table_clues(columns.scores, columns)
    given = {*columns.single, *clues, *(["judge"] if columns.context.request.judge else [])}
    _check_systems(columns.scores, given, columns)
    _explain_unknown_words(columns.scores, given, columns)
    return clues


def _tie_to_texts(scores: Sequence[SheetColumn], columns: Columns) -> None:
    texts, shown = columns.translations, columns.translations + columns.references
    if not texts or all(column.system for column in scores):
        by_system = {text.system: text for text in shown if text.system}
        for column in scores:
            column.translation = by_system.get(column.system)
        return
    # Either each text is followed by scores of its own, or `Score B` is for `Translation B`.
    marks = {word.key: text.index for text in texts for word in words_of(text.text)[-1:]}
    places = [{text.index for text in some} for some in (shown, texts)]
    ways = [[max((at for at in some if at < c.index), default=-1) for c in scores] for some in places]
    ways.append([next((marks[key] for key in keys_of(c.rest) if key in marks), -1) for c in scores])
    tied = next((way for way in ways if set(way) in places), [*places[1]] * len(scores))
    if len(tied) != len(scores) or (set(ways[-1]) in places and ways[-1] != tied):
        raise columns.refusal(
            f"cannot tell which translation the scores in {names(scores)} are for; put each translation to the "
            "left of its scores, or use --column ignore=HEADER"
        )
    for column, place in zip(scores, tied, strict=True):
        column.translation = columns.all[place]
        column.system = column.system or column.translation.system
        if len(texts) > 1:
            # A mark such as `B` or `T2` is no part of a name.
            column.rest = " ".join(w for w in column.rest.split() if any(key[1:] for key in keys_of(w)))


def _whole_table_clues(scores: Sequence[SheetColumn], columns: Columns) -> dict[str, Clue]:
    """The system and the criterion, where no column or heading gives them: from a flag, a title or a name."""
    context, sheet = columns.context, columns.table.sheet
    texts = [(SHEET_NAME, sheet.name), (FILE_NAME, sheet.file.name.stem)]
    texts += [(TITLE, line) for line in reversed(columns.table.title)]
    labels = [(where, context.labels.parse(COPY_MARK.sub("", text))) for where, text in texts]
    declared, is_open = list(filter(None, context.scales)), not any(column.criterion for column in scores)
    systems = [Clue(context.systems.declared.get("", ""), "--system")]
    criteria = [Clue(folded_name(context.request.criterion), "--criterion")]
    # A title that is wholly understood, such as `System: stm`, outranks the names; any other is prose.
    for where, label in sorted(labels, key=lambda item: item[0] != TITLE or bool(item[1].rest)):
        is_prose, keys = where == TITLE and label.rest, keys_of(label.text)
        # `human_eval.xlsx` does not rate the human reference.
        is_adjective = label.system in context.outputs.references and len(keys) > 1 and keys & REFERENCES
        if not is_prose and not is_adjective and len(columns.translations) < 2:
            systems.append(Clue(label.system, where))
        if is_open and (not is_prose or label.criterion in {*STANDARD, *declared}):
            criteria.append(Clue(label.criterion, where))
    if len(context.outputs.systems) == 1:
        systems.append(Clue(context.outputs.systems[0], "the run has no other"))
    if is_open and len(declared) == 1:
        criteria.append(Clue(declared[0], "--scale"))
    needed = {
        "system": [clue for clue in systems if clue.name and not any(column.system for column in scores)],
        "criterion": [clue for clue in criteria if clue.name and not all(c.criterion for c in scores)],
    }
    return {what: clues[0] for what, clues in needed.items() if clues and what not in columns.single}


def _check_systems(scores: Sequence[SheetColumn], given: Collection[str], columns: Columns) -> None:
    """Beside `stm`, a heading `ltm v2` may not be the run's ltm; but `stm anna` and `ltm anna` are plain."""
    systems = {column.system for column in scores} - {""}
    rests = Counter(rest for rest, _ in {(name_key(column.rest), column.system) for column in scores})

    def is_lost(column: SheetColumn) -> bool:
        if not column.system:
            return bool(systems) or "system" not in given
        return bool(column.rest) and len(systems) > 1 and rests[name_key(column.rest)] == 1

    if lost := [column for column in scores if not column.translation and is_lost(column)]:
        raise columns.system_doubt(lost)


def _explain_unknown_words(scores: Sequence[SheetColumn], given: Collection[str], columns: Columns) -> None:
    """An unknown word in a heading names what is not `given` for the whole row: its judge or its criterion."""
    context, rivals, has_criteria = columns.context, {*_rivals(scores)}, any(c.criterion for c in scores)
    words = {name_key(column.rest) for column in rivals}
    are_people = all(map(str.isdecimal, words)) or any(map(context.is_known_judge, words))
    uses = Counter(rest for rest, _ in {(column.rest, column.criterion) for column in scores})
    for column in (column for column in scores if column.rest):
        has_judge, has_criterion = column.judge or "judge" in given, column.criterion or "criterion" in given
        is_name = (name_key(column.rest) in words and all(words)) or context.is_known_judge(column.rest)
        if column in rivals:
            is_criterion = has_judge or not (column.criterion or column.says_score)
        else:
            # A word beside two criteria, as in `Fluency anna` and `Style anna`, is no part of either.
            is_criterion = uses[column.rest] == 1 and column.criterion not in context.labels.declared.values()
        if is_name and not has_judge and (column.criterion or not has_criteria):
            if not has_criterion and not are_people:
                raise columns.refusal(
                    f"{names(scores)} could be judges or criteria. For judges, name what they rated with "
                    "--criterion NAME; for criteria, name the judge with --judge NAME"
                )
            if keys_of(column.rest) & _VERDICTS:
                raise columns.refusal(
                    f"{column.name} may be what the judges agreed on, and not one of them; leave it out with "
                    "--column ignore=HEADER, or name each judge's column with --column judge=HEADER"
                )
            column.judge = column.rest
        elif is_criterion and (column.criterion or "criterion" not in given):
            column.criterion = _whole_name(column)
    if same := _rivals(scores):
        raise columns.refusal(
            f"{names(same)} seem to hold the same ratings; head them with their judges, systems or criteria, or "
            "leave one out with --column ignore=HEADER"
        )


def _rivals(scores: Sequence[SheetColumn]) -> list[SheetColumn]:
    """The columns that rate the same thing as another, for all that is known of them."""
    slots = {c: (c.system, c.translation, c.criterion, name_key(c.judge)) for c in scores}
    counts = Counter(slots.values())
    return [column for column in scores if counts[slots[column]] > 1]


def _whole_name(column: SheetColumn) -> str:
    """A criterion such as `meaning match` or `use of terms`, as the heading words it."""
    name, text = f"{column.rest} {column.criterion}", re.sub(r"[][()]", " ", nfc(column.text))
    words = {word.key: word for word in reversed(words_of(text)) if word.key in keys_of(name)}.values()
    if words and not column.system and not column.judge:
        name = text[min(word.start for word in words) : max(word.end for word in words)]
    return folded_name(name)
