"""What a heading such as `adequacy_rater1`, or the name of a sheet or file, says about the scores under it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from difflib import get_close_matches

from harness.human.criteria import SCALE, STANDARD, Scale, folded_name, read_scale
from harness.human.importing.words import vocabulary
from harness.human.importing.words.system_names import SystemNames
from harness.human.importing.words.vocabulary import Word, squashed, words_of
from harness.text import nfc

_MOST_WORDS = 16
_MISSPELT = 0.88
"""How alike a word must be to a criterion's name to be taken for it."""
_STATED_SCALE = re.compile(rf"(?<![\w.-])(?=-\d|[01]\D){SCALE.pattern}(?![\w.-])")
_QUESTION_NUMBER = re.compile(r"^[A-Za-z]?\d+[.)]\s")
_REMARK = re.compile(r"\([^()]*\)|\[[^\[\]]*\]|(?:[:\n]| [-–—] )[^\n(\[]*")
_WORDS_IN_GUIDANCE = 4


@dataclass(frozen=True)
class Heading:
    text: str
    system: str | None = None
    criterion: str | None = None
    judge: str | None = None
    scale: Scale | None = None
    rest: str = ""
    """The words that are none of those."""
    says_score: bool = False
    is_aside: bool = False
    """It heads comments, times or averages, and not ratings."""

    @property
    def is_telling(self) -> bool:
        return bool(self.system or self.criterion or self.judge or self.scale or self.says_score)


def stated_scales(text: str) -> list[Scale]:
    """Ranges that start at 1 or below, so that `2023-2024` and `rows 51-100` are none."""
    return [scale for scale in map(read_scale, _STATED_SCALE.finditer(text)) if scale[0] < scale[1]]


class HeadingParser:
    def __init__(self, systems: SystemNames, criteria: Iterable[str]) -> None:
        self.systems = systems
        self._declared = {squashed(name): name for name in [*STANDARD, *criteria]}

    def criterion(self, text: str) -> str | None:
        key = squashed(text)
        if key in self._declared or key in vocabulary.CRITERIA:
            return self._declared.get(key) or " ".join(word.key for word in words_of(text))
        is_one_word = len(words_of(text)) == 1
        return next(iter(get_close_matches(key, STANDARD, 1, _MISSPELT)), None) if is_one_word else None

    def parse(self, text: str, *, with_systems: bool = True) -> Heading:
        scales = stated_scales(text)
        bare = self._without_guidance(_QUESTION_NUMBER.sub("", _STATED_SCALE.sub(" ", nfc(text))))
        words = _Words(bare)
        judges = [] if with_systems and self.systems.exactly(bare.strip()) else words.take_numbered_judge()
        systems = words.take(self.systems.exactly) if with_systems else []
        criteria = words.take(self.criterion)
        says_score = bool(words.take_any(vocabulary.SCORES))
        is_aside = bool(words.take_any(vocabulary.ASIDES) or (criteria and words.take_any(vocabulary.FAULTS)))
        words.take_any(vocabulary.FILLERS)
        if words.take_any(vocabulary.ROLES["judge"]) and words.rest:
            judges.append(words.rest)
            words.left.clear()
        return Heading(
            text,
            system=systems[0] if len(set(systems)) == 1 else None,
            criterion=folded_name(" ".join(dict.fromkeys(criteria))) or None,
            judge=judges[0] if judges else None,
            scale=scales[0] if len(scales) == 1 else None,
            rest=words.rest,
            says_score=says_score,
            is_aside=is_aside,
        )

    def _without_guidance(self, text: str) -> str:
        """`Accuracy (does it match the reference?)` names no system, and is no column of matches."""
        remark = _REMARK.search(text)
        lead = _Words(text[: remark.start()] if remark else "")
        if not (lead.take(self.criterion) or lead.take_any(vocabulary.SCORES)):
            return text
        return _REMARK.sub(lambda found: " " if _is_guidance(found[0]) else found[0], text)


def _is_guidance(remark: str) -> bool:
    keys = [word.key for word in words_of(remark)]
    is_long = len(re.findall(r"\w\S*", remark)) >= _WORDS_IN_GUIDANCE or re.search(r"\?|\d ?=", remark)
    is_telling = (vocabulary.REMARKS | vocabulary.ROLES["judge"]).intersection(keys)
    return bool(is_long) and not is_telling and vocabulary.SUMMARIES.isdisjoint(keys[:1])


class _Words:
    """The words of a heading, which are taken out as they are recognised."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.left = dict(enumerate(words_of(text)[:_MOST_WORDS]))

    def _span(self, first: Word, last: Word) -> str:
        return self.text[first.start : last.end]

    @property
    def rest(self) -> str:
        """As written, with one space wherever words were taken out."""
        return "".join(
            self.text[self.left[place - 1].end : word.end]
            if place - 1 in self.left
            else f" {self._span(word, word)}"
            for place, word in self.left.items()
        ).strip()

    def take(self, recognise: Callable[[str], str | None]) -> list[str]:
        """What `recognise` makes of runs of words, the longest first, in the heading's order."""
        found = {}
        for length in range(len(self.left), 0, -1):
            for start in list(self.left):
                places = range(start, start + length)
                if all(place in self.left for place in places) and (
                    name := recognise(self._span(self.left[start], self.left[places[-1]]))
                ):
                    found[start] = name
                    for place in places:
                        del self.left[place]
        return [found[start] for start in sorted(found)]

    def take_any(self, keys: frozenset[str]) -> list[Word]:
        return [self.left.pop(place) for place, word in list(self.left.items()) if word.key in keys]

    def take_numbered_judge(self) -> list[str]:
        """Such as `rater1`, `Judge B` or `R2`."""
        for place, word in self.left.items():
            label = self.left.get(place + 1)
            if label is None:
                continue
            is_number = label.key.isdecimal()
            is_spelt_out = word.key in vocabulary.ROLES["judge"] and (is_number or len(label.key) == 1)
            is_initial = word.key in vocabulary.JUDGE_INITIALS and is_number and word.end == label.start
            if is_spelt_out or is_initial:
                return [self._span(self.left.pop(place), self.left.pop(place + 1))]
        return []
