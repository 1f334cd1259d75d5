"""Deciding which metrics score a run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import cast

from harness import defaults
from harness.errors import HarnessError, explain, unknown_name
from harness.plugins.discovery import BrokenPluginError, is_refusal
from harness.plugins.metric import Metric
from harness.plugins.setup import ALL, Setup
from harness.runs.planning.inputs import Inputs, split_names
from harness.runs.request import RunRequest
from harness.runs.stages.scoring import Scorer
from harness.store.manifest import MetricEntry


@dataclass(frozen=True)
class MetricChoice:
    entries: Mapping[str, MetricEntry]
    scorers: Mapping[str, Scorer]
    """Of the metrics that can run."""
    primary: str


def choose_metrics(inputs: Inputs, request: RunRequest) -> MetricChoice:
    stored = inputs.previous.manifest if inputs.previous else None
    chosen = split_names(request.metrics, "--metrics") or ([] if stored else [ALL])
    names = [*(stored.metrics if stored else ())]
    for name in chosen:
        names += _by_default(inputs) if name == ALL else [name]
    entries, scorers = {}, {}
    for name in dict.fromkeys(names):
        try:
            scorer = scorers[name] = _scorer(inputs, name)
        except Exception as error:
            if is_refusal(error) and (name in chosen or not stored):
                raise
            earlier = stored.metrics.get(name) if stored else None
            fingerprint = earlier.fingerprint if earlier else ""
            entries[name] = MetricEntry(name, fingerprint=fingerprint, status="failed", reason=explain(error))
        else:
            spec = scorer.spec
            entries[name] = MetricEntry(
                spec.kind,
                spec.options,
                spec.fingerprint,
                spec.origin.version,
                higher_is_better=scorer.metric.higher_is_better,
            )
    primary = request.primary_metric or (stored.primary_metric if stored else defaults.PRIMARY_METRIC)
    if request.primary_metric and primary not in entries:
        raise unknown_name("--primary-metric", primary, entries)
    return MetricChoice(entries, scorers, primary if primary in entries else next(iter(entries)))


def _by_default(inputs: Inputs) -> Sequence[str]:
    return [
        name
        for name in inputs.setup.names("metric")
        if _is_default(inputs.setup, name, inputs.recipe.has_source)
    ]


def _is_default(setup: Setup, name: str, has_source: bool) -> bool:
    try:
        plugin = cast(type[Metric], setup.offer("metric", name).plugin)
    except BrokenPluginError:
        return True
    return plugin.by_default and (has_source or not plugin.needs_source)


def _scorer(inputs: Inputs, name: str) -> Scorer:
    spec = inputs.setup.spec("metric", name)
    metric: Metric = spec.build(inputs.corpus.languages)
    if metric.needs_source and not inputs.recipe.has_source:
        raise HarnessError(f"the metric {name} needs the source text; add --source FILE")
    metric.check()
    return Scorer(spec, metric)
