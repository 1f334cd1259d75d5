"""Sweeps over languages, and comparing runs and sweeps whose test sets differ."""

import json
import random
import shutil
from pathlib import Path
from urllib.parse import unquote

import pytest
from lxml import etree, html

from harness import api

RATES = Path(__file__).parents[2] / "docs/rates-example.toml"
SOURCES = [" ".join(f"w{random.Random(f'{n} {i}').randrange(900)}" for i in range(6)) for n in range(300)]
QUICK = {"metrics": "chrf", "jobs": 1}


def catalogue(path, language, pairs):
    path.parent.mkdir(parents=True, exist_ok=True)
    entries = [("", f"Language: {language}\\n"), *pairs]
    path.write_text("".join(f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in entries))


def translated(sources, mark):
    return [(source, source.replace("w", mark)) for source in sources]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A tree of two full languages, a small one and an empty one; a good vendor, and one that lacks `pt_BR`."""
    root = tmp_path_factory.mktemp("project")
    for language, size in {"fr": 300, "pt_BR": 300, "ast": 50, "de": 0, "en_GB": 300}.items():
        pairs = translated(SOURCES[:size], language[0])
        catalogue(root / f"locale/{language}/LC_MESSAGES/app.po", language, pairs)
        good = [(source, target[:-1]) for source, target in pairs]
        catalogue(root / f"good/{language.replace('_', '-').lower()}.po", language, good)
        if language != "pt_BR":
            catalogue(
                root / f"bad/{language}.po", language, [(source, target[:9]) for source, target in pairs]
            )
    (root / "locale/fixture.csv").write_text("a b,c d,e f\ng h,i j,k l\n")
    vendors = [f"{name}={root / name}/{{lang}}.po" for name in ("good", "bad")]
    flags = {"langs": "en-all", "systems": "copy", "file": vendors, "rates": RATES, **QUICK}
    return root, flags, api.sweep(root / "locale", out=root / "january", **flags)


def test_every_language_of_a_tree_gets_a_decision(cli, project):
    root, _, summary = project
    decisions = {own.target_lang: own for own in summary.decisions}
    assert {tag: (own.winner, own.test) for tag, own in decisions.items()} == {
        "ast": (None, 5),
        "fr": ("good", 30),
        "pt-BR": ("good", 30),
    }
    assert decisions["ast"].score is decisions["ast"].saving is None
    assert decisions["fr"].saving.value == pytest.approx(60, abs=3)
    assert list(decisions["pt-BR"].critical_faults) == ["good", "copy"]
    assert [name[-5:] for name in summary.left_out] == ["en-de"] and not summary.has_failures
    assert "bad has no score in pt-BR, and is not compared there." in summary.findings()
    page = html.parse(root / "january/summary.html")
    links = {link.text_content(): root / "january" / unquote(link.get("href")) for link in page.iter("a")}
    assert all(
        api.open_run(path.parent).run.manifest.corpus.target_lang in tag for tag, path in links.items()
    )
    assert len(links) == 3 and "{lang}.po has no file for this language" in page.getroot().text_content()
    assert cli("report", root / "january", "--format=json").json == summary.as_dict()
    assert "too few segments" in cli("report", root / "january", "--format=markdown").out
    cli("report", root / "january", "-o", "page.html")
    assert all(Path(unquote(link.get("href"))).exists() for link in html.parse("page.html").iter("a"))


def test_a_multilingual_memory_is_swept_by_repeated_or_all_languages(cli):
    variants = '<tuv xml:lang="en-US"><seg>{0}</seg></tuv><tuv xml:lang="de-DE"><seg>d {0}</seg></tuv>'
    variants += '<tuv xml:lang="pl"><seg>p {0}</seg></tuv>'
    units = "".join(f"<tu>{variants.format(source)}</tu>" for source in SOURCES[:20])
    Path("m.tmx").write_text(f'<tmx><header srclang="en-US"/><body>{units}</body></tmx>')
    sweep = ["sweep", "--corpus=m.tmx", "--systems=copy", "--metrics=ser", "--jobs=1", "--format=json"]
    for langs, expected in (
        (["--langs=en-all"], ["de-DE", "pl"]),
        (["--langs=en-pl", "--langs=en-de"], ["pl", "de"]),
    ):
        assert [row["target_lang"] for row in cli(*sweep, *langs).json["decisions"]] == expected
    assert cli("report", "latest", "--format=json").json["decisions"][0]["target_lang"] == "pl"
    Path("v.txt").write_text("a\nb\n")
    assert "put {lang} in its path" in cli(*sweep, "--langs=en-all", "--file=v=v.txt").err
    assert "finds no file" in cli(*sweep, "--langs=en-all", "--file=v={lang}.po").err
    assert cli(*sweep, "--langs=en-pl", "--langs=en-fr").code == 2


def test_next_months_sweep_keeps_the_test_set_and_fails_the_gate(cli, project):
    root, flags, _ = project
    for name in ("locale", "good", "bad"):
        shutil.copytree(root / name, name)
    grown = translated([*(f"new {source}" for source in SOURCES[:99]), *SOURCES, "added w1"], "f")
    catalogue(Path("locale/fr/LC_MESSAGES/app.po"), "fr", grown)
    catalogue(Path("good/fr.po"), "fr", [(source, target[:12]) for source, target in grown])
    catalogue(Path("good/pt-br.po"), "pt_BR", [("one", "um")])
    flags = flags | {"file": ["good=good/{lang}.po"], "test_from": root / "january"}
    assert api.sweep("locale", out="february", **flags).has_failures
    result = cli("compare", root / "january", "february", "--fail-on-regression", "-o", "junit.xml")
    failed = etree.parse("junit.xml").xpath("//testcase[failure]")
    assert result.code == 1 and [case.get("name") for case in failed] == ["good: chrf", "run: works"]
    french = api.compare(root / "january", "february").as_dict()["runs"]["locale-en-fr"]
    assert french["segments"] == {"shared": 30, "old": 30, "new": 30}
    assert cli("compare", root / "january", "february/locale-en-fr-train-all").code == 2


def month(name, sources, cut):
    references = [source.replace("w", "m") for source in sources]
    outputs = {"mt": [text[:cut].replace("%s", "") for text in references]}
    return api.score(outputs, [references], source=sources, langs="en-fr", out=name, no_html=True, **QUICK)


def test_runs_are_compared_on_what_they_share_whatever_its_order(cli):
    generator = random.Random(3)
    months = {name: generator.sample(SOURCES[:60], 50) for name in ("jan", "feb", "mar")}
    months["mar"].append("added %s")
    for (name, sources), cut in zip(months.items(), (10, 25, 15), strict=True):
        month(name, sources, cut)
    shared = sorted({*months["feb"]} & {*months["mar"]})
    data = cli("compare", "jan", "feb", "mar", "--format=json").json
    assert data["segments"] == {"shared": len(shared), "old": 50, "new": 51}
    assert f"the {len(shared)} segments that both runs have" in str(data["findings"])
    assert data["comparisons"][0]["new"] == pytest.approx(
        month("alone", shared, 15).scores["mt"]["chrf"].value
    )
    assert [row["segment"] for row in data["newly_unsound"]["mt"]] == [51]
    trend, common = data["trend"], sorted({*shared} & {*months["jan"]})
    assert (trend["runs"], trend["segments"]) == (["jan", "feb", "mar"], len(common))
    assert trend["scores"]["mt"][0]["value"] == pytest.approx(
        month("first", common, 10).scores["mt"]["chrf"].value
    )
    assert "<polyline" in cli("compare", "jan", "feb", "mar", "--format=html").out
    suite = etree.fromstring(cli("compare", "jan", "feb", "--format=junit").out.encode())[0]
    assert (suite.get("tests"), suite.get("failures")) == ("2", "0")


def test_a_run_keeps_an_earlier_test_set_and_resumes(cli, project):
    catalogue(Path("fr.po"), "fr", translated([*SOURCES[:-1], *(f"new {source}" for source in SOURCES)], "x"))
    report = api.run("fr.po", systems="copy", test_from=project[0] / "january", out="run", **QUICK)
    assert [segment.source for segment in report.run.segments] == SOURCES[270:299]
    assert cli("run", "--resume=run", "--systems=fuzzy", "--jobs=1").code == 0


@pytest.mark.parametrize("pattern", ["{}.json", "{}/app.json", "values-{}/strings.xml"])
def test_no_language_of_a_tree_is_left_out_unsaid(cli, pattern):
    is_android = pattern.endswith(".xml")
    for tag in ("en", "fr", "fil", "tzl", *["de-formal"] * (not is_android)):
        texts = {f"key{n}": text.replace("w", tag) for n, text in enumerate(SOURCES[:20])}
        strings = "".join(f'<string name="{key}">{text}</string>' for key, text in texts.items())
        (path := Path("tree", pattern.format(tag).replace("-en", ""))).parent.mkdir(
            parents=True, exist_ok=True
        )
        path.write_text(f"<resources>{strings}</resources>" if is_android else json.dumps(texts))
    summary = api.sweep("tree", langs="en-all", systems="copy", no_html=True, **QUICK)
    assert [own.target_lang for own in summary.decisions] == ["fil", "fr", *["tzl"] * is_android]
    assert sorted(summary.left_out) == ["tree en-de_formal", "tree en-tzl"] * (not is_android)
