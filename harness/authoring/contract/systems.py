"""The contract of a translation system."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory

from harness import defaults
from harness.authoring.contract.probes import EMPTY_TEXTS, ODD_TEXTS, quote, regroupings, survives
from harness.authoring.contract.suite import Checks, Suite, require
from harness.errors import HarnessError, NotApplicableError, explain
from harness.hosting.translator import Translator
from harness.plugins.setup import Setup
from harness.plugins.system import Outputs
from harness.records import Corpus, Pair, Segment, Training, Translation


class SystemSuite(Suite):
    def __init__(self, name: str, setup: Setup, corpus: Corpus, plugins: Sequence[Path]) -> None:
        super().__init__("system", name, setup)
        self._training, self._plugins = corpus.training, plugins
        self._segments = [Segment.of(pair, index) for index, pair in enumerate(corpus.test)]

    def start(self) -> Sequence[object]:
        self._translator = Translator(self.name, self.setup, self._training, defaults.SEED)
        if isinstance(self._translator.system, Outputs):
            read = self._translator.system.read()
            lines = [
                line for texts in (read.values() if isinstance(read, Mapping) else [read]) for line in texts
            ]
            require(all(isinstance(line, str | Pair) for line in lines), "read must return a list of strings")
            return lines
        self._expected = self._translator.translate(self._segments)
        for segment, translation in zip(self._segments, self._expected, strict=True):
            require(translation.error is None, f"it failed on {quote(segment.source)}: {translation.error}")
        # Texts come first, since a difference in one is the easiest to read.
        return [*(translation.text for translation in self._expected), *self._expected]

    def behaviour(self) -> Checks:
        if isinstance(self._translator.system, Outputs):
            return {}
        return {
            "gives the same answers twice": self._check_twice,
            "keeps order, whatever the batch": self._check_order,
            "takes empty text": lambda: self._check_texts(EMPTY_TEXTS),
            "takes odd text": lambda: self._check_texts(ODD_TEXTS),
            "ranks its own text first": self._check_alternatives,
            "does without training pairs, or says it needs them": self._check_untrained,
            "is the same after save and load, if it has them": self._check_saved,
        }

    def _check_twice(self) -> None:
        again = self._translator.translate(self._segments)
        self._compare(again, "the second time", "keep no state between calls, and draw chance from the text")

    def _check_order(self) -> None:
        for places in regroupings(len(self._segments)):
            found = self._translator.translate([self._segments[place] for place in places])
            self._compare(
                found, "in another batch", "keep the order, and let no segment sway another", places
            )

    def _check_texts(self, texts: Sequence[str]) -> None:
        survives(self._translator.translate, texts, "return some text, or Translation.failed(reason)")
        *_, last = self._translator.translate([*texts[:2], self._segments[0]])
        self._compare([last], "after such text", "keep one result per segment, in order", [0])

    def _check_alternatives(self) -> None:
        for translation in self._expected:
            ranked = translation.alternatives
            require(
                not ranked or ranked[0].text == translation.text,
                f"the alternatives to {quote(translation.text)} must start with that text",
            )

    def _check_untrained(self) -> None:
        try:
            untrained = Translator(self.name, self.setup, Training(self._training.languages), defaults.SEED)
            untrained.translate(self._segments[:1])
        except NotApplicableError:
            return
        except Exception as error:
            raise HarnessError(f"{explain(error)}; if it needs pairs, set needs_train = True") from None

    def _check_saved(self) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "system.zip")
            try:
                self._translator.save(path)
            except HarnessError:
                return
            except (TypeError, ValueError) as error:
                raise HarnessError(f"{error}; save must return NumPy arrays and what JSON can hold") from None
            loaded = Translator.load(path, self._plugins).translate(self._segments)
        self._compare(loaded, "after load", "load must restore all that train sets")

    def _compare(
        self, found: Sequence[Translation], when: str, advice: str, places: Sequence[int] = ()
    ) -> None:
        for place, after in zip(places or range(len(self._segments)), found, strict=True):
            segment, before = self._segments[place], self._expected[place]
            for field in fields(Translation):
                old, new = getattr(before, field.name), getattr(after, field.name)
                require(
                    old == new,
                    f"for {quote(segment.source)} the {field.name} was {quote(old)}, "
                    f"but {quote(new)} {when}; {advice}",
                )
