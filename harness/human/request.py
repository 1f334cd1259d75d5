"""What to export and how to import. Each field is a flag."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.plugins.options import option

SIZE = 200
COLUMN_ROLES = (
    "segment",
    "id",
    "document",
    "source",
    "translation",
    "system",
    "judge",
    "criterion",
    "score",
    "category",
    "severity",
    "span",
    "winner",
    "rank",
    "ignore",
)


@dataclass(frozen=True)
class ExportRequest:
    judges: str = option("", help="Who judges. Each gets sheets of their own.", metavar="NAME,...")
    protocol: Literal["scales", "esa", "mqm", "pairwise"] | None = option(
        None, help="Scores, error spans with a score or a category, or the better of two. Default: scales."
    )
    systems: str = option(
        "", help="The systems to judge; 'reference' is one too. Default: all but copy.", metavar="NAME,..."
    )
    size: int | None = option(None, help=f"How many segments to sample. Default: {SIZE}.", low=1, metavar="N")
    out: Path | None = option(None, help="The folder for the sheets. Default: RUN/sheets.", metavar="DIR")
    seed: int | None = option(None, help="For the sample and the order. Default: the run's.", metavar="N")
    band: tuple[str, ...] = option(
        (), help="Sample only this match band, such as 75-84. Repeatable.", metavar="BAND"
    )
    by_band: bool = option(False, help="Sample as many segments from each match band as from any other.")
    overlap: float = option(
        25, help="The share of segments that every judge rates.", low=0, high=100, metavar="PERCENT"
    )
    repeats: float = option(
        0, help="The share of each judge's rows to show twice.", low=0, high=100, metavar="PERCENT"
    )
    degraded: float = option(
        0, help="The share of each judge's rows to show spoilt as well.", low=0, high=100, metavar="PERCENT"
    )
    criteria: str = option(
        "", help="What to ask, in order. Default: intelligibility,accuracy.", metavar="NAME,..."
    )
    scale: tuple[str, ...] = option(
        (), help="The scale of one criterion, or of all. Repeatable.", metavar="[CRITERION=]LOW-HIGH"
    )
    unjudged: bool = option(False, help="Send only the outputs that the ratings so far leave unjudged.")
    settle: Literal["all", "best"] | None = option(
        None,
        help="A further round, only for the pairs that are still open: all, or those that decide the best.",
    )


@dataclass(frozen=True)
class ImportRequest:
    scale: tuple[str, ...] = option(
        (), help="The scale of one criterion, or of all. Repeatable.", metavar="[CRITERION=]LOW-HIGH"
    )
    column: tuple[str, ...] = option(
        (),
        help=f"What a column holds: {', '.join(COLUMN_ROLES)}, or a criterion's name for its scores. HEADER may "
        "also be a column's letter, @sheet, @file, @folder or @row. Repeatable.",
        metavar="ROLE=HEADER",
    )
    judge: str = option(
        "", help="The judge, where the sheet names none. Default: the file's name.", metavar="NAME"
    )
    criterion: str = option("", help="The criterion, where the sheet names none.", metavar="NAME")
    system: tuple[str, ...] = option(
        (),
        help="Which system of the run (or 'reference') a name in the sheet stands for; with no NAME, the system "
        "of a sheet that names none. Repeatable.",
        metavar="[NAME=]SYSTEM",
    )
    first_segment: int | None = option(
        None, help="The number that the sheet gives the first segment.", low=0, high=1, metavar="0|1"
    )
    sample: Literal["all", "listed"] | None = option(
        None, help="What was judged: the whole test set, or only the segments that a list of errors has."
    )
    weight: tuple[str, ...] = option(
        (),
        help="The penalty of MQM errors of a severity, a category, or both: minor/style=0.5. Repeatable.",
        metavar="KIND=NUMBER,...",
    )
    label: tuple[str, ...] = option(
        (), help="The scores that words stand for. Repeatable.", metavar="WORD=SCORE,..."
    )
    acceptable: tuple[str, ...] = option(
        (), help="The worst acceptable score. Repeatable.", metavar="[CRITERION=]SCORE"
    )
    lower_is_better: tuple[str, ...] = option(
        (), help="A criterion whose lowest score is the best. Repeatable.", metavar="CRITERION"
    )
    higher_is_better: tuple[str, ...] = option(
        (), help="A criterion whose highest score is the best. Repeatable.", metavar="CRITERION"
    )
    sheet: tuple[str, ...] = option(
        (), help="Read only this sheet of a workbook. Repeatable.", metavar="NAME"
    )
    encoding: str | None = option(None, help="The encoding of text files. Default: detected.", metavar="NAME")
    keep_last: bool = option(False, help="Where the files rate an item twice, keep the last rating.")
    skip_bad_rows: bool = option(False, help="Import the rest when some rows cannot be read.")
