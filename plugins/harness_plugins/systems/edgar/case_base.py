"""The case base: cases and templates counted, scored and pruned, and indexed by form and by lexeme."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    Longs,
    best_within,
    in_threads,
    ranges,
    running_total,
    starts_of,
)
from harness_plugins.language.hashing import Digests
from harness_plugins.systems.decoding import Features
from harness_plugins.systems.edgar.templates import (
    END,
    FIRST_END,
    FIRST_START,
    LONG_FILLER,
    LONGEST_CASE,
    SECOND_END,
    SECOND_START,
    START,
    Examples,
    Hasher,
    Occurrences,
    count_variables,
    find_templates,
    generalise_examples,
    is_plain,
    is_stray,
    is_swapped,
    over_words,
    template_layouts,
    variable_labels,
)


class CaseBase:
    """Each entry is a layout over the examples' source and one over their target, with a score."""

    def __init__(self, tables: Tables) -> None:
        self.forms: Digests = tables["base_forms"]
        self.scores: Doubles = tables["base_scores"]
        self.counts: Doubles = tables["base_counts"]
        self._forms_index, self._lexemes_index = _Index(self.forms), _Index(tables["base_lexemes"])
        self._by_lexeme = tables["base_by_lexeme"]
        self._starts, self._offsets = tables["base_starts"], tables["base_offsets"]
        self._features = {
            name.removeprefix("base_feature_"): tables[name]
            for name in tables
            if name.startswith("base_feature_")
        }

    def with_forms(self, hashes: Digests) -> tuple[Ints, Ints]:
        """Which of the hashes match, and the entry that each matches; a hash may match several."""
        return self._forms_index.find(hashes)

    def with_lexemes(self, hashes: Digests) -> tuple[Ints, Ints]:
        patterns, rows = self._lexemes_index.find(hashes)
        return patterns, self._by_lexeme[rows]

    def bounds(self, entries: Ints | slice) -> Ints:
        """Shape (2, 6, entries): the source layouts, then the target ones."""
        bounds: Ints = self._starts[:, None, entries] + self._offsets[:, :, entries]
        return bounds

    def features(self, entry: int) -> Features:
        """What the entry's score was summed from. The base must have been compiled with `keep_features`."""
        return {name: values.item(entry) for name, values in self._features.items()}

    def sizes(self) -> dict[str, int]:
        source, target = self._offsets
        templates = int(np.count_nonzero(count_variables(source)))
        swaps = int(is_swapped(target).sum())
        return {"cases": len(self.scores) - templates, "templates": templates, "swapping_templates": swaps}


class _Index:
    """Sorted hashes, found by their leading bits: a binary search would wait for memory at every step."""

    def __init__(self, ordered: Digests) -> None:
        bits = max(1, len(ordered).bit_length())
        self._ordered, self._shift = ordered, np.uint64(64 - bits)
        self._starts = starts_of(np.bincount((ordered >> self._shift).view(np.int64), minlength=1 << bits))

    def find(self, hashes: Digests) -> tuple[Ints, Ints]:
        """Which of the hashes are here, and at which rows; a hash may be at several."""
        buckets = (hashes >> self._shift).view(np.int64)
        rows, wanted = ranges(self._starts[buckets], self._starts[buckets + 1])
        found = self._ordered[rows] == hashes[wanted]
        return wanted[found], rows[found]


# Compiling the examples into a case base: counting, scoring and pruning cases and templates.

_MOST_BY_LEXEME = 4
"""Of the entries for one pattern of lexemes."""
_MOST_TOKENS_FOR_RARE_TEMPLATES = 200_000
"""In a larger train, a template must occur twice: the others take most of the room and add little."""
_MOST_TOKENS_FOR_RARE_CASES = 1_000_000
_SHORT_CASE = 3
"""In a train larger still, so must any case of more tokens than this."""
_MOST_TOKENS_FOR_TWO_THREADS = 2_000_000
"""A thread holds all the occurrences of one batch: a third, or a second past this, costs more than it saves."""
_TARGET_BITS = np.uint64(22)
_UNUSABLE = -1000.0
"""The score of a token that no entry may hold."""

Entries = dict[str, np.ndarray]
"""Arrays whose last axis has an entry per case or template."""


class Compiler:
    """Counts the examples and their aligned parts, and keeps the commonest translation of each pattern."""

    most_cases = most_templates = 1

    def __init__(self, examples: Examples) -> None:
        source, target = examples.source, examples.target
        self._examples, self._tokens = examples, examples.is_inside[1].sum()
        self._pairs = source.pairs
        self._roles = source.analysis.roles
        self._forms, self._lexemes = Hasher(source.analysis.forms), Hasher(source.analysis.lexemes)
        self._targets = Hasher(target.analysis.forms)
        of_source, of_target = self._word_scores()
        self._source_scores = running_total(of_source + _UNUSABLE * is_stray(source, target))
        self._target_scores = running_total(of_target + _UNUSABLE * is_stray(target, source))

    def compile(self, threads: int) -> Tables:
        """The tables of a `CaseBase`."""
        is_large = len(self._pairs) > _MOST_TOKENS_FOR_TWO_THREADS
        parts = in_threads(self._batches(), 1 if is_large else min(threads, 2))
        columns = {
            name: np.concatenate([part.pop(name) for part in parts], axis=-1) for name in list(parts[0])
        }
        columns |= self._rescore(columns, columns.pop("target_hashes"))
        order = np.argsort(columns["forms"], kind="stable")
        for name in columns:
            columns[name] = columns[name][..., order]
        # Among the forms of one lexeme pattern, the commoner are the safer guide.
        by_lexeme = best_within(
            columns["lexemes"], columns["scores"] + np.log(columns["counts"]), _MOST_BY_LEXEME
        )
        columns |= {"lexemes": columns["lexemes"][by_lexeme], "by_lexeme": by_lexeme.astype(np.int32)}
        return {f"base_{name}": column for name, column in columns.items()}

    def _batches(self) -> list[Callable[[], Entries]]:
        """Each is counted on its own, which bounds the memory that this takes."""
        return [
            *(partial(self._cases, length) for length in range(1, LONGEST_CASE + 1)),
            *(partial(self._templates, group) for group in template_layouts()),
            *self._batches_of_examples(),
        ]

    def _batches_of_examples(self) -> list[Callable[[], Entries]]:
        whole = self._examples.whole
        long = whole.take(np.flatnonzero(whole.source[END] - whole.source[START] > LONGEST_CASE))
        return [
            partial(self._count, long, self.most_cases, True),
            *(partial(self._generalised, length) for length in range(1, LONG_FILLER + 1)),
        ]

    def _generalised(self, length: int) -> Entries:
        return self._count(generalise_examples(self._examples, length), self.most_templates, True)

    def _find_cases(self, length: int) -> Occurrences:
        """A short example is counted with the parts of longer ones, which can outvote it."""
        examples, whole = self._examples, self._examples.whole
        places = np.flatnonzero(examples.is_tight[length])
        targets = examples.target_starts[length, places], examples.target_ends[length, places]
        own = whole.take(np.flatnonzero(whole.source[END] - whole.source[START] == length))
        return Occurrences.join([own, Occurrences.of_spans(places, places + length, *targets)])

    def _word_scores(self) -> Iterable[Doubles]:
        """What each token of the source, and of the target, adds to the score of an entry that holds it."""
        return np.zeros(1), np.zeros(1)

    def _score(self, entries: Occurrences, probabilities: Doubles, frequency: Longs) -> Entries:
        """The logarithm of the relative frequency, as if one more example had gone otherwise."""
        return {"scores": np.log(probabilities * frequency / (frequency + probabilities))}

    def _rescore(self, columns: Entries, targets: Digests) -> Entries:
        """The columns that change once all batches are in. `targets` identifies each entry's translation."""
        return {}

    def _cases(self, length: int) -> Entries:
        may_be_rare = length <= _SHORT_CASE or self._tokens <= _MOST_TOKENS_FOR_RARE_CASES
        return self._count(self._find_cases(length), self.most_cases, may_be_rare)

    def _templates(self, layouts: Ints) -> Entries:
        found = find_templates(self._examples, layouts)
        is_small = self._tokens <= _MOST_TOKENS_FOR_RARE_TEMPLATES
        return self._count(found, self.most_templates, is_small & ~is_plain(found.source, found.target))

    def _count(self, found: Occurrences, most: int, may_be_rare: Flags | bool) -> Entries:
        """Count equal occurrences, score them, and keep the best few for each source pattern.

        One that only a single example has is dropped, unless it `may_be_rare`.
        """
        labels = variable_labels(self._roles, found.source)
        forms, targets = self._forms.hash(found.source, labels), self._target_hashes(found.target)
        # One sort brings equal patterns together, and within them equal translations.
        keys = forms >> _TARGET_BITS << _TARGET_BITS | targets >> (np.uint64(64) - _TARGET_BITS)
        order = np.argsort(keys)
        keys = keys[order]
        starts = np.flatnonzero(np.append(True, keys[1:] != keys[:-1])[: len(keys)])
        rows, latest = np.minimum.reduceat(order, starts), np.maximum.reduceat(order, starts)
        shares = np.add.reduceat(found.shares[order], starts)
        patterns = np.cumsum(np.diff(keys[starts] >> _TARGET_BITS, prepend=np.uint64(0)) > 0)
        totals = np.bincount(patterns, shares)[patterns]
        # One example can give the same template several times, with fillers of different lengths.
        is_repeated = self._pairs[found.source[START, rows]] != self._pairs[found.source[START, latest]]
        frequency = np.where(is_repeated, np.diff(starts, append=len(keys)), 1)
        common = np.flatnonzero((frequency > 1) | np.broadcast_to(may_be_rare, len(keys))[rows])
        rows = rows[common]
        entries = found.take(rows)
        scored = self._score(entries, shares[common] / totals[common], frequency[common])
        words = over_words(self._source_scores, entries.source) + over_words(
            self._target_scores, entries.target
        )
        scores = scored.pop("scores") + words
        best = best_within(forms[rows], scores, most)
        best = best[scores[best] > _UNUSABLE / 2]
        rows = rows[best]
        kept = found.take(rows)
        sides = kept.source, kept.target
        return {
            **{name: values[best] for name, values in scored.items()},
            "forms": forms[rows],
            "lexemes": self._lexemes.hash(kept.source, labels[:, rows]),
            "target_hashes": targets[rows],
            "counts": frequency[common][best].astype(np.float32),
            "scores": scores[best].astype(np.float32),
            "starts": np.stack([side[START] for side in sides]),
            "offsets": np.stack([side - side[START] for side in sides]).astype(np.uint8),
        }

    def _target_hashes(self, bounds: Ints) -> Digests:
        swapped = is_swapped(bounds)
        in_text_order = np.where(
            swapped, bounds[[START, END, SECOND_START, SECOND_END, FIRST_START, FIRST_END]], bounds
        )
        return self._targets.hash(
            in_text_order, np.stack([count_variables(bounds), swapped]).astype(np.uint64)
        )
