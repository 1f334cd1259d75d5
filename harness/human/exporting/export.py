"""From a run to a folder of sheets."""

from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from harness.errors import HarnessError
from harness.human.exporting.assignment import assign, make_key
from harness.human.exporting.sampling import (
    choose_criteria,
    choose_judges,
    choose_systems,
    distinct_items,
    sample_segments,
    unrated_items,
)
from harness.human.exporting.sheets import csv_bytes, instruction_bytes, workbook_bytes
from harness.human.forms import Form, make_form
from harness.human.request import ExportRequest
from harness.store.blind_key import Item, Key, save_key
from harness.store.files import file_name, replacing
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import JudgementStore
from harness.store.run import Run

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
    folder: str
    systems: tuple[str, ...]
    criteria: tuple[str, ...]
    segments: int
    outputs: int
    exact: int
    duplicates: int
    already_rated: int
    sent: int
    judges: tuple[Workload, ...]


def export_sheets(run: Run, request: ExportRequest, *, as_csv: bool) -> Export:
    outputs, judgements = JudgedTexts(run), JudgementStore(run).read()
    judges, systems = choose_judges(request.judges, judgements), choose_systems(request.systems, outputs)
    criteria = choose_criteria(request, judgements.study.criteria)
    seed = run.manifest.seed if request.seed is None else request.seed
    segments = sample_segments(outputs, request, seed, judgements)
    distinct = [distinct_items(outputs, systems, segment) for segment in segments]
    wanted = list(
        filter(None, unrated_items(distinct, criteria, judgements) if request.unjudged else distinct)
    )
    if not wanted:
        raise HarnessError(
            "nothing needs a judge: every sampled output equals a reference, or is rated already"
        )
    work = assign(wanted, judges, request, seed, run.manifest.corpus.target_lang)
    if len(criteria) * sum(map(len, work.values())) > MOST_ROWS:
        raise HarnessError(f"the sheets would have more than {MOST_ROWS:,} rows, the limit; lower --size")
    key = make_key(run.manifest, systems, segments, work, criteria, seed)
    forms = {
        judge: [make_form(run, key, task) for task in key.tasks if task.judge == judge] for judge in work
    }
    files = {judge: _files(run, judge, forms[judge], as_csv=as_csv) for judge in work}
    folder = _write(run, key, dict(ChainMap(*files.values())), request.out)
    workloads = tuple(_workload(judge, work[judge], forms[judge], tuple(files[judge])) for judge in work)
    total, different, sent = len(segments) * len(systems), sum(map(len, distinct)), sum(map(len, wanted))
    inexact = sum(len(item.systems) for items in distinct for item in items)
    return Export(
        folder=str(folder),
        systems=tuple(systems),
        criteria=tuple(criterion.name for criterion in criteria),
        segments=len(segments),
        outputs=total,
        exact=total - inexact,
        duplicates=inexact - different,
        already_rated=different - sent,
        sent=sent,
        judges=workloads,
    )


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


def _files(run: Run, judge: str, forms: Sequence[Form], *, as_csv: bool) -> dict[str, bytes]:
    if not as_csv:
        created = datetime.fromisoformat(run.manifest.created)
        return {file_name(f"{judge}.xlsx"): workbook_bytes(judge, forms, created)}
    sheets = {f"{number}-{form.criterion.name}.csv": csv_bytes(form) for number, form in enumerate(forms, 1)}
    sheets["instructions.txt"] = instruction_bytes(forms)
    return {file_name(f"{judge}-{name}"): data for name, data in sheets.items()}


def _workload(judge: str, items: Sequence[Item], forms: Sequence[Form], files: tuple[str, ...]) -> Workload:
    return Workload(
        judge,
        segments=len({item.segment for item in items}),
        rows=len(items),
        controls=sum(bool(item.control) for item in items),
        ratings=len(items) * len(forms),
        words=sum(len(text.split()) for form in forms for row in form.rows for text in row[1:]),
        files=files,
    )
