"""Control items, which show whether a judge is consistent and attentive."""

import math
from collections.abc import Sequence
from dataclasses import replace
from random import Random

from harness.store.blind_key import Item

_FEWEST_WORDS = 3
_SPOILT_SHARE = 0.5


def repeated(items: Sequence[Item], percent: float, random: Random) -> list[Item]:
    return [replace(item, control="repeat") for item in random.sample(items, share_of(len(items), percent))]


def degraded(items: Sequence[Item], percent: float, random: Random, separator: str) -> list[Item]:
    """Copies in which half of the words give way to unrelated ones, which harms both sense and grammar.

    `separator` stands between words, and is empty for a language that has no spaces.
    """

    def words(item: Item) -> list[str]:
        return item.text.split() if separator else list(item.text)

    vocabulary = sorted({word for item in items for word in words(item)})
    long_enough = [item for item in items if len(words(item)) >= _FEWEST_WORDS]
    copies = []
    for item in random.sample(long_enough, min(len(long_enough), share_of(len(items), percent))):
        spoilt = words(item)
        own = set(spoilt)
        if strangers := [word for word in random.choices(vocabulary, k=4 * len(spoilt)) if word not in own]:
            length = math.ceil(len(spoilt) * _SPOILT_SHARE)
            # The first word stays, so that a missing capital does not give the copy away.
            start = random.randint(1, len(spoilt) - length)
            spoilt[start : start + length] = strangers[:length]
            copies.append(replace(item, text=separator.join(spoilt), control="degraded"))
    return copies


def share_of(count: int, percent: float) -> int:
    return math.ceil(count * percent / 100)
