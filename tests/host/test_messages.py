"""Taking a message apart, and putting it together again."""

import re

import pytest

from harness.api import Message, category_of_form, code_damage, with_codes_of, without_access_key
from harness.messages import Masked, with_access_key

FILES = "{n, plural, =0 {none} one {a file} other {# files}}"
POLISH = "nplurals=3; plural=n==1 ? 0 : n%10>=2 && n%10<=4 && (n%100<10 || n%100>=20) ? 1 : 2;"


def shouted(source, language):
    """With each piece in capitals, apart from its placeholders."""
    message = Message(source, language)
    return message.join(
        [re.sub(r"(?<![{\w])\w+", lambda word: word[0].upper(), piece.text) for piece in message.pieces]
    )


@pytest.mark.parametrize(
    ("source", "language", "expected"),
    [
        (" \tplain\n", "fr", " \tPLAIN\n"),
        ("  ", "fr", "  "),
        (f"has {FILES}.", "de", "HAS {n, plural, =0 {NONE} one {A FILE} other {# FILES}}."),
        (FILES, "ja", "{n, plural, =0 {NONE} other {# FILES}}"),
        (FILES, "pl", "{n, plural, =0 {NONE} one {A FILE} few {# FILES} many {# FILES} other {# FILES}}"),
        (FILES, "ru", "{n, plural, =0 {NONE} one {# FILE} few {# FILES} many {# FILES} other {# FILES}}"),
        (
            "{n, plural, one {has one tab} other {has # tabs}}",
            "hi",
            "{n, plural, one {HAS # TAB} other {HAS # TABS}}",
        ),
        ("{n, plural, one {it} other {# tabs}}", "hi", "{n, plural, one {# TABS} other {# TABS}}"),
        (FILES, "qaa", "{n, plural, =0 {NONE} one {A FILE} other {# FILES}}"),
        ("{n, plural, offset:1 other {# more}}", "ja", "{n, plural, offset:1 other {# MORE}}"),
        ("{n, selectordinal, one {#st} other {#th}}", "de", "{n, selectordinal, other {#TH}}"),
        (
            "{g, select, she {her {n, plural, other {# cats}}} other {no. #1}}",
            "ja",
            "{g, select, she {HER {n, plural, other {# CATS}}} other {NO. #1}}",
        ),
    ],
)
def test_branches_are_the_pieces_and_the_categories_are_the_targets(source, language, expected):
    assert shouted(source, language) == expected
    assert not code_damage(source, expected)


def test_an_apostrophe_does_not_quote_the_count():
    assert Message("{n, plural, other {of # x}}", "ja").join(["d'{count} x"]) == "{n, plural, other {d’# x}}"


@pytest.mark.parametrize(
    ("text", "plain", "key"),
    [
        ("Save &As", "Save As", "&A"),
        ("E&xit", "Exit", "&x"),
        ("_Open", "Open", "_O"),
        ("Sa_ve", "Save", "_v"),
        ("開く(~O)...", "開く...", "~O"),
        *((text, text, "") for text in ("R&D", "a & b", "&amp; x", "file_name", "_start", "~user", "&A &B")),
        ("see http://a.org/?a=1&b=2", "see http://a.org/?a=1&b=2", ""),
    ],
)
def test_access_keys_are_told_from_other_marks(text, plain, key):
    assert without_access_key(text, lambda before, after: before + after == "Save") == (plain, key)


@pytest.mark.parametrize(
    ("text", "language", "expected"),
    [
        ("Enregistrer sous", "fr", "Enregistrer &sous"),
        ("Zapisz", "pl", "Zapi&sz"),
        ("%s Ouvrir", "fr", "%s &Ouvrir"),
        ("<strong>Ouvrir</strong>", "fr", "<strong>&Ouvrir</strong>"),
        ("บันทึก", "th", "&บันทึก"),
        ("保存...", "ja", "保存(&S)..."),
    ],
)
def test_a_key_goes_on_a_letter_of_the_translation(text, language, expected):
    assert with_access_key(text, "&s", language) == expected


@pytest.mark.parametrize(
    ("source", "stored", "target", "expected"),
    [
        ("{a} in {b}", "%s in %s", "%2$s: %1$s", "{b}: {a}"),
        ("%d in %s", "{0} in {1}", "{1}: {0}", "%2$s: %1$d"),
        ("{} in {}", "%1 in %2", "%2: %1", "{1}: {0}"),
        ("%d in %s", "%1 in %2", "%1 w %2", "%d w %s"),
        ("{1}a{/1} {2}b{/2}", "<b>a</b> <i>b</i>", "<i>B</i> <b>A</b>", "{2}B{/2} {1}A{/1}"),
        ("%s in", "%s in %s", "%s w %s", None),
    ],
)
def test_a_stored_translation_takes_other_codes(source, stored, target, expected):
    assert with_codes_of(source, stored, target) == expected


def test_gettext_forms_have_categories():
    assert [category_of_form(form, POLISH, "pl") for form in range(3)] == ["one", "few", "many"]
    assert [category_of_form(form, None, "en") for form in range(2)] == ["one", "other"]
    assert category_of_form(1, None, "qaa") == "1"


def test_masks_are_restored_though_an_engine_spaces_them():
    masked = Masked('<a href="x">%s</a> and\n{name}')
    assert masked.text == "{1}{2}{/1} and {5} {4}"
    assert masked.restore("{ 1 }{2}{ / 1} et {5} {4} {9}") == '<a href="x">%s</a> et\n{name} {9}'
