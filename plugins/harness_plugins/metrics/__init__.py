"""The built-in metrics."""

from harness.api import Metric, hookimpl


@hookimpl
def harness_metrics() -> list[type[Metric]]:
    return []
