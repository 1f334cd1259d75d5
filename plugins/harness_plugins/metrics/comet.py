"""COMET (Rei et al. 2020). Its package needs older libraries than ours, so it runs from an environment of its own."""

import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
lazy import hashlib

from harness.api import HarnessError, Hypothesis, Metric, option
from harness_plugins.metrics.outside_scores import Scale, run_scorer
from harness_plugins.metrics.signatures import signature_of
lazy from harness_plugins.language.arrays import Doubles

SET_UP = 'uv tool install --python 3.11 --with "setuptools<81" unbabel-comet'
_WITH_REFERENCE = "Unbabel/wmt22-comet-da"
_WITHOUT_REFERENCE = "Unbabel/wmt20-comet-qe-da"
"""CometKiwi is better, but its licence forbids commercial use, and it needs a login."""


class Comet(Metric):
    """COMET: a neural metric trained on human ratings, with a reference or without."""

    name = "comet"
    by_default = False
    needs_source = True
    needs_reference = False
    scale = (0.0, 1.0)
    # One start for all systems, since the model takes long to load.
    batch_size = None

    @dataclass(frozen=True)
    class Options:
        # Guarded, as loading a checkpoint can run code.
        model: str | None = option(None, help="Its name on the hub, or a .ckpt file.", guarded=True)
        use_reference: bool = option(True, help="False to score without the run's references.")
        program: str = option(
            "comet-score", help="The path of COMET's program.", guarded=True, resumable=True
        )
        gpus: int = option(0, help="How many GPUs to use.", low=0, resumable=True)
        timeout: float = option(36000.0, help="Seconds that the scoring may take.", low=0, resumable=True)

    options: Options

    def check(self) -> None:
        self._program()
        model = self._model(has_references=True)
        if (model.endswith(".ckpt") and not Path(model).is_file()) or Path(model).is_dir():
            raise HarnessError(
                f"{model} is not a checkpoint; give a file such as MODEL/checkpoints/model.ckpt"
            )

    def signature(self, references: int | None) -> str:
        used = references if self.options.use_reference else 0
        model = self._model(has_references=used != 0)
        if model.endswith(".ckpt"):
            with Path(model).open("rb") as stream:
                model = f"{Path(model).name}@{hashlib.file_digest(stream, 'sha256').hexdigest()[:8]}"
        return signature_of(used, model=model)

    def statistics(self, hypotheses: Sequence[Hypothesis]) -> Doubles:
        """The score against the best reference, and 1."""
        has_references = self.options.use_reference and any(each.references for each in hypotheses)
        arguments = [
            self._program(),
            "--model",
            self._model(has_references),
            "--gpus",
            str(self.options.gpus),
        ]
        arguments += ["--quiet", "-s", "{source}", "-t", "{output}", *["-r", "{reference}"] * has_references]
        try:
            return run_scorer(arguments, hypotheses, Scale(rescale=False), self.options.timeout)
        except HarnessError as error:
            if "not supported by COMET" not in str(error):
                raise
            # COMET says that of every failure to download.
            raise HarnessError(
                f"COMET could not download {self._model(has_references)}; check the name and the network, "
                "and for a gated model accept its terms on the hub and set HF_TOKEN"
            ) from None

    def _model(self, has_references: bool) -> str:
        model = self.options.model or (_WITH_REFERENCE if has_references else _WITHOUT_REFERENCE)
        return str(Path(model).expanduser()) if model.startswith("~") else model

    def _program(self) -> str:
        """uv puts it in a folder that need not be on PATH."""
        folders = [
            *os.get_exec_path(),
            os.environ.get("UV_TOOL_BIN_DIR") or str(Path.home() / ".local" / "bin"),
        ]
        if found := shutil.which(self.options.program, path=os.pathsep.join(folders)):
            return found
        raise HarnessError(f"{self.options.program} is not installed; to set COMET up, run: {SET_UP}")
