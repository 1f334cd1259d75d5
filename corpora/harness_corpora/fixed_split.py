"""A split by checksum: the same in every language and direction, and unmoved by text that is added."""

from collections.abc import Callable, Iterable
from zlib import crc32

from harness.api import Pair


def fixed_split(
    pairs: Iterable[Pair], key: Callable[[Pair], str], dev_one_in: int
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Train, dev, and a test set twice the size of dev. Pairs with the same key stay together.

    Dev and test take a source once, so that a heading such as "Related Topics" does not weigh on the scores.
    """
    train: list[Pair] = []
    dev: dict[str, Pair] = {}
    test: dict[str, Pair] = {}
    for pair in pairs:
        lot = crc32(key(pair).encode()) % dev_one_in
        if lot > 2:
            train.append(pair)
        elif pair.source not in dev and pair.source not in test:
            (dev if lot == 2 else test)[pair.source] = pair
    return train, list(dev.values()), list(test.values())
