"""How a sweep is asked for. Each field is a flag."""

from dataclasses import dataclass

from harness.plugins.base import option


@dataclass(frozen=True)
class SweepRequest:
    corpus: tuple[str, ...] = option(
        (), help="A corpus name, folder or file. Repeatable.", metavar="NAME|PATH"
    )
    both_directions: bool = option(False, help="Also run each corpus in reverse.")
    vary: tuple[str, ...] = option(
        (), help="Run a system with each of these values. Repeatable.", metavar="SYSTEM.OPTION=A,B,..."
    )
    train_sizes: str | None = option(None, help="Training sizes, for learning curves.", metavar="N,N,...,all")
    folds: int | None = option(
        None,
        help="Pool the corpus's parts, and test on each of N folds in turn.",
        low=2,
        high=100,
        metavar="N",
    )
