"""What each column of a table holds: as flags declare, or by its heading, or by its cells.

No column of numbers is passed over on a guess. It is read, or is plainly something else, or the import asks.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace

from harness.errors import HarnessError
from harness.formats.headings import ROLES, role_of, squashed
from harness.formats.remarks import remark
from harness.formats.tables import Table
from harness.human.importing import words
from harness.human.importing.context import Context
from harness.human.importing.readings import MOST, NEARLY_ALL
from harness.human.importing.scores import segment_number
from harness.human.importing.words import AVERAGES, Label, has_role, keys_of, word_set
from harness.human.requests import COLUMN_ROLES
from harness.store.criteria import ACCURACY, STANDARD, folded_name, scale_flag
from harness.text import shell_word

_LONGEST_NAME = 200
_MOST_LABELS = 12
_FEWEST_ALIKE = 20
"""A column with one value in this many rows can show no difference between systems."""
_TIMES = word_set("time timestamp date duration seconds secs minutes")
_WITH_TIMES = _TIMES | word_set("s sec ms min in spent taken start end edit editing total")
_BOOKKEEPING = word_set(
    "session block group task version row order max diff difference delta agreement consensus z zscore normalized "
    "normalised words length chars characters bleu chrf ter wer comet match confidence unnamed"
).union(_WITH_TIMES, words.SUMMARIES, words.PARTS, ROLES)
"""Under a heading made of these, numbers on the scale raise a question, and numbers off it are no scores."""
_PLAIN_SCORES = word_set("value label note nota result answer response evaluation assessment da")


@dataclass(frozen=True, kw_only=True)
class ScoreColumn(Label):
    """A column, with what is known of its scores: at first, only what its heading says."""

    index: int
    translation: int | None = None
    """The column with the text that these scores are for."""

    @property
    def keys(self) -> set[str]:
        """The heading's unknown words, such as the `time` of `Rater time`."""
        name = "" if has_role(self.judge or "", "judge") else self.judge or ""
        return {key for key in keys_of(f"{self.rest} {name}") if not key.isdecimal()}


class Columns:
    def __init__(self, table: Table, context: Context, ignored: Collection[int]) -> None:
        self.table, self.context, self.ignored = table, context, set(ignored)
        self.single: dict[str, int] = {}
        """The column of each role that only one can have."""
        self.translations: list[int] = []
        self.references: list[int] = []
        self.labels = list(map(context.labels.parse, table.headings))
        self._headed = [role_of(text) or _weak_role(text) for text in table.headings]
        self._declared_scores: dict[int, str] = {}
        # The surest evidence comes first, and each step looks only at the columns that are still free.
        self._by_flags()
        self._find_system()
        self._find_texts()
        self._find_segment()
        self._by_heading("criterion", self._wordy().__contains__)
        if not any(label.criterion for label in self.labels):
            self._by_content("criterion", context.labels.criterion)
        self._by_heading("judge")
        self._by_heading("judge", headed="name")
        self._by_content("judge", context.is_known_judge)

    @property
    def segment(self) -> int | None:
        """The column with each segment's id or number."""
        return self.single.get("id", self.single.get("segment"))

    @property
    def has_text(self) -> bool:
        return bool(self.translations) or "source" in self.single

    @property
    def free(self) -> list[int]:
        taken = {*self.single.values(), *self.translations, *self.references, *self._declared_scores}
        return sorted(set(self.table.columns) - taken - self.ignored)

    def names(self, columns: Sequence[ScoreColumn]) -> str:
        return self.table.listed(column.index for column in columns)

    def _wordy(self) -> list[int]:
        """Free columns that hold neither scores nor comments."""
        scores, filled = self.context.scores, (c for c in self.free if self.table.samples[c])
        wordy = (
            c
            for c in filled
            if self.table.share(c, lambda x: scores.is_blank(x) or scores.is_score(x)) < MOST
        )
        return [column for column in wordy if not self.labels[column].is_comment]

    def _by_flags(self) -> None:
        columns: dict[str, list[int]] = defaultdict(list)
        for role, heading in self.context.column_flags:
            columns[role] += self.table.find(heading)
        self.translations = columns.pop("translation", [])
        self.ignored.update(columns.pop("ignore", []))
        for role, found in columns.items():
            if role == "score" or role not in COLUMN_ROLES or (found[1:] and role in ("judge", "criterion")):
                self._declared_scores |= dict.fromkeys(found, role)
            elif found[1:]:
                raise self._role_doubt(role, found)
            elif found:
                self.single[role] = found[0]

    def _role_doubt(self, role: str, found: Sequence[int]) -> HarnessError:
        return HarnessError(
            f"{self.table.sheet}: the {role} could be in {self.table.listed(found, ' or ')}; "
            f"say which with one --column {role}=HEADER"
        )

    def _by_content(self, role: str, test: Callable[[str], object], least: float = NEARLY_ALL) -> None:
        if role not in self.single:
            # A judge may be called `human`, or bear the name of a model that is also a system.
            shares = {c: self.table.share(c, test) for c in self._wordy() if self._headed[c] != "judge"}
            if shares and max(shares.values()) >= least:
                self.single[role] = max(shares, key=shares.__getitem__)

    def _by_heading(
        self, role: str, suits: Callable[[int], object] = lambda _: True, headed: str = ""
    ) -> None:
        """Several columns may be headed so if they say the same, as a judge's name and address do."""
        found = [c for c in self.free if self._headed[c] == (headed or role) and self.table.samples[c]]
        found = [column for column in found if not self.labels[column].system and suits(column)]
        if found and role not in self.single:
            rows = set(zip(*map(self.table.cells, found), strict=True))
            if role == "segment" and not all(len(set(row)) == 1 for row in rows):
                if not self.has_text:
                    raise self._role_doubt(role, found)
            elif role == "document" or all(len(set(cells)) == len(rows) for cells in zip(*rows, strict=True)):
                self.single[role] = found[0]
            else:
                raise self._role_doubt(role, found)
        if role in ("segment", "document"):
            self.ignored.update(found)

    def _find_system(self) -> None:
        context = self.context
        headed = {label.system for label in self.labels} & set(context.run.manifest.systems)
        # Beside a column for each system, one of their names says which was preferred.
        if len(headed) < 2:
            self._by_content("system", lambda cell: len(cell) < _LONGEST_NAME and context.systems.find(cell))
        self._by_heading("system", lambda column: not self.table.share(column, context.with_output))
        if "system" in self.single or not headed:
            # So `Human score` is not a score of the human reference.
            self.labels = [context.labels.parse(text, with_systems=False) for text in self.table.headings]

    def _find_texts(self) -> None:
        table, context = self.table, self.context
        if context.outputs.has_source:
            self._by_content("source", context.with_source, MOST)
            plainly = [c for c in self._wordy() if table.headings[c].lower().startswith(("source", "src"))]
            self._by_heading("source", plainly.__contains__)
        wordy = [c for c in self._wordy() if not self.labels[c].criterion and not self.labels[c].says_score]
        headed = [column for column in wordy if self._headed[column] in ("output", "translation")]
        is_found = bool(self.translations or headed)
        for column in (column for column in wordy if self._headed[column] not in ("judge", "criterion")):
            label, outputs = self.labels[column], table.share(column, context.with_output)
            references = table.share(column, context.with_reference)
            # Beside `MT`, a column headed `Translation` may be the human one.
            is_human = references >= NEARLY_ALL and references > outputs and headed != [column]
            is_headed = label.system or has_role(label.text, "output", "translation")
            shows_text = outputs or table.share(column, words.is_sentence) >= MOST
            if context.systems.find(label.text) in context.outputs.references or (
                is_human and not label.system
            ):
                self.references.append(column)
            elif column in headed or (is_headed and shows_text) or (outputs >= MOST and not is_found):
                self.translations = sorted([*self.translations, column])

    def _find_segment(self) -> None:
        def suits(column: int) -> bool:
            return self.table.share(column, lambda c: segment_number(c) is not None or with_id(c)) >= MOST

        with_id = self.context.with_id
        self._by_heading("segment", suits)
        self._by_heading("segment", suits, headed="id")
        if "segment" not in self.single:
            self._by_content("id", with_id)
        self._by_heading("document", lambda column: not self.labels[column].is_telling)

    def find_scores(self) -> list[ScoreColumn]:
        table, scales = self.table, self.context.scales
        found, free = list(map(self._column, self._declared_scores)), list(map(self._column, self.free))
        numbers = {column.index: self._numbers(column) for column in found + free}
        criteria = {
            None,
            *(column.criterion for column in found + free if not column.keys & AVERAGES),
        }
        free = [column for column in free if not _is_time_or_average(column, criteria)]
        # Flags that say where the scores are have answered for the other columns too.
        is_open = {"score", "judge", "criterion"}.isdisjoint(self._declared_scores.values())
        found += [c for c in free if is_open and _is_named(c, table.samples[c.index], numbers[c.index])]
        unknown = [column for column in free if numbers[column.index] and column not in found]
        if not found and len(unknown) == 1 and squashed(unknown[0].text) in _PLAIN_SCORES:
            return [ScoreColumn(unknown[0].text, index=unknown[0].index)]

        bounds = [bound for scale in scales.values() for bound in scale]
        bounds += [number for column in found for number in (*ACCURACY.scale, *numbers[column.index])]
        may_read = is_open and (not found or ("" in scales and any(column.criterion for column in found)))
        doubtful = []
        for column in unknown:
            values, is_bookkeeping = numbers[column.index], _is_bookkeeping(column)
            low, high = min(bounds or values), max(bounds or values)
            fits = sum(low <= value <= high for value in values) >= MOST * len(values)
            if fits and may_read and not is_bookkeeping:
                found.append(column)
            elif fits or not is_bookkeeping:
                doubtful.append(column)
        for column in doubtful if found else ():
            values, name = numbers[column.index], table.names[column.index]
            if is_open and (len(values) < _FEWEST_ALIKE or len(set(values)) > 1):
                raise self._score_doubt(column, found)
            remark(f"{table.sheet}: {name} holds numbers but was not read")
        return sorted(found, key=lambda column: column.index)

    def _column(self, index: int) -> ScoreColumn:
        label, role = self.labels[index], self._declared_scores.get(index, "score")
        if role == "judge":
            return ScoreColumn(label.text, judge=label.text, index=index)
        if role == "criterion":
            return ScoreColumn(label.text, criterion=folded_name(label.text), index=index)
        column = ScoreColumn(**vars(label), index=index)
        return column if role == "score" else replace(column, criterion=role)

    def _numbers(self, column: ScoreColumn) -> list[float]:
        """Empty unless most of the filled cells, or of the different ones, are scores."""
        scores = self.context.scores
        cells = [cell for cell in self.table.samples[column.index] if not scores.is_blank(cell)]
        numbers = [number for number in map(scores.number, cells) if number is not None]
        if column.is_comment and sum(map(scores.is_score, self.table.cells(column.index))) < MOST * len(
            self.table.rows
        ):
            return []
        is_most = len(numbers) >= MOST * len(cells) or len(set(numbers)) >= MOST * len(set(cells))
        return numbers if is_most else []

    def _score_doubt(self, column: ScoreColumn, found: Sequence[ScoreColumn]) -> HarnessError:
        name = self.table.names[column.index]
        if all(other.system for other in found) and not _is_bookkeeping(column):
            return self.system_doubt([column])
        remedy = f"add {scale_flag(folded_name(column.text))}" if column.text else "give it a heading"
        if not any(other.criterion or other.says_score for other in found):
            remedy += " for a criterion, or name each judge's column with --column judge=HEADER"
        return HarnessError(
            f"{self.table.sheet}: {name} holds numbers that may be scores. If they are, {remedy}; "
            f"if not, add --column {shell_word(f'ignore={column.text or name}')}"
        )

    def system_doubt(self, columns: Sequence[ScoreColumn]) -> HarnessError:
        return HarnessError(
            f"{self.table.sheet}: cannot tell which system is rated in {self.names(columns)}; the run has "
            f"{', '.join(self.context.outputs.systems)}. Map a name with --system NAME=SYSTEM, give the whole "
            "sheet's with --system SYSTEM, or use --column system=HEADER or --column ignore=HEADER"
        )


def _weak_role(heading: str) -> str | None:
    """For words that mean something else in other kinds of table, and yield to `segment` and `judge` here."""
    keys = {key for key in keys_of(heading) if ROLES.get(key) != "id"}
    if keys and keys <= {"name", "who", "person", "expert", "email"}:
        return "name"
    return "id" if keys and keys <= {"item", "row", "unit", "sample", "example"} else None


def _is_time_or_average(column: ScoreColumn, criteria: Collection[str | None]) -> bool:
    """By its whole heading. An average of a criterion that has no other column is all there is of it."""
    keys = column.keys
    is_average = set() < keys <= AVERAGES | {"z"} and column.criterion in criteria
    return is_average or bool(keys & _TIMES and keys <= _WITH_TIMES)


def _is_bookkeeping(column: ScoreColumn) -> bool:
    keys = column.keys
    is_wholly_so = set() < keys <= _BOOKKEEPING and (not column.criterion or keys & words.SUMMARIES)
    return bool(is_wholly_so or keys & {"id", *_TIMES, *AVERAGES} or not (column.rest or column.is_telling))


def _is_named(column: ScoreColumn, cells: Sequence[str], numbers: Sequence[float]) -> bool:
    """Whether the heading says that it holds scores, and the cells do not say otherwise."""
    has_labels = len(set(cells)) <= _MOST_LABELS and not any(map(words.is_sentence, cells))
    is_sure = not column.rest and (column.says_score or column.criterion in STANDARD)
    has_scores = is_sure or numbers or (has_labels and not column.is_comment)
    return column.is_telling and bool(has_scores) and not _is_bookkeeping(column)
