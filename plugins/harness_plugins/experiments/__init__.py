"""The experiments of the two papers, on any corpus."""

from harness.api import Experiment, hookimpl
from harness_plugins.experiments.carl_hansen import CarlHansen
from harness_plugins.experiments.gough_way import GoughWay


@hookimpl
def harness_experiments() -> list[type[Experiment]]:
    return [GoughWay, CarlHansen]
