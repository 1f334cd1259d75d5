"""Corpora and deliveries in files that have one language each."""

import json
from zipfile import ZipFile

import pytest

from harness import api

EN = {"menu": {"open": "Open", "quit": "Quit"}, "days": ["Monday"], "size": 3}
FR = {"gone": "Parti", "days": ["Lundi"], "menu": {"quit": "Quitter", "open": "Ouvrir"}}
PAIRS = [("Open", "Ouvrir"), ("Quit", "Quitter"), ("Monday", "Lundi")]
FILES = {"file_one": "{{count}} file", "file_other": "{{count}} files"}
PLIKI = {"file_many": "{{count}} plików", "file_one": "{{count}} plik", "file_few": "{{count}} pliki"}


def android(strings):
    return f'<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">{strings}</resources>'


@pytest.mark.parametrize(
    "name",
    ["{}.json", "{}/ui.json", "{}/id.json", "app_{}.arb", "messages.{}.json", "{}-CA.json", "{}/a/b.json"],
)
def test_files_are_paired_by_key(write, read, tmp_path, name):
    english, french, german = (
        write(f"tree/{name.format(tag)}", json.dumps(strings))
        for tag, strings in (("en", EN), ("fr", FR), ("de", {"days": ["Montag"]}))
    )
    assert read(tmp_path / "tree") == read(french) == read(english) == PAIRS
    assert read(french, langs="fr-en") == [pair[::-1] for pair in reversed(PAIRS)]
    with pytest.raises(api.HarnessError, match="Choose two with --langs"):
        read(german)


def test_a_pair_has_its_key_and_the_rest_is_counted(write, cli, tmp_path):
    write("l/strings.json", "// Comments are common.\n" + json.dumps(EN | {"new": "New"}))
    write("l/strings.fr.json", json.dumps(FR))
    result = cli("corpus", "convert", "l", "out.jsonl")
    assert "1 untranslated, 1 with a key that the source lacks" in result.out
    first = api.read_pairs("out.jsonl", api.Languages("en", "fr"))[0]
    assert (first.id, first.context) == ("menu.open", "menu.open")


@pytest.mark.parametrize(
    ("english", "polish"),
    [
        (FILES, PLIKI),
        (
            dict(zip(("file", "file_plural"), FILES.values(), strict=True)),
            dict(zip(("file_2", "file_0", "file_1"), PLIKI.values(), strict=True)),
        ),
    ],
)
def test_each_plural_form_of_i18next_is_a_pair(write, english, polish):
    write("en.json", json.dumps(english))
    pairs = api.read_pairs(write("pl.json", json.dumps(polish)), api.Languages("en", "pl"))
    assert [
        (pair.source[10:], pair.target[10:], api.category_of_form(pair.plural_form, pair.plural_rule, "pl"))
        for pair in pairs
    ] == [("file", "plik", "one"), ("files", "pliki", "few"), ("files", "plików", "many")]


def test_android_strings_are_read_as_aapt_does(write, read, tmp_path):
    write(
        "res/values/strings.xml",
        android(
            """<string name="a">Don\\'t <b>say</b>\n  \\"no\\" &amp; go</string>
            <string name="b">"It's" <xliff:g id="n">%1$d</xliff:g> in <xliff:g id="app">Foo</xliff:g></string>
            <string name="c" translatable="false">Foo</string><string name="d">@string/a</string>
            <string-array name="a"><item><![CDATA[<i>Red</i>]]></item></string-array>"""
        ),
    )
    write(
        "res/values-pt-rBR/strings.xml",
        android(
            """<string-array name="a"><item>&lt;i>Vermelho&lt;/i></item></string-array>
            <string name="a">N\\u00e3o</string><string name="c">Fu</string>
            <string name="b"><xliff:g id="app">Foo</xliff:g>: %1$d</string>"""
        ),
    )
    write("res/values-night/strings.xml", android('<string name="a">Dark</string>'))
    write("res/values-en-rGB/strings.xml", android('<string name="a">Colour</string>'))
    expected = [
        ('Don\'t <b>say</b> "no" & go', "Não"),
        ("It's %1$d in {app}", "{app}: %1$d"),
        ("<i>Red</i>", "<i>Vermelho</i>"),
    ]
    for place in ("res", "res/values-pt-rBR"):
        assert read(tmp_path / place, langs="en-pt_BR") == expected


def test_descriptions_are_no_strings(write, read):
    write("en/messages.json", json.dumps({"a": {"message": "Open", "description": "A verb"}}))
    assert (
        read("fr/messages.json", json.dumps({"a": {"message": "Ouvrir", "description": "A verb"}}))
        == PAIRS[:1]
    )
    write("app_en.arb", json.dumps({"@@locale": "en", "a": "Open", "@a": {"description": "A verb"}}))
    assert read("app_fr.arb", json.dumps({"@@locale": "fr", "a": "Ouvrir"})) == PAIRS[:1]


def test_a_listed_string_is_unreviewed_until_it_is_edited(read, tmp_path):
    marks = [{"key": "menu.open", "target": "Ouvrir"}, {"key": "menu.quit", "target": "Arrêter"}]
    with ZipFile(tmp_path / "l.zip", "w") as archive:
        archive.writestr("en.json", json.dumps(EN))
        archive.writestr("fr.json", json.dumps(FR))
        archive.writestr("fr.json.unreviewed", "\n".join(map(json.dumps, marks)))
        archive.extractall(tmp_path / "l")
    assert read(tmp_path / "l.zip") == read(tmp_path / "l") == PAIRS[1:]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('{"a": "b",\n"a": "c"}', "line 2: the key 'a' comes twice"),
        ('{"a": "b"\n"c": "d"}', "line 1: a comma"),
        ('{"a": "b",}', "a comma comes before"),
        ('{"a": b}', "is not JSON here"),
        ('{"a": "\\ud800"}', "stands for no character"),
        ('{"a":' * 200, "nest more than 100"),
    ],
)
def test_bad_json_is_refused_with_its_line(write, read, text, problem):
    write("en.json", json.dumps(EN))
    with pytest.raises(api.HarnessError, match=problem):
        read("fr.json", text)


def test_a_vendors_files_are_scored_by_key(write, cli):
    for name, strings in {
        "en/a.json": EN,
        "en/b.json": FILES,
        "ref/a.json": FR,
        "ref/b.json": PLIKI,
        "vendor/pl/a.json": dict(reversed(FR.items())),
        "vendor/pl/b.json": {**PLIKI, "file_few": None},
    }.items():
        write(name, json.dumps(strings))

    def scores(*arguments):
        result = cli("score", *arguments, "--langs=en-pl", "--metrics=qa", "--no-html", "--format=json")
        (system,) = result.json["systems"].values()
        return result.json["corpus"]["test"], system["scores"]["qa"]["value"]

    assert scores("vendor/pl/a.json", "--ref", "ref/a.json", "--source", "en/a.json") == (3, 100)
    assert scores("vendor/pl/a.json", "--ref", "ref/a.json")[0] == 4
    for sides in (["--ref", "ref"], []):
        assert scores("vendor", "--source", "en", *sides) == (6, pytest.approx(500 / 6))
    assert (
        "none of the test set's keys" in cli("score", "ref/b.json", "--ref=ref/a.json", "--langs=en-pl").err
    )
