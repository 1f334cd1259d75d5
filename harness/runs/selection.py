"""Selecting a run's systems and metrics, and finding what stands in their way, before any of them starts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from harness import defaults
from harness.corpus.checks import check_outputs
from harness.corpus.outputs import OutputMatcher, system_named
from harness.digests import digest
from harness.errors import HarnessError, NotApplicableError, explain, unknown_name
from harness.execution.host import WorkerState
from harness.execution.messages import TaskError
from harness.execution.session import Lease, Session, refuse_circle, require_training
from harness.execution.tasks import Profile, describe
from harness.plugins.discovery import BrokenPluginError, is_refusal
from harness.plugins.interfaces import Metric, Outputs
from harness.plugins.loading import Spec, prints_to_stderr
from harness.plugins.options import needs_options
from harness.plugins.setup import ALL, HeldBackError
from harness.progress import log
from harness.records import Texts, Written
from harness.runs.inputs import Inputs, split_names
from harness.runs.request import RunRequest
from harness.runs.scoring import Scorer
from harness.store.manifest import MetricEntry

LONGEST_NAME_BYTES = 80
"""Names become file names, in which a byte may take three."""


@dataclass(frozen=True)
class PlannedSystem:
    """A system that has outputs already, or is runnable, or has an obstacle."""

    name: str
    spec: Spec | None = None
    profile: Profile | None = None
    outputs: Sequence[str] | None = None
    obstacle: TaskError | None = None
    warnings: tuple[str, ...] = ()
    written: Mapping[int, Written] = field(default_factory=dict)

    @property
    def runnable(self) -> bool:
        return self.outputs is None and self.obstacle is None

    @property
    def uses(self) -> tuple[str, ...]:
        return self.profile.uses if self.profile else ()


class SystemSelection:
    def __init__(self, inputs: Inputs, session: Session) -> None:
        self.systems: dict[str, PlannedSystem] = {}
        """Those listed, and those that they use."""
        self._setup, self._corpus, self._session = inputs.setup, inputs.corpus, session
        self._matcher = OutputMatcher(inputs.corpus)
        self._named, self._given = inputs.recipe.named, inputs.outputs
        self._complete = inputs.previous.ranked_systems if inputs.previous else []
        """These have run before, and need not be able to run again."""
        with Lease(session) as lease:
            chosen = [
                self._all(lease) if name == ALL else [self._plan(lease, [name]).name]
                for name in inputs.systems
            ]
        self.listed = list(dict.fromkeys(name for names in chosen for name in names))
        """Those that get a row in the report."""
        self._refuse_unnamed_senders()
        _refuse_unfit_names(self.listed)
        self._refuse_lacking_text(inputs)

    def family(self, name: str) -> list[str]:
        """The system and all that it uses, directly or not."""
        members = [name, *(member for used in self.systems[name].uses for member in self.family(used))]
        return list(dict.fromkeys(members))

    def fingerprint(self, name: str) -> str | None:
        """Of its options and those of the systems that it uses. None if some of that is not to be found here."""
        specs = [self.systems[member].spec for member in self.family(name)]
        known = [spec.fingerprint for spec in specs if spec and spec.paths_exist]
        if len(known) < len(specs) or not self.systems[name].profile:
            return None
        profiles = [self.systems[member].profile for member in self.family(name)]
        if self._session.glossary and any(profile.takes_glossary for profile in profiles if profile):
            known.append(self._session.glossary.fingerprint)
        return digest(known)

    def _all(self, lease: Lease) -> list[str]:
        chosen = []
        for name in self._setup.names("system"):
            configured = self._setup.is_configured("system", name)
            if not configured and self._needs_options(name):
                continue
            try:
                planned = self._plan(lease, [name])
            except HeldBackError as error:
                log.warning(str(error))
                continue
            held_back = self._held_back(name)
            if held_back and configured and name not in self._named:
                log.info(f"{name} is left out, as {held_back}; name it in --systems to run it")
            # An engine that is merely not installed here, or lacks the language pair, is nobody's failure.
            absent = planned.obstacle and planned.profile and planned.profile.is_external and not configured
            if not held_back and not absent:
                chosen.append(name)
        for origin in self._setup.catalog.broken:
            name = f"{origin.name} ({origin.owner})" if origin.name in chosen else origin.name
            self.systems[name] = PlannedSystem(name, obstacle=TaskError(self._setup.catalog.failure(origin)))
            chosen.append(name)
        return chosen

    def _needs_options(self, name: str) -> bool:
        offers = [offer for offer in self._setup.catalog.offers if offer.plugin.name == name]
        return all(needs_options(offer.plugin.Options) for offer in offers)

    def _held_back(self, name: str) -> str | None:
        for member in self.family(name):
            profile = self.systems[member].profile
            if profile and profile.only_when_named and member not in self._named:
                return f"{'it' if member == name else f'it uses {member}, which'} {profile.only_when_named}"
        return None

    def _refuse_unnamed_senders(self) -> None:
        # Being listed also means that what it is paid to translate is stored.
        for name in self.listed:
            if name not in self._complete and (held_back := self._held_back(name)):
                raise HarnessError(
                    f"{name} cannot run, as {held_back}; to allow that, name each of them in --systems"
                )

    def _refuse_lacking_text(self, inputs: Inputs) -> None:
        if not self.listed:
            raise HarnessError("there is nothing to score; name one or more output files")
        to_run = [
            name for name in self.listed if name not in self._complete and self.systems[name].outputs is None
        ]
        if to_run and not inputs.recipe.has_source:
            raise HarnessError(
                f"{to_run[0]} needs the source text, and this run has none; start one with --source"
            )
        if inputs.previous and inputs.corpus_problem:
            lost_training = to_run and inputs.previous.manifest.corpus.train
            if lost_training or not inputs.corpus.test:
                raise HarnessError(
                    f"{inputs.previous.paths.folder} needs its corpus to go on: {inputs.corpus_problem}"
                )

    def _plan(self, lease: Lease, chain: list[str]) -> PlannedSystem:
        """Examine the last system in `chain`, and those that it uses."""
        refuse_circle(chain)
        name = chain[-1]
        if name not in self.systems:
            try:
                planned = self._examine(lease, name)
            except Exception as error:
                if is_refusal(error) and name not in self._complete:
                    refusal = HeldBackError if isinstance(error, HeldBackError) else HarnessError
                    raise refusal(f"{chain[-2]} uses {name}: {error}" if chain[1:] else str(error)) from None
                planned = PlannedSystem(name, obstacle=TaskError.of(error))
            for used in planned.uses:
                obstacle = self._plan(lease, [*chain, used]).obstacle
                if obstacle and not planned.obstacle:
                    reason = f"it uses {used}: {obstacle.reason}"
                    planned = replace(planned, obstacle=TaskError(reason, obstacle.skipped))
            self.systems[name] = planned
        return self.systems[name]

    def _examine(self, lease: Lease, name: str) -> PlannedSystem:
        if name in self._given:
            return self._with_outputs(PlannedSystem(name), name, self._given[name])
        spec = self._setup.spec("system", name)
        if issubclass(self._setup.offer("system", name).plugin, Outputs):
            return self._read(spec)
        try:
            profile, obstacle = lease.run(describe, spec)
        except TaskError as error:
            return PlannedSystem(name, spec, obstacle=error)
        try:
            require_training(name, profile.needs_train, len(self._corpus.train))
        except NotApplicableError as error:
            obstacle = obstacle or TaskError.of(error)
        return PlannedSystem(name, spec, profile, obstacle=obstacle)

    @prints_to_stderr()
    def _read(self, spec: Spec) -> PlannedSystem:
        """Outputs are input: if they are wrong, the run is refused before it takes any time."""
        system = WorkerState(lambda request: None).perform(
            self._session.conditions, WorkerState.plugin, (spec,)
        )
        assert isinstance(system, Outputs)
        system.check()
        origin, texts = system.origin(), system.read()
        if isinstance(texts, Mapping):
            origin += f" ({spec.name})" * (len(texts) > 1)
            texts = system_named(texts, spec.name, system.origin())
        return self._with_outputs(PlannedSystem(spec.name, spec, Profile.of(system)), origin, texts)

    def _with_outputs(self, planned: PlannedSystem, origin: str, texts: Texts) -> PlannedSystem:
        outputs, written = self._matcher.match(origin, texts)
        warnings = tuple(check_outputs(origin, outputs, self._corpus.test))
        return replace(planned, outputs=outputs, warnings=warnings, written=written)


def _refuse_unfit_names(names: Sequence[str]) -> None:
    seen: dict[str, str] = {}
    for name in names:
        if len(name.encode(errors="replace")) > LONGEST_NAME_BYTES:
            raise HarnessError(
                f"the name '{name}' is over {LONGEST_NAME_BYTES} bytes; shorten it with --file NAME=PATH"
            )
        if seen.setdefault(name.casefold(), name) != name:
            raise HarnessError(
                f"'{seen[name.casefold()]}' and '{name}' would share a file on Windows and macOS; rename one"
            )


@dataclass(frozen=True)
class MetricSelection:
    entries: Mapping[str, MetricEntry]
    scorers: Mapping[str, Scorer]
    """Of the metrics that can run."""
    primary: str


def select_metrics(inputs: Inputs, request: RunRequest) -> MetricSelection:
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
                scale=scorer.metric.scale,
                notes=(scorer.metric.note,) if scorer.metric.note else (),
            )
    usual = defaults.PRIMARY_METRIC if inputs.recipe.has_reference else defaults.FAULT_METRIC
    primary = request.primary_metric or (stored.primary_metric if stored else usual)
    if request.primary_metric and primary not in entries:
        raise unknown_name("--primary-metric", primary, entries)
    return MetricSelection(entries, scorers, primary if primary in entries else next(iter(entries)))


def _by_default(inputs: Inputs) -> Sequence[str]:
    return [name for name in inputs.setup.names("metric") if _is_default(inputs, name)]


def _is_default(inputs: Inputs, name: str) -> bool:
    setup = inputs.setup
    try:
        plugin = cast(type[Metric], setup.offer("metric", name).plugin)
    except BrokenPluginError:
        return True
    is_given = plugin.when_configured and setup.is_configured("metric", name)
    is_wanted = plugin.by_default or (is_given and not setup.held_back("metric", name))
    return is_wanted and plugin.destination is Metric.destination and not _lacks(plugin, inputs)


def _lacks(metric: Metric | type[Metric], inputs: Inputs) -> str | None:
    if metric.needs_source and not inputs.recipe.has_source:
        return "the source text; add --source FILE"
    if metric.needs_reference and not inputs.recipe.has_reference:
        return "a reference; add --ref FILE"
    return None


@prints_to_stderr()
def _scorer(inputs: Inputs, name: str) -> Scorer:
    spec = inputs.setup.spec("metric", name)
    metric: Metric = spec.build(inputs.corpus.languages)
    if lack := _lacks(metric, inputs):
        raise HarnessError(f"the metric {name} needs {lack}")
    metric.check()
    return Scorer(spec, metric)
