"""What a sweep's summary and a comparison have in common: sections, JSON and a page, in any format."""

import json
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from harness.blocks import Section
from harness.errors import HarnessError
from harness.report.formats import sections_text
from harness.report.outline import only_tables
from harness.report.report import as_text, format_for, write_report
from harness.report.request import SUFFIXES
from harness.report.spreadsheets import workbook
lazy from harness.report.terminal import print_blocks


class Document(ABC):
    @abstractmethod
    def sections(self) -> list[Section]: ...

    @abstractmethod
    def as_dict(self) -> dict[str, Any]: ...

    @abstractmethod
    def page(self, place: Path | None = None) -> str:
        """`place` is the folder that it is for, from which its links start."""

    def junit(self) -> str:
        raise HarnessError("only compare writes JUnit XML; choose another format")

    def brief_sections(self) -> list[Section]:
        """For a terminal."""
        return self.sections()

    def chosen(self, format: str | None, full: bool = False, table: str | None = None) -> list[Section]:
        if table is not None:
            return only_tables(self.sections(), table)
        return self.brief_sections() if format in (None, "terminal") and not full else self.sections()

    def render(
        self, format: str, *, full: bool = False, table: str | None = None, place: Path = Path()
    ) -> str | bytes:
        sections = self.chosen(format, full, table)
        match format:
            case "json":
                return json.dumps(self.as_dict(), indent=1, allow_nan=False) + "\n"
            case "html":
                return self.page(place)
            case "junit":
                return self.junit()
            case "xlsx":
                return workbook(sections)
            case "markdown" | "latex" | "csv":
                return sections_text(sections, format)
            case "terminal":
                return as_text(lambda console: print_blocks(console, sections))
        raise HarnessError(f"unknown format '{format}'; choose from {', '.join(SUFFIXES.values())}")

    def save(self, path: str | Path, format: str | None = None, **options: Any) -> Path:
        """In the format that the file's extension names, unless another is given."""
        path = Path(path)
        format = format_for(path, format, {**SUFFIXES, ".xml": "junit"})
        write_report(path, self.render(format, place=path.parent, **options), format)
        return path
