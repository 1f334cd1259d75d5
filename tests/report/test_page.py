"""The page in real browsers, and on paper."""

import io
import re
import shutil
import unicodedata
from pathlib import Path

import pypdf
import pytest

from browser import DOWN, ENTER, TAB, chromium_session, firefox_session
from harness import api
from harness.report import results
from report.conftest import make_sentences

LONG = [f"experiment-2027-transformer-big-{rate}-finetuned-checkpoint-avg" for rate in ("lr3", "lr7")]
FIRST = [
    "Pour: I am 1,000.5 %s",
    "kilo lima mike november",
    "the second version of it",
    "an example, I am sure, I am",
]
SECOND = ["", "", "quite another wording here", ""]


@pytest.fixture(scope="module", params=["chromium", "firefox"])
def browser(request, tmp_path_factory):
    profile = tmp_path_factory.mktemp("profile")
    with firefox_session(profile) if request.param == "firefox" else chromium_session() as started:
        yield started


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    """Long names, two references, near ties, an n-gram within other words, many metrics, and judges."""
    folder, rest = tmp_path_factory.mktemp("awkward"), make_sentences(36)
    rest[0] *= 60
    files = {
        "first": [*FIRST, *rest],
        "second": [*(own or first for own, first in zip(SECOND, FIRST, strict=True)), *rest],
        "a": ["Pour : I am 1,000.5 %s", "kilo x y z w v", "quite another wording", "am I am I am I am"]
        + [f"{line} am" for line in rest],
        "b": ["Pour: Sam 1,000 %d", "kilo lima", "the second version", "an example"]
        + [f"{line} amp" for line in rest],
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")
    report = api.score(
        {LONG[0]: folder / "a", LONG[1]: folder / "b"},
        [folder / "first", folder / "second"],
        source=folder / "first",
        langs="en-fr",
        metrics="chrf,bleu,ter,wer,ser,precision,recall,f,ts1,ts2",
        out=folder / "run",
        jobs=1,
    )
    rows = [f"{number},{name},{number % 5}" for number in range(1, 31) for name in LONG]
    (folder / "ana.csv").write_text("\n".join(["segment,system,accuracy", *rows]), encoding="utf-8")
    api.import_ratings(report.folder, [folder / "ana.csv"], first_segment=1)
    return api.open_run(report.folder)


def test_the_address_holds_the_view(browser, linked_run):
    def view():
        return browser.settled(
            "return ['#count', '#filtered', '.card h3 a'].map((one) => shown(one)[0]?.innerText)"
        )

    browser.open(linked_run)
    assert view()[0] == "Segments 1–20 of 90, scored by chrF."
    browser.press("#document", DOWN)
    browser.press("#second", "archive")
    browser.press("#search", "LO")
    first_page = view()
    assert first_page[1].startswith("Filtered from 90 segments.") and "Document: new" in first_page[1]
    browser.press("#next", ENTER)
    second_page = view()
    assert second_page[0].startswith("Segments 21–40 of ")

    place = "return shown('#cards')[0].getBoundingClientRect().top"
    before = browser.settled(place)
    browser.settled(
        "const list = shown('#metric')[0]; list.value = 'wer'; list.dispatchEvent(new Event('change', {bubbles: true}))"
    )
    by_wer = view()
    assert by_wer == [second_page[0].replace("chrF", "WER"), *second_page[1:]]
    assert abs(browser.settled(place) - before) <= 1
    assert [one for one in browser.read("figcaption") if "Pairwise" in one] == ["Pairwise wins by WER"]

    address = browser.settled("return location.hash")
    browser.post("refresh")
    assert view() == by_wer
    browser.post("back")
    assert view() == second_page
    browser.post("back")
    assert view() == first_page
    browser.open(linked_run, address)
    assert view() == by_wer
    browser.press("nav a", ENTER)
    assert browser.settled("return location.hash") == re.sub("#[a-z-]+", "#scores", address)
    assert not browser.errors()


def test_every_page_and_segment_is_within_reach(browser, linked_run):
    browser.open(linked_run, "#segments?a=gone")
    assert "a=gone" in browser.read("#absent")[0]
    browser.press("#page", f"99{ENTER}")
    assert browser.read("#count")[0].startswith("Segments 81–90 of 90")
    browser.press("#marks", TAB * 3)
    assert browser.settled("return document.activeElement.id") == "next"
    browser.open(linked_run, browser.read(".card h3 a", "hash")[4])
    (top,) = browser.settled(
        "return shown('.linked').map((one) => one.getBoundingClientRect().top / innerHeight)"
    )
    assert browser.read(".linked h3 a") == ["Segment 85"] and 0 < top < 1
    browser.press("#search", "no such words")
    assert browser.read("#count") == ["No segment matches."]


def test_a_segment_that_the_page_lacks_is_explained(browser, cli, linked_run, tmp_path, monkeypatch):
    monkeypatch.setattr(results, "EXCERPT", 30)
    api.open_run(linked_run).save(tmp_path / "report.html")
    browser.open(tmp_path, "#segments?search=%235")
    assert browser.read("#absent code") == ['harness report RUN --search "#5"']
    assert [one["segment"] for one in api.open_run(linked_run).segments(search="#5")] == [5]


def test_wins_and_ngrams_are_counted_as_in_the_tables(browser, awkward):
    a, b = LONG
    test = awkward.primary.between(a, b)
    scores = [awkward.segment_scores("chrf", name)[4] for name in LONG]
    assert scores[0] != scores[1] and round(scores[0], 1) == round(scores[1], 1)
    for show, count in ("ahead", test.wins), ("behind", test.losses):
        browser.open(awkward.folder, f"#segments?a={a}&b={b}&show={show}")
        assert f" of {count}," in browser.read("#count")[0]
    browser.open(awkward.folder, "#segments?segment=5")
    assert len(set(browser.read(".linked .output .score"))) == 2

    (lead,) = (lead for lead in awkward.ngrams.leads(a, b) if lead.ngram == "am")
    browser.press("#ngrams a[href*='ngram=am&']", ENTER)
    assert browser.read("#count")[0].startswith("Segments 1–2 of 2")
    assert f"right {lead.right} times" in browser.read("#filtered")[0]
    assert set(browser.read("mark.found")) == {"am"}
    browser.open(awkward.folder, "#segments?search=POUR+:+i")
    assert "".join(browser.read("mark.found")) == "Pour : I"


def test_differences_leave_nothing_out(browser, awkward):
    def marks(segment, selector, property="textContent"):
        return browser.read(f".card:nth-child({segment}) {selector}", property)

    browser.open(awkward.folder, f"#segments?a={LONG[0]}")
    assert marks(1, "ins") == [" ", "Sam 1,000 %d"] and marks(1, "del") == ["I am 1,000.5 %s"]
    assert marks(2, ".note del") == ["lima mike november"]
    assert marks(3, ".against") == ["against reference 2", "against reference 1"]
    browser.press("#second", DOWN * (1 + awkward.systems.index(LONG[1])))
    assert marks(2, "ins") == ["x y z w v", "lima"] and not marks(2, "del")

    browser.open(awkward.folder)
    browser.settled("for (const one of shown('details.folded')) one.open = true")
    table = "[aria-label*='differ most']"
    assert [line.split(":")[0] for line in browser.read(f"{table} td:last-child")[0].splitlines()] == [
        "Source",
        "Translation",
        "Reference",
    ]
    number = browser.read(f"{table} a")[0]
    browser.press(f"{table} a", ENTER)
    assert browser.read(".linked h3 a") == [f"Segment {number}"]


def test_a_phone_shows_it_all_with_long_names(browser, awkward, linked_run, tmp_path):
    awkward.save(tmp_path / "report.html")
    browser.open_narrow(tmp_path)
    faults = browser.settled("""
        const box = (one) => one.getBoundingClientRect(), width = document.documentElement.clientWidth;
        return [
          ...shown("html, #ngrams :is(th, td)").filter((one) => one.scrollWidth > one.clientWidth),
          ...shown("nav a, nav select, .chart text").filter((one) => box(one).left < 0 || box(one).right > width),
          ...shown("tbody th").filter((one) => box(one).width > width / 2),
          ...shown(".chart .name, .chart .tick").filter((one) => box(one).height < 11),
        ].map((one) => one.outerHTML.slice(0, 80))""")
    assert faults == []
    labels = browser.read("#scores .name", "textContent")
    assert sorted(re.search("lr.", label)[0] for label in labels) == ["lr3", "lr7"]
    browser.open(linked_run)
    assert "engine · 100%" in browser.read("#hand-over .margin text", "textContent")


def test_on_a4_nothing_is_lost_shrunk_or_parted(browser, awkward):
    browser.open(awkward.folder, "#segments?search=kilo")
    pages, sizes = [], set()

    def note_size(text, matrix, text_matrix, font, size):
        if text.strip():
            sizes.add(size * abs(complex(*matrix[:2]) * complex(*text_matrix[:2])))

    for page in pypdf.PdfReader(io.BytesIO(browser.pdf())).pages:
        pages.append(unicodedata.normalize("NFKC", page.extract_text(visitor_text=note_size)))
    assert min(sizes) >= 7
    pages = ["".join(page.split()) for page in pages]
    for scores in awkward.scores.values():
        assert all(f"[{one.low:.1f},{one.high:.1f}]" in pages[0] + pages[1] for one in scores.values())
    titles = browser.read("h2, section > h3, summary, figcaption")
    assert [title for title in titles for page in pages if page.endswith("".join(title.split()))] == []
    assert "Filteredfrom40segments" in "".join(pages) and "Search:“kilo”" in "".join(pages)
    assert not browser.read("details[open]")


def test_the_first_screen_answers_each_question(browser, linked_run, tmp_path):
    run = shutil.copytree(linked_run, tmp_path / "run")
    browser.open(run)
    assert browser.read(".short") == ["engine", "Significant by chrF in these 2 documents (p\xa0<\xa00.001)"]
    assert "--rates" in browser.read("header .onward")[0]

    rows = [f"{n},{name},{score}" for n in range(31, 61) for name, score in (("archive", 4), ("engine", 0))]
    (tmp_path / "ana.csv").write_text("\n".join(["segment,system,accuracy", *rows]), encoding="utf-8")
    api.import_ratings(run, [tmp_path / "ana.csv"], first_segment=1)
    report = api.open_run(run, rates=Path(__file__).parents[2] / "docs/rates-example.toml")
    report.save(run / "report.html")
    browser.open(run)
    which, sure, saves, judges = browser.read(".short")
    assert (which, judges) == ("archive", "A different leader from chrF")
    assert sure.startswith("Significant by the judges") and saves.endswith("% with engine")
    assert sorted(browser.read(".answer li")) == sorted(report.findings)


def test_examples_open_by_keyboard(browser, cli, small_run):
    cli("report", small_run, "--out", small_run / "report.html")
    browser.open(small_run)
    assert not browser.read(".example")
    browser.press(".output summary", ENTER)
    assert browser.read(".example")
    assert len(browser.read("svg[role=img]")) == 6
    assert not browser.errors()


def test_right_to_left_text_and_markup(browser, score, tmp_path):
    lines = ["%s تم حفظ الملف", "</script><img src=x onerror=\"document.title='x'\"><!--"]
    score(lines, {"<i>a": ["%s تم فتح الملف", lines[1]]}, langs="en-ar")
    browser.open(tmp_path / "run")
    assert browser.read(".output .text", "dir") == ["rtl", "ltr"]
    assert browser.read(".given .text") == lines
    assert browser.read(".card ins") == ["فتح"]
    assert not browser.read("img, i") and not browser.errors()


def test_faults_are_listed_by_kind_and_marked_in_place(browser, cli, tmp_path):
    (tmp_path / "src.en").write_text("Wait 15 minutes\nOpen the file\nDelete %s now\n", encoding="utf-8")
    (tmp_path / "a.pl").write_text("🙂 Poczekaj 50 minut\nOtwórz plik\nUsuń to teraz\n", encoding="utf-8")
    cli("score", "a.pl", "--source=src.en", "--langs=en-pl", "--out=run", "--jobs=1")
    browser.open(tmp_path / "run")
    browser.press("#list-faults", ENTER)
    assert browser.read(".tag.fault") == ["! changed 15 to 50", "! lost %s"]
    browser.press("#kind", "number")
    assert (browser.read("#count"), browser.read("mark")) == (["Segments 1–1 of 1, scored by QA."], ["50"])
    assert not browser.errors()


def test_the_judges_errors_are_marked_filtered_and_sorted(browser, score, cli, tmp_path):
    outputs = {"a": [" 🙂 un deux trois", "quatre <b>cinq</b>", "six"], "b": ["un", "deux", "trois"]}
    score(["un deux", "trois quatre", "cinq six"], outputs)
    rows = [
        "segment,system,rater,target,category,severity,comment",
        "1,a,ana,🙂 un <v>deux</v> trois,Fluency/Grammar,Minor",
        "2,a,<img src=x>,quatre <v><b>cinq</b></v>,Accuracy/Addition,Major",
        "1,reference,ana,<v>un</v> deux,Other,Minor",
        "1,b,ana,un,No-error,No-error,<i>terse</i>",
    ]
    (tmp_path / "mqm.csv").write_text("\n".join(rows), encoding="utf-8")
    assert cli("human", "import", "run", "mqm.csv").code == 0
    browser.open(tmp_path / "run")
    assert browser.read(".card mark") == ["un", "deux", "<b>cinq</b>"]
    assert browser.read(".card .rating q") == ["<i>terse</i>"]
    browser.press("#first", "a")
    browser.press("#sort", "A's worst rated")
    assert browser.read(".card h3") == ["Segment 2", "Segment 1", "Segment 3"]
    browser.press("#error", "Accuracy")
    assert browser.read(".card .rating bdi") == ["<img src=x>", "<b>cinq</b>"]
    assert not browser.errors()
