import pytest

from harness.api import Languages, Pair, Training, load_corpus, train
from harness_plugins.language.surface import Surface
from harness_plugins.language.tokens import normalise

FRENCH = [
    ("Open the file", "Ouvrir le fichier"),
    ("Open the table", "Ouvrir la table"),
    ("Close the object", "Fermer l’objet"),
    ("Close the height", "Fermer la hauteur"),
    ("Name: %s", "Nom\u00a0: %s"),
    ("Size: %d", "Taille\u00a0: %d"),
    ("Error: the file", "Erreur\u00a0: le fichier"),
    ('Open "%s"', "Ouvrir «\u00a0%s\u00a0»"),
    ('Close "%s"', "Fermer «\u00a0%s\u00a0»"),
    ('The "%s" file', "Le fichier «\u00a0%s\u00a0»"),
    ("Export to PDF", "Exporter en PDF"),
    ("Close LibreOffice", "Fermer LibreOffice"),
]


def surface_of(training):
    with train("edgar", training) as translator:
        return Surface(translator.system.save())


@pytest.fixture(scope="module")
def french():
    pairs = [Pair(f"{source} {n}", f"{target} {n}") for source, target in FRENCH for n in range(5)]
    return surface_of(Training(Languages("en", "fr"), pairs))


@pytest.mark.parametrize(
    ("source", "keys", "text"),
    [
        ("Open the object", "ouvrir le objet", "Ouvrir l’objet"),
        ("open the table", "ouvrir l' table", "ouvrir la table"),
        ("OPEN THE FILE", "ouvrir le fichier", "OUVRIR LE FICHIER"),
        ("Size of the files", "taille de les fichiers", "Taille des fichiers"),
        ("Open the height", "ouvrir la hauteur", "Ouvrir la hauteur"),
        ('Name: "%s"', 'nom : " %s "', "Nom\u00a0: «\u00a0%s\u00a0»"),
        ("Open the PDF in McQueen", "ouvrir le pdf dans mcqueen", "Ouvrir le PDF dans McQueen"),
        ("Open A1:B2", "ouvrir a1 : b2", "Ouvrir A1:B2"),
        ("  Open the file\nClose it\n", "ouvrir le fichier fermer", "  Ouvrir le fichier\nFermer\n"),
        ("Open the file", 'ouvrir " le fichier )', "Ouvrir le fichier"),
        ("Open (the file)", "ouvrir ( le fichier ）", "Ouvrir (le fichier)"),
        ("Open the table", "ou_vrir la table", "Ouvrir la table"),
        ("open the _table", "ouvrir la ta_ble", "ouvrir la ta_ble"),
        ("if it opens", "si il ouvre", "s’il ouvre"),
        ("Open {{Name}}", "ouvrir {{Name}}", "Ouvrir {{Name}}"),
    ],
)
def test_keys_are_written_as_train_and_the_source_show(french, source, keys, text):
    assert french.render_all([source], [[keys.split()]]) == [[text]]


@pytest.mark.parametrize(
    ("source", "keys", "text"),
    [
        ("Open file 12", "ouvrir le fichier 3", "Ouvrir le fichier 12"),
        ("Open %s", "ouvrir", "Ouvrir %s"),
        ("Open", "ouvrir %d 7", "Ouvrir"),
        ("Open {a}", "ouvrir {a} {a}", "Ouvrir {a}"),
        ("Open 1.5", "ouvrir 1,5", "Ouvrir 1,5"),
        ("Open %d in %s", "ouvrir %s dans %d", "Ouvrir %d dans %s"),
        ("Open %1 in %2", "ouvrir %2 dans %1", "Ouvrir %2 dans %1"),
        ("Open https://a.org/X", "ouvrir", "Ouvrir https://a.org/X"),
    ],
)
def test_protected_tokens_are_neither_lost_nor_invented(french, source, keys, text):
    assert french.render_all([source], [[keys.split()]]) == [[text]]


def test_most_real_references_are_restored_from_their_keys_whatever_else_is_rendered():
    corpus = load_corpus()
    surface = surface_of(corpus.training)
    sources, keys = [pair.source for pair in corpus.dev], [normalise(pair.target) for pair in corpus.dev]
    texts = [surface.render_all([source], [[each]])[0][0] for source, each in zip(sources, keys, strict=True)]
    together = surface.render_all(sources, [[each[::-1], [], each] for each in keys])
    assert [candidates[-1] for candidates in together] == texts
    restored = sum(
        text.split() == pair.target.replace("’", "'").split()
        for text, pair in zip(texts, corpus.dev, strict=True)
    )
    assert restored > 0.8 * len(corpus.dev)


def test_a_letter_used_as_a_symbol_keeps_its_case():
    pairs = [Pair(f"Die S Taste {number}", f"the s key {number}") for number in range(50)]
    surface = surface_of(Training(Languages("de", "en"), pairs))
    assert surface.render_all(["Die Taste [S]"], [[["the", "key", "[", "s", "]"]]]) == [["the key [S]"]]
