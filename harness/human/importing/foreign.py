"""Working out how someone else laid a sheet out."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from harness.errors import HarnessError
from harness.human.criteria import STANDARD, folded_name
from harness.human.importing.appraise import CONTROL_TYPES
from harness.human.importing.context import Context
from harness.human.importing.headings import Heading
from harness.human.importing.matching import Matcher
from harness.human.importing.meanings import Given, explained, with_texts
from harness.human.importing.numbering import Numbering, possible_numberings
from harness.human.importing.reading import FILE_NAME, Reading, is_summary
from harness.human.importing.roles import Roles
from harness.human.importing.rows import RowReader
from harness.human.importing.score_columns import ScoreColumn
from harness.human.importing.table import Row, Table
from harness.human.importing.vocabulary import COPY_MARK, REFERENCES, squashed, words_of
from harness.languages import base_language

_SYSTEM_LABEL = re.compile(r"\b(?:system|engine):? (\S+)", re.IGNORECASE)
_GROUPED = 0.4
"""A column that is empty in this share of the rated rows gives its value once for each group of rows."""


class ForeignSheet:
    def __init__(self, table: Table, roles: Roles, columns: list[ScoreColumn], context: Context) -> None:
        self.table, self.roles, self.context = table, roles, context
        self.reading = Reading(table.origin, title=table.title)
        table.rows = list(self._rated_rows())
        columns = with_texts(columns, table, roles)
        system, criterion = self._common_system(columns), self._common_criterion(columns)
        given = Given(
            system=bool(system) or "system" in roles.single,
            criterion=bool(criterion) or "criterion" in roles.single,
            judge=bool(context.request.judge) or "judge" in roles.single,
        )
        self.columns = explained(columns, given, table, context)
        self.common = Heading("", system=system, criterion=criterion)
        self._fill_groups()
        self.numberings = possible_numberings(table, roles, context)

    def _rated_rows(self) -> Iterator[Row]:
        """Without control items, whole-document scores and other language pairs."""
        single, corpus = self.roles.single, self.context.run.manifest.corpus
        languages = {"source language": corpus.source_lang, "target language": corpus.target_lang}
        wanted = {single[role]: base_language(tag) for role, tag in languages.items() if role in single}
        language_of, type_of = cache(_language), cache(squashed)
        other_pairs: Counter[str] = Counter()
        for number, cells in self.table.rows:
            if wanted and any(
                language_of(cells[column]) not in (None, tag) for column, tag in wanted.items()
            ):
                other_pairs["-".join(cells[column] for column in wanted)] += 1
            elif "item type" in single and type_of(cells[single["item type"]]) in CONTROL_TYPES:
                self.reading.left_out["control rows"] += 1
            elif "document score" in single and cells[single["document score"]].lower() == "true":
                self.reading.left_out["scores of whole documents"] += 1
            else:
                yield number, cells
        if other_pairs.total() == len(self.table.rows):
            pairs = ", ".join(other_pairs)
            raise HarnessError(f"{self.table.origin} rates {pairs}, but this run is {corpus.languages}")
        self.reading.left_out += Counter({"rows of other language pairs": other_pairs.total()})

    def _outer_names(self) -> Iterator[tuple[str, Heading]]:
        origin = self.table.origin
        for where, name in (("the sheet's name", origin.sheet), (FILE_NAME, origin.path.stem)):
            yield where, self.context.headings.read(COPY_MARK.sub("", name))

    def _common_system(self, columns: Sequence[ScoreColumn]) -> str | None:
        outputs = self.context.outputs
        if "system" in self.roles.single or any(column.heading.system for column in columns):
            return None
        found = [("--system", self.context.systems.declared.get(""))]
        for where, name in self._outer_names() if len(self.roles.translations) < 2 else ():
            # `human_eval.xlsx` does not rate the human reference.
            words = [word.key for word in words_of(name.text)]
            if not (name.system in outputs.references and len(words) > 1 and REFERENCES.intersection(words)):
                found.append((where, name.system))
        found.append(("the title", self.context.systems.exactly(self.table.caption)))
        if labelled := _SYSTEM_LABEL.search(self.table.title):
            found.append(("the title", self.context.systems.exactly(labelled[1])))
        if len(outputs.systems) == 1:
            found.append(("the run has no other", outputs.systems[0]))
        return self._first("system", found)

    def _common_criterion(self, columns: Sequence[ScoreColumn]) -> str | None:
        if "criterion" in self.roles.single or all(column.heading.criterion for column in columns):
            return None
        found: list[tuple[str, str | None]] = [("--criterion", folded_name(self.context.request.criterion))]
        if not any(column.heading.criterion for column in columns):
            declared = list(filter(None, self.context.scales))
            titled = list({*STANDARD, *declared} & {word.key for word in words_of(self.table.title)})
            found.append(("the title", self.context.headings.criterion(self.table.caption)))
            found += [(where, name.criterion) for where, name in self._outer_names()]
            sole = {"the title": titled, "--scale": declared}
            found += [(where, names[0]) for where, names in sole.items() if len(names) == 1]
        return self._first("criterion", found)

    def _first(self, what: str, found: list[tuple[str, str | None]]) -> str | None:
        for where, name in found:
            if name:
                self.reading.understood[what] = f"{name} ({where})"
                return name
        return None

    def _fill_groups(self) -> None:
        rated = [cells for _, cells in self.table.rows if any(cells[column.index] for column in self.columns)]
        roles = ("segment", "id", "source", "system", "judge", "criterion")
        for column in (self.roles.single[role] for role in roles if role in self.roles.single):
            if sum(not cells[column] for cells in rated) < max(_GROUPED * len(rated), 2):
                continue
            previous = ""
            for _, cells in self.table.rows:
                if cells[column] or not is_summary(cells[: self.columns[0].index]):
                    previous = cells[column] = cells[column] or previous
            self.reading.understood[f"gaps in {self.table.name(column)}"] = "filled from the row above"

    def read(self, numbering: Numbering | None) -> Reading:
        matcher = Matcher(self.table, self.roles, numbering, self.context)
        reader = RowReader(matcher, self.columns, self.common, self.reading)
        for number, cells in self.table.rows:
            reader.read(number, cells)
        self._describe_roles(matcher)
        self._describe_other_columns()
        self.reading.names_judges = "judge" in self.roles.single or all(c.heading.judge for c in self.columns)
        return self.reading

    def _describe_roles(self, matcher: Matcher) -> None:
        understood = self.reading.understood
        understood["segment"] = "found by its text"
        for role, column in self.roles.single.items():
            if role not in ("segment", "id"):
                understood[role] = f"column {self.table.name(column)}"
            elif matcher.numbering:
                understood["segment"] = f"column {self.table.name(column)}, {matcher.numbering.value}"
        if matcher.is_blind:
            understood["system"] = "found by the translation"
        for name, systems in matcher.names.items():
            if systems != (name,):
                understood["system"] += f"\n{name} is {' and '.join(systems)}"

    def _describe_other_columns(self) -> None:
        table, understood = self.table, self.reading.understood
        if texts := sorted({column.translation for column in self.columns if column.translation is not None}):
            understood["translation"] = f"column {', '.join(map(table.name, texts))}"
            understood.setdefault("system", "found by the translation")
        understood["scores"] = "\n".join(map(self._meaning, self.columns))
        used = {*self.roles.single.values(), *texts, *(column.index for column in self.columns)}
        if unused := [column for column in table.columns if column not in used and table.sample(column)]:
            understood["not read"] = ", ".join(map(table.name, unused))
        unknown = (column for column in unused if column not in self.roles.taken)
        self.reading.unused = [
            table.name(column) for column in unknown if not self.roles.headings[column].is_aside
        ]

    def _meaning(self, column: ScoreColumn) -> str:
        heading = column.heading
        parts = {"criterion": heading.criterion, "system": heading.system, "judge": heading.judge}
        meaning = ", ".join(f"{what} {name}" for what, name in parts.items() if name)
        return f"column {self.table.name(column.index)}" + (f": {meaning}" if meaning else "")


def _language(cell: str) -> str | None:
    try:
        return base_language(cell)
    except HarnessError:
        return None
