"""From a finished run to its report, and back to that report later."""

import json
from collections.abc import Mapping

from harness.analysis.analyse import Analysis, analyse
from harness.human.results import human_results
from harness.plugins.metric import Metric
from harness.report.report import Report
from harness.store.files import reading, write_text
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run


def publish(run: Run, metrics: Mapping[str, Metric], *, html: bool) -> Report:
    """Analyse the run and store the result."""
    analysis = analyse(run, metrics)
    write_text(run.paths.analysis, json.dumps(to_plain(analysis), allow_nan=False) + "\n")
    report = Report(run, analysis, human_results(run))
    if html:
        report.save(run.paths.html)
    return report


def load_report(run: Run) -> Report:
    """From the stored analysis and the judgements as they now stand. Needs no plugin."""
    with reading(run.paths.analysis):
        analysis = from_plain(Analysis, json.loads(run.paths.analysis.read_bytes()))
        _check_belongs(analysis, run)
    return Report(run, analysis, human_results(run))


def refresh_page(run: Run) -> None:
    """Bring the page, if there is one, up to date with the judgements."""
    if run.paths.html.exists():
        from harness.report.html.page import page

        previous = run.paths.html.read_text(encoding="utf-8", errors="replace")
        write_text(run.paths.html, page(load_report(run), previous))


def _check_belongs(analysis: Analysis, run: Run) -> None:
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
