"""TMX, XLIFF and gettext."""

import shutil
import struct
import subprocess

import pytest

from harness.api import HarnessError, by_message, load_corpus, parse_languages, read_outputs, read_pairs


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


def test_files_from_other_tools_give_the_expected_pairs(shared):
    rows = [
        line.split("\t") for line in (shared / "formats/expected.tsv").read_text("utf-8").split("\n")[1:-1]
    ]
    for name, source, target, count, *first in rows:
        # The one file with no pairs and no language in the table says in its header that it is Belarusian.
        target = target or ("fr" if int(count) else "be")
        langs = f"{(source or 'en').replace('-', '_')}-{target.replace('-', '_')}"
        pairs = read_pairs(shared / "formats" / name, parse_languages(langs))
        # The table has one pair for a plural entry, and is otherwise the plain reading of each file.
        singulars = [(forms[0].source, forms[0].target) for forms in by_message(pairs)]
        expected = (int(count), tuple(first))
        if name == "xliff/memoq-tracked-changes.mqxliff":  # All are PartiallyEdited.
            expected = (0, ("", ""))
        elif name == "po/nautilus-af.po":  # One is translator-credits.
            expected = (int(count) - 1, tuple(first))
        elif name == "tmx/okapi-paragraphs-ut.tmx":  # A line break stands before the second step.
            expected = (int(count), tuple(text.replace(".2.", ". 2.") for text in first))
        assert (len(singulars), singulars[0] if pairs else ("", "")) == expected, name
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


@pytest.mark.parametrize("langs", ["en-fr", "en_US-fr_FR", None])
def test_a_memory_that_mixes_a_language_with_its_variety_is_read_whole(langs, write):
    units = [unit(en_US="color", fr="couleur")] * 2000 + [unit(en="hue", fr_FR="teinte")]
    corpus = load_corpus(write("a.tmx", tmx(*units)), langs=langs)
    assert len([*corpus.train, *corpus.dev, *corpus.test]) == 2001
    assert sum("read as one language" in note for note in corpus.notes) == 2


def test_files_that_mix_a_language_with_its_variety_are_all_read(write, read):
    write("tm/a.xlf", xliff(file(trans_unit("one", "un"), "en", "fr")))
    folder = write("tm/b.xlf", xliff(file(trans_unit("two", "deux"), "en-US", "fr-FR"))).parent
    assert read(folder) == [("one", "un"), ("two", "deux")]


def test_varieties_that_a_memory_tells_apart_stay_apart(read):
    memory = tmx(unit(en="file", pt_BR="arquivo", pt="ficheiro"), unit(en="screen", pt_BR="tela"))
    assert read("a.tmx", memory, langs="en-pt") == [("file", "ficheiro")]
    scripts = tmx(unit(en="file", zh="文件"), unit(en="print", zh_TW="列印"))
    assert read("a.tmx", scripts, langs="en-zh") == [("file", "文件")]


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
        (tmx('<tu><tuv lang="en">a</tuv><tuv lang="fr">b</tuv></tu>'), "text outside a <seg>"),
        (xliff(), "is not TMX"),
        ("", "not well-formed"),
    ],
    ids=["entity bomb", "nesting", "cut short", "other encoding", "no seg", "other format", "empty"],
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
PO_PAIRS = [('summer "time"', "été"), ("%d file", "%d fichier"), ("%d files", "%d fichiers")]


@pytest.mark.parametrize("encoding", ["iso-8859-1", "utf-8", "utf-8-sig"])
def test_po_entries_and_what_is_skipped(encoding, write, read):
    path = write("a.po", PO.encode(encoding))
    assert read(path) == PO_PAIRS
    assert read(path, langs="fr-en") == [pair[::-1] for pair in PO_PAIRS]
    assert "Skipped: 1 fuzzy, 1 obsolete, 1 untranslated." in load_corpus(path).notes


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        ('msgid "a\n', "line 24"),
        ('msgid "a"\n', "middle of an entry"),
        (
            'msgid "a"\nmsgid_plural "b"\n\n# sound\nmsgid "c"\nmsgstr "d"\n',
            "line 24: this entry has no msgstr",
        ),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[1] "c"\n', "line 26"),
    ],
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


def test_a_locale_tree_with_an_english_catalogue_is_read_one_way(write, cli, read, tmp_path):
    english = "Please choose the file that you would like to open, and then press the button below it."
    for locale, text in (("en", ""), ("fr", "Choisissez le fichier."), ("de", "Wählen Sie die Datei.")):
        write(f"locale/{locale}/LC_MESSAGES/app.po", f'msgid "{english}"\nmsgstr "{text}"\n')
    write("locale/en/LC_MESSAGES/more.po", 'msgid "Colour"\nmsgstr "Color"\n')
    assert read(tmp_path) == [(english, "Choisissez le fichier.")]
    assert read(tmp_path, langs="fr-en") == [("Choisissez le fichier.", english)]
    assert cli("corpus", "show", "locale", "--langs", "en-fr").err == ""
    with pytest.raises(HarnessError, match="no de text with fr translations"):
        read(tmp_path, langs="de-fr")


@pytest.mark.parametrize(
    ("langs", "word"),
    [("en-sr", "датотека"), ("en-sr_Latn", "datoteka"), ("en-sr@latin", "datoteka"), ("en-ca", "fitxer")],
)
def test_a_locale_keeps_its_modifier(langs, word, write, read, tmp_path):
    for locale, text in (
        ("sr", "датотека"),
        ("sr@latin", "datoteka"),
        ("ca", "fitxer"),
        ("ca@valencia", "arxiu"),
    ):
        write(f"{locale}/LC_MESSAGES/app.po", f'msgid "file"\nmsgstr "{text}"\n')
    assert read(tmp_path, langs=langs) == [("file", word)]


def plural_po(rule, *forms):
    header = f'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\nPlural-Forms: {rule}\\n"\n'
    return (
        header
        + 'msgid "one"\nmsgid_plural "many"\n'
        + "".join(f'msgstr[{n}] "{f}"\n' for n, f in enumerate(forms))
    )


ZERO_FIRST = "nplurals=3; plural=n==0 ? 0 : n==1 ? 1 : 2;"


@pytest.mark.parametrize(
    ("rule", "forms", "expected"),
    [
        (ZERO_FIRST, "abc", [("one", "b"), ("many", "a"), ("many", "c")]),
        ("nplurals=1; plural=0;", "a", [("one", "a"), ("many", "a")]),
        ("nplurals=INTEGER; plural=EXPRESSION;", "ab", [("one", "a"), ("many", "b")]),
        ("nplurals=2; plural=n/0;", "ab", [("one", "a"), ("many", "b")]),
        ("", "abc", []),
    ],
)
def test_plural_forms_pair_by_the_files_own_rule(rule, forms, expected, read):
    assert read("a.po", plural_po(rule, *forms)) == expected


def test_a_catalogue_that_became_xliff_pairs_by_its_rule_and_has_no_header(read):
    header = trans_unit("Language: xx", f"Plural-Forms: {ZERO_FIRST}").replace(
        ">", ' restype="x-gettext-domain-header">', 1
    )
    forms = "".join(map(trans_unit, ("one", "many", "many"), "abc", strict=True))
    catalogue = xliff(file(header + f'<group restype="x-gettext-plurals">{forms}</group>' * 2))
    assert read("a.xlf", catalogue) == [("one", "b"), ("many", "a"), ("many", "c")] * 2


def test_po_as_msgfmt_takes_it(read):
    text = 'msgid "a" msgstr "b" # done\nmsgid "translator-credits"\nmsgstr "Jo"\n'
    text += 'msgctxt "x" msgid "c" "d"\nmsgstr\n"e"\n'
    assert read("a.po", text) == [("a", "b"), ("cd", "e")]


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="gettext is not installed")
def test_mo_keeps_its_system_dependent_strings(write, read):
    path = write(
        "a.po", PO + '#, c-format\nmsgid "%<PRIu64> of %<PRId32>"\nmsgstr "%<PRIu64> sur %<PRId32>"\n'
    )
    subprocess.run(["msgfmt", "-o", path.with_suffix(".mo"), path], check=True)
    assert ("%<PRIu64> of %<PRId32>", "%<PRIu64> sur %<PRId32>") in read(path.with_suffix(".mo"))


def test_keys_do_not_pass_for_source_text(write):
    path = write("fr.po", 'msgid "cart.empty"\nmsgstr "Panier vide"\nmsgid "CART_PAY"\nmsgstr "Payer"\n')
    assert "keys such as 'cart.empty'" in load_corpus(path).warnings[0]


def trados(definition):
    return (
        '<trans-unit id="1" xmlns:sdl="s"><seg-source><mrk mtype="seg" mid="1">a</mrk></seg-source>'
        f'<target><mrk mtype="seg" mid="1">b</mrk></target><sdl:seg-defs><sdl:seg id="1" {definition}/>'
        "</sdl:seg-defs></trans-unit>"
    )


def marked(attributes, state=""):
    return trans_unit("a", "b", state).replace(">", f' xmlns:t="t" {attributes}>', 1)


def xliff_2(state):
    segment = f"<segment {state}><source>a</source><target>b</target></segment>"
    return f'<xliff version="2.0" srcLang="en" trgLang="fr"><file id="f"><unit id="1">{segment}</unit></file></xliff>'


@pytest.mark.parametrize(
    ("content", "is_confirmed"),
    [
        *((trans_unit("a", "b", f'state="{state}"'), False) for state in ("new", "needs-review-l10n")),
        (trans_unit("a", "b", 'state-qualifier="fuzzy-match"'), False),
        (marked('approved="no"'), False),
        (marked('approved="no"', 'state="translated"'), True),
        (marked('approved="yes"', 'state="needs-review-translation"'), True),
        (marked('t:status="PreTranslated"'), False),
        (marked('t:status="Reviewer1Confirmed"'), True),
        (marked('t:confirmed="0"'), False),
        (trados('conf="Draft"'), False),
        (trados('origin="tm"'), False),
        (trados('conf="ApprovedSignOff"'), True),
        (xliff_2('state="initial"'), False),
        (xliff_2('state="reviewed"'), True),
        (xliff_2(""), True),
    ],
)
def test_only_confirmed_targets_are_pairs_but_any_is_an_output(content, is_confirmed, write, read):
    path = write("a.xlf", content if content.startswith("<xliff") else xliff(file(content)))
    assert read(path) == [("a", "b")] * is_confirmed
    assert read_outputs(path, parse_languages("en-fr")) == ["b"]
    assert load_corpus(path, keep_unconfirmed=True).test[0].target == "b"


@pytest.mark.parametrize(
    "content",
    [
        tmx(unit(en='a<ph type="lb"/>b', fr="c<ph>&lt;BR&gt;</ph>d")),
        xliff(file(trans_unit('a<x id="1" ctype="lb"/>b', 'c<x id="1" equiv-text="&#10;"/>d'))),
        xliff(
            file(trans_unit('a<x id="7"/>b', 'c<x id="7"/>d')).replace(
                "<body>", '<header><tag-defs><tag id="7"><ph>&lt;br/&gt;</ph></tag></tag-defs></header><body>'
            )
        ),
        '<xliff version="2.0" srcLang="en" trgLang="fr"><file id="f"><unit id="1">'
        '<originalData><data id="d">&lt;br&gt;</data></originalData><segment>'
        '<source>a<ph id="1" dataRef="d"/>b</source><target>c<ph id="1" subType="xlf:lb"/>d</target>'
        "</segment></unit></file></xliff>",
    ],
    ids=["tmx", "xliff 1.2", "trados", "xliff 2.0"],
)
def test_a_line_break_tag_leaves_a_space(content, read):
    assert read("a.xml", content) == [("a b", "c d")]


def test_a_tag_does_not_take_the_number_of_a_placeholder(write):
    path = write("a.xlf", xliff(file(trans_unit('{1} <g id="1">new</g>', '<g id="1">neuf</g> {1}'))))
    [pair] = load_corpus(path, keep_tags=True).test
    assert (pair.source, pair.target) == ("{1} {2}new{/2}", "{2}neuf{/2} {1}")


@pytest.mark.parametrize(
    "code",
    [
        '<ph id="1">&lt;mq:rxt displaytext="&amp;lt;br/&amp;gt;" val="&amp;lt;br/&amp;gt;"/&gt;</ph>',
        '<ph id="1">&lt;mq:rxt displaytext="\\n" val="\\n"/&gt;</ph>',
        '<ph id="1">&amp;lt;br&amp;gt;</ph>',
        '<ph id="1">&lt;/w:t&gt;&lt;w:cr/&gt;&lt;w:t&gt;</ph>',
        '<ph id="1">&lt;/p&gt;&lt;p&gt;</ph>',
        '<ph id="1">&amp;#10;</ph>',
        '<ph id="1" equiv="LINE_BREAK" disp="&lt;br/&gt;"/>',
        '<x id="1" ctype="x-newline"/>',
        '<x id="1" ctype="x-softbreak"/>',
    ],
)
def test_every_tools_line_break_leaves_a_space(code, read):
    assert read("a.xlf", xliff(file(trans_unit(f"one{code}two", f"un{code}deux")))) == [
        ("one two", "un deux")
    ]


def test_phrases_codes_are_not_text(write):
    marks = '<m:tunit-metadata><m:mark id="2"><m:content>&lt;br/&gt;</m:content></m:mark></m:tunit-metadata>'
    body = (
        '<trans-unit id="1" m:confirmed="1" m:modified-at="1709596800000">'
        "<source>{1>Pay&lt;1}{2}{b>now&lt;b} {name}</source>"
        f"<target>{{1>Payez&lt;1}}{{2}}{{b>vite&lt;b}} {{name}}</target>{marks}</trans-unit>"
    )
    text = xliff(file(body)).replace("<xliff", '<xliff xmlns:m="http://www.memsource.com/mxlf/2.0"')
    (pair,) = read_pairs(write("a.mxliff", text), parse_languages("en-fr"))
    assert (pair.source, pair.target, pair.date) == (
        "Pay now {name}",
        "Payez vite {name}",
        "20240305T000000Z",
    )
    assert pair.target_markup.startswith('<bx id="1"/>Payez<ex id="1"/><x id="2" equiv-text="&lt;br/&gt;"/>')


def test_a_tools_own_states_and_an_approved_copy_are_not_confirmed(read):
    copy = trans_unit("cow", "cow", 'state="needs-translation"').replace('id="1"', 'id="2" approved="yes"')
    units = trans_unit("cat", "chat") + trans_unit("dog", "chat", 'state="x-needs-review"') + copy
    assert read("a.xlf", xliff(file(units))) == [("cat", "chat")]


@pytest.mark.parametrize(
    "note",
    [
        '<termNote type="forbidden">true</termNote>',
        '<descrip type="Status">Forbidden</descrip>',
        '<termNote type="termStatus">deprecated</termNote>',
    ],
)
def test_a_forbidden_term_is_no_pair_and_varieties_of_a_termbase_are_one_language(note, read):
    def entry(tag, source, target, note=""):
        return (
            f'<termEntry><langSet xml:lang="{tag}"><tig><term>{source}</term></tig></langSet>'
            f'<langSet xml:lang="fr"><tig><term>{target}</term>{note}</tig></langSet></termEntry>'
        )

    body = entry("en", "cat", "chat") + entry("en", "cat", "minou", note) + entry("en-US", "dog", "chien")
    assert read("a.tbx", f"<martif><text><body>{body}</body></text></martif>") == [
        ("cat", "chat"),
        ("dog", "chien"),
    ]
