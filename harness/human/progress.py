"""How much of the exported sheets has come back."""

from collections.abc import Sequence
from dataclasses import dataclass

from harness.blocks import Column, Table
from harness.store.blind_key import read_keys
from harness.store.judgements import JudgementStore
from harness.store.run import Run


@dataclass(frozen=True)
class SheetProgress:
    export: str
    judge: str
    criterion: str
    sent: int
    returned: int


def sheet_progress(run: Run) -> list[SheetProgress]:
    """For the last export, and any other that ratings have come from. The rest were probably never sent."""
    if not (keys := read_keys(run)):
        return []
    judgements = JudgementStore(run).read()
    begun = {sample.export for sample in judgements.study.samples}
    return [
        SheetProgress(
            key.sample.export,
            task.judge,
            task.criterion.name,
            sent=len(task.rows),
            returned=sum(
                key.items[place].key(task.judge, task.criterion.name) in judgements.ratings
                for _, place in task.rows
            ),
        )
        for key in keys
        if key is keys[-1] or key.sample.export in begun
        for task in key.tasks
    ]


def progress_table(progress: Sequence[SheetProgress]) -> Table:
    headings = ("Judge", "Criterion", "Rows", "Returned", "Still unjudged")
    rows = tuple(
        (one.judge, one.criterion, one.sent, one.returned, one.sent - one.returned) for one in progress
    )
    return Table("Sheets sent out", tuple(map(Column, headings)), rows)
