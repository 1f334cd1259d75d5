"""The ratings of single segments: to show them, and to filter and sort by them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import Any

from harness.errors import unknown_name
from harness.store.criteria import Span, weight_name
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import JudgementStore, Rating, RatingKey
from harness.store.run import Run
from harness.text import one_line

_OUTCOMES = {1: "better than", 0: "tied with", -1: "worse than"}


class SegmentRatings:
    """Those of unchanged outputs, without the controls. A preference is under each of its systems."""

    def __init__(self, run: Run) -> None:
        judgements = JudgementStore(run).read()
        self.criteria = judgements.study.criteria
        self.outputs = JudgedTexts(run, judgements.study.references)
        self.by_output: dict[tuple[str, int], list[tuple[RatingKey, Rating]]] = defaultdict(list)
        for key, rating in judgements.ratings.items():
            if key.control or rating.text != self.outputs.digest_of(key):
                continue
            self.by_output[key.system, key.segment].append((key, rating))
            if key.against:
                turned = key._replace(system=key.against, against=key.system)
                self.by_output[key.against, key.segment].append(
                    (turned, rating._replace(score=0.0 - rating.score))
                )

    def of(self, system: str, segment: int) -> Sequence[tuple[RatingKey, Rating]]:
        return self.by_output.get((system, segment), ())

    def merit(self, system: str, segment: int, criterion: str) -> float | None:
        """The judges' mean, turned so that more is better."""
        scores = [rating.score for key, rating in self.of(system, segment) if key.criterion == criterion]
        return self.criteria[criterion].sign * fmean(scores) if scores else None

    def with_error(self, kind: str, systems: Iterable[str]) -> set[int]:
        """The segments where one of these has such an error: `any`, `major`, `omission` or `minor/fluency`."""
        wanted = set(weight_name(kind).split("/")) - {"", "any"}
        found = [
            (system, segment, {span.severity, *span.category.lower().split("/"), "omission" * span.omission})
            for (system, segment), own in self.by_output.items()
            for _, rating in own
            for span in rating.spans
        ]
        known = {name: weight_name(name)[:-1] for *_, names in found for name in names}
        if not wanted <= {*known.values()}:
            raise unknown_name("kind of error", kind, sorted({*known, "any"} - {""}))
        chosen = set(systems)
        return {
            segment
            for system, segment, names in found
            if system in chosen and wanted <= {*map(known.get, names)}
        }

    def _marked(self, key: RatingKey, span: Span) -> str | None:
        if span.start is None:
            return None
        source = self.outputs.run.segments[key.segment].source or ""
        text = source if span.side == "source" else self.outputs.texts(key.system)[key.segment]
        return text[span.start : span.end]

    def records(self, system: str, segment: int) -> list[dict[str, Any]]:
        return [
            {
                "judge": key.judge,
                "criterion": key.criterion,
                "score": rating.score,
                "against": key.against or None,
                "spans": [span._asdict() | {"text": self._marked(key, span)} for span in rating.spans],
                "seconds": rating.seconds,
                "export": rating.export or None,
                "comment": rating.comment,
            }
            for key, rating in self.of(system, segment)
        ]

    def lines(self, system: str, segment: int) -> Iterator[str]:
        """One for each rating, such as `anna: mqm 5 (major Fluency/Register “euch”)`."""
        for key, rating in self.of(system, segment):
            verdict = (
                f"{_OUTCOMES[round(rating.score)]} {key.against}" if key.against else f"{rating.score:g}"
            )
            errors = "; ".join(self._described(key, span) for span in rating.spans)
            line = f"{key.judge}: {key.criterion} {verdict}" + f" ({errors})" * bool(errors)
            yield line + f", comment: {one_line(rating.comment)}" * bool(rating.comment)

    def _described(self, key: RatingKey, span: Span) -> str:
        text = self._marked(key, span)
        words = span.severity, span.category or "omission" * span.omission, text and f"“{text}”"
        return " ".join(filter(None, words)) + " in the source" * (span.side == "source")
