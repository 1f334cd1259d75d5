"""The share of outputs with no critical fault."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from harness.api import Fault, Hypothesis, Languages, Metric, Pair, Training, option
from harness_plugins.metrics.signatures import signature_of
lazy from harness.api import QualityChecker
lazy from harness_plugins.metrics.glossary import Glossary

_CHECKS = 1
"""Goes up when a release finds other faults in the same text."""


class Qa(Metric):
    """Share of outputs with no critical fault in codes, numbers, negation, length, script or terms."""

    name = "qa"
    needs_reference = False
    uses_training = True

    @dataclass(frozen=True)
    class Options:
        glossary: Path | None = option(
            None, help="Terms and their translations, in TBX or any corpus format."
        )
        inflected: bool = option(True, help="Accept any inflected form of a term.")

    options: Options

    def __init__(self, options: Any, languages: Languages) -> None:
        super().__init__(options, languages)
        self._pairs: Sequence[Pair] = ()
        # The host asks for a batch's statistics, and then for its faults.
        self._found = lru_cache(maxsize=20_000)(self._find)

    def check(self) -> None:
        _ = self._glossary

    def learn(self, training: Training) -> None:
        self._pairs = training.train

    def signature(self, references: int | None) -> str:
        own = signature_of(references, checks=_CHECKS, train="yes" if self._pairs else "no")
        return f"{own}|{self._glossary.signature}" if self._glossary else own

    def measure(self, hypothesis: Hypothesis) -> float:
        return 0.0 if any(fault.severity == "critical" for fault in self.faults(hypothesis)) else 100.0

    def faults(self, hypothesis: Hypothesis) -> Sequence[Fault]:
        return self._found(hypothesis)

    def _find(self, hypothesis: Hypothesis) -> list[Fault]:
        faults = self._checker.faults_of(hypothesis)
        if self._glossary is None:
            return faults
        if faults and self._glossary.stays_whole(hypothesis.source or ""):
            faults = [fault for fault in faults if fault.kind != "untranslated"]
        return faults + self._glossary.faults(hypothesis)

    @cached_property
    def _checker(self) -> QualityChecker:
        return QualityChecker(self.languages, self._pairs)

    @cached_property
    def _glossary(self) -> Glossary | None:
        path = self.options.glossary
        return Glossary.read(path, self.languages, inflected=self.options.inflected) if path else None
