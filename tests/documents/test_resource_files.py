"""`translate --out` on JSON, ARB and Android's resources, and on folders."""

import json
import random
from pathlib import Path
from xml.sax.saxutils import escape

import pytest
from translate.storage import aresource, jsonl10n

from harness import api

EN_FR, EN_PL = api.Languages("en", "fr"), api.Languages("en", "pl")
MARK = "<!-- Unreviewed machine translation by shout, confidence 0.90 -->"


def text_of(path):
    return Path(path).read_bytes().decode()


def test_json_keeps_its_layout_and_gets_the_forms_of_its_language(shout, write):
    source = """\ufeff{
\t// Menus
\t"menu" : { "open": "Open \\"{{name}}\\"" , "size": 1.50, "empty": "" },
\t"file_one": "{{count}} file",
\t"file_other": "{{count}} files",
\t"unsure": {"a": "I doubt"},
\t"days": ["Monday", "I doubt"],
\t"gender_other": "Other"
}
""".replace("\n", "\r\n")
    shout(write("en.json", source), "pl.json", "--min-confidence=0.5", langs="en-pl")
    assert (
        text_of("pl.json")
        == """\ufeff{
\t// Menus
\t"menu" : { "open": "OPEN \\"{{name}}\\"" , "size": 1.50, "empty": "" },
\t"file_one": "{{count}} FILE",
\t"file_few": "{{count}} FILES",
\t"file_many": "{{count}} FILES",
\t"file_other": "{{count}} FILES",
\t"gender_other": "OTHER"
}
""".replace("\n", "\r\n")
    )


def test_json_is_not_learnt_from_until_it_is_reviewed(shout, write):
    shout(write("en.json", '{"a": "One", "b": "Two", "c": "Three"}'), "fr.json")
    assert api.read_pairs("fr.json", EN_FR) == []
    first, _, third = text_of("fr.json.unreviewed").splitlines(keepends=True)
    assert json.loads(first) == {
        "key": "a",
        "source": "One",
        "target": "ONE",
        "origin": "shout",
        "confidence": 0.9,
    }
    write("fr.json.unreviewed", first + third)
    write("fr.json", text_of("fr.json").replace("ONE", "Un"))
    assert [pair.target for pair in api.read_pairs("fr.json", EN_FR)] == ["Un", "TWO"]
    shout(write("en.json", '{"a": "One", "b": "Two", "c": "Four"}'), "fr.json")
    assert text_of("fr.json") == '{"a": "Un", "b": "TWO", "c": "FOUR"}'
    assert [json.loads(line)["key"] for line in text_of("fr.json.unreviewed").splitlines()] == ["c"]
    write("fr.json", text_of("fr.json").replace("FOUR", "Quatre"))
    shout("en.json", "fr.json")
    assert not Path("fr.json.unreviewed").exists()


def test_a_translation_is_brought_up_to_a_new_release(shout, write):
    old = {"same": "Open", "changed": "Save", "unsure": "Stop", "gone": "Quit", "list": ["Red"]}
    french = {
        "gone": "Quitter",
        "changed": "Enregistrer",
        "unsure": "Arrêter",
        "same": "Ouvrir",
        "list": ["Rouge"],
    }
    write("old/en.json", json.dumps(old))
    write("old/fr.json", json.dumps(french))
    write("new/fr.json", json.dumps(french, indent=2))
    new = {
        "same": "Open",
        "moved": {"quit": "Quit"},
        "changed": "Delete",
        "unsure": "I doubt",
        "list": ["a", "b"],
    }
    result = shout(
        write("new/en.json", json.dumps(new)), "new/fr.json", "--corpus=old", "--min-confidence=0.5"
    )
    assert text_of("new/fr.json") == (
        '{\n  "gone": "Quitter",\n  "changed": "DELETE",\n  "same": "Ouvrir",\n  "moved": {"quit": "Quitter"},\n'
        '  "list": [\n    "Rouge"\n  ]\n}'
    )
    said = " ".join(result.out.split())
    assert ("has changed: changed and unsure." in said, "shape or length there: list." in said) == (
        True,
        True,
    )
    assert [pair.target for pair in api.read_pairs("new", EN_FR)] == ["Ouvrir", "Quitter"]


def test_arb_keeps_its_descriptions_and_gets_plural_branches(shout, write):
    about = {"description": "A count", "placeholders": {"n": {"type": "int"}}}
    source = {"@@locale": "en", "files": "{n, plural, one{# file} other{# files}}", "@files": about}
    shout(write("l10n/app_en.arb", json.dumps(source)).parent, "out", langs="en-pl")
    message = "{n, plural, one {# FILE} few {# FILES} many {# FILES} other {# FILES}}"
    assert json.loads(text_of("out/app_pl.arb")) == {"@@locale": "pl", "files": message, "@files": about}
    assert message in [unit.target for unit in jsonl10n.ARBJsonFile.parsefile("out/app_pl.arb").units]


ANDROID = """<?xml version="1.0" encoding="utf-8"?>
<resources xmlns:xliff="urn:oasis:names:tc:xliff:document:1.2">
    <!-- A note -->
    <string name="app" translatable="false">Acme</string>
    <string name="a">Don\\'t <b>go</b> &lt;i>to&lt;/i> <xliff:g id="where">Acme</xliff:g></string>
    <plurals name="files">
        <item quantity="one">%d file</item>
        <item quantity="other">%d files</item>
    </plurals>
    <string-array name="days"><item><![CDATA[<u>Monday</u>]]></item><item>@string/a</item></string-array>
</resources>
"""


def test_android_strings_are_escaped_and_marked(shout, write):
    write("res/values/colors.xml", '<resources><color name="red">#f00</color></resources>')
    shout(write("res/values/strings.xml", ANDROID).parent, "res/values-pl", langs="en-pl")
    assert [path.name for path in Path("res/values-pl").iterdir()] == ["strings.xml"]
    text = text_of("res/values-pl/strings.xml")
    assert text.startswith(ANDROID.partition('<string name="a">')[0] + MARK + "\n    ")
    assert """>DON\\'T <b>GO</b> &lt;i&gt;TO&lt;/i&gt; <xliff:g id="where">Acme</xliff:g><""" in text
    assert "<item><![CDATA[<u>MONDAY</u>]]></item><item>@string/a</item>" in text
    units = aresource.AndroidResourceFile.parsefile("res/values-pl/strings.xml").units
    assert set(next(unit for unit in units if unit.getid() == "files").target.strings) == {
        "%d FILE",
        "%d FILES",
    }
    assert api.read_pairs("res", EN_PL) == []
    write("res/values-pl/strings.xml", text.replace(MARK, ""))
    assert len(api.read_pairs("res", EN_PL)) == 6


def test_android_strings_are_added_to_a_translation(shout, write):
    write("res/values/strings.xml", ANDROID)
    own = '<plurals name="files"><item quantity="one">%d plik</item></plurals>'
    write("res/values-pl/strings.xml", f"<resources>\n  {own}\n</resources>")
    write("res/values-de/strings.xml", "<resources/>")
    for language in ("pl", "de"):
        shout("res", "out", langs=f"en-{language}")
        units = aresource.AndroidResourceFile.parsefile(f"out/values-{language}/strings.xml").units
        assert [unit.getid() for unit in units][:2] == ["a", "files"]
    assert f'%d plik</item>{MARK}<item quantity="few">%d FILES</item>' in text_of("out/values-pl/strings.xml")
    assert sorted(path.name for path in Path("out").iterdir()) == ["values-de", "values-pl"]


def test_any_text_comes_back(cli, write, in_process):
    chance = random.Random(2)
    pieces = ["word", " ", '"', "'", "\\", "@", "?", "&", "<", "]]>", "😀", "%s", "\n", "\t", "--"]
    texts = [
        f"{''.join(chance.choices(pieces, k=3))}a{''.join(chance.choices(pieces, k=3))}" for _ in range(80)
    ]
    write("l/en.json", json.dumps(dict(enumerate(texts))))
    strings = (
        f'<string name="s{n}">{escape(json.dumps(t, ensure_ascii=False))}</string>'
        for n, t in enumerate(texts)
    )
    write("l/values/strings.xml", f"<resources>{''.join(strings)}</resources>")
    api.translate("l", out="out", system="copy", langs="en-fr")
    assert list(json.loads(text_of("out/fr.json")).values()) == texts
    assert api.read_outputs("out/values-fr/strings.xml", EN_FR) == texts


@pytest.mark.parametrize("text", ['{ "a" : 1 ,\r\n "b": [ ], "c": {}, "d": "" }', "{}"])
def test_a_file_with_nothing_to_do_comes_back_as_it_was(shout, write, text):
    shout(write("a.json", text), "b.json")
    assert text_of("b.json") == text


def test_a_folder_is_translated_as_a_whole(shout, write):
    entry = 'msgid ""\nmsgstr "Language: {}\\n"\n\nmsgid "Go"\nmsgstr ""\n'.format
    for name, text in {
        "a.pot": entry(""),
        "de.po": entry("de"),
        "web/en/ui.json": '{"a": "Go"}',
        "web/de/ui.json": '{"a": "Los"}',
        "README.md": "Hello",
    }.items():
        write(f"in/{name}", text)
    for _ in range(2):
        result = shout("in", "in/out")
    written = sorted(path.relative_to("in/out").as_posix() for path in Path("in/out").rglob("*.*"))
    assert written == ["a.po", "web/fr/ui.json", "web/fr/ui.json.unreviewed"]
    assert "README.md and de.po" in " ".join(result.out.split())
    assert "is the input" in shout("in", "in", code=2).err
    assert "give the source's file" in shout("in/out/web/fr/ui.json", "b.json", code=2).err


def test_one_file_does_not_hold_back_another(shout, write):
    write("in/a.json", '{"title": "I doubt"}')
    write("in/b.json", '{"title": "Go"}')
    shout("in", "out", "--min-confidence=0.5")
    assert (text_of("out/a.json"), text_of("out/b.json")) == ("{}", '{"title": "GO"}')


def test_a_folder_of_plain_text_is_translated(shout, write):
    shout(write("in/a.txt", "go\n").parent, "out")
    assert text_of("out/a.txt") == "GO\n"
