"""`translate --out` on PO, XLIFF and tables."""

import json
import random
import re
from pathlib import Path
from zipfile import ZipFile

import pytest
from translate.storage import factory, xliff2
from xlsxwriter import Workbook

from harness import api

EN_FR = api.Languages("en", "fr")
POT = """# Title
#, fuzzy
msgid ""
msgstr ""
"Project-Id-Version: demo\\n"
"Language: \\n"
"Content-Type: text/plain; charset=CHARSET\\n"
"Plural-Forms: nplurals=INTEGER; plural=EXPRESSION;\\n"

#. A note
#: a.c:1
#, c-format
msgid "Say \\"%s\\"\\n"
"twice\\n"
msgstr ""

#, c-format
msgid "One file"
msgid_plural "%d files"
msgstr[0] ""
msgstr[1] ""

msgctxt "verb"
msgid "Open"
msgstr ""
"""


def catalogue(entries, language="fr", rule="nplurals=2; plural=(n > 1);", charset="UTF-8"):
    fields = f"Language: {language}\\nContent-Type: text/plain; charset={charset}\\nPlural-Forms: {rule}\\n"
    return f'msgid ""\nmsgstr "{fields}"\n\n{entries}'


def xliff(units, version="1.2", more=""):
    if version == "2.0":
        start = (
            '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" srcLang="en"><file id="f">'
        )
        return f"{start}{units}</file></xliff>"
    return (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2" version="1.2"{more}>'
        f'<file original="a" datatype="html" source-language="en"><body>{units}</body></file></xliff>'
    )


def text_of(path):
    return Path(path).read_bytes().decode()


def units_in(path, langs="en-fr"):
    """Confirmed or not."""
    return api.read_systems(path, api.parse_languages(langs))[""]


@pytest.mark.parametrize(
    ("language", "forms"),
    [
        ("fr", ["ONE FILE", "%d FILES"]),
        ("pl", ["ONE FILE", "%d FILES", "%d FILES"]),
        ("ru", ["%d FILES"] * 3),
        ("ja", ["%d FILES"]),
        ("ar", ["%d FILES", "ONE FILE", *["%d FILES"] * 4]),
    ],
)
def test_a_template_gets_the_forms_of_its_language(shout, write, msgfmt, language, forms):
    shout(write("a.pot", POT), "a.po", langs=f"en-{language}")
    assert msgfmt("a.po") == ""
    _, first, plural, _ = factory.getobject("a.po").units
    assert (first.target, plural.target.strings) == ('SAY "%s"\nTWICE\n', forms)
    assert (first.isfuzzy(), first.getlocations(), first.hastypecomment("c-format")) == (
        True,
        ["a.c:1"],
        True,
    )
    assert first.getnotes("translator") == "Unreviewed machine translation by shout, confidence 0.90"
    assert api.read_pairs("a.po", api.Languages("en", language)) == []


def test_the_memory_gives_plurals_and_context_chooses(shout, write, msgfmt):
    rule = "nplurals=4; plural=(n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<12 || n%100>14) ? 1 : n>=0 ? 2 : 3);"
    forms = ["Jeden plik", "%d pliki", "%d plików", "%d pliku"]
    stored = 'msgid "One file"\nmsgid_plural "%d files"\n'
    stored += "".join(f'msgstr[{form}] "{text}"\n' for form, text in enumerate(forms))
    stored += (
        'msgctxt "verb"\nmsgid "Open"\nmsgstr "Otwórz"\nmsgctxt "state"\nmsgid "Open"\nmsgstr "Otwarty"\n'
    )
    stored += 'msgid "Say \\"%s\\"\\ntwice\\n"\nmsgstr "Powiedz „%s”\\ndwa razy\\n"\n'
    memory = write("memory.po", catalogue(stored, "pl", rule))
    template = write("a.pot", POT + '\nmsgid "Open"\nmsgstr ""\n')
    result = shout(template, "a.po", "--corpus", memory, "--format=json", langs="en-pl").json
    exact = [pair.target for pair in api.read_pairs("a.po", api.Languages("en", "pl"))]
    assert exact == ["Powiedz „%s” dwa razy", *forms[:3], "Otwórz"]
    assert (result["outcomes"]["exact"], result["outcomes"]["for_review"]["units"]) == (
        {"units": 5, "words": 7},
        1,
    )
    assert result["bands"]["100"] == {"units": 6, "words": 8}
    assert msgfmt("a.po") == ""


def test_a_stored_translation_with_a_forbidden_term_is_no_match(shout, write):
    memory = write("memory.tsv", "en\tfr\nOpen the folder\tOuvrir le répertoire\n")
    terms = write("terms.tsv", "en\tfr\tstatus\nfolder\trépertoire\tforbidden\n")
    path = write("a.po", catalogue('msgid "Open the folder"\nmsgstr ""\n'))
    shout(path, "b.po", "--corpus", memory, "--glossary", terms)
    assert [pair.target for pair in units_in("b.po")] == ["OPEN THE FOLDER"]


def test_an_unconfirmed_pair_is_never_an_exact_match(shout, write):
    memory = write("memory.po", catalogue('#, fuzzy\nmsgid "Open"\nmsgstr "Ouvrir"\n'))
    shout(
        write("a.po", catalogue('msgid "Open"\nmsgstr ""\n')),
        "b.po",
        "--corpus",
        memory,
        "--keep-unconfirmed",
    )
    assert [(pair.target, pair.state) for pair in units_in("b.po")] == [("Ouvrir", "fuzzy")]


def test_a_locale_tree_has_its_template_under_the_source_language(shout, write):
    entry = 'msgid "{}"\nmsgstr "{}"\n\n'.format
    write("locale/en/LC_MESSAGES/a.po", catalogue(entry("Open", "") + entry("New", ""), "en"))
    write("locale/fr/LC_MESSAGES/a.po", catalogue(entry("Open", "Ouvrir")))
    write("locale/de/LC_MESSAGES/a.po", catalogue(entry("Open", ""), "de"))
    (written,) = shout("locale", "out", "--format=json").json["files"]
    assert Path(written) == Path("out/fr/LC_MESSAGES/a.po")
    assert [pair.target for pair in units_in(written)] == ["Ouvrir", "NEW"]
    write("locale/en/LC_MESSAGES/a.po", catalogue(entry("Open", "Open") + entry("New", "New"), "en"))
    shout("locale", "other")
    assert text_of("other/fr/LC_MESSAGES/a.po") == text_of("locale/fr/LC_MESSAGES/a.po")


def test_doubtful_and_unsound_outputs_are_not_written(shout, write):
    entries = 'msgid "I doubt"\nmsgstr ""\n\nmsgid "a file"\nmsgid_plural "break %s %s"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    path = write("a.po", catalogue(entries))
    result = shout(path, "b.po", "--min-confidence=0.5", code=1)
    assert text_of("b.po") == text_of(path)
    assert "a.po, line 7: no translation of 'break %s %s': the output lost %s" in result.err
    assert re.search(r"below --min-confidence +1 +2\n.*no sound translation +2 +3", result.out)


def test_drafts_are_kept_unless_asked(shout, write):
    path = write("a.po", catalogue('#, fuzzy\n#| msgid "Old"\nmsgid "New"\nmsgstr "Vieux"\n'))
    assert "Kept 1 unconfirmed translation" in shout(path, "b.po", langs=None).out
    assert text_of("b.po") == text_of(path)
    for _ in range(2):
        shout(path, "b.po", "--retranslate")
        assert text_of("b.po").endswith(
            '\n\n# Unreviewed machine translation by shout, confidence 0.90\n#, fuzzy\nmsgid "New"\nmsgstr "NEW"\n'
        )


def test_a_catalogue_is_updated_to_a_new_template(shout, write, msgfmt):
    old = '# Checked\n#: old.c:9\nmsgctxt "verb"\nmsgid "Open"\nmsgstr "Ouvrir"\n\nmsgid "Gone"\nmsgstr "Parti"\n\n'
    old += '#~ msgid "One file"\n#~ msgstr "Un"\n\n#~ msgid "Older"\n#~ msgstr "Plus vieux"\n'
    write("fr.po", catalogue(old).replace("\n", "\r\n"))
    shout(write("a.pot", POT), "fr.po")
    text = text_of("fr.po")
    assert (msgfmt("fr.po"), "\n" in text.replace("\r\n", "")) == ("", False)
    assert '# Checked\r\nmsgctxt "verb"\r\nmsgid "Open"\r\nmsgstr "Ouvrir"' in text
    assert re.findall(r'#~ msgstr "(.*)"', text) == ["Plus vieux", "Parti"]
    shout("a.pot", "fr.po")
    assert text_of("fr.po") == text
    other = write("b.po", catalogue('msgctxt "verb"\nmsgid "Open"\nmsgstr "Ouvre"\n'))
    assert "its translation of 'Open' is not the input's" in shout(other, "fr.po", code=2).err


def test_a_code_page_is_kept_while_it_can_hold_the_text(shout, write, msgfmt):
    for source, encoding in (("tea", "latin-1"), ("boat", "utf-8")):
        entries = f'msgid "a"\nmsgstr "é"\n\nmsgid "{source}"\nmsgstr ""\n'
        shout(
            write("a.po", catalogue(entries, charset="ISO-8859-1").encode("latin-1")), out := f"{source}.po"
        )
        assert 'msgstr "é"'.encode(encoding) in Path(out).read_bytes()
        assert (msgfmt(out), units_in(out)[0].target) == ("", "é")


def test_xliff_1_keeps_its_codes_and_all_else(shout, write, schema_errors):
    codes = '<g id="1">{}</g> <bpt id="2">&lt;b></bpt>{}<ept id="2">&lt;/b></ept><x id="3"/> {{1}} &amp; '
    codes += '<mrk mtype="protected">Acme</mrk>'
    kept = '<!-- c --><trans-unit id="2" translate="no"><source>no</source></trans-unit>'
    kept += "<trans-unit id='3'><source>done</source><target>fait</target></trans-unit>"
    units = f'<trans-unit id="1" approved="yes"><source>{codes.format("a", "b")}</source><note>n</note></trans-unit>'
    units += (
        f'{kept}<trans-unit id="4"><source>One. Two.</source><seg-source><mrk mtype="seg" mid="1">One.</mrk> '
    )
    units += '<mrk mtype="seg" mid="2">Two.</mrk></seg-source><target state="new"/></trans-unit>'
    shout(write("a.xlf", xliff(units)), "b.xlf")
    text = text_of("b.xlf")
    assert f'state-qualifier="leveraged-mt">{codes.format("A", "B")}</target>' in text
    assert '<mrk mtype="seg" mid="1">ONE.</mrk> <mrk mtype="seg" mid="2">TWO.</mrk></target>' in text
    assert (kept in text, 'target-language="fr"' in text, schema_errors("b.xlf")) == (True, True, set())
    first = factory.getobject("b.xlf").units[0]
    assert (first.isreview(), first.isapproved(), "by shout, confidence 0.90" in first.getnotes()) == (
        True,
        False,
        True,
    )
    assert [pair.target for pair in api.read_pairs("b.xlf", EN_FR)] == ["fait"]


def test_xliff_2_is_marked_by_segment_and_recalled_with_its_codes(shout, write, schema_errors):
    def unit(name, source, target=""):
        return f'<unit id="{name}"><segment><source>{source}</source>{target}</segment></unit>'

    stored = unit("m", 'A <pc id="7">red</pc> car', '<target>Une voiture <pc id="7">rouge</pc></target>')
    memory = write("memory.xlf", xliff(stored, "2.0"))
    units = unit("a", 'A <pc id="1">red</pc> car') + unit(
        "b", 'New<ph id="1"/> <mrk id="m" translate="no">x</mrk>'
    )
    shout(write("a.xlf", xliff(units, "2.0")), "b.xlf", "--corpus", memory)
    assert '<target>Une voiture <pc id="1">rouge</pc></target>' in text_of("b.xlf")
    assert '<target>NEW<ph id="1"/> <mrk id="m" translate="no">x</mrk></target>' in text_of("b.xlf")
    assert [(pair.state, pair.origin) for pair in units_in("b.xlf")] == [
        ("translated", None),
        ("unconfirmed", "mt"),
    ]
    assert schema_errors("b.xlf") == set()
    assert "by shout" in xliff2.Xliff2File.parsefile("b.xlf").units[1].getnotes()


def test_trados_and_memoq_get_their_own_marks(shout, write):
    marks = '<mrk mtype="seg" mid="1">{}</mrk> <mrk mtype="seg" mid="2">{}</mrk>'
    unit = f'<trans-unit id="u"><source>a b</source><seg-source>{marks.format("a", "b")}</seg-source>'
    unit += '<sdl:seg-defs><sdl:seg id="1"/><sdl:seg id="2" locked="true"/></sdl:seg-defs></trans-unit>'
    shout(
        write("a.sdlxliff", xliff(unit, more=' xmlns:sdl="http://sdl.com/FileTypes/SdlXliff/1.0"')),
        "b.sdlxliff",
    )
    defined = '<sdl:seg id="1" conf="Draft" origin="mt" origin-system="shout" percent="90"/>'
    assert f"<target>{marks.format('A', '')}</target><sdl:seg-defs>{defined}" in text_of("b.sdlxliff")
    unit = '<trans-unit id="1" mq:status="NotStarted"{}><source>a</source><target></target></trans-unit>'
    units = unit.format("") + unit.format(' mq:locked="locked"')
    shout(write("a.mqxliff", xliff(units, more=' xmlns:mq="MQXliff"')), "b.mqxliff")
    assert 'mq:status="MachineTranslated" mq:percent="90"><source>a</source><target>A<' in text_of(
        "b.mqxliff"
    )
    assert [pair.target for pair in units_in("b.mqxliff")] == ["A", ""]
    assert api.read_pairs("b.sdlxliff", EN_FR) == api.read_pairs("b.mqxliff", EN_FR) == []


def test_an_earlier_xliff_keeps_its_units_and_loses_nothing(shout, write):
    unit = '<trans-unit id="{}"><source>{}</source>{}</trans-unit>'.format
    kept = unit(1, "same", '<target state="final">même</target><note>ok</note>')
    old = text_of(write("fr.xlf", xliff(kept + unit(2, "old", "<target>vieux</target>"))))
    shout(write("a.xlf", xliff(unit(1, "same", "") + unit(2, "changed", ""))), "fr.xlf")
    assert (kept in text_of("fr.xlf"), text_of("fr.xlf.~1~")) == (True, old)
    assert [pair.target for pair in units_in("fr.xlf")] == ["même", "CHANGED"]


NOTE = "Unreviewed machine translation by shout, confidence 0.90"


@pytest.mark.parametrize(
    ("name", "table", "expected"),
    [
        ("a.txt", "en\tfr\ngo\t\n", f"en\tfr\tstate\torigin\ngo\tGO\tneeds review\t{NOTE}\n"),
        (
            "a.csv",
            '\ufeffJob 7\r\n\r\nkey;English;French\r\n"a";"say ""x""; go";\r\nb;done;"fait"\r\n',
            '\ufeffJob 7\r\n\r\nkey;English;French;state;origin\r\n"a";"say ""x""; go";"SAY ""X""; GO";needs review;'
            f'{NOTE}\r\nb;done;"fait";;\r\n',
        ),
        (
            "a.tsv",
            'source\tstatus\ttarget\n"Hi" there\tnew\nAcme\tDNT\t',
            f'source\tstatus\ttarget\torigin\n"Hi" there\tneeds review\t"HI" THERE\t{NOTE}\nAcme\tDNT\t\t',
        ),
        (
            "a.csv",
            "id,source\n1,go\n",
            f'id,source,target (fr),state,origin\n1,go,GO,needs review,"{NOTE}"\n',
        ),
    ],
)
def test_a_table_gets_its_column_filled(shout, write, name, table, expected):
    for _ in range(2):
        shout(write(name, table), out := f"out-{name}")
        assert text_of(out) == expected
    assert not [pair for pair in api.read_pairs(out, EN_FR) if pair.target.isupper()]


def test_a_workbook_keeps_its_other_parts(shout):
    with Workbook("a.xlsx") as book:
        sheet = book.add_worksheet("Strings")
        for number, row in enumerate(
            [["en", "fr", "length"], ["=go <on>", "", "=LEN(A2)"], ["done", "fait"]]
        ):
            sheet.write_row(number, 0, row, book.add_format({"bold": True}))
        sheet.write_string(1, 0, "=go <on>")
    shout("a.xlsx", "b.xlsx")
    assert api.read_sheets("b.xlsx")[0].rows[1] == ["=go <on>", "=GO <ON>", "0", "needs review", NOTE]
    with ZipFile("a.xlsx") as old, ZipFile("b.xlsx") as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == [
            "xl/worksheets/sheet1.xml"
        ]
        assert b"<f>LEN(A2)</f>" in new.read("xl/worksheets/sheet1.xml")


def test_any_text_comes_back_from_each_format(cli, write, in_process):
    chance = random.Random(1)
    pieces = ["word", " ", '"', "'", "\\", ",", ";", "&", "<", "]]>", "é", "😀", "%s", "{1}", "\n", "\t", "#"]
    texts = list({f"a{''.join(chance.choices(pieces, k=6))}z": None for _ in range(60)})
    write("all.jsonl", json.dumps([{"source": text, "target": "x"} for text in texts]))
    for suffix, filled, empty in (
        ("po", 'msgstr "x"', 'msgstr ""'),
        ("xlf", ">x</", "></"),
        ("csv", ',"x"', ","),
    ):
        api.convert_corpus("all.jsonl", full := f"full.{suffix}", langs="en-fr")
        write(path := f"in.{suffix}", text_of(full).replace(filled, empty))
        summary = api.translate(path, out=f"out.{suffix}", system="copy", langs="en-fr")
        assert summary.outcomes["for_review"][0] == len(texts)
        assert all(pair.source == pair.target for pair in units_in(f"out.{suffix}"))


def test_every_sample_makes_the_round_trip(shout, shared, msgfmt, schema_errors):
    rows = [line.split("\t") for line in text_of(shared / "formats/expected.tsv").splitlines()[1:]]
    samples = {
        row[0]: "-".join(tag.replace("-", "_") for tag in (row[1] or "en", row[2] or "fr"))
        for row in rows
        if not row[0].startswith("tmx")
    }
    assert len(samples) == 23
    samples["po/omegat-fuzzy-context.po"] = "en-be"
    for name, langs in samples.items():
        path, out = shared / "formats" / name, Path(name).name
        api.translate(path, out=out, system="shout", plugin=["shout.py"], corpus="none.tsv", langs=langs)
        before, after = (units_in(each, langs) for each in (path, out))
        if path.read_bytes() != Path(out).read_bytes():
            assert [pair for pair in after if pair.origin == "mt"], name
        finished = [pair for pair in before if pair.target.strip() and pair.state != "untranslated"]
        assert {(pair.id, pair.target) for pair in finished} <= {(pair.id, pair.target) for pair in after}, (
            name
        )
        api.translate(
            out,
            out=(again := f"again-{out}"),
            system="shout",
            plugin=["shout.py"],
            corpus="none.tsv",
            langs=langs,
        )
        assert Path(again).read_bytes() == Path(out).read_bytes(), name
        if path.suffix == ".po":
            assert msgfmt(path) or not msgfmt(out), name
        else:
            assert schema_errors(out) <= schema_errors(path), name


@pytest.mark.parametrize(
    ("name", "text", "out", "problem"),
    [
        ("a.po", catalogue(""), "a.po", "is the input, which is never overwritten"),
        ("a.po", catalogue("", "de"), "b.po", "is from en into de, and the system translates en into fr"),
        ("a.po", "msgid 3", "b.po", "line 1"),
        ("a.xlf", "<xliff>", "b.xlf", "not well-formed"),
        ("a.csv", "Open,\nClose,\n", "b.csv", "head the columns"),
        ("a.tmx", "<tmx/>", "b.tmx", "a.tmx cannot be translated in place"),
        ("a.yml", "a: b", "b.yml", "a.yml cannot be translated in place"),
        ("a.md", "# A", "b.md", "a.md cannot be translated in place"),
        ("a.po", catalogue(""), "b.xlf", "keeps its format"),
    ],
)
def test_what_cannot_be_done_is_refused(shout, write, name, text, out, problem):
    assert problem in shout(write(name, text), out, code=2).err
    assert text_of(name) == text


def test_lines_keep_their_places(shout, write, cli):
    shout(write("a.txt", "one\r\n\r\nI doubt\r\ntwo"), "b.txt", "--min-confidence=0.5")
    assert text_of("b.txt") == "ONE\r\n\r\n\r\nTWO"
    shout("a.txt", write("c.txt", "mine"))
    assert text_of("c.txt.~1~") == "mine"
    flags = ("--langs=en-fr", "--min-confidence=0.5", "a.txt")
    assert cli("translate", "--plugin=shout.py", "--system=shout", *flags).out == "ONE\n\n\nTWO\n"
    assert "gives no confidence" in cli("translate", "--system=copy", *flags).err


def test_a_long_unit_is_made_of_stored_sentences_and_marked(cli, write, in_process):
    sentences = {f"Step {n} is{' very' * 20} long.": f"L'étape {n} est longue." for n in range(3)}
    write("memory.tsv", "en\tfr\n" + "".join(f"{source}\t{target}\n" for source, target in sentences.items()))
    write(
        "a.xlf",
        xliff(f'<trans-unit id="1"><source><g id="1">{" ".join(sentences)}</g></source></trans-unit>'),
    )
    assert cli("translate", "--system=fuzzy", "--corpus=memory.tsv", "a.xlf", "--out=b.xlf").code == 0
    assert f'leveraged-mt"><g id="1">{" ".join(sentences.values())}</g></target>' in text_of("b.xlf")
