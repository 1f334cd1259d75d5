"""Parts of the signatures that say how a score was made."""

lazy from sacrebleu.metrics.base import Metric as SacreMetric

from harness.api import digest


def sacrebleu_signature(metric: SacreMetric, references: int | None) -> str:
    # sacrebleu learns the number by scoring, and has -1 for one that varies.
    metric.num_refs = references or -1
    return str(metric.get_signature())


def signature_of(references: int | None, **settings: object) -> str:
    """A signature in sacrebleu's manner, for a metric that it lacks."""
    count = "var" if references is None else references
    return "|".join(f"{key}:{value}" for key, value in {"nrefs": count, **settings}.items())


def fingerprint(content: object) -> str:
    """Stands for what a user's file holds, however the file is named or saved."""
    return digest(content)[:8]
