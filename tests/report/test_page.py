"""The page in a real browser."""

from browser import DOWN, ENTER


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
