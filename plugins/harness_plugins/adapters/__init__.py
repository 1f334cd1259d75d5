"""The built-in adapters."""

from harness.api import System, hookimpl
from harness_plugins.adapters.command import Command
from harness_plugins.adapters.file import File


@hookimpl
def harness_systems() -> list[type[System]]:
    return [File, Command]
