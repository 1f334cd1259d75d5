"""The experiments of the two papers, on any corpus."""

from harness.api import Experiment, hookimpl


@hookimpl
def harness_experiments() -> list[type[Experiment]]:
    return []
