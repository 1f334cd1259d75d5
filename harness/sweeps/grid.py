"""The points of a sweep: a corpus for each run, and a system for each combination of option values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from harness.corpus.part import Part
from harness.corpus.raw_corpus import RawCorpus
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import read_raw
from harness.corpus.splitting import MAX_TEST_SIZE, hold_out, partition
from harness.errors import HarnessError
from harness.plugins.consent import HeldBackError
from harness.plugins.options import build_options, plain_options
from harness.plugins.secrets import COMMAND
from harness.plugins.setup import ALL, KIND, Setup, parse_settings
from harness.records import Corpus
from harness.sweeps.request import SweepRequest

MOST_VARIANTS = 64


@dataclass(frozen=True)
class Point:
    label: str
    """The corpus and direction."""
    size: int | None
    """The training size asked for; None is all."""
    fold: int | None
    corpus: Corpus

    @property
    def name(self) -> str:
        size, fold = f"train-{self.size or ALL}", f"fold-{self.fold}" if self.fold else ""
        return "-".join(filter(None, [self.label.replace(" ", "-"), size, fold]))


def points(sweep: SweepRequest, selection: CorpusRequest, setup: Setup) -> list[Point]:
    """Every corpus is read, and so checked, before any run starts."""
    sizes = _sizes(sweep.train_sizes)
    found: list[Point] = []
    for name in dict.fromkeys(sweep.corpus) or [None]:
        material, request = read_raw(replace(selection, corpus=name), setup)
        for reverse in [request.reverse, not request.reverse][: 1 + sweep.both_directions]:
            folds = list(_folds(material, replace(request, reverse=reverse), sweep.folds))
            label = _label(folds[0], {point.label for point in found})
            # A size that takes in all of train is the same run as `all`.
            fitting = dict.fromkeys(size if size and size < len(folds[0].train) else None for size in sizes)
            for size, (number, corpus) in product(fitting, enumerate(folds, 1)):
                cut = replace(corpus, train=corpus.train[-size:]) if size else corpus
                found.append(Point(label, size, number if sweep.folds else None, cut))
    return found


def variants(vary: Sequence[str], setup: Setup) -> dict[str, dict[str, dict[str, Any]]]:
    """For each varied system, the settings of its variants by name.

    Variants run side by side in each run, so they share word alignment and are tested against each other.
    """
    found = {}
    for system, table in parse_settings(vary, "--vary").items():
        plugin, base = setup.offer("system", system).plugin, plain_options(setup.options("system", system))
        choices = [
            [(key.replace("-", "_"), value.strip()) for value in values.split(",")]
            for key, values in table.items()
        ]
        # The variants' options will pass for the user's own, so those from a file must not name what is held back.
        for key in base.keys() - {choice[0][0] for choice in choices}:
            if isinstance(base[key], str) and (reason := setup.held_back("system", base[key])):
                raise HeldBackError(reason)
        commands = [value for choice in choices for key, value in choice if key == COMMAND]
        named = {}
        for combination in product(*choices):
            # A command may hold a key, and names are everywhere in the folder, so it goes by its number.
            labels = [
                f"{key}={commands.index(value) + 1 if key == COMMAND else value}"
                for key, value in combination
            ]
            name = " ".join([system, *labels])
            options = build_options(plugin.Options, system, {**base, **dict(combination)})
            named[name] = {**plain_options(options), KIND: plugin.name}
            if len(named) > MOST_VARIANTS:
                raise HarnessError(
                    f"--vary gives over {MOST_VARIANTS} variants of {system}; vary less at a time"
                )
        found[system] = named
    return found


def _sizes(text: str | None) -> list[int | None]:
    words = [word.strip().lower() for word in (text or ALL).split(",")]
    if not all(word == ALL or (word.isdecimal() and int(word)) for word in words):
        raise HarnessError(f"--train-sizes {text}: give numbers of pairs, as in 1000,10000,all")
    return [*sorted(int(word) for word in words if word != ALL), *([None] if ALL in words else [])]


def _label(corpus: Corpus, taken: set[str]) -> str:
    direction = str(corpus.languages)
    label = corpus.name if corpus.name.endswith(direction) else f"{corpus.name} {direction}"
    return f"{label} {len(taken) + 1}" if label in taken else label


def _folds(material: RawCorpus, request: CorpusRequest, count: int | None) -> Iterator[Corpus]:
    """Like any split, folds are whole documents where there are some, and else runs of neighbours."""
    if count is None:
        yield partition(material, request)
        return
    pairs = [pair for part in material.parts.values() for pair in part.pairs]
    if len(pairs) < 2 * count:
        raise HarnessError(f"{material.name} has {len(pairs)} pairs, too few for --folds {count}")
    untested, marked = pairs, sum(part.machine_translated for part in material.parts.values())
    for remaining in range(count, 0, -1):
        held = hold_out(untested, len(untested) // remaining, largest=0)
        untested, tested = held.rest, set(map(id, held.pairs))
        train = [pair for pair in pairs if id(pair) not in tested]
        parts = {"train": Part(train, machine_translated=marked), "test": Part(held.pairs)}
        dev_size = min(len(train) // 20, MAX_TEST_SIZE // 2) if request.dev_size is None else request.dev_size
        yield partition(
            replace(material, parts=parts, blocks=held.blocks, drawn_singly=False),
            replace(request, dev_size=dev_size),
        )
