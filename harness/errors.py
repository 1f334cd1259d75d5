"""Problems that a user can fix. Anything else is a bug and keeps its traceback."""

from collections.abc import Iterable


class HarnessError(Exception):
    """Input or usage refused. The message says where, what, and what to do next."""


class NotApplicableError(HarnessError):
    """Nothing is wrong, but a system cannot apply here: no training data, say, or no such language pair."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> HarnessError:
    """The error for a name that is not among `known`, with the nearest suggested."""
    from difflib import get_close_matches

    choices = sorted(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none."
    return HarnessError(f"unknown {what} '{name}'.{hint} {listing}")
