"""Judging sheets out, and ratings in. The scores are random: only the time that they take is of interest."""

import csv
import json
import random
import re
import shutil
import subprocess
from collections.abc import Iterator
from itertools import combinations, product
from pathlib import Path

from benchmarks import calls
from benchmarks.outputs import SEGMENTS
from benchmarks.reports import scored_run
from benchmarks.targets import Row, tenfold, within
from benchmarks.timing import COMMAND, PYTHON, Clock, Timing, Timings
from harness import api
from harness.store.judged_texts import JudgedTexts
from harness.store.run import Run

_JUDGES = ("ana", "ben", "chloe")


def judgements(clock: Clock) -> Iterator[Row]:
    folder = scored_run(clock, 10, SEGMENTS)
    for size in (100, SEGMENTS):
        exporting = calls.export_sheets(folder, judges=",".join(_JUDGES), size=size)
        yield Row(
            f"human export: 10 systems, {size:,} segments", _from_the_same_start(clock, folder, exporting)
        )
    small, large = (_import_and_report(clock, folder, SEGMENTS, ratings) for ratings in (5_000, 50_000))
    yield within("human import and report: 50,000 ratings of 10 systems", large, 5)
    yield tenfold("human import and report: 10× the ratings", small, large)
    many = _import_and_report(clock, scored_run(clock, 50, 400), 400, 50_000)
    yield within("human import and report: 50,000 ratings of 50 systems", many, 5)
    for protocol in ("MQM", "ESA", "pairwise"):
        importing = calls.import_ratings(folder, _annotations(clock, folder, protocol, 50_000))
        timings = _from_the_same_start(clock, folder, importing, calls.report(folder, "terminal"))
        yield within(f"human import and report: 50,000 {protocol} annotations of 10 systems", timings, 5)
    later = shutil.copytree(folder, clock.new_path())
    clock.do(calls.import_ratings(folder, _ratings(clock, folder, SEGMENTS, 50_000), first_segment=1))
    for name, *more in (["status"], ["carry", later], ["remove", "--judge", _JUDGES[0]], ["restore"]):
        yield Row(
            f"human {name}: 50,000 ratings", {COMMAND: clock.do(calls.command("human", name, folder, *more))}
        )


_START = "(_, own) => { own.disconnect(); byId('start').click(); document.title = performance.now(); }"


def judges_page(clock: Clock) -> Iterator[Row]:
    """By the page's own clock, which leaves out the start of the browser."""
    if not (chromium := shutil.which("chromium")):
        yield Row("A judge's page", remark="not measured: chromium is not installed")
        return
    folder, sheets = scored_run(clock, 10, SEGMENTS), clock.new_path()
    api.export_sheets(folder, judges="ana", protocol="mqm", kind="html", size=280, out=sheets)
    page = sheets / "ana.html"
    with page.open("a", encoding="utf-8") as stream:
        stream.write(
            f"<script>new MutationObserver({_START}).observe(byId('intro'), {{attributes: true}})</script>"
        )
    command = [chromium, "--headless", "--no-sandbox", "--disable-background-networking", "--dump-dom"]
    command.append("--timeout=3000")  # The page waits for the browser's storage.
    shown = subprocess.run(
        [*command, page.as_uri()], check=True, capture_output=True, encoding="utf-8"
    ).stdout
    seconds = float(re.findall(r"<title>(.*)</title>", shown)[0]) / 1000
    items = re.findall(r"0 of ([\d,]+) done", shown)[0]
    yield Row(
        f"A judge's page of {items} items, to its first", remark=f"{seconds:.2f} s; at most 1 s", gap=seconds
    )


def _ratings(clock: Clock, folder: Path, segments: int, count: int) -> Path:
    sheet, draw = clock.new_path(".csv"), random.Random(0)
    systems = sorted(path.stem for path in (folder / "outputs").iterdir())
    items = draw.sample(list(product(_JUDGES, systems, range(1, segments + 1))), count)
    with sheet.open("w", newline="", encoding="utf-8") as stream:
        rows = [(*item, draw.randrange(5)) for item in items]
        csv.writer(stream).writerows([("judge", "system", "segment", "accuracy"), *rows])
    return sheet


def _annotations(clock: Clock, folder: Path, protocol: str, count: int) -> Path:
    """As Google's TSV, Appraise's export and a table of winners have them, with texts where those have."""
    sheet, draw, outputs = clock.new_path(".csv"), random.Random(0), JudgedTexts(Run(folder))
    items = list(product(_JUDGES, outputs.systems, range(len(outputs))))
    languages = outputs.run.manifest.corpus.source_lang, outputs.run.manifest.corpus.target_lang
    rows: list[tuple[object, ...]] = []
    if protocol == "MQM":
        rows.append(("system", "seg_id", "rater", "source", "target", "category", "severity"))
    elif protocol == "pairwise":
        rows.append(("segment", "judge", "source", "System A", "System B", "Output A", "Output B", "winner"))
    pairs = draw.sample(list(product(_JUDGES, combinations(outputs.systems, 2), range(len(outputs)))), count)
    for (judge, system, index), (other, pair, at) in zip(draw.choices(items, k=count), pairs, strict=True):
        text, severity = outputs.texts(system)[index], draw.choice(["major", "minor"])
        start, end = sorted(draw.choices(range(len(text) or 1), k=2))
        if protocol == "MQM":
            marked = f"{text[:start]}<v>{text[start:end]}</v>{text[end:]}"
            error = draw.choice(
                [("No-error", "No-error"), ("Accuracy/Addition", severity), ("Other", severity)]
            )
            rows.append((system, index + 1, judge, outputs.run.segments[index].source, marked, *error))
        elif protocol == "ESA":
            spans = json.dumps([{"start_i": start, "end_i": end, "severity": severity}])
            rows.append(
                (judge, system, index, "TGT", *languages, draw.randrange(101), "d", False, spans, 1, 9)
            )
        else:
            texts = (outputs.texts(name)[at] for name in pair)
            rows.append((at + 1, other, outputs.run.segments[at].source, *pair, *texts, draw.choice("AB=")))
    with sheet.open("w", newline="", encoding="utf-8") as stream:
        csv.writer(stream).writerows(rows)
    return sheet


def _import_and_report(clock: Clock, folder: Path, segments: int, count: int) -> Timings:
    importing = calls.import_ratings(folder, _ratings(clock, folder, segments, count), first_segment=1)
    return _from_the_same_start(clock, folder, importing, calls.report(folder, "terminal"))


def _from_the_same_start(clock: Clock, folder: Path, *steps: calls.Call) -> Timings:
    """The steps together, through each interface. The run is put back as it was after each."""
    saved = shutil.copytree(folder, clock.new_path())
    ways = {
        COMMAND: [calls.Call(step.arguments) for step in steps],
        PYTHON: [calls.Call(code=step.code) for step in steps],
    }
    timings = {}
    for way, own in ways.items():
        parts = [clock.time(step, once=True)[way] for step in own]
        timings[way] = Timing(sum(part.seconds for part in parts), max(part.megabytes for part in parts))
        shutil.rmtree(folder)
        shutil.copytree(saved, folder)
    return timings
