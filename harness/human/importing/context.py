"""What a sheet is read against: the run, the ratings so far, and the user's flags."""

from collections import defaultdict
from difflib import get_close_matches
from functools import cached_property

from harness.errors import HarnessError, unknown_name
from harness.human.cells import EMPTY_OUTPUT, comparable
from harness.human.criteria import folded_name, name_key, parse_scales
from harness.human.importing.headings import HeadingReader
from harness.human.importing.scores import ScoreReader
from harness.human.importing.systems import SystemNames
from harness.human.judgements import Judgements
from harness.human.outputs import Outputs
from harness.human.requests import ImportRequest
from harness.store.run import Run

FLAG_ROLES = ("segment", "id", "source", "translation", "system", "judge", "criterion", "score", "ignore")
_MISTYPED = 0.85
"""A name so like that of a role is a slip, and not a criterion."""
_ROLE_ALIASES = {
    "line": "segment",
    "output": "translation",
    "hypothesis": "translation",
    "target": "translation",
    "rater": "judge",
    "annotator": "judge",
    "rating": "score",
    "reference": "ignore",
    "comment": "ignore",
}


class Context:
    def __init__(self, run: Run, stored: Judgements, request: ImportRequest) -> None:
        self.run = run
        self.stored = stored
        self.request = request
        self.outputs = Outputs(run, stored.study.references)
        self.scales = parse_scales(request.scale)
        self.scores = ScoreReader(request.label)
        self.systems = SystemNames(self.outputs, request.system)
        self.columns = [_parse_column(flag) for flag in request.column]
        """Pairs of a role, or a criterion's name, and a heading."""
        declared = [*self.scales, folded_name(request.criterion), *stored.study.criteria]
        self.headings = HeadingReader(self.systems, filter(None, declared))

    @property
    def has_source(self) -> bool:
        return self.run.segments[0].source is not None

    @cached_property
    def known_judges(self) -> set[str]:
        return set(map(name_key, self.stored.judges))

    @cached_property
    def by_id(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, segment in enumerate(self.run.segments):
            if segment.id:
                found[segment.id.strip().casefold()].append(index)
        return dict(found)

    def with_source(self, cell: str) -> list[int]:
        """The segments with this source, or failing that, with it in another letter case."""
        text = comparable(cell)
        alike = self._by_source.get(text.casefold(), [])
        return [index for index, source in alike if source == text] or [index for index, _ in alike]

    @cached_property
    def _by_source(self) -> dict[str, list[tuple[int, str]]]:
        found = defaultdict(list)
        for index, segment in enumerate(self.run.segments):
            if segment.source:
                text = comparable(segment.source)
                found[text.casefold()].append((index, text))
        return found

    def with_output(self, cell: str) -> list[int]:
        """The segments for which some system gave this text."""
        return self._by_output.get(comparable(cell), [])

    @cached_property
    def _by_output(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, texts in enumerate(zip(*map(self.outputs.texts, self.outputs.systems), strict=True)):
            for text in set(map(comparable, set(texts))) - {EMPTY_OUTPUT}:
                found[text].append(index)
        return found

    def with_reference(self, cell: str) -> list[int]:
        return self._by_reference.get(comparable(cell), [])

    @cached_property
    def _by_reference(self) -> dict[str, list[int]]:
        found = defaultdict(list)
        for index, segment in enumerate(self.run.segments):
            for text in set(map(comparable, segment.references)):
                found[text].append(index)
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
