import pytest

from harness.api import Pair, Training, parse_languages, train

NOUNS = {
    "file": "le fichier",
    "page": "la page",
    "table": "le tableau",
    "window": "la fenêtre",
    "row": "la ligne",
}
VERBS = {"Open": "Ouvrez", "Close": "Fermez", "Print": "Imprimez", "Move": "Déplacez"}


@pytest.fixture(scope="session")
def trained():
    def make(pairs, langs="en-fr", plugins=(), **options):
        training = Training(parse_languages(langs), [Pair(*pair) for pair in pairs])
        return train("marker", training, options, plugins=plugins)

    return make


@pytest.fixture(scope="session")
def pairs():
    """Every verb with every noun, but for "Print the row", and some with an adjective."""
    made = [
        (f"{verb} the {noun}.", f"{VERBS[verb]} {NOUNS[noun]}.")
        for verb in VERBS
        for noun in NOUNS
        if (verb, noun) != ("Print", "row")
    ]
    return made + [
        (f"{verb} the {adjective} {noun}.", f"{VERBS[verb]} {NOUNS[noun]} {french}.")
        for verb in VERBS
        for noun in ("file", "page", "table", "row")
        for adjective, french in (("empty", "vide"), ("red", "rouge"))
    ]


@pytest.fixture(scope="session")
def marker(trained, pairs):
    return trained(pairs)
