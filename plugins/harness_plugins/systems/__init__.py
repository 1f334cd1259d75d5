"""The built-in systems."""

from harness.api import System, hookimpl


@hookimpl
def harness_systems() -> list[type[System]]:
    return []
