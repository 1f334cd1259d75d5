"""A score or a segment's number, however it was typed."""

import re
from collections.abc import Iterable
from functools import cache

from harness.errors import HarnessError
from harness.human.forms import MONTH
from harness.store.criteria import LEVELS, Criterion, folded_name, scale_flag, scale_text

_BLANK = re.compile(r"[-–—?]*|#?n[/.]?a|<na>|nan|null|skip|skipped|not applicable|not rated")
_WORDS_IN_SCORE = 5
_NUMBER = r"[-+]?(?:\d{1,9}(?:[.,]\d{0,20})?|[.,]\d{1,20})(?:[eE][-+]\d{2})?"
_LABEL = rf"(?!{MONTH}$|(?:and|or|to|plus|minus)\b)[^\W\d_][^\d?]*"
"""Not as in `3 and a half`, and no month: a spreadsheet turns 3/4 into `3-Apr`, and 3.5 into `03. Mai`."""
_SCORE = re.compile(
    rf"(?P<score>{_NUMBER})(?: ?(?:/|out of|of) ?(?P<top>\d{{1,9}})| ?(?P<percent>%)|[ :=–—.)(\[-]+{_LABEL})?"
)
_LABEL_FIRST = re.compile(rf"{_LABEL}?(?:[(\[]|[:=] ?| [-–] )(?P<score>{_NUMBER})[)\]]?")
_SEGMENT_NUMBER = re.compile(
    r"(?i:#|q|s|seg|segment|sent|sentence|line|item)?[ _.#-]?(?:(\d{1,3}(?:[,.\s]\d{3}){1,2})|(\d{1,9})(?:[.,]0{0,2})?)"
)


class UnreadableError(Exception):
    """One cell or row cannot be read. The message says why, and what to do."""


def _tidy(cell: str) -> str:
    return folded_name(cell.replace("½", ".5")).replace("−", "-").lstrip("'")


def parse_number(text: str) -> float | None:
    return float(text.replace(",", ".")) + 0.0 if re.fullmatch(_NUMBER, text) else None


def is_number(text: str) -> bool:
    return parse_number(text) is not None


def segment_number(cell: str) -> int | None:
    """Such as `12`, `12.0`, `seg-12` or `1,200`."""
    found = _SEGMENT_NUMBER.fullmatch(cell.strip())
    return int(re.sub(r"\D", "", found[1] or found[2])) if found else None


class ScoreParser:
    def __init__(self, flags: Iterable[str]) -> None:
        self._labels: dict[str, float] = {}
        for flag in flags:
            for pair in re.split(r"(?<=\d),(?!\d+(?:,|$))", flag):
                word, _, text = pair.rpartition("=")
                if not word.strip() or (score := parse_number(text.strip())) is None:
                    raise HarnessError(f"--label {flag}: write WORD=SCORE, as in poor=1,fair=2,good=3")
                self._labels[_tidy(word)] = score
        # A sheet has many cells, and few different ones.
        self.is_blank, self.number, self.score = (
            cache(self._is_blank),
            cache(self._number),
            cache(self._score),
        )

    def _is_blank(self, cell: str) -> bool:
        text = _tidy(cell)
        return bool(_BLANK.fullmatch(text)) and text not in self._labels

    def is_score(self, cell: str) -> bool:
        """Whether it looks like one, rather than like a sentence that starts with a number."""
        words = cell.split()
        is_labelled = len(words) > 1 and (words[1] in "-–—=:" or words[0][-1] in ":=" or words[1][0] == "(")
        return (len(words) <= _WORDS_IN_SCORE or is_labelled) and self.number(cell) is not None

    def labelled(self, cell: str) -> float | None:
        return self._labels.get(_tidy(cell)) if self._labels else None

    def is_whole(self, cell: str) -> bool:
        number = self.number(cell)
        return number is not None and number.is_integer()

    def _number(self, cell: str) -> float | None:
        """The cell's score on whatever scale; None if it has none."""
        text = _tidy(cell)
        if text in self._labels:
            return self._labels[text]
        found = _SCORE.fullmatch(text) or _LABEL_FIRST.fullmatch(text)
        return parse_number(found["score"]) if found else None

    def _score(self, cell: str, criterion: Criterion) -> float:
        text, scale = _tidy(cell), scale_text(criterion.scale)
        score = self.number(cell)
        if score is None:
            labels = [label for label, _ in LEVELS.get(criterion, ())]
            if text in labels:
                return float(labels.index(text))
            remedy = (
                "correct it" if re.search(r"\d", text) else "correct it, or map words with --label WORD=SCORE"
            )
            raise UnreadableError(f"'{cell}' is not a score; {remedy}")
        found = None if text in self._labels else _SCORE.fullmatch(text)
        top = found and (100 if found["percent"] else found["top"])
        if (top and float(top) != criterion.high) or not criterion.holds(score):
            flag = scale_flag(criterion.name)
            raise UnreadableError(f"{cell} is outside {scale}; correct it, or change the scale with {flag}")
        return score
