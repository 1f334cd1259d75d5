"""The judge's page in a real browser, from export to import."""

import json
import re
import time
from pathlib import Path

import pytest

from browser import ENTER
from harness import api
from harness.store.criteria import Span
from harness.store.judgements import JudgementStore
from harness.store.run import Run
from human.study import OUTPUTS, imported, make_run, refused

SHIFT, LEFT, RIGHT, UP, DELETE, PAGE_UP, PAGE_DOWN = "\ue008\ue012\ue014\ue013\ue017\ue00e\ue00f"


class Page:
    def __init__(self, browser, run, **flags):
        self.browser, self.run = browser, run
        folder = api.export_sheets(run, judges="anna", kind="html", **flags)["folder"]
        self.path = Path(folder, "anna.html")
        browser.devtools(
            "Browser.setDownloadBehavior", behavior="allow", downloadPath=str(Path("back").resolve())
        )
        self.open()

    def open(self):
        self.browser.post("url", url=self.path.resolve().as_uri())
        ready = (
            "const wait = () => (byId('count').textContent ? arguments[0]() : setTimeout(wait, 5)); wait()"
        )
        self.browser.post("execute/async", script=ready, args=[])

    def shown(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].filter((one) => one.checkVisibility())"
        return self.browser.run(f"{script}.map((one) => one.textContent)", selector)

    def place(self, selector, text=""):
        script = """const [selector, text] = arguments;
            const found = [...document.querySelectorAll(selector)].find((one) => one.textContent.startsWith(text));
            found.scrollIntoView({block: "nearest"});
            const box = found.getBoundingClientRect();
            return [box.x + box.width / 2, box.y + box.height / 2];"""
        return self.browser.run(script, selector, text)

    def click(self, selector, text="", kind="mouse"):
        self.browser.point(kind, self.place(selector, text))

    def drag(self, *words, kind="mouse", side="target"):
        self.browser.point(kind, *(self.place(f"[data-side={side}]", word) for word in words))

    def save(self):
        """The file, under a name of its own."""
        self.click("#save")
        for _ in range(600):
            if new := [path for path in Path("back").glob("anna-*.json") if path.stat().st_size]:
                return new[0].rename(f"back/{-len(list(Path('back').iterdir()))}.json")
            time.sleep(0.05)
        pytest.fail("the page saved no file")

    def ratings(self, cli):
        imported(cli, self.run, self.save())
        assert self.browser.errors() == []
        return JudgementStore(Run.find_finished(self.run)).read().ratings


@pytest.fixture(scope="module", autouse=True)
def _wide(browser):
    browser.post("window/rect", width=1200, height=900)


def one_item(tmp_path, source, text):
    return make_run(tmp_path / "run", {"north": [text]}, sources=[source], references=["la référence"])


def marked(rating, source, text):
    texts = {"source": source, "target": text}
    return [
        (s.severity, s.category, s.start is not None and texts[s.side][s.start : s.end]) for s in rating.spans
    ]


def test_esa_by_mouse_beyond_the_basic_plane_with_text_that_stays_text(cli, browser, tmp_path):
    source, text = "The 𝒜 big dog", "👩‍👩‍👧 </script><img src=x onerror=alert(1)>\x01 𠮷 un gros chien"
    page = Page(browser, one_item(tmp_path, source, text), protocol="esa")
    page.click("#start")
    assert page.shown("#texts .text")[1] == text.replace("\x01", "")
    page.drag("chien", "gros")
    page.click("#severities button", "Major")
    page.drag("big", side="source")
    page.click("#severities button", "Minor")
    page.drag("un")
    page.click("#severities button", "Minor")
    page.click("#marks > :last-child > :last-child")
    page.click("#omit")
    page.click("#severities button", "Major")
    page.click("#slider")
    page.click("#next")
    assert page.shown("#outcome") == ["All done. Thank you."]
    (rating,) = page.ratings(cli).values()
    assert marked(rating, source, text) == [
        ("major", "", "gros chien"),
        ("minor", "", "big"),
        ("major", "", False),
    ]
    assert [span.omission for span in rating.spans] == [False, True, True]
    assert rating.score == 50 and rating.seconds > 0


def test_mqm_by_keyboard_from_right_to_left(cli, browser, tmp_path):
    source, text = "PDF file was not saved", "PDF تم حفظ الملفّ بنجاح"
    page = Page(browser, one_item(tmp_path, source, text), protocol="mqm")
    browser.keys(ENTER, LEFT, LEFT, SHIFT + LEFT, "m", "x")
    browser.keys(LEFT, ENTER)
    assert page.shown("#outcome") == []
    browser.keys("z", "g", LEFT, "s", "z", DELETE, UP, RIGHT, RIGHT, RIGHT, "x", "c", *"odd", ENTER, ENTER)
    (rating,) = page.ratings(cli).values()
    assert marked(rating, source, text) == [
        ("major", "Accuracy/Mistranslation", "تم حفظ"),
        ("minor", "Fluency/Grammar", "الملفّ"),
        ("major", "Accuracy/Omission", "not"),
    ]
    assert (rating.score, rating.comment) == (11, "odd")


def test_esa_by_touch_in_japanese(cli, browser, tmp_path):
    source, text = "Mr Yoshida opened a file", "𠮷田さんはファイルを閉じた。"
    page = Page(browser, one_item(tmp_path, source, text), protocol="esa")
    page.click("#start", kind="touch")
    page.drag("閉", kind="touch")
    page.drag("た", kind="touch")
    page.click("#severities button", "Major", kind="touch")
    page.drag("𠮷", "田", "ん", kind="touch")
    page.click("#severities button", "Minor", kind="touch")
    page.click("#slider", kind="touch")
    (rating,) = page.ratings(cli).values()
    assert rating.spans == (Span("major", "", 10, 13), Span("minor", "", 0, 4))


def test_the_source_waits_and_answers_survive_a_reload_and_a_move(cli, browser, run):
    page = Page(browser, run, size=1)
    browser.keys(ENTER, "3", "1")
    assert "Open the" not in browser.run("return document.body.innerText")
    early = page.save()
    page.open()
    assert page.shown("#count") == ["Step 1 of 2: 2 of 3 done"]
    browser.keys(ENTER, PAGE_UP, "2", "0", ENTER, ENTER, "4")
    assert page.shown("#texts h3") == ["Source", "Translation"]
    late = page.save()

    browser.run("localStorage.clear()")
    page.open()
    assert page.shown("#count") == ["Step 1 of 2: 0 of 3 done"]
    for path in (late, early):
        browser.press("#file", str(path.resolve()))
        assert browser.read("#count") == ["Step 2 of 2: 1 of 3 done"]
    browser.keys(ENTER, PAGE_DOWN, "1")
    assert page.shown("#outcome") == ["1 left unanswered"]
    page.save()
    imported(cli, run, "back")
    ratings = JudgementStore(Run.find_finished(run)).read().ratings
    found = sorted((key.criterion[0], rating.score) for key, rating in ratings.items())
    assert found == [("a", 1), ("a", 4), ("i", 0), ("i", 2), ("i", 3)]


def test_preferences_without_storage(cli, browser, run):
    source = "Object.defineProperty(window, 'localStorage', {get() { throw new Error('denied'); }})"
    blocker = browser.devtools("Page.addScriptToEvaluateOnNewDocument", source=source)
    page = Page(browser, run, protocol="pairwise", systems="north,west", size=4)
    browser.devtools("Page.removeScriptToEvaluateOnNewDocument", **blocker)
    assert "cannot keep your answers" in page.shown(".alert")[0]
    browser.keys(ENTER)
    for _ in range(3):
        browser.keys("1" if page.shown("#texts .text")[1] in OUTPUTS["north"] else "3")
    page.click("#choices button", "Neither")
    assert sorted((key.system, one.score) for key, one in page.ratings(cli).items()) == [
        ("north", 0),
        *[("north", 1)] * 3,
    ]


def page_data(run, **flags):
    folder = api.export_sheets(run, judges="anna", kind="html", **flags)["folder"]
    text = Path(folder, "anna.html").read_text(encoding="utf-8")
    return text, json.loads(re.search(r'type="application/json">(.*?)</script>', text)[1])


def test_the_source_of_the_page_names_no_system_and_marks_no_control(run):
    text, data = page_data(run, protocol="esa", systems="all,reference", repeats=20, degraded=20)
    assert not re.search(r"north|south|west|reference|degraded|[cC]ontrol|https?:", text)
    assert {tuple(item) for item in data["steps"][0]["items"]} == {("id", "texts", "note", "before", "after")}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"score": 101}, "101.0 is not a score"),
        ({"score": "good"}, "not as a judge's page saves it"),
        ({"spans": [{"severity": "minor", "start": 3, "end": 300}]}, "outside the text"),
    ],
)
def test_an_edited_file_is_refused(cli, run, change, cause):
    _, data = page_data(run, protocol="esa", size=1)
    answers = {data["steps"][0]["items"][1]["id"]: {"at": 1, "done": True, "score": 5} | change}
    Path("anna.json").write_text(json.dumps({"harness": "answers", "format": 1, "answers": answers}))
    assert cause in refused(cli, run, "anna.json")
    assert "holds no answers" in refused(cli, run, run / "sheets/anna.html")
