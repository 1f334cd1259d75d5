"""`fused`: an engine's sentence, with the memory's terms, whether the engine is good, poor or useless."""

import json
import random

import pytest

from fitting.__main__ import main as fit
from harness.api import Pair, Training, Translator, code_damage, load_corpus, train

ENGINE = '''
import json
from dataclasses import dataclass

from harness.api import System, Translation, hookimpl, option


class Recital(System):
    """Answers from a table, and fails on anything else."""

    name = "recital"
    handles_codes = True

    @dataclass(frozen=True)
    class Options:
        answers: str = option("{}", help="As JSON.")

    def translate(self, segment):
        return json.loads(self.options.answers).get(segment.source) or Translation.failed("no answer")

    def save(self):
        return {}


@hookimpl
def harness_systems():
    return [Recital]
'''
ANSWERS = {
    "Nevertheless, the user may sometimes want to close the file.": (
        "Il arrive pourtant que l'utilisateur veuille fermer le dossier."
    ),
    "Please close the file before you leave.": "Veuillez fermer le dossier avant de partir.",
    "Open the folder that Grandma knitted.": "Ouvrez le dossier que Mamie a tricoté.",
    "Do not save the notebook today.": "Enregistrez le notebook aujourd'hui.",
    "Grandma knitted <b>%s</b> socks.": "Mamie a tricoté des chaussettes.",
    "Grandma <i>knitted</i> socks": "Mamie <i>a tricoté</i> des chaussettes",
    "Close the current tab now.": "le le le le le le le le le le le le le le le le le le le le",
}


@pytest.fixture(scope="module")
def fuse(tmp_path_factory, workers_in_threads):
    plugin = tmp_path_factory.mktemp("engine") / "recital.py"
    plugin.write_text(ENGINE, encoding="utf-8")

    def make(training, answers, **flags):
        settings = {"recital": {"answers": json.dumps(answers)}}
        with workers_in_threads():
            return train(
                "fused", training, {"engine": "recital"}, settings=settings, plugins=[plugin], **flags
            )

    make.plugins = [plugin]
    return make


@pytest.fixture(scope="module")
def small(small_corpus):
    return load_corpus(str(small_corpus))


@pytest.fixture(scope="module")
def fused(fuse, default_corpus):
    return fuse(Training(default_corpus.languages, default_corpus.train), ANSWERS, protect=False)


def text(translator, source):
    return translator.translate([source])[0].text


def test_it_keeps_the_engines_words_takes_the_memorys_terms_and_says_so(fused):
    [found] = fused.translate(["Please close the file before you leave."])
    assert found.text == "Veuillez fermer le fichier avant de partir."
    engine, change = found.examples
    assert (engine.kind, engine.target, engine.note) == ("engine", ANSWERS[engine.source], "changed")
    assert "fichier" in change.target
    assert "dossier" in change.note and "as in: " in change.note
    assert "que Mamie a tricoté" in text(fused, "Open the folder that Grandma knitted.")


def test_a_good_engines_sentence_is_edited_only_where_train_knows_better(fused):
    source = "Nevertheless, the user may sometimes want to close the file."
    assert text(fused, source) == ANSWERS[source].replace("dossier", "fichier")


def test_codes_and_negation_survive_an_engine_that_loses_them(fused):
    assert "pas" in text(fused, "Do not save the notebook today.").split()
    source = "Grandma knitted <b>%s</b> socks."
    assert "chaussettes" in text(fused, source) and not code_damage(source, text(fused, source))
    assert text(fused, "Grandma <i>knitted</i> socks") == ANSWERS["Grandma <i>knitted</i> socks"]


def test_the_memory_translates_alone_where_the_engine_loops_or_fails(fused):
    assert "onglet" in text(fused, "Close the current tab now.")
    assert "onglet" in text(fused, "Close the first tab now.")
    assert any("failed" in note for note in fused.system.notes)


def test_it_is_saved_taught_and_follows_a_glossary(fused, fuse, tmp_path, in_process):
    fused.save(tmp_path / "m")
    (tmp_path / "terms.tsv").write_text("en\tfr\nfolder\tclasseur\n", encoding="utf-8")
    source = "Open the folder that Grandma knitted."
    assert "classeur que Mamie" in text(
        Translator.load(tmp_path / "m", fuse.plugins, glossary=tmp_path / "terms.tsv"), source
    )
    loaded = Translator.load(tmp_path / "m", fuse.plugins)
    assert text(loaded, source) == text(fused, source)
    loaded.learn(Pair("Close the folder that Grandma knitted.", "Fermez le dossier que Mémé a tricoté."))
    assert "que Mémé a tricoté" in text(loaded, source)


def test_dev_shows_when_either_part_is_better_left_alone(fuse, small, in_process):
    pairs = [*small.dev, *small.test]
    sources, references = [pair.source for pair in small.test], [pair.target for pair in small.test]
    perfect = fuse(small.training, {pair.source: pair.target for pair in pairs})
    same = [
        found.text == wanted for found, wanted in zip(perfect.translate(sources), references, strict=True)
    ]
    assert perfect.system.facts()["lead"] > 0 and sum(same) > 0.85 * len(same)
    shuffled = random.Random(1).sample(pairs, len(pairs))
    useless = fuse(
        small.training, {one.source: other.target for one, other in zip(pairs, shuffled, strict=True)}
    )
    assert useless.translate(sources) == train("hybrid", small).translate(sources)
    assert any("not used" in note for note in useless.system.notes)


def test_a_file_is_judged_without_references(cli, small, small_corpus, tmp_path):
    for name, side in (("good", "target"), ("copied", "source")):
        (tmp_path / name).write_text(
            "".join(f"{getattr(pair, side)}\n" for pair in small.test), encoding="utf-8"
        )
    flags = ["--file", "good=good", "--file", "copied=copied", "--set", "fused.engine=good"]
    flags += ["--set", "futile.kind=fused", "--set", "futile.engine=copied", "--metrics", "bleu", "--no-html"]
    result = cli(
        "run", "--corpus", small_corpus, "--systems", "hybrid,fused,futile", *flags, "--format", "json"
    )
    bleu = {name: entry["scores"]["bleu"]["value"] for name, entry in result.json["systems"].items()}
    assert bleu["futile"] == bleu["hybrid"] < bleu["fused"] - 25


def test_its_weights_can_be_fitted_again(small, small_corpus, tmp_path, capsys):
    (tmp_path / "dev").write_text("".join(f"{pair.target}\n" for pair in small.dev), encoding="utf-8")
    fit(["fused", str(small_corpus), "--outputs", str(tmp_path / "dev"), "--rounds", "1"])
    assert "strong.AGREED_WORDS" in json.loads(capsys.readouterr().out)
