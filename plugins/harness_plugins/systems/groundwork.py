"""What the systems of both papers learn first: function words, stored sentences, and a base dictionary.

The dictionary stands in for Gough and Way's online engine and for EDGAR's lexicon. It is all that the published
methods take from the statistical word alignment: they look its entries up in each pair.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Lexicon, Links
from harness_plugins.language.alignment_hmm import short_pairs
from harness_plugins.language.arrays import best_within, factorise, owners, pack, ranges, starts_of, unpack
from harness_plugins.language.bitext import UNKNOWN, Bitext, BitextSide, learn_bitext
from harness_plugins.language.hashing import SpanHasher, combine
from harness_plugins.language.lexemes import lexeme
from harness_plugins.language.markers import Markers, function_words
from harness_plugins.language.names import training_pairs
from harness_plugins.language.surface import learn_surface
from harness_plugins.language.tokens import HYPHEN, is_protected, is_word
from harness_plugins.systems.negation import NegationGuard, learn_negation, with_negators
from harness_plugins.systems.stored import learn_stored

_MOST_TRANSLATIONS = 5
_LEAST_PROBABILITY = 0.05

type Dictionary = Mapping[str, Sequence[str]]
"""The target keys that each source key can stand for."""


def learn_basics(training: Training, host: Host, marker_file: Path | None) -> Tables:
    """The stored sentences, and the tables of `markers_in`, `NegationGuard` and `Surface`."""
    text, surface = map(host.shared, (learn_bitext, learn_surface))
    languages, pairs = training.languages, training_pairs(training, host)
    source_markers = function_words(languages.source, [pair.source for pair in pairs], host, marker_file)
    target_markers = function_words(languages.target, [pair.target for pair in pairs], host, marker_file)
    negation = with_negators(host.shared(learn_negation), source_markers.negations, target_markers.negations)
    guard = NegationGuard(negation)
    return {
        **surface,
        **negation,
        **host.shared(learn_stored),
        "source_markers": {
            **source_markers.tables(),
            "negations": guard.source.binding(text["source_words"]),
        },
        "target_markers": {
            **target_markers.tables(),
            "negations": guard.target.binding(text["target_words"]),
        },
        "target_words": text["target_words"],
    }


def markers_in(tables: Tables) -> tuple[Markers, Markers]:
    """Those of the source language and of the target language."""
    return Markers.from_tables(tables["source_markers"]), Markers.from_tables(tables["target_markers"])


def learn_dictionary(bitext: Bitext, lexicon: Lexicon) -> Dictionary:
    """The likeliest few translations of each word and mark, best first."""
    sources, probabilities = owners(lexicon.starts), lexicon.probabilities
    likely = np.flatnonzero((probabilities >= _LEAST_PROBABILITY) & (lexicon.words != UNKNOWN))
    rows = likely[best_within(sources[likely], probabilities[likely], _MOST_TRANSLATIONS)]
    dictionary: dict[str, list[str]] = {}
    for source, target in zip(sources[rows].tolist(), lexicon.words[rows].tolist(), strict=True):
        word, translation = bitext.source.words[source], bitext.target.words[target]
        if source != UNKNOWN and is_word(word) == is_word(translation) and not is_protected(word):
            dictionary.setdefault(word, []).append(translation)
    return dictionary


def best_translations(bitext: Bitext, links: Links) -> dict[str, str]:
    """What an engine would answer for each word: its commonest translation, which may be several keys."""
    source, target = bitext.source, bitext.target
    starts, ends = links.reach(len(source.tokens))
    linked = np.bincount(links.sources, minlength=len(source.tokens))
    # One unlinked word may lie within: the "du" of "nom du fichier".
    places = np.flatnonzero((linked > 0) & (ends - starts <= linked + 1))
    words = source.tokens[places]
    translations = combine(words, SpanHasher(target.tokens).digests(starts[places], ends[places]))
    _, firsts, counts = np.unique(translations, return_index=True, return_counts=True)
    # A word that is never translated, in pairs where others are, stands for nothing.
    is_aligned = np.bincount(source.sentences, linked, len(bitext))[source.sentences] > 0
    seen, translated = (
        np.bincount(source.tokens, weights, len(source.words)) for weights in (is_aligned, linked)
    )
    silent = (source.words[word] for word in np.flatnonzero((seen > 1) & (translated == 0)).tolist())
    best = dict.fromkeys(filter(is_word, silent), "")
    for place in places[firsts[best_within(words[firsts], counts - firsts / len(places), 1)]].tolist():
        word, keys = (
            source.words[source.tokens[place]],
            [target.words[token] for token in target.tokens[starts[place] : ends[place]]],
        )
        if is_word(word) and all(is_word(key) or key == HYPHEN for key in keys):
            best[word] = " ".join(keys)
    return best


def dictionary_links(dictionary: Dictionary, source: BitextSide, target: BitextSide, language: str) -> Links:
    """Link each source token to the nearest target token with each lexeme of its entry; with no entry, to itself."""
    meanings = [
        dict.fromkeys(lexeme(key, language) for key in dictionary[word]) if word in dictionary else [word]
        for word in source.words
    ]
    lexemes = [lexeme(word, language) for word in target.words]
    _, numbers = factorise([*lexemes, *(meaning for entry in meanings for meaning in entry)])
    entry_starts = len(lexemes) + starts_of([len(entry) for entry in meanings])
    places = np.flatnonzero(short_pairs(source, target)[source.sentences])
    rows, whose = ranges(entry_starts[source.tokens[places]], entry_starts[source.tokens[places] + 1])
    places, wanted = places[whose], numbers[rows]
    pairs = source.sentences[places]
    offsets = (places - source.starts[pairs]) * target.lengths[pairs] // source.lengths[pairs]
    expected = target.starts[pairs] + offsets

    # Sorted by lexeme and then by place, the nearest use lies on one side or the other of the expected place.
    uses = np.sort(pack(numbers[target.tokens], np.arange(len(target.tokens))))
    uses = np.concatenate([[-1], uses, [np.iinfo(np.int64).max]])
    after = np.searchsorted(uses, pack(wanted, expected))
    found, partners = unpack(uses[np.stack([after - 1, after])])
    fits = (found == wanted) & (target.starts[pairs] <= partners) & (partners < target.starts[pairs + 1])
    side = np.where(fits, np.abs(partners - expected), np.inf).argmin(axis=0)
    nearest = partners[side, np.arange(len(side))]
    return Links(*unpack(np.sort(pack(places, nearest)[fits.any(axis=0)])))
