"""Scores per segment from another program, such as COMET: read from its files, or got by running it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from harness.api import HarnessError, Hypothesis, Languages, Metric, one_line, option
from harness_plugins.metrics.signatures import fingerprint, signature_of

if TYPE_CHECKING:
    from harness_plugins.language.arrays import Doubles
    from harness_plugins.metrics.score_tables import Series

_PLAUSIBLE = (-400, 300)
"""On 0-100. Learnt metrics overshoot their scale, but a score beyond this is on another scale."""


@dataclass(frozen=True)
class Scale:
    worst: float = option(0.0, help="The program's score that counts as 0.")
    best: float = option(1.0, help="The program's score that counts as 100; below worst if lower is better.")

    def __post_init__(self) -> None:
        if self.worst == self.best:
            raise HarnessError(f"worst and best are both {self.best:g}; give the two ends of the scale")

    def statistics(self, series: Series, sources: Sequence[str | None]) -> Doubles:
        """Each score on 0-100, and 1."""
        import numpy as np

        given = np.array(series.scores(sources))
        scaled = 100 * (given - self.worst) / (self.best - self.worst)
        strays = given[(scaled < _PLAUSIBLE[0]) | (scaled > _PLAUSIBLE[1])]
        if len(strays):
            raise HarnessError(
                f"{series.where} has the score {strays[0]:g}, far outside {self.worst:g} to {self.best:g}; "
                "set the options worst and best to the ends of its scale"
            )
        return np.column_stack([scaled, np.ones(len(sources))])


class Imported(Metric):
    """Scores per segment that another program, such as COMET, wrote to files."""

    name = "imported"
    by_default = False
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
        if not self._series:
            files = ", ".join(map(str, self.options.files)) or "the folder"
            raise HarnessError(f"there are no scores in {files}; give a number for each segment")

    def signature(self, references: int | None) -> str:
        scores = sorted([entry.score for entry in series.entries] for series in self._series)
        return f"scores:{fingerprint(scores)}|worst:{self.options.worst:g}|best:{self.options.best:g}"

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        import numpy as np

        from harness_plugins.metrics.score_tables import assign

        known = {hypothesis.index: hypothesis.source for hypothesis in hypotheses}
        sources = list(map(known.get, range(max(known) + 1)))
        assigned = assign(self._series, dict.fromkeys(hypothesis.system for hypothesis in hypotheses))
        by_system = {system: self.options.statistics(series, sources) for system, series in assigned.items()}
        return np.array([by_system[hypothesis.system][hypothesis.index] for hypothesis in hypotheses])

    @cached_property
    def _series(self) -> list[Series]:
        from harness.api import read_sheets
        from harness_plugins.metrics.score_tables import find_series

        found = []
        for path in self.options.files:
            for sheet in read_sheets(path):
                found += find_series(sheet.filled_rows(), f"{path.name}.{sheet.name}", str(sheet))
        return found


class Scorer(Metric):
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

    def check(self) -> None:
        from harness_plugins.adapters.command import split_command

        split_command(self.options.command)
        if "{output}" not in self.options.command:
            raise HarnessError(
                "the command must say where its files go, "
                "as in: comet-score -s {source} -t {output} -r {reference}"
            )

    def signature(self, references: int | None) -> str:
        # A digest, since a command may hold a key or a private path, and signatures get published.
        command, scale = fingerprint(self.options.command), self.options
        return signature_of(references, command=command, worst=f"{scale.worst:g}", best=f"{scale.best:g}")

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """The score against the best reference, and 1."""
        from harness_plugins.metrics.pairing import Pairing

        if "{reference}" not in self.options.command:
            return self._run(hypotheses, [])
        pairing = Pairing(hypotheses)
        statistics = self._run(
            [hypotheses[place] for place in pairing.pair_hypotheses.tolist()],
            [pairing.references[place] for place in pairing.pair_references.tolist()],
        )
        return statistics[pairing.least(-statistics[:, 0])]

    def _run(self, hypotheses: Sequence[Hypothesis], references: Sequence[str]) -> Doubles:
        from tempfile import TemporaryDirectory

        from harness_plugins.adapters.command import split_command
        from harness_plugins.adapters.process import run_filter
        from harness_plugins.metrics.score_tables import find_series

        texts = {
            "output": [hypothesis.text for hypothesis in hypotheses],
            "source": [hypothesis.source or "" for hypothesis in hypotheses],
            "reference": references,
        }
        arguments = split_command(self.options.command)
        with TemporaryDirectory() as folder:
            for role, lines in texts.items():
                path = Path(folder, f"{role}.txt")
                path.write_text(
                    "".join(f"{one_line(line)}\n" for line in lines), encoding="utf-8", newline=""
                )
                arguments = [argument.replace(f"{{{role}}}", str(path)) for argument in arguments]
            finished = run_filter(
                arguments, "", timeout=self.options.timeout, remedy="raise the option timeout"
            )
        printed = enumerate(finished.text().splitlines(), 1)
        rows = [(number, list(map(str.strip, line.split("\t")))) for number, line in printed if line.strip()]
        found = find_series(rows, "", f"the output of {finished.program}")
        if len(found) != 1:
            raise finished.failure("must print one score for each line of {output}, and nothing else")
        return self.options.statistics(found[0], [None] * len(hypotheses))
