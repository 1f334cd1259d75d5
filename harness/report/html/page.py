"""The page."""

from harness.report import outline
from harness.report.html.markup import sections_html
from harness.report.results import Results


def page(results: Results) -> str:
    body = sections_html(outline.complete(results, results.metrics, results.systems))
    return f'<!doctype html><html lang="en"><meta charset="utf-8"><title>Report</title>{body}</html>'
