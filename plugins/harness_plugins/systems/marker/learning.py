"""From training pairs to everything that translation needs, as plain tables."""

from collections.abc import Mapping, Sequence

import numpy as np

from harness.api import Tables
from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Ints
from harness_plugins.language.bitext import Side
from harness_plugins.language.markers import Markers
from harness_plugins.systems.marker import extraction
from harness_plugins.systems.marker.agreement import learn_agreement
from harness_plugins.systems.marker.alignment import align_by_score, align_in_sequence
from harness_plugins.systems.marker.chunks import roles_of
from harness_plugins.systems.marker.counting import Occurrences, fill_stores, word_fit
from harness_plugins.systems.marker.links import (
    Equivalences,
    aligned_links,
    dictionary_links,
    weigh,
)
from harness_plugins.systems.marker.order import learn_order
from harness_plugins.systems.marker.stores import Store
from harness_plugins.systems.marker.text import Text


def chunked(side: Side, markers: Markers) -> Text:
    return Text(side.words, roles_of(side.words, markers), side.tokens, side.starts)


def learn_examples(
    source: Text,
    target: Text,
    alignment: Alignment,
    *,
    sequential: bool,
    dictionary: Mapping[int, Sequence[str]] | None,
    language: str,
) -> Tables:
    """`dictionary` gives target keys for source words, in place of the word alignment's equivalences."""
    aligned = aligned_links(alignment, source, target)
    learnt = equivalences = weigh(aligned, source, target, guess=True)
    if dictionary is not None:
        equivalences = weigh(
            dictionary_links(dictionary, source, target, language), source, target, guess=False
        )
    if sequential:
        pairs = align_in_sequence(source.chunks, target.chunks)
    else:
        pairs = align_by_score(source, target, equivalences)
    entries = extraction.dictionary_entries(source, target, equivalences)
    if dictionary is not None:
        # That a dictionary's translation is missing from a pair does not show that the word was left out.
        entries = entries[entries[:, 2] < entries[:, 3]]
    found = [
        Occurrences(Store.SENTENCE, extraction.sentence_spans(source, target)),
        *_from_chunks(source, target, pairs, equivalences),
        Occurrences(Store.WORD, entries),
        Occurrences(Store.WORD, extraction.inserted_markers(source, target, learnt)),
    ]
    fits = (
        word_fit(source, target, aligned.reversed(), alignment.backward),
        word_fit(target, source, aligned, alignment.forward),
    )
    stores = fill_stores(source, target, found, fits)
    sizes = np.count_nonzero(stores.counts, axis=0).tolist()
    yielding = np.unique(source.sentences[source.chunks.starts[pairs[:, 0]]])
    facts = {
        "fragments": len(pairs),
        "pairs_with_fragments_percent": 100 * len(yielding) / (len(source.starts) - 1),
        "chunks": sizes[Store.CHUNK],
        "templates": sizes[Store.TEMPLATE],
        "words": sizes[Store.WORD],
    }
    return {
        **stores.tables(),
        **learn_agreement(target),
        "target_roles": target.word_roles,
        "order": learn_order(source, learnt.links.where(learnt.trust > 0)),
        "facts": facts,
    }


def _from_chunks(source: Text, target: Text, pairs: Ints, equivalences: Equivalences) -> list[Occurrences]:
    chunks = extraction.chunk_spans(source, target, pairs)
    templates = extraction.templates(source, target, pairs, equivalences)
    return [
        Occurrences(Store.CHUNK, chunks),
        Occurrences(Store.TEMPLATE, templates.bodies, templates.categories),
        Occurrences(Store.WORD, templates.markers),
        Occurrences(Store.WORD, extraction.lone_content_words(source, target, chunks)),
    ]
