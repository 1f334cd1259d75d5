"""What every reader is told, and what it hands back."""

from collections import Counter
from dataclasses import dataclass, field

from harness.formats.files import InputFile
from harness.records import Languages


@dataclass(frozen=True, slots=True)
class ReadOptions:
    languages: Languages | None = None
    """Which to take from a file that has several."""
    encoding: str | None = None
    keep_tags: bool = False
    columns: tuple[str, ...] = ()


@dataclass(slots=True)
class Units:
    """Translation units as parallel columns. A column that the format lacks is empty, and so is a missing cell."""

    file: InputFile
    languages: tuple[str | None, str | None] = (None, None)
    """As far as the file names them."""
    sources: list[str] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    other_targets: list[list[str]] = field(default_factory=list)
    """A column for each further reference."""
    documents: list[str] = field(default_factory=list)
    ids: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    """Each as 20240131T235959Z, so that text order is time order."""
    machine_translated: set[int] = field(default_factory=set)
    tagged: set[int] = field(default_factory=set)
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason, the units that the file itself rules out."""
    by_position: bool = False
    """Whether only their place pairs the sides, so that one can slip against the other."""
    by_line: bool = False
    """Whether they come from a file for each side, whose line numbers other files may follow."""
