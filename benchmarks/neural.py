"""`neural` and `huggingface` beside the same model in plain transformers, fine-tuned and as it is."""

import resource
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import sacrebleu

from benchmarks import calls
from benchmarks.targets import Row, within
from benchmarks.timing import COMMAND, Clock, Timing

MODEL, PREFIX = "google-t5/t5-small", "translate English to French: "


class _Result(NamedTuple):
    timing: Timing
    cpu_seconds: float
    bleu: float
    chrf: float

    def __str__(self) -> str:
        return f"BLEU {self.bleu:.2f}, chrF {self.chrf:.2f}, {self.cpu_seconds:.0f} CPU s"


def _with_cpu_seconds(work: Callable[[], Timing]) -> tuple[Timing, float]:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    return work(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def _run(clock: Clock, corpus: Path, system: str, *settings: str, **flags: object) -> _Result:
    settings = () if system == "hybrid" else (f"model={MODEL}", *settings)
    words = [word for setting in settings for word in ("--set", f"{system}.{setting}")]
    flags = {"corpus": corpus, "systems": system, "metrics": "bleu,chrf", "format": "json", **flags}
    timing, seconds = _with_cpu_seconds(lambda: clock.do(calls.command("run", *words, no_html=True, **flags)))
    scores = timing.json["systems"][system]["scores"]
    return _Result(timing, seconds, scores["bleu"]["value"], scores["chrf"]["value"])


def _peer(clock: Clock, corpus: Path, epochs: int) -> _Result:
    parts, script = clock.new_path(), Path(__file__).with_name("fine_tuning.py").read_text("utf-8")
    clock.do(calls.command("corpus", "split", corpus, parts))
    files = [parts / name for name in ("train.en", "train.fr", "test.en")]
    timing, seconds = _with_cpu_seconds(
        lambda: clock.python(script, MODEL, PREFIX, *files, epochs, once=True)
    )
    texts = timing.out.splitlines(), [(parts / "test.fr").read_text("utf-8").splitlines()]
    return _Result(timing, seconds, sacrebleu.corpus_bleu(*texts).score, sacrebleu.corpus_chrf(*texts).score)


def _row(work: str, result: _Result, target: str = "", *gaps: float) -> Row:
    remark = f"{result}; target {target}" if target else str(result)
    return Row(work, {COMMAND: result.timing}, remark, max(gaps, default=None))


def against_generate(clock: Clock) -> Iterator[Row]:
    corpus = clock.data / "corpora/small-en-fr"
    peer, own = _peer(clock, corpus, epochs=0), _run(clock, corpus, "huggingface", jobs=1)
    yield _row("small-en-fr: transformers' generate", peer)
    gaps = 3 * own.cpu_seconds / peer.cpu_seconds, (peer.bleu - 0.3) / own.bleu
    yield _row("small-en-fr: huggingface", own, "a third of the time, within 0.3 BLEU", *gaps)


def against_fine_tuning(clock: Clock) -> Iterator[Row]:
    corpus = clock.data / "corpora/small-en-fr"
    peer, quick = _peer(clock, corpus, epochs=3), _run(clock, corpus, "neural", jobs=1)
    yield _row("small-en-fr: the fine-tuned model", peer)
    gaps = 4 * quick.cpu_seconds / peer.cpu_seconds, peer.bleu / quick.bleu, peer.chrf / quick.chrf
    yield _row("small-en-fr: neural", quick, "its scores in a quarter of its time", *gaps)
    # What is left once all but the training has been paid for.
    minutes = (peer.cpu_seconds - quick.cpu_seconds) // 60
    slow = _run(clock, corpus, "neural", f"minutes={minutes}", jobs=1)
    gaps = slow.cpu_seconds / peer.cpu_seconds, (peer.bleu + 2) / slow.bleu
    yield _row(f"small-en-fr: neural, minutes={minutes:g}", slow, "2 BLEU above it in its time", *gaps)


def against_hybrid(clock: Clock) -> Iterator[Row]:
    peer, own = (_run(clock, clock.data / "corpora/office-en-fr", name) for name in ("hybrid", "neural"))
    yield _row("office-en-fr: neural", own, f"BLEU {peer.bleu + 2:.2f}", (peer.bleu + 2) / own.bleu)
    yield within("office-en-fr: neural alone", {COMMAND: own.timing}, 900)
