"""What a piece of work may lack. Workers share nothing with the run, so they ask for each of these."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from harness.digests import KnownFile
from harness.records import Segment, Tables


@dataclass(frozen=True)
class TrainingData:
    """Answered with the run's `Training`."""


@dataclass(frozen=True)
class SharedWork:
    """Answered with `Learnt`."""

    learner: str
    """As `module:function`."""


@dataclass(frozen=True)
class TranslationsBy:
    """Answered with one `Translation` per segment."""

    system: str
    segments: tuple[Segment, ...]


Need = TrainingData | SharedWork | TranslationsBy | KnownFile
"""A `KnownFile` is answered with its bytes."""

Supply = Callable[[Need], Any]


@dataclass(frozen=True)
class Receipt:
    """What a system or a learner has to show for its work, apart from the result."""

    seconds: float = 0.0
    """Its own, without any that went on its needs."""
    notes: tuple[str, ...] = ()
    shared: dict[str, float] = field(default_factory=dict)
    """The seconds of each learner that it relied on, directly or not."""


@dataclass(frozen=True)
class Learnt:
    tables: Tables
    receipt: Receipt
