"""Blanks, which stand for rare tokens that pass through translation unchanged.

With `IMLOG2` blanked on both sides, an example of `the IMLOG2 function` serves for any function's name. There
is a blank for each kind of token, and their ids follow those of the vocabulary.
"""

from dataclasses import dataclass

import numpy as np

from harness_plugins.language.alignment import Alignment
from harness_plugins.language.arrays import Flags, Ints, owners
from harness_plugins.language.bitext import Bitext
from harness_plugins.language.links import Links
from harness_plugins.language.tokens import Kind, kind

BLANKS = len(Kind)
_RARE = {Kind.WORD: 3, Kind.PUNCTUATION: 0}
"""The most occurrences of a token that is blanked."""
_RARE_PROTECTED = 30
_USUALLY = 0.6


@dataclass(frozen=True)
class Blanked:
    """A bitext's tokens with blanks put in, and its links as places among those tokens."""

    sources: Ints
    targets: Ints
    link_pairs: Ints
    link_sources: Ints
    link_targets: Ints
    passes: Flags
    """Per source word, whether it was blanked."""


def put_blanks(bitext: Bitext, alignment: Alignment) -> Blanked:
    source, target = bitext.source, bitext.target
    links, pairs = Links.of(bitext, alignment), owners(alignment.link_starts)
    origins, places = links.sources, links.targets
    words = source.tokens[origins]
    copied = target.encode(source.words)[words] == target.tokens[places]
    copies = np.bincount(source.tokens[np.unique(origins[copied])], minlength=len(source.words))
    kinds = np.array([kind(word) for word in source.words])
    limits = np.array([_RARE.get(each, _RARE_PROTECTED) for each in Kind])
    passes = (copies > _USUALLY * source.counts) & (source.counts <= limits[kinds])
    copied &= passes[words]
    for ends in (origins, places):
        # A blank with two copies on the other side would lose or repeat a token of the input.
        copied[copied] = np.bincount(ends[copied])[ends[copied]] == 1
    sources, targets = source.tokens.copy(), target.tokens.copy()
    sources[origins[copied]] = len(source.words) + kinds[words[copied]]
    targets[places[copied]] = len(target.words) + kinds[words[copied]]
    # A blank is filled from the token it is linked to, so it keeps no other link.
    kept = copied | ((sources[origins] < len(source.words)) & (targets[places] < len(target.words)))
    return Blanked(sources, targets, pairs[kept], origins[kept], places[kept], passes)
