"""TMX, XLIFF and gettext."""

import shutil
import struct
import subprocess

import pytest

from harness.api import HarnessError, load_corpus


def tmx(*units, doctype=""):
    body = "".join(units)
    return (
        f'<?xml version="1.0"?>{doctype}<tmx version="1.4"><header srclang="en-US"/><body>{body}</body></tmx>'
    )


def unit(attributes="", properties="", **texts):
    variants = (f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in texts.items())
    return f"<tu {attributes}>{properties}{''.join(variants)}</tu>"


def xliff(*files):
    return f'<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">{"".join(files)}</xliff>'


def file(units, source="en", target="fr", name="a.html"):
    return f'<file original="{name}" source-language="{source}" target-language="{target}"><body>{units}</body></file>'


def trans_unit(source, target, state=""):
    return f'<trans-unit id="1"><source>{source}</source><target {state}>{target}</target></trans-unit>'


def test_files_from_other_tools_give_the_expected_pairs(shared, read):
    rows = [
        line.split("\t") for line in (shared / "formats/expected.tsv").read_text("utf-8").split("\n")[1:-1]
    ]
    for name, source, target, count, *first in rows:
        # The one file with no pairs and no language in the table says in its header that it is Belarusian.
        target = target or ("fr" if int(count) else "be")
        langs = f"{(source or 'en').replace('-', '_')}-{target.replace('-', '_')}"
        pairs = read(shared / "formats" / name, langs=langs)
        assert (len(pairs), list(pairs[0]) if pairs else ["", ""]) == (int(count), first), name
    assert len(rows) > 35


def test_a_bare_language_finds_its_only_variety(read):
    memory = tmx(unit(en_US="one", de="eins"), unit(en_US="two", fr_CA="deux", zh_CN="二"))
    assert read("a.tmx", memory) == [("two", "deux")]
    assert read("a.tmx", memory, langs="zh_Hans-en") == [("二", "two")]
    with pytest.raises(HarnessError, match="its languages are de, en-US, fr-CA, zh-CN"):
        read("a.tmx", memory, langs="en-fr_FR")


def test_a_second_variety_late_in_the_file_is_noticed(read):
    early = [unit(en_US="color", fr="couleur")] * 2000
    with pytest.raises(HarnessError, match="en-GB, en-US, fr"):
        read("a.tmx", tmx(*early, unit(en_GB="colour", fr="couleur")))
    assert read("a.tmx", tmx(*early, unit(en="hue", fr="teinte"))) == [("hue", "teinte")]


def test_the_direction_comes_from_the_file_and_beats_its_name(write):
    corpus = load_corpus(write("memory-pt-br.tmx", tmx(unit(pt_BR="um", en_US="one"))))
    assert (str(corpus.languages), corpus.test[0].source) == ("en_US-pt_BR", "one")


@pytest.mark.parametrize(
    ("name", "content", "kept"),
    [
        (
            "a.tmx",
            tmx(
                unit(
                    en='<bpt i="1" x="1">[b]</bpt>Red<ept i="1">[/b]</ept> <ph x="2">[br]</ph>car',
                    fr='<ph x="2">[br]</ph>Auto <bpt i="7" x="1">[b]</bpt>rouge<ept i="7">[/b]</ept>',
                )
            ),
            ("{1}Red{/1} {2}car", "{2}Auto {1}rouge{/1}"),
        ),
        (
            "a.xlf",
            xliff(
                file(trans_unit('<g id="a">Red</g> <x id="b"/>car', '<x id="b"/>Auto <g id="a">rouge</g>'))
            ),
            ("{1}Red{/1} {2}car", "{2}Auto {1}rouge{/1}"),
        ),
        (
            "a.xml",
            '<xliff version="2.0" srcLang="en" trgLang="fr"><file id="f"><unit id="u"><segment>'
            '<source><sc id="1"/>Red<ec startRef="1"/> <mrk id="m">car</mrk></source>'
            '<target>Auto <sc id="1"/>rouge<ec startRef="1"/></target></segment></unit></file></xliff>',
            ("{1}Red{/1} car", "Auto {1}rouge{/1}"),
        ),
    ],
    ids=["tmx", "xliff 1.2", "xliff 2.0"],
)
def test_inline_tags_are_dropped_or_numbered(name, content, kept, write):
    path = write(name, content)
    for keep_tags, expected in ((False, ("Red car", "Auto rouge")), (True, kept)):
        corpus = load_corpus(path, keep_tags=keep_tags)
        assert (corpus.test[0].source, corpus.test[0].target) == expected
        assert "Segments with inline tags: 1." in corpus.notes[0]


def test_each_xliff_file_has_its_own_direction(read):
    files = (file(trans_unit("one", "un")), file(trans_unit("deux", "two"), "fr", "en"))
    assert read("a.xlf", xliff(*files, file(trans_unit("x", "y"), "en", "de"))) == [
        ("one", "un"),
        ("two", "deux"),
    ]


def test_machine_translated_units_are_counted(write):
    trados = (
        '<trans-unit id="1" xmlns:sdl="s"><seg-source><mrk mtype="seg" mid="1">c</mrk></seg-source>'
        '<target><mrk mtype="seg" mid="1">d</mrk></target>'
        '<sdl:seg-defs><sdl:seg id="1" origin="nmt"/></sdl:seg-defs></trans-unit>'
    )
    memoq = trans_unit("e", "f").replace(">", ' xmlns:mq="m" mq:status="MachineTranslated">', 1)
    standard = trans_unit("a", "b", 'state-qualifier="leveraged-mt"')
    write("all/a.xlf", xliff(file(standard + trados + memoq + trans_unit("g", "h", 'state="translated"'))))
    units = (
        unit('creationid="MT!"', en="i", fr="j"),
        unit('creationid="MT!" changeid="Jo"', en="k", fr="l"),
        unit(properties='<prop type="x-Origin">MT</prop>', en="m", fr="n"),
        unit(properties='<prop type="x-Origin">TM</prop>', en="o", fr="p"),
    )
    folder = write("all/b.tmx", tmx(*units)).parent
    assert "machine-translated: 5," in load_corpus(folder).warnings[0]


@pytest.mark.parametrize(
    "doctype",
    [
        '<!DOCTYPE tmx [<!ENTITY secret SYSTEM "{text}">]>',
        '<!DOCTYPE tmx SYSTEM "{definitions}">',
        '<!DOCTYPE tmx [<!ENTITY % outer SYSTEM "{definitions}"> %outer;]>',
    ],
)
def test_nothing_outside_the_file_is_loaded(doctype, write, read):
    text, definitions = write("secret.txt", "hunter2"), write("a.dtd", '<!ENTITY secret "hunter2">')
    doctype = doctype.format(text=text.as_uri(), definitions=definitions.as_uri())
    with pytest.raises(HarnessError, match="never loaded") as refusal:
        read("a.tmx", tmx(unit(en="a &secret;", fr="b"), doctype=doctype))
    assert "hunter2" not in str(refusal.value)


LAUGHS = "".join(f'<!ENTITY e{level + 1} "{f"&e{level};" * 10}">' for level in range(10))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (tmx(unit(en="&e10;", fr="b"), doctype=f'<!DOCTYPE tmx [<!ENTITY e0 "ha">{LAUGHS}]>'), "entit"),
        (tmx(unit(en="<hi>" * 200 + "a" + "</hi>" * 200, fr="b")), "nest more than 100 deep"),
        (tmx(unit(en="a", fr="b"))[:-10], "not well-formed"),
        (tmx(unit(en="a", fr="é")).encode("cp1252"), "give --encoding"),
        (xliff(), "is not TMX"),
        ("", "not well-formed"),
    ],
    ids=["entity bomb", "nesting", "cut short", "other encoding", "other format", "empty"],
)
def test_unsound_xml_is_refused(content, cause, read):
    with pytest.raises(HarnessError, match=cause):
        read("a.tmx", content)


@pytest.mark.parametrize(
    ("declared", "actual"),
    [
        ("utf-16", "utf-16"),
        ("utf-8", "utf-16"),
        ("utf-16", "utf-8-sig"),
        ("utf-16", "utf-8"),
        ("cp1252",) * 2,
    ],
)
def test_xml_saved_again_in_another_encoding(declared, actual, read):
    memory = tmx(unit(en="summer", fr="été")).replace("?>", f' encoding="{declared}"?>')
    assert read("a.tmx", memory.encode(actual)) == [("summer", "été")]


def test_the_encoding_option_overrides_the_declaration(write):
    memory = tmx(unit(en="summer", fr="été")).replace("?>", ' encoding="utf-8"?>')
    assert load_corpus(write("a.tmx", memory.encode("cp1252")), encoding="cp1252").test[0].target == "été"


PO = r"""
msgid ""
msgstr "Language: fr\nContent-Type: text/plain; charset=ISO-8859-1\n"

#, fuzzy, c-format
msgid "doubtful"
msgstr "douteux"

#, fuzzy
#~ msgid "gone"
#~ msgstr "parti"

msgctxt "season"
msgid "sum"
  "mer \"time\"\n"
msgstr "\351té\n"
msgid "%d file"
msgid_plural "%d files"
msgstr[0] "%d fichier"
msgstr[1] "%d fichiers"

msgid "new"
msgstr ""
"""
PO_PAIRS = [('summer "time"', "été"), ("%d file", "%d fichier")]


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-8", "utf-8-sig"])
def test_po_entries_and_what_is_skipped(encoding, write, read):
    path = write("a.po", PO.encode(encoding))
    assert read(path) == PO_PAIRS
    assert read(path, langs="fr-en") == [pair[::-1] for pair in PO_PAIRS]
    assert "Skipped: 1 fuzzy, 1 obsolete, 1 untranslated." in load_corpus(path).notes


@pytest.mark.parametrize(
    ("damage", "cause"), [('msgid "a\n', "line 24"), ('msgid "a"\n', "middle of an entry")]
)
def test_a_damaged_po_is_refused(damage, cause, read):
    with pytest.raises(HarnessError, match=cause):
        read("a.po", PO + damage)


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
@pytest.mark.parametrize("order", ["big", "little"])
def test_mo_gives_what_its_po_does(order, write, read):
    path = write("a.po", PO.encode("iso-8859-1"))
    subprocess.run(["msgfmt", f"--endianness={order}", "-o", path.with_suffix(".mo"), path], check=True)
    assert sorted(read(path.with_suffix(".mo"))) == sorted(PO_PAIRS)
    assert read(path.parent) == PO_PAIRS


def test_an_mo_that_claims_more_than_it_holds_is_refused(read):
    with pytest.raises(HarnessError, match="cut short"):
        read("a.mo", struct.pack("<5I", 0x950412DE, 0, 0xFFFFFFFF, 20, 20))


@pytest.mark.parametrize(("name", "langs"), [("pt_BR.po", "en-pt_BR"), ("app-es.po", "en-es")])
def test_a_catalogue_with_no_header_is_known_by_its_name(name, langs, write):
    assert str(load_corpus(write(name, 'msgid "file"\nmsgstr "archivo"\n')).languages) == langs


def test_a_locale_folder_gives_the_language_asked_for(write, read, tmp_path):
    for locale, word in (("pt", "ficheiro"), ("pt_BR", "arquivo"), ("de", "Datei")):
        write(f"{locale}/LC_MESSAGES/app.po", f'msgid "file"\nmsgstr "{word}"\n')
    assert read(tmp_path, langs="en-pt") == [("file", "ficheiro")]
    assert read(tmp_path, langs="pt_BR-en") == [("arquivo", "file")]
