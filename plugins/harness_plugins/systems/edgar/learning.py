"""Training: the examples are analysed and aligned, and compiled into a case base."""

from collections.abc import Callable

import numpy as np

from harness.api import Host, Tables, Training
from harness_plugins.language.alignment import Alignment, Links, learn_split_alignment
from harness_plugins.language.arrays import Doubles, Ints, best_within
from harness_plugins.language.bitext import Bitext, BitextSide
from harness_plugins.language.subwords import learn_split_bitext
from harness_plugins.systems.edgar.case_base import Compiler
from harness_plugins.systems.edgar.generation import learn_inflections
from harness_plugins.systems.edgar.morphology import CoarseTag, Morphology
from harness_plugins.systems.edgar.templates import Examples
from harness_plugins.systems.groundwork import dictionary_links, learn_dictionary, markers_in

_OTHER_FORM = 0.01
"""The probability of a translation that the dictionary has only in another form."""
_DISTANCE = 5
_NEAR = 2
"""So "filename" keeps both nouns of "nom du fichier"."""


def learn(
    training: Training,
    host: Host,
    basics: Tables,
    link: Callable[[Bitext, Alignment, Morphology, str], Links],
    compiler: Callable[[Examples], Compiler],
) -> Tables:
    """`link` finds the words of each pair that translate each other, given the target's analysis and language."""
    text, aligned = map(host.shared, (learn_split_bitext, learn_split_alignment))
    bitext, alignment, languages = Bitext(text), Alignment(aligned), training.languages
    source_markers, target_markers = markers_in(basics)
    source = Morphology.of(bitext.source.words, languages.source, source_markers)
    target = Morphology.of(bitext.target.words, languages.target, target_markers)
    examples = Examples(bitext, link(bitext, alignment, target, languages.target), alignment, source, target)
    return {
        **text,
        **basics,
        **{name: table for name, table in aligned.items() if name.startswith("forward")},
        **compiler(examples).compile(host.threads),
        **learn_inflections(bitext, examples, languages),
        "source_forms": source.forms,
        "source_lexemes": source.lexemes,
        "source_roles": source.roles,
        "target_lexemes": target.lexemes,
        "partners": examples.target.partners,
    }


def anchors(bitext: Bitext, alignment: Alignment, analysis: Morphology, language: str) -> Links:
    """The words of each pair that share a lexeme, or that the dictionary gives for each other."""
    source, target = bitext.source, bitext.target
    dictionary = {word: [word, *entry] for word, entry in learn_dictionary(bitext, alignment.forward).items()}
    links = dictionary_links(dictionary, source, target, language)
    words, translations = source.tokens[links.sources], target.tokens[links.targets]
    forward, backward = (
        alignment.forward.lookup(words, translations),
        alignment.backward.lookup(translations, words),
    )
    distances = np.abs(_position(source, links.sources) - _position(target, links.targets))
    merits = np.log((forward + _OTHER_FORM) * (backward + _OTHER_FORM)) - _DISTANCE * distances
    # A target word gets its best source word, and that keeps its best target word and the content words near it.
    kept = best_within(links.targets, merits, 1)
    best = kept[best_within(links.sources[kept], merits[kept], 1)]
    heads = np.zeros(len(source.tokens), np.int32)
    heads[links.sources[best]] = links.targets[best]
    reach = _NEAR * (analysis.roles[translations[kept]] == CoarseTag.CONTENT)
    kept = kept[np.abs(links.targets[kept] - heads[links.sources[kept]]) <= reach]
    # A source word left over shares its neighbour's translation if it has that too: "check box", or 表格.
    owners = np.full(len(target.tokens), -1 - _NEAR)
    owners[links.targets[kept]] = links.sources[kept]
    shares = ~np.isin(links.sources, links.sources[kept]) & (
        np.abs(owners[links.targets] - links.sources) == 1
    )
    shares &= analysis.roles[translations] == CoarseTag.CONTENT
    shares[kept] = True
    return links.where(shares)


def _position(side: BitextSide, places: Ints) -> Doubles:
    """As a share of the sentence."""
    sentences = side.sentences[places]
    return (places - side.starts[sentences] + 0.5) / side.lengths[sentences]
