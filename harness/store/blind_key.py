"""The blind key of an export: what each row of the judges' sheets stands for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from harness.store.criteria import Criterion
from harness.store.files import reading, write_json
from harness.store.judgements import FORMAT, Control, RatingKey, Sample, ordered, read_versioned
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run

ID_DIGITS = 6
ROW_ID = re.compile(rf"(hj[0-9a-f]{{{ID_DIGITS}}})-[0-9a-f]{{{ID_DIGITS}}}", re.IGNORECASE)
"""The export, then the row. It starts with letters, so that no spreadsheet takes it for a number or date."""


@dataclass(frozen=True, slots=True)
class Item:
    """A text to judge."""

    segment: int
    systems: tuple[str, ...]
    text: str
    digest: str
    """Of the real output, also when `text` is a degraded copy."""
    control: Control = ""
    against: Item | None = None
    """Of a preference: the text that is shown second."""

    @property
    def sides(self) -> tuple[Item, ...]:
        return (self, self.against) if self.against else (self,)

    def key(self, judge: str, criterion: str) -> RatingKey:
        """Of its rating, as credited to the first of its systems."""
        against = self.against.systems[0] if self.against else ""
        return ordered(RatingKey(judge, criterion, self.segment, self.systems[0], self.control, against), 0)[
            0
        ]


@dataclass(frozen=True, slots=True)
class Task:
    """One judge's sheet for one criterion."""

    judge: str
    criterion: Criterion
    rows: tuple[tuple[str, int], ...]
    """Each row's id, and the place of its item among the key's items."""


@dataclass(frozen=True)
class Key:
    sample: Sample
    created: str
    items: tuple[Item, ...]
    tasks: tuple[Task, ...]
    references: Mapping[str, int] = field(default_factory=dict)
    """Those among its systems, as in `Study`."""
    format: int = FORMAT


class SentRow(NamedTuple):
    key: Key
    task: Task
    item: Item


def save_key(run: Run, key: Key) -> None:
    path = run.paths.human / "keys" / f"{key.sample.export}.json"
    if not path.exists():
        write_json(path, to_plain(key))


def read_keys(run: Run) -> list[Key]:
    """Oldest first."""
    keys = []
    for path in sorted(run.paths.human.glob("keys/hj*.json")):
        with reading(path):
            keys.append(from_plain(Key, read_versioned(path)))
    return sorted(keys, key=lambda key: key.created)


def sent_rows(run: Run) -> dict[str, SentRow]:
    """Of all exports, by id."""
    return {
        row_id: SentRow(key, task, key.items[place])
        for key in read_keys(run)
        for task in key.tasks
        for row_id, place in task.rows
    }
