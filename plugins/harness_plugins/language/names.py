"""Names in tags, such as `Click <b>Save As</b>`, which translators set into a sentence without inflecting them.

Where train shows that a sort of tag is used so, a placeholder stands for each such pair, in training and in
translating, and the name is a segment of its own.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count, pairwise, product
from typing import NamedTuple

from harness.api import Host, Pair, Tables, Training, find_codes, without_codes
from harness_plugins.language.markup import STOPS, VERBATIM, Stripper, learn_plain, plain_pairs, unquoted
from harness_plugins.language.tokens import normalise

_FEWEST_NAMES = 10
_LEAST_SHARE = 0.75
"""Of a sort of tag's names, how many must keep their capital in translation."""
_STEM = 5
_ORDER_WEIGHT = 0.02
_MOST_ALIKE = 20
"""Pairs with one start tag in one segment. Matching them takes the square of this."""


class TaggedSpan(NamedTuple):
    """A pair of tags with no other pair inside."""

    opening: str
    inside: str
    closing: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.opening + self.inside + self.closing)


def innermost_pairs(text: str) -> list[TaggedSpan]:
    tags = [code for code in find_codes(text) if code.role != "alone"]
    return [
        TaggedSpan(opening.text, text[opening.end : closing.start], closing.text, opening.start)
        for opening, closing in pairwise(tags)
        if (opening.role, closing.role) == ("open", "close") and text[opening.end : closing.start].strip()
    ]


def sort_of_tag(tag: str) -> str:
    """The same for all links, and for all of the numbered pairs."""
    return re.sub(r'href="[^"]*"|\d+', "", tag)


def names_in(text: str, sorts: Container[str] | None = None) -> list[TaggedSpan]:
    """A capital at the start of a sentence is no sign of a name, unless another word has one too."""
    names = []
    for span in innermost_pairs(text):
        if VERBATIM.match(span.opening) or (sorts is not None and sort_of_tag(span.opening) not in sorts):
            continue
        first, *others = span.inside.split()
        before, after = (without_codes(side).strip() for side in (text[: span.start], text[span.end :]))
        is_sentence = len(others) > 1 and others[-1].endswith(STOPS)
        is_first = before[-1:] in ("", *STOPS) and not any(word[0].isupper() for word in others)
        if first[0].isupper() and not is_sentence and not is_first and any(map(str.isalpha, before + after)):
            names.append(span)
    return names


def placeholders(text: str) -> Iterator[str]:
    """Those that the text does not have yet."""
    return (name for number in count() if (name := f"{{pair{number}}}") not in text)


def framed(text: str, spans: Sequence[TaggedSpan]) -> str:
    """With its `placeholders` for the spans, in their order."""
    for span, name in sorted(zip(spans, placeholders(text), strict=False), key=lambda each: -each[0].start):
        text = text[: span.start] + span.inside.replace(span.inside.strip(), name) + text[span.end :]
    return text


def learn_names(training: Training, host: Host) -> Tables:
    """A shared learner: the sorts of tag that hold names; each frame with its place in train; the names."""
    learnt = host.shared(learn_plain)
    stripper, candidates = Stripper(learnt["words"]), {}
    for place, _, _ in learnt["changed"]:
        pair = training.train[place]
        if names := names_in(pair.source):
            target = unquoted(pair.source, pair.target)[0]
            candidates[place] = (
                target,
                list(_alike(names, innermost_pairs(pair.source), innermost_pairs(target))),
            )
    matcher = _Matcher(group for _, groups in candidates.values() for group in groups)
    matches = {
        place: [match for group in groups for match in matcher.matches(group)]
        for place, (_, groups) in candidates.items()
    }
    sorts = _sorts_with_names(match for own in matches.values() for match in own)
    frames, found = [], list[Pair]()
    for place, own in matches.items():
        if own := [(name, other) for name, other in own if sort_of_tag(name.opening) in sorts]:
            sources, targets = zip(*own, strict=True)
            source, target = training.train[place].source, candidates[place][0]
            frame = stripper.plain(Pair(framed(source, sources), framed(target, targets)))
            frames.append((place, frame.source, frame.target))
            found += (stripper.plain(Pair(name.inside.strip(), other.inside.strip())) for name, other in own)
    return {"sorts": sorts, "frames": frames, "names": [(pair.source, pair.target) for pair in found]}


def training_pairs(training: Training, host: Host) -> list[Pair]:
    """What systems learn from: each of train's pairs without its markup and its names, and then the names."""
    pairs = plain_pairs(training, host)
    for place, source, target in host.shared(learn_names)["frames"]:
        pairs[place] = replace(pairs[place], source=source, target=target)
    return pairs + name_pairs(host)


def name_pairs(host: Host) -> list[Pair]:
    return [Pair(*sides) for sides in host.shared(learn_names)["names"]]


class _Group(NamedTuple):
    """The pairs of a segment that have one start tag."""

    names: Container[TaggedSpan]
    sources: Sequence[TaggedSpan]
    targets: Sequence[TaggedSpan]


def _alike(names: Sequence[TaggedSpan], *sides: Sequence[TaggedSpan]) -> Iterator[_Group]:
    for opening in dict.fromkeys(name.opening for name in names):
        sources, targets = ([span for span in side if span.opening == opening] for side in sides)
        if len(sources) == len(targets) <= _MOST_ALIKE:
            yield _Group(names, sources, targets)


def _stems(spans: Iterable[TaggedSpan]) -> list[str]:
    return sorted({key[:_STEM] for span in spans for key in normalise(span.inside)})


class _Matcher:
    """Which pair of a target translates which of its source, by the Dice coefficients of what they enclose."""

    def __init__(self, groups: Iterable[_Group]) -> None:
        self._sources, self._targets, self._both = Counter[str](), Counter[str](), Counter[tuple[str, str]]()
        for group in groups:
            sources, targets = _stems(group.sources), _stems(group.targets)
            self._sources.update(sources)
            self._targets.update(targets)
            self._both.update(product(sources, targets))

    def matches(self, group: _Group) -> Iterator[tuple[TaggedSpan, TaggedSpan]]:
        """Of the names only."""
        options = list(product(range(len(group.sources)), repeat=2))
        if options[1:]:
            sources, targets = ([_stems([span]) for span in side] for side in (group.sources, group.targets))
            options.sort(
                key=lambda at: (
                    _ORDER_WEIGHT * abs(at[0] - at[1]) - self._likeness(sources[at[0]], targets[at[1]])
                )
            )
        while options:
            source, target = options[0]
            options = [each for each in options if each[0] != source and each[1] != target]
            if group.sources[source] in group.names:
                yield group.sources[source], group.targets[target]

    def _likeness(self, sources: Sequence[str], targets: Sequence[str]) -> float:
        dice = [
            [
                2 * self._both[one, other] / (self._sources[one] + self._targets[other] + 1)
                for other in targets
            ]
            for one in sources
        ]
        return sum(map(max, dice)) / len(sources) + sum(map(max, zip(*dice, strict=True))) / len(targets)


def _sorts_with_names(matches: Iterable[tuple[TaggedSpan, TaggedSpan]]) -> list[str]:
    """A translation in lower case is a part of its sentence. In a script with no case, none is."""
    kept: Mapping[str, list[bool]] = defaultdict(list)
    for name, translation in matches:
        kept[sort_of_tag(name.opening)].append(not translation.inside.strip()[0].islower())
    return [
        sort
        for sort, own in kept.items()
        if len(own) >= _FEWEST_NAMES and sum(own) >= _LEAST_SHARE * len(own)
    ]
