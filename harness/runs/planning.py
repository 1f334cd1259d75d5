"""The manifest with which a run starts, or carries on."""

import os
import platform
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version

from harness.analysis.sampling import NO_DOCUMENTS
from harness.defaults import DISTRIBUTION, Resample
from harness.errors import HarnessError
from harness.records import Corpus
from harness.runs.inputs import Inputs
from harness.runs.selection import MetricSelection, SystemSelection
from harness.store.manifest import Manifest, PluginEntry, SystemEntry, corpus_entry
from harness.store.plain import to_plain
from harness.store.run import Run

_START_AGAIN = "restore it, or start a new run without --resume"


def plan(
    inputs: Inputs,
    selection: SystemSelection,
    chosen: MetricSelection,
    seed: int,
    resample: Resample | None,
    remarks: Sequence[str],
) -> Manifest:
    """Raises HarnessError if a resumed run would mix results of different inputs."""
    resample = resample or (inputs.previous.manifest.resample if inputs.previous else None) or "auto"
    if resample == "documents":
        _require_documents(inputs)
    warnings = [warning for name in selection.listed for warning in selection.systems[name].warnings]
    warnings += inputs.setup.unasked(
        # A sweep's variant is named after its system, whose options it takes over.
        system=[name.partition(" ")[0] for name in selection.systems],
        metric=chosen.entries,
        corpus=[name for name in inputs.setup.config.corpora if inputs.corpus.name.startswith(name)],
    )
    manifest = Manifest(
        id=os.urandom(8).hex(),
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        corpus=corpus_entry(inputs.corpus),
        systems={name: _system_entry(selection, name) for name in selection.listed},
        metrics=chosen.entries,
        primary_metric=chosen.primary,
        seed=seed,
        versions={"harness": version(DISTRIBUTION), "python": platform.python_version()},
        request=to_plain(inputs.recipe),
        reference_files=inputs.reference_files,
        warnings=tuple(dict.fromkeys([*remarks, *warnings])),
        resample=resample,
    )
    return _carried_on(inputs.previous, manifest, inputs.corpus_problem) if inputs.previous else manifest


def blocks_of(corpus: Corpus) -> Sequence[int | None]:
    """One for each test pair. Those of a test set that a program has since replaced say nothing."""
    return corpus.blocks if len(corpus.blocks) == len(corpus.test) else [None] * len(corpus.test)


def _require_documents(inputs: Inputs) -> None:
    corpus, previous = inputs.corpus, inputs.previous
    if previous and previous.paths.segments.exists():
        groups = {(segment.block, segment.document) for segment in previous.segments}
    else:
        groups = set(zip(blocks_of(corpus), (pair.document for pair in corpus.test), strict=True))
    if len(groups) < 2:
        raise HarnessError(NO_DOCUMENTS)


def _system_entry(selection: SystemSelection, name: str) -> SystemEntry:
    spec, profile = selection.systems[name].spec, selection.systems[name].profile
    entry = SystemEntry(name, fingerprint=selection.fingerprint(name) or "")
    if selection.systems[name].outputs is not None:
        entry = replace(entry, is_external=True)
    if spec:
        entry = replace(entry, kind=spec.kind, options=spec.options, version=spec.origin.version)
    if profile:
        entry = replace(
            entry,
            is_memory=profile.is_memory,
            family=profile.family,
            modernises=profile.modernises,
            is_external=profile.is_external,
            uses=profile.uses,
        )
    return entry


def _carried_on(previous: Run, planned: Manifest, corpus_problem: str | None) -> Manifest:
    stored, folder = previous.manifest, previous.paths.folder
    if planned.seed != stored.seed:
        raise HarnessError(f"{folder} was run with --seed {stored.seed}; {_START_AGAIN}")
    systems = {**planned.systems}
    for name in filter(stored.systems.__contains__, planned.systems):
        systems[name] = _carried_entry(previous, name, stored.systems[name], systems[name])
    metrics = {**planned.metrics}
    for name, metric in stored.metrics.items():
        if any(previous.paths.measures(name, system).exists() for system in stored.systems):
            _refuse_change(previous, name, metric, metrics[name])
            metrics[name] = replace(
                metrics[name],
                signature=metric.signature,
                scale=metric.scale,
                notes=metric.notes,
                failed_segments=metric.failed_segments,
            )
    if corpus_problem is None and planned.corpus.fingerprint != stored.corpus.fingerprint:
        sizes = "{0.train:,}/{0.dev:,}/{0.test:,} pairs of {0.languages}".format
        raise HarnessError(
            f"the corpus has changed since {folder} was run "
            f"(train/dev/test then: {sizes(stored.corpus)}; now: {sizes(planned.corpus)}); {_START_AGAIN}"
        )
    corpus = stored.corpus
    if corpus_problem is None:
        warnings = tuple(dict.fromkeys([*corpus.warnings, *planned.corpus.warnings]))
        corpus = replace(corpus, warnings=warnings, drawn_singly=planned.corpus.drawn_singly)
    return replace(
        stored,
        corpus=corpus,
        resample=planned.resample,
        systems=systems,
        metrics=metrics,
        primary_metric=planned.primary_metric,
        request=planned.request,
        warnings=tuple(dict.fromkeys([*stored.warnings, *planned.warnings])),
        finished=False,
    )


def _carried_entry(previous: Run, name: str, stored: SystemEntry, planned: SystemEntry) -> SystemEntry:
    has_work = stored.status == "ok" or any(t.error is None for t in previous.translations(name))
    # Mending the options of a system that failed outright mixes nothing.
    if stored.status in ("failed", "skipped") and not has_work:
        return planned
    _refuse_change(previous, name, stored, planned)
    if stored.status != "ok" and has_work and planned.version not in ("", stored.version):
        raise HarnessError(
            f"{name} was half done by version {stored.version}, and this is {planned.version}; {_START_AGAIN}"
        )
    if stored.status == "ok":
        return stored
    return replace(stored, options=planned.options or stored.options) if has_work else planned


def _refuse_change[Entry: PluginEntry](previous: Run, name: str, stored: Entry, planned: Entry) -> None:
    if not planned.fingerprint or not stored.fingerprint or planned.fingerprint == stored.fingerprint:
        return
    changes = [
        f"{name}.{key} was {stored.options.get(key)!r} and is now {value!r}"
        for key, value in planned.options.items()
        if stored.options.get(key) != value
    ]
    what = ", ".join(changes) or f"a file, a system or the glossary that {name} relies on is not what it was"
    raise HarnessError(
        f"the options have changed since {previous.paths.folder} was run: {what}; {_START_AGAIN}"
    )
