"""The systems' scores beside Moses."""

from collections.abc import Iterator
from typing import Any

from benchmarks import calls
from benchmarks.targets import Row, within
from benchmarks.timing import COMMAND, Clock

MEMORIES = ("fuzzy", "stm", "ltm")


def against_moses(clock: Clock) -> Iterator[Row]:
    for baselines in sorted(path for path in (clock.data / "baselines").iterdir() if path.is_dir()):
        tested = sorted(path for path in baselines.iterdir() if ".dev" not in path.suffixes)
        files = [flag for path in tested for flag in ("--file", f"{path.stem}={path}")]
        corpus = clock.data / "corpora" / baselines.name
        timing = clock.do(calls.command("run", *files, corpus=corpus, metrics="bleu,chrf", format="json"))
        limits = (120, 3) if baselines.name == "office-en-fr" else ()
        yield within(f"{baselines.name}: all systems", {COMMAND: timing}, *limits)
        yield from score_rows(baselines.name, timing.json["systems"])


def score_rows(corpus: str, systems: dict[str, Any]) -> Iterator[Row]:
    bleu, chrf = (
        {name: entry["scores"][metric]["value"] for name, entry in systems.items()}
        for metric in ("bleu", "chrf")
    )
    targets = _targets(bleu)
    for name, score in bleu.items():
        work, remark = f"{corpus}: {name}", f"BLEU {score:.2f}, chrF {chrf[name]:.2f}"
        if name in targets:
            yield Row(work, {}, f"{remark}; target BLEU {targets[name]:.2f}", targets[name] / score)
        else:
            yield Row(work, {}, remark)


def _targets(bleu: dict[str, float]) -> dict[str, float]:
    moses = max((score for name, score in bleu.items() if name.startswith("moses")), default=None)
    if moses is None:
        return {}
    floor = max(0.7 * moses, max(bleu[name] for name in MEMORIES) + 8)
    return {
        "hybrid": moses + 2,
        "marker": floor,
        "edgar": floor,
        "linked": max(bleu["stm"], bleu["edgar"]) - 0.3,
    }
