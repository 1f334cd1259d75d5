"""The contract suite: what every plugin must do, built in or not.

No plugin's code runs here. Each suite is given the means to reach its plugin in a worker.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from tempfile import TemporaryDirectory
from types import NoneType, UnionType
from typing import Any, Literal, Protocol, Union, cast, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from harness.errors import HarnessError, NotApplicableError, PluginError, PluginLostError, explain
from harness.plugins.interfaces import Metric, System
from harness.plugins.loading import Category
from harness.plugins.options import build_options, plain_options
from harness.plugins.setup import KIND, Setup
from harness.records import Corpus, Hypothesis, Pair, Segment, Training, Translation

type Checks = Mapping[str, Callable[[], None]]
"""By title. A check fails by raising."""

ODD_TEXTS = (
    "?!…",
    "42",
    "%s of %(name)d {0} {{x}} <b>&amp;</b>",
    "$(echo a) `b` | ^c$ [d] \\ / @ # * \"e\" 'f'",
    "Zürich naïve 日本語 עברית ไทย 🙂",
    " two  spaces,\ta tab and a\u00a0hard space ",
    "one line\nand another\u2028and a third",
    "a control \x1b character and a zero\u200bwidth space",
    "ha" * 30,
    " ".join(["open the file and"] * 15),
)
EMPTY_TEXTS = ("", "   ")
_QUOTED_CHARACTERS = 70
TOLERANCE = 1e-4
"""Relative. A neural metric's last digits move with the shape of its batch."""
TOP_SCORE = 100


class Suite:
    """Checks what a plugin declares. Subclasses also put it to work."""

    first_check: str | None = None
    """The title of `start`."""

    def __init__(self, category: Category, name: str, setup: Setup) -> None:
        self.category, self.name, self.setup = category, name, setup

    def declarations(self) -> Checks:
        return {"has a name and a summary": self._check_name, "declares its options": self._check_options}

    def start(self) -> Sequence[object]:
        """Do the plainest piece of work, on which the other checks build. Returns its result, to compare."""
        return ()

    def behaviour(self) -> Checks:
        return {}

    def _check_name(self) -> None:
        offer = self.setup.offer(self.category, self.name)
        require(
            re.fullmatch(r"\w[\w+-]*", offer.plugin.name) and offer.plugin.name != "all",
            f"{offer.plugin.name!r} cannot be typed in a list or in --set; use letters, digits, - and _",
        )
        require(offer.summary, "the class has no docstring; its first line is what 'harness list' shows")

    def _check_options(self) -> None:
        declared = self.setup.offer(self.category, self.name).plugin.Options
        hints = get_type_hints(declared)
        for field in fields(declared):
            require(field.name != KIND, f"'{KIND}' is kept for naming instances; rename the option")
            require(
                field.metadata.get("help"),
                f"{field.name} has no help; declare it as option(default, help=...)",
            )
            require(
                _can_be_typed(hints[field.name]),
                f"{field.name} has a type that users cannot set; use str, int, float, bool, Path, Literal, "
                "dict, a tuple[T, ...] or T | None",
            )
        # A worker gets the options as JSON, and so meets a default that breaks its own type or bounds.
        options = self.setup.options(self.category, self.name)
        rebuilt = build_options(declared, self.name, plain_options(options))
        for name, value in vars(options).items():
            require(
                getattr(rebuilt, name) == value,
                f"{name} is {value!r}, but reaches a worker as {getattr(rebuilt, name)!r}; mind its type",
            )


class CorpusSuite(Suite):
    first_check = "loads"

    def __init__(self, name: str, setup: Setup, load: Callable[[], Corpus]) -> None:
        super().__init__("corpus", name, setup)
        self._load = load

    def start(self) -> Sequence[object]:
        corpus = self._load()
        require(corpus.test, "it has no test pairs")
        return [*corpus.train, *corpus.dev, *corpus.test]


class OutputsSuite(Suite):
    first_check = "trains, and gives one output per input"

    def __init__(self, name: str, setup: Setup, invoke: Callable[[str], Any]) -> None:
        super().__init__("system", name, setup)
        self._invoke = invoke

    def start(self) -> Sequence[object]:
        self._invoke("check")
        read = self._invoke("read")
        lines = [*texts for texts in (read.values() if isinstance(read, Mapping) else [read])]
        require(all(isinstance(line, str | Pair) for line in lines), "read must return a list of strings")
        return lines


class ReadySystem(Protocol):
    def translate(self, sources: Sequence[str | Segment]) -> list[Translation]: ...

    def save(self, path: Path) -> None: ...


class SystemSuite(Suite):
    first_check = OutputsSuite.first_check

    def __init__(
        self,
        name: str,
        setup: Setup,
        corpus: Corpus,
        train: Callable[[Training], ReadySystem],
        load: Callable[[Path], ReadySystem],
    ) -> None:
        super().__init__("system", name, setup)
        self._training, self._train, self._load = corpus.training, train, load
        self._segments = [Segment.of(pair, index) for index, pair in enumerate(corpus.test)]

    def start(self) -> Sequence[object]:
        self._translator = self._train(self._training)
        self._expected = self._translator.translate(self._segments)
        for segment, translation in zip(self._segments, self._expected, strict=True):
            require(translation.error is None, f"it failed on {quote(segment.source)}: {translation.error}")
        # Texts come first, since a difference in one is the easiest to read.
        return [*(translation.text for translation in self._expected), *self._expected]

    def behaviour(self) -> Checks:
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
        if cast(type[System], self.setup.offer("system", self.name).plugin).needs_train:
            return
        try:
            self._train(Training(self._training.languages)).translate(self._segments[:1])
        except NotApplicableError:
            return
        except PluginLostError:
            raise
        except HarnessError as error:
            raise HarnessError(f"{error}; if it needs pairs, set needs_train = True") from None

    def _check_saved(self) -> None:
        with TemporaryDirectory() as folder:
            path = Path(folder, "system.zip")
            try:
                self._translator.save(path)
            except PluginError:
                raise
            except HarnessError:
                return
            except (TypeError, ValueError) as error:
                raise HarnessError(f"{error}; save must return NumPy arrays and what JSON can hold") from None
            loaded = self._load(path).translate(self._segments)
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


class MetricSuite(Suite):
    first_check = "gives one row of statistics per input"

    def __init__(self, name: str, setup: Setup, corpus: Corpus, invoke: Callable[..., Any]) -> None:
        """`invoke` takes the name of one of the metric's methods, and its arguments."""
        super().__init__("metric", name, setup)
        self._metric = cast(type[Metric], setup.offer("metric", name).plugin)
        self._invoke, self._pairs = invoke, corpus.test
        self._targets = [pair.target for pair in corpus.test]
        self._halves = self._hypotheses([target[: len(target) * 2 // 3] for target in self._targets])

    def start(self) -> Sequence[object]:
        self._invoke("check")
        signature = self._invoke("signature", 1)
        require(isinstance(signature, str) and signature, "signature must return some text")
        if not self._metric.reads_text:
            return [signature]
        self._expected = self._statistics(self._halves)
        return [signature, *self._expected.tolist()]

    def behaviour(self) -> Checks:
        if not self._metric.reads_text:
            return {}
        in_any_batch = {"keeps order, whatever the batch": self._check_order}
        return {
            "gives the same answers twice": self._check_twice,
            **({} if self._metric.needs_documents else in_any_batch),
            "scores many sums at once": self._check_sums,
            "scores from 0 to 100": self._check_scale,
            "prefers the right translation": self._check_direction,
            "takes empty text": lambda: self._check_texts(EMPTY_TEXTS),
            "takes odd text": lambda: self._check_texts(ODD_TEXTS),
            "takes several references": self._check_references,
        }

    def _check_twice(self) -> None:
        require(_equal(self._statistics(self._halves), self._expected), "keep no state between calls")

    def _check_order(self) -> None:
        for places in regroupings(len(self._halves)):
            found = self._statistics([self._halves[place] for place in places])
            for place, row in zip(places, found, strict=True):
                require(
                    _equal(row, self._expected[place]),
                    f"{quote(self._halves[place].text)} has the statistics {quote(row.tolist())} in one batch "
                    f"and {quote(self._expected[place].tolist())} in another; a row must depend on its own text",
                )

    def _check_sums(self) -> None:
        sums = self._expected.cumsum(axis=0)
        one_by_one = np.concatenate([self._score(row[np.newaxis]) for row in sums])
        require(_equal(self._score(sums), one_by_one), "score must treat each row of sums by itself")
        shape = np.shape(self._invoke("segment_scores", self._expected))
        require(shape == (len(sums),), f"segment_scores gave the shape {shape} for {len(sums)} segments")

    def _check_scale(self) -> None:
        scores = [self._corpus_score(self._hypotheses(self._targets)), self._corpus_score(self._halves)]
        # An error rate passes 100 when the output is longer than the reference.
        if self._metric.scale != Metric.scale:
            return  # Learnt metrics overshoot a scale of their own.
        top = TOP_SCORE * (1 + TOLERANCE) if self._metric.higher_is_better else np.inf
        for score in scores:
            require(not (score < 0 or score > top), f"it gave {score:g}; scores run from 0 to {TOP_SCORE}")
        require(
            not (self._metric.higher_is_better and 0 < scores[0] <= 1),
            f"the references themselves score {scores[0]:g}; multiply by {TOP_SCORE}, or set scale = (0, 1)",
        )

    def _check_direction(self) -> None:
        right = self._corpus_score(self._hypotheses(self._targets))
        wrong = self._corpus_score(self._hypotheses([*self._targets[1:], self._targets[0]]))
        lead = right - wrong if self._metric.higher_is_better else wrong - right
        require(
            not lead < -TOLERANCE,
            f"the references score {right:g} and other segments' score {wrong:g}; "
            f"if that is meant, set higher_is_better = {not self._metric.higher_is_better}",
        )

    def _check_texts(self, texts: Sequence[str]) -> None:
        source, target = self._pairs[0].source, self._pairs[0].target

        def score(some: Sequence[str]) -> None:
            """Each text as the output, as the reference, and as all three."""
            as_output = [Hypothesis(text, (target,), source) for text in some]
            as_reference = [
                hypothesis
                for text in some
                for hypothesis in (Hypothesis(target, (text,), source), Hypothesis(text, (text,), text))
            ]
            self._score(self._statistics([*as_output, *as_reference]))

        survives(score, texts, "give such text a score too")

    def _check_references(self) -> None:
        self._corpus_score([Hypothesis(self._targets[0], tuple(self._targets[:3]), self._pairs[0].source)])

    def _hypotheses(self, texts: Sequence[str]) -> list[Hypothesis]:
        return [
            Hypothesis(text, (pair.target,), pair.source, index=index)
            for index, (text, pair) in enumerate(zip(texts, self._pairs, strict=True))
        ]

    def _statistics(self, hypotheses: Sequence[Hypothesis]) -> NDArray[np.float64]:
        statistics = np.asarray(self._invoke("statistics", hypotheses), dtype=np.float64)
        require(
            statistics.ndim == 2 and len(statistics) == len(hypotheses),
            f"statistics gave the shape {statistics.shape} for {len(hypotheses)} hypotheses; give each a row",
        )
        require(np.isfinite(statistics).all(), "a statistic is None, NaN or infinite, which spoils every sum")
        return statistics

    def _score(self, sums: NDArray[np.float64]) -> NDArray[np.float64]:
        scores = np.asarray(self._invoke("score", sums), dtype=np.float64)
        require(
            scores.shape == (len(sums),),
            f"score gave the shape {scores.shape} for {len(sums)} rows; work on columns, as in sums[:, 0]",
        )
        require(not np.isinf(scores).any(), "the score is infinite; return NaN where there is none")
        return scores

    def _corpus_score(self, hypotheses: Sequence[Hypothesis]) -> float:
        return float(self._score(self._statistics(hypotheses).sum(axis=0, keepdims=True))[0])


def _equal(first: NDArray[np.float64], second: NDArray[np.float64]) -> bool:
    return first.shape == second.shape and np.allclose(first, second, rtol=TOLERANCE, equal_nan=True)


def require(condition: object, explanation: str) -> None:
    if not condition:
        raise HarnessError(explanation)


def quote(value: object) -> str:
    text = repr(value)
    return text if len(text) <= _QUOTED_CHARACTERS else f"{text[:_QUOTED_CHARACTERS]}…"


def regroupings(count: int) -> list[list[int]]:
    """Batches of places that show up a result that goes by position or by its neighbours."""
    return [[count - 1], [0], list(range(count))[:0:-1] or [0]]


def survives(work: Callable[[Sequence[str]], object], texts: Sequence[str], advice: str) -> None:
    """Do the work on all the texts at once. If that raises, find the text to blame."""
    try:
        work(texts)
    except PluginLostError:
        raise
    except Exception:
        for text in texts:
            try:
                work([text])
            except Exception as error:
                raise HarnessError(f"on {quote(text)}: {explain(error)}; {advice}") from None
        raise


def _can_be_typed(hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return len(arguments) == 2 and NoneType in arguments and any(map(_can_be_typed, arguments))
    if origin is tuple:
        return arguments[1:] == (...,) and _can_be_typed(arguments[0])
    return origin in (Literal, dict) or hint in (str, int, float, bool, Path, dict)
