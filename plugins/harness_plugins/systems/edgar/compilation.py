"""Compiling the examples into a case base: counting, scoring and pruning cases and templates."""

from functools import partial
from operator import call

import numpy as np

from harness.api import Tables
from harness_plugins.language.arrays import (
    Doubles,
    Flags,
    Ints,
    Longs,
    in_threads,
    ranks_within,
    running_total,
)
from harness_plugins.language.hashing import Digests
from harness_plugins.systems.edgar import induction
from harness_plugins.systems.edgar.aligned_examples import AlignedSide, Examples, is_stray
from harness_plugins.systems.edgar.induction import Occurrences
from harness_plugins.systems.edgar.layouts import (
    END,
    FIRST_END,
    FIRST_START,
    LONGEST_CASE,
    SECOND_END,
    SECOND_START,
    START,
    Hasher,
    count_variables,
    is_plain,
    is_swapped,
    over_words,
    variable_labels,
)
from harness_plugins.systems.edgar.morphology import Role
from harness_plugins.systems.edgar.weights import WEIGHTS
from harness_plugins.systems.weights import Evidence

_MOST_CASES = 12
_MOST_TEMPLATES = 4
_MOST_BY_LEXEME = 4
"""These three limit the translations kept for one pattern."""
_MOST_TOKENS_FOR_RARE_TEMPLATES = 200_000
"""In a larger train, a template must occur twice: the others take most of the room and add little."""
_MOST_TOKENS_FOR_RARE_CASES = 1_000_000
_SHORT_CASE = 3
"""In a train larger still, so must any case of more tokens than this."""
_MOST_TOKENS_FOR_TWO_THREADS = 2_000_000
"""A thread holds all the occurrences of one batch: a third, or a second past this, costs more than it saves."""
_MOST_WORDS_PER_TOKEN = 2
"""Where the target has more tokens than this for each of the source, they are letters, as in Thai. They share
the reward of a word, or translations would run long."""
_TARGET_BITS = np.uint64(22)
_UNUSABLE = -1000.0
"""The score of a token that no entry may hold."""
_DISCOUNT = 0.6
"""Taken off each count, as one sighting in one overstates a translation's chances."""

Columns = dict[str, np.ndarray]
"""Arrays whose last axis has an entry per case or template."""


def compile_case_base(examples: Examples, threads: int) -> Tables:
    compiler = _Compiler(examples)
    # No pattern is in two batches, so each is counted on its own.
    batches = [
        *(partial(compiler.cases, length) for length in range(1, LONGEST_CASE + 1)),
        *(partial(compiler.templates, group) for group in induction.template_layouts()),
    ]
    is_large = len(examples.source.words) > _MOST_TOKENS_FOR_TWO_THREADS
    parts = in_threads(call, batches, 1 if is_large else min(threads, 2))
    columns = {name: np.concatenate([part.pop(name) for part in parts], axis=-1) for name in list(parts[0])}
    _, targets = np.unique(columns.pop("target_hashes"), return_inverse=True)
    backward = np.log((columns["counts"] - _DISCOUNT) / np.bincount(targets, columns["counts"])[targets])
    columns["scores"] = (columns["scores"] + WEIGHTS.score({"backward": backward})).astype(np.float32)
    order = np.argsort(columns["forms"], kind="stable")
    for name in columns:
        columns[name] = columns[name][..., order]
    # Among the forms of one lexeme pattern, the commoner are the safer guide.
    by_lexeme = _best(columns["lexemes"], columns["scores"] + np.log(columns["counts"]), _MOST_BY_LEXEME)
    columns |= {"lexemes": columns["lexemes"][by_lexeme], "by_lexeme": by_lexeme.astype(np.int32)}
    return {f"base_{name}": column for name, column in columns.items()}


class _Compiler:
    def __init__(self, examples: Examples) -> None:
        source, target = examples.source, examples.target
        self._examples, self._tokens = examples, examples.is_inside[1].sum()
        self._pairs = source.pairs
        self._roles = source.analysis.roles
        self._forms, self._lexemes = Hasher(source.analysis.forms), Hasher(source.analysis.lexemes)
        self._targets = Hasher(target.analysis.forms)
        self._source_scores = running_total(
            WEIGHTS.score(_source_evidence(source)) + _UNUSABLE * is_stray(source, target)
        )
        self._target_scores = running_total(
            WEIGHTS.score(_target_evidence(target, len(source.words))) + _UNUSABLE * is_stray(target, source)
        )

    def cases(self, length: int) -> Columns:
        found = induction.cases(self._examples, length)
        may_be_rare = length <= _SHORT_CASE or self._tokens <= _MOST_TOKENS_FOR_RARE_CASES
        return self._tally(found, _MOST_CASES, np.full(len(found.shares), may_be_rare))

    def templates(self, layouts: Ints) -> Columns:
        found = induction.templates(self._examples, layouts)
        is_small = self._tokens <= _MOST_TOKENS_FOR_RARE_TEMPLATES
        may_be_rare = ~is_plain(found.source, found.target) if is_small else np.full(len(found.shares), False)
        return self._tally(found, _MOST_TEMPLATES, may_be_rare)

    def _tally(self, found: Occurrences, most: int, may_be_rare: Flags) -> Columns:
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
        sightings = np.where(is_repeated, np.diff(starts, append=len(keys)), 1)
        common = np.flatnonzero((sightings > 1) | may_be_rare[rows])
        rows = rows[common]
        scores = self._scores(found.take(rows), shares[common], totals[common], sightings[common])
        best = _best(forms[rows], scores, most)
        best = best[scores[best] > _UNUSABLE / 2]
        rows = rows[best]
        kept = found.take(rows)
        return {
            "forms": forms[rows],
            "lexemes": self._lexemes.hash(kept.source, labels[:, rows]),
            "target_hashes": targets[rows],
            "counts": sightings[common][best].astype(np.float32),
            "scores": scores[best].astype(np.float32),
            "starts": np.stack([kept.source[START], kept.target[START]]),
            "offsets": np.stack([side - side[START] for side in (kept.source, kept.target)]).astype(np.uint8),
        }

    def _target_hashes(self, bounds: Ints) -> Digests:
        swapped = is_swapped(bounds)
        in_text_order = np.where(
            swapped, bounds[[START, END, SECOND_START, SECOND_END, FIRST_START, FIRST_END]], bounds
        )
        return self._targets.hash(
            in_text_order, np.stack([count_variables(bounds), swapped]).astype(np.uint64)
        )

    def _scores(self, found: Occurrences, counts: Doubles, totals: Doubles, sightings: Longs) -> Doubles:
        evidence = {
            "forward": np.log(counts / totals * (1 - _DISCOUNT / sightings)),
            **_entry_evidence(found.source, found.target, sightings),
        }
        words = over_words(self._source_scores, found.source) + over_words(self._target_scores, found.target)
        scores: Doubles = WEIGHTS.score(evidence) + words
        return scores


def _source_evidence(text: AlignedSide) -> Evidence:
    return {
        "lexical_backward": text.lexical_scores,
        "dropped": text.link_counts == 0,
        "dropped_likelihood": text.loose_scores,
    }


def _target_evidence(text: AlignedSide, source_tokens: int) -> Evidence:
    roles = text.analysis.roles
    share = min(1, _MOST_WORDS_PER_TOKEN * source_tokens / max(len(text.words), 1))
    return {
        "lexical_forward": text.lexical_scores,
        "content_words": share * (roles == Role.CONTENT),
        "other_words": share * (roles != Role.CONTENT),
        "added_likelihood": text.loose_scores,
    }


def _entry_evidence(source: Ints, target: Ints, sightings: Longs) -> Evidence:
    variables = count_variables(source)
    return {
        "rarity": 1 / sightings,
        "case": variables == 0,
        "template": variables > 0,
        "second_variable": variables > 1,
        "swap": is_swapped(target),
        "plain": is_plain(source, target),
    }


def _best(groups: Digests, scores: np.ndarray, most: int) -> Longs:
    """The rows of the `most` highest scores in each group, by group and then best first."""
    order = np.lexsort((-scores, groups))
    return order[ranks_within(groups[order]) < most]
