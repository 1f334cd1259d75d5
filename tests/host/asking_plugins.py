"""Plugins that ask things of the host, for `--plugin`."""

import os
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from harness.api import Metric, Outputs, Segment, System, hookimpl, option


def log(what):
    with Path(os.environ["WORK_LOG"]).open("a", encoding="utf-8") as stream:
        stream.write(f"{what}\n")


class Editor(System):
    """Does paid work both before and after it asks, for one segment at a time."""

    name = "editor"

    def uses(self):
        return ["copy"]

    def translate(self, segment):
        log("before")
        [draft] = self.host.translate("copy", [segment])
        log("after")
        return draft.text.upper()


class Shuffler(Editor):
    """Never asks the same thing twice."""

    name = "shuffler"

    def train(self, training):
        self.random = random.Random(self.host.seed)

    def translate_batch(self, segments):
        asked = [Segment(f"{segment.source} {self.random.random()}") for segment in segments]
        return self.host.translate("copy", asked)


class Threaded(Editor):
    """Asks from threads of its own."""

    name = "threaded"

    def translate_batch(self, segments):
        with ThreadPoolExecutor(4) as threads:
            return list(threads.map(self.translate, segments))


class Talker(System):
    """Prints wherever it can."""

    name = "talker"

    def check(self):
        print("talking in check")

    def train(self, training):
        print("talking in train")

    def translate(self, segment):
        os.write(1, b"talking in translate\n")
        return segment.source


class TalkingOutputs(Outputs):
    name = "talking-outputs"

    def read(self):
        print("talking in read")
        return [f"line {number}" for number in range(80)]


class Fragile(System):
    """Dies on one word and hangs on another, and otherwise says which process it is in."""

    name = "fragile"

    def train(self, training):
        log("trained")

    def translate(self, segment):
        if segment.source == "die":
            os._exit(7)
        if segment.source == "hang":
            time.sleep(600)
        return str(os.getpid())


class Epochs(System):
    """Trains in steps that it reports and keeps. While FAULT says so, it is killed after the third."""

    name = "epochs"

    @dataclass(frozen=True)
    class Options:
        steps: int = option(5, help="How many.")
        pause: float = option(0.0, help="Seconds for each.")
        teacher: str = option("copy", help="A system that it uses.")

    def uses(self):
        return [self.options.teacher]

    def train(self, training):
        state = self.host.last_checkpoint() or {"step": 0, "weights": np.zeros(2)}
        self.weights = state["weights"]
        for step in range(state["step"] + 1, self.options.steps + 1):
            time.sleep(self.options.pause)
            log(f"step {step}")
            self.weights = self.weights + step
            self.host.checkpoint({"step": step, "weights": self.weights})
            self.host.progress(step, self.options.steps)
            if step == 3 and os.environ.get("FAULT"):
                os.kill(os.getpid(), signal.SIGKILL)

    def translate(self, segment):
        if segment.source == "die":
            os._exit(7)
        return f"{self.weights.sum():g}"

    def save(self):
        return {"weights": self.weights}

    def load(self, tables):
        self.weights = tables["weights"]


class Patient(System):
    """Takes long in all, but is never silent for long."""

    name = "patient"

    def train(self, training):
        steps = 12
        for step in range(1, steps + 1):
            time.sleep(self.host.timeout / 10)
            self.host.progress(step, steps)

    def translate(self, segment):
        return segment.source


class Waiter(System):
    """Is silent for as long as `patient` trains."""

    name = "waiter"

    def uses(self):
        return ["patient"]

    def translate_batch(self, segments):
        return self.host.translate("patient", segments)


class Device(System):
    name = "device"

    def translate(self, segment):
        return self.host.device


class Paid(Metric):
    name = "paid"

    def check(self):
        print("talking in a metric's check")

    def measure(self, hypothesis):
        log("measured")
        return 50

    def score(self, sums):
        print("talking in score")
        return super().score(sums)


class Crashing(Metric):
    name = "crashing"

    def measure(self, hypothesis):
        log("crashed")
        os._exit(1)


@hookimpl
def harness_systems():
    return [Editor, Shuffler, Threaded, Talker, TalkingOutputs, Fragile, Epochs, Patient, Waiter, Device]


@hookimpl
def harness_metrics():
    return [Paid, Crashing]
