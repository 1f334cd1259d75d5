"""The report of a run, as programs and notebooks get it, and saving it without replacing another kind of file."""

import hashlib
import io
import re
import shutil
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike
lazy from rich.console import Console

from harness.analysis.difference import Difference, difference
from harness.analysis.resampling import Score
from harness.analysis.sampling import Sampling
from harness.blocks import Number, Table
from harness.collector import collecting_rarely
from harness.errors import HarnessError
from harness.plugins.request import build_request
from harness.report import outline
from harness.report.as_json import report_data
from harness.report.findings import findings
from harness.report.formats import render
from harness.report.request import SUFFIXES, ReportRequest
from harness.report.results import Results
from harness.report.segments import segment_records, select
from harness.report.tables import overview
from harness.store.files import replacing
from harness.store.state import state_folder
lazy from harness.report.html.markup import sections_html
lazy from harness.report.screen import show

_TEXT_WIDTH = 100


class Report(Results):
    """Prints as the terminal report, and shows as tables in a notebook.

    Wherever a method takes `options`, they are the flags of `harness report`: `band="100"`, `full=True`.
    """

    @property
    def folder(self) -> Path:
        return self.run.paths.folder

    @property
    def findings(self) -> list[str]:
        return findings(self)

    @property
    def scores(self) -> dict[str, dict[str, Number]]:
        """By system, best first, and then by metric."""
        rankings = self.analysis.rankings.items()
        return {
            system: {
                metric: ranking.standings[system].score
                for metric, ranking in rankings
                if system in ranking.standings
            }
            for system in self.systems
        }

    def tables(self) -> dict[str, Table]:
        """Every table, by its title."""
        return {
            table.title: table
            for table in outline.tables_in(outline.complete(self, self.metrics, self.systems))
        }

    def segments(self, **options: Any) -> list[dict[str, Any]]:
        """Each segment with each system's output and scores."""
        return segment_records(self, select(self, build_request(ReportRequest, "report", options)))

    def difference(
        self, first: ArrayLike, second: ArrayLike, score: Score | None = None
    ) -> Difference | None:
        """Test two means, each of a figure per test segment, in the units that the run resamples.

        NaN leaves a segment out of a mean. With a metric's `score`, each is that metric's statistics instead, of
        shape (segments, statistics). None if either has no value.
        """
        return difference(Sampling.of_run(self.run, self.run.manifest.resample), first, second, score)

    def as_dict(self, *, full: bool = False) -> dict[str, Any]:
        """The JSON report."""
        return report_data(self, full=full)

    @collecting_rarely()
    def render(self, format: str, **options: Any) -> str | bytes:
        """The report as text; or, for xlsx, as bytes."""
        request = build_request(ReportRequest, "report", {"format": format, **options})
        if request.format != "terminal":
            return render(self, request)
        return as_text(lambda console: show(console, self, request))

    def save(self, path: str | Path, format: str | None = None, **options: Any) -> Path:
        """Write the report, in the format that the file's extension names unless another is given."""
        path = Path(path)
        format = format_for(path, format, SUFFIXES)
        write_report(path, self.render(format, **options), format)
        return path

    def __str__(self) -> str:
        return str(self.render("terminal"))

    def __repr__(self) -> str:
        return f"<Report of {overview.title(self)}: {', '.join(self.systems)}, in {self.folder}>"

    def _repr_html_(self) -> str:
        return sections_html(outline.brief(self, self.analysis.primary))


_UNMISTAKABLE = re.compile(
    rb"<!doctype html>.{0,300}<title>[^<]*: translation report</title>"
    rb'.*<p class="kicker">Translation report</p>'
    rb'|\{\s*"format": \d+,\s*"corpus": \{[^{}]*\},\s*"findings": \[',
    re.DOTALL,
)
"""The page and the JSON report. Any other format could as well be someone's own table, or hold their edits."""
_HEAD_BYTES = 1 << 16


def as_text(draw: Callable[[Console], object]) -> str:
    text = io.StringIO()
    draw(Console(file=text, width=_TEXT_WIDTH, force_jupyter=False, force_terminal=False))
    return text.getvalue()


def format_for(path: Path, given: str | None, suffixes: Mapping[str, str]) -> str:
    format = given or suffixes.get(path.suffix.lower())
    if format is None:
        raise HarnessError(f"{path}: give it one of the extensions {', '.join(suffixes)}, or name a format")
    return format


def write_report(path: Path, content: str | bytes, format: str) -> None:
    if isinstance(content, str):
        # Excel takes a CSV file for UTF-8 only if it starts with a byte order mark.
        content = content.encode("utf-8-sig" if format == "csv" else "utf-8", "replace")
    if path.exists(follow_symlinks=False) and not _is_report(path, content):
        raise HarnessError(
            f"{path} exists, and is not a report as harness wrote it here; choose another name, or delete it first"
        )
    # Noted first, so that no kill leaves a report that cannot be replaced.
    with suppress(OSError):
        note = _note_of(hashlib.sha256(content).hexdigest())
        note.parent.mkdir(parents=True, exist_ok=True)
        note.touch()
    with replacing(path) as stream:
        # A private file stays private.
        with suppress(OSError):
            shutil.copymode(path, stream.name)
        stream.write(content)


def _is_report(path: Path, content: bytes) -> bool:
    """An empty file counts, as scripts make those with `mktemp`. A link does not: it would itself be replaced."""
    if not path.is_file(follow_symlinks=False):
        return False
    with path.open("rb") as stream:
        head = stream.read(_HEAD_BYTES)
        stream.seek(0)
        found = hashlib.file_digest(stream, "sha256").hexdigest()
    is_known = found == hashlib.sha256(content).hexdigest() or _note_of(found).exists()
    return is_known or not head or bool(_UNMISTAKABLE.match(head))


def _note_of(digest: str) -> Path:
    """An empty file for each report that this user has saved."""
    return state_folder() / "reports" / digest[:32]
