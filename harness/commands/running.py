"""`run` and `score`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness.collector import collecting_rarely
from harness.commands import Names
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest, build_request, take_request
from harness.progress import Progress, no_progress
from harness.records import Corpus
from harness.runs.request import RunRequest, ScoringFiles, Supplied, SystemsRequest
from harness.runs.runner import start
lazy from harness.corpus.scoring_set import scoring_set_of_lists
lazy from harness.report.report import Report

Lines = str | Path | Sequence[str]
"""A file, or its segments."""
Settings = Mapping[str, Mapping[str, Any]]


@collecting_rarely()
def run(
    corpus: Corpus | str | Path | None = None,
    *,
    systems: Names = None,
    metrics: Names = None,
    outputs: Mapping[str, Lines] | None = None,
    commands: Mapping[str, str] | None = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> Report:
    """Train systems on a corpus and compare them.

    `outputs` and `commands` are `--file` and `--command`; `settings` is `--set`, as {"marker": {...}}. Every other
    flag of `harness run` is a keyword: `langs="en-fr"`, `out="my-run"`, `no_html=True`, `plugin=["mine.py"]`.
    """
    files, texts = _files_and_texts(outputs or {})
    programs = tuple(f"{name}={command}" for name, command in (commands or {}).items())
    flags["systems"] = systems
    chosen = take_request(SystemsRequest, flags)
    chosen = replace(chosen, file=chosen.file + files, command=chosen.command + programs)
    plugins = take_request(PluginRequest, flags)
    if isinstance(corpus, Corpus):
        source: Corpus | CorpusRequest = corpus
    else:
        flags["corpus"] = corpus
        source = take_request(CorpusRequest, flags)
    request = build_request(RunRequest, "run", {**flags, "metrics": metrics})
    return start(source, chosen, plugins, request, Supplied(settings or {}, texts), progress)


@collecting_rarely()
def score(
    outputs: Mapping[str, Lines] | Sequence[str | Path],
    references: Sequence[Lines] = (),
    *,
    langs: str | None = None,
    source: Lines | None = None,
    metrics: Names = None,
    settings: Settings | None = None,
    progress: Progress = no_progress,
    **flags: Any,
) -> Report:
    """Compare translations that exist already.

    `outputs` is by system name, or a list of files. `references` has one item per reference translation of the
    whole test set; with none, the first output's file has them. References and source are either all files or
    all lists of segments.
    """
    named = build_request(SystemsRequest, "score", {"file": flags.pop("file", None)}).file
    paths = [] if isinstance(outputs, Mapping) else list(map(Path, outputs))
    files, texts = _files_and_texts(outputs if isinstance(outputs, Mapping) else {})
    chosen = SystemsRequest.of_outputs(paths, files + named)
    plugins = take_request(PluginRequest, flags)
    test: ScoringFiles | Corpus
    if all(isinstance(side, str | Path) for side in [*references, source or ""]):
        flags |= {"ref": references or flags.get("ref"), "source": source, "langs": langs}
        test = take_request(ScoringFiles, flags)
    else:
        test = _test_set(references, source, langs)
    request = build_request(RunRequest, "score", {**flags, "metrics": metrics})
    return start(test, chosen, plugins, request, Supplied(settings or {}, texts), progress)


def _files_and_texts(outputs: Mapping[str, Lines]) -> tuple[tuple[str, ...], dict[str, list[str]]]:
    files = tuple(f"{name}={lines}" for name, lines in outputs.items() if isinstance(lines, str | Path))
    return files, {name: list(lines) for name, lines in outputs.items() if not isinstance(lines, str | Path)}


def _test_set(references: Sequence[Lines], source: Lines | None, langs: str | None) -> Corpus:
    lists = [side for side in references if not isinstance(side, str | Path)]
    if len(lists) < len(references) or isinstance(source, str | Path):
        raise HarnessError(
            "give references and source all as files, or all as lists: references=[[...], [...]]"
        )
    return scoring_set_of_lists(lists, source, langs)
