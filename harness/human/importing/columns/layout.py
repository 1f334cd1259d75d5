"""All that must be known of a table before its rows can be read."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

from harness.errors import HarnessError
from harness.human.importing.columns.attribution import with_texts, with_unknown_words
from harness.human.importing.columns.refusals import NoRatingsError, check_scores, check_segments
from harness.human.importing.columns.roles import Roles, find_roles
from harness.human.importing.columns.score_columns import ScoreColumn, find_score_columns
from harness.human.importing.columns.segment_numbers import Numbering, numbering_doubt, possible_numberings
from harness.human.importing.columns.whole_sheet import Clue, whole_sheet_clues
from harness.human.importing.context import Context
from harness.human.importing.tables.table import Table
from harness.human.importing.words.vocabulary import CONTROL_TYPES, is_summary, squashed
from harness.languages import base_language

_GROUPED = 0.4
"""A column that is empty in this share of the rated rows gives its value once for each group of rows."""


@dataclass(frozen=True)
class Layout:
    table: Table
    """Without the rows that are `left_out`, and with the gaps of the `grouped` columns filled."""
    left_out: Counter[str]
    grouped: list[int]
    roles: Roles
    scores: list[ScoreColumn]
    clues: dict[str, Clue]
    """The `system` and `criterion` of the whole table, if it has them."""
    numberings: list[Numbering]
    """Once settled: one, or none if rows are found by their text."""

    @property
    def texts(self) -> list[int]:
        return sorted({column.translation for column in self.scores if column.translation is not None})

    @property
    def unread(self) -> list[int]:
        """Filled columns that play no part."""
        used = {*self.roles.single.values(), *self.texts, *(column.index for column in self.scores)}
        return [column for column in self.table.columns if column not in used and self.table.samples[column]]

    def description(self) -> dict[str, str]:
        table, segment = self.table, self.roles.segment
        found = {"segment": "found by its text", "system": "found by the translation" if self.texts else ""}
        if self.numberings and segment is not None:
            found["segment"] = f"column {table.names[segment]}, {self.numberings[0].value}"
        found |= {
            role: f"column {table.names[at]}" for role, at in self.roles.single.items() if at != segment
        }
        found |= {what: str(clue) for what, clue in self.clues.items()}
        found |= {f"gaps in {table.names[column]}": "filled from the row above" for column in self.grouped}
        return found | {
            "translation": f"column {table.listed(self.texts)}" if self.texts else "",
            "scores": "\n".join(
                f"column {table.names[column.index]}{column.meaning}" for column in self.scores
            ),
            "not read": table.listed(self.unread),
        }


def find_layouts(files: Iterable[Sequence[Table]], context: Context) -> dict[Table, Layout]:
    """For each table that harness did not export and that holds ratings."""
    layouts = dict(found for tables in files for found in _layouts_in(tables, context))
    return {table: _settled(layout, layouts.values()) for table, layout in layouts.items()}


def _layouts_in(tables: Sequence[Table], context: Context) -> Iterator[tuple[Table, Layout]]:
    faults = []
    for table in tables:
        try:
            if table.id_column is None:
                yield table, _layout(table, context)
        except NoRatingsError as fault:
            faults.append(fault)
            if fault.is_suspect:
                context.warn(f"{fault}. This sheet was not read")
    if faults and len(faults) == len(tables):
        raise faults[0]


def _layout(table: Table, context: Context) -> Layout:
    roles = find_roles(table, context)
    check_segments(table, roles, context)
    scores = find_score_columns(table, roles, context)
    check_scores(table, roles, scores, context)
    table, left_out = _without_unwanted_rows(table, roles, context)
    scores = with_texts(scores, table, roles)
    clues = whole_sheet_clues(table, roles, scores, context)
    given = {*roles.single, *clues, *(["judge"] if context.request.judge else [])}
    scores = with_unknown_words(scores, given, table, context)
    grouped = _grouped_columns(table, roles, scores)
    table = _filled_down(table, grouped, scores[0].index) if grouped else table
    return Layout(table, left_out, grouped, roles, scores, clues, possible_numberings(table, roles, context))


def _without_unwanted_rows(table: Table, roles: Roles, context: Context) -> tuple[Table, Counter[str]]:
    """Appraise's export has control items, scores of whole documents, and other language pairs."""
    single, corpus = roles.single, context.run.manifest.corpus
    languages = {"source language": corpus.source_lang, "target language": corpus.target_lang}
    wanted = {single[role]: base_language(tag) for role, tag in languages.items() if role in single}
    language_of, type_of = cache(_language), cache(squashed)
    rows, left_out, other_pair = [], Counter[str](), "rows of other language pairs"
    for number, cells in table.rows:
        if wanted and any(language_of(cells[column]) not in (None, tag) for column, tag in wanted.items()):
            left_out[other_pair] += 1
        elif "item type" in single and type_of(cells[single["item type"]]) in CONTROL_TYPES:
            left_out["control rows"] += 1
        elif "document score" in single and cells[single["document score"]].lower() == "true":
            left_out["scores of whole documents"] += 1
        else:
            rows.append((number, cells))
    if left_out[other_pair] == len(table.rows):
        pairs = dict.fromkeys("-".join(cells[column] for column in wanted) for _, cells in table.rows)
        raise HarnessError(f"{table.origin} rates {', '.join(pairs)}, but this run is {corpus.languages}")
    return replace(table, rows=rows) if left_out else table, left_out


def _language(cell: str) -> str | None:
    try:
        return base_language(cell)
    except HarnessError:
        return None


def _grouped_columns(table: Table, roles: Roles, scores: Sequence[ScoreColumn]) -> list[int]:
    naming = ("segment", "id", "source", "system", "judge", "criterion")
    rated = [cells for _, cells in table.rows if any(cells[column.index] for column in scores)]
    return [
        column
        for role, column in roles.single.items()
        if role in naming and sum(not cells[column] for cells in rated) >= max(_GROUPED * len(rated), 2)
    ]


def _filled_down(table: Table, columns: Sequence[int], first_score: int) -> Table:
    rows, above = [], dict.fromkeys(columns, "")
    for number, cells in table.rows:
        if any(cells[column] for column in columns) or not is_summary(cells[:first_score]):
            above = {column: cells[column] or above[column] for column in columns}
            cells = [above.get(column, cell) for column, cell in enumerate(cells)]
        rows.append((number, cells))
    return replace(table, rows=rows)


def _settled(layout: Layout, layouts: Iterable[Layout]) -> Layout:
    """A table that does not show where its numbers start follows those with the same headings that do."""
    if len(layout.numberings) < 2:
        return layout
    alike = (other.numberings for other in layouts if other.table.headings == layout.table.headings)
    shown = {numberings[0] for numberings in alike if len(numberings) == 1}
    if len(shown) == 1 and shown <= set(layout.numberings):
        return replace(layout, numberings=list(shown))
    raise numbering_doubt(layout.table, layout.roles.single["segment"], layout.numberings)
