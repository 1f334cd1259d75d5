"""`harness experiment`."""

from typing import Annotated, Any, cast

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
    format: TableFormat = "terminal",
) -> None:
    """Repeat a paper's experiment on any corpus."""
    from harness.corpus.loading import resolve_corpus
    from harness.plugins.experiment import Experiment
    from harness.runs.notebook import run
    from harness.store.files import file_name
    from harness.store.plain import to_plain
    from harness.store.writer import new_folder, refuse_occupied

    setup = plugins.setup()
    chosen = cast(Experiment, setup.make("experiment", name))
    loaded = resolve_corpus(corpus, setup)
    folder = work.out or new_folder(name)
    refuse_occupied(folder)
    failures = []

    def run_part(part: str, *arguments: Any, **flags: Any) -> Any:
        say(f"{name}: {part}")
        report = run(*arguments, **{**vars(plugins), **vars(work), "out": folder / file_name(part), **flags})
        failures.append(report.run.manifest.has_failures)
        return report

    sections = chosen.conduct(loaded, run_part)
    if format == "json":
        print_json({"experiment": name, "folder": str(folder), "sections": to_plain(list(sections))})
    else:
        print_sections(sections, format)
    say(f"The runs are in {folder}.")
    if any(failures):
        raise typer.Exit(SOME_FAILED)
