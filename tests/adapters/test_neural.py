"""`neural`, which is tested here for the sake of the adapters' models."""

import random
import shutil
from importlib.util import find_spec

import pytest
lazy from safetensors.torch import load_file, save_file
lazy from transformers import AutoTokenizer

from harness.api import HarnessError, Languages, NotApplicableError, Pair, Training, Translator, train
lazy from harness_plugins.systems.neural import training
lazy from harness_plugins.systems.neural.spelling import Spelling

T5 = "google-t5/t5-small"
pytestmark = [
    pytest.mark.skipif(not find_spec("transformers"), reason="the huggingface extra is absent"),
    pytest.mark.filterwarnings("ignore"),
]
EN_FR = Languages("en", "fr")
MEMORY = [
    Pair("Open the sheet.", "Ouvrez le classeur."),
    Pair("Close the sheet.", "Fermez le classeur."),
    Pair("The sheet is empty.", "Le classeur est vide."),
    Pair("The file is not empty.", "Le fichier n'est pas vide."),
    Pair("Warning: %s is open.", "Attention\xa0: %s est ouvert."),
    Pair("Name: {name}", "Nom\xa0: {name}"),
    Pair("Are you sure?", "Êtes-vous sûr\xa0?"),
    Pair("Are you ready?", "Êtes-vous prêt\xa0?"),
    Pair("The sheet is new.", "Le classeur est nouveau."),
    Pair("The sheet is very large.", "Le classeur est très grand."),
    Pair("The page is open.", "La page est ouverte."),
    Pair("Warning: the cell is open.", "Attention\xa0: la cellule est ouverte."),
    Pair("Are you ready now?", "Êtes-vous prêt maintenant\xa0?"),
    Pair("Delete the folder.", "Supprimez le dossier."),
]
DEV = [Pair("Delete the sheet.", "Supprimez le classeur.")]


@pytest.fixture(scope="module")
def saved(download, workers_in_threads, tmp_path_factory):
    download(T5)
    path = tmp_path_factory.mktemp("neural") / "neural.model"
    with workers_in_threads(), train("neural", Training(EN_FR, MEMORY, DEV), {"model": T5}) as translator:
        translator.save(path)
        return path, translator.translate(["The sheet is very old."])


@pytest.fixture(scope="module")
def neural(saved, workers_in_threads):
    with workers_in_threads(), Translator.load(saved[0]) as translator:
        yield translator


def text(translator, source):
    [output] = translator.translate([source])
    assert output.error is None
    return output.text


def test_it_has_the_memory_s_term_and_the_model_s_general_words(saved, neural):
    [output] = saved[1]
    assert output.text.startswith("Le classeur est très ")
    assert "old" not in output.text
    assert Pair(output.examples[0].source, output.examples[0].target) in MEMORY
    assert 0 < output.confidence < 1
    assert neural.translate(["The sheet is very old."]) == [output]


def test_an_exact_match_is_given_as_it_is(neural):
    [output] = neural.translate(["Are you sure?"])
    assert (output.text, output.confidence) == ("Êtes-vous sûr\xa0?", 1)


@pytest.mark.parametrize(
    ("source", "pieces"),
    [
        ("Open <b>{file}</b> before %s leaves.", ["<b>{file}</b>", "%s", "avant"]),
        ("Łukasz wrote 東京 ~ and a ™ on the wall.", ["Łukasz", "東京", "~", "™", "mur"]),
        ("Cell X1 holds Q65Q today.", ["X1", "Q65Q"]),
        ("Warning: the house is open.", ["Attention\xa0: la maison"]),
        ("The house is not old.", ["n'est pas"]),
        ("Open the door.\nClose the window.", [".\nFermez"]),
        ("Are you ready today?", ["aujourd'hui\xa0?"]),
    ],
)
def test_codes_negation_typography_and_what_the_model_cannot_spell_are_kept(neural, source, pieces):
    output = text(neural, source)
    assert all(piece in output for piece in pieces), output


def test_no_sentence_of_a_long_paragraph_is_left_out(neural):
    output = text(neural, " ".join(f"Open the sheet {number}." for number in range(100, 118)))
    assert all(str(number) in output for number in range(100, 118))


def test_a_glossary_and_a_correction_count_at_once(saved, in_process, tmp_path):
    (tmp_path / "terms.tsv").write_text("source\ttarget\nhouse\tdemeure\n", "utf-8")
    with Translator.load(saved[0], glossary=tmp_path / "terms.tsv") as translator:
        assert " demeure est petit" in text(translator, "The house is small.")
        assert "guimbarde" not in text(translator, "The red car is in the garden.")
        translator.learn([Pair("The red car is in the street.", "La guimbarde rouge est dans la rue.")])
        assert text(translator, "The red car is in the garden.") == "La guimbarde rouge est dans le jardin."


def test_any_text_comes_back_from_the_model_s_tokens(download):
    spelling = Spelling(AutoTokenizer.from_pretrained(download(T5)), "", {})
    words = [
        "file",
        "%s",
        "{0}",
        "<b>",
        "Œuvre",
        "x²",
        "a\\b",
        "😀",
        "X1",
        "Q9Q",
        "7",
        "l'été",
        "~/a",
        "日本",
        "½",
    ]
    chance = random.Random(1)
    for _ in range(200):
        source, target = (" ".join(chance.choices(words, k=chance.randint(1, 6))) for _ in "st")
        masks = spelling.masks(source)
        assert spelling.text(spelling.target(target, masks), masks, target) == target


def test_an_unknown_token_becomes_the_memory_s_letter_or_spoils_the_output(download):
    tokenizer = AutoTokenizer.from_pretrained(download(T5))
    spelling, ids = Spelling(tokenizer, "", {}), tokenizer("À tout moment")["input_ids"]
    assert spelling.text(ids, {}, "") is None
    spelling.learn_folds(["À propos", "Êtes-vous là"])
    assert spelling.text(ids, {}, "") == "À tout moment"


def tiny_memory(count=60):
    """In the few letters of the tiny models."""
    words = {"open": "pile", "the": "le", "file": "file", "line": "linee", "top": "toit", "net": "filet"}
    chance = random.Random(1)
    sentences = [chance.sample(sorted(words), 4) for _ in range(count)]
    return [Pair(" ".join(each), " ".join(map(words.get, each))) for each in sentences]


@pytest.mark.parametrize("family", ["true-marian", "true-m2m100", "true-nllb", "madlad", "seamless", "fsmt"])
def test_each_family_trains_and_writes(untrained, in_process, family):
    pairs, languages = tiny_memory(), Languages("en", "de" if family == "fsmt" else "fr")
    options = {"model": str(untrained / family)}
    with train("neural", Training(languages, pairs[:40], pairs[40:]), options) as translator:
        outputs = translator.translate(["the top file", "open the net line top"])
        assert translator.system.facts()["epochs"] > 0
    assert all(output.text for output in outputs)
    assert any(output.examples[0].kind == "similar" for output in outputs)


def test_a_stopped_training_goes_on_to_the_same_result(untrained, in_process, tmp_path, monkeypatch):
    def tables(**settings):
        options = {"model": str(untrained / "true-marian")}
        with train("neural", Training(EN_FR, tiny_memory()), options, **settings) as translator:
            return {
                name: each.tolist() for name, each in translator.system.save().items() if "factor " in name
            }

    whole, update, steps = tables(), training.Trainer._update, []

    def stopping(*arguments):
        steps.append(update(*arguments))
        if len(steps) == 4:
            raise HarnessError("stopped")

    monkeypatch.setattr(training, "_CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training.Trainer, "_update", stopping)
    with pytest.raises(HarnessError, match="stopped"):
        tables(checkpoints=tmp_path)
    assert tables(checkpoints=tmp_path) == whole
    resumed = len(steps)
    tables()
    assert len(steps) - resumed == resumed - 1


def test_minutes_train_longer_and_0_not_at_all(untrained, in_process):
    def epochs(dev=(), **options):
        options["model"] = str(untrained / "true-marian")
        with train("neural", Training(EN_FR, tiny_memory(30), dev), options) as translator:
            return translator.system.facts()["epochs"]

    longest = epochs(minutes=10)
    assert 0 == epochs(minutes=0) < epochs() < longest
    # Train teaches nothing of this, so dev cannot improve.
    assert 0 < epochs([Pair("hot", "hhh hhh")], minutes=10) < longest


def test_a_model_that_cannot_write_the_language_is_refused(untrained, in_process):
    with pytest.raises(NotApplicableError, match="cannot write 100% of the letters"):
        train("neural", Training(EN_FR, [Pair("open", "開く")]), {"model": str(untrained / "true-marian")})


def test_a_saved_system_refuses_another_checkpoint(untrained, in_process, tmp_path):
    weights = shutil.copytree(untrained / "true-marian", tmp_path / "model") / "model.safetensors"
    with train("neural", Training(EN_FR, tiny_memory()), {"model": str(weights.parent)}) as translator:
        translator.save(tmp_path / "saved")
    save_file({name: 2 * each for name, each in load_file(weights).items()}, tmp_path / "other")
    weights.unlink()
    shutil.copy(tmp_path / "other", weights)
    with pytest.raises(HarnessError, match="is not the checkpoint"):
        Translator.load(tmp_path / "saved").translate(["open"])
