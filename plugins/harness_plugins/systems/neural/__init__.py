"""A pretrained sequence-to-sequence model, adapted to the memory. docs/dev/systems.md has a tour of its files."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

lazy import numpy as np
lazy import torch

from harness.api import HarnessError, NotApplicableError, Pair, Tables, Training, option
from harness_plugins.adapters.pretrained import ModelOptions, require_extra
from harness_plugins.systems.base import CheckedSystem
lazy from harness_plugins.adapters.language_control import load_translator
lazy from harness_plugins.systems.decoding import Weights
lazy from harness_plugins.systems.hybrid.learning import learn
lazy from harness_plugins.systems.neural.decoder import NeuralDecoder
lazy from harness_plugins.systems.neural.network import Encoded, Network
lazy from harness_plugins.systems.neural.spelling import Spelling
lazy from harness_plugins.systems.neural.training import Trainer
lazy from harness_plugins.systems.neural.writer import Writer

_OWN, _FACTOR = "neural_", "neural_factor "
"""What the names of its tables start with. The rest are `hybrid`'s."""
_MOST_UNWRITABLE = 0.02
_MOST_PAIRS = 100_000
"""Of a larger memory, training takes an even sample. All of it serves as examples."""


class Neural(CheckedSystem):
    """A pretrained model, trained on the memory and guided by similar examples and by hybrid's candidates."""

    name = "neural"
    family = "modern"
    tunes = True
    # As with `huggingface`, a download or a large model may rightly take hours.
    keeps_time = True
    batch_size = 160
    decoder: NeuralDecoder

    @dataclass(frozen=True)
    class Options(ModelOptions):
        minutes: float | None = option(
            None,
            low=0,
            help="Train for up to this long, or until dev stops improving. Default: briefly.",
        )

    options: Options

    def check(self) -> None:
        require_extra(self.name)

    def downloads(self) -> bool:
        """Even from a folder it takes minutes, so it runs only when named."""
        return True

    def train(self, training: Training) -> None:
        writer, network = self._writer, self._writer.network
        targets = [pair.target for pair in training.train[:: 1 + len(training.train) // _MOST_PAIRS]]
        if (share := writer.spelling.unwritable_share(targets)) > _MOST_UNWRITABLE:
            raise NotApplicableError(
                f"{self.options.model} cannot write {share:.0%} of the letters of the memory's translations; "
                f"choose a model for {training.languages}"
            )
        writer.spelling.learn_folds(targets)
        decoder = self._use(learn(training, self.host))
        decoder.tune(training.dev)
        pairs = self._encoded(decoder.memory[:: 1 + len(decoder.memory) // _MOST_PAIRS])
        self._factors: Tables = {}
        self._epochs = 0.0
        if pairs and self.options.minutes != 0:
            dev = self._encoded(decoder.tuning_pairs(training.dev))
            trainer = Trainer(network, pairs, dev, self.host, self.options.minutes)
            self._factors, self._epochs = trainer.train(), trainer.epochs
            network.merge(self._factors)
        tokens = np.fromiter(chain.from_iterable(pair.target for pair in pairs), int)
        writer.counts = np.bincount(tokens, minlength=network.vocabulary)
        decoder.tune_writer(training.dev)

    def retrain(self, training: Training) -> None:
        """The pairs that were dev become examples. They are too few to be worth training the model again."""
        tuned = {name: self.decoder.tables[name] for name in ("weights", "confidence")}
        self._use({**learn(training, self.host), **tuned})

    def facts(self) -> dict[str, float]:
        return {"examples": len(self.decoder.memory), "epochs": round(self._epochs, 2)}

    def save(self) -> Tables:
        writer = self._writer
        own = {
            "weights": dict(writer.weights),
            "counts": writer.counts,
            "folds": writer.spelling.folds,
            "epochs": self._epochs,
            "fingerprint": writer.network.fingerprint,
        }
        factors = {_FACTOR + name: array for name, array in self._factors.items()}
        return {**self.decoder.tables, **{_OWN + name: table for name, table in own.items()}, **factors}

    def load(self, tables: Tables) -> None:
        writer = self._writer
        saved, found = tables[f"{_OWN}fingerprint"], writer.network.fingerprint
        if len(saved) != len(found) or not np.allclose(saved, found, rtol=1e-5):
            raise HarnessError(
                f"{self.options.model} is not the checkpoint that this system was trained from; "
                "put that one back, or train and save the system again"
            )
        self._factors = {
            name.removeprefix(_FACTOR): tables[name] for name in tables if name.startswith(_FACTOR)
        }
        if self._factors:
            writer.network.merge(self._factors)
        writer.weights, writer.counts = Weights(tables[f"{_OWN}weights"]), tables[f"{_OWN}counts"]
        writer.spelling.folds, self._epochs = tables[f"{_OWN}folds"], tables[f"{_OWN}epochs"]
        self._use({name: table for name, table in tables.items() if not name.startswith(_OWN)})

    @cached_property
    def _writer(self) -> Writer:
        # The work is shared out in fixed parts instead, so that no result depends on the number of threads.
        torch.set_num_threads(1)
        model, tokenizer, control = load_translator(self.options, self.host, self.host.device, torch.float32)
        if control.target_code and hasattr(tokenizer, "tgt_lang"):
            tokenizer.tgt_lang = control.target_code
        positions = getattr(model.config, "max_position_embeddings", tokenizer.model_max_length)
        longest = min(tokenizer.model_max_length, positions) - len(control.start)
        return Writer(
            Network(model, control.start), Spelling(tokenizer, control.prefix, {}), self.host, longest
        )

    def _use(self, tables: Tables) -> NeuralDecoder:
        self.decoder = NeuralDecoder(tables, self.host.languages.source, self._writer)
        self._writer.remember(self.decoder.memory)
        return self.decoder

    def _encoded(self, pairs: Sequence[Pair]) -> list[Encoded]:
        return list(filter(None, map(self._writer.encoded, pairs)))
