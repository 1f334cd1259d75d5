"""What a worker holds between tasks, and how a task ends.

A task that lacks something is abandoned; the run supplies what it lacked and gives the task again. So a worker
never waits, needs no way to call back, and can be on any machine.
"""

import gc
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from harness.digests import KnownFile
from harness.errors import HarnessError, NotApplicableError, explain
from harness.hosting.host import Conditions, locate
from harness.hosting.needs import Need, TrainingData


class Lacking(BaseException):
    """Not an Exception, so that it passes through a plugin's own handlers."""

    def __init__(self, need: Need) -> None:
        super().__init__(need)
        self.need = need


class WorkError(Exception):
    """A task did not succeed, and why."""

    def __init__(self, reason: str, skipped: bool = False, traceback: str | None = None) -> None:
        super().__init__(reason, skipped, traceback)
        self.reason = reason
        self.skipped = skipped
        self.traceback = traceback

    @classmethod
    def of(cls, error: BaseException) -> Self:
        is_bug = not isinstance(error, HarnessError)
        trace = "".join(traceback.format_exception(error)) if is_bug else None
        return cls(explain(error), isinstance(error, NotApplicableError), trace)


class WorkerState:
    def __init__(self, run: str, conditions: Conditions) -> None:
        self.run = run
        self.conditions = conditions
        self.supplies: dict[Need, Any] = {}
        self.held: dict[str, Any] = {}
        """The plugins that are ready for work, by name."""

    def supply(self, need: Need) -> Any:
        if need not in self.supplies:
            raise Lacking(need)
        if isinstance(self.supplies[need], HarnessError):
            raise self.supplies[need]
        return self.supplies[need]

    def locate(self, file: KnownFile) -> Path:
        return locate(file, self.supply)


_state: WorkerState | None = None


def perform(
    run: str,
    conditions: Conditions,
    supplies: dict[Need, Any],
    task: Callable[..., Any],
    arguments: tuple[Any, ...],
) -> Any:
    """The task's result, or the Lacking or WorkError that stopped it."""
    global _state
    if _state is None or _state.run != run:
        _state = WorkerState(run, conditions)
    _state.conditions = conditions
    _state.supplies.update(supplies)
    try:
        return task(_state, *arguments)
    except Lacking as lacking:
        return lacking
    except BaseException as error:
        return WorkError.of(error)


def clear(state: WorkerState) -> None:
    """Make room for the next borrower, who is likely to want the training data too."""
    state.supplies = {need: value for need, value in state.supplies.items() if need == TrainingData()}
    state.held.clear()
    gc.collect(0)
