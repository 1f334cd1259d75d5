"""Translations that were made elsewhere."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.api import Outputs, Pair, option
lazy from harness.api import read_systems


class File(Outputs):
    """Translations of the test set read from a file in any format."""

    name = "file"

    @dataclass(frozen=True)
    class Options:
        path: Path = option(help="The file of translations.")
        encoding: str | None = option(None, help="The file's encoding, if not what it seems to be.")

    options: Options

    def origin(self) -> str:
        return str(self.options.path)

    def read(self) -> Mapping[str, Sequence[str] | Sequence[Pair]]:
        return read_systems(self.options.path, self.host.languages, self.options.encoding)
