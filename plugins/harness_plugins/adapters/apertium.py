"""Apertium, through its command line."""

import os
import re
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from harness.api import (
    NotApplicableError,
    Segment,
    System,
    Training,
    option,
    unknown_name,
)
from harness_plugins.adapters.language_codes import Side, nearest_code, parse_tag

_MODE = re.compile(r"([a-z]{2,3})(?:_(\w+))?-([a-z]{2,3})(?:_(\w+))?")
_SERBO_CROATIAN = ("bs", "hr", "sr-Latn")
"""What `hbs` stands for. It is written in Latin script, and its variants are named for the languages."""


class Apertium(System):
    """The rule-based Apertium engine, if it is installed with the language pair."""

    name = "apertium"
    is_external = True
    keeps_time = True
    batch_size = 5000

    @dataclass(frozen=True)
    class Options:
        mode: str | None = option(None, help="A name from `apertium -l`. Default: the corpus's languages.")
        data: Path | None = option(
            None, help="The folder of a language pair that is not installed.", guarded=True
        )
        mark_unknown: bool = option(False, help="Keep the marks *, @ and # on words it cannot translate.")

    options: Options

    def check(self) -> None:
        if not (shutil.which("apertium") and shutil.which("apertium-wblank-mode")):
            raise NotApplicableError(
                "Apertium 3.7 or later is not on PATH; install it with a language pair, as in "
                "'apt install apertium apertium-eng-spa', or see https://wiki.apertium.org/wiki/Installation"
            )
        _ = self._mode

    def train(self, training: Training) -> None:
        from harness_plugins.adapters.apertium_pipeline import Pipeline

        self._pipeline = Pipeline(
            self._modes / f"{self._mode}.mode",
            mark_unknown=self.options.mark_unknown,
            timeout=self.host.timeout,
        )
        self.host.note(f"Mode {self._mode}.")

    def translate_batch(self, segments: Sequence[Segment]) -> list[str]:
        return self._pipeline.translate([segment.source for segment in segments])

    @property
    def _modes(self) -> Path:
        """The folder that `apertium -l` lists."""
        installed = Path(shutil.which("apertium") or "").resolve().parent.parent / "share" / "apertium"
        return Path(self.options.data or os.environ.get("APERTIUM_DATADIR") or installed) / "modes"

    @cached_property
    def _mode(self) -> str:
        modes = sorted(file.stem for file in self._modes.glob("*.mode"))
        if self.options.mode:
            if self.options.mode not in modes:
                raise unknown_name("apertium mode", self.options.mode, modes)
            return self.options.mode
        languages = self.host.languages
        fits = {mode: _fit(mode, languages.source, languages.target) for mode in modes}
        usable = {mode: fit for mode, fit in fits.items() if fit is not None}
        if not usable:
            raise NotApplicableError(
                f"apertium has no mode for {languages} (installed: {', '.join(modes) or 'none'}); "
                "install the pair's package, which 'apt search apertium-' finds, or set mode"
            )
        return max(usable, key=usable.__getitem__)


def _fit(mode: str, source: str, target: str) -> int | None:
    """None for other languages; else a point for each wanted variant, less one for each other."""
    parts = _MODE.fullmatch(mode)
    if not parts:
        return None
    fit = 0
    sides: tuple[tuple[Side, str, str | None, str], ...] = (
        ("source", parts[1], parts[2], source),
        ("target", parts[3], parts[4], target),
    )
    for side, code, variant, tag in sides:
        if not nearest_code(side, tag, _SERBO_CROATIAN if code in ("hbs", "sh") else [code]):
            return None
        wanted = str(parse_tag(tag)).lower().split("-")
        fit += sum(1 if name in wanted else -1 for name in (variant or "").lower().split("_") if name)
    return fit
