"""What `translate` does to keep codes whole, which `run` does not."""

import json
import random
import re
import shlex
import sys
from xml.etree import ElementTree as ET

import pytest

from harness.api import Languages, Pair, Training, code_damage, train

SOURCES = [
    '  Open <a href="x">the <b>red</b> file</a> of {name} ',
    "Copy %s & R&D < 3 to %d",
    "{n, plural, one {# file} other {# files in <i>$dir</i>}}",
    "Save &as",
    "First\n  second",
    "plain",
]
SHOUTED = [
    '  OPEN <a href="x">THE <b>RED</b> FILE</a> OF {name} ',
    "COPY %s & R&D < 3 TO %d",
    "{n, plural, one {# FILE} many {# FILES IN <i>$dir</i>} other {# FILES IN <i>$dir</i>}}",
    "SAVE &AS",
    "FIRST\n  SECOND",
    "PLAIN",
]
PLUGIN = """
from harness.api import System, hookimpl

class Shout(System):
    name = "shout"
    def translate(self, segment):
        return segment.source.upper()

class Learner(Shout):
    name, needs_train = "learner", True

class Careless(Shout):
    name, handles_codes = "careless", True

@hookimpl
def harness_systems():
    return [Shout, Learner, Careless]
"""
MEMORY = Training(Languages("en", "fr"), [Pair("Delete %s now", "Supprimer %s maintenant")])


def texts(translator, sources):
    with translator:
        return [each.error or each.text for each in translator.translate(sources)]


def program(expression):
    code = f"import re, sys\nfor line in sys.stdin: print({expression})"
    return shlex.join([sys.executable, "-c", code.replace("line)", "line.strip())")])


@pytest.mark.parametrize("kind", ["deepl", "libretranslate", "openai"])
def test_a_service_that_would_ruin_codes_never_sees_them(service, kind):
    assert texts(service.translator(kind), SOURCES) == SHOUTED
    assert not re.search("href|%s|plural|name", " ".join(service.translated))


@pytest.mark.parametrize(("kind", "field"), [("deepl", "tag_handling"), ("libretranslate", "format")])
def test_a_service_gets_tags_only_where_there_are_codes(service, kind, field):
    texts(service.translator(kind), [*SOURCES[:2], "a < b"])
    plain, tagged = service.requests
    assert (plain.texts, plain.body.get(field, "text")) == (["a < b"], "text")
    assert tagged.body[field] == {"deepl": "xml", "libretranslate": "html"}[kind]
    assert tagged.texts[0] == "Open <g1>the <g2>red</g2> file</g1> of <x5/>"
    assert "".join(ET.fromstring(f"<p>{tagged.texts[1]}</p>").itertext()) == "Copy  & R&D < 3 to "


@pytest.mark.parametrize(
    ("source", "reply", "expected"),
    [
        ("Copy %s to %s", "Vers <x2></x2> & <x1></x1>", "Vers %2$s & %1$s"),
        ("A <b>red car</b>.", "Une<g1> voiture</g1> très <g1>rouge </g1>.", "Une <b>voiture très rouge</b>."),
        ("Copy %s", "Copier", "the output lost %s: 'Copier'"),
        ("A <b>car</b>", "Une voiture <g1></g1>", "the output emptied <b>: 'Une voiture <b></b>'"),
    ],
)
def test_what_a_service_does_to_tags_is_mended_or_fails(service, source, reply, expected):
    service.fault = lambda request: (200, {"translatedText": [reply]})
    assert texts(service.translator("libretranslate"), [source]) == [expected]
    assert len(service.requests) == 1


@pytest.mark.parametrize("name", ["shout", "learner"])
def test_another_plugin_is_protected_also_under_linked(tmp_path, in_process, name):
    (tmp_path / "mine.py").write_text(PLUGIN)
    plugins = [tmp_path / "mine.py"]
    assert texts(train(name, MEMORY, plugins=plugins), SOURCES[:3]) == SHOUTED[:3]
    linked = train("linked", MEMORY, {"fallback": name, "threshold": 101}, plugins=plugins)
    assert texts(linked, SOURCES[:3]) == SHOUTED[:3]


def test_a_system_that_handles_codes_is_checked_all_the_same(tmp_path, in_process):
    (tmp_path / "mine.py").write_text(PLUGIN)
    careless = train("careless", MEMORY, plugins=[tmp_path / "mine.py"])
    assert texts(careless, ["Open {a}"]) == ["the output lost {a}, added {A}: 'OPEN {A}'"]


def test_a_local_engine_that_loses_masks_gets_the_text_itself(in_process):
    no_braces = train("command", MEMORY, {"command": program("re.sub('[{}]', '', line)")})
    assert texts(no_braces, [" Open %s", "Open {a}"]) == [" Open %s", "the output lost {a}: 'Open 1'"]


def test_translate_fails_a_memory_s_wrong_codes_by_line_and_run_scores_them(cli, tmp_path):
    (tmp_path / "tm.tsv").write_text("Delete %s now\tSupprimer %s maintenant\n")
    (tmp_path / "in.txt").write_text(" Delete {name} now \n \nDelete all now\n")
    flags = ["--train", "tm.tsv", "--langs", "en-fr"]
    result = cli("translate", "--system", "fuzzy", *flags, "in.txt")
    assert (result.code, result.out) == (1, " Supprimer {name} maintenant \n \n\n")
    assert "line 3: no translation of 'Delete all now': the output added %s" in result.err
    shout = f"shout={program('str.upper(line)')}"
    cli(
        "run",
        "--systems",
        "",
        "--command",
        shout,
        *flags,
        "--test",
        "tm.tsv",
        "--metrics",
        "ser",
        "--out",
        "r",
    )
    assert json.loads((tmp_path / "r/translations/shout.jsonl").read_text())["text"] == "DELETE %S NOW"


def test_no_mangling_is_handed_over(service):
    chance = random.Random(3)

    def mangle(request):
        words = re.findall(r"\{/?\d+\}|[^\s{]+", request.texts[0])
        for _ in range(chance.randrange(3)):
            words.insert(chance.randrange(len(words)), chance.choice([words.pop, lambda: words[0]])())
        return 200, {"choices": [{"finish_reason": "stop", "message": {"content": " ".join(words)}}]}

    service.fault = mangle
    with service.translator("openai", concurrency=1) as translator:
        sources = [
            source.replace("file", "file" + "s" * n).replace("Copy", "Copy" + "y" * n)
            for source in SOURCES[:3]
            for n in range(20)
        ]
        passed = [pair for pair in zip(sources, translator.translate(sources), strict=True) if pair[1].text]
    assert 10 < len(passed) < len(sources)
    assert not any(code_damage(source, each.text) for source, each in passed)


@pytest.mark.usefixtures("eng_spa", "in_process")
def test_apertium_moves_tags_with_their_words():
    sources = ["I saw the <b>red</b> car in <i>%s</i>.", '<a href="car">The <i>red</i> car</a> is {new}']
    assert texts(train("apertium", Training(Languages("en", "es"))), sources) == [
        "Vi el coche <b>rojo</b> en <i>%s</i>.",
        '<a href="car">El coche <i>rojo</i></a> es {new}',
    ]
