"""Problems that a user can fix. Anything else is a bug and keeps its traceback."""

from collections.abc import Iterable
from pathlib import PurePath
lazy from difflib import get_close_matches
lazy from traceback import extract_tb


class HarnessError(Exception):
    """Input or usage refused. The message says where, what, and what to do next."""


class NotApplicableError(HarnessError):
    """Nothing is wrong, but a system cannot apply here: no training data, say, or no such language pair."""


class PluginError(HarnessError):
    """A plugin raised an exception, whose traceback is this one's note."""


class PluginLostError(PluginError):
    """A plugin's process crashed, or was ended for its silence."""


def unknown_name(what: str, name: str, known: Iterable[str]) -> HarnessError:
    """The error for a name that is not among `known`, with the nearest suggested."""
    choices = sorted(known)
    nearest = get_close_matches(name.lower(), choices, n=1)
    hint = f" Did you mean '{nearest[0]}'?" if nearest else ""
    listing = f"Choose from: {', '.join(choices)}." if choices else "There are none."
    return HarnessError(f"unknown {what} '{name}'.{hint} {listing}")


def explain(error: BaseException) -> str:
    """What to tell the user about an exception from a plugin: for a bug, also its type and where it arose."""
    if isinstance(error, HarnessError):
        return str(error)
    frames = [frame for frame in extract_tb(error.__traceback__) if not frame.filename.startswith("<")]
    place = f" ({PurePath(frames[-1].filename).name}, line {frames[-1].lineno})" if frames else ""
    return f"{type(error).__name__}: {error}{'' if isinstance(error, SyntaxError) else place}"
