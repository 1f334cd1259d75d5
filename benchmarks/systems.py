"""The systems' quality beside Moses, and their speed."""

from collections.abc import Iterator
from typing import Any

from benchmarks.timing import Clock, Row, faster, tenfold, within

MEMORIES = ("fuzzy", "stm", "ltm")
_LIMITS_ALONE = {"marker": (40,), "edgar": (40,), "hybrid": (60, 2)}
_QUIET = ("--metrics", "bleu,chrf", "--format", "json")

_FUZZY = """
import sys, time
import numpy as np
from harness import api
corpus = api.load_corpus(sys.argv[1])
stored, queries = [pair.source for pair in corpus.train], [pair.source for pair in corpus.test]
start = time.process_time()
if sys.argv[2] == "index":
    best = [match.similarity if match else 0 for match in api.FuzzyIndex(stored).best(queries)]
else:
    from rapidfuzz.distance.Levenshtein import normalized_similarity
    from rapidfuzz.process import cdist
    codes = {}
    def coded(text):
        return "".join([codes.setdefault(word.casefold(), chr(len(codes) + 1)) for word in api.split_words(text)])
    stored, queries = list(map(coded, stored)), list(map(coded, queries))
    blocks = (queries[start : start + 256] for start in range(0, len(queries), 256))
    best = np.concatenate([cdist(block, stored, scorer=normalized_similarity).max(axis=1) for block in blocks])
print([time.process_time() - start, [round(float(score), 4) for score in best]])
"""


def default_run(clock: Clock) -> Iterator[Row]:
    yield within("--help", clock.harness("--help"), 0.3)
    yield within("list", clock.harness("list"), 0.3)
    yield within(
        "run, the first time", clock.harness("run", once=True, NUMBA_CACHE_DIR=str(clock.new_path())), 60
    )
    clock.harness("run", once=True)
    yield within("run", clock.harness("run"), 15)
    yield within(
        "run, without hybrid", clock.harness("run", "--systems", "copy,fuzzy,stm,ltm,marker,edgar,linked"), 10
    )
    yield within("api.run", clock.python("from harness import api; api.run()", once=True), 15)


def quality(clock: Clock) -> Iterator[Row]:
    for baselines in sorted(path for path in (clock.data / "baselines").iterdir() if path.is_dir()):
        files = [flag for path in sorted(baselines.iterdir()) for flag in ("--file", f"{path.stem}={path}")]
        timing = clock.harness(
            "run", "--corpus", clock.data / "corpora" / baselines.name, *files, *_QUIET, once=True
        )
        work = f"{baselines.name}: all systems"
        yield within(work, timing, 120, 3) if baselines.name == "office-en-fr" else Row(work, timing)
        yield from _against_targets(baselines.name, timing.json["systems"])


def _against_targets(corpus: str, systems: dict[str, Any]) -> Iterator[Row]:
    bleu, chrf = (
        {name: entry["scores"][metric]["value"] for name, entry in systems.items()}
        for metric in ("bleu", "chrf")
    )
    moses = max(score for name, score in bleu.items() if name.startswith("moses"))
    floor = max(0.7 * moses, max(bleu[name] for name in MEMORIES) + 8)
    targets = {
        "hybrid": moses + 2,
        "marker": floor,
        "edgar": floor,
        "linked": max(bleu["stm"], bleu["edgar"]) - 0.3,
    }
    for name, score in bleu.items():
        remark = f"BLEU {score:.2f}, chrF {chrf[name]:.2f}"
        if name in targets:
            yield Row(
                f"{corpus}: {name}", None, f"{remark}; target BLEU {targets[name]:.2f}", targets[name] / score
            )
        else:
            yield Row(f"{corpus}: {name}", None, remark)


def each_system(clock: Clock) -> Iterator[Row]:
    corpus = ("--corpus", clock.data / "corpora/office-en-fr")
    for name in (*MEMORIES, "linked", *_LIMITS_ALONE):
        timing = clock.harness("run", *corpus, "--systems", name, *_QUIET, "--no-html", once=True)
        work = f"office-en-fr: {name} alone"
        yield within(work, timing, *_LIMITS_ALONE[name]) if name in _LIMITS_ALONE else Row(work, timing)
    sentence = clock.new_path(".txt")
    sentence.write_text("Click the button to open the selected file.\n", encoding="utf-8")
    for name in _LIMITS_ALONE:
        model = clock.new_path(".model")
        clock.harness("translate", *corpus, "--system", name, "--save", model, once=True)
        yield Row(
            f"translate --model: {name}, one line", clock.harness("translate", "--model", model, sentence)
        )


def fuzzy_matching(clock: Clock) -> Iterator[Row]:
    ours, peer = (
        clock.python(_FUZZY, clock.data / "corpora/large-en-fr", way, once=True) for way in ("index", "all")
    )
    if any(abs(one - other) > 2e-4 for one, other in zip(ours.json[1], peer.json[1], strict=True)):
        raise AssertionError("the index and the exhaustive search disagree")
    ours, peer = (type(timing)(timing.json[0], timing.megabytes, "") for timing in (ours, peer))
    yield faster("FuzzyIndex: large-en-fr, CPU time", ours, "rapidfuzz's cdist", peer, 3)


def growth(clock: Clock) -> Iterator[Row]:
    def sized(train: int, test: int) -> Any:
        sizes = ("--train-size", train, "--test-size", test)
        return clock.harness("run", "--corpus", clock.data / "corpora/office-en-fr", *sizes, once=True)

    small = sized(5_000, 200)
    yield tenfold("run: 10× the training data (5,000 to 50,000)", small, sized(50_000, 200))
    yield tenfold("run: 10× the test set (200 to 2,000)", small, sized(5_000, 2_000))


def large_corpus(clock: Clock) -> Iterator[Row]:
    timing = clock.harness(
        "run", "--corpus", clock.data / "corpora/large-en-fr", "--format", "json", once=True
    )
    yield within("large-en-fr: all systems", timing, 360, 6)
    for name, entry in timing.json["systems"].items():
        scores = entry["scores"]
        yield Row(
            f"large-en-fr: {name}",
            None,
            f"BLEU {scores['bleu']['value']:.2f}, chrF {scores['chrf']['value']:.2f}",
        )
