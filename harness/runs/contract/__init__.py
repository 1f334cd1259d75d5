"""The contract suite: what every plugin must do, built in or not."""

from harness.runs.contract.driver import check_plugin

__all__ = ["check_plugin"]
