"""Which columns say what was rated, and by whom: found by their headings, or by what they hold."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from harness.errors import HarnessError
from harness.human.importing.appraise import ITEM_TYPES
from harness.human.importing.context import ROLES as FLAG_ROLES
from harness.human.importing.context import Context
from harness.human.importing.table import Table
from harness.human.importing.vocabulary import LOOSE_ROLES, ROLES, role_of, words_of

MOST = 0.5
NEARLY_ALL = 0.9
_SEGMENT_NUMBER = re.compile(r"(?i:#|s|seg|segment|sent|sentence|line|item)?[ _.#-]?(\d{1,9})(?:[.,]0*)?")


def segment_number(cell: str) -> int | None:
    found = _SEGMENT_NUMBER.fullmatch(cell)
    return int(found[1]) if found else None


@dataclass
class Roles:
    single: dict[str, int] = field(default_factory=dict)
    """The column of each role that only one can have."""
    translations: list[int] = field(default_factory=list)
    references: list[int] = field(default_factory=list)
    declared_scores: dict[int, str] = field(default_factory=dict)
    """Columns that `--column` says hold scores, with the role that it gave them."""
    ignored: set[int] = field(default_factory=set)

    @property
    def taken(self) -> set[int]:
        return {
            *self.single.values(),
            *self.translations,
            *self.references,
            *self.declared_scores,
            *self.ignored,
        }

    @property
    def locates_rows(self) -> bool:
        return bool(self.translations or self.single.keys() & {"segment", "id", "source"})


def find_roles(table: Table, context: Context) -> Roles:
    roles = _declared_roles(table, context)
    finder = _Finder(table, context, roles)
    finder.by_system_names()
    finder.by_heading(ROLES)
    finder.by_text()
    finder.by_heading(LOOSE_ROLES)
    finder.by_other_content()
    return roles


def _declared_roles(table: Table, context: Context) -> Roles:
    columns = defaultdict(list)
    for role, heading in context.columns:
        _add_virtual_column(table, heading.lower())
        if found := table.find(heading):
            columns[role] += found
            context.found_columns.add((role, heading))
    roles = Roles(translations=columns.pop("translation", []), ignored=set(columns.pop("ignore", [])))
    for role, found in columns.items():
        if role == "score" or role not in FLAG_ROLES or (len(found) > 1 and role in ("judge", "criterion")):
            roles.declared_scores |= dict.fromkeys(found, role)
        elif len(found) > 1:
            raise HarnessError(
                f"{table.origin}: more than one column is given as {role}; name one, by its letter"
            )
        else:
            roles.single[role] = found[0]
    return roles


def _add_virtual_column(table: Table, heading: str) -> None:
    origin = table.origin
    names = {"@sheet": origin.sheet or origin.path.stem, "@file": origin.path.stem}
    if heading in table.headings:
        return
    if heading in names:
        table.add_column(heading, [names[heading]] * len(table.rows))
    elif heading == "@row" and table.rows:
        above = table.header_row or table.rows[0][0] - 1
        table.add_column(heading, [str(number - above) for number, _ in table.rows])


class _Finder:
    def __init__(self, table: Table, context: Context, roles: Roles) -> None:
        self.table, self.context, self.roles = table, context, roles

    def _free(self) -> list[int]:
        taken = self.roles.taken
        return [
            column
            for column in range(len(self.table.headings))
            if column not in taken and self.table.sample(column)
        ]

    def _wordy(self) -> list[int]:
        """Free columns that hold neither scores nor remarks."""
        return [
            column
            for column in self._free()
            if self.table.share(column, self._is_score_or_blank) < MOST
            and not self.context.headings.read(self.table.headings[column]).is_aside
        ]

    def _is_score_or_blank(self, cell: str) -> bool:
        scores = self.context.scores
        return scores.is_blank(cell) or (scores.number(cell) is not None and len(cell.split()) < 5)

    def _is_segment(self, cell: str) -> bool:
        return segment_number(cell) is not None or cell.casefold() in self.context.by_id

    def _assign(self, role: str, columns: list[int]) -> None:
        if role in self.roles.single or not columns:
            return
        if any(self.table.cells(column) != self.table.cells(columns[0]) for column in columns[1:]):
            if role == "segment" and self.roles.locates_rows:
                self.roles.ignored.update(columns)
                return
            names = " or ".join(map(self.table.name, columns))
            raise HarnessError(
                f"{self.table.origin}: the {role} could be in {names}; say which with --column {role}=HEADER"
            )
        self.roles.single[role] = columns[0]
        self.roles.ignored.update(columns[1:])

    def _best(self, role: str, test: Callable[[str], object], least: float) -> None:
        if role not in self.roles.single:
            shares = {column: self.table.share(column, test) for column in self._wordy()}
            if shares and max(shares.values()) >= least:
                self.roles.single[role] = max(shares, key=shares.__getitem__)

    def by_system_names(self) -> None:
        """A column of the run's systems may have any heading. But `Preferred` beside them does not say what was rated."""
        headings = (self.context.headings.read(heading) for heading in self.table.headings)
        names_systems = len({heading.system for heading in headings} - {None}) > 1
        if not names_systems and not any(
            role_of(heading, ROLES) == "system" for heading in self.table.headings
        ):
            self._best("system", lambda cell: len(cell) < 200 and self.context.systems.find(cell), NEARLY_ALL)

    def by_heading(self, vocabulary: dict[str, frozenset[str]]) -> None:
        candidates = defaultdict(list)
        for column in self._free():
            role = role_of(self.table.headings[column], vocabulary)
            if role and self._suits(column, role, is_loose=vocabulary is LOOSE_ROLES):
                candidates[role].append(column)
        self.roles.translations += candidates.pop("translation", [])
        if "id" in self.roles.single:
            candidates.pop("segment", None)
        if len(candidates["system"]) > 1:
            candidates["system"] = [
                max(candidates["system"], key=lambda c: self.table.share(c, self.context.systems.find))
            ]
        for role, columns in sorted(candidates.items(), key=lambda item: item[0] == "segment"):
            self._assign(role, columns)
            self.roles.ignored.update(column for column in columns if column != self.roles.single.get(role))

    def _suits(self, column: int, role: str, *, is_loose: bool) -> bool:
        match role:
            case "segment":
                return self.table.share(column, self._is_segment) >= MOST
            case "source":
                return self.context.has_source
            case "translation" | "criterion":
                return self.table.share(column, self._is_score_or_blank) < NEARLY_ALL
            case "item type":
                return self.table.share(column, lambda cell: cell.lower() in ITEM_TYPES) >= NEARLY_ALL
            case "judge" if is_loose:
                return len(set(self.table.cells(column))) <= max(len(self.table.rows) * MOST, 2)
        return True

    def by_text(self) -> None:
        if self.context.has_source:
            self._best("source", self.context.with_source, MOST)
        is_headed = bool(self.roles.translations)
        for column in self._wordy():
            heading = self.context.headings.read(
                self.table.headings[column], with_systems="system" not in self.roles.single
            )
            if heading.criterion or heading.says_score or role_of(heading.text, LOOSE_ROLES):
                continue
            outputs = self.table.share(column, self.context.with_output)
            references = self.table.share(column, self.context.with_reference)
            is_prose = self.table.share(column, lambda cell: len(cell.split()) > 3) >= MOST
            says_translation = any(word.key in ROLES["translation"] for word in words_of(heading.text))
            is_reference = self.context.systems.find(heading.text) in self.context.outputs.references
            if is_reference or (references >= NEARLY_ALL and references > outputs and not heading.system):
                self.roles.references.append(column)
            elif (outputs >= MOST and not is_headed) or (
                (heading.system or says_translation) and (outputs or is_prose)
            ):
                self.roles.translations.append(column)
        self.roles.translations.sort()

    def by_other_content(self) -> None:
        if not self.roles.single.keys() & {"segment", "id"}:
            self._best("id", lambda cell: cell.casefold() in self.context.by_id, NEARLY_ALL)
        if not any(map(self.context.headings.criterion, self.table.headings)):
            self._best("criterion", self.context.headings.criterion, NEARLY_ALL)
        self._best("judge", self._is_judge, NEARLY_ALL)

    def _is_judge(self, cell: str) -> bool:
        return cell.lower() in self.context.known_judges or bool(
            len(cell) < 20 and self.context.headings.read(cell).judge
        )
