"""What the run needs to know of a system before it starts."""

from dataclasses import dataclass
from typing import Self

from harness.plugins.system import System


@dataclass(frozen=True)
class Profile:
    needs_train: bool
    is_memory: bool
    is_external: bool
    keeps_time: bool
    batch_size: int | None
    concurrency: int
    uses: tuple[str, ...]
    destination: str | None
    also_sends: str | None
    leaves_machine: bool
    downloads: bool

    @classmethod
    def of(cls, system: System) -> Self:
        return cls(
            needs_train=system.needs_train,
            is_memory=system.is_memory,
            is_external=system.is_external,
            keeps_time=system.keeps_time,
            batch_size=system.batch_size,
            concurrency=max(1, system.concurrency),
            uses=tuple(dict.fromkeys(system.uses())),
            destination=system.destination(),
            also_sends=system.also_sends(),
            leaves_machine=system.leaves_machine(),
            downloads=system.downloads(),
        )

    @property
    def only_when_named(self) -> str | None:
        """Why the system must be named on the command line, if it must."""
        if self.leaves_machine:
            return f"sends text to {self.destination or 'another machine'}"
        return "may download a model" if self.downloads else None
