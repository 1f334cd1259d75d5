"""What to draw of a report, and in which format. Each field is a flag of `report` or `compare`."""

from dataclasses import dataclass
from typing import Literal

from harness.defaults import Resample
from harness.plugins.options import option, split_list

ReportFormat = Literal["terminal", "json", "html", "markdown", "latex", "csv", "xlsx"]
SUFFIXES: dict[str, ReportFormat] = {
    ".txt": "terminal",
    ".json": "json",
    ".html": "html",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".xlsx": "xlsx",
}


@dataclass(frozen=True)
class ReportRequest:
    format: ReportFormat | None = option(None, help="Default: by the extension of --out, or terminal.")
    full: bool = option(False, help="Every table, in the formats that are brief: terminal, json and csv.")
    table: str | None = option(
        None, help="Only the tables with these words in their title.", metavar="WORDS,..."
    )
    metric: str | None = option(None, help="The metric for pairs, slices and segments.", metavar="NAME")
    segments: bool = option(False, help="List segments and their scores. The flags below imply this.")
    systems: str | None = option(
        None, help="Only these systems' segments; with --full or --table, their n-grams.", metavar="A,B"
    )
    band: str | None = option(None, help="Only this match band, such as 100 or 75-84.", metavar="BAND")
    document: str | None = option(None, help="Only this document.", metavar="NAME")
    search: str | None = option(
        None, help="Only segments with this in a source, reference or output; or '#12'.", metavar="TEXT"
    )
    faults: bool = option(False, help="Only segments with a fault, critical or minor.")
    rated: bool = option(False, help="Only segments that judges rated.")
    errors: str | None = option(
        None, help="Only segments where judges marked this severity or category, or 'any'.", metavar="KIND"
    )
    sort: Literal["difference", "worst", "judges", "number"] | None = option(
        None,
        help="difference: A's lead over B, or else the spread; worst: the first system's score; judges: its "
        "ratings, from the worst.",
    )
    criterion: str | None = option(None, help="The criterion for --sort judges.", metavar="NAME")
    limit: int | None = option(
        None, help="Most segments; 0 is all. Default: 20 in the terminal.", low=0, metavar="N"
    )

    @property
    def system_names(self) -> tuple[str, ...]:
        return tuple(split_list(self.systems or ""))

    @property
    def wants_tables(self) -> bool:
        return self.full or self.table is not None

    @property
    def wants_segments(self) -> bool:
        filters = (self.band, self.document, self.search, self.errors, self.sort, self.limit)
        narrowed = self.faults or self.rated or any(value is not None for value in filters)
        return self.segments or narrowed or (self.systems is not None and not self.wants_tables)


@dataclass(frozen=True)
class CompareRequest:
    metrics: str | None = option(
        None, help="Test these and let each decide. Default: the primary decides.", metavar="NAME,..."
    )
    pair: tuple[str, ...] = option(
        (), help="Match systems whose names differ. Repeatable.", metavar="OLD=NEW"
    )
    resample: Resample | None = option(None, help="The unit of intervals and tests. Default: as in NEW_RUN.")
