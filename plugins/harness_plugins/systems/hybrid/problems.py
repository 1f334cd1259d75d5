"""Everything about one piece of input that does not depend on the weights."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Floats, Ints, starts_of
from harness_plugins.language.bitext import END
from harness_plugins.language.surface.protected import is_positional
from harness_plugins.language.tokens import kind
from harness_plugins.systems.hybrid.blanks import BLANKS
from harness_plugins.systems.hybrid.classes import CLASS
from harness_plugins.systems.hybrid.features import OWN_FEATURES, Feature, default_weights
from harness_plugins.systems.hybrid.fragments import (
    FRAGMENT,
    PARTNER,
    SPAN,
    USUAL_TURNS,
    WORD,
    WRITTEN,
    Input,
    Offer,
    Role,
    cut,
    weigh_wording,
)
from harness_plugins.systems.hybrid.frames import Framer
from harness_plugins.systems.hybrid.likeness import Comparer, Likeness
from harness_plugins.systems.hybrid.memory import Memory
from harness_plugins.systems.hybrid.reading import Reader, Word
from harness_plugins.systems.hybrid.suffixes import locate
from harness_plugins.systems.hybrid.word_choice import WordChoice
from harness_plugins.systems.hybrid.word_order import WordOrder
from harness_plugins.systems.hybrid.writing import (
    ECHO_SLOTS,
    STEP,
    Judges,
    gather_echoes,
    weighted,
    write_alone,
)

_SWAPPED_ARGUMENTS_COST = -100.0
"""Of putting one `%s` before an earlier one, which would swap what a program prints in their places."""


@dataclass(frozen=True)
class Problem:
    words: Sequence[Word]
    given: Input
    offer: Offer
    alone: Floats
    """Per fragment, the features of its words when written with nothing before them."""
    judges: Judges
    closeness: float
    """Of the closest example."""
    new_keys: Sequence[str]
    """Input tokens that no target has. Their ids follow those of the target's blanks."""


class Poser:
    """Turns text into problems for the search."""

    def __init__(self, tables: Tables, language: str) -> None:
        self.memory = memory = Memory(tables)
        self._reader = Reader(tables, memory, language)
        self._comparer = Comparer(memory)
        self._choice = WordChoice(tables, memory.source.marks)
        self._order = WordOrder(tables, memory.source.marks)
        classes = np.ascontiguousarray(tables["target_views"][:, CLASS])
        self._models = tables["word_model"], tables["class_model"], classes, self._choice.vectors
        self._is_modelled = memory.target.counts() > 0
        self._first_blank = len(memory.target_keys)
        self._filler_weights = default_weights()[:OWN_FEATURES]

    def pose(self, text: str) -> list[Problem]:
        """One problem, or several in a row for a long text."""
        return [self._pose(words) for words in self._reader.read(text)]

    def keys(self, problem: Problem, ids: Ints) -> list[str]:
        """What these WRITTEN ids stand for."""
        known, first_new = self.memory.target_keys, self._first_blank + BLANKS
        return [
            known[word] if word < first_new else problem.new_keys[word - first_new] for word in ids.tolist()
        ]

    def _pose(self, words: Sequence[Word]) -> Problem:
        source, target = self.memory.source, self.memory.target
        padded = np.array([END, *(word.id for word in words), END], np.int32)
        ranges = locate(source.words, source.suffixes, padded[1:-1])
        likeness = self._comparer.compare(padded[1:-1], ranges)
        new_keys = list(dict.fromkeys(word.key for word in words if word.key not in self.memory.target_ids))
        given = self._describe(words, padded, new_keys)
        offer = self._cut(words, padded, ranges, likeness).joined(self._copies(words))
        scores = weighted(offer.fragments["features"], self._filler_weights)
        for frame in list(Framer(self.memory, likeness, padded[1:-1], offer, scores).frames()):
            offer = offer.joined(frame)
        blanks = offer.rows[:, WRITTEN] >= self._first_blank
        offer.rows[blanks, WRITTEN] = given.copies[offer.rows[blanks, PARTNER]]
        weigh_wording(offer, given, target.content, target.marks)
        echoes = np.zeros(ECHO_SLOTS, np.int64), np.zeros(ECHO_SLOTS, np.float32)
        gather_echoes(source, target, likeness, padded, *echoes)
        judges = Judges(*self._models, self._choice.contexts(padded), *echoes)
        alone = np.zeros(len(offer.fragments), STEP)
        write_alone(offer, judges, alone)
        closeness = float(likeness.closeness[likeness.neighbours].max(initial=0))
        return Problem(words, given, offer, alone["features"].copy(), judges, closeness, new_keys)

    def _describe(self, words: Sequence[Word], padded: Ints, new_keys: list[str]) -> Input:
        ids, first_new = self.memory.target_ids, self._first_blank + BLANKS
        copies = [ids.get(word.key) or first_new + new_keys.index(word.key) for word in words]
        return Input(
            starts_of(self.memory.source.marks[padded[1:-1]]),
            np.array(copies, np.int32),
            np.array([word.is_name for word in words], np.int32),
            np.array([word.is_unknown for word in words], np.int32),
            self._order_costs(words, padded),
        )

    def _order_costs(self, words: Sequence[Word], padded: Ints) -> Doubles:
        costs = self._order.costs(padded)
        arguments = [place for place, word in enumerate(words) if is_positional(word.key)]
        for number, place in enumerate(arguments):
            costs[place, arguments[:number]], costs[arguments[:number], place] = _SWAPPED_ARGUMENTS_COST, 0
        return costs

    def _cut(self, words: Sequence[Word], padded: Ints, ranges: Ints, likeness: Likeness) -> Offer:
        """Fragments for each run of words that the memory has, and for each stand-in. A lone blank is a copy."""
        starts, lengths = np.nonzero(ranges[:, :, 1])
        spans = [
            (start, start + length, *bounds)
            for start, length, bounds in zip(
                starts.tolist(), lengths.tolist(), ranges[starts, lengths].tolist(), strict=True
            )
            if length > 1 or words[start].id < len(self._reader.ids)
        ]
        changes = [0.0] * len(spans)
        for place, word in enumerate(words):
            for form in word.stand_ins:
                spans.append((place, place + 1, *self.memory.source.firsts[self._reader.ids[form] :][:2]))
                changes.append(Indel.normalized_distance(form, word.key))
        offer = cut(self.memory, likeness, padded, np.array(spans, SPAN))
        change = np.array(changes)[offer.fragments["span"]]
        offer.fragments["role"][change > 0] = Role.STAND_IN
        offer.fragments["features"][:, [Feature.STAND_IN, Feature.SPELLING_CHANGE]] = np.column_stack(
            [change > 0, change]
        )
        # The word with most content is never dropped, so that no translation is empty.
        fragments, weightiest = offer.fragments, self.memory.source.content[padded[1:-1]].argmax()
        elsewhere = (fragments["start"] > weightiest) | (fragments["end"] <= weightiest)
        return Offer(fragments[elsewhere | (fragments["length"] > 0)], offer.rows)

    def _copies(self, words: Sequence[Word]) -> Offer:
        """Each word as it stands, so that every input has a translation, and each cognate."""
        choices = [(place, key) for place, word in enumerate(words) for key in (word.key, *word.cognates)]
        fragments, rows = np.zeros(len(choices), FRAGMENT), np.ones((len(choices), WRITTEN + 1), np.int32)
        features = fragments["features"]
        for index, (place, key) in enumerate(choices):
            word, target = words[place], self.memory.target_ids.get(key, 0)
            is_blank = word.id >= len(self._reader.ids)
            is_modelled = self._is_modelled[target] and (word.is_unknown or not is_blank)
            rows[index, WORD] = rows[index, WRITTEN] = (
                target if is_modelled else self._first_blank + kind(key)
            )
            if key == word.key:
                features[index, Feature.COPY] = not is_blank
            else:
                features[index, Feature.COGNATE] = 1
                features[index, Feature.SPELLING_CHANGE] = Indel.normalized_distance(key, word.key)
        rows[:, PARTNER] = fragments["start"] = [place for place, _ in choices]
        fragments["end"], fragments["first"], fragments["length"] = (
            fragments["start"] + 1,
            np.arange(len(rows)),
            1,
        )
        fragments["role"] = np.where(features[:, Feature.COGNATE], Role.COGNATE, Role.COPY)
        fragments["turns"] = np.log(USUAL_TURNS)
        return Offer(fragments, rows)
