"""Judging in rounds, replayed through the commands, with published MQM ratings of every output as the answers."""

import csv
import json
import math
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from statistics import fmean

import numpy as np

from benchmarks.targets import Row
from benchmarks.timing import Clock
from harness import api
from harness.analysis.human.rounds import sequential_p
from harness.analysis.resampling import ALPHA
from harness.errors import HarnessError
from harness.store.blind_key import read_keys
from harness.store.criteria import MQM, Span
from harness.store.run import Run

SEEDS = range(6)
FIRST_ROUND = 100
FIXED_SIZES = 260, 350, 440, 529
_SHUFFLES = 1000
_LOOK_EVERY = 20

type Errors = dict[tuple[str, int], list[Span]]


@dataclass(frozen=True)
class Outcome:
    items: int
    """That a judge saw. Equal outputs are one."""
    outputs: int
    pairs: frozenset[tuple[str, str]]
    """The significant ones, the better system first."""

    def conclusions(self, goal: str) -> int:
        return len(self.pairs if goal == "all" else {worse for _, worse in self.pairs})


def replay(clock: Clock) -> Iterator[Row]:
    run, errors = _campaign(clock)
    fixed = [[_study(clock, run, errors, seed, size) for seed in SEEDS] for size in FIXED_SIZES]
    whole = fixed[-1]
    for goal, what in (("all", "pairs told apart"), ("best", "systems shown not to be the best")):
        rounds = [_study(clock, run, errors, seed, FIRST_ROUND, goal) for seed in SEEDS]
        found, items = fmean(one.conclusions(goal) for one in rounds), fmean(one.items for one in rounds)
        reached = np.maximum.accumulate([0, *(fmean(one.conclusions(goal) for one in own) for own in fixed)])
        as_many = {
            unit: float(
                np.interp(found, reached, [0, *(fmean(getattr(one, unit) for one in own) for own in fixed)])
            )
            for unit in ("outputs", "items")
        }
        contrary = sum(
            (b, a) in full.pairs for one, full in zip(rounds, whole, strict=True) for a, b in one.pairs
        )
        remark = (
            f"{items:,.0f} items, {1 - items / whole[0].outputs:.0%} fewer than the campaign rated, for {found:.1f} of "
            f"its {reached[-1]:.1f} {what}, and {contrary} against it. A fixed sample for as many has "
            f"{as_many['outputs']:,.0f} outputs (saving {1 - items / as_many['outputs']:.0%}), which are "
            f"{as_many['items']:,.0f} items (saving {1 - items / as_many['items']:.0%}); aim 50%"
        )
        yield Row(
            f"human export --settle {goal}: TED en-de MQM", remark=remark, gap=2 * items / as_many["items"]
        )
    yield _under_the_null(errors)


def _campaign(clock: Clock) -> tuple[Path, Errors]:
    """The run, and the errors by system and segment."""
    table = clock.data / "judgements/ted-en-de-mqm/mqm_ted_ende.tsv"
    with table.open(encoding="utf-8", newline="") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE))
    places = {number: place for place, number in enumerate(sorted({int(row["seg_id"]) for row in rows}))}
    errors: Errors = defaultdict(list)
    texts: dict[str, dict[int, list[str]]] = defaultdict(dict)
    for row in rows:
        place = places[int(row["seg_id"])]
        texts[row["system"]][place] = [re.sub("</?v>", "", row[name]) for name in ("doc", "source", "target")]
        if row["severity"] != "No-error":
            category = row["category"] if row["category"] == "Fluency/Punctuation" else "Other"
            errors[row["system"], place].append(Span(row["severity"].lower(), category))
    folder = clock.new_path()
    folder.mkdir()
    for system, own in texts.items():
        with (folder / f"{system}.csv").open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([("document", "source", "target"), *map(own.get, sorted(own))])
    outputs = [folder / f"{system}.csv" for system in texts if system != "ref"]
    api.score(
        outputs, ref=folder / "ref.csv", langs="en-de", metrics="chrf", out=folder / "run", no_html=True
    )
    return folder / "run", errors


def _study(clock: Clock, scored: Path, errors: Errors, seed: int, size: int, goal: str = "") -> Outcome:
    """One export of that size; and with a goal, further rounds until none is left to ask."""
    run, items, outputs = shutil.copytree(scored, clock.new_path()), 0, 0
    flags: dict[str, object] = {"protocol": "mqm", "size": size}
    while flags:
        try:
            export = api.export_sheets(run, judges="replay", kind="html", seed=seed, **flags)
        except HarnessError as error:
            if "open" not in str(error):
                raise
            break
        key = read_keys(Run.find_finished(run))[-1]
        answers = {}
        for row_id, place in key.tasks[0].rows:
            spans = errors[key.items[place].systems[0], key.items[place].segment]
            answers[row_id] = {"at": 1, "done": True, "spans": [span._asdict() for span in spans]}
        saved = clock.new_path(".json")
        saved.write_text(json.dumps({"harness": "answers", "format": 1, "answers": answers}))
        api.import_ratings(run, saved)
        items, outputs = items + export["sent"], outputs + export["outputs"]
        flags = {"settle": goal} if goal else {}
    tests = json.loads(api.open_run(run).render("json"))["human"]["criteria"]["mqm"]["comparisons"]
    ordered = [
        (test["a"], test["b"])[:: 1 if test["delta"] < 0 else -1]
        for test in tests
        if test["p_adjusted"] <= ALPHA
    ]
    return Outcome(items, outputs, frozenset(ordered))


def _under_the_null(errors: Errors) -> Row:
    """Each segment's scores are dealt to the systems at random, so that none is better."""
    systems = sorted({system for system, _ in errors} - {"ref"})
    scores = np.array(
        [[MQM.penalty(errors[name, place]) for name in systems] for place in range(FIXED_SIZES[-1])]
    )
    generator, rates = np.random.default_rng(0), {}
    for count in (2, len(systems)):
        first, second = np.transpose(list(combinations(range(count), 2)))
        alarms = 0
        for _ in range(_SHUFFLES):
            dealt = generator.permuted(generator.permutation(scores), axis=1)
            differences = dealt[:, first] - dealt[:, second]
            sums = np.stack([differences.cumsum(axis=0), (differences**2).cumsum(axis=0)], axis=-1)
            whole = min(math.erfc(abs(total) / math.sqrt(2 * squares)) for total, squares in sums[-1])
            looks = sums[_LOOK_EVERY - 1 :: _LOOK_EVERY].reshape(-1, 2).tolist()
            least = min(sequential_p(total, squares, MQM, whole) for total, squares in looks)
            # Holm's correction finds some difference just when the least p passes Bonferroni's.
            alarms += least <= ALPHA / len(first)
        rates[count] = alarms / _SHUFFLES
    remark = ", ".join(f"{rate:.1%} of studies of {count} systems" for count, rate in rates.items())
    work = f"A false difference at any look, with one every {_LOOK_EVERY} segments"
    return Row(work, remark=f"{remark}; at most {ALPHA:.0%}", gap=max(rates.values()) / ALPHA)
