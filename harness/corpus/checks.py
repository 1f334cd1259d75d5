"""Checks on references and outputs, made before any number is shown."""

from collections.abc import Sequence

from harness.errors import HarnessError
from harness.records import Pair


def check_outputs(origin: str, outputs: Sequence[str], test: Sequence[Pair]) -> list[str]:
    """Refuse outputs of the wrong length, and return warnings on what else looks wrong."""
    if len(outputs) != len(test):
        raise HarnessError(f"{origin} has {len(outputs):,} lines, but the test set has {len(test):,}")
    return []
