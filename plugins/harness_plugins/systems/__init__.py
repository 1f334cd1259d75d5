"""The built-in systems."""

from harness.api import System, hookimpl
from harness_plugins.systems.copy import CopySource
from harness_plugins.systems.edgar import Edgar
from harness_plugins.systems.hybrid import Hybrid
from harness_plugins.systems.linked import Linked
from harness_plugins.systems.marker import Marker
from harness_plugins.systems.memories import FuzzyMemory, LexemeMemory, StringMemory


@hookimpl
def harness_systems() -> list[type[System]]:
    return [CopySource, FuzzyMemory, StringMemory, LexemeMemory, Marker, Edgar, Linked, Hybrid]
