import json
import re
import shutil
import sys
from importlib.util import find_spec

import pytest
lazy import torch
lazy from safetensors.torch import load_file, save_file
lazy from transformers import AutoTokenizer, GenerationMixin
lazy from transformers.models.nllb.tokenization_nllb import FAIRSEQ_LANGUAGE_CODES as CODES

from harness.api import HarnessError, Languages, NotApplicableError, Training, train
from harness_plugins.adapters.language_codes import nearest_code

T5 = "google-t5/t5-small"
needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="the huggingface extra is absent")
pytestmark = pytest.mark.usefixtures("in_process")


def translator(model, languages=("en", "fr"), **options):
    return train("huggingface", Training(Languages(*languages)), {"model": str(model), **options})


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    if find_spec("torch"):
        torch.set_num_threads(1)


@pytest.fixture(scope="module")
def t5(download):
    download(T5)
    return T5


@needs_extra
@pytest.mark.parametrize(
    ("quantise", "short", "expected"),
    [(False, "Thank you.", "Je vous remercie."), (True, "The car is red.", "La voiture est rouge.")],
)
def test_t5_translates_in_order_and_past_twenty_tokens(t5, quantise, short, expected):
    long = "The house is small, the garden is big, the car is red, the dog is old and the children are happy."
    outputs = translator(t5, beams=1, quantise=quantise).translate([long, "", short, "word " * 600])
    assert outputs[0].text.startswith("La maison est petite")
    assert outputs[0].text.endswith("heureux.")
    assert [output.text for output in outputs[1:3]] == ["", expected]
    assert "the model takes 512" in outputs[3].error


@needs_extra
def test_t5_keeps_codes_though_it_cannot_spell_a_brace(t5):
    [output] = translator(t5, beams=1).translate(["Please type <b>{name}</b> to confirm."])
    [exact] = translator(t5, beams=1, quantise=False).translate(["Please type <b>{name}</b> to confirm."])
    assert exact.text == "Veuillez entrer <b>{name}</b> pour confirmer."
    # The two verbs are nearly tied, and 8-bit arithmetic differs between processors.
    assert re.fullmatch(r"Veuillez (entrer|taper) <b>\{name\}</b> pour confirmer\.", output.text)


@needs_extra
def test_an_output_that_the_cap_cuts_short_fails(t5):
    [output] = translator(t5, ("en", "de"), max_tokens=3).translate(
        ["The house is small and the garden is big."]
    )
    assert "cap of 3 tokens" in output.error


@needs_extra
def test_a_pair_that_t5_lacks_is_refused(t5):
    with pytest.raises(NotApplicableError, match="knows en-de, en-fr, en-ro, not en-es"):
        translator(t5, ("en", "es"))


@needs_extra
def test_an_empty_prefix_switches_t5_s_own_off(t5, notes):
    assert "prefix 'translate English to French: '" in notes(translator(t5))
    assert "prefix" not in notes(translator(t5, prefix=""))


@pytest.fixture
def generated(monkeypatch):
    """The token numbers of each source given to a model, and of its output."""
    calls, generate = [], GenerationMixin.generate

    def record(self, *arguments, **settings):
        outputs = generate(self, *arguments, **settings)
        sources = arguments[0] if arguments else settings["input_ids"]
        calls.extend(zip(sources.tolist(), outputs.tolist(), strict=True))
        return outputs

    monkeypatch.setattr(GenerationMixin, "generate", record)
    return calls


@needs_extra
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("family", "languages", "in_source", "output_starts"),
    [
        ("nllb", ("ar", "zh-TW"), "arb_Arab", "</s> zho_Hant"),
        ("nllb", ("de-CH", "pt-BR"), "deu_Latn", "</s> por_Latn"),
        ("nllb", ("no", "ko"), "nob_Latn", "</s> kor_Hang"),
        ("m2m100", ("nb", "zh-CN"), "__no__", "</s> __zh__"),
        ("m2m100", ("zh-TW", "nso"), "__zh__", "</s> __ns__"),
        ("mbart", ("de", "fr-CA"), "de_DE", "</s> fr_XX"),
        ("mbart25", ("de", "ro"), "de_DE", "ro_RO"),
        ("seamless", ("de", "zh-TW"), "__deu__", "</s> __cmn_Hant__"),
        ("seamless", ("zh", "fr"), "__cmn__", "</s> __fra__"),
        ("marian-many", ("en", "es"), ">>spa<<", ""),
        ("marian-many", ("en", "pt-BR"), ">>pob<<", ""),
        ("marian-many", ("en", "pt-PT"), ">>por<<", ""),
        ("marian-many", ("en", "zh"), ">>cmn_Hans<<", ""),
        ("marian-many", ("en", "sr-Latn"), ">>srp_Latn<<", ""),
        ("madlad", ("en", "fr-BE"), "<2fr>", ""),
        ("madlad", ("en", "fr-CA"), "<2fr_CA>", ""),
        ("madlad", ("en", "zh-HK"), "<2zh_Hant>", ""),
        ("madlad", ("en", "nb"), "<2no>", ""),
    ],
)
def test_each_family_is_told_the_languages(
    untrained, generated, notes, family, languages, in_source, output_starts
):
    engine = translator(untrained / family, languages, max_tokens=3, quantise=False)
    engine.translate(["open"])
    spell = AutoTokenizer.from_pretrained(untrained / family).convert_ids_to_tokens
    [(source, output)] = generated
    assert in_source in spell(source)
    assert " ".join(map(str, spell(output[:2]))).startswith(output_starts)
    assert in_source.strip("_") in notes(engine)


@needs_extra
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("family", "target"), [("fsmt", "de"), ("seamless", "fr")])
def test_a_segment_does_not_depend_on_its_neighbours(untrained, family, target):
    # An untrained model may run on, which only `translate`'s protection takes for a failure.
    options = {"model": str(untrained / family), "beams": 2}
    engine = train("huggingface", Training(Languages("en", target)), options, protect=False)
    together = engine.translate(["open", "open the file"])
    assert together[0].error is None
    assert together[:1] == engine.translate(["open"])


@needs_extra
def test_t5_in_8_bits_writes_what_transformers_does(t5, notes):
    sources = ["The house is small.", "Open the file and read it.", "We have no time for that today."]
    quick, full = translator(t5), translator(t5, quantise=False)
    assert ("8-bit" in notes(quick), "8-bit" in notes(full)) == (True, False)
    assert quick.translate(sources) == full.translate(sources)


@needs_extra
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("family", ["marian", "m2m100", "nllb"])
def test_each_family_in_8_bits_starts_as_it_does_in_transformers(untrained, notes, family):
    def start(quantise):
        options = {"model": str(untrained / f"true-{family}"), "quantise": quantise}
        engine = train("huggingface", Training(Languages("en", "fr")), options, protect=False)
        assert ("8-bit" in notes(engine)) == quantise, notes(engine)
        return [output.text[:2] for output in engine.translate(["open", "the file"])]

    assert start(True) == start(False)


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_model_that_ctranslate2_would_get_wrong_is_left_to_transformers(untrained, tmp_path, notes):
    weights = shutil.copytree(untrained / "true-marian", tmp_path / "model") / "model.safetensors"
    tensors = load_file(weights)
    # Fine-tuning moves the vector with which Marian starts, and CTranslate2 takes it for zeros.
    tensors["model.shared.weight"][-1] = torch.linspace(-9, 9, 16)
    save_file(tensors, tmp_path / "changed")
    shutil.copy(tmp_path / "changed", weights)
    engine = translator(weights.parent)
    assert "not with CTranslate2: its copy of the model gives other probabilities" in notes(engine)
    assert engine.translate(["open"]) == translator(weights.parent, quantise=False).translate(["open"])


@needs_extra
def test_each_of_nllb_s_languages_is_found_by_its_usual_tag():
    usual = {"ps": "pbt_Arab", "qu": "quy_Latn", "ff": "fuv_Latn", "ku": "kmr_Latn", "tw": "twi_Latn"}
    usual |= {"fa": "pes_Arab", "fa-AF": "prs_Arab", "az-IR": "azb_Arab", "nn": "nno_Latn"}
    assert {tag: nearest_code("target", tag, CODES) for tag in usual} == usual
    assert [nearest_code("target", code, CODES) for code in CODES] == CODES


@needs_extra
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("family", "languages", "message"),
    [
        ("marian", ("de", "en"), "translates eng-deu, not de-en"),
        ("marian", ("en", "fr"), "translates eng-deu, not en-fr"),
        ("marian-many", ("de", "es"), "translates eng-mul, not de-es"),
        ("marian-many", ("en", "fr"), "no code for fr"),
        ("fsmt", ("en", "ru"), "translates en-de, not en-ru"),
        ("madlad", ("en", "nl"), "no code for nl"),
        ("seamless", ("en", "es"), "no code for es"),
        ("nllb", ("en", "tlh"), "no code for tlh"),
        ("nllb", ("en", "sr-Latn"), "srp_Cyrl is in another script"),
        ("m2m100", ("en", "zh-TW"), "zh is in another script"),
        ("m2m100", ("en", "nn"), "no code for nn"),
    ],
)
def test_a_language_that_the_model_lacks_is_refused(untrained, family, languages, message):
    with pytest.raises(NotApplicableError, match=message):
        translator(untrained / family, languages)


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_the_user_can_name_the_model_s_code(untrained, notes):
    assert "target srp_Cyrl" in notes(
        translator(untrained / "nllb", ("en", "sr-Latn"), target_code="srp_Cyrl")
    )
    assert "beams 1" in notes(translator(untrained / "marian", ("en", "gsw"), target_code="deu"))
    with pytest.raises(HarnessError, match="Did you mean 'fra_Latn'"):
        translator(untrained / "nllb", target_code="fra_latn")


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_model_that_names_no_languages_is_reported(untrained, notes):
    assert "nothing told it to translate en-fr" in notes(translator(untrained / "unlabelled"))
    assert "nothing told it" not in notes(translator(untrained / "unlabelled", prefix="to French:"))


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_model_that_never_ends_is_reported(untrained, notes):
    looping = translator(untrained / "nllb")
    assert looping.translate(["open"])[0].error == "the model ran on without ending"
    options = {"model": str(untrained / "nllb")}
    looping = train("huggingface", Training(Languages("en", "fr")), options, protect=False)
    looping.translate(["", "open"])
    assert "ran on without ending, and is scored as far as it got, in segment 2." in notes(looping)


@needs_extra
def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(HarnessError, match="cannot load"):
        translator(tmp_path)


@needs_extra
def test_a_model_without_its_tokenizer_is_refused(untrained, tmp_path):
    shutil.copytree(untrained / "madlad", tmp_path / "bare", ignore=shutil.ignore_patterns("*.model"))
    with pytest.raises(HarnessError, match="has no tokenizer files"):
        translator(tmp_path / "bare")


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_checkpoint_that_lacks_weights_is_refused(untrained, tmp_path):
    weights = shutil.copytree(untrained / "madlad", tmp_path / "model") / "model.safetensors"
    encoder = {name: tensor for name, tensor in load_file(weights).items() if "decoder" not in name}
    save_file(encoder, tmp_path / "encoder")
    shutil.copy(tmp_path / "encoder", weights)
    with pytest.raises(HarnessError, match=r"lacks \d+ weights, such as decoder"):
        translator(weights.parent)
    weights.write_bytes(weights.read_bytes()[:-100])
    with pytest.raises(HarnessError, match="cannot load"):
        translator(weights.parent)


@needs_extra
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("file", "settings"),
    [
        # Where FlashAttention is not installed, transformers fetches a kernel from the hub in its place.
        ("config.json", {"attn_implementation": "flash_attention_2"}),
        ("generation_config.json", {"num_beams": 2, "num_return_sequences": 2}),
        ("generation_config.json", {"return_dict_in_generate": True}),
        # A CPU runs any checkpoint in full precision. In this one, it could not run it at all.
        ("config.json", {"dtype": "float8_e4m3fn"}),
        ("generation_config.json", {"max_time": 1e-9}),
        ("generation_config.json", {"num_beams": 2, "num_beam_groups": 2, "diversity_penalty": 1.0}),
    ],
)
def test_a_checkpoint_s_own_settings_do_not_change_how_it_is_run(
    untrained, tmp_path, monkeypatch, file, settings
):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    folder = shutil.copytree(untrained / "brief", tmp_path / "model")
    (folder / file).write_text(json.dumps(json.loads((folder / file).read_bytes()) | settings), "utf-8")
    sources = ["open", "the file"]
    expected = translator(untrained / "brief", beams=2).translate(sources)
    assert translator(folder, beams=2).translate(sources) == expected


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(HarnessError, match=r"pip install '\.\[huggingface\]'"):
        translator(T5)
