"""Rules for driving a system that hold both in a run and in a lone translator."""

from collections.abc import Sequence

from harness.errors import HarnessError, NotApplicableError
from harness.phrases import counted
from harness.progress import NOTICE, log
from harness.records import Segment

ONLY_TEST_SET = "has translations of the test set only"


def require_training(name: str, needs_train: bool, pairs: int) -> None:
    if needs_train and not pairs:
        raise NotApplicableError(f"{name} learns from training pairs, and this corpus has none")


def refuse_circle(chain: Sequence[str]) -> None:
    """`chain` is a series of systems, each of which uses the next."""
    if chain[-1] in chain[:-1]:
        raise HarnessError(f"{' uses '.join(chain)}, which goes in a circle; change one of their options")


def announce(name: str, destination: str, extra: str | None, segments: Sequence[Segment]) -> None:
    """Say what is about to be sent, and where."""
    characters = sum(len(segment.source) for segment in segments)
    amount = f"{counted(characters, 'character')} in {counted(len(segments), 'segment')}"
    log.log(NOTICE, f"{name}: sending {amount} to {destination}{f', and {extra}' if extra else ''}")


def batches[Item](items: Sequence[Item], size: int | None) -> list[Sequence[Item]]:
    size = size or len(items) or 1
    return [items[start : start + size] for start in range(0, len(items), size)]
