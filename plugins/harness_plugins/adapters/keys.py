"""Reading keys from the environment, and keeping them out of whatever is stored or shown."""

import os
import re
from collections.abc import Iterable

from harness.api import HarnessError

SHORTEST_KEY = 8
"""This many characters of a key in a row count as the key. Shorter keys are dummies such as `none`."""
_SECRET_NAME = re.compile("KEY|TOKEN|SECRET|PASSWORD", re.IGNORECASE)


def read_key(variable: str) -> str:
    """The key in an environment variable, or an empty string."""
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch("[ -~]*", key):
        raise HarnessError(f"{variable} holds a line break or a character outside ASCII; copy the key again")
    return key


def environment_keys() -> list[str]:
    """The keys that a program started from here could read."""
    return [
        value
        for name, value in os.environ.items()
        if _SECRET_NAME.search(name) and len(value) >= SHORTEST_KEY
    ]


def hide_keys(message: str, keys: Iterable[str]) -> str:
    """The message less each word that holds a fragment of a key, as servers echo keys cut short or escaped."""
    fragments = {
        part[start : start + SHORTEST_KEY]
        for key in keys
        for part in key.split()
        for start in range(max(len(part) - SHORTEST_KEY, 0) + 1)
    }
    return re.sub(
        r"\S+", lambda word: "[key]" if any(part in word[0] for part in fragments) else word[0], message
    )
