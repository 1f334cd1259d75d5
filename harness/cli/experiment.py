"""`harness experiment`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.common import SOME_FAILED, TableFormat, grouped, print_json, print_sections, say
from harness.corpus.request import CorpusRequest
from harness.plugins.request import PluginRequest
from harness.runs.request import WorkRequest


@grouped
def experiment(
    name: Annotated[str, typer.Argument(help="One of the experiments in 'harness list'.")],
    corpus: CorpusRequest,
    work: WorkRequest,
    plugins: PluginRequest,
    resume: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Finish an experiment. Repeat its other flags too.")
    ] = None,
    format: TableFormat = "terminal",
) -> None:
    """Repeat a paper's experiment on any corpus."""
    from harness.commands import experiments
    from harness.store.plain import to_plain

    results = experiments.experiment(name, resume=resume, **vars(corpus), **vars(work), **vars(plugins))
    if format == "json":
        sections = to_plain(list(results.sections))
        print_json({"experiment": name, "folder": str(results.folder), "sections": sections})
    else:
        print_sections(results.sections, format)
    say(f"The runs are in {results.folder}.")
    if results.has_failures:
        raise typer.Exit(SOME_FAILED)
