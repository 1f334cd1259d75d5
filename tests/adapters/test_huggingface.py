import sys
from importlib.util import find_spec

import pytest

from harness.api import HarnessError, Languages, NotApplicableError, Training, train

T5 = "google-t5/t5-small"
needs_extra = pytest.mark.skipif(not find_spec("transformers"), reason="the huggingface extra is absent")


def translator(model, languages=("en", "fr"), **options):
    return train("huggingface", Training(Languages(*languages)), {"model": str(model), **options})


@pytest.fixture(scope="module", autouse=True)
def _one_thread():
    if find_spec("torch"):
        import torch

        torch.set_num_threads(1)


@pytest.fixture(scope="module")
def t5(download):
    download(T5)
    return T5


@needs_extra
def test_t5_translates_in_order_and_past_twenty_tokens(t5):
    long = "The house is small, the garden is big, the car is red, the dog is old and the children are happy."
    outputs = translator(t5, beams=1).translate([long, "", "Thank you.", "word " * 600])
    assert outputs[0].text.startswith("La maison est petite")
    assert outputs[0].text.endswith("heureux.")
    assert [output.text for output in outputs[1:3]] == ["", "Je vous remercie."]
    assert "the model takes 512" in outputs[3].error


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


def notes(translator):
    return " ".join(translator.system.host.receipt(0).notes)


@needs_extra
@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("family", "languages", "steering"),
    [
        ("nllb", ("ar", "zh-TW"), "source arb_Arab, target zho_Hant"),
        ("nllb", ("de-CH", "pt-BR"), "source deu_Latn, target por_Latn"),
        ("m2m100", ("de", "zh-CN"), "source de, target zh"),
        ("mbart", ("de", "fr-CA"), "source de_DE, target fr_XX"),
        ("marian-many", ("en", "es"), "prefix '>>spa<< '"),
    ],
)
def test_each_family_is_told_the_languages(untrained, family, languages, steering):
    assert steering in notes(translator(untrained / family, languages))


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_language_that_the_model_lacks_is_refused(untrained):
    with pytest.raises(NotApplicableError, match="translates en-de, not de-en"):
        translator(untrained / "marian", ("de", "en"))
    with pytest.raises(NotApplicableError, match="no code for tlh"):
        translator(untrained / "nllb", ("en", "tlh"))
    with pytest.raises(HarnessError, match="Did you mean 'fra_Latn'"):
        translator(untrained / "nllb", target_code="fra_latn")


@needs_extra
@pytest.mark.filterwarnings("ignore")
def test_a_model_that_never_ends_is_reported(untrained):
    looping = translator(untrained / "nllb")
    looping.translate(["", "open"])
    assert "ran on without ending, and is scored as far as it got, in segment 2." in notes(looping)


@needs_extra
def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(HarnessError, match="cannot load"):
        translator(tmp_path)


def test_a_missing_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    with pytest.raises(HarnessError, match=r"pip install '\.\[huggingface\]'"):
        translator(T5)
