"""bertscore's choice of model and layer. This stands beside the adapters' tests to use their downloads."""

from importlib.util import find_spec

import pytest

from harness.api import HarnessError, Hypothesis, Languages
from harness_plugins.metrics.bertscore import BertScore

pytestmark = pytest.mark.skipif(not find_spec("transformers"), reason="the huggingface extra is absent")


def metric(target, **options):
    return BertScore(BertScore.Options(**options), Languages("de", target))


@pytest.mark.parametrize(
    ("target", "options", "signature"),
    [
        ("en-GB", {}, "FacebookAI/roberta-large@main|layer:17|"),
        ("zh-TW", {}, "google-bert/bert-base-chinese@main|layer:8|"),
        ("tr", {}, "dbmdz/bert-base-turkish-cased@main|layer:10|"),
        ("fr", {}, "google-bert/bert-base-multilingual-cased@main|layer:9|"),
        ("fr", {"model": "FacebookAI/xlm-roberta-large"}, "xlm-roberta-large@main|layer:17|"),
        ("en", {"model": "roberta-large", "layer": 3}, "roberta-large@main|layer:3|"),
    ],
)
def test_the_model_follows_the_language_and_the_layer_the_model(target, options, signature):
    assert signature in metric(target, **options).signature(1)


def test_a_model_with_no_known_layer_is_refused_before_any_work():
    with pytest.raises(HarnessError, match=r"bertscore\.layer="):
        metric("fr", model="mine/encoder").check()


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        ("FacebookAI/roberta-base", [90.75910, 85.02839, 85.50913, 90.38261]),
        ("google-bert/bert-base-multilingual-cased", [79.36361, 68.47466, 71.90267, 82.73878]),
    ],
)
def test_it_equals_its_reference_implementation(download, model, expected):
    """The figures are from bert-score 0.3.13 on transformers 4.57."""
    download(model)
    cases = [
        Hypothesis("The file could not be saved.", ("Saving the file failed.",)),
        Hypothesis("Close the window.", ("Bananas are yellow.",)),
        Hypothesis("Unbelievably, it worked", ("Surprisingly, that did work!",)),
        Hypothesis("Le chat dort sur le canapé.", ("Un chat est endormi sur le sofa.",)),
    ]
    assert metric("en", model=model).statistics(cases)[:, 0] == pytest.approx(expected, abs=1e-3)


def test_a_checkpoint_that_lacks_weights_is_refused(tmp_path):
    hub = pytest.importorskip("transformers")
    config = hub.BertConfig(
        vocab_size=8, hidden_size=8, num_hidden_layers=1, num_attention_heads=1, intermediate_size=8
    )
    hub.BertModel(config, add_pooling_layer=False).save_pretrained(tmp_path)
    hub.BertTokenizer().save_pretrained(tmp_path)
    config.num_hidden_layers = 2
    config.save_pretrained(tmp_path)
    same = [Hypothesis("a", ("a",))]
    assert metric("en", model=str(tmp_path), layer=1).statistics(same)[0, 0] == pytest.approx(100)
    with pytest.raises(HarnessError, match=r"lacks 16 weights, such as encoder\.layer\.1"):
        metric("en", model=str(tmp_path), layer=2).statistics(same)
