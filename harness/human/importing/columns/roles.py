"""Which columns say what was rated, and by whom: found by their headings, or by what they hold."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

from harness.errors import HarnessError
from harness.human.importing.context import FLAG_ROLES, Context
from harness.human.importing.tables.table import MOST, NEARLY_ALL, Table
from harness.human.importing.words.heading_parser import Heading
from harness.human.importing.words.vocabulary import (
    ITEM_TYPES,
    LOOSE_ROLES,
    ROLES,
    WORDS_IN_LABEL,
    role_of,
    segment_number,
    squashed,
    words_of,
)

_LONGEST_NAME = 200


@dataclass
class Roles:
    single: dict[str, int] = field(default_factory=dict)
    """The column of each role that only one can have."""
    translations: list[int] = field(default_factory=list)
    references: list[int] = field(default_factory=list)
    declared_scores: dict[int, str] = field(default_factory=dict)
    """Columns that `--column` says hold scores, with the role that it gave them."""
    ignored: set[int] = field(default_factory=set)
    headings: list[Heading] = field(default_factory=list)

    @property
    def segment(self) -> int | None:
        """The column with each segment's id or number."""
        return self.single.get("id", self.single.get("segment"))

    @property
    def taken(self) -> set[int]:
        return self.ignored.union(
            self.single.values(), self.translations, self.references, self.declared_scores
        )

    @property
    def free(self) -> list[int]:
        return sorted(set(range(len(self.headings))) - self.taken)

    @property
    def has_text(self) -> bool:
        return bool(self.translations) or "source" in self.single

    @property
    def locates_rows(self) -> bool:
        return self.has_text or self.segment is not None


def find_roles(table: Table, context: Context) -> Roles:
    """The surest evidence comes first, and each pass looks only at the columns that are still free."""
    roles = _declared_roles(table, context)
    finder = _Finder(table, context, roles)
    finder.by_system_names()
    finder.by_heading(ROLES)
    finder.by_text()
    finder.by_heading(LOOSE_ROLES)
    finder.by_other_content()
    return roles


def _declared_roles(table: Table, context: Context) -> Roles:
    columns: dict[str, list[int]] = defaultdict(list)
    for role, heading in context.column_flags:
        if found := table.find(heading):
            columns[role] += found
    roles = Roles(translations=columns.pop("translation", []), ignored=set(columns.pop("ignore", [])))
    for role, found in columns.items():
        if role == "score" or role not in FLAG_ROLES or (len(found) > 1 and role in ("judge", "criterion")):
            roles.declared_scores |= dict.fromkeys(found, role)
        elif len(found) > 1:
            raise HarnessError(
                f"{table.origin}: several columns are given as {role}; name one, by its letter"
            )
        else:
            roles.single[role] = found[0]
    return roles


class _Finder:
    def __init__(self, table: Table, context: Context, roles: Roles) -> None:
        self.table, self.context, self.roles = table, context, roles
        roles.headings = list(map(context.headings.parse, table.headings))
        self.headed_systems = {heading.system for heading in roles.headings} & set(
            context.run.manifest.systems
        )

    def _free(self) -> list[int]:
        return [column for column in self.roles.free if self.table.samples[column]]

    def _score_share(self, column: int) -> float:
        scores = self.context.scores
        return self.table.share(column, lambda cell: scores.is_blank(cell) or scores.is_score(cell))

    def _wordy(self) -> list[int]:
        """Free columns that hold neither scores nor remarks."""
        free = (column for column in self._free() if not self.roles.headings[column].is_aside)
        return [column for column in free if self._score_share(column) < MOST]

    def _by_content(self, role: str, test: Callable[[str], object], least: float = NEARLY_ALL) -> None:
        if role not in self.roles.single:
            # A judge may be called `human`, or bear the name of a model that is also a system.
            columns = (c for c in self._wordy() if role_of(self.table.headings[c], ROLES) != "judge")
            shares = {column: self.table.share(column, test) for column in columns}
            if shares and max(shares.values()) >= least:
                self.roles.single[role] = max(shares, key=shares.__getitem__)

    def _is_system(self, cell: str) -> bool:
        return len(cell) < _LONGEST_NAME and bool(self.context.systems.find(cell))

    def by_system_names(self) -> None:
        """Under any heading; but beside a column for each system, such a column says which was preferred."""
        if len(self.headed_systems) < 2:
            self._by_content("system", self._is_system)

    def by_heading(self, vocabulary: dict[str, frozenset[str]]) -> None:
        candidates = defaultdict(list)
        for column in self._free():
            role = role_of(self.table.headings[column], vocabulary)
            if role and self._suits(column, role, is_loose=vocabulary is LOOSE_ROLES):
                candidates[role].append(column)
        self.roles.translations += candidates.pop("translation", [])
        # Segments come last, as a doubt about them does not matter where there is text.
        for role, columns in sorted(candidates.items(), key=lambda item: item[0] == "segment"):
            self._assign(role, columns)
            self.roles.ignored.update(column for column in columns if column != self.roles.single.get(role))

    def _suits(self, column: int, role: str, *, is_loose: bool) -> bool:
        table, context = self.table, self.context
        if context.systems.exactly(table.headings[column]) and self._score_share(column) >= MOST:
            return False
        match role:
            case "segment":
                return "id" not in self.roles.single and table.share(column, self._is_segment) >= MOST
            case "source":
                return context.outputs.has_source and self._score_share(column) < NEARLY_ALL
            case "translation" | "criterion":
                return self._score_share(column) < NEARLY_ALL
            case "item type":
                return table.share(column, lambda cell: squashed(cell) in ITEM_TYPES) >= NEARLY_ALL
            case "judge" if is_loose:
                return len(set(table.cells(column))) <= max(len(table.rows) * MOST, 2)
        return True

    def _is_segment(self, cell: str) -> bool:
        return segment_number(cell) is not None or bool(self.context.segments.with_id(cell))

    def _assign(self, role: str, columns: list[int]) -> None:
        if role in self.roles.single:
            return
        if all(self.table.cells(column) == self.table.cells(columns[0]) for column in columns[1:]):
            self.roles.single[role] = columns[0]
        elif not (role == "segment" and self.roles.has_text):
            raise HarnessError(
                f"{self.table.origin}: the {role} could be in {self.table.listed(columns, ' or ')}; "
                f"say which with --column {role}=HEADER"
            )

    def by_text(self) -> None:
        context, roles = self.context, self.roles
        if "system" in roles.single or not self.headed_systems:
            # So `Human score` is not a score of the human reference.
            roles.headings = [
                context.headings.parse(text, with_systems=False) for text in self.table.headings
            ]
        if context.outputs.has_source:
            self._by_content("source", context.segments.with_source, MOST)
        if len(roles.translations) > 1:
            # Beside `MT`, a column headed `Translation` may be the human one.
            roles.references = list(filter(self._is_reference, roles.translations))
            roles.translations = [column for column in roles.translations if column not in roles.references]
        is_headed = bool(roles.translations)
        for column in self._wordy():
            heading = roles.headings[column]
            if heading.criterion or heading.says_score or role_of(heading.text, LOOSE_ROLES):
                continue
            if self._is_reference(column):
                roles.references.append(column)
            elif self._is_translation(column, beside_another=is_headed):
                roles.translations.append(column)
        roles.translations.sort()

    def _is_reference(self, column: int) -> bool:
        context, heading = self.context, self.roles.headings[column]
        if context.systems.find(heading.text) in context.outputs.references:
            return True
        share = self.table.share(column, context.segments.with_reference)
        return (
            not heading.system
            and share >= NEARLY_ALL
            and share > self.table.share(column, context.segments.with_output)
        )

    def _is_translation(self, column: int, *, beside_another: bool) -> bool:
        heading = self.roles.headings[column]
        share = self.table.share(column, self.context.segments.with_output)
        if heading.system or any(word.key in ROLES["translation"] for word in words_of(heading.text)):
            return share > 0 or self.table.share(column, _is_sentence) >= MOST
        return share >= MOST and not beside_another

    def by_other_content(self) -> None:
        context = self.context
        if "segment" not in self.roles.single:
            self._by_content("id", context.segments.with_id)
        if not any(heading.criterion for heading in self.roles.headings):
            self._by_content("criterion", context.headings.criterion)
        self._by_content("judge", self._is_judge)

    def _is_judge(self, cell: str) -> bool:
        context = self.context
        return not _is_sentence(cell) and bool(
            context.is_known_judge(cell) or context.headings.parse(cell).judge
        )


def _is_sentence(cell: str) -> bool:
    return len(cell.split()) > WORDS_IN_LABEL
