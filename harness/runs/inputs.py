"""From what the user asked for, and what a resumed run was asked before, to what the run is to do."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from harness import defaults
from harness.corpus.outputs import systems_in
from harness.corpus.request import CorpusRequest
from harness.corpus.scoring_set import read_scoring_set
from harness.errors import HarnessError
from harness.formats.remarks import gathering_remarks
from harness.plugins.options import needs_options, plain_options, split_list
from harness.plugins.request import PluginRequest, build_request, given_flags
from harness.plugins.secrets import without_command
from harness.plugins.setup import (
    ALL,
    KIND,
    Consent,
    HeldBackError,
    Setup,
    anchored,
    holding_files,
    not_given,
    parse_settings,
    split_assignment,
)
from harness.progress import log
from harness.records import Corpus, Languages
from harness.runs.request import RunRequest, ScoringFiles, Supplied, SystemsRequest
from harness.store.files import reading
from harness.store.manifest import corpus_entry
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run, find_sweep, read_sweep
from harness.store.state import new_ticket, recall, remember
lazy from harness.corpus.folders import WHOLE
lazy from harness.corpus.matching import same_units
lazy from harness.corpus.part import Part, keeping_tags
lazy from harness.corpus.raw_corpus import RawCorpus
lazy from harness.corpus.resolve import read_raw
lazy from harness.corpus.splitting import partition

Settings = dict[str, dict[str, Any]]

READERS = 2
"""Goes up when a release reads other pairs from the same files."""


@dataclass(frozen=True)
class Recipe:
    """What `run.json` keeps of the request, with absolute paths, so that `--resume` needs no other flag."""

    corpus: Mapping[str, Any] | None = None
    """The fields of the CorpusRequest; None if the corpus did not come from one."""
    has_source: bool = True
    has_reference: bool = True
    settings: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)
    plugins: tuple[str, ...] = ()
    config: str | None = None
    glossary: str | None = None
    named: tuple[str, ...] = ()
    """The systems that the user named, as one must be to send text away."""
    timeout: float = defaults.TIMEOUT
    ticket: str = ""
    """Set if the user who ran it keeps a `TrustRecord` of it."""
    readers: int = 1
    test_from: str | None = None


@dataclass(frozen=True)
class TrustRecord:
    """What a run folder must not hold or cannot vouch for. It is kept in the user's state folder."""

    settings: Mapping[str, Mapping[str, Any]]
    """With whole command lines."""
    consent: Consent
    plugins: tuple[str, ...] = ()
    """The files that this user gave."""
    named: tuple[str, ...] = ()


@dataclass(frozen=True)
class Inputs:
    setup: Setup
    corpus: Corpus
    systems: tuple[str, ...]
    """May hold `all`."""
    recipe: Recipe
    previous: Run | None = None
    outputs: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Translations that a program gave as lists, by system."""
    reference_files: tuple[str, ...] = ()
    corpus_problem: str | None = None
    """Why a resumed run has only its stored test set, and no training data."""
    encoding: str | None = None
    keep_unconfirmed: bool = False
    """These two are as the command line gives them, for the files of `--post-edit`."""


def split_names(names: str | None, flag: str) -> list[str]:
    listed = split_list(names or "")
    if names and not listed:
        raise HarnessError(f"{flag} is empty; give all, or names with commas between them")
    return listed


def read_inputs(
    source: CorpusRequest | Corpus | ScoringFiles,
    systems: SystemsRequest,
    plugins: PluginRequest,
    request: RunRequest,
    supplied: Supplied,
) -> Inputs:
    previous = Run.find(request.resume) if request.resume else None
    earlier, stored_record = (
        _stored(previous) if previous else (Recipe(readers=READERS), TrustRecord({}, Consent()))
    )
    if request.test_from:
        if not isinstance(source, CorpusRequest):
            raise HarnessError("--test-from splits a corpus; use it with the --corpus of run or sweep")
        folder = find_sweep(request.test_from) or Run.find(request.test_from).paths.folder
        earlier = replace(earlier, test_from=str(folder.absolute()))
    added = _added_systems(systems, source)
    chosen = split_names(systems.systems, "--systems")
    if systems.systems is None and not previous:
        chosen = [ALL]
    glossary = str(request.glossary.absolute()) if request.glossary else earlier.glossary
    if glossary and not request.glossary and not Path(glossary).exists():
        raise HarnessError(f"the run's glossary, {glossary}, has gone; give it again with --glossary")
    earlier = replace(earlier, timeout=request.timeout or earlier.timeout, glossary=glossary)

    def set_up() -> tuple[Setup, Recipe, TrustRecord]:
        given = _merged(added, parse_settings(plugins.set), supplied.settings)
        found = _set_up(earlier, stored_record, given, plugins, [*chosen, *added])
        found[0].allow_metrics(split_names(request.metrics, "--metrics"))
        _refuse_shadowing(found[0], [*added, *supplied.outputs], chosen)
        return found

    setup, recipe, record = set_up()
    if previous:
        _refuse_going_without(
            previous, setup, [file for file in recipe.plugins if file not in record.plugins]
        )
    inputs = _with_corpus(source, setup, recipe, previous, added)
    recipe = inputs.recipe
    # Which columns of a table are systems depends on the languages, which only the corpus may say.
    is_own_reference = (
        isinstance(source, ScoringFiles) and recipe.has_reference and not (source.ref or previous)
    )
    if (in_files := _systems_in_files(added, inputs.corpus.languages, is_own_reference)) != added:
        added = in_files
        setup, widened, record = set_up()
        recipe = replace(recipe, settings=widened.settings, named=widened.named)
    listed = (*(_still_wanted(previous, setup) if previous else ()), *chosen, *added, *supplied.outputs)
    recipe = _remembered(recipe, replace(record, consent=setup.consent), setup)
    if not isinstance(source, Corpus):
        inputs = replace(inputs, encoding=source.encoding, keep_unconfirmed=source.keep_unconfirmed)
    return replace(inputs, setup=setup, systems=listed, outputs=supplied.outputs, recipe=recipe)


def _with_corpus(
    source: CorpusRequest | Corpus | ScoringFiles,
    setup: Setup,
    recipe: Recipe,
    previous: Run | None,
    added: Settings,
) -> Inputs:
    with_corpus = partial(Inputs, setup, systems=(), previous=previous)
    if isinstance(source, Corpus):
        return with_corpus(source, recipe=_with_sides(recipe, source))
    if isinstance(source, ScoringFiles) and (source.ref or not previous):
        outputs = [Path(table["path"]) for table in added.values() if "path" in table]
        corpus = read_scoring_set(
            source.ref, source.source, source.langs, source.encoding, outputs, source.keep_unconfirmed
        )
        names = tuple(path.name for path in source.ref)
        return with_corpus(corpus, recipe=_with_sides(recipe, corpus), reference_files=names)
    if previous:
        asked = source if isinstance(source, CorpusRequest) else CorpusRequest()
        return _resumed(with_corpus(_stored_corpus(previous), recipe=recipe), asked)
    assert isinstance(source, CorpusRequest)
    return with_corpus(_resolved(source, setup, recipe), recipe=replace(recipe, corpus=_portable(source)))


def _resolved(request: CorpusRequest, setup: Setup, recipe: Recipe) -> Corpus:
    raw, request = read_raw(request, setup)
    return partition_like(raw, request, recipe.test_from) if recipe.test_from else partition(raw, request)


def partition_like(raw: RawCorpus, request: CorpusRequest, earlier: str, *, needed: bool = True) -> Corpus:
    """With the test set of an earlier run, as far as the corpus still has it, and all that is new in train.

    Unless it is `needed`, languages that the earlier sweep lacks are split as usual.
    """
    languages = raw.languages.reversed() if request.reverse else raw.languages
    runs = read_sweep(folder)[0].values() if (folder := find_sweep(earlier)) else [Run.find(earlier)]
    runs = [run for run in runs if run.manifest.corpus.languages == languages]
    runs = [run for run in runs if run.manifest.corpus.name == raw.name] or runs
    if not runs and not needed:
        return partition(raw, request)
    if len({run.manifest.corpus.test_fingerprint for run in runs}) != 1:
        raise HarnessError(
            f"--test-from {earlier} has {'several' if runs else 'no'} test sets of {languages}; name one run"
        )
    if "test" in raw.parts:
        raise HarnessError(f"{raw.name} has a test set of its own; leave out --test-from")
    segments, entry = runs[0].segments, runs[0].manifest.corpus
    name = "train" if "train" in raw.parts else WHOLE
    pairs = raw.parts[name].pairs
    shown = keeping_tags(pairs, raw.name) if request.keep_tags else pairs
    shown = [pair.reversed() for pair in shown] if request.reverse else shown
    places = same_units([segment.pair for segment in segments], shown, retranslated=True)
    if not places:
        raise HarnessError(f"{raw.name} has none of the segments that {earlier} tested; check --test-from")
    held = set(places.values())
    rest = replace(raw.parts[name], pairs=[pair for place, pair in enumerate(pairs) if place not in held])
    raw = replace(
        raw,
        parts={**raw.parts, name: rest, "test": Part([pairs[place] for place in places.values()])},
        notes=[
            *raw.notes,
            f"Test is {len(held):,} of the {entry.test:,} segments that an earlier run tested.",
        ],
        drawn_singly=entry.drawn_singly,
        blocks=[block for index in places if (block := segments[index].block) is not None],
    )
    dev_size = (
        min(entry.dev, len(rest.pairs) // 2)
        if request.dev_size is None and "dev" not in raw.parts
        else request.dev_size
    )
    return partition(raw, replace(request, dev_size=dev_size))


def _with_sides(recipe: Recipe, corpus: Corpus) -> Recipe:
    has_source = any(pair.source for pair in corpus.test)
    has_reference = not has_source or any(any(pair.references) for pair in corpus.test)
    return replace(recipe, has_source=has_source, has_reference=has_reference)


def _set_up(
    earlier: Recipe, record: TrustRecord, given: Settings, plugins: PluginRequest, named: Sequence[str]
) -> tuple[Setup, Recipe, TrustRecord]:
    """A resumed run can do without a plugin that has gone, as long as its work is complete."""
    files = [*(Path(path) for path in record.plugins if Path(path).exists()), *plugins.plugin]
    kept = Path(earlier.config) if earlier.config and Path(earlier.config).exists() else None
    settings = _merged(record.settings, given)
    fresh = [name for name, table in settings.items() if table != record.settings.get(name)]
    is_vouched = plugins.config is not None or (kept is not None and record.consent.config)
    consent = Consent((), is_vouched, not_given(record.consent.foreign, given))
    setup = Setup.load(settings, files, plugins.config or kept, earlier.timeout, fresh, consent)
    setup.glossary = Path(earlier.glossary) if earlier.glossary else setup.glossary
    for problem in setup.catalog.problems():
        log.warning(problem)
    # A name that was given earlier does not speak for a harness.toml that the run has never seen.
    unseen = set() if is_vouched or kept else {*setup.config.systems, *setup.config.metrics}
    setup.allow(*(name for name in record.consent.names if name not in unseen), *named)
    still_named = [name for name in record.named if name not in unseen or KIND in settings.get(name, {})]
    loaded = tuple(dict.fromkeys(str(path.absolute()) for path in files))
    held = [path for path in earlier.plugins if path not in (*record.plugins, *loaded)]
    record = TrustRecord(
        setup.portable_settings(), setup.consent, loaded, tuple(dict.fromkeys([*still_named, *named]))
    )
    recipe = replace(
        earlier,
        settings={name: without_command(table) for name, table in record.settings.items()},
        plugins=(*loaded, *held),
        config=str(setup.config.path.absolute()) if setup.config.path else None,
        glossary=str(setup.glossary.absolute()) if setup.glossary else None,
        named=record.named,
    )
    return setup, recipe, record


def _stored(run: Run) -> tuple[Recipe, TrustRecord]:
    """With no record, nothing that the folder says counts as the user's word."""
    with reading(run.paths.manifest):
        recipe = from_plain(Recipe, run.manifest.request)
        if recipe.ticket and (remembered := recall(run.manifest.request)):
            return recipe, from_plain(TrustRecord, remembered)
    return recipe, TrustRecord(recipe.settings, Consent(foreign=not_given(recipe.settings, {})))


def _remembered(recipe: Recipe, record: TrustRecord, setup: Setup) -> Recipe:
    """Most runs start no program and reach no engine, and leave no record."""
    if not (record.plugins or setup.reaches_outside(record.named)):
        return replace(recipe, ticket="")
    recipe = replace(recipe, ticket=new_ticket())
    remember(to_plain(recipe), to_plain(record))
    return recipe


def _refuse_going_without(previous: Run, setup: Setup, held_files: Sequence[str]) -> None:
    """Before anything is touched: to go on without what is held back would cost the run a row or a metric."""
    manifest = previous.manifest
    for name, entry in manifest.metrics.items():
        if entry.status != "failed" and (reason := setup.held_back("metric", name)):
            raise HeldBackError(reason)
    unfinished = {name for name, entry in manifest.systems.items() if entry.status != "ok"}
    is_lacking = unfinished - {*setup.names("system")} or manifest.metrics.keys() - setup.names("metric")
    if present := [file for file in held_files if Path(file).exists()]:
        if is_lacking:
            raise HeldBackError(holding_files(present))
        log.warning(holding_files(present))


def _still_wanted(previous: Run, setup: Setup) -> list[str]:
    """All but the rows of plugins that did not load, and have since been mended or removed."""
    known = {*setup.names("system"), *(origin.name for origin in setup.catalog.broken)}
    entries = previous.manifest.systems
    return [name for name, entry in entries.items() if name in known or entry.status != "failed"]


def _added_systems(systems: SystemsRequest, source: object) -> Settings:
    encoding = {"encoding": name} if (name := getattr(source, "encoding", None)) else {}
    added: Settings = {}
    for flag, form, texts, kind, key, extra in (
        ("--file", "NAME=PATH", systems.file, defaults.FILE_ADAPTER, "path", encoding),
        ("--command", "NAME=CMD", systems.command, defaults.COMMAND_ADAPTER, "command", {}),
    ):
        for text in texts:
            name, value = split_assignment(flag, text, form)
            if name in (*added, ALL):
                raise HarnessError(f"the name '{name}' is taken; choose another in {flag} {form}")
            if key == "command" and name.split()[0] == "env" and name.split()[1:]:
                raise HarnessError(f"{flag} needs a name before env; write it as {flag} NAME='env ...'")
            added[name] = {KIND: kind, key: value, **extra}
    return added


def _systems_in_files(added: Settings, languages: Languages, is_own_reference: bool) -> Settings:
    """With a system for each that a file holds, unless the user's name for the file picks one."""
    found: list[tuple[str, str, dict[str, Any]]] = []
    for name, table in added.items():
        if table[KIND] != defaults.FILE_ADAPTER:
            found.append((name, "", table))
            continue
        path = Path(table["path"]).expanduser()
        with gathering_remarks():  # They are made again, and stored, when the outputs are read.
            held = systems_in(path, languages, table.get("encoding")) if path.is_file() else []
        names = [units.system for units in held if not (is_own_reference and units.is_reference)]
        # A file that is merely called after one of its systems picks none.
        is_picked = name in names and name not in path.name.split(".")
        found += (
            [(name, own, table) for own in names]
            if held[1:] and names and not is_picked
            else [(name, "", table)]
        )
    counts = Counter(own or name for name, own, _ in found) + Counter([ALL])
    return {f"{name}.{own}" if own and counts[own] > 1 else own or name: table for name, own, table in found}


def _merged(*layers: Mapping[str, Mapping[str, Any]]) -> Settings:
    tables: Settings = {}
    for layer in layers:
        for name, table in layer.items():
            # A name given to another kind of system starts afresh.
            if KIND in table and table[KIND] != tables.get(name, {}).get(KIND):
                tables[name] = {}
            tables.setdefault(name, {}).update(table)
    return tables


def _refuse_shadowing(setup: Setup, added: Sequence[str], chosen: Sequence[str]) -> None:
    """`--file apertium=...` may stand in for that engine, but `--file stm=...` must not hide a trained system."""
    for offer in setup.catalog.offers:
        name = offer.plugin.name
        if name not in added or needs_options(offer.plugin.Options):
            continue
        if {name, ALL} & {*chosen} and not getattr(offer.plugin, "is_external", True):
            raise HarnessError(f"'{name}' is already a system in this run; give yours another name")


def _portable(request: CorpusRequest) -> dict[str, Any]:
    values = {key: anchored(value, Path()) for key, value in vars(request).items()}
    if request.corpus and Path(request.corpus).exists():
        values["corpus"] = str(Path(request.corpus).absolute())
    return plain_options(CorpusRequest(**values))


def _stored_corpus(run: Run) -> Corpus:
    entry = run.manifest.corpus
    segments = run.segments if run.paths.segments.exists() else ()
    keeps_tags = bool((run.manifest.request.get("corpus") or {}).get("keep_tags"))
    return Corpus(
        entry.name, entry.languages, (), (), [segment.pair for segment in segments], keeps_tags=keeps_tags
    )


def _resumed(inputs: Inputs, asked: CorpusRequest) -> Inputs:
    """The corpus as it was asked for before. Without it, the stored test set is enough to add files or metrics."""
    given = given_flags(asked)
    if inputs.recipe.corpus is None and not given:
        return replace(inputs, corpus_problem="it was not read from files that the run knows; give it again")
    request = replace(build_request(CorpusRequest, "corpus", inputs.recipe.corpus or {}), **given)
    try:
        corpus = _resolved(request, inputs.setup, inputs.recipe)
    except HarnessError as error:
        if given:
            raise
        return replace(inputs, corpus_problem=str(error))
    assert inputs.previous
    is_earlier = inputs.recipe.readers < READERS and not given
    if is_earlier and corpus_entry(corpus).fingerprint != inputs.previous.manifest.corpus.fingerprint:
        problem = "the corpus has changed, or an earlier release read other pairs from it; start a new run"
        return replace(inputs, corpus_problem=problem)
    return replace(inputs, corpus=corpus, recipe=replace(inputs.recipe, corpus=_portable(request)))
