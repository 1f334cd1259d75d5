"""From training pairs to everything that translation needs, as plain tables."""

from pathlib import Path

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, learn_alignment, learn_split_alignment
from harness_plugins.language.arrays import Ints
from harness_plugins.language.bitext import END, Bitext, Side, learn_bitext
from harness_plugins.language.links import Links
from harness_plugins.language.markers import Markers
from harness_plugins.language.split_bitext import learn_split_bitext
from harness_plugins.language.tokens import is_word, normalise
from harness_plugins.systems.common_tables import learn_common, markers_in
from harness_plugins.systems.marker import extraction
from harness_plugins.systems.marker.chunk_alignment import align_by_score, align_in_sequence
from harness_plugins.systems.marker.chunked_text import Text
from harness_plugins.systems.marker.counting import Occurrences, fill_stores, word_fit
from harness_plugins.systems.marker.equivalences import Equivalences, dictionary_links, find_equivalences
from harness_plugins.systems.marker.stores import Store
from harness_plugins.systems.marker.translator import Engine
from harness_plugins.systems.marker.word_order import learn_order


def learn(
    training: Training, host: Host, *, sequential: bool, engine: Engine | None, markers: Path | None
) -> Tables:
    """`engine` supplies the base dictionary in place of the word alignment. `markers` is the user's file."""
    # The engine is asked for whole words, so then compounds stay whole.
    learners = (learn_bitext, learn_alignment) if engine else (learn_split_bitext, learn_split_alignment)
    text, links = map(host.shared, learners)
    bitext, alignment = Bitext(text), Alignment(links)
    dictionary = _dictionary(bitext.source, engine) if engine else None

    common = learn_common(training, host, markers)
    source_markers, target_markers = markers_in(common)
    source, target = _chunked(bitext.source, source_markers), _chunked(bitext.target, target_markers)
    language = training.languages.target
    supplied = None if dictionary is None else dictionary_links(dictionary, source, target, language)
    return {
        **common,
        **_learn_fragments(source, target, alignment, Links.of(bitext, alignment), supplied, sequential),
        "unsplit_counts": text.get("unsplit_counts"),
        "source_words": source.words,
        "source_counts": bitext.source.counts,
        "target_roles": target.word_roles,
        "corrections": {},
    }


def _dictionary(source: Side, engine: Engine) -> dict[int, list[str]]:
    words = [word for word in source.words[END + 1 :] if is_word(word)]
    return {source.ids[word]: normalise(translation) for word, translation in engine(words).items()}


def _chunked(side: Side, markers: Markers) -> Text:
    return Text(side.words, markers, side.tokens, side.starts)


def _learn_fragments(
    source: Text, target: Text, alignment: Alignment, aligned: Links, supplied: Links | None, sequential: bool
) -> Tables:
    learnt = find_equivalences(aligned, source, target, guess=True)
    equivalences = learnt if supplied is None else find_equivalences(supplied, source, target, guess=False)
    if sequential:
        pairs = align_in_sequence(source.chunks, target.chunks)
    else:
        pairs = align_by_score(source, target, equivalences)
    entries = extraction.dictionary_entries(source, target, equivalences)
    if supplied is not None:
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
    order = learn_order(source, learnt.links.where(learnt.trust > 0))
    return {**stores.tables(), "order": order, "facts": facts}


def _from_chunks(source: Text, target: Text, pairs: Ints, equivalences: Equivalences) -> list[Occurrences]:
    chunks = extraction.chunk_spans(source, target, pairs)
    templates = extraction.templates(source, target, pairs, equivalences)
    return [
        Occurrences(Store.CHUNK, chunks),
        Occurrences(Store.TEMPLATE, templates.bodies, templates.categories),
        Occurrences(Store.WORD, templates.markers),
        Occurrences(Store.WORD, extraction.lone_content_words(source, target, chunks)),
    ]
