"""Fingerprints, to tell whether inputs are still what they were."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self


def digest(plain: object) -> str:
    """A fingerprint of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]


@dataclass(frozen=True)
class KnownFile:
    """A file as it was when the run was planned. A worker that lacks it asks for a copy."""

    path: str
    digest: str

    @classmethod
    def at(cls, path: Path) -> Self:
        with path.open("rb") as stream:
            return cls(str(path), hashlib.file_digest(stream, "sha256").hexdigest()[:32])

    def is_here(self) -> bool:
        path = Path(self.path)
        return path.is_file() and self.at(path) == self
