"""Training: extracting the sentences, chunks, templates and words of the aligned pairs, for the stores."""

from pathlib import Path

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, Links, learn_alignment, learn_split_alignment
from harness_plugins.language.arrays import Flags, Ints, ranges, starts_of
from harness_plugins.language.bitext import END, BitextSide, learn_bitext
from harness_plugins.language.subwords import learn_split_bitext
from harness_plugins.language.tokens import is_word, normalise
from harness_plugins.systems.decoding import Weights
from harness_plugins.systems.lattice_search import learn_common, markers_in
from harness_plugins.systems.marker.chunk_alignment import (
    Equivalences,
    align_by_score,
    align_in_sequence,
    dictionary_links,
    find_equivalences,
)
from harness_plugins.systems.marker.chunks import CONTENT, PUNCTUATION, ChunkedText, is_function
from harness_plugins.systems.marker.decoder import Engine
from harness_plugins.systems.marker.recombination import learn_order
from harness_plugins.systems.marker.stores import FragmentSpans, StoreKind, fill_stores, lexical_weights

_LONGEST_ENTRY = 3
_LONGEST_ENTRY_TRANSLATION = 5
_LONGEST_INSERTION = 2
_LEAST_OMISSIONS = 5
_LEAST_OMITTED = 0.25


def learn(
    training: Training, host: Host, *, sequential: bool, engine: Engine | None, markers: Path | None
) -> Tables:
    """`engine` supplies the base dictionary in place of the word alignment. `markers` is the user's file."""
    # The engine is asked for whole words, so then compounds stay whole.
    learners = (learn_bitext, learn_alignment) if engine else (learn_split_bitext, learn_split_alignment)
    text, links = map(host.shared, learners)
    common = learn_common(training, host, markers)
    source_markers, target_markers = markers_in(common)
    source, target = ChunkedText(text, "source", source_markers), ChunkedText(text, "target", target_markers)
    language = training.languages.target
    supplied = dictionary_links(_dictionary(source, engine), source, target, language) if engine else None
    return {
        **common,
        **_learn_fragments(source, target, Alignment(links), supplied, sequential),
        "unsplit_counts": text.get("unsplit_counts"),
        "source_words": source.words,
        "source_counts": source.counts,
        "target_roles": target.word_roles,
        "corrections": {},
        "weights": dict(Weights.built_in("marker")),
    }


def _dictionary(source: BitextSide, engine: Engine) -> dict[int, list[str]]:
    words = [word for word in source.words[END + 1 :] if is_word(word)]
    return {source.ids[word]: normalise(translation) for word, translation in engine(words).items()}


def _learn_fragments(
    source: ChunkedText, target: ChunkedText, alignment: Alignment, supplied: Links | None, sequential: bool
) -> Tables:
    aligned = alignment.links
    learnt = find_equivalences(aligned, source, target, guess=True)
    equivalences = learnt if supplied is None else find_equivalences(supplied, source, target, guess=False)
    if sequential:
        pairs = align_in_sequence(source.chunks, target.chunks)
    else:
        pairs = align_by_score(source, target, equivalences)
    entries = dictionary_entries(source, target, equivalences)
    if supplied is not None:
        # That a dictionary's translation is missing from a pair does not show that the word was left out.
        entries = entries[entries[:, 2] < entries[:, 3]]
    chunks = chunk_spans(source, target, pairs)
    found = [
        FragmentSpans(StoreKind.SENTENCE, sentence_spans(source, target)),
        FragmentSpans(StoreKind.CHUNK, chunks),
        *templates(source, target, pairs, equivalences),
        FragmentSpans(StoreKind.WORD, lone_content_words(source, target, chunks)),
        FragmentSpans(StoreKind.WORD, entries),
        FragmentSpans(StoreKind.WORD, inserted_markers(source, target, learnt)),
    ]
    fits = (
        lexical_weights(source, target, aligned.reversed(), alignment.backward),
        lexical_weights(target, source, aligned, alignment.forward),
    )
    stores = fill_stores(source, target, found, fits)
    sizes = np.count_nonzero(stores.counts, axis=0).tolist()
    yielding = np.unique(source.sentences[source.chunks.starts[pairs[:, 0]]])
    facts = {
        "fragments": len(pairs),
        "pairs_with_fragments_percent": 100 * len(yielding) / (len(source.starts) - 1),
        "chunks": sizes[StoreKind.CHUNK],
        "templates": sizes[StoreKind.TEMPLATE],
        "words": sizes[StoreKind.WORD],
    }
    order = learn_order(source, learnt.links.where(learnt.trust > 0))
    return {**stores.tables(), "order": order, "facts": facts}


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
