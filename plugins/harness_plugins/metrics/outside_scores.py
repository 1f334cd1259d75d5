"""Scores per segment from another program, such as COMET: read from its files, or got by running it."""

import math
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse
from pathlib import Path
from typing import Any
lazy from tempfile import TemporaryDirectory

lazy import numpy as np

from harness.api import HarnessError, Hypothesis, Languages, Metric, nfc, one_line, option
from harness_plugins.metrics.scored_texts import ScoredText, is_json, read_scored_texts, scores_by_text
from harness_plugins.metrics.signatures import fingerprint, signature_of
lazy from harness.api import read_sheets, role_of
lazy from harness_plugins.adapters.command import split_command
lazy from harness_plugins.adapters.process import run_filter
lazy from harness_plugins.language.arrays import Doubles
lazy from harness_plugins.metrics.pairing import Pairing

_PLAUSIBLE = (-400, 300)
"""On 0-100. Learnt metrics overshoot their scale, but a score beyond this is on another scale."""


@dataclass(frozen=True)
class Scale:
    worst: float = option(0.0, help="The program's score that counts as 0.")
    best: float = option(1.0, help="The program's score that counts as 100; below worst if lower is better.")
    rescale: bool = option(True, help="False to keep the program's own scale and direction.", added=True)

    def __post_init__(self) -> None:
        if self.worst == self.best:
            raise HarnessError(f"worst and best are both {self.best:g}; give the two ends of the scale")

    @property
    def higher_is_better(self) -> bool:
        return self.rescale or self.best > self.worst

    @property
    def ends(self) -> tuple[float, float]:
        return Metric.scale if self.rescale else (min(self.worst, self.best), max(self.worst, self.best))

    @property
    def signature(self) -> str:
        return f"worst:{self.worst:g}|best:{self.best:g}" + "|rescale:no" * (not self.rescale)

    def statistics(self, scores: Sequence[float], where: str) -> Doubles:
        """Each score, and 1."""
        given = np.array(scores)
        scaled = 100 * (given - self.worst) / (self.best - self.worst)
        strays = given[(scaled < _PLAUSIBLE[0]) | (scaled > _PLAUSIBLE[1])]
        if len(strays):
            raise HarnessError(
                f"{where} has the score {strays[0]:g}, far outside {self.worst:g} to {self.best:g}; "
                "set the options worst and best to the ends of its scale"
            )
        return np.column_stack([scaled if self.rescale else given, np.ones(len(given))])


class Imported(Metric):
    """Scores per segment that another program, such as COMET, wrote to files."""

    name = "imported"
    by_default = False
    needs_reference = False
    reads_text = False
    batch_size = None

    @dataclass(frozen=True)
    class Options(Scale):
        files: tuple[Path, ...] = option(help="A file for each system, a folder of them, or one table.")

        def __post_init__(self) -> None:
            super().__post_init__()
            # The host sends files to its workers, not folders. It makes each path absolute first.
            listed = [
                sorted(path.glob("[!.~]*")) if path.is_absolute() and path.is_dir() else [path]
                for path in self.files
            ]
            object.__setattr__(self, "files", tuple(file for files in listed for file in files))

    options: Options

    def check(self) -> None:
        files = ", ".join(map(str, self.options.files)) or "the folder"
        kinds = {each.program for each in self._scored} | ({"tables"} if self._columns else set())
        if not kinds:
            raise HarnessError(f"there are no scores in {files}; give a number for each segment")
        if len(kinds) > 1:
            raise HarnessError(f"{files} mix {' and '.join(sorted(kinds))}; define a metric for each")
        self.higher_is_better, self.scale = self._scale.higher_is_better, self._scale.ends

    def signature(self, references: int | None) -> str:
        scores = sorted([entry.score for entry in column.entries] for column in self._columns)
        return (
            f"scores:{fingerprint(scores or [each.score for each in self._scored])}|{self._scale.signature}"
        )

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        if self._scored:
            return self._scale.statistics(scores_by_text(self._scored, hypotheses), self._scored[0].program)
        known = {hypothesis.index: hypothesis.source for hypothesis in hypotheses}
        sources = list(map(known.get, range(max(known) + 1)))
        assigned = assign(self._columns, dict.fromkeys(hypothesis.system for hypothesis in hypotheses))
        by_system = {
            system: self._scale.statistics(column.scores(sources), column.where)
            for system, column in assigned.items()
        }
        return np.array([by_system[hypothesis.system][hypothesis.index] for hypothesis in hypotheses])

    @cached_property
    def _scale(self) -> Scale:
        """MetricX counts errors, from 0 to 25."""
        is_metricx = any(each.program == "MetricX" for each in self._scored)
        is_unset = (self.options.worst, self.options.best) == (0, 1)
        return Scale(worst=25.0, best=0.0, rescale=False) if is_metricx and is_unset else self.options

    @cached_property
    def _scored(self) -> list[ScoredText]:
        return [each for path in filter(is_json, self.options.files) for each in read_scored_texts(path)]

    @cached_property
    def _columns(self) -> list[ScoreColumn]:
        found = []
        for path in filterfalse(is_json, self.options.files):
            for sheet in read_sheets(path):
                found += find_columns(sheet.filled_rows(), f"{path.name}.{sheet.name}", str(sheet))
        return found


class ScorerProgram(Metric):
    """Runs a program, such as comet-score, that prints a score for each line of its input files."""

    name = "scorer"
    by_default = False
    # One start for all systems, since the program may take minutes to load its model.
    batch_size = None

    @dataclass(frozen=True)
    class Options(Scale):
        command: str = option(help="The program and its arguments, with {output}, {source} and {reference}.")
        timeout: float = option(36000.0, help="Seconds that it may go without printing anything.", low=0)

    options: Options

    def __init__(self, options: Any, languages: Languages) -> None:
        super().__init__(options, languages)
        self.needs_source = "{source}" in options.command
        self.needs_reference = "{reference}" in options.command
        self.higher_is_better, self.scale = options.higher_is_better, options.ends

    def check(self) -> None:
        split_command(self.options.command)
        if "{output}" not in self.options.command:
            raise HarnessError(
                "the command must say where its files go, "
                "as in: comet-score -s {source} -t {output} -r {reference}"
            )

    def signature(self, references: int | None) -> str:
        # A digest, since a command may hold a key or a private path, and signatures get published.
        return (
            f"{signature_of(references, command=fingerprint(self.options.command))}|{self.options.signature}"
        )

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        return run_scorer(split_command(self.options.command), hypotheses, self.options, self.options.timeout)


def run_scorer(
    arguments: Sequence[str], hypotheses: Sequence[Hypothesis], scale: Scale, timeout: float
) -> Doubles:
    """Each score against the best reference, and 1. The arguments have places for the names of files."""
    pairing = Pairing(hypotheses) if "{reference}" in " ".join(arguments) else None
    if pairing:
        hypotheses = [hypotheses[place] for place in pairing.pair_hypotheses.tolist()]
    texts = {
        "output": [hypothesis.text for hypothesis in hypotheses],
        "source": [hypothesis.source or "" for hypothesis in hypotheses],
        "reference": [pairing.references[place] for place in pairing.pair_references.tolist()]
        if pairing
        else [],
    }
    with TemporaryDirectory() as folder:
        for role, lines in texts.items():
            path = Path(folder, f"{role}.txt")
            path.write_text("".join(f"{one_line(line)}\n" for line in lines), encoding="utf-8", newline="")
            arguments = [argument.replace(f"{{{role}}}", str(path)) for argument in arguments]
        finished = run_filter(arguments, "", timeout=timeout, remedy="raise the option timeout")
    printed = enumerate(finished.text().splitlines(), 1)
    rows = [(number, list(map(str.strip, line.split("\t")))) for number, line in printed if line.strip()]
    found = find_columns(rows, "", f"the output of {finished.program}")
    if len(found) != 1:
        raise finished.failure("must print one score for each line of {output}, and nothing else")
    statistics = scale.statistics(found[0].scores([None] * len(hypotheses)), found[0].where)
    sign = 1 if scale.higher_is_better else -1
    return statistics[pairing.least(-sign * statistics[:, 0])] if pairing else statistics


_COMET_LINE = re.compile(r"(.*?)\s+Segment (\d+)\s+score: (\S+).*")
_NUMBER = re.compile(r"[-+−]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:e[-+]?\d+)?", re.IGNORECASE)

Row = tuple[int, list[str]]
"""Its number, from 1, and its cells."""


@dataclass(frozen=True)
class SegmentScore:
    row: int
    score: str
    segment: str | None = None
    source: str | None = None


@dataclass(frozen=True)
class ScoreColumn:
    """What may be one system's scores. `label` should name the system: a file's name, or a heading."""

    label: str
    where: str
    entries: Sequence[SegmentScore]

    def scores(self, sources: Sequence[str | None]) -> list[float]:
        """In the order of the test set, which has these sources as far as they are known."""
        expected = len(sources)
        scores = [self._number(entry.score, entry.row) for entry in self.entries]
        if len(scores) != expected:
            raise HarnessError(
                f"{self.where} has {len(scores)} scores for {expected} segments; give one for each segment"
            )
        if self.entries[0].segment is None:
            return (
                self._by_source(scores, sources)
                if self.entries[0].source is not None and any(sources)
                else scores
            )
        numbers = [self._number(entry.segment or "", entry.row) for entry in self.entries]
        if sorted(numbers) not in (list(range(expected)), list(range(1, expected + 1))):
            raise HarnessError(f"{self.where} must number each segment once, from 0 or from 1")
        return [score for _, score in sorted(zip(numbers, scores, strict=True))]

    def _by_source(self, scores: Sequence[float], sources: Sequence[str | None]) -> list[float]:
        def key(source: str | None) -> str:
            return "".join(nfc(source or "").split())

        found: defaultdict[str, deque[float]] = defaultdict(deque)
        for entry, score in zip(self.entries, scores, strict=True):
            found[key(entry.source)].append(score)
        ordered = []
        for number, source in enumerate(sources, 1):
            if not found[key(source)]:
                raise HarnessError(
                    f"{self.where} has no row with the source of segment {number}; add its score"
                )
            ordered.append(found[key(source)].popleft())
        return ordered

    def _number(self, text: str, row: int) -> float:
        number = float(text.replace(",", ".").replace("−", "-")) if _NUMBER.fullmatch(text) else math.nan
        if not math.isfinite(number):
            raise HarnessError(f"{self.where}, row {row}: '{text[:40]}' is not a number; correct it")
        return number


def find_columns(rows: Sequence[Row], name: str, where: str) -> list[ScoreColumn]:
    """The columns of scores in the filled rows of a file called `name`."""
    entries: defaultdict[str, list[SegmentScore]] = defaultdict(list)
    for label, entry in list(_comet_entries(rows)) or _table_entries(rows, where):
        entries[label].append(entry)
    if len(entries) == 1:
        return [ScoreColumn(f"{name}.{label}", where, own) for label, own in entries.items()]
    # In a table of several columns for one system, the file's name says which system.
    return [
        ScoreColumn(label or name, f"{where} ({label or 'score'})", own) for label, own in entries.items()
    ]


def assign(columns: Sequence[ScoreColumn], systems: Collection[str]) -> Mapping[str, ScoreColumn]:
    """Each system's column: the one whose label has the system's name as a dot-separated part."""
    assigned: dict[str, ScoreColumn] = {}
    for candidate in columns:
        named = [name for name in systems if f".{name}.".casefold() in f".{candidate.label}.".casefold()]
        # `big.v2.txt` is for the system `big.v2` rather than for `big`.
        named = [name for name in named if not any(name != other and name in other for other in named)]
        if len(named) > 1:
            raise HarnessError(f"{candidate.where} could be for {' or '.join(named)}; give it one name")
        if named and assigned.setdefault(named[0], candidate) is not candidate:
            raise HarnessError(
                f"both {assigned[named[0]].where} and {candidate.where} are for {named[0]}; leave one out"
            )
    missing = [name for name in systems if name not in assigned]
    if missing:
        raise HarnessError(
            f"there are no scores for {', '.join(missing)}; "
            f"add a file such as {missing[0]}.txt, or a column headed {missing[0]}"
        )
    return assigned


def _comet_entries(rows: Sequence[Row]) -> Iterator[tuple[str, SegmentScore]]:
    for number, cells in rows:
        if found := _COMET_LINE.fullmatch("\t".join(cells)):
            yield re.split(r"[/\\]", found[1])[-1], SegmentScore(number, found[3], found[2])


def _table_entries(rows: Sequence[Row], where: str) -> Iterator[tuple[str, SegmentScore]]:
    """A bare list, a column for each system, or the columns `system` and `score`; titles may come first."""
    first = next((place for place, (_, cells) in enumerate(rows) if any(map(_NUMBER.fullmatch, cells))), 0)
    header = rows[first - 1][1] if first else []
    if len({*map(str.casefold, header)} - {""}) < sum(map(bool, header)):
        raise HarnessError(f"{where}, row {rows[first - 1][0]}: two columns have one heading; rename one")
    roles = [role_of(heading) for heading in header]
    # `System 1` heads that system's scores, where `System` heads names.
    is_long = roles.count("score") == 1
    ids = {"".join(cells[roles.index("id") :][:1]) for _, cells in rows[first:]} if "id" in roles else set()
    are_numbers = ids and any(ids == set(map(str, range(start, start + len(ids)))) for start in (0, 1))
    numbering = "id" if are_numbers and "segment" not in roles else "segment"
    for row, cells in rows[first:]:
        cells = cells + [""] * len(header)
        named = dict(zip(roles[::-1], cells[: len(header)][::-1], strict=True))
        keys = (named.get(numbering), named.get("source"))
        if sum(map(bool, header)) < 2:
            # A decimal comma may have been taken for a separator.
            yield "".join(header), SegmentScore(row, ",".join(filter(None, cells)))
        elif is_long:
            yield named.get("system", "").casefold(), SegmentScore(row, named["score"], *keys)
        else:
            for heading, cell in zip(header, cells, strict=False):
                if heading:
                    yield heading, SegmentScore(row, cell, *keys)
