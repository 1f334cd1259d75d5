"""What each column of scores rates, how the segments are numbered, and the layouts that are refused."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from harness.errors import HarnessError
from harness.formats.headings import squashed, words_of
from harness.formats.tables import Table
from harness.human.importing.appraise import without_other_rows
from harness.human.importing.columns import Columns, ScoreColumn
from harness.human.importing.context import Context
from harness.human.importing.readings import FILE_NAME, MOST, NEARLY_ALL, SHEET_NAME, TITLE, Clue, error_rows
from harness.human.importing.scores import parse_number, segment_number
from harness.human.importing.system_names import REFERENCES
from harness.human.importing.words import COPY_MARK, has_role, keys_of
from harness.store.criteria import STANDARD, folded_name, name_key
from harness.text import nfc

FROM_0, FROM_1, IDS = NUMBERINGS = "numbered from 0", "numbered from 1", "the corpus's ids"
_LONGEST_LEGEND = 25
"""A sheet with more rows of numbers than this is not passed over as instructions or a summary."""
_FEWEST_ACROSS = 6
"""Fewer numbered headings are more likely judges, or the points of a scale."""
_FEWEST_BOXES = 3
_TICKS = frozenset({"x", "×", "✓", "✔", "√", "☑", "☒", "*", "1", "true"})
_UNTICKED = frozenset({"", "0", "☐", "false"})


class NoRatingsError(HarnessError):
    """A table seems to hold no ratings, which is a fault only if no other in its file does."""


class NoScoresError(NoRatingsError):
    """It lists segments, so its scores may be there in a form that is not known."""


@dataclass(frozen=True)
class Layout:
    columns: Columns
    left_out: Counter[str]
    scores: list[ScoreColumn]
    clues: dict[str, Clue]
    """The `system` and `criterion` of the whole table, if it has them."""
    numberings: list[str]
    """One if the table settles it; several if it does not; none if rows must be found by their text."""


def find_layout(table: Table, context: Context) -> Layout:
    table, left_out, filters = without_other_rows(table, context.run)
    if not table.rows:
        raise NoRatingsError(f"{table.sheet}: there are no rows under its header")
    columns = Columns(table, context, ignored=filters)
    _check_segments(columns)
    _check_scores(columns, scores := columns.find_scores())
    scores = _with_texts(scores, columns)
    clues = _whole_table_clues(scores, columns)
    given = {*columns.single, *clues, *(["judge"] if context.request.judge else [])}
    _check_systems(scores, given, columns)
    return Layout(columns, left_out, _with_unknown_words(scores, given, columns), clues, _numberings(columns))


def _seen(table: Table) -> str:
    headings = ", ".join(filter(None, table.headings))
    return f"its headings are {headings:.300}" if headings else "it has no header, so name columns by letter"


def _check_segments(columns: Columns) -> None:
    table, context = columns.table, columns.context
    if columns.has_text:
        return
    down = 0 if columns.segment is None else len(set(table.samples[columns.segment]))
    tops = [[table.headings[column] for column in columns.free], *map(str.split, table.title)]
    across = max(len(set(map(segment_number, cells)) - {None}) for cells in tops)
    texts = sum(bool(context.with_source(cell) or context.with_output(cell)) for cell in table.headings)
    if across >= max(_FEWEST_ACROSS, down + 1) or (texts > 2 and not down):
        raise NoScoresError(
            f"{table.sheet}: the segments run across the sheet, and must run down it; turn the table with "
            "Paste Special > Transpose, and head the segments' column Segment"
        )
    if not down:
        cause = (
            f"{table.sheet}: no column says which segment is rated ({_seen(table)}); name one with --column "
            "segment=HEADER, --column source=HEADER or --column translation=HEADER, or use --column "
            "segment=@row if the rows are the test set in order"
        )
        # Ratings, unlike a summary, name each system again and again.
        numbered = sum(any(parse_number(cell) is not None for cell in cells) for _, cells in table.rows)
        systems = len(set(table.cells(columns.single["system"]))) if "system" in columns.single else numbered
        if table.sheet.name and numbered > min(_LONGEST_LEGEND, 2 * systems):
            raise HarnessError(f"{cause}, or choose the sheets to read with --sheet NAME")
        raise NoRatingsError(cause)


def _check_scores(columns: Columns, scores: Sequence[ScoreColumn]) -> None:
    table, context = columns.table, columns.context
    filled = {column.index for column in scores if table.samples[column.index]}
    if (boxes := _tick_boxes(columns)) and (not filled or filled.intersection(boxes)):
        raise HarnessError(
            f"{table.sheet}: {table.listed(boxes)} hold ticks, and not scores; put the score that each row "
            "ticks in one column for each criterion, and delete the boxes"
        )
    system = columns.single.get("system")
    for other in (column for column in columns.free if has_role(table.headings[column], "system")):
        is_rival = system is not None and table.cells(other) != table.cells(system)
        if is_rival and table.share(other, context.systems.find) >= NEARLY_ALL:
            raise HarnessError(
                f"{table.sheet}: {table.listed([system or 0, other], ' and ')} each name a system; give each "
                "system a row of its own, or use --column ignore=HEADER for one that is not rated"
            )
    if not scores and any("severity" in keys_of(table.headings[column]) for column in columns.free):
        raise error_rows(table)
    if not scores:
        raise NoScoresError(
            f"{table.sheet}: no column holds scores ({_seen(table)}); name one with --column score=HEADER, "
            "or use --label"
        )
    # To skip a row that starts as the header does, but heads the scores otherwise, would mislabel them.
    first = min({*columns.single.values(), *columns.translations})
    for row, cells in (row for row in table.rows if row[1][first] == table.headings[first] != ""):
        headings = [cells[c.index] for c in scores if squashed(cells[c.index]) != squashed(c.text)]
        if any(headings) and not any(map(context.scores.is_score, headings)):
            raise HarnessError(
                f"{table.sheet}, row {row} is the header of another table; give that its own sheet"
            )


def _tick_boxes(columns: Columns) -> list[int]:
    """Columns that each hold one mark or none, of which no row ticks many. With 1s they would pass for judges."""

    def is_box(column: int) -> bool:
        label, cells = columns.labels[column], set(map(str.lower, columns.table.samples[column]))
        has_low_scores = "0" in cells and label.is_telling and not label.rest
        return not has_low_scores and set() < cells - _UNTICKED <= _TICKS | {label.text}

    boxes = list(filter(is_box, columns.free))
    ticks = (sum(cells[box].lower() not in _UNTICKED for box in boxes) for _, cells in columns.table.rows)
    return boxes if len(boxes) >= _FEWEST_BOXES and max(ticks) <= MOST * len(boxes) else []


def _with_texts(scores: list[ScoreColumn], columns: Columns) -> list[ScoreColumn]:
    """Tie each column of scores to the column of text that it rates."""
    texts = columns.translations
    systems = {text: columns.labels[text].system for text in texts + columns.references}
    if not texts or all(column.system for column in scores):
        by_system = {system: text for text, system in systems.items() if system}
        return [replace(column, translation=by_system.get(column.system or "")) for column in scores]
    # Either each text is followed by scores of its own, or `Score B` is for `Translation B`.
    marks = {word.key: text for text in texts for word in words_of(columns.labels[text].text)[-1:]}
    ways = [
        [max((t for t in shown if t < c.index), default=-1) for c in scores] for shown in (systems, texts)
    ]
    ways.append([next((marks[key] for key in keys_of(c.rest) if key in marks), -1) for c in scores])
    fitting = (way for way in ways if set(way) in (set(systems), set(texts)))
    if len(tied := next(fitting, texts * len(scores))) != len(scores):
        raise HarnessError(
            f"{columns.table.sheet}: cannot tell which translation the scores in {columns.names(scores)} are "
            "for; put each translation to the left of its scores, or use --column ignore=HEADER"
        )
    found = []
    for column, text in zip(scores, tied, strict=True):
        # A mark such as `B` or `T2` is no part of a name.
        words = (
            word
            for word in column.rest.split()
            if len(texts) == 1 or max(map(len, keys_of(word)), default=0) > 1
        )
        found.append(
            replace(column, system=column.system or systems[text], translation=text, rest=" ".join(words))
        )
    return found


def _whole_table_clues(scores: Sequence[ScoreColumn], columns: Columns) -> dict[str, Clue]:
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
            systems.append(Clue(label.system or "", where))
        if is_open and (not is_prose or label.criterion in {*STANDARD, *declared}):
            criteria.append(Clue(label.criterion or "", where))
    if len(context.outputs.systems) == 1:
        systems.append(Clue(context.outputs.systems[0], "the run has no other"))
    if is_open and len(declared) == 1:
        criteria.append(Clue(declared[0], "--scale"))
    needed = {
        "system": [clue for clue in systems if clue.name and not any(column.system for column in scores)],
        "criterion": [clue for clue in criteria if clue.name and not all(c.criterion for c in scores)],
    }
    return {what: clues[0] for what, clues in needed.items() if clues and what not in columns.single}


def _check_systems(scores: Sequence[ScoreColumn], given: Collection[str], columns: Columns) -> None:
    """Beside `stm`, a heading `ltm v2` may not be the run's ltm; but `stm anna` and `ltm anna` are plain."""
    systems = {column.system for column in scores} - {None}
    rests = Counter(rest for rest, _ in {(name_key(column.rest), column.system) for column in scores})

    def is_lost(column: ScoreColumn) -> bool:
        if not column.system:
            return bool(systems) or "system" not in given
        return bool(column.rest) and len(systems) > 1 and rests[name_key(column.rest)] == 1

    if lost := [column for column in scores if column.translation is None and is_lost(column)]:
        raise columns.system_doubt(lost)


def _with_unknown_words(
    scores: list[ScoreColumn], given: Collection[str], columns: Columns
) -> list[ScoreColumn]:
    """An unknown word in a heading names what is not `given` for the whole row: its judge or its criterion."""
    context, rivals, has_criteria = columns.context, {*_rivals(scores)}, any(c.criterion for c in scores)
    names = {name_key(column.rest) for column in rivals}
    are_people = all(map(str.isdecimal, names)) or any(map(context.is_known_judge, names))
    uses = Counter(rest for rest, _ in {(column.rest, column.criterion) for column in scores})

    def explained(column: ScoreColumn) -> ScoreColumn:
        has_judge, has_criterion = column.judge or "judge" in given, column.criterion or "criterion" in given
        is_name = (name_key(column.rest) in names and all(names)) or context.is_known_judge(column.rest)
        if is_name and not has_judge and (column.criterion or not has_criteria):
            if not has_criterion and not are_people:
                raise HarnessError(
                    f"{columns.table.sheet}: {columns.names(scores)} could be judges or criteria. For judges, "
                    "name what they rated with --criterion NAME; for criteria, name the judge with --judge NAME"
                )
            return replace(column, judge=column.rest)
        if "criterion" in given and not column.criterion:
            return column
        if column in rivals:
            is_criterion = has_judge or not (column.criterion or column.says_score)
        else:
            # A word beside two criteria, as in `Fluency anna` and `Style anna`, is no part of either.
            is_criterion = uses[column.rest] == 1 and column.criterion not in context.labels.declared.values()
        return replace(column, criterion=_whole_name(column)) if is_criterion else column

    found = [explained(column) if column.rest else column for column in scores]
    if same := _rivals(found):
        raise HarnessError(
            f"{columns.table.sheet}: {columns.names(same)} seem to hold the same ratings; head them with their "
            "judges, systems or criteria, or leave one out with --column ignore=HEADER"
        )
    return found


def _rivals(scores: Sequence[ScoreColumn]) -> list[ScoreColumn]:
    """The columns that rate the same thing as another, for all that is known of them."""
    slots = [(c.system, c.translation, c.criterion, name_key(c.judge or "")) for c in scores]
    counts = Counter(slots)
    return [column for column, slot in zip(scores, slots, strict=True) if counts[slot] > 1]


def _whole_name(column: ScoreColumn) -> str:
    """A criterion such as `meaning match` or `use of terms`, as the heading words it."""
    name, text = f"{column.rest} {column.criterion or ''}", re.sub(r"[][()]", " ", nfc(column.text))
    words = {word.key: word for word in reversed(words_of(text)) if word.key in keys_of(name)}.values()
    if words and not column.system and not column.judge:
        name = text[min(word.start for word in words) : max(word.end for word in words)]
    return folded_name(name)


def segments_numbered(cell: str, numbering: str, context: Context) -> Sequence[int]:
    if numbering == IDS:
        return context.with_id(cell)
    index = -1 if (number := segment_number(cell)) is None else number - (numbering == FROM_1)
    return [index] if 0 <= index < len(context.outputs) else []


def _numberings(columns: Columns) -> list[str]:
    table, context, column = columns.table, columns.context, columns.segment
    if column is None or "id" in columns.single:
        return [] if column is None else [IDS]
    if "document" in columns.single:
        pairs = set(zip(table.cells(column), table.cells(columns.single["document"]), strict=True))
        numbers = [number for number, document in pairs if number and document]
        if len(set(numbers)) < len(numbers) * NEARLY_ALL:
            if columns.has_text:
                return []
            raise HarnessError(
                f"{table.sheet}: the numbers in {table.names[column]} start again in each document, so they do "
                "not say which segment is meant; add a column with the source or the line number, or "
                f"--column ignore=HEADER if {table.names[columns.single['document']]} names no documents"
            )
    first = 1 if table.headings[column] == "@row" else context.request.first_segment
    if first is not None and table.share(column, lambda cell: segment_number(cell) is not None) >= MOST:
        return [NUMBERINGS[first]]
    rows = {cells[column]: cells for _, cells in reversed(table.rows) if cells[column]}
    meanings = {one: [segments_numbered(cell, one, context) for cell in rows] for one in NUMBERINGS}
    if columns.has_text:
        # The numbers count only if most rows show the text of the segment that they would mean.
        finders = dict.fromkeys(columns.translations, context.with_output)
        finders |= {columns.single["source"]: context.with_source} if "source" in columns.single else {}
        shown = [
            {at for text, find in finders.items() for at in find(cells[text])} for cells in rows.values()
        ]
        counts = {
            one: sum(map(bool, map(set.intersection, shown, meanings[one], strict=True)))
            for one in NUMBERINGS
        }
        least = max(MOST * sum(map(any, zip(*meanings.values(), strict=True))), 1)
    elif all(meanings[IDS]) and keys_of(table.headings[column]) & {"id", "key"}:
        return [IDS]
    else:
        counts, least = {one: sum(map(bool, meanings[one])) for one in NUMBERINGS}, 0
    possible = [one for one in NUMBERINGS if counts[one] >= max(*counts.values(), least)]
    # The ids are no rival if they say what a numbering says.
    return list({str(meanings[one]): one for one in reversed(possible)}.values())


def settled(layout: Layout, layouts: Iterable[Layout]) -> Layout:
    """A table that does not show where its numbers start follows those with the same headings that do."""
    if len(layout.numberings) < 2:
        return layout
    table = layout.columns.table
    alike = (other.numberings for other in layouts if other.columns.table.headings == table.headings)
    shown = {numberings[0] for numberings in alike if len(numberings) == 1}
    if len(shown) == 1 and shown <= set(layout.numberings):
        return replace(layout, numberings=list(shown))
    name = table.names[layout.columns.single["segment"]]
    ids = f", or --column id={name} for the corpus's ids" if IDS in layout.numberings else ""
    raise HarnessError(
        f"{table.sheet}: nothing shows whether the segments in {name} are numbered from 0 or from 1; "
        f"say which with --first-segment 0 or --first-segment 1{ids}"
    )
