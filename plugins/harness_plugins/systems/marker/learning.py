"""Training: extracting the sentences, chunks, templates and words of the aligned pairs, for the stores."""

from pathlib import Path

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, Links, learn_alignment
from harness_plugins.language.arrays import Flags, Ints, ranges
from harness_plugins.language.bitext import END, Bitext, BitextSide, learn_bitext
from harness_plugins.language.tokens import is_word, normalise
from harness_plugins.systems.groundwork import (
    Dictionary,
    best_translations,
    dictionary_links,
    learn_basics,
    learn_dictionary,
    markers_in,
)
from harness_plugins.systems.marker.chunk_alignment import (
    Equivalences,
    align_by_score,
    align_in_sequence,
    find_equivalences,
)
from harness_plugins.systems.marker.chunks import CONTENT, PUNCTUATION, ChunkedText
from harness_plugins.systems.marker.decoder import Engine
from harness_plugins.systems.marker.stores import FragmentSpans, Sightings, StoreKind, fill_stores

_LONG_PAIR = 3
"""In source chunks. Shorter pairs often match in sequence, whichever alignment is used."""


def learn(training: Training, host: Host, way: str, engine: Engine | None, markers: Path | None) -> Tables:
    """`engine` supplies the base dictionary in place of train. `markers` is the user's file."""
    text, basics = host.shared(learn_bitext), learn_basics(training, host, markers)
    source, target = chunked_sides(text, basics)
    if engine:
        dictionary, best = engine_dictionary(source, engine), {}
    else:
        bitext, alignment = Bitext(text), Alignment(host.shared(learn_alignment))
        dictionary, best = (
            learn_dictionary(bitext, alignment.forward),
            best_translations(bitext, alignment.links),
        )
    links = dictionary_links(dictionary, source, target, training.languages.target)
    equivalences = find_equivalences(links, source, target, guess=False)
    tables, _ = learn_stores(source, target, equivalences, way=way)
    return {**basics, **tables, "dictionary": best}


def chunked_sides(text: Tables, basics: Tables) -> tuple[ChunkedText, ChunkedText]:
    source_markers, target_markers = markers_in(basics)
    return ChunkedText(text, "source", source_markers), ChunkedText(text, "target", target_markers)


def engine_dictionary(source: BitextSide, engine: Engine) -> Dictionary:
    answers = engine([word for word in source.words[END + 1 :] if is_word(word)])
    return {word: list(filter(is_word, normalise(answer))) for word, answer in answers.items()}


def learn_stores(
    source: ChunkedText,
    target: ChunkedText,
    equivalences: Equivalences,
    *more: FragmentSpans,
    way: str,
) -> tuple[Tables, Sightings]:
    """Pair the chunks in that `way`, and fill the stores with what they yield and any `more`."""
    if way == "sequential":
        pairs = align_in_sequence(source.chunks, target.chunks)
    else:
        pairs = align_by_score(source, target, equivalences)
    chunks = chunk_spans(source, target, pairs)
    found = [
        FragmentSpans(StoreKind.SENTENCE, sentence_spans(source, target)),
        FragmentSpans(StoreKind.CHUNK, chunks),
        *templates(source, target, pairs, equivalences),
        FragmentSpans(StoreKind.WORD, lone_content_words(source, target, chunks)),
        *more,
    ]
    stores, sightings = fill_stores(source, target, found)
    sizes = np.count_nonzero(stores.counts, axis=0).tolist()
    yields = np.bincount(source.sentences[chunks[:, 0]], minlength=len(source.starts) - 1)
    facts = {
        "fragments": len(pairs),
        "fragments_of_long_pairs": int(yields[np.diff(source.chunks.firsts) >= _LONG_PAIR].sum()),
        "source_chunks": len(source.chunks.starts),
        "fragments_per_pair_deviation": float(yields.std()),
        "pairs_with_fragments_percent": 100 * int(np.count_nonzero(yields)) / len(yields),
        "chunks": sizes[StoreKind.CHUNK],
        "templates": sizes[StoreKind.TEMPLATE],
        "words": sizes[StoreKind.WORD],
    }
    vocabulary = {"source_words": source.words, "target_roles": target.word_roles}
    return {**stores.tables(), **vocabulary, "corrections": {}, "facts": facts}, sightings


# Each function below gives rows of four places: source start, source end, target start, target end.


def sentence_spans(source: ChunkedText, target: ChunkedText) -> Ints:
    """Whole pairs, less a closing mark that both sides have, so that they can match inside a longer input."""
    spans: Ints = np.column_stack(
        [source.starts[:-1], source.starts[1:], target.starts[:-1], target.starts[1:]]
    )
    spans = spans[(spans[:, 0] < spans[:, 1]) & (spans[:, 2] < spans[:, 3])]
    source_closed = source.roles[spans[:, 1] - 1] == PUNCTUATION
    target_closed = target.roles[spans[:, 3] - 1] == PUNCTUATION
    spans[:, 1::2] -= (source_closed & target_closed)[:, None]
    kept: Flags = (source_closed == target_closed) & (spans[:, 0] < spans[:, 1]) & (spans[:, 2] < spans[:, 3])
    return spans[kept]


def chunk_spans(source: ChunkedText, target: ChunkedText, pairs: Ints) -> Ints:
    first, end, target_first, target_end = pairs.T
    return np.column_stack(
        [
            source.chunks.starts[first],
            source.chunks.ends[end - 1],
            target.chunks.starts[target_first],
            target.chunks.ends[target_end - 1],
        ]
    )


def templates(
    source: ChunkedText, target: ChunkedText, pairs: Ints, equivalences: Equivalences
) -> tuple[FragmentSpans, FragmentSpans]:
    """Each chunk pair without its leading markers, unless one is linked into the other body; and those markers."""
    start, end, target_start, target_end = chunk_spans(source, target, pairs).T
    body, target_body = source.chunks.bodies[pairs[:, 0]], target.chunks.bodies[pairs[:, 2]]
    links = equivalences.links.where(equivalences.trust > 0)
    apart = ~_linked(links, start, body, target_body, target_end, len(source))
    apart &= ~_linked(links.reversed(), target_start, target_body, body, end, len(target))
    bodies = np.column_stack([body, end, target_body, target_end])[apart]
    markers = np.column_stack([start, body, target_start, target_body])[apart & (start < body)]
    categories = np.column_stack(
        [source.chunks.categories[pairs[:, 0]], target.chunks.categories[pairs[:, 2]]]
    )
    return FragmentSpans(StoreKind.TEMPLATE, bodies, categories[apart]), FragmentSpans(
        StoreKind.WORD, markers
    )


def _linked(links: Links, starts: Ints, ends: Ints, other_starts: Ints, other_ends: Ints, size: int) -> Flags:
    """Whether a token of each span has its first equivalent in the matching other span."""
    places, spans = ranges(starts, ends)
    partners = links.reach(size)[0][places]
    inside = (other_starts[spans] <= partners) & (partners < other_ends[spans])
    return np.bincount(spans[inside], minlength=len(starts)) > 0


def lone_content_words(source: ChunkedText, target: ChunkedText, chunks: Ints) -> Ints:
    """The content words of the chunk pairs that have one on each side: the paper's <LEX> entries."""
    start, end, target_start, target_end = chunks.T
    before, target_before = source.content_before[start], target.content_before[target_start]
    lone = (source.content_before[end] == before + 1) & (
        target.content_before[target_end] == target_before + 1
    )
    words = np.flatnonzero(source.roles == CONTENT)[before[lone]]
    target_words = np.flatnonzero(target.roles == CONTENT)[target_before[lone]]
    return np.column_stack([words, words + 1, target_words, target_words + 1])
