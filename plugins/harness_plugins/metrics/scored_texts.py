"""The JSON that COMET and MetricX write. Each score stands beside its texts, and is matched by them."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.api import HarnessError, Hypothesis, nfc
lazy from harness.api import read_lines

_FIELDS = {
    "COMET": ("COMET", "src", "mt", "ref"),
    "MetricX": ("prediction", "source", "hypothesis", "reference"),
}
"""By program, its names for the score, the source, the output and the reference."""
_NOISE = 0.01
"""A neural metric scores the same texts a little differently in another batch."""


@dataclass(frozen=True)
class ScoredText:
    program: str
    label: str
    """The names of its file, and of the file that was scored."""
    place: int
    score: float
    source: str
    text: str
    reference: str


def is_json(path: Path) -> bool:
    return not {".json", ".jsonl"}.isdisjoint(suffix.lower() for suffix in path.suffixes[-2:])


def read_scored_texts(path: Path) -> Iterator[ScoredText]:
    """`comet-score --to_json` writes a list for each file that it scored, and MetricX an object on each line."""
    lines = read_lines(path)
    try:
        try:
            content = json.loads("\n".join(lines))
        except ValueError:
            content = [json.loads(line) for line in lines if line.strip()]
    except ValueError, RecursionError:
        raise HarnessError(f"{path} is not whole JSON or JSON Lines; write it again") from None
    is_by_file = isinstance(content, dict) and all(isinstance(own, list) for own in content.values())
    lists = content if is_by_file else {"": content if isinstance(content, list) else [content]}
    for name, records in lists.items():
        for place, record in enumerate(records):
            if not (found := _fields(record)):
                raise HarnessError(
                    f"{path}, record {place + 1}: there is no output with a score; give what "
                    "comet-score --to_json or MetricX's predict writes"
                )
            program, score, texts = found
            yield ScoredText(program, f".{path.name}.{Path(name).name}.".casefold(), place, score, *texts)


def _fields(record: Any) -> tuple[str, float, list[str]] | None:
    for program, (score, source, text, reference) in _FIELDS.items() if isinstance(record, dict) else ():
        if type(record.get(score)) in (int, float) and abs(record[score]) < 1e9 and text in record:
            return program, record[score], [_key(record.get(name)) for name in (source, text, reference)]
    return None


def scores_by_text(scored: Sequence[ScoredText], hypotheses: Sequence[Hypothesis]) -> list[float]:
    by_text = defaultdict(list)
    for each in scored:
        by_text[each.text].append(each)
    return [_score_of(hypothesis, by_text[_key(hypothesis.text)]) for hypothesis in hypotheses]


def _score_of(hypothesis: Hypothesis, same_text: list[ScoredText]) -> float:
    source, what = _key(hypothesis.source), f"segment {hypothesis.index + 1} of {hypothesis.system}"
    found = [each for each in same_text if not source or each.source in ("", source)]
    if not found:
        raise HarnessError(
            f"no score is for the source and output of {what}, '{hypothesis.text[:60]}'; "
            "score the outputs as they are now"
        )
    preferences: list[Callable[[ScoredText], bool]] = [
        lambda each: f".{hypothesis.system.casefold()}." in each.label,
        lambda each: each.reference in map(_key, hypothesis.references),
        lambda each: each.place == hypothesis.index,
    ]
    for is_preferred in preferences:
        found = list(filter(is_preferred, found)) or found
    scores = [each.score for each in found]
    if max(scores) - min(scores) > _NOISE * max(1, *scores):
        raise HarnessError(
            f"{what} is scored both {min(scores):g} and {max(scores):g}; give the files of one model"
        )
    return scores[0]


def _key(text: object) -> str:
    return "".join(nfc(str(text or "")).split())
