"""The page in a real browser, driven over WebDriver."""

import os
import re
import shutil
import subprocess

import httpx
import pytest

ENTER, TAB, DOWN = "\ue007", "\ue004", "\ue015"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, client):
        self.client = client

    def post(self, path, **body):
        return self.client.post(path, json=body).raise_for_status().json()["value"]

    def open(self, run):
        self.post("url", url=(run / "report.html").as_uri())

    def press(self, selector, keys):
        (found,) = self.post("element", using="css selector", value=selector).values()
        self.post(f"element/{found}/value", text=keys)

    def read(self, selector, property="innerText"):
        """Of each element that is on show, once the page has had time to answer typing."""
        script = """const [selector, property, done] = arguments;
            const isShown = (one) => one.checkVisibility();
            const shown = () => [...document.querySelectorAll(selector)].filter(isShown);
            setTimeout(() => done(shown().map((one) => one[property])), 150);"""
        return self.post("execute/async", script=script, args=[selector, property])

    def errors(self):
        return [
            entry["message"] for entry in self.post("se/log", type="browser") if entry["level"] == "SEVERE"
        ]


@pytest.fixture(scope="module")
def browser():
    driver, chromium = shutil.which("chromedriver"), shutil.which("chromium")
    if not driver or not chromium:
        pytest.skip("chromium and chromedriver are not installed")
    with subprocess.Popen([driver, "--port=0"], stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            port = next(
                found[1]
                for line in process.stdout
                if (found := re.search(r"successfully on port (\d+)", line))
            )
            with httpx.Client(base_url=f"http://127.0.0.1:{port}/", timeout=120, trust_env=False) as client:
                wanted = {"alwaysMatch": {"goog:chromeOptions": {"binary": chromium, "args": FLAGS}}}
                session = Browser(client).post("session", capabilities=wanted)["sessionId"]
                client.base_url = client.base_url.join(f"session/{session}/")
                yield Browser(client)
                client.delete(str(client.base_url).rstrip("/"))
        finally:
            process.terminate()


def test_filters_paging_and_the_metric_by_keyboard(browser, linked_run):
    browser.open(linked_run)
    assert browser.read("#count") == ["Segments 1–20 of 90, scored by chrf."]
    browser.press("#next", ENTER)
    assert browser.read(".card h3")[0].startswith("Segment 21")
    browser.press("#band", DOWN)
    browser.press("#metric", DOWN)
    assert browser.read("#count") == ["Segments 1–20 of 30, scored by wer."]
    assert "Pairwise wins by wer" in browser.read("figcaption") != []
    assert "Pairwise wins by chrf" not in browser.read("figcaption")
    browser.press("#search", "ZZZ")
    assert browser.read("#count") == ["No segment matches."]

    browser.open(linked_run)
    browser.press("#sort", "A most ahead")
    assert browser.read(".card:first-child ins") == ["zzz"]
    browser.press("#ngrams button", ENTER)
    (ngram,) = browser.read("#search", "value")
    assert ngram and all(ngram in card for card in browser.read(".card"))
    assert not browser.errors()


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
    assert (browser.read("#count"), browser.read("mark")) == (["Segments 1–1 of 1, scored by qa."], ["50"])
    assert not browser.errors()
