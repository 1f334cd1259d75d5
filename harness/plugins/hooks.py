"""The hooks through which a plugin announces what it offers."""

from collections.abc import Sequence
from typing import Protocol

import pluggy

from harness.plugins.corpus import CorpusSource
from harness.plugins.experiment import Experiment
from harness.plugins.metric import Metric
from harness.plugins.system import System

PROJECT = "harness"
"""The pluggy project, and the entry-point group."""

hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)


class Hooks(Protocol):
    @hookspec
    def harness_systems(self) -> Sequence[type[System]]:
        """The translation systems that this plugin offers."""

    @hookspec
    def harness_metrics(self) -> Sequence[type[Metric]]:
        """The metrics that this plugin offers."""

    @hookspec
    def harness_corpora(self) -> Sequence[type[CorpusSource]]:
        """The named corpora that this plugin offers."""

    @hookspec
    def harness_experiments(self) -> Sequence[type[Experiment]]:
        """The ready-made experiments that this plugin offers."""
