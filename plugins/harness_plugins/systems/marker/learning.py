"""From training pairs to everything that translation needs, as plain tables."""

from pathlib import Path

import numpy as np

from harness.api import Host, Tables, Training, ranked_translations
from harness_plugins.language.alignment import Alignment, learn_alignment
from harness_plugins.language.arrays import Ints
from harness_plugins.language.bitext import END, Bitext, Side, learn_bitext
from harness_plugins.language.markers import Markers, function_words
from harness_plugins.language.ngrams import learn_target_model
from harness_plugins.language.surface import learn_surface
from harness_plugins.language.tokens import is_word, normalise
from harness_plugins.systems.marker import extraction
from harness_plugins.systems.marker.agreement import learn_agreement
from harness_plugins.systems.marker.alignment import align_by_score, align_in_sequence
from harness_plugins.systems.marker.chunks import roles_of
from harness_plugins.systems.marker.counting import Occurrences, fill_stores, word_fit
from harness_plugins.systems.marker.equivalences import Equivalences, weigh
from harness_plugins.systems.marker.links import Links, aligned_links, dictionary_links
from harness_plugins.systems.marker.order import learn_order
from harness_plugins.systems.marker.stores import Store
from harness_plugins.systems.marker.text import Text
from harness_plugins.systems.marker.translator import Engine


def learn(
    training: Training, host: Host, *, sequential: bool, engine: Engine | None, markers: Path | None
) -> Tables:
    """`engine` supplies the base dictionary in place of the word alignment. `markers` is the user's file."""
    bitext = Bitext(host.shared(learn_bitext))
    alignment = Alignment(host.shared(learn_alignment))
    shared = {**host.shared(learn_surface), "target_model": host.shared(learn_target_model)["rows"]}
    dictionary = _dictionary(bitext.source, engine) if engine else None

    languages, pairs = training.languages, training.train
    source_markers = function_words(languages.source, [pair.source for pair in pairs], host, markers)
    target_markers = function_words(languages.target, [pair.target for pair in pairs], host, markers)
    source, target = _chunked(bitext.source, source_markers), _chunked(bitext.target, target_markers)
    supplied = None if dictionary is None else dictionary_links(dictionary, source, target, languages.target)
    return {
        **shared,
        **_learn_fragments(source, target, alignment, supplied, sequential),
        **learn_agreement(target),
        "sentences": ranked_translations(pairs),
        "source_words": source.words,
        "source_counts": bitext.source.counts,
        "source_markers": source_markers.tables(),
        "target_words": target.words,
        "target_roles": target.word_roles,
        "target_negations": np.array([word in target_markers.negations for word in target.words], np.int8),
        "corrections": {},
    }


def _dictionary(source: Side, engine: Engine) -> dict[int, list[str]]:
    words = [word for word in source.words[END + 1 :] if is_word(word)]
    return {source.ids[word]: normalise(translation) for word, translation in engine(words).items()}


def _chunked(side: Side, markers: Markers) -> Text:
    return Text(side.words, roles_of(side.words, markers), side.tokens, side.starts)


def _learn_fragments(
    source: Text, target: Text, alignment: Alignment, supplied: Links | None, sequential: bool
) -> Tables:
    aligned = aligned_links(alignment, source, target)
    learnt = weigh(aligned, source, target, guess=True)
    equivalences = learnt if supplied is None else weigh(supplied, source, target, guess=False)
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
