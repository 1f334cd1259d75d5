"""What each column of a table holds: as flags declare, or by its heading, or by its cells.

No column of numbers is passed over on a guess. It is read, or is plainly something else, or the import asks.
"""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from harness.errors import HarnessError
from harness.formats.headings import ROLES, role_of, squashed
from harness.formats.remarks import remark
from harness.formats.tables import SheetTable
from harness.human.importing.context import Context
from harness.human.importing.labels import (
    AVERAGES,
    PARTS,
    SUMMARIES,
    WORDS_IN_LABEL,
    Label,
    has_role,
    is_title,
    keys_of,
    word_set,
)
from harness.human.importing.scores import is_number, segment_number
from harness.human.request import COLUMN_ROLES
from harness.store.criteria import ACCURACY, STANDARD, folded_name, scale_flag
from harness.text import shell_word

MOST = 0.5
NEARLY_ALL = 0.9
"""Shares of a column's filled cells."""
_LONGEST_NAME = 200
_MOST_LABELS = 12
_FEWEST_ALIKE = 20
"""A column with one value in this many rows can show no difference between systems."""
_LONGEST_LEGEND = 25
"""A sheet with more rows of numbers than this is not passed over as instructions or a summary."""
_FEWEST_ACROSS = 6
"""Fewer numbered headings are more likely judges, or the points of a scale."""
_FEWEST_BOXES = 3
_FEWEST_MEANS = 5
_ROUNDING = 0.05
_TICKS = word_set("x × ✓ ✔ √ ☑ ☒ * 1 true")
_UNTICKED = frozenset({"", "0", "☐", "false"})
_TIMES = word_set("time timestamp date duration seconds secs minutes")
_WITH_TIMES = _TIMES | word_set("s sec ms min in spent taken lead start end edit editing total")
_BOOKKEEPING = word_set(
    "session block group task version row order max diff difference delta agreement consensus z zscore normalized "
    "normalised words length chars characters bleu chrf ter wer comet match confidence unnamed"
).union(_WITH_TIMES, SUMMARIES, PARTS, ROLES)
"""Under a heading made of these, numbers on the scale raise a question, and numbers off it are no scores."""
_PLAIN_SCORES = word_set("value label note nota result answer response evaluation assessment da")
_WEAK_ROLES = (
    ("name", word_set("name who person expert email")),
    ("id", word_set("item row unit sample example")),
)
"""Words that mean something else in other kinds of table, and yield to `judge` and `segment` here."""


class NoRatingsError(HarnessError):
    """A table seems to hold no ratings, which is a fault only if no other in its file does."""


class NoScoresError(NoRatingsError):
    """It lists segments, so its scores may be there in a form that is not known."""


class SheetColumn(Label):
    """With what is known of any scores in it: at first, only what its heading says."""

    def __init__(self, table: SheetTable, index: int, context: Context, *, with_systems: bool = True) -> None:
        self.relabel(context.labels.parse(table.headings[index], with_systems=with_systems))
        self.table, self.index = table, index
        self.name, self.sample = table.names[index], table.samples[index]
        keys = {key for key in keys_of(self.text) if ROLES.get(key) != "id"}
        weak = (role for role, words in _WEAK_ROLES if set() < keys <= words)
        self.headed = role_of(self.text) or next(weak, "")
        self.translation: SheetColumn | None = None
        """The column with the text that its scores are for."""
        scores = context.scores
        self.is_wordy = self.share(lambda x: not scores.is_blank(x) and not scores.is_score(x)) > MOST
        filled = [cell for cell in self.sample if not scores.is_blank(cell)]
        numbers = [number for number in map(scores.number, filled) if number is not None]
        is_most = len(numbers) >= MOST * len(filled) or len(set(numbers)) >= MOST * len(set(filled))
        is_remark = self.is_comment and sum(map(scores.is_score, self.cells)) < MOST * len(table.rows)
        self.numbers = numbers if is_most and not is_remark else []
        """Empty unless most of the filled cells, or of the different ones, are scores."""

    def relabel(self, label: Label) -> None:
        super().__init__(**vars(label))

    @property
    def cells(self) -> list[str]:
        return self.table.cells(self.index)

    def share(self, test: Callable[[str], object]) -> float:
        return self.table.share(self.index, test)

    @property
    def keys(self) -> set[str]:
        """The heading's unknown words, such as the `time` of `Rater time`."""
        name = "" if has_role(self.judge, "judge") else self.judge
        return {key for key in keys_of(f"{self.rest} {name}") if not key.isdecimal()}

    @property
    def is_bookkeeping(self) -> bool:
        keys = self.keys
        is_wholly_so = set() < keys <= _BOOKKEEPING and (not self.criterion or keys & SUMMARIES)
        return bool(is_wholly_so or keys & {"id", *_TIMES, *AVERAGES} or not (self.rest or self.is_telling))

    @property
    def is_named_score(self) -> bool:
        """Whether the heading says that it holds scores, and the cells do not say otherwise."""
        has_labels = len(set(self.sample)) <= _MOST_LABELS and not self.share(_is_sentence)
        is_sure = not self.rest and (self.says_score or self.criterion in STANDARD)
        has_scores = is_sure or self.numbers or (has_labels and not self.is_comment)
        return self.is_telling and bool(has_scores) and not self.is_bookkeeping


def _is_sentence(text: str) -> bool:
    return len(text.split()) > WORDS_IN_LABEL


def names(columns: Iterable[SheetColumn], separator: str = ", ") -> str:
    return separator.join(column.name for column in columns)


def error_rows(table: SheetTable) -> HarnessError:
    return HarnessError(
        f"{table.sheet} has a row for each error, as MQM does; name the column of their severities with "
        "--column severity=HEADER, or head their penalties Penalty and their kinds Category. If the rows "
        "are not errors, say what their category is with --column criterion=HEADER or --column ignore=HEADER"
    )


class Columns:
    """The surest evidence comes first, and each step looks only at the columns that are still free."""

    def __init__(self, table: SheetTable, context: Context, ignored: Sequence[int]) -> None:
        self.table, self.context = table, context
        if not table.rows:
            raise self.refusal("there are no rows under its header", NoRatingsError)
        self.all = [SheetColumn(table, index, context) for index in table.columns]
        self.single: dict[str, SheetColumn] = {}
        """The column of each role that only one can have."""
        flagged = {role: context.flagged(table, role) for role, _ in context.column_flags}
        self._flagged = {role: [self.all[at] for at in found] for role, found in flagged.items() if found}
        self.translations = self._flagged.pop("translation", [])
        self.references: list[SheetColumn] = []
        self._ignored = [*self._flagged.pop("ignore", []), *(self.all[index] for index in ignored)]
        for role, found in list(self._flagged.items()):
            # What stays in `_flagged` holds scores, as do several columns given as judges or criteria.
            are_scores = role == "score" or (role in ("judge", "criterion") and len(found) > 1)
            if role in COLUMN_ROLES and not are_scores:
                self._take(role, self._flagged.pop(role))
        self._find_system()
        self._find_texts()
        self._find_segment()
        self._by_heading("criterion", lambda column: column in self._wordy)
        if not any(column.criterion for column in self.all):
            self._by_content("criterion", context.labels.criterion)
        self._by_heading("judge")
        self._by_heading("judge", headed="name")
        self._by_content("judge", context.is_known_judge)
        self.segment = self.single.get("id") or self.single.get("segment")
        self._check_segments()
        self.scores = self._find_scores()
        self._check_scores()
        self._check_one_table()

    @property
    def has_text(self) -> bool:
        return bool(self.translations) or "source" in self.single

    @property
    def free(self) -> list[SheetColumn]:
        taken = {*self.single.values(), *self.translations, *self.references, *self._ignored}
        taken.update(*self._flagged.values())
        return [column for column in self.all if column not in taken]

    @property
    def _wordy(self) -> list[SheetColumn]:
        return [column for column in self.free if column.is_wordy and not column.is_comment]

    def refusal(self, text: str, kind: type[HarnessError] = HarnessError) -> HarnessError:
        return kind(f"{self.table.sheet}: {text}")

    def _take(self, role: str, found: Sequence[SheetColumn]) -> None:
        if len(found) > 1:
            raise self.refusal(
                f"the {role} could be in {names(found, ' or ')}; say which with one --column {role}=HEADER"
            )
        if found:
            self.single[role] = found[0]

    def _by_content(self, role: str, test: Callable[[str], object], least: float = NEARLY_ALL) -> None:
        # A judge may be called `human`, or bear the name of a model that is also a system.
        shares = {c: c.share(test) for c in self._wordy if role not in self.single and c.headed != "judge"}
        if shares and max(shares.values()) >= least:
            self.single[role] = max(shares, key=shares.__getitem__)

    def _by_heading(self, role: str, suits: Callable[[SheetColumn], object] = bool, headed: str = "") -> None:
        """Several columns may be headed so if they say the same, as a judge's name and address do."""
        found = [
            c for c in self.free if c.headed == (headed or role) and c.sample and not c.system and suits(c)
        ]
        if role in ("segment", "document"):
            self._ignored += found
        if role not in self.single:
            rows = set(zip(*(column.cells for column in found), strict=True))
            if role == "segment" and any(len(set(row)) > 1 for row in rows):
                self._take(role, [] if self.has_text else found)
            else:
                are_alike = all(len(set(cells)) == len(rows) for cells in zip(*rows, strict=True))
                self._take(role, found[:1] if are_alike or role == "document" else found)

    def _find_system(self) -> None:
        context = self.context
        headed = {column.system for column in self.all} & set(context.run.manifest.systems)
        # Beside a column for each system, one of their names says which was preferred.
        if len(headed) < 2:
            self._by_content("system", lambda cell: len(cell) < _LONGEST_NAME and context.systems.find(cell))
        self._by_heading("system", lambda column: not column.share(context.with_output))
        if "system" in self.single or not headed:
            # So `Human score` is not a score of the human reference.
            for column in self.all:
                column.relabel(context.labels.parse(column.text, with_systems=False))

    def _find_texts(self) -> None:
        context = self.context
        if context.outputs.has_source:
            self._by_content("source", context.with_source, MOST)
            self._by_heading("source", lambda c: c.is_wordy and c.text.lower().startswith(("source", "src")))
        wordy = [column for column in self._wordy if not column.criterion and not column.says_score]
        headed = [column for column in wordy if column.headed in ("output", "translation")]
        is_found = bool(self.translations or headed)
        for column in (column for column in wordy if column.headed not in ("judge", "criterion")):
            outputs, references = column.share(context.with_output), column.share(context.with_reference)
            # Beside `MT`, a column headed `Translation` may be the human one.
            is_human = NEARLY_ALL <= references > outputs and headed != [column] and not column.system
            is_headed = column.system or has_role(column.text, "output", "translation")
            shows_text = outputs or column.share(_is_sentence) >= MOST
            if is_human or context.systems.find(column.text) in context.outputs.references:
                self.references.append(column)
            elif column in headed or (is_headed and shows_text) or (outputs >= MOST and not is_found):
                self.translations.append(column)

    def _find_segment(self) -> None:
        def suits(column: SheetColumn) -> bool:
            return column.share(lambda c: segment_number(c) is not None or self.context.with_id(c)) >= MOST

        self._by_heading("segment", suits)
        self._by_heading("segment", suits, headed="id")
        if "segment" not in self.single:
            self._by_content("id", self.context.with_id)
        self._by_heading("document", lambda column: not column.is_telling)

    def _find_scores(self) -> list[SheetColumn]:
        scales, found = self.context.scales, []
        for role, columns in self._flagged.items():
            for column in columns:
                if role == "judge":
                    column.relabel(Label(column.text, judge=column.text))
                elif role == "criterion":
                    column.relabel(Label(column.text, criterion=folded_name(column.text)))
                elif role != "score":
                    column.criterion = role
                found.append(column)
        # An average of a criterion that has no other column is all there is of it.
        criteria = {"", *(column.criterion for column in found + self.free if not column.keys & AVERAGES)}
        free = [c for c in self.free if not (set() < c.keys <= AVERAGES | {"z"} and c.criterion in criteria)]
        free = [column for column in free if not (column.keys & _TIMES and column.keys <= _WITH_TIMES)]
        # Flags that say where the scores are have answered for the other columns too.
        is_open = {"score", "judge", "criterion"}.isdisjoint(self._flagged)
        found += [column for column in free if is_open and column.is_named_score]
        unknown = [column for column in free if column.numbers and column not in found]
        if not found and len(unknown) == 1 and squashed(unknown[0].text) in _PLAIN_SCORES:
            unknown[0].relabel(Label(unknown[0].text))
            return unknown

        bounds = [bound for scale in scales.values() for bound in scale]
        bounds += [number for column in found for number in (*ACCURACY.scale, *column.numbers)]
        may_read = is_open and (not found or ("" in scales and any(column.criterion for column in found)))
        doubtful: list[SheetColumn] = []
        for column in unknown:
            low, high = min(bounds or column.numbers), max(bounds or column.numbers)
            fits = sum(low <= number <= high for number in column.numbers) >= MOST * len(column.numbers)
            if fits or not column.is_bookkeeping:
                (found if fits and may_read and not column.is_bookkeeping else doubtful).append(column)
        if is_open and len(found) > 2 and not found[-1].is_telling and self._ends_in_mean(found):
            doubtful.append(found.pop())
        for column in doubtful if found else ():
            if is_open and (len(column.numbers) < _FEWEST_ALIKE or len(set(column.numbers)) > 1):
                raise self._score_doubt(column, found)
            remark(f"{self.table.sheet}: {column.name} holds numbers but was not read")
        return sorted(set(found), key=lambda column: column.index)

    def _ends_in_mean(self, columns: Sequence[SheetColumn]) -> bool:
        """An average would pass for one more judge, and agree with the rest."""
        rows = zip(*(column.cells for column in columns), strict=True)
        scores = ([n for n in map(self.context.scores.number, row) if n is not None] for row in rows)
        gaps = [abs(row[-1] - fmean(row)) for row in scores if len(row) == len(columns) and len(set(row)) > 1]
        return len(gaps) >= _FEWEST_MEANS and max(gaps) < _ROUNDING

    def _score_doubt(self, column: SheetColumn, found: Sequence[SheetColumn]) -> HarnessError:
        if all(other.system for other in found) and not column.is_bookkeeping:
            return self.system_doubt([column])
        remedy = f"add {scale_flag(folded_name(column.text))}" if column.text else "give it a heading"
        if not any(other.criterion or other.says_score for other in found):
            remedy += " for a criterion, or name each judge's column with --column judge=HEADER"
        return self.refusal(
            f"{column.name} holds numbers that may be scores. If they are, {remedy}; "
            f"if not, add --column {shell_word(f'ignore={column.text or column.name}')}"
        )

    def system_doubt(self, columns: Sequence[SheetColumn]) -> HarnessError:
        return self.refusal(
            f"cannot tell which system is rated in {names(columns)}; the run has "
            f"{', '.join(self.context.outputs.systems)}. Map a name with --system NAME=SYSTEM, give the whole "
            "sheet's with --system SYSTEM, or use --column system=HEADER or --column ignore=HEADER"
        )

    @property
    def _seen(self) -> str:
        headings = ", ".join(filter(None, self.table.headings))
        return (
            f"its headings are {headings:.300}" if headings else "it has no header, so name columns by letter"
        )

    def _check_segments(self) -> None:
        table, context = self.table, self.context
        if self.has_text:
            return
        down = len(set(self.segment.sample)) if self.segment else 0
        tops = [[column.text for column in self.free], *map(str.split, table.title)]
        across = max(len(set(map(segment_number, cells)) - {None}) for cells in tops)
        texts = sum(map(context.has_text, table.headings))
        if across >= max(_FEWEST_ACROSS, down + 1) or (texts > 2 and not down):
            raise self.refusal(
                "the segments run across the sheet, and must run down it; turn the table with "
                "Paste Special > Transpose, and head the segments' column Segment",
                NoScoresError,
            )
        if not down:
            # Ratings, unlike a summary, name each system again and again.
            numbered = sum(any(map(is_number, cells)) for _, cells in table.rows)
            systems = len(set(self.single["system"].cells)) if "system" in self.single else numbered
            is_long = table.sheet.name and numbered > min(_LONGEST_LEGEND, 2 * systems)
            raise self.refusal(
                f"no column says which segment is rated ({self._seen}); name one with --column segment=HEADER, "
                "--column source=HEADER or --column translation=HEADER, or use --column segment=@row if the rows "
                f"are the test set in order{', or choose the sheets to read with --sheet NAME' if is_long else ''}",
                HarnessError if is_long else NoRatingsError,
            )

    def _check_scores(self) -> None:
        context, filled = self.context, {column for column in self.scores if column.sample}
        if (boxes := self._tick_boxes()) and (not filled or filled.intersection(boxes)):
            raise self.refusal(
                f"{names(boxes)} hold ticks, and not scores; put the score that each row ticks in one column for "
                "each criterion, and delete the boxes"
            )
        if self._are_votes():
            raise self.refusal(
                f"{names(self.scores)} add up to the same in every row, as counts of votes do; give each rating "
                "a row of its own, or name each judge's column with --column judge=HEADER"
            )
        for role, find in (("system", context.systems.find), ("source", context.with_source)):
            for other in (c for c in self.free if role in self.single and has_role(c.text, role)):
                if other.cells != self.single[role].cells and other.share(find) >= NEARLY_ALL:
                    raise self.refusal(
                        f"{self.single[role].name} and {other.name} each name a {role}; give each {role} a row of "
                        "its own, or use --column ignore=HEADER for one that is not rated"
                    )
        if not self.scores and any("severity" in keys_of(column.text) for column in self.free):
            raise error_rows(self.table)
        if not self.scores:
            cause = (
                f"no column holds scores ({self._seen}); name one with --column score=HEADER, or use --label"
            )
            raise self.refusal(cause, NoScoresError)

    def _check_one_table(self) -> None:
        """To pass over a second header, or a title such as `stm`, would mislabel the rows under it."""
        context, first = self.context, min([*self.single.values(), *self.translations], key=lambda c: c.index)
        roles = {"system", "judge", "criterion"} - self.single.keys()
        roles = {role for role in roles if not any(getattr(column, role) for column in self.scores)}
        for row, cells in self.table.rows[:-1]:
            if cells[first.index].casefold() == first.text.casefold() != "":
                others = [cells[c.index] for c in self.scores if squashed(cells[c.index]) != squashed(c.text)]
                if any(others) and not any(map(context.scores.is_score, others)):
                    raise HarnessError(
                        f"{self.table.sheet}, row {row} is the header of another table; give that its own sheet"
                    )
            elif is_title(filled := list(filter(None, cells))) and not context.has_text(filled[0]):
                label = context.labels.parse(" ".join(filled))
                if not label.rest and any(getattr(label, role) for role in roles):
                    raise HarnessError(
                        f"{self.table.sheet}, row {row} is the title of another block; put the header under each "
                        "title, or delete the row"
                    )

    def _are_votes(self) -> bool:
        """How many judges gave each score. Ranks have one sum too, but their columns are systems."""
        if (
            len(self.scores) < _FEWEST_BOXES
            or self._flagged
            or any(c.system or c.criterion for c in self.scores)
        ):
            return False
        number = self.context.scores.number
        rows = {tuple(number(cells[c.index]) or 0 for c in self.scores) for _, cells in self.table.rows}
        return len(rows) >= _FEWEST_BOXES and len(set(map(sum, rows))) == 1 and not self.translations[1:]

    def _tick_boxes(self) -> list[SheetColumn]:
        """Columns that each hold one mark or none, of which no row ticks many. With 1s they would pass for judges."""

        def is_box(column: SheetColumn) -> bool:
            cells = set(map(str.lower, column.sample))
            has_low_scores = "0" in cells and column.is_telling and not column.rest
            return not has_low_scores and set() < cells - _UNTICKED <= _TICKS | {column.text}

        boxes = list(filter(is_box, self.free))
        ticks = (
            sum(cells[box.index].lower() not in _UNTICKED for box in boxes) for _, cells in self.table.rows
        )
        return boxes if len(boxes) >= _FEWEST_BOXES and max(ticks) <= MOST * len(boxes) else []
