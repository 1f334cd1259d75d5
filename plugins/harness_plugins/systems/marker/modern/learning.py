"""Training: the paper's stores, with word entries from the word alignment, and the models that choose and order."""

from pathlib import Path

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, learn_alignment, learn_split_alignment
from harness_plugins.language.arrays import Flags, Ints, starts_of
from harness_plugins.language.bitext import learn_bitext
from harness_plugins.language.subwords import learn_split_bitext
from harness_plugins.systems.checking import learn_checks
from harness_plugins.systems.groundwork import (
    dictionary_links,
    learn_basics,
)
from harness_plugins.systems.lattice_search import learn_language_models
from harness_plugins.systems.marker.chunk_alignment import (
    Equivalences,
    find_equivalences,
)
from harness_plugins.systems.marker.chunks import CONTENT, ChunkedText, is_function
from harness_plugins.systems.marker.decoder import Engine
from harness_plugins.systems.marker.learning import chunked_sides, engine_dictionary, learn_stores
from harness_plugins.systems.marker.modern.recombination import learn_order
from harness_plugins.systems.marker.modern.stores import learn_evidence
from harness_plugins.systems.marker.stores import FragmentSpans, StoreKind

_LONGEST_ENTRY = 3
_LONGEST_ENTRY_TRANSLATION = 5
_LONGEST_INSERTION = 2
_LEAST_OMISSIONS = 5
_LEAST_OMITTED = 0.25


def learn(training: Training, host: Host, way: str, engine: Engine | None, markers: Path | None) -> Tables:
    """`engine` supplies the base dictionary in place of the word alignment. `markers` is the user's file."""
    # The engine is asked for whole words, so then compounds stay whole.
    learners = (learn_bitext, learn_alignment) if engine else (learn_split_bitext, learn_split_alignment)
    text, links = map(host.shared, learners)
    alignment, basics = Alignment(links), learn_basics(training, host, markers)
    source, target = chunked_sides(text, basics)
    equivalences = learnt = find_equivalences(alignment.links, source, target, guess=True)
    if engine:
        supplied = dictionary_links(
            engine_dictionary(source, engine), source, target, training.languages.target
        )
        equivalences = find_equivalences(supplied, source, target, guess=False)
    entries = dictionary_entries(source, target, equivalences)
    if engine:
        # That a dictionary's translation is missing from a pair does not show that the word was left out.
        entries = entries[entries[:, 2] < entries[:, 3]]
    words = (
        FragmentSpans(StoreKind.WORD, spans) for spans in (entries, inserted_markers(source, target, learnt))
    )
    tables, sightings = learn_stores(source, target, equivalences, *words, way=way)
    return {
        **basics,
        **tables,
        **learn_evidence(source, target, sightings, alignment),
        **learn_language_models(basics, host),
        **learn_checks(training, host, "marker"),
        "order": learn_order(source, learnt.links.where(learnt.trust > 0)),
        "unsplit_counts": text.get("unsplit_counts"),
        "source_counts": source.counts,
    }


def dictionary_entries(source: ChunkedText, target: ChunkedText, equivalences: Equivalences) -> Ints:
    """The base dictionary: each word with what it is linked to, or with nothing.

    Words that share their translation ("check box") make one entry.
    """
    links = equivalences.links
    forward = links.reach(len(source))
    backward = links.reversed().reach(len(target))
    is_linked = forward[1] > 0
    unlinked = np.flatnonzero(~is_linked & equivalences.is_informed[source.sentences])
    # A content word with no link is mostly a gap in the alignment; few are really left out.
    words = source.tokens[unlinked]
    least = np.maximum(_LEAST_OMISSIONS, _LEAST_OMITTED * source.counts[words])
    unlinked = unlinked[(source.roles[unlinked] != CONTENT) | (np.bincount(words)[words] >= least)]
    entries = [np.column_stack([unlinked, unlinked + 1, np.zeros((len(unlinked), 2), np.int32)])]
    waiting = is_linked.copy()
    for length in range(1, _LONGEST_ENTRY + 1):
        window = np.arange(max(len(source) - length + 1, 0))[:, None] + np.arange(length)
        window = window[waiting[window].any(axis=1) & is_linked[window[:, 0]] & is_linked[window[:, -1]]]
        window = window[source.sentences[window[:, 0]] == source.sentences[window[:, -1]]]
        spans = np.column_stack(
            [window[:, 0], window[:, -1] + 1, forward[0][window].min(axis=1), forward[1][window].max(axis=1)]
        )
        closed = _is_closed(spans, *backward)
        entries.append(spans[closed])
        waiting[window[closed]] = False
    # A word that was never seen on its own makes do with its first equivalent.
    has_entry = np.isin(source.tokens, source.tokens[entries[1][:, 0]])
    rest = np.flatnonzero(is_linked & ~has_entry)
    entries.append(np.column_stack([rest, rest + 1, forward[0][rest], forward[0][rest] + 1]))
    return np.concatenate(entries)


def _is_closed(spans: Ints, reach_starts: Ints, reach_ends: Ints) -> Flags:
    """Whether the target side is short, and linked to nothing outside the source side."""
    start, end, target_start, target_end = spans.T
    closed: Flags = target_end - target_start <= _LONGEST_ENTRY_TRANSLATION
    for offset in range(_LONGEST_ENTRY_TRANSLATION):
        places = np.minimum(target_start + offset, target_end - 1)
        closed &= (reach_starts[places] >= start) & (reach_ends[places] <= end)
    return closed


def inserted_markers(source: ChunkedText, target: ChunkedText, equivalences: Equivalences) -> Ints:
    """The markers, most often none, that the target puts before a content word's translation unprompted."""
    links = equivalences.links
    partners, partner_ends = links.reach(len(source))
    words = np.flatnonzero(
        (source.roles == CONTENT) & (partner_ends > 0) & equivalences.is_informed[source.sentences]
    )
    is_spare = is_function(target.roles)
    is_spare[links.targets] = False
    spare_before = starts_of(is_spare)
    ends = starts = partners[words]
    for length in range(1, _LONGEST_INSERTION + 1):
        earlier = np.maximum(ends - length, target.starts[target.sentences[ends]])
        starts = np.where(spare_before[ends] - spare_before[earlier] == length, earlier, starts)
    return np.column_stack([words, words, starts, ends])
