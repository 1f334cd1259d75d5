"""How a run or a sweep is asked for. Each field is a flag."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from harness import defaults
from harness.plugins.options import option
from harness.plugins.request import SpendingRequest, glossary_option


@dataclass(frozen=True)
class SystemsRequest:
    systems: str | None = option(None, help="The systems to compare. Default: all.", metavar="all|NAME,...")
    file: tuple[str, ...] = option(
        (), help="Add a system whose translations are in a file. Repeatable.", metavar="NAME=PATH"
    )
    command: tuple[str, ...] = option(
        (), help="Add a program that reads lines and writes lines. Repeatable.", metavar="NAME=CMD"
    )

    @classmethod
    def of_outputs(cls, outputs: Sequence[Path], named: Sequence[str]) -> Self:
        """Files that are named after themselves, and `NAME=PATH` strings."""
        names = [name.replace("=", "-") for name in _output_names(outputs)]
        return cls(
            systems="", file=(*(f"{name}={path}" for name, path in zip(names, outputs, strict=True)), *named)
        )


@dataclass(frozen=True)
class ScoringFiles:
    ref: tuple[Path, ...] = option((), help="A file of references. Repeatable.", metavar="FILE")
    source: Path | None = option(None, help="The source text.", metavar="FILE")
    langs: str | None = option(None, help="Source and target, as de-en or en_US-fr_CA.", metavar="PAIR")
    encoding: str | None = option(
        None, help="The files' encoding, if not what it seems to be.", metavar="NAME"
    )
    keep_unconfirmed: bool = option(False, help="Use fuzzy and unconfirmed references too.")


@dataclass(frozen=True)
class WorkRequest:
    out: Path | None = option(
        None, help="The folder to write. Default: a new one under reports/.", metavar="DIR"
    )
    jobs: int | None = option(
        None, help="Cores to use. Default: as many as memory allows.", low=1, high=1024, metavar="N"
    )
    seed: int | None = option(
        None, help=f"For all that is random. Default: {defaults.SEED}.", low=0, high=2**32 - 1, metavar="N"
    )
    resample: defaults.Resample | None = option(
        None, help="The unit of intervals and tests. Default: auto, which is what the test set was drawn in."
    )


@dataclass(frozen=True)
class RunRequest(SpendingRequest, WorkRequest):
    metrics: str | None = option(
        None, help="The metrics to score with. Default: all.", metavar="all|NAME,..."
    )
    primary_metric: str | None = option(
        None, help=f"The metric that orders the table. Default: {defaults.PRIMARY_METRIC}.", metavar="NAME"
    )
    glossary: Path | None = glossary_option()
    post_edit: tuple[str, ...] = option(
        (), help="What editors made of a system's outputs. Repeatable.", metavar="SYSTEM=FILE"
    )
    test_from: str | None = option(
        None, help="Hold out the segments that this run or sweep tested, to compare with it.", metavar="RUN"
    )
    resume: str | None = option(None, help="Finish this run, or add systems or metrics to it.", metavar="RUN")
    timeout: float | None = option(
        None,
        help=f"How long a plugin may stay silent in training or in one batch. Default: {defaults.TIMEOUT:g}.",
        low=0.1,
        high=1e6,
        metavar="SECONDS",
    )
    scheduler: str | None = option(None, help="Run the work on this Dask cluster.", metavar="ADDRESS")
    no_html: bool = option(False, help="Do not write report.html.")


@dataclass(frozen=True)
class Supplied:
    """What a program can give and a command line cannot."""

    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    """Options by plugin name, as Python values."""
    outputs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Translations by system name."""


def _output_names(paths: Sequence[Path]) -> list[str]:
    """File names, less the dot-separated parts that all share at either end: `x.hyp.A.en` is `A`."""
    if len(paths) == 1:
        return [paths[0].stem]
    # Files of the same name are told apart by their folders.
    whole = len({path.name for path in paths}) < len(paths)
    parts = [[*(path.absolute().parts[1:-1] if whole else ()), *path.name.split(".")] for path in paths]
    for end in (-1, 0):
        while all(name[1:] and name[end] == parts[0][end] for name in parts) and parts:
            for name in parts:
                del name[end]
    return [".".join(name) for name in parts]


@dataclass(frozen=True)
class SweepRequest:
    corpus: tuple[str, ...] = option(
        (), help="A corpus name, folder or file. Repeatable.", metavar="NAME|PATH"
    )
    langs: tuple[str, ...] = option(
        (),
        help="Source and target, as en-fr; en-all is every language in the files. Repeatable.",
        metavar="XX-YY",
    )
    both_directions: bool = option(False, help="Also run each corpus in reverse.")
    vary: tuple[str, ...] = option(
        (), help="Run a system with each of these values. Repeatable.", metavar="SYSTEM.OPTION=A,B,..."
    )
    train_sizes: str | None = option(None, help="Training sizes, for learning curves.", metavar="N,N,...,all")
    folds: int | None = option(
        None,
        help="Pool the corpus's parts, and test on each of N folds in turn.",
        low=2,
        high=100,
        metavar="N",
    )
