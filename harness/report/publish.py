"""From a finished run to its report, and back to that report later."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from harness.analysis.analyse import RunAnalysis, analyse
from harness.errors import HarnessError
from harness.formats.rates import Rates
from harness.plugins.interfaces import Metric
from harness.report.formats import STAMP, page_stamp, stamped_page
from harness.report.report import Report
from harness.store.files import reading, write_text
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run
lazy from harness.analysis.human.summary import refresh_results
lazy from harness.report.human.results import human_results
lazy from harness.store.judgements import JudgementChange, JudgementStore

_STAMP_BYTES = 100


def publish(run: Run, metrics: Mapping[str, Metric], *, html: bool) -> Report:
    """Analyse the run and store the result."""
    analysis = analyse(run, metrics)
    write_text(run.paths.analysis, json.dumps(to_plain(analysis), allow_nan=False) + "\n")
    report = _with_ratings(run, analysis)
    if html:
        write_text(run.paths.html, str(report.render("html")))
    return report


def load_report(run: Run, rates: Rates | None = None) -> Report:
    """From the stored analysis and the judgements as they now stand. Needs no plugin.

    `rates` take the place of any that the run has stored.
    """
    report = _read_report(run)
    mend_page(run, report)
    if rates is None:
        return report
    rates.check(run.manifest.corpus.target_lang, run.segments[0].source is not None)
    return replace(report, rates=rates)


def mend_page(run: Run, report: Report | None = None, *, even_unstamped: bool = False) -> None:
    """Draw the page again if a command was killed between storing ratings and drawing them.

    A page with no stamp is the first release's, and merely opening its run must not change it.
    """
    # There may be no page, or no right to write. Neither should stop the command in hand.
    with suppress(OSError, HarnessError):
        end = _end_of_page(run)
        if (STAMP in end or even_unstamped) and not end.endswith(page_stamp(report or _read_report(run))):
            with JudgementStore(run).locked():
                _redraw(run)


def publish_ratings(run: Run, change: JudgementChange) -> None:
    """After a command that may have changed the judgements. To repeat one that was killed changes nothing."""
    refresh_results(run, change, _redraw)
    if change.saved and change.is_empty:
        mend_page(run, even_unstamped=True)


def _read_report(run: Run) -> Report:
    with reading(run.paths.analysis):
        analysis = from_plain(RunAnalysis, json.loads(run.paths.analysis.read_bytes()))
        _check_belongs(analysis, run)
    return _with_ratings(run, analysis)


def _with_ratings(run: Run, analysis: RunAnalysis) -> Report:
    # Most runs have no ratings, and are spared the import of their statistics.
    return Report(run, analysis, human_results(run) if run.paths.human.exists() else None, run.rates())


def _end_of_page(run: Run) -> str:
    with run.paths.html.open("rb") as stream:
        stream.seek(max(run.paths.html.stat().st_size - _STAMP_BYTES, 0))
        return stream.read().decode(errors="replace")


def _redraw(run: Run) -> None:
    """Bring the page, if there is one, up to date with the judgements."""
    if run.paths.html.exists():
        previous = run.paths.html.read_text(encoding="utf-8", errors="replace")
        write_text(run.paths.html, stamped_page(_read_report(run), previous))


def _check_belongs(analysis: RunAnalysis, run: Run) -> None:
    systems = set(run.ranked_systems)
    metrics = {name for name, entry in run.manifest.metrics.items() if entry.status == "ok" and systems}
    by_system = [row for cut in analysis.slices.values() for part in cut for row in part.scores.values()]
    fits = analysis.rankings.keys() == metrics and (
        not metrics
        or (
            {analysis.primary, analysis.calibrating} <= metrics
            and all(row.keys() == systems for row in [analysis.outputs, *by_system])
            and all(ranking.standings.keys() <= systems for ranking in analysis.rankings.values())
        )
    )
    if not fits:
        raise ValueError("its systems and metrics are not those of run.json")
