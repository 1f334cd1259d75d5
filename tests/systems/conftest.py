from functools import cache
from itertools import product

import pytest

from harness.api import Pair, Training, load_corpus, parse_languages, train

NOUNS = {"file": "fichier", "button": "bouton", "menu": "volet", "frame": "cadre", "table": "tableau"}
COLOURS = {"red": "rouge", "green": "vert", "black": "noir", "yellow": "jaune"}
VERBS = {"Open": "Ouvrez", "Close": "Fermez", "Move": "Déplacez"}


@pytest.fixture(scope="session")
def trained(workers_in_threads):
    """Trains the named system on pairs of strings."""

    def make(name, pairs, langs="en-fr", dev=(), plugins=(), **options):
        parts = ([Pair(*pair) for pair in part] for part in (pairs, dev))
        with workers_in_threads():
            return train(
                name, Training(parse_languages(langs), *parts), options, plugins=plugins, protect=False
            )

    return make


@pytest.fixture(scope="session")
def toy_pairs():
    """`table` is never seen with a colour."""
    pairs = [*NOUNS.items(), *COLOURS.items(), *VERBS.items()]
    for (verb, verbe), (noun, nom) in product(VERBS.items(), NOUNS.items()):
        pairs += [
            (f"{verb} the {noun}.", f"{verbe} le {nom}."),
            (f"{verb} {noun} 3 of %s", f"{verbe} le {nom} 3 de %s"),
        ]
        if noun != "table":
            pairs += [(f"{verb} the {en} {noun}.", f"{verbe} le {nom} {fr}.") for en, fr in COLOURS.items()]
    return pairs


@pytest.fixture(scope="session")
def on_toy_corpus(trained, toy_pairs):
    return cache(lambda name: trained(name, toy_pairs))


@pytest.fixture(scope="session")
def default_corpus():
    return load_corpus()


@pytest.fixture(scope="session")
def on_default_corpus(default_corpus):
    """The named system, trained once. It has not seen dev."""
    return cache(
        lambda name: train(name, Training(default_corpus.languages, default_corpus.train), protect=False)
    )
