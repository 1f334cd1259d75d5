"""What a sheet is read against: the run, the ratings so far, and the user's flags."""

from collections import defaultdict
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cached_property

from harness.errors import HarnessError, unknown_name
from harness.human.cell_text import EMPTY_OUTPUT, comparable
from harness.human.criteria import folded_name, name_key, parse_scales
from harness.human.importing.words.heading_parser import HeadingParser
from harness.human.importing.words.score_parser import ScoreParser
from harness.human.importing.words.system_names import SystemNames
from harness.human.judgements import Judgements
from harness.human.outputs import Outputs
from harness.human.requests import ImportRequest
from harness.store.run import Run

FLAG_ROLES = ("segment", "id", "source", "translation", "system", "judge", "criterion", "score", "ignore")
_MISTYPED = 0.85
"""A name so like that of a role is a slip, and not a criterion."""
_ROLE_ALIASES = {
    "line": "segment",
    **dict.fromkeys(("output", "hypothesis", "target"), "translation"),
    **dict.fromkeys(("rater", "annotator"), "judge"),
    "rating": "score",
    **dict.fromkeys(("reference", "comment"), "ignore"),
}


class Context:
    def __init__(self, run: Run, stored: Judgements, request: ImportRequest) -> None:
        self.run, self.stored, self.request = run, stored, request
        self.outputs = Outputs(run, stored.study.references)
        self.segments = SegmentIndex(self.outputs)
        self.scales = parse_scales(request.scale)
        self.column_flags = list(map(_parse_column, request.column))
        """Pairs of a role, or a criterion's name, and a heading."""
        self.scores = ScoreParser(request.label)
        self.systems = SystemNames(self.outputs, request.system)
        criteria = [*self.scales, folded_name(request.criterion), *stored.study.criteria]
        self.headings = HeadingParser(self.systems, filter(None, criteria))
        self.warnings: list[str] = []

    def warn(self, message: str) -> None:
        self.warnings.append(message)

    def is_known_judge(self, name: str) -> bool:
        return name_key(name) in self.stored.judges


class SegmentIndex:
    """Finds the test segments that a cell may stand for."""

    def __init__(self, outputs: Outputs) -> None:
        self._outputs, self._segments = outputs, outputs.run.segments

    def with_id(self, cell: str) -> list[int]:
        return self._by_id.get(cell.casefold(), [])

    def with_source(self, cell: str) -> list[int]:
        """Those with this source, or failing that, with it in another letter case."""
        text = comparable(cell)
        alike = self._by_source.get(text.casefold(), [])
        return [index for index in alike if self._sources[index] == text] or alike

    def with_output(self, cell: str) -> list[int]:
        return self._by_output.get(comparable(cell), [])

    def with_reference(self, cell: str) -> list[int]:
        return self._by_reference.get(comparable(cell), [])

    @cached_property
    def _by_id(self) -> dict[str, list[int]]:
        return _places([(segment.id or "").strip().casefold()] for segment in self._segments)

    @cached_property
    def _sources(self) -> list[str]:
        return [comparable(segment.source) if segment.source else "" for segment in self._segments]

    @cached_property
    def _by_source(self) -> dict[str, list[int]]:
        return _places([source.casefold()] for source in self._sources)

    @cached_property
    def _by_output(self) -> dict[str, list[int]]:
        by_segment = zip(*map(self._outputs.texts, self._outputs.systems), strict=True)
        return _places(set(map(comparable, set(texts))) - {EMPTY_OUTPUT} for texts in by_segment)

    @cached_property
    def _by_reference(self) -> dict[str, list[int]]:
        return _places(set(map(comparable, segment.references)) for segment in self._segments)


def _places(keys_by_segment: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    found = defaultdict(list)
    for index, keys in enumerate(keys_by_segment):
        for key in filter(None, keys):
            found[key].append(index)
    return found


def _parse_column(flag: str) -> tuple[str, str]:
    role, _, heading = flag.partition("=")
    if not role.strip() or not heading.strip():
        raise HarnessError(
            f"--column {flag}: write ROLE=HEADER, where ROLE is {', '.join(FLAG_ROLES)} or a criterion"
        )
    role = _ROLE_ALIASES.get(folded_name(role), folded_name(role))
    if role not in FLAG_ROLES and get_close_matches(role, FLAG_ROLES, cutoff=_MISTYPED):
        raise unknown_name("role of a column", role, FLAG_ROLES)
    return role, heading.strip()
