"""What the judges' ratings say about a run."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from harness.blocks import Number, Section
from harness.store.run import Run


@dataclass(frozen=True)
class HumanResults:
    means: Mapping[str, Mapping[str, Number]]
    """By criterion, then system. A rated reference is among the systems."""
    findings: tuple[str, ...]

    def as_dict(self) -> dict[str, Any]:
        return {"criteria": {}}

    def sections(self) -> tuple[Section, ...]:
        return ()


def human_results(run: Run) -> HumanResults | None:
    """None when the run has no judgements."""
    return HumanResults({}, ()) if run.paths.human.exists() else None
