"""The lattice of an input: every fragment that might translate a span of it, before any weights apply."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from rapidfuzz.distance import Indel

from harness.api import Tables
from harness_plugins.language.arrays import Doubles, Floats, Ints, starts_of
from harness_plugins.language.bitext import END, UNKNOWN
from harness_plugins.language.surface.protected import is_positional
from harness_plugins.language.tokens import kind
from harness_plugins.systems.hybrid.blanks import BLANKS
from harness_plugins.systems.hybrid.features import OWN_FEATURES, Feature, weighted
from harness_plugins.systems.hybrid.fragments import (
    COLUMNS,
    FRAGMENT,
    PARTNER,
    USUAL_ORIENTATIONS,
    WORD,
    WRITTEN,
    FragmentTable,
    Role,
    SourceFacts,
    join_tables,
    score_wording,
)
from harness_plugins.systems.hybrid.frames import Framer
from harness_plugins.systems.hybrid.input_words import InputWord
from harness_plugins.systems.hybrid.memory import Memory
from harness_plugins.systems.hybrid.phrases import QUERY, extract_phrases
from harness_plugins.systems.hybrid.retrieval import Retriever, Similarity
from harness_plugins.systems.hybrid.suffix_array import locate
from harness_plugins.systems.hybrid.target_models import TargetModels, neighbour_ngrams, score_alone
from harness_plugins.systems.hybrid.word_choice import WordChoice
from harness_plugins.systems.hybrid.word_classes import CLASS
from harness_plugins.systems.hybrid.word_order import WordOrder

_SWAPPED_ARGUMENTS_COST = -100.0
"""Of putting one `%s` before an earlier one, which would swap what a program prints in their places."""


@dataclass(frozen=True)
class Lattice:
    words: Sequence[InputWord]
    source: SourceFacts
    table: FragmentTable
    alone: Floats
    """Per fragment, the features of its words when written with nothing before them."""
    models: TargetModels
    closeness: float
    """Of the closest example."""
    target_keys: Sequence[str]
    new_keys: Sequence[str]
    """Input tokens that no target has. Their ids follow those of the target's blanks."""

    def keys(self, ids: Iterable[int]) -> list[str]:
        """What these WRITTEN ids stand for."""
        known, first_new = self.target_keys, len(self.target_keys) + BLANKS
        return [known[word] if word < first_new else self.new_keys[word - first_new] for word in ids]


class LatticeBuilder:
    def __init__(self, tables: Tables, memory: Memory) -> None:
        self._memory = memory
        self._retriever = Retriever(memory)
        self._choice = WordChoice(tables, memory.source.marks)
        self._order = WordOrder(tables, memory.source.marks)
        classes = np.ascontiguousarray(tables["target_views"][:, CLASS])
        self._models = tables["word_model"], tables["class_model"], classes, self._choice.vectors
        self._is_modelled = memory.target.counts() > 0
        self._first_blank = len(memory.target_keys)
        self._filler_weights = tables["untuned_weights"][:OWN_FEATURES]

    def build(self, words: Sequence[InputWord]) -> Lattice:
        memory = self._memory
        padded = np.array([END, *(word.id for word in words), END], np.int32)
        ranges = locate(memory.source.words, memory.source.suffixes, padded[1:-1])
        similarity = self._retriever.compare(padded[1:-1], ranges)
        table = join_tables(self._phrases(words, padded, ranges, similarity), self._copies(words))
        scores = weighted(table.fragments["features"], self._filler_weights)
        table = join_tables(table, *Framer(memory, similarity, padded[1:-1], table, scores).frames())

        new_keys = list(dict.fromkeys(word.key for word in words if word.key not in memory.target_ids))
        source = self._describe(words, padded, new_keys)
        blanks = table.rows[:, WRITTEN] >= self._first_blank
        table.rows[blanks, WRITTEN] = source.copies[table.rows[blanks, PARTNER]]
        score_wording(table, source, memory.target.content, memory.target.marks)
        ngrams = neighbour_ngrams(memory, similarity, padded)
        models = TargetModels(*self._models, self._choice.contexts(padded), *ngrams)
        closeness = float(similarity.closeness[similarity.neighbours].max(initial=0))
        alone = score_alone(table, models)
        return Lattice(words, source, table, alone, models, closeness, memory.target_keys, new_keys)

    def _describe(self, words: Sequence[InputWord], padded: Ints, new_keys: list[str]) -> SourceFacts:
        ids, first_new = self._memory.target_ids, self._first_blank + BLANKS
        copies = [ids.get(word.key) or first_new + new_keys.index(word.key) for word in words]
        return SourceFacts(
            starts_of(self._memory.source.marks[padded[1:-1]]),
            np.array(copies, np.int32),
            np.array([word.is_name for word in words], np.int32),
            np.array([word.is_unknown for word in words], np.int32),
            _keep_arguments_in_order(self._order.costs(padded), words),
        )

    def _phrases(
        self, words: Sequence[InputWord], padded: Ints, ranges: Ints, similarity: Similarity
    ) -> FragmentTable:
        """For each run of words that the memory has, and for each stand-in. A lone blank is left to be copied."""
        source, ids = self._memory.source, self._memory.source_ids
        starts, lengths = np.nonzero(ranges[:, :, 1])
        queries = [
            (start, start + length, *bounds)
            for start, length, bounds in zip(
                starts.tolist(), lengths.tolist(), ranges[starts, lengths].tolist(), strict=True
            )
            if length > 1 or words[start].id < len(ids)
        ]
        changes = [0.0] * len(queries)
        for place, word in enumerate(words):
            for form in word.stand_ins:
                queries.append((place, place + 1, source.firsts[ids[form]], source.firsts[ids[form] + 1]))
                changes.append(Indel.normalized_distance(form, word.key))
        # The word with most content is never dropped, so that no translation is empty.
        weightiest = int(source.content[padded[1:-1]].argmax())
        fragments, rows = extract_phrases(self._memory, similarity, padded, np.array(queries, QUERY))
        change = np.array(changes)[fragments["query"]]
        fragments["role"][change > 0] = Role.STAND_IN
        fragments["features"][:, Feature.STAND_IN] = change > 0
        fragments["features"][:, Feature.SPELLING_CHANGE] = change
        elsewhere = (fragments["start"] > weightiest) | (fragments["end"] <= weightiest)
        return FragmentTable(fragments.compress(elsewhere | (fragments["length"] > 0)), rows)

    def _copies(self, words: Sequence[InputWord]) -> FragmentTable:
        """Each word as it stands, so that every input has a translation."""
        are_known = [word.id < len(self._memory.source_keys) for word in words]
        fragments, rows = np.zeros(len(words), FRAGMENT), np.ones((len(words), COLUMNS), np.int32)
        for place, word in enumerate(words):
            target = self._memory.target_ids.get(word.key, UNKNOWN)
            # To the target's models it is a blank, if it is one in the examples or they have never seen it.
            is_modelled = self._is_modelled[target] and (word.is_unknown or are_known[place])
            rows[place, WORD] = rows[place, WRITTEN] = (
                target if is_modelled else self._first_blank + kind(word.key)
            )
        rows[:, PARTNER] = fragments["start"] = np.arange(len(words))
        fragments["end"], fragments["length"] = fragments["start"] + 1, 1
        fragments["role"], fragments["orientations"] = Role.COPY, np.log(USUAL_ORIENTATIONS)
        fragments["features"][:, Feature.COPY] = are_known
        return FragmentTable(fragments, rows)


def _keep_arguments_in_order(costs: Doubles, words: Sequence[InputWord]) -> Doubles:
    arguments = [place for place, word in enumerate(words) if is_positional(word.key)]
    for number, place in enumerate(arguments):
        costs[place, arguments[:number]], costs[arguments[:number], place] = _SWAPPED_ARGUMENTS_COST, 0
    return costs
