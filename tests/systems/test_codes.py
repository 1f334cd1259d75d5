"""Tags, placeholders, ICU messages, access keys and units, through every system that builds translations."""

import random
from pathlib import Path

import pytest

from harness.api import Languages, Pair, Segment, Training, code_damage, train, without_codes

GENERATING = ["marker", "edgar", "hybrid"]
POLISH = "nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;"
PAIRS = [
    ("<b>", "</b>"),
    ('<a href="x y" class="table">', "</a>"),
    ("{1}", "{/1}"),
    ("[", "](a/b.md)"),
    ("<p>", "</p>"),
]
ALONE = [
    *[
        "%s",
        "%d",
        "%2$s",
        "%(file)s",
        "%@",
        "%1",
        "%%",
        "{0}",
        "{}",
        "{table}",
        "{{file}}",
        "${file}",
        "$file",
        "$(file)",
        ":file",
        "__file__",
        "&amp;",
    ],
    *[r"\n", r"<br/>", r"</i>", r"<li>", r"www.a.org/file", r"/usr/file", r"me@a.org"],
    *("{ $file }", "`open the file`", '<img alt="red file">', "<code>open file</code>", "\n"),
]
NOISE = [*"{}<>%&_#'`\\[]().,:?$", "12 Mb", "&Open", "zorblax", "文"]


def texts(translator, *sources):
    return [translation.text for translation in translator.translate(sources)]


def message(chance, words, depth=0):
    pieces = []
    for _ in range(chance.randint(1, 5 - depth)):
        draw = chance.random()
        if draw < 0.2 and depth < 3:
            opening, closing = chance.choice(PAIRS)
            pieces.append(opening + message(chance, words, depth + 1) + closing)
        elif draw < 0.25 and depth < 2:
            one, other = (message(chance, words, 2) for _ in range(2))
            head = chance.choice(["n, plural, one", "kind, select, red"])
            pieces.append(f"{{{head} {{{one}}} other {{# {other}}}}}")
        else:
            pieces.append(chance.choice(ALONE if draw < 0.45 else NOISE if draw < 0.5 else words))
    return "".join(chance.choice([" "] * 5 + [""]) + piece for piece in pieces)


@pytest.fixture(scope="module")
def tagged_pairs(toy_pairs):
    """With markup, some of which the translator has damaged."""
    return [
        *toy_pairs,
        *((f"<b>{source}</b> %d", f"<b>{target} %s") for source, target in toy_pairs[::3]),
        *(
            (source.replace("red", "<i>red</i>"), target.replace("rouge", "<i>rouge</i>"))
            for source, target in toy_pairs
        ),
    ]


@pytest.mark.parametrize("has_tags", [False, True])
@pytest.mark.parametrize("name", [*GENERATING, "linked", "marker-2004", "edgar-1999"])
def test_any_message_comes_out_sound(trained, on_toy_corpus, tagged_pairs, name, has_tags):
    translator = trained(name, tagged_pairs) if has_tags else on_toy_corpus(name)
    chance = random.Random(1)
    words = ["Open the file", "the red button", "Close", "green", "table", "Move the black frame."]
    sources = [message(chance, words) for _ in range(150)] + [source for source, _ in tagged_pairs[::5]]
    translations = translator.translate(sources)
    for source, translation in zip(sources, translations, strict=True):
        for text in (translation.text, *(each.text for each in translation.alternatives)):
            assert not code_damage(source, text), (source, text)
    # Handing back the source would be sound too.
    assert sum(" red " in without_codes(each.text) for each in translations) <= 3


@pytest.mark.parametrize("name", GENERATING)
@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("Close the <b>green</b> table.", "Fermez le tableau <b>vert</b>."),
        ("Close the {1}green{/1} {2}table{/2}.", "Fermez le {2}tableau{/2} {1}vert{/1}."),
        (
            'Close <a title="red">the <i>green</i> table</a>.',
            'Fermez <a title="red">le tableau <i>vert</i></a>.',
        ),
        ("Close [the table](red/file.md).", "Fermez [le tableau](red/file.md)."),
        (
            "<p>Open the file.</p><p>Close the table.</p>",
            "<p>Ouvrez le fichier.</p><p>Fermez le tableau.</p>",
        ),
        ("Open the file.\\nClose the table.", "Ouvrez le fichier.\\nFermez le tableau."),
        ("Move frame 3 of `red file`", "Déplacez le cadre 3 de `red file`"),
        ("Move frame 3 of <code>red file</code>", "Déplacez le cadre 3 de <code>red file</code>"),
        ("Move frame 3 of 日本語のメモ", "Déplacez le cadre 3 de 日本語のメモ"),
        ("Move frame 4 of {{ red }}", "Déplacez le cadre 4 de {{ red }}"),
        ("  Close the green table. ", "  Fermez le tableau vert. "),
        ("Close the green &table.", "Fermez le &tableau vert."),
        ("Clos_e the green table.", "F_ermez le tableau vert."),
        ("{k, select, red {Open} other {Close}}", "{k, select, red {Ouvrez} other {Fermez}}"),
    ],
)
def test_codes_go_where_they_belong_though_train_has_none(on_toy_corpus, name, source, expected):
    assert texts(on_toy_corpus(name), source) == [expected]


@pytest.fixture(scope="module", params=GENERATING)
def polish(request, workers_in_threads):
    forms = [("%d file", "%d plik"), ("%d files", "%d pliki"), ("%d files", "%d plików")]
    pairs = [
        *(Pair(*sides, plural_form=form, plural_rule=POLISH) for form, sides in enumerate(forms)),
        Pair(
            "{n, plural, one {# day} other {# days}}",
            "{n, plural, one {# dzień} few {# dni} many {# dni} other {# dnia}}",
        ),
        Pair("Open", "Otwórz", context="verb"),
        Pair("Open", "Otwarte", context="state"),
        Pair("Delete", "Usuń"),
        Pair("_Print", "Wy_drukuj"),
        Pair("P_review", "Po_dgląd"),
        Pair("Ask for a preview", "Poproś o podgląd"),
        Pair("Put %s in <b>%s</b>", "Do <b>%2$s</b> włóż %1$s"),
        Pair("Show %s", "Pokaż"),
    ]
    with workers_in_threads():
        return train(request.param, Training(Languages("en", "pl"), pairs), protect=False)


def test_plural_branches_take_the_stored_forms(polish):
    files, days, deleting = texts(
        polish,
        "{n, plural, one {# file} other {# files}}",
        "{left, plural, one {# day} other {# days}}",
        "{n, plural, one {Delete # file} other {Delete # files}}",
    )
    assert files.startswith("{n, plural, one {# plik} few {# pliki} many {# plików} other {# plik")
    assert days == "{left, plural, one {# dzień} few {# dni} many {# dni} other {# dnia}}"
    assert deleting.startswith("{n, plural, one {Usuń # plik} few {Usuń # pliki} many {Usuń # plików}")


def test_context_and_plural_form_choose_among_stored_translations(polish):
    segments = [Segment("Open", context=context) for context in ("verb", "state", "new")]
    segments += [Segment(source, plural_form=form) for source in ("%d files", "{n} files") for form in (1, 2)]
    expected = ["Otwórz", "Otwarte", "Otwarte", "%d pliki", "%d plików", "{n} pliki", "{n} plików"]
    assert texts(polish, *segments) == expected


def test_a_stored_translation_serves_a_source_with_other_codes_or_keys(polish):
    sources = ["Put {a} in {1}{b}{/1}", "Put %d in %s", "_Print", "Print", "&Print", "Preview"]
    expected = [
        "Do {1}{b}{/1} włóż {a}",
        "Do %2$s włóż %1$d",
        "Wy_drukuj",
        "Wydrukuj",
        "&Wydrukuj",
        "Podgląd",
    ]
    assert texts(polish, *sources) == expected


def test_a_stored_translation_that_has_lost_a_code_is_not_given(polish):
    assert "%s" in texts(polish, "Show %s")[0]


@pytest.mark.parametrize("name", GENERATING)
def test_a_unit_stays_its_unit(trained, toy_pairs, name):
    sizes = [(f"Open {number} MB", f"Ouvrez {number} Mo") for number in range(2, 9)]
    translator = trained(name, [*toy_pairs, *sizes])
    assert [text[-5:] for text in texts(translator, "Close 12 MB", "Close 12 Mb")] == ["12 Mo", "12 Mb"]


@pytest.mark.parametrize("name", GENERATING)
def test_quotes_that_translators_add_around_a_pair_go_with_it(trained, toy_pairs, name):
    pairs = [
        (source.replace("red", "<b>red</b>"), target.replace("rouge", "«<b>rouge</b>»"))
        for source, target in toy_pairs
    ]
    found = texts(trained(name, pairs), "Close the green <b>table</b>.", "Close the red table.")
    assert found == ["Fermez le «<b>tableau</b>» vert.", "Fermez le tableau rouge."]


@pytest.mark.parametrize("name", GENERATING)
def test_a_name_in_tags_keeps_the_translation_that_train_gives_it(trained, toy_pairs, name):
    names = {"Red File": "Dossier urgent", "Close": "Quitter", "Table": "Grille", "Black": "Sombre"}
    pairs = [
        (
            f"Move <b>{one}</b> to <b>{other}</b>.",
            f"Vers <b>{names[other]}</b>, déplacez <b>{names[one]}</b>.",
        )
        for one in names
        for other in names
        if one != other
    ]
    pairs += [(f"Open <b>{one}</b>.", f"Ouvrez <b>{names[one]}</b>.") for one in names]
    [found] = trained(name, [*toy_pairs, *pairs]).translate(["Close <b>Red File</b>."])
    assert found.text == "Fermez <b>Dossier urgent</b>."
    assert found.confidence < 1


def test_linked_hands_over_a_match_with_the_wrong_codes(trained, toy_pairs):
    translator = trained("linked", toy_pairs, threshold=0)
    wrong, right = translator.translate(["Open file 3 of %d", " Open file 3 of %s"])
    assert (wrong.text, right.text) == ("Ouvrez le fichier 3 de %d", " Ouvrez le fichier 3 de %s")
    assert [each.examples[0].note.partition(":")[0] for each in (wrong, right)] == ["by edgar", "by stm"]


def test_the_inline_codes_of_tmx_are_placed_under_keep_tags(cli, toy_pairs):
    def write(name, pairs):
        units = "".join(
            f'<tu><tuv xml:lang="en"><seg>{source}</seg></tuv><tuv xml:lang="fr"><seg>{target}</seg></tuv></tu>'
            for source, target in pairs
        )
        Path(name).write_text(f'<tmx version="1.4"><header srclang="en"/><body>{units}</body></tmx>', "utf-8")

    write("train.tmx", toy_pairs)
    write("test.tmx", [("Close the <hi>green</hi> table.<ph/>", "Fermez le tableau <hi>vert</hi>.<ph/>")])
    flags = [
        "--train",
        "train.tmx",
        "--test",
        "test.tmx",
        "--keep-tags",
        "--metrics",
        "chrf",
        "--format",
        "json",
    ]
    assert cli("run", "--systems", "edgar", *flags).json["systems"]["edgar"]["scores"]["chrf"]["value"] == 100


def test_a_count_is_not_taken_for_a_name(on_default_corpus):
    [text] = texts(on_default_corpus("hybrid"), "{n, plural, one {# file} other {# files}}")
    assert text == "{n, plural, one {# fichier} many {# fichiers} other {# fichiers}}"
    assert texts(on_default_corpus("hybrid"), Segment("%d file", plural_form=0)) == ["%d fichier"]
