"""Rules for driving a system that hold both in a run and in a lone translator."""

from collections.abc import Sequence
from typing import TypeVar

from harness.errors import HarnessError, NotApplicableError

Item = TypeVar("Item")

ONLY_TEST_SET = "has translations of the test set only"


def require_training(name: str, needs_train: bool, pairs: int) -> None:
    if needs_train and not pairs:
        raise NotApplicableError(f"{name} learns from training pairs, and this corpus has none")


def refuse_circle(chain: Sequence[str]) -> None:
    """`chain` is a series of systems, each of which uses the next."""
    if chain[-1] in chain[:-1]:
        raise HarnessError(f"{' uses '.join(chain)}, which goes in a circle; change one of their options")


def batches(items: Sequence[Item], size: int | None) -> list[Sequence[Item]]:
    size = size or len(items) or 1
    return [items[start : start + size] for start in range(0, len(items), size)]
