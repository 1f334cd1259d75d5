"""Reading `harness.toml`."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness.errors import HarnessError, unknown_name

DEFAULT_CONFIG = Path("harness.toml")
_SECTIONS = ("systems", "metrics", "corpora", "experiments")

NamedTables = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Config:
    """Each section maps a name to its table, as in `[systems.marker]`."""

    path: Path | None = None
    systems: NamedTables = field(default_factory=dict)
    metrics: NamedTables = field(default_factory=dict)
    corpora: NamedTables = field(default_factory=dict)
    experiments: NamedTables = field(default_factory=dict)

    @property
    def folder(self) -> Path:
        """What the paths in the file are relative to."""
        return self.path.parent if self.path else Path()


def read_config(path: Path | None = None) -> Config:
    """The file at `path`, or else `harness.toml` in the current folder, if there is one."""
    if path is None and not DEFAULT_CONFIG.exists():
        return Config()
    path = path or DEFAULT_CONFIG
    try:
        sections = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise HarnessError(f"{path}: {error.strerror}; check --config") from None
    except UnicodeDecodeError:
        raise HarnessError(f"{path} is not UTF-8, as TOML must be; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise HarnessError(f"{path} is not valid TOML: {error}") from None
    for section, tables in sections.items():
        if section not in _SECTIONS:
            raise HarnessError(f"{path}: {unknown_name('section', section, _SECTIONS)}")
        if not isinstance(tables, dict) or not all(isinstance(table, dict) for table in tables.values()):
            raise HarnessError(f"{path}: put each entry of '{section}' under a heading like [{section}.NAME]")
    return Config(path, **sections)
