"""The system and criterion of a whole table, from a flag, its title, or the name of its sheet or file."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness.human.criteria import STANDARD, folded_name
from harness.human.importing.columns.roles import Roles
from harness.human.importing.columns.score_columns import ScoreColumn
from harness.human.importing.context import Context
from harness.human.importing.tables.table import Table
from harness.human.importing.words.heading_parser import Heading
from harness.human.importing.words.vocabulary import COPY_MARK, REFERENCES, words_of

TITLE, SHEET_NAME, FILE_NAME = "the title", "the sheet's name", "the file's name"


class Clue(NamedTuple):
    name: str
    where: str

    def __str__(self) -> str:
        return f"{self.name} ({self.where})"


def whole_sheet_clues(
    table: Table, roles: Roles, columns: Sequence[ScoreColumn], context: Context
) -> dict[str, Clue]:
    """The best clue to the `system` and to the `criterion`, for those that no column or heading gives."""
    path, sheet = table.origin
    labels = [(SHEET_NAME, sheet), (FILE_NAME, path.stem), *((TITLE, line) for line in reversed(table.title))]
    parsed = [(where, context.headings.parse(COPY_MARK.sub("", text))) for where, text in labels]
    # A title that is wholly understood, such as `System: stm`, outranks the names; any other is prose.
    parsed.sort(key=lambda label: label[0] != TITLE or bool(label[1].rest))
    candidates = {}
    if "system" not in roles.single and not any(column.system for column in columns):
        candidates["system"] = _systems(parsed if len(roles.translations) < 2 else [], context)
    if "criterion" not in roles.single and not all(column.criterion for column in columns):
        is_open = not any(column.criterion for column in columns)
        candidates["criterion"] = _criteria(parsed if is_open else [], context)
    best = {what: next((clue for clue in clues if clue.name), None) for what, clues in candidates.items()}
    return {what: clue for what, clue in best.items() if clue}


def _systems(labels: Sequence[tuple[str, Heading]], context: Context) -> Iterator[Clue]:
    yield Clue(context.systems.declared.get("", ""), "--system")
    for where, label in labels:
        words = [word.key for word in words_of(label.text)]
        # `human_eval.xlsx` does not rate the human reference.
        is_adjective = (
            label.system in context.outputs.references and len(words) > 1 and REFERENCES & set(words)
        )
        if label.system and not is_adjective and not (where == TITLE and label.rest):
            yield Clue(label.system, where)
    if len(context.outputs.systems) == 1:
        yield Clue(context.outputs.systems[0], "the run has no other")


def _criteria(labels: Sequence[tuple[str, Heading]], context: Context) -> Iterator[Clue]:
    yield Clue(folded_name(context.request.criterion), "--criterion")
    declared = list(filter(None, context.scales))
    for where, label in labels:
        if label.criterion and (
            where != TITLE or not label.rest or label.criterion in {*STANDARD, *declared}
        ):
            yield Clue(label.criterion, where)
    if labels and len(declared) == 1:
        yield Clue(declared[0], "--scale")
