"""The built-in adapters."""

from harness.api import System, hookimpl


@hookimpl
def harness_systems() -> list[type[System]]:
    return []
