"""The faults that show without a reference, and what only looks like one."""

import random

import pytest

from benchmarks.qa import Damager
from harness.codes import code_damage, find_codes, without_codes
from harness.languages import parse_languages
from harness.qa import QualityChecker, inconsistencies
from harness.records import Fault, Pair


def checker(languages: str = "en-pl", pairs: tuple[Pair, ...] = ()) -> QualityChecker:
    return QualityChecker(parse_languages(languages), pairs)


@pytest.mark.parametrize(
    ("languages", "source", "output", "kind", "description", "place"),
    [
        ("en-pl", "Delete %@ now.", "Usuń teraz.", "codes", "lost %@", None),
        ("en-pl", "Run `git add` now.", "Uruchom teraz „git dodaj”.", "codes", "lost `git add`", None),
        ("en-pl", "Wait 15 minutes", "Poczekaj 50 minut", "number", "changed 15 to 50", "50"),
        ("en-pl", "Wait 1.5 hours", "Poczekaj 5,1 godziny", "number", "changed 1.5 to 5.1", "5,1"),
        ("en-pl", "Wait 15 minutes", "Poczekaj kilka minut", "number", "lost 15", None),
        ("en-pl", "The name isn't valid", "Nazwa jest prawidłowa", "negation", "lost a negation", None),
        ("en-pl", "It was deleted", "To nie zostało usunięte", "negation", "added a negation", "nie"),
        ("en-ja", "Cannot open it", "それを開けます", "negation", "lost a negation", None),
        ("en-pl", "Invalid name", "Nie nieprawidłowa nazwa", "negation", "added a negation", "Nie"),
        (
            "en-de",
            "Cannot use an invalid name",
            "Kann ungültigen Namen nutzen",
            "negation",
            "lost a negation",
            None,
        ),
        ("en-ar", "Recent Servers", "Recent Servers", "untranslated", "is a copy of the source", None),
        ("en-pl", "Invoice", "Invoice", "untranslated", "is a copy of the source", None),
        ("en-ar", "Paused Printer", "طابعة", "truncated", "is much shorter than its source", ""),
        ("en-pl", "Open %s", " ", "empty", "has no text", None),
        ("en-pl", "Open the file", "Open the file", "untranslated", "is a copy of the source", None),
        ("en-he", "Calendar", "Calendar", "untranslated", "is a copy of the source", None),
        ("ru-en", "Календарь", "Календарь", "untranslated", "is a copy of the source", None),
        (
            "en-de",
            "Save the file before you go.",
            "Speichern Sie",
            "truncated",
            "is much shorter than its source",
            "",
        ),
        ("en-pl", "Open the file", "Otwórz plik plik plik", "looping", "repeats 'plik'", "plik plik plik"),
        ("en-ru", "Open the file", "Otkryt fajl", "script", "is written in Latin", "Otkryt"),
        ("en-pl", "Open the file", "Otwórz 文件", "script", "is written in Han", "文件"),
        ("en-ka", "Open the file", "Открыть файл", "script", "is written in Cyrillic", "Открыть"),
    ],
)
def test_a_fault_has_its_kind_and_place(
    languages: str, source: str, output: str, kind: str, description: str, place: str | None
) -> None:
    (fault,) = checker(languages).faults(source, output)
    assert (fault.kind, fault.description, fault.severity) == (kind, description, "critical")
    assert (fault.span and output[slice(*fault.span)]) == place


@pytest.mark.parametrize(
    ("languages", "source", "output"),
    [
        ("en-pl", "Failed to save", "Nie udało się zapisać"),
        ("en-pl", "The name isn't valid", "Nazwa jest nieprawidłowa"),
        ("en-pl", "Use --no-cache here", "Użyj tutaj --no-cache"),
        ("en-pl", "It costs 1,000.5 euros", "Kosztuje 1 000,5 euro"),
        ("en-ar", "Page 12", "صفحة ١٢"),
        ("de-en", "Am 01.09.2004 um 19:00", "On 9/1/2004 at 7 pm"),
        ("de-en", "Nach 3 Versuchen", "After three attempts"),
        ("en-de", "Status", "Status"),
        ("en-ja", "%s: PDF", "%s: PDF"),
        ("en-ja", "It must be an integer.", "整数でなければなりません。"),
        ("en_US-en_GB", "Open the file", "Open the file"),
        ("en-sr", "Open the file", "Otvori datoteku"),
        ("en-qaa", "Do not open the file", "Открыть этот файл"),
        ("en-pl", "Go go go", "Dalej dalej dalej"),
        ("en-pl", "", ""),
        ("en-fr", "The name is invalid", "Le nom n'est pas valable"),
        ("en-fa", "Whether the cell expands", "این که خانه گسترش می‌یابد یا نه"),
        ("en-fa", "The name of the widget", "نام ویجت"),
        ("en-fa", "The image has a width of 0", "عرض تصویر صفر است"),
        ("en-ru", "Error loading the icon", "Не удалось загрузить значок"),
        ("en-th", "Unable to close mmap", "ไม่สามารถปิด mmap"),
        ("en-ja", "The column is marked NOT NULL", "この列は親テーブルでNOT NULL指定されています"),
        ("en-pl", "The `height` must be positive.", "Właściwość „height” musi być dodatnia."),
        ("en-de", "directory stack index", "Verzeichnisstapelindex"),
        ("en-de", "Use check [options] file", "Verwenden Sie check [Optionen] Datei"),
        ("en-de", "  -a  select the type\n", "  -a\n          wählt den Typ aus\n"),
        ("en-ja", "help [-dms] [pattern ...]", "help [-dms] [pattern ...]"),
        ("en-ko", "Mike Haertel", "Mike Haertel"),
        ("en-th", "%-e %b %Y", "%-e %b %Ey"),
        ("de-en", "Bestellt am 12.12.19", "Ordered on 12/12/19"),
    ],
)
def test_a_good_translation_has_none(languages: str, source: str, output: str) -> None:
    assert checker(languages).faults(source, output) == []


def test_a_plural_form_may_drop_the_number() -> None:
    assert checker().faults("%d file", "jeden plik", is_plural_form=True) == []
    assert checker("en-ar").faults("%d files", "لا ملفات", is_plural_form=True) == []
    assert checker("en-ar").faults("%d files", "لا %d ملفات", is_plural_form=True) != []
    assert checker().faults("%d file", "jeden plik") == [Fault("codes", "lost %d")]
    assert checker().faults("See example.com/account", "Zobacz", is_plural_form=True) != []


def test_a_key_keeps_its_name() -> None:
    assert checker().faults("Delete", "Delete", context="keyboard label") == []
    assert checker().faults("Delete", "Delete", context="menu") != []


def test_what_a_reference_also_does_is_no_fault() -> None:
    faults = checker().faults(
        "Wait 2 days, 5 hours", "Czekaj dwa dni, pięć godzin", ["Poczekaj dwa dni, 5 godzin"]
    )
    assert faults == [Fault("number", "lost 5")]


def test_references_stand_for_an_unknown_source() -> None:
    references = ["Nie usuwaj 2 plików %s", "Nie usuwaj dwóch plików %s"]
    assert checker().faults(None, "Nie kasuj dwóch plików %s", references) == []
    assert [fault.kind for fault in checker().faults(None, "Usuwaj dwa pliki", references)] == [
        "codes",
        "negation",
    ]
    assert checker().faults(None, "Cokolwiek") == []


def test_train_shows_which_words_are_translated() -> None:
    trained = checker("en-de", (Pair("Folder status", "Status vom Ordner"),))
    assert [len(trained.faults(word, word)) for word in ("Folder", "Status")] == [1, 0]


def test_one_source_translated_in_two_ways() -> None:
    pairs = [Pair("Open", "Otwórz")] * 3 + [Pair("Open", "Otwórz", context="state"), Pair("Open", "Otwarty")]
    faults = inconsistencies(pairs, ["Otwieraj", "Otwórz", "Otwórz", "Czynne", "Otwarte"])
    assert faults == {0: Fault("inconsistent", "is elsewhere translated as 'Otwórz'", None, "minor")}
    assert faults[0].severity == "minor"


@pytest.mark.parametrize("seed", range(5))
def test_seeded_damage_is_flagged_unless_the_reference_has_it(seed: int) -> None:
    clauses = [
        ("open the <b>report</b> for %s", "otwórz <b>raport</b> dla %s"),
        ("copy 25 pages to {folder}", "skopiuj 25 stron do {folder}"),
        ("write to help@example.org today", "napisz dzisiaj do help@example.org"),
        ("do not close the window", "nie zamykaj tego okna"),
        ("wait for 300 seconds", "poczekaj przez 300 sekund"),
    ]
    rng, damager, check = random.Random(seed), Damager("pl", seed), checker()
    for _ in range(20):
        pair = Pair(*(", ".join(side) + "." for side in zip(*rng.sample(clauses, 3), strict=True)))
        assert check.faults(pair.source, pair.target) == []
        for name, way in damager.ways.items():
            if output := way(pair):
                faults = check.faults(pair.source, output)
                assert faults, (name, output)
                assert all(0 <= f.span[0] <= f.span[1] <= len(output) for f in faults if f.span)
                assert check.faults(pair.source, output + " ", [output + " ", pair.target]) == []


@pytest.mark.parametrize(
    "unit", ["](/", "+a", '<a x=" x=" ', "<b></i>", "'{a,plural,x{'", "{a,plural,one{#}}"]
)
def test_a_long_hostile_line_is_sound_against_itself(unit: str) -> None:
    text = unit * (20_000 // len(unit))
    assert len(without_codes(text)) == len(text)
    assert code_damage(text, text) == []
    assert all(text[code.start : code.end] == code.text for code in find_codes(text))


def test_a_comment_is_a_code():
    assert [code.text for code in find_codes("Open <!-- the file --> now")] == ["<!-- the file -->"]
