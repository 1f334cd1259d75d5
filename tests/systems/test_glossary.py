"""How the generating systems follow a glossary."""

import random

import pytest

from harness.api import Pair, Training, Translator, parse_languages, train
from harness_plugins.metrics.glossary import Glossary
from harness_plugins.metrics.phrases import phrase_of


@pytest.fixture(params=["marker", "edgar", "hybrid"])
def name(request):
    return request.param


@pytest.fixture
def glossary(tmp_path):
    """Writes rows such as `file,dossier` or `file,fichier,forbidden`."""

    def write(*rows, langs="en-fr"):
        lines = [f"{langs.replace('-', ',')},status", *(row + "," * (2 - row.count(",")) for row in rows)]
        (tmp_path / "terms.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "terms.csv"

    return write


@pytest.fixture
def following(name, glossary, workers_in_threads):
    """Trains a system, and gives its texts for some sources under a glossary."""

    def translate(pairs, rows, *sources, langs="en-fr"):
        training = Training(parse_languages(langs), [Pair(*pair) for pair in pairs])
        with workers_in_threads(), train(name, training, glossary=glossary(*rows, langs=langs)) as translator:
            return [translation.text for translation in translator.translate(sources)]

    return translate


def test_a_term_is_used_in_new_and_stored_translations_and_each_time(following, toy_pairs):
    sources = "Close the green table.", "Open the table.", "Open the table. Move the table.", "Open the menu."
    assert following(toy_pairs, ["table,tableur"], *sources) == [
        "Fermez le tableur vert.",
        "Ouvrez le tableur.",
        "Ouvrez le tableur. Déplacez le tableur.",
        "Ouvrez le volet.",
    ]


def test_a_term_takes_the_form_and_the_article_that_train_has(following, toy_pairs):
    pairs = [
        *toy_pairs,
        ("Open the files.", "Ouvrez les fichiers."),
        ("Close the card.", "Fermez la fiche."),
        ("Close the cards.", "Fermez les fiches."),
        *[("files", "fichiers"), ("card", "fiche"), ("cards", "fiches")],
    ]
    assert following(pairs, ["file,fiche"], "Open the file.", "Open the files.") == [
        "Ouvrez la fiche.",
        "Ouvrez les fiches.",
    ]


def test_a_forbidden_word_gives_way_to_the_approved_one_or_to_any_other(following, toy_pairs):
    rows = ["file,fichier,forbidden", "file,document", "frame,cadre,forbidden", "menu,volet,forbidden"]
    pairs = [*toy_pairs, ("frame", "châssis")]
    assert following(pairs, rows, "Open the file.", "Open the frame.", "Open the menu.") == [
        "Ouvrez le document.",
        "Ouvrez le châssis.",
        "Ouvrez le menu.",
    ]


def test_kept_terms_and_typed_capitals_stay_as_written(following, toy_pairs):
    rows = ["Black Frame,Black Frame", "button,iBouton", "table,PDF tabulé"]
    assert following(toy_pairs, rows, "Open the Black Frame.", "Button", "Table") == [
        "Ouvrez le Black Frame.",
        "iBouton",
        "PDF tabulé",
    ]


def test_a_term_inside_tags_or_with_an_access_key_is_found_but_not_one_in_a_name(following, toy_pairs):
    tagged, keyed, named = following(
        toy_pairs, ["file,dossier"], "Open the <b>file</b>.", "&File", "Open git-file-zap"
    )
    assert (tagged, keyed) == ("Ouvrez le <b>dossier</b>.", "&Dossier")
    assert "dossier" not in named


def test_a_term_that_the_system_leaves_out_or_merges_is_put_in(following):
    pairs = [("file name", "Dateiname"), ("open", "öffnen"), ("name", "Name"), ("please open", "öffnen")] * 3
    merged, dropped = following(
        pairs, ["file,Akte", "please,bitte"], "file name", "please open", langs="en-de"
    )
    assert "Akte" in merged
    assert "name" in merged.lower()
    assert sorted(dropped.split()) == ["bitte", "öffnen"]
    assert following(pairs, ["file,Datei"], "file name", langs="en-de") == ["Dateiname"]


@pytest.mark.parametrize(
    ("language", "file", "opens", "term", "wanted"),
    [("zh", "文件", "打开文件", "档案", "打开档案"), ("ko", "파일", "파일을 열기", "문서", "문서를 열기")],
)
def test_scripts_without_spaces_and_particles(following, language, file, opens, term, wanted):
    pairs = [("file", file), ("open file", opens), ("open", opens.replace(file, "").removeprefix("을 "))] * 2
    assert following(pairs, [f"file,{term}"], "open file", langs=f"en-{language}") == [wanted]


def test_a_saved_system_follows_any_glossary_on_real_text(
    on_default_corpus, default_corpus, name, glossary, tmp_path
):
    chance, languages = random.Random(1), default_corpus.languages
    sources = [pair.source for pair in (*default_corpus.dev[:60], *default_corpus.train[:30])]
    words = sorted(
        {word.lower() for source in sources for word in source.split() if word.isalpha() and word[4:]}
    )
    terms = [Pair(word, f"zu{number}ra{word[:2]}") for number, word in enumerate(chance.sample(words, 60))]
    on_default_corpus(name).save(tmp_path / "model")
    path, listed = glossary(*(f"{term.source},{term.target}" for term in terms)), Glossary(terms, languages)
    with Translator.load(tmp_path / "model", glossary=path) as translator:
        translations = translator.translate(sources)
    uses = [
        use.is_right
        for source, translation in zip(sources, translations, strict=True)
        for use in listed.usage(
            listed.terms_in(phrase_of(source, "en")).values(), phrase_of(translation.text, "fr")
        )
    ]
    assert len(uses) > 50
    assert all(uses)
    assert any(example.kind == "term" for translation in translations for example in translation.examples)
