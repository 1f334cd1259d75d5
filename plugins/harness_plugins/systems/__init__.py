"""The built-in systems."""

from harness.api import System, hookimpl
from harness_plugins.systems.copy import CopySource
from harness_plugins.systems.edgar import Edgar, Edgar1999
from harness_plugins.systems.fused import Fused
from harness_plugins.systems.hybrid import Hybrid
from harness_plugins.systems.linked import Linked
from harness_plugins.systems.marker import Marker, Marker2004
from harness_plugins.systems.memories import FuzzyMemory, LexemeMemory, StringMemory
from harness_plugins.systems.neural import Neural


@hookimpl
def harness_systems() -> list[type[System]]:
    return [
        CopySource,
        FuzzyMemory,
        StringMemory,
        LexemeMemory,
        Marker2004,
        Edgar1999,
        Marker,
        Edgar,
        Linked,
        Hybrid,
        Fused,
        Neural,
    ]
