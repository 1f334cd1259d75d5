"""How much of the exported sheets has come back."""

from dataclasses import dataclass

from harness.store.blind_key import read_keys
from harness.store.judgements import JudgementStore
from harness.store.run import Run


@dataclass(frozen=True)
class Progress:
    export: str
    judge: str
    criterion: str
    sent: int
    returned: int


def sheet_progress(run: Run) -> list[Progress]:
    """For the last export, and any other that ratings have come from. The rest were probably never sent."""
    if not (keys := read_keys(run)):
        return []
    judgements = JudgementStore(run).read()
    begun = {sample.export for sample in judgements.study.samples}
    return [
        Progress(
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
