"""The server's latency, and its memory under load."""

import re
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle
from statistics import quantiles

import httpx
import psutil

from benchmarks import calls
from benchmarks.targets import Row
from benchmarks.timing import Clock
from harness import api

CLIENTS, SECONDS = 8, 60
MOST_GROWTH = 1.02
"""The allocator's own drift."""


def hybrid(clock: Clock) -> Iterator[Row]:
    corpus, model = clock.data / "corpora/office-en-fr", clock.new_path(".model")
    clock.do(calls.command("translate", corpus=corpus, system="hybrid", save=model))
    sources = [pair.source for pair in api.load_corpus(corpus).test]
    command = [sys.executable, "-m", "harness", "serve", "--model", str(model), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(found[0] for line in process.stderr if (found := re.search(r"http://\S+", line)))
            yield from measure(url, psutil.Process(process.pid), sources)
        finally:
            process.terminate()


def measure(url: str, server: psutil.Process, sources: Sequence[str]) -> Iterator[Row]:
    def ask(client: httpx.Client, text: str) -> tuple[float, bool]:
        start = time.perf_counter()
        reply = client.post(f"{url}/translate", json={"q": text, "source": "en", "target": "fr"})
        return 1000 * (time.perf_counter() - start), reply.is_success

    def keep_asking(number: int) -> list[bool]:
        texts, results = cycle(sources[number::CLIENTS]), []
        with httpx.Client(trust_env=False, timeout=20) as client:
            while time.monotonic() < end:
                results.append(ask(client, next(texts))[1])
        return results

    def megabytes() -> float:
        return sum(one.memory_info().rss for one in [server, *server.children(recursive=True)]) / 1e6

    with httpx.Client(trust_env=False, timeout=20) as client:
        cuts = quantiles([ask(client, text)[0] for text in sources], n=100)
    for name, taken, limit in (("median", cuts[49], 30), ("99th percentile", cuts[98], 150)):
        yield Row(f"serve: a sentence, {name}", remark=f"{taken:.0f} ms; at most {limit}", gap=taken / limit)
    before, end = megabytes(), time.monotonic() + SECONDS
    with ThreadPoolExecutor(CLIENTS) as threads:
        results = [*own for own in threads.map(keep_asking, range(CLIENTS))]
    errors, after = results.count(False), megabytes()
    remark = f"{errors} errors in {len(results):,} requests; {before:.0f} MB, then {after:.0f}"
    yield Row(
        f"serve: {CLIENTS} clients, {SECONDS} s", remark=remark, gap=errors + after / before / MOST_GROWTH
    )
