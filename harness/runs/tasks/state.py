"""What a worker holds between tasks, and how a task ends.

A task that lacks something is abandoned; the run supplies what it lacked and gives the task again. So a worker
never waits, needs no way to call back, and can be on any machine.
"""

import gc
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Self

from harness.digests import KnownFile
from harness.errors import HarnessError, NotApplicableError, explain
from harness.hosting.host import Conditions, locate
from harness.hosting.needs import Need, TrainingData
from harness.plugins.secrets import hide_command
from harness.plugins.spec import Spec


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
    def of(cls, error: BaseException, specs: Iterable[Spec] = ()) -> Self:
        """It is going to be stored, so it must not repeat the command of any plugin that was at work."""
        reason = explain(error)
        trace = "" if isinstance(error, HarnessError) else "".join(traceback.format_exception(error))
        for command in filter(None, (spec.command for spec in specs)):
            reason, trace = hide_command(reason, command), hide_command(trace, command)
        return cls(reason, isinstance(error, NotApplicableError), trace or None)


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
        # A task is for one plugin, or for a list of metrics.
        subjects = arguments[0] if arguments and isinstance(arguments[0], list | tuple) else arguments[:1]
        return WorkError.of(error, [spec for spec in subjects if isinstance(spec, Spec)])


def clear(state: WorkerState) -> None:
    """Make room for the next borrower, who is likely to want the training data too."""
    state.supplies = {need: value for need, value in state.supplies.items() if need == TrainingData()}
    state.held.clear()
    gc.collect(0)
