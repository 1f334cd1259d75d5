"""Small plugins, well and badly behaved, for `--plugin`."""

import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from harness.api import HarnessError, Metric, System, Translation, hookimpl, option


def log(what):
    """Counts work across processes, where a test asks for that."""
    if path := os.environ.get("WORK_LOG"):
        with Path(path).open("a", encoding="utf-8") as stream:
            stream.write(f"{what}\n")


class Upper(System):
    """Shouts."""

    name = "upper"
    batch_size = 4

    @dataclass(frozen=True)
    class Options:
        ending: str = option("", help="Goes after the text.")
        pause: float = option(0.0, help="Seconds per segment.", low=0)
        words: Path | None = option(None, help="A file whose text goes first.")

    def translate(self, segment):
        time.sleep(self.options.pause)
        log(f"{self.name} {segment.index}")
        start = self.options.words.read_text(encoding="utf-8") if self.options.words else ""
        return start + segment.source.upper() + self.options.ending


class Raises(System):
    name = "raises"

    def translate(self, segment):
        return 1 / 0


class Exits(System):
    name = "exits"

    def train(self, training):
        sys.exit(3)


class Dies(System):
    name = "dies"

    def translate(self, segment):
        os._exit(7)


class Hangs(System):
    """Leaves a child process too."""

    name = "hangs"

    def train(self, training):
        child = subprocess.Popen(
            [sys.executable, "-c", "import time; time.sleep(600)"], start_new_session=True
        )
        log(f"child {child.pid}")
        time.sleep(600)


class Chatters(System):
    name = "chatters"

    def translate(self, segment):
        print("stray print")
        os.write(1, b"stray write\n")
        return f"{segment.source}\nsecond line \ud800"


class Miscounts(System):
    name = "miscounts"

    def translate_batch(self, segments):
        return ["one"]


class Flaky(Upper):
    """Fails some segments, or is killed half way, while FAULT says so."""

    name = "flaky"

    def translate(self, segment):
        if os.environ.get("FAULT") == "segments" and segment.index % 10 == 0:
            return Translation.failed("no luck")
        if os.environ.get("FAULT") == "killed" and segment.index == 40:
            os.kill(os.getpid(), signal.SIGKILL)
        return super().translate(segment)


class Remote(Upper):
    """Only claims to send text away."""

    name = "remote"
    is_external = True
    concurrency = 3

    def destination(self):
        return "engine.invalid"

    def translate(self, segment):
        if os.environ.get("FAULT") == "quota" and segment.index is not None and segment.index >= 40:
            raise HarnessError("the quota is spent")
        return super().translate(segment)


def count_pairs(training, host):
    log("learner")
    host.note("Counted once.")
    return {"pairs": len(training.train)}


class Sharer(System):
    name = "sharer"
    needs_train = True

    def train(self, training):
        self.pairs = self.host.shared(count_pairs)["pairs"]

    def translate(self, segment):
        return f"{self.pairs} {segment.source}"


class Relay(System):
    name = "relay"

    @dataclass(frozen=True)
    class Options:
        to: str = option("upper", help="The system to ask.")

    def uses(self):
        return [self.options.to]

    def translate_batch(self, segments):
        return self.host.translate(self.options.to, segments)


class Slow(System):
    """Can be saved, and says which process translates."""

    name = "slow"
    batch_size = 2

    def save(self):
        return {}

    def translate(self, segment):
        time.sleep(0.06)
        log(f"process {os.getpid()}")
        return segment.source


class Length(Metric):
    name = "length"
    by_default = False

    def measure(self, hypothesis):
        return len(hypothesis.text)


class Crashes(Length):
    name = "crashes"

    def measure(self, hypothesis):
        os._exit(1)


@hookimpl
def harness_systems():
    return [Upper, Raises, Exits, Dies, Hangs, Chatters, Miscounts, Flaky, Remote, Sharer, Relay, Slow]


@hookimpl
def harness_metrics():
    return [Length, Crashes]
