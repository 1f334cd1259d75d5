"""What the corpora made of localised software share: finding a locale, and a fixed split."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from zlib import crc32

from harness.api import HarnessError, Languages, Pair, base_language, standard_tag
lazy from harness.api import find_tag


def find_locale(language: str, names: Iterable[str], where: object) -> str | None:
    """Which of the names, such as `fr_FR` or `en-US`, is for the language. Names that are no tag are ignored."""
    by_tag: dict[str, str] = {}
    for name in sorted(names):
        with suppress(HarnessError):
            by_tag.setdefault(standard_tag(name), name)
    tag = find_tag(language, by_tag, where)
    return by_tag[tag] if tag else None


def translated_language(languages: Languages, corpus: str) -> str:
    """The side that is not the English original."""
    if base_language(languages.source) == "en":
        return languages.target
    if base_language(languages.target) == "en":
        return languages.source
    raise HarnessError(f"the {corpus} corpus has English on one side, so it has no {languages}")


def fixed_split(
    pairs: Iterable[Pair], key: Callable[[Pair], str], dev_one_in: int
) -> tuple[list[Pair], list[Pair], list[Pair]]:
    """Train, dev, and a test set twice the size of dev. Pairs with the same key stay together.

    The split is by checksum, so it is the same in every language, and unmoved by text that is added.
    Dev and test take a source once, so that a heading such as "Related Topics" does not weigh on the scores.
    """
    train: list[Pair] = []
    dev: dict[str, Pair] = {}
    test: dict[str, Pair] = {}
    for pair in pairs:
        bucket = crc32(key(pair).encode()) % dev_one_in
        if bucket > 2:
            train.append(pair)
        elif pair.source not in dev and pair.source not in test:
            (dev if bucket == 2 else test)[pair.source] = pair
    return train, list(dev.values()), list(test.values())
