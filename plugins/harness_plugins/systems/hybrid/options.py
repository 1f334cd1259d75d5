"""The translation options for an input: every fragment that might translate a span of it, before any weights."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Indel, Levenshtein

from harness.api import Tables, lean_kernel
from harness_plugins.language.arrays import Doubles, Floats, Ints, starts_of
from harness_plugins.language.bitext import END, UNKNOWN
from harness_plugins.language.surface.repair import is_positional
from harness_plugins.language.tokens import kind
from harness_plugins.systems.hybrid.features import (
    COLUMNS,
    FRAGMENT,
    IS_LINKED,
    MOST_HOLES,
    OWN_FEATURES,
    PARTNER,
    USUAL_ORIENTATIONS,
    WORD,
    WRITTEN,
    Feature,
    FragmentKind,
    FragmentTable,
    join_tables,
    weighted,
)
from harness_plugins.systems.hybrid.guides import Guide
from harness_plugins.systems.hybrid.input_words import InputWord
from harness_plugins.systems.hybrid.memory import LAST, WILDCARDS, Memory, Retriever, Similarity, locate
from harness_plugins.systems.hybrid.models import (
    TargetModels,
    WordChoice,
    WordOrder,
    agreed_ngrams,
    neighbour_ngrams,
    score_alone,
)
from harness_plugins.systems.hybrid.phrases import QUERY, counterpart, extract_phrases
from harness_plugins.systems.hybrid.word_classes import CLASS

_SWAPPED_ARGUMENTS_COST = -100.0
"""Of putting one `%s` before an earlier one, which would swap what a program prints in their places."""


@dataclass(frozen=True)
class TranslationOptions:
    words: Sequence[InputWord]
    source: SourceFacts
    table: FragmentTable
    alone: Floats
    """Per fragment, the features of its words when written with nothing before them."""
    models: TargetModels
    target_keys: Sequence[str]
    new_keys: Sequence[str]
    """Tokens of the input and the guides that no target has. Their ids follow those of the target's wildcards."""
    guides: Sequence[Guide]
    closeness: float
    """Of the nearest example."""

    def keys(self, ids: Iterable[int]) -> list[str]:
        """What these WRITTEN ids stand for."""
        known, first_new = self.target_keys, len(self.target_keys) + WILDCARDS
        return [known[word] if word < first_new else self.new_keys[word - first_new] for word in ids]


class OptionBuilder:
    def __init__(self, tables: Tables, memory: Memory) -> None:
        self._memory = memory
        self._retriever = Retriever(memory)
        self._choice = WordChoice(tables, memory.source.marks)
        self._order = WordOrder(tables, memory.source.marks)
        classes = np.ascontiguousarray(tables["target_factors"][:, CLASS])
        self._models = tables["word_model"], tables["class_model"], classes, self._choice.vectors
        self._is_modelled = (memory.target.counts() > 0).tolist()
        self._first_wildcard = len(memory.target_keys)
        self._filler_weights = tables["untuned_weights"][:OWN_FEATURES]

    def build(self, words: Sequence[InputWord], guides: Sequence[Guide] = ()) -> TranslationOptions:
        memory = self._memory
        padded = np.array([END, *(word.id for word in words), END], np.int32)
        ranges = locate(memory.source, padded[1:-1])
        similarity = self._retriever.compare(padded[1:-1], ranges)
        table = join_tables(self._phrases(words, padded, ranges, similarity), self._copies(words))
        if frames := list(Framer(memory, similarity, padded[1:-1], table, self._filler_weights).frames()):
            table = join_tables(table, *frames)

        keys = [word.key for word in words]
        written = [*keys, *(key for guide in guides for key in guide.target)]
        new_keys = list(dict.fromkeys(key for key in written if key not in memory.target_ids))
        source = self._describe(words, padded, new_keys)
        wildcards = table.rows[:, WRITTEN] >= self._first_wildcard
        table.rows[wildcards, WRITTEN] = source.copies[table.rows[wildcards, PARTNER]]
        encode, agreed = partial(self._encode, new_keys=new_keys), list[int]()
        if guides:
            table = join_tables(table, *(guide.fragments(keys, encode, n) for n, guide in enumerate(guides)))
        if engine := next((guide for guide in guides if guide.kind is FragmentKind.ENGINE), None):
            agreed = encode(engine.target)[:, 0].tolist()
        score_wording(table, source, memory.target.content, memory.target.marks)
        ngrams = neighbour_ngrams(memory, similarity, padded)
        models = TargetModels(*self._models, self._choice.contexts(padded), *ngrams, agreed_ngrams(agreed))
        alone = score_alone(table, models)
        closeness = float(similarity.closeness[similarity.neighbours].max(initial=0))
        return TranslationOptions(
            words, source, table, alone, models, memory.target_keys, new_keys, guides, closeness
        )

    def _encode(self, keys: Sequence[str], new_keys: list[str]) -> Ints:
        """Each one's id for the models, to which a word that they have never seen is a wildcard; and as written."""
        first_new, rows = self._first_wildcard + WILDCARDS, []
        for key in keys:
            known = self._memory.target_ids.get(key, UNKNOWN)
            modelled = known if self._is_modelled[known] else self._first_wildcard + kind(key)
            rows.append((modelled, known or first_new + new_keys.index(key)))
        return np.array(rows, np.int32)

    def _describe(self, words: Sequence[InputWord], padded: Ints, new_keys: list[str]) -> SourceFacts:
        return SourceFacts(
            starts_of(self._memory.source.marks[padded[1:-1]]),
            self._encode([word.key for word in words], new_keys)[:, 1].copy(),
            np.array([word.is_name for word in words], np.int32),
            np.array([word.is_unknown for word in words], np.int32),
            _keep_arguments_in_order(self._order.costs(padded), words),
        )

    def _phrases(
        self, words: Sequence[InputWord], padded: Ints, ranges: Ints, similarity: Similarity
    ) -> FragmentTable:
        """For each run of words that the memory has, and each related form. A lone wildcard is left to be copied."""
        source, ids = self._memory.source, self._memory.source_ids
        starts, lengths = np.nonzero(ranges[:, :, 1])
        runs = np.column_stack([starts, starts + lengths, ranges[starts, lengths]])
        queries = runs[(lengths > 1) | (padded[starts + 1] < len(ids))].tolist()
        changes = [0.0] * len(queries)
        for place, word in enumerate(words):
            for form in word.related_forms:
                queries.append([place, place + 1, *source.firsts[ids[form] :][:2]])
                changes.append(Indel.normalized_distance(form, word.key))
        # The word with most content is never dropped, so that no translation is empty.
        weightiest = int(source.content[padded[1:-1]].argmax())
        fragments, rows = extract_phrases(
            self._memory, similarity, padded, np.array(queries, np.int32).ravel().view(QUERY)
        )
        change = np.array(changes)[fragments["query"]]
        fragments["role"][change > 0] = FragmentKind.RELATED_FORM
        fragments["features"][:, Feature.RELATED_FORM] = change > 0
        fragments["features"][:, Feature.SPELLING_CHANGE] = change
        elsewhere = (fragments["start"] > weightiest) | (fragments["end"] <= weightiest)
        kept = elsewhere | (fragments["length"] > 0)
        # As plain bytes, which NumPy copies ten times faster than records.
        return FragmentTable(fragments.view(f"V{FRAGMENT.itemsize}")[kept].view(FRAGMENT), rows)

    def _copies(self, words: Sequence[InputWord]) -> FragmentTable:
        """Each word as it stands, so that every input has a translation."""
        are_known = [word.id < len(self._memory.source_keys) for word in words]
        fragments, rows = np.zeros(len(words), FRAGMENT), np.ones((len(words), COLUMNS), np.int32)
        targets = [self._memory.target_ids.get(word.key, UNKNOWN) for word in words]
        # To the target's models it is a wildcard, if it is one in the examples or they have never seen it.
        rows[:, WORD] = rows[:, WRITTEN] = [
            target
            if self._is_modelled[target] and (word.is_unknown or is_known)
            else self._first_wildcard + kind(word.key)
            for word, target, is_known in zip(words, targets, are_known, strict=True)
        ]
        rows[:, PARTNER] = fragments["start"] = np.arange(len(words))
        fragments["end"], fragments["length"] = fragments["start"] + 1, 1
        fragments["role"], fragments["orientations"] = FragmentKind.COPY, np.log(USUAL_ORIENTATIONS)
        fragments["features"][:, Feature.COPY] = are_known
        return FragmentTable(fragments, rows)


def _keep_arguments_in_order(costs: Doubles, words: Sequence[InputWord]) -> Doubles:
    arguments = [place for place, word in enumerate(words) if is_positional(word.key)]
    for number, place in enumerate(arguments):
        costs[place, arguments[:number]], costs[arguments[:number], place] = _SWAPPED_ARGUMENTS_COST, 0
    return costs


class SourceFacts(NamedTuple):
    """What `score_wording` needs to know of the input, by position."""

    marks_before: Ints
    """How many punctuation marks there are before it."""
    copies: Ints
    """The target id that leaves the word as it is."""
    are_names: Ints
    are_unknown: Ints
    order_costs: Doubles
    """`order_costs[i, j]` of translating i before j."""


@lean_kernel
def score_wording(table: FragmentTable, source: SourceFacts, content: Floats, marks: Ints) -> None:
    """Set the features that follow from a fragment's words alone."""
    fragments, rows = table
    marks_before, copies, are_names, are_unknown, order_costs = source
    for fragment in fragments:
        features, first, end = fragment["features"], fragment["first"], fragment["first"] + fragment["length"]
        lost_marks = marks_before[fragment["end"]] - marks_before[fragment["start"]]
        for row in range(first, end):
            word, partner = rows[row, WORD], rows[row, PARTNER]
            lost_marks -= marks[word]
            if not rows[row, IS_LINKED]:
                features[Feature.INSERTED.value] += 1
                features[Feature.INSERTED_CONTENT.value] += content[word]
                continue
            if rows[row, WRITTEN] == copies[partner] and not marks[word]:
                features[Feature.UNCHANGED.value] += 1
                features[Feature.UNCHANGED_NAME.value] += are_names[partner]
                features[Feature.UNCHANGED_UNKNOWN.value] += are_unknown[partner] > are_names[partner]
            for later in range(row + 1, end):
                features[Feature.INNER_ORDER.value] += (
                    rows[later, IS_LINKED] * order_costs[partner, rows[later, PARTNER]]
                )
        features[Feature.FRAGMENTS.value] = 1
        features[Feature.WORDS.value] = end - first
        features[Feature.EMPTY.value] = end == first
        features[Feature.MARKS_LOST.value] = max(lost_marks, 0)
        features[Feature.MARKS_ADDED.value] = max(-lost_marks, 0)


# Frames: a close match's whole translation, with fragments put in where the input differs from it.

_MATCHES = 2
_LEAST_CLOSENESS = 0.5
_FILLERS = 3
_WIDENINGS = ((0, 0), (0, 1), (1, 0), (1, 1))
"""How many matching words a hole takes in on each side, until it has both a counterpart and a filler."""


class _Hole(NamedTuple):
    """Its positions in the memory's source and target and in the input, and the fragments that might fill it."""

    origins: range
    places: range
    inputs: range
    fillers: list[int]


class Framer:
    """For one input. `table` holds its fragments, and `weights` say which fill a hole best."""

    def __init__(
        self, memory: Memory, similarity: Similarity, words: Ints, table: FragmentTable, weights: Doubles
    ) -> None:
        self._source, self._target = memory.source, memory.target
        self._similarity, self._words, self._table, self._weights = similarity, words, table, weights

    def frames(self) -> Iterator[FragmentTable]:
        for sentence in self._similarity.neighbours[:_MATCHES].tolist():
            if self._similarity.closeness[sentence] >= _LEAST_CLOSENESS and (holes := self._holes(sentence)):
                yield from self._fill(sentence, holes)

    def _holes(self, sentence: int) -> list[_Hole]:
        """One for each difference, in the source's order; none if the match cannot serve as a frame."""
        example, first = self._source.sentence(sentence), int(self._source.starts[sentence])
        same = Levenshtein.editops(example.tolist(), self._words.tolist()).as_matching_blocks()
        holes: list[_Hole] = []
        origin = start = 0
        for block in same:
            if (origin, start) != (block.a, block.b):
                free = start - (holes[-1].inputs.stop if holes else 0)
                widened = (
                    self._hole(
                        range(first + origin - left, first + block.a + right),
                        range(start - left, block.b + right),
                    )
                    for left, right in _WIDENINGS
                    if left <= free and right <= block.size
                )
                hole = next(filter(None, widened), None)
                if hole is None or len(holes) == MOST_HOLES:
                    return []
                holes.append(hole)
            origin, start = block.a + block.size, block.b + block.size
        return holes

    def _hole(self, origins: range, inputs: range) -> _Hole | None:
        low, high = counterpart(self._source.links, self._target.links, origins.start, len(origins))
        fragments = self._table.fragments
        fitting = np.flatnonzero((fragments["start"] == inputs.start) & (fragments["end"] == inputs.stop))
        if low >= high or (inputs and not len(fitting)):
            return None
        scores = weighted(fragments["features"][fitting], self._weights)
        best = fitting[np.argsort(-scores, kind="stable")[:_FILLERS]].tolist()
        return _Hole(origins, range(low, high), inputs, best or [-1])

    def _fill(self, sentence: int, holes: list[_Hole]) -> Iterator[FragmentTable]:
        source, target, (fragments, rows) = self._source, self._target, self._table
        origins = _outside(source.starts, sentence, [hole.origins for hole in holes])
        in_target_order = sorted(holes, key=lambda hole: hole.places.start)
        places = _outside(target.starts, sentence, [hole.places for hole in holes])
        inputs = np.delete(
            np.arange(len(self._words), dtype=np.int32), [at for hole in holes for at in hole.inputs]
        )
        if not len(inputs) or not len(places):
            return
        kept = np.split(
            self._rows(places, origins, inputs),
            places.searchsorted([hole.places.start for hole in in_target_order]),
        )
        features = self._features(sentence, origins, places)
        for fillers in product(*(hole.fillers for hole in in_target_order)):
            frame = np.zeros(1, FRAGMENT)
            frame["features"], frame["fillers"], parts = features, -1, [kept[0]]
            for number, (filler, rest) in enumerate(zip(fillers, kept[1:], strict=True)):
                if filler >= 0:
                    first, length = fragments["first"][filler], fragments["length"][filler]
                    parts.append(rows[first : first + length])
                    frame["features"] += fragments["features"][filler]
                    frame["fillers"][0, number] = filler
                parts.append(rest)
            frame["end"], frame["length"] = len(self._words), sum(map(len, parts))
            frame["role"], frame["example"] = FragmentKind.FRAME, sentence
            frame["orientations"] = np.log(USUAL_ORIENTATIONS)
            yield FragmentTable(frame, np.concatenate(parts))

    def _rows(self, places: Ints, origins: Ints, inputs: Ints) -> Ints:
        """The rows of the words that the frame keeps. Source position `origins[i]` is `inputs[i]` of the input."""
        words, links = self._target.words[places], self._target.links[:, LAST]
        followers = []
        for place in places.tolist():
            while links[place] < 0:
                place += 1
            followers.append(links[place])
        partners = inputs[np.minimum(origins.searchsorted(followers), len(inputs) - 1)]
        return np.column_stack([words, partners, links[places] >= 0, words]).astype(np.int32)

    def _features(self, sentence: int, origins: Ints, places: Ints) -> Doubles:
        source, features = self._source, np.zeros(OWN_FEATURES)
        dropped = source.words[origins[source.links[origins, LAST] < 0]]
        features[Feature.LEXICAL_FORWARD] = self._target.costs[places].sum()
        features[Feature.LEXICAL_BACKWARD] = source.costs[origins].sum()
        features[Feature.DROPPED] = len(dropped)
        features[Feature.DROPPED_CONTENT] = source.content[dropped].sum()
        features[Feature.SIMILARITY] = self._similarity.overlap[sentence] * len(origins)
        features[Feature.FRAME] = 1
        features[Feature.FRAME_CLOSENESS] = self._similarity.closeness[sentence] - _LEAST_CLOSENESS
        return features


def _outside(starts: Ints, sentence: int, holes: list[range]) -> Ints:
    positions = range(starts[sentence], starts[sentence + 1] - 1)
    return np.array(
        [position for position in positions if not any(position in hole for hole in holes)], np.int32
    )
