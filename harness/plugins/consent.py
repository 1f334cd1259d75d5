"""What the user has asked for, as against what a stray `harness.toml` or someone else's run folder asks for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from harness.errors import HarnessError
from harness.text import shell_word


class HeldBackError(HarnessError):
    """A program would run, or a key go somewhere, on the word of a file that the user has not vouched for."""


@dataclass(frozen=True)
class Consent:
    names: tuple[str, ...] = ()
    """The systems and metrics that the user named."""
    config: bool = False
    """Whether the user named the configuration file."""
    foreign: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By name, the keys of the settings that only a folder from elsewhere gave."""


def not_given(
    stored: Mapping[str, Iterable[str]], given: Mapping[str, Collection[str]]
) -> dict[str, tuple[str, ...]]:
    """By name, the stored keys that this command line does not set again."""
    again = {name: {key.replace("-", "_") for key in keys} for name, keys in given.items()}
    spelled = {name: [key.replace("-", "_") for key in keys] for name, keys in stored.items()}
    return {
        name: tuple(key for key in keys if key not in again.get(name, ())) for name, keys in spelled.items()
    }


def holding_files(files: Sequence[str]) -> str:
    flags = " ".join(f"--plugin {shell_word(file)}" for file in files)
    return (
        f"{', '.join(files)}: held back, as only the folder names this plugin code, and there is no record "
        f"that you started it; read the code, and to allow it add {flags}"
    )
