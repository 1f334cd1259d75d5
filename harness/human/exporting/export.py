"""From a run to a folder of sheets."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from itertools import combinations, count
from pathlib import Path
from random import Random

from harness.corpus.word_counts import count_words
from harness.errors import HarnessError, unknown_name
from harness.human.exporting import sampling
from harness.human.exporting.assignment import assign, make_key
from harness.human.exporting.page import page_bytes
from harness.human.exporting.sheets import csv_bytes, instruction_bytes, workbook_bytes
from harness.human.forms import Form, documents_of, make_form
from harness.human.planning import Detectable, begun_segments, detectable_differences, next_round
from harness.human.request import ExportRequest
from harness.store.blind_key import Item, Key, save_key
from harness.store.criteria import Criterion, Protocol
from harness.store.files import file_name, replacing
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import Judgements, JudgementStore, Sample
from harness.store.run import Run

KINDS = "xlsx", "csv", "html"
MOST_ROWS = 500_000


@dataclass(frozen=True)
class Workload:
    judge: str
    segments: int
    rows: int
    """On each criterion's sheet, with the controls."""
    controls: int
    ratings: int
    words: int
    files: tuple[str, ...]
    """Their names, in the export's folder."""


@dataclass(frozen=True)
class Export:
    folder: str | None
    """None after a dry run."""
    protocol: Protocol
    systems: tuple[str, ...]
    criteria: tuple[str, ...]
    segments: int
    documents: int
    outputs: int
    """Pairs of them, where they are compared."""
    exact: int
    duplicates: int
    already_rated: int
    sent: int
    words: int
    detectable: Mapping[str, Detectable]
    judges: tuple[Workload, ...]


def export_sheets(run: Run, request: ExportRequest, kind: str, *, dry_run: bool) -> Export:
    if kind not in KINDS:
        raise unknown_name("kind of file", kind, KINDS)
    stored = JudgementStore(run).read()
    outputs = JudgedTexts(run, stored.study.references)
    judges = sampling.choose_judges(request.judges, stored)
    seed = run.manifest.seed if request.seed is None else request.seed
    criteria, passages, sample = _plan(outputs, request, stored, seed)
    protocol, systems = criteria[0].protocol, sample.systems
    references = {name: place for name, place in outputs.references.items() if name in systems}
    # A reference has errors too. To equal it is a free best score only on a scale, and if it is not itself judged.
    with_exact = protocol != "scales" or bool(references)
    pairs = sample.pairs or list(combinations(sorted(systems), 2))
    total = len(sample.segments) * len(pairs if protocol == "pairwise" else systems)
    if protocol == "pairwise" and not 0 < total <= MOST_ROWS:
        raise HarnessError(
            f"--protocol pairwise needs from 1 to {MOST_ROWS:,} pairs of outputs, and this would be {total:,}; "
            "change --systems or --size"
        )
    distinct = [_items(outputs, systems, pairs, passage, protocol, seed, with_exact) for passage in passages]
    unrated = sampling.unrated_items(distinct, criteria, stored, outputs) if request.unjudged else distinct
    if not (wanted := list(filter(None, unrated))):
        same = "its rival" if protocol == "pairwise" else "a reference"
        raise HarnessError(f"nothing needs a judge: every sampled output equals {same}, or is rated already")
    work = assign(wanted, judges, request, seed, run.manifest.corpus.target_lang)
    if len(criteria) * sum(map(len, work.values())) > MOST_ROWS:
        raise HarnessError(f"the sheets would have more than {MOST_ROWS:,} rows, the limit; lower --size")
    key = make_key(run, sample, references, work, criteria, seed)
    forms = {
        judge: [make_form(outputs, key, task) for task in key.tasks if task.judge == judge] for judge in work
    }
    files = {judge: {} if dry_run else _files(run, key, judge, forms[judge], kind) for judge in work}
    folder = None if dry_run else str(_write(run, key, dict(ChainMap(*files.values())), request.out))
    workloads = _workloads(work, forms, files)
    different, sent = sum(map(len, distinct)), sum(map(len, wanted))
    exact = 0 if with_exact else total - sum(len(item.systems) for items in distinct for item in items)
    documents = documents_of(run)
    return Export(
        folder=folder,
        protocol=protocol,
        systems=systems,
        criteria=tuple(criterion.name for criterion in criteria),
        segments=len(sample.segments),
        documents=len({documents[index] for index in sample.segments} - {None}),
        outputs=total,
        exact=exact,
        duplicates=total - exact - different,
        already_rated=different - sent,
        sent=sent,
        words=sum(workload.words for workload in workloads),
        detectable=detectable_differences(run, stored, criteria, sample),
        judges=workloads,
    )


def _plan(
    outputs: JudgedTexts, request: ExportRequest, stored: Judgements, seed: int
) -> tuple[list[Criterion], list[sampling.Passage], Sample]:
    """The sample has no id yet."""
    systems = sampling.choose_systems(request, outputs)
    criteria = sampling.choose_criteria(request, stored.study.criteria)
    if request.settle and request.unjudged:
        raise HarnessError("--settle asks about new segments, and --unjudged about those so far; give one")
    if (request.settle or request.unjudged) and not stored.ratings:
        flag = "--settle" if request.settle else "--unjudged"
        raise HarnessError(f"{outputs.run.paths.folder} has no ratings yet; leave out {flag}")
    size, pairs = request.size, list[tuple[str, str]]()
    if request.settle:
        asked, usual_size = next_round(outputs.run, stored, criteria, systems, request.settle)
        criteria = [
            criterion for criterion in criteria if any(criterion.name == one.criterion for one in asked)
        ]
        pairs = sorted({(min(one.a, one.b), max(one.a, one.b)) for one in asked})
        systems, size = [name for name in systems if any(name in pair for pair in pairs)], size or usual_size
    rated = [criterion.name for criterion in criteria if criterion.name in stored.study.criteria]
    begun = begun_segments(stored, rated or stored.study.criteria)
    if request.unjudged and stored.study.whole_test_set:
        size = len(outputs)
    passages = sampling.sample_passages(
        sampling.passages_in_order(outputs, request, seed), request, size, begun
    )
    segments = sorted(index for passage in passages for index in passage)
    is_further = not begun.issuperset(segments) and (request.settle or not stored.study.whole_test_set)
    asked_pairs = pairs if criteria[0].protocol == "pairwise" else ()
    sample = Sample(
        "", tuple(systems), tuple(segments), tuple(asked_pairs), tuple(rated if is_further else ())
    )
    return criteria, passages, sample


def _items(
    outputs: JudgedTexts,
    systems: Sequence[str],
    pairs: Sequence[tuple[str, str]],
    passage: sampling.Passage,
    protocol: Protocol,
    seed: int,
    with_exact: bool,
) -> list[Item]:
    if len(passage) > 1:
        # A text that several systems made is shown among the neighbours of the first, so that must vary.
        systems = Random(f"neighbours {seed} {passage[0]}").sample(systems, len(systems))
    distinct = (
        sampling.distinct_items(outputs, systems, segment, with_exact=with_exact) for segment in passage
    )
    return [*(sampling.paired_items(items, pairs) if protocol == "pairwise" else items) for items in distinct]


def _write(run: Run, key: Key, files: Mapping[str, bytes], out: Path | None) -> Path:
    """Returns the folder. A file that is there already may hold a judge's work, and is never replaced."""

    def clashes(folder: Path) -> list[Path]:
        paths = {folder / name: data for name, data in files.items()}
        return [path for path, data in paths.items() if path.exists() and path.read_bytes() != data]

    defaults = (run.paths.folder / ("sheets" if number == 1 else f"sheets-{number}") for number in count(1))
    folder = out or next(folder for folder in defaults if not clashes(folder))
    if taken := clashes(folder):
        raise HarnessError(f"{taken[0]} exists and may hold ratings; name another folder with --out")
    folder.mkdir(parents=True, exist_ok=True)
    # The key comes first: a sheet without one could never be imported.
    save_key(run, key)
    for name, data in files.items():
        # One that is there has these bytes, and may be open in a spreadsheet program, which Windows locks.
        if not (folder / name).exists():
            with replacing(folder / name) as stream:
                stream.write(data)
    return folder


def _files(run: Run, key: Key, judge: str, forms: Sequence[Form], kind: str) -> dict[str, bytes]:
    if kind == "html":
        page = page_bytes(key.sample.export, judge, forms, run.manifest.corpus.languages)
        return {file_name(f"{judge}.html"): page}
    if kind == "xlsx":
        created = datetime.fromisoformat(run.manifest.created)
        return {file_name(f"{judge}.xlsx"): workbook_bytes(judge, forms, created)}
    sheets = {f"{number}-{form.criterion.name}.csv": csv_bytes(form) for number, form in enumerate(forms, 1)}
    sheets["instructions.txt"] = instruction_bytes(forms)
    return {file_name(f"{judge}-{name}"): data for name, data in sheets.items()}


def _workloads(
    work: Mapping[str, Sequence[Item]],
    forms: Mapping[str, Sequence[Form]],
    files: Mapping[str, Mapping[str, bytes]],
) -> tuple[Workload, ...]:
    words = cache(count_words)
    return tuple(
        Workload(
            judge,
            segments=len({item.segment for item in items}),
            rows=len(items),
            controls=sum(bool(item.control) for item in items),
            ratings=len(items) * len(forms[judge]),
            words=sum(words(text) for form in forms[judge] for row in form.rows for text in row.texts),
            files=tuple(files[judge]),
        )
        for judge, items in work.items()
    )
