"""The JSON report."""

from itertools import permutations
from typing import Any

from harness.analysis.handover import Handover
from harness.analysis.ranking import disagreements
from harness.blocks import Number
from harness.report.findings import findings
from harness.report.results import Results
from harness.report.tables import overview
from harness.report.tables.money import money_data
from harness.store.plain import to_plain

FORMAT = 1
_MARKS = ("best",)
"""Fields that serve only to draw a table."""


def report_data(results: Results, *, full: bool) -> dict[str, Any]:
    """`full` adds what takes a pass over all the text."""
    manifest, analysis = results.run.manifest, results.analysis
    corpus = to_plain(manifest.corpus)
    data = {
        "format": FORMAT,
        "corpus": {
            key: value for key, value in corpus.items() if key not in ("notes", "warnings", "drawn_singly")
        },
        "findings": findings(results),
        "primary_metric": analysis.primary,
        "metrics": {name: _metric(results, name) for name in manifest.metrics},
        "systems": {name: _system(results, name) for name in manifest.systems},
        "comparisons": [
            {"metric": metric, "a": pair.a, "b": pair.b, **figure_data(pair.delta, "delta")}
            | {"p": pair.p, "p_adjusted": pair.p_adjusted, "significant": pair.significant}
            | {"wins": pair.wins, "losses": pair.losses, "by_document": to_plain(pair.by_document)}
            for metric, ranking in analysis.rankings.items()
            for pair in ranking.comparisons
        ],
        "disagreements": [
            {**to_plain(pair), "significant": pair.significant}
            for pair in disagreements(analysis.rankings, results.systems)
        ],
        "slices": to_plain(analysis.slices, without=_MARKS),
        "upsets": to_plain(analysis.upsets),
        "documents": _documents(results),
        "handover": [_handover(advice, analysis.primary) for advice in analysis.handovers],
        **money_data(results),
        "human": results.human.as_dict() if results.human else {"criteria": {}},
        "typography": to_plain(analysis.typography),
        "resampling": to_plain(analysis.design)
        | {"samples": analysis.samples, "trials": analysis.trials, "seed": manifest.seed},
        "notes": overview.notes(results),
        "warnings": overview.all_warnings(results),
    }
    if full:
        data["ngrams"] = [
            {"a": a, "b": b, "leads": to_plain(results.ngrams.leads(a, b))}
            for a, b in permutations(results.systems, 2)
        ]
    return data


def figure_data(number: Number | None, key: str = "value") -> dict[str, float | None]:
    if number is None:
        return {key: None, "low": None, "high": None}
    return {key: number.value, "low": number.low, "high": number.high}


def _metric(results: Results, name: str) -> dict[str, Any]:
    entry, ranking = results.run.manifest.metrics[name], results.analysis.rankings.get(name)
    return {
        "status": entry.status,
        "reason": entry.reason,
        "higher_is_better": entry.higher_is_better,
        "signature": entry.signature,
        "scale": list(entry.scale),
        "failed_segments": entry.failed_segments,
        "notes": list(entry.notes),
        "detectable": ranking and ranking.detectable,
    }


def _system(results: Results, name: str) -> dict[str, Any]:
    manifest = results.run.manifest
    entry = manifest.systems[name]
    scores = {
        metric: {
            **figure_data(standing.score),
            "signature": manifest.metrics[metric].signature,
            "rank": [standing.best_rank, standing.worst_rank],
            "cluster": standing.cluster,
        }
        for metric, ranking in results.analysis.rankings.items()
        if (standing := ranking.standings.get(name))
    }
    outputs = to_plain(results.analysis.outputs.get(name), without=_MARKS) or {}
    if outputs.get("calibration"):
        outputs["calibration"]["metric"] = results.analysis.calibrating
    return {
        "status": entry.status,
        **(
            {} if entry.status == "ok" else {"reason": entry.reason, "failed_segments": entry.failed_segments}
        ),
        "scores": scores,
        "seconds": {"train": entry.train_seconds, "translate": entry.translate_seconds},
        "kind": entry.kind,
        "options": dict(entry.options),
        "facts": dict(entry.facts),
        "notes": list(entry.notes),
        **outputs,
    }


def _documents(results: Results) -> dict[str, Any] | None:
    documents = results.analysis.documents
    if documents is None:
        return None
    return {
        "metric": results.analysis.primary,
        "names": list(documents.names),
        "segments": list(documents.sizes),
        "scores": to_plain(documents.scores),
        "best": {system: documents.names[best] for system, (best, _) in documents.extremes.items()},
        "worst": {system: documents.names[worst] for system, (_, worst) in documents.extremes.items()},
    }


def _handover(advice: Handover, metric: str) -> dict[str, Any]:
    return {
        "memory": advice.memory,
        "fallback": advice.fallback,
        "metric": metric,
        "threshold": advice.threshold,
        **figure_data(advice.score),
        "oracle": advice.oracle,
        "memory_share": advice.memory_share,
        "gain": {**figure_data(advice.gain), "over": advice.alone, "p_adjusted": advice.p_adjusted},
        "by_document": to_plain(advice.by_document),
        "hindsight": list(advice.curve),
    }
