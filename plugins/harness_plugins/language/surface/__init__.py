"""From a translation's keys to its text: case, spacing and quotes as train shows them."""

from collections.abc import Sequence

from harness.api import Host, Tables, Training
from harness_plugins.language.tokens import spell


def learn_surface(training: Training, host: Host) -> Tables:
    return {}


class Surface:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables

    def render(self, source: str, candidates: Sequence[Sequence[str]]) -> list[str]:
        return [spell(keys) for keys in candidates]
