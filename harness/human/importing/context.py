"""What a sheet is read against: the run, the ratings so far, and the user's flags."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

from harness.errors import HarnessError, unknown_name
from harness.formats.headings import role_of, squashed
from harness.formats.remarks import remark
from harness.formats.tables import SheetTable
from harness.human.forms import EMPTY_OUTPUT, comparable
from harness.human.importing.labels import LabelParser, SystemNames
from harness.human.importing.scores import ScoreParser
from harness.human.request import COLUMN_ROLES, ImportRequest
from harness.store.blind_key import sent_rows
from harness.store.criteria import folded_name, name_key, parse_scales, parse_weights, scale_flag
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Judgements
from harness.store.run import Run

_SYNONYMS = {"output": "translation", "target": "translation", "reference": "ignore", "comment": "ignore"}


class Context:
    def __init__(self, run: Run, stored: Judgements, request: ImportRequest) -> None:
        self.run, self.stored, self.request = run, stored, request
        self.outputs = outputs = JudgedTexts(run, stored.study.references)
        self.with_id = _finder(lambda: ([segment.id] for segment in run.segments))
        self.with_source = _finder(lambda: ([segment.source] for segment in run.segments))
        self.with_reference = _finder(lambda: (segment.references for segment in run.segments))
        self.with_output = _finder(lambda: zip(*map(outputs.texts, outputs.systems), strict=True))
        self.sent = sent_rows(run)
        self.scales = parse_scales(request.scale)
        self.weights = parse_weights(request.weight)
        self.documents = {segment.document for segment in run.segments}
        self.scores = ScoreParser(request.label)
        self.systems = SystemNames(outputs, request.system)
        self.directions = dict.fromkeys(map(folded_name, request.lower_is_better), True)
        """Whether lower is better, for the criteria that a flag names."""
        for name in map(folded_name, request.higher_is_better):
            if self.directions.setdefault(name, False):
                raise HarnessError(f"--lower-is-better and --higher-is-better both name {name}; give one")
        criteria = [*self.scales, folded_name(request.criterion), *self.directions, *stored.study.criteria]
        self.labels = LabelParser(self.systems, criteria)
        self.column_flags = list(map(self._parse_column, request.column))
        """Pairs of a role, or a criterion's name, and a heading."""
        self.labels.declared |= {
            squashed(role): role for role, _ in self.column_flags if role not in COLUMN_ROLES
        }

    def is_known_judge(self, name: str) -> bool:
        return name_key(name) in self.stored.judges

    def has_text(self, cell: str) -> bool:
        return bool(self.with_source(cell) or self.with_output(cell))

    def flagged(self, table: SheetTable, *roles: str) -> list[int]:
        """The columns to which `--column` gives one of these roles."""
        return [*table.find(heading) for role, heading in self.column_flags if role in roles]

    def remark_on_first(self, text: str, *, is_first: bool) -> None:
        """A warning about a new judge or criterion still holds when the same file comes again."""
        if is_first or text in self.stored.study.warnings:
            remark(text)

    def _parse_column(self, flag: str) -> tuple[str, str]:
        role, _, heading = flag.partition("=")
        role, heading, usual = folded_name(role), heading.strip(), role_of(role) or ""
        if not role or not heading:
            raise HarnessError(
                f"--column {flag}: write ROLE=HEADER, where ROLE is {', '.join(COLUMN_ROLES)} or a criterion"
            )
        if role in {*COLUMN_ROLES, *(row.task.criterion.name for row in self.sent.values())}:
            return role, heading
        if known := self.labels.criterion(role) or (usual if usual in COLUMN_ROLES else _SYNONYMS.get(usual)):
            return known, heading
        error = unknown_name("role of a column", role, COLUMN_ROLES)
        raise HarnessError(f"{error} If it is a criterion, declare it with {scale_flag(role)}.")


def _finder(texts_by_segment: Callable[[], Iterable[Iterable[str | None]]]) -> Callable[[str], list[int]]:
    """A function from a cell to the segments that have its text, or failing that, have it in another case."""

    @cache
    def places() -> dict[str, list[tuple[int, str]]]:
        found = defaultdict(list)
        for index, texts in enumerate(texts_by_segment()):
            for text in {comparable(text) for text in set(texts) if text} - {EMPTY_OUTPUT}:
                found[text.casefold()].append((index, text))
        return found

    @cache
    def find(cell: str) -> list[int]:
        alike = places().get((wanted := comparable(cell)).casefold(), [])
        return [index for index, text in alike if text == wanted] or [index for index, _ in alike]

    return find
