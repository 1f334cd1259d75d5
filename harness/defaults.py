"""Defaults, among them the only plugin names that the host knows."""

from typing import Literal

Resample = Literal["auto", "documents", "segments"]
"""What intervals and tests take to have been drawn at random."""

DISTRIBUTION = "mt-harness"
CORPUS = "jupyterlab"
PRIMARY_METRIC = "chrf"
FAULT_METRIC = "qa"
"""The share of outputs with no critical fault. It is primary in a run that has no references."""
EDIT_METRIC = "ter"
"""Against a post-edit, it is HTER."""
FILE_ADAPTER = "file"
COMMAND_ADAPTER = "command"
UNJUDGED_SYSTEMS = ("copy",)
"""Left out of judging sheets unless named."""
CALIBRATION_METRIC = "ts1"
"""What a system's confidence is set against, as in Carl and Hansen's table of M against TS1."""
HEADLINE_METRICS = ("chrf", "bleu", "ter")
"""Shown first where there is no room for all."""
SURFACE_METRICS = (*HEADLINE_METRICS, "wer", "ser", "f", "precision", "recall")
"""Those to which ’ is not ', and which cost little to measure again with the two made equal."""
_WRITTEN = (
    "BLEU",
    "spBLEU",
    "chrF",
    "TER",
    "WER",
    "SER",
    "F",
    "TS1",
    "TS2",
    "QA",
    "BERTScore",
    "COMET",
    "LLM",
)
METRIC_NAMES = frozendict({name.lower(): name for name in (*_WRITTEN, "MQM", "ESA")})
"""As people write them. Flags, JSON and the columns of a row per system keep the keys."""
SEED = 12345
TIMEOUT = 900.0
CHECK_TIMEOUT = 120.0
