"""Reading a sheet that someone else laid out."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from harness.errors import HarnessError
from harness.human.criteria import folded_name
from harness.human.importing.appraise import RATED_ITEM
from harness.human.importing.context import Context
from harness.human.importing.headings import Heading
from harness.human.importing.matching import Match, Matcher
from harness.human.importing.numbering import Numbering, possible_numberings
from harness.human.importing.reading import SUMMARY_ROWS, Entry, Reading, is_summary
from harness.human.importing.roles import Roles
from harness.human.importing.score_columns import Given, ScoreColumn, ScoreColumns
from harness.human.importing.scores import UnreadableError, parse_number
from harness.human.importing.table import Row, Table
from harness.human.importing.vocabulary import COPY_MARK, REFERENCES, words_of
from harness.languages import base_language

UNNAMED_CRITERION = "score"
_GROUPED = 0.4
"""A column that is empty in this share of the rated rows gives its value once for each group of rows."""


class ForeignSheet:
    def __init__(self, table: Table, roles: Roles, context: Context) -> None:
        self.table, self.roles, self.context = table, roles, context
        self.reading = Reading(table.origin, title=table.title)
        chooser = ScoreColumns(table, roles, context)
        self.columns = chooser.choose()
        if not self.columns:
            return
        table.rows = list(self._rated_rows())
        self.columns = chooser.with_texts(self.columns)
        self.system, self.criterion = self._whole_sheet_system(), self._whole_sheet_criterion()
        given = Given(
            system=bool(self.system) or "system" in roles.single,
            criterion=bool(self.criterion) or "criterion" in roles.single,
            judge=bool(context.request.judge) or "judge" in roles.single,
        )
        self.columns = chooser.explained(self.columns, given)
        self.reading.warnings += [
            f"{table.origin}: {table.name(column)} holds numbers but was not read; if they are scores, "
            f"add --scale '{table.headings[column]}=LOW-HIGH'"
            for column in chooser.passed_over
        ]
        self._fill_groups()
        self.numberings = possible_numberings(table, roles, context)

    def _rated_rows(self) -> Iterator[Row]:
        """Without control items, whole-document scores and other language pairs."""
        single, corpus = self.roles.single, self.context.run.manifest.corpus
        languages = {"source language": corpus.source_lang, "target language": corpus.target_lang}
        wanted = [(single[role], base_language(tag)) for role, tag in languages.items() if role in single]
        language_of = cache(_language)
        other_pairs: Counter[str] = Counter()
        for number, cells in self.table.rows:
            if wanted and any(
                language_of(cells[column]) not in (None, language) for column, language in wanted
            ):
                other_pairs["-".join(cells[column] for column, _ in wanted)] += 1
            elif "item type" in single and cells[single["item type"]].lower() not in (RATED_ITEM, ""):
                self.reading.left_out["control rows"] += 1
            elif "document score" in single and cells[single["document score"]].lower() == "true":
                self.reading.left_out["scores of whole documents"] += 1
            else:
                yield number, cells
        if other_pairs.total() == len(self.table.rows) > 0:
            raise HarnessError(
                f"{self.table.origin} rates {', '.join(other_pairs)}, but this run is {corpus.languages}"
            )
        self.reading.left_out += Counter({"rows of other language pairs": other_pairs.total()})

    def _outer_names(self) -> Iterator[tuple[str, Heading]]:
        origin = self.table.origin
        for where, name in (("the sheet's name", origin.sheet), ("the file's name", origin.path.stem)):
            yield where, self.context.headings.read(COPY_MARK.sub("", name))

    def _whole_sheet_system(self) -> str | None:
        outputs = self.context.outputs
        if "system" in self.roles.single or any(column.heading.system for column in self.columns):
            return None
        found = [("--system", self.context.systems.declared.get(""))]
        for where, name in self._outer_names() if len(self.roles.translations) < 2 else ():
            # `human_eval.xlsx` does not rate the human reference.
            words = [word.key for word in words_of(name.text)]
            if not (name.system in outputs.references and len(words) > 1 and REFERENCES.intersection(words)):
                found.append((where, name.system))
        if len(outputs.systems) == 1:
            found.append(("the run has no other", outputs.systems[0]))
        return self._first("system", found)

    def _whole_sheet_criterion(self) -> str | None:
        if "criterion" in self.roles.single or all(column.heading.criterion for column in self.columns):
            return None
        found: list[tuple[str, str | None]] = [("--criterion", folded_name(self.context.request.criterion))]
        if not any(column.heading.criterion for column in self.columns):
            found += [(where, name.criterion) for where, name in self._outer_names()]
            if len(declared := [name for name in self.context.scales if name]) == 1:
                found.append(("--scale", declared[0]))
        return self._first("criterion", found)

    def _first(self, what: str, found: list[tuple[str, str | None]]) -> str | None:
        for where, name in found:
            if name:
                self.reading.understood[what] = f"{name} ({where})"
                return name
        return None

    def _fill_groups(self) -> None:
        rated = [cells for _, cells in self.table.rows if any(cells[column.index] for column in self.columns)]
        names = ("segment", "id", "source", "system", "judge", "criterion")
        for column in (self.roles.single[role] for role in names if role in self.roles.single):
            if rated and sum(not cells[column] for cells in rated) >= max(_GROUPED * len(rated), 2):
                previous = ""
                for _, cells in self.table.rows:
                    if is_summary(cells[: self.columns[0].index]) and not cells[column]:
                        continue
                    previous = cells[column] = cells[column] or previous
                self.reading.understood[f"gaps in {self.table.name(column)}"] = "filled from the row above"

    def read(self, numbering: Numbering | None) -> Reading:
        matcher = Matcher(self.table, self.roles, numbering, self.context)
        rows = _RowReader(self, matcher)
        for number, cells in self.table.rows:
            rows.read(number, cells)
        self._describe(matcher)
        return self.reading

    def _describe(self, matcher: Matcher) -> None:
        table, single, understood = self.table, self.roles.single, self.reading.understood
        for role, column in single.items():
            if role not in ("segment", "id"):
                understood[role] = f"column {table.name(column)}"
            elif matcher.numbering:
                understood["segment"] = f"column {table.name(column)}, {matcher.numbering.value}"
        understood.setdefault("segment", "found by its text")
        if renamed := [
            f"{name} = {'+'.join(found)}" for name, found in matcher.names.items() if found != (name,)
        ]:
            understood["system"] += f" ({'; '.join(renamed)})"
        if texts := sorted({column.translation for column in self.columns if column.translation is not None}):
            understood["translation"] = f"column {', '.join(map(table.name, texts))}"
            understood.setdefault("system", "found by the translation")
        understood["scores"] = "; ".join(map(self._column_text, self.columns))
        used = {*single.values(), *texts, *(column.index for column in self.columns)}
        unused = [
            column for column in range(len(table.headings)) if column not in used and table.sample(column)
        ]
        if unused:
            understood["not read"] = ", ".join(map(table.name, unused))
        self.reading.unused = [
            table.name(column)
            for column in unused
            if column not in self.roles.taken
            and not self.context.headings.read(table.headings[column]).is_aside
        ]
        self.reading.names_judges = "judge" in single or all(column.heading.judge for column in self.columns)

    def _column_text(self, column: ScoreColumn) -> str:
        heading = column.heading
        parts = {"criterion": heading.criterion, "system": heading.system, "judge": heading.judge}
        meaning = ", ".join(f"{what} {name}" for what, name in parts.items() if name)
        return self.table.name(column.index) + (f" = {meaning}" if meaning else "")


def _language(cell: str) -> str | None:
    try:
        return base_language(cell)
    except HarnessError:
        return None


class _RowReader:
    def __init__(self, sheet: ForeignSheet, matcher: Matcher) -> None:
        self.sheet, self.reading = sheet, sheet.reading
        self.match = cache(matcher.match)
        self.is_blank = cache(sheet.context.scores.is_blank)
        self.criterion_named = cache(self._criterion_named)
        self.width = len(sheet.table.headings)
        self.columns = [(column, sheet.table.name(column.index)) for column in sheet.columns]
        single = sheet.roles.single | {
            "segment": sheet.roles.single.get("id", sheet.roles.single.get("segment"))
        }
        self.role_columns = [
            single.get(role) for role in ("segment", "source", "system", "judge", "criterion")
        ]
        self.seen: Counter[tuple[object, ...]] = Counter()

    def _criterion_named(self, cell: str) -> str:
        heading = self.sheet.context.headings.read(cell, with_systems=False)
        name = heading.criterion if heading.criterion and not heading.rest else folded_name(cell)
        if heading.scale:
            self.reading.stated_scales[name] = heading.scale
        return name

    def read(self, row: int, cells: list[str]) -> None:
        filled = [(column, name) for column, name in self.columns if not self.is_blank(cells[column.index])]
        if not filled:
            return
        if (
            len(cells) > self.width
            and not self.sheet.table.origin.sheet
            and parse_number(cells[self.width]) is not None
        ):
            self.reading.reject(
                row, "the row has more cells than the header; put a cell that holds the separator in quotes"
            )
            return
        about = ["" if column is None else cells[column] for column in self.role_columns]
        for column, name in filled:
            try:
                self.reading.entries.append(self._entry(row, cells, about, column, name))
            except UnreadableError as error:
                if self._is_remark(cells, about, [column for column, _ in filled]):
                    self.reading.left_out[SUMMARY_ROWS] += 1
                    return
                self.reading.reject(
                    row, str(error), name if column.translation is not None or column.heading.system else ""
                )

    def _entry(self, row: int, cells: list[str], about: list[str], column: ScoreColumn, name: str) -> Entry:
        number, source, system, judge, criterion = about
        heading = column.heading
        text = "" if column.translation is None else cells[column.translation]
        matches = self.match(number, source, system, heading.system or self.sheet.system, text)
        judge = heading.judge or judge
        if not judge and "judge" in self.sheet.roles.single and not self.sheet.context.request.judge:
            raise UnreadableError("the row names no judge; fill it in, or add --judge NAME")
        if not criterion and not heading.criterion and "criterion" in self.sheet.roles.single:
            raise UnreadableError("the row names no criterion; fill it in")
        criterion = (
            self.criterion_named(criterion)
            if criterion
            else heading.criterion or self.sheet.criterion or UNNAMED_CRITERION
        )
        if heading.scale:
            self.reading.stated_scales[criterion] = heading.scale
        found = matches[0] if len(matches) == 1 else self._next_of(matches, judge, criterion)
        return Entry(row, name, cells[column.index], judge, criterion, *found)

    def _next_of(self, matches: list[Match], judge: str, criterion: str) -> Match:
        """Rows for a segment that the test set repeats go to its repeats in turn."""
        key = (matches[0], judge, criterion)
        self.seen[key] += 1
        return matches[min(self.seen[key], len(matches)) - 1]

    def _is_remark(self, cells: list[str], about: list[str], filled: list[ScoreColumn]) -> bool:
        """Whether a row that rates nothing holds a total or a note, and so no rating is lost with it."""
        number, source, system, *_ = about
        texts = [cells[column] for column in self.sheet.roles.translations]
        if is_summary([*about, cells[0]]) and not (number.isdecimal() and not is_summary([system])):
            return True
        scores = (self.sheet.context.scores.number(cells[column.index]) for column in filled)
        return (
            not any([number, source, *texts])
            and not all(score is not None and score % 1 == 0 for score in scores)
            and not system
        )
