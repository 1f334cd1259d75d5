"""What is particular to each service."""

import pytest

from harness.api import HarnessError, NotApplicableError, Pair
from harness_plugins.adapters.deepl import DeepL
from harness_plugins.adapters.openai import OpenAI


@pytest.mark.parametrize(
    ("languages", "deepl", "libretranslate"),
    [
        (("en-US", "fr-CA"), ("EN", "FR-CA"), ("en", "fr")),
        (("fr-CA", "fr-BE"), ("FR", "FR"), ("fr", "fr")),
        (("de-CH", "de-CH"), ("DE", "DE-CH"), ("de", "de")),
        (("ku", "fa-AF"), ("KMR", "PRS"), ("ku", "fa")),
        (("prs", "kmr"), ("PRS", "KMR"), ("fa", "ku")),
        (("fa-IR", "es-ES_tradnl"), ("FA", "ES"), ("fa", "es")),
        (("sr-Latn", "pt-Latn-BR"), ("SR", "PT-BR"), ("sr", "pb")),
        (("fil", "en-Latn-US"), ("TL", "EN-US"), ("tl", "en")),
        (("zh-HK", "ca-valencia"), ("ZH", "CA"), ("zt", "ca")),
        (("de", "en"), ("DE", "EN-US"), ("de", "en")),
        (("pt-BR", "en-GB"), ("PT", "EN-GB"), ("pb", "en")),
        (("no", "pt"), ("NB", "PT-PT"), ("nb", "pt")),
        (("zh-CN", "es-MX"), ("ZH", "ES-419"), ("zh", "es")),
        (("en", "zh-TW"), ("EN", "ZH-HANT"), ("en", "zt")),
    ],
)
def test_languages_are_spelt_as_each_service_wants(service, languages, deepl, libretranslate):
    for kind in ("deepl", "libretranslate"):
        service.translator(kind, languages).translate(["a"])
    first, second = (request.body for request in service.requests)
    assert (first["source_lang"], first["target_lang"]) == deepl
    assert (second["source"], second["target"]) == libretranslate


@pytest.mark.parametrize("kind", ["deepl", "libretranslate"])
@pytest.mark.parametrize("target", ["sr-Latn", "uz-Cyrl", "zh-Latn", "pa-PK"])
def test_a_script_that_cannot_be_asked_for_is_refused(service, kind, target):
    with pytest.raises(NotApplicableError, match=f"script of {target}.*target_code"):
        service.translator(kind, ("en", target))
    assert service.translator(kind, ("en", target), target_code="sr").translate(["a"])[0].text == "A"


def test_deepl_is_asked_for_its_best_model_and_the_report_says_what_was_sent(service, notes):
    service.first((200, {"translations": [{"text": "A", "model_type_used": "quality_optimized"}]}))
    translator = service.translator("deepl", ("en", "fr-CA"))
    translator.translate(["a"])
    assert service.requests[0].body["model_type"] == "prefer_quality_optimized"
    assert notes(translator) == (
        "Sent source_lang EN, target_lang FR-CA, model_type prefer_quality_optimized. "
        "Answered by the quality_optimized model."
    )


@pytest.mark.parametrize(("key", "host"), [("abc:fx", "api-free.deepl.com"), ("abc", "api.deepl.com")])
def test_deepl_s_host_follows_from_the_key(monkeypatch, key, host):
    monkeypatch.setenv("DEEPL_AUTH_KEY", key)
    assert DeepL(DeepL.Options(), host=None).destination() == host


def test_deepl_s_limit_is_on_the_encoded_body(service):
    sources = ["語" * 2000] * 60 + ["語" * 45_000]
    *translations, too_long = service.translator("deepl").translate(sources)
    assert [translation.text for translation in translations] == sources[:-1]
    assert "131072 bytes" in too_long.error
    assert max(request.size for request in service.requests) <= 128 * 1024


def test_libretranslate_gets_its_key_in_the_body_and_batches_that_it_takes(service):
    service.fault = lambda request: len(request.texts) > 3 and (400, {"error": "exceeds text limit"})
    translations = service.translator("libretranslate").translate(list("abcdefghij"))
    assert "".join(translation.text for translation in translations) == "ABCDEFGHIJ"
    assert service.requests[0].body["api_key"] == service.key


def test_fuzzy_matches_go_in_the_prompt_best_last(service):
    pairs = [
        Pair("Open the old file now", "Ouvrir l'ancien fichier"),
        Pair("Nothing alike", "Rien"),
        Pair("Open a new folder now", "Ouvrir un dossier"),
    ]
    translator = service.translator("openai", ("en", "fr-CA"), pairs, examples=3)
    [translation] = translator.translate(["Open the new file now"])
    instruction, *turns = service.requests[0].body["messages"]
    assert "from English into French (Canada)" in instruction["content"]
    assert [turn["content"] for turn in turns] == [
        *(pairs[2].source, pairs[2].target, pairs[0].source, pairs[0].target),
        "Open the new file now",
    ]
    assert [example.source for example in translation.examples] == [pairs[0].source, pairs[2].source]


def test_no_training_pair_leaves_unasked(service):
    service.translator("openai", pairs=[Pair("Open", "Ouvrir")]).translate(["Open"])
    assert "Ouvrir" not in str(service.requests[0].body)


def test_sampling_fields_can_be_renamed_dropped_and_added(service):
    options = {
        "temperature": "none",
        "max_tokens_field": "max_completion_tokens",
        "parameters": '{"top_p": 1, "seed": null}',
    }
    service.translator("openai", **options).translate(["a"])
    assert set(service.requests[0].body) == {"model", "messages", "max_completion_tokens", "top_p"}


@pytest.mark.parametrize(
    ("finish", "message", "text", "error"),
    [
        ("stop", {"content": "<think>hm</think>\n\nOui"}, "Oui", None),
        ("stop", {"content": "hm</think>Oui"}, "Oui", None),
        ("stop", {"content": "Oui\n", "reasoning_content": "hm"}, "Oui", None),
        ("stop", {"content": [{"type": "thinking"}, {"type": "text", "text": "Oui"}]}, "Oui", None),
        ("stop", {"content": "<think>hm"}, "", "no text"),
        ("stop", {"content": None}, "", "no text"),
        ("stop", {"content": "", "refusal": "I will not"}, "", "I will not"),
        ("length", {"content": "Ou"}, "", "raise max_tokens"),
        ("content_filter", {"content": "Ou"}, "", "content filter"),
        ("model_length", {"content": "Ou"}, "", "cut off"),
        ("error", {"content": "Ou"}, "", "finish_reason is error"),
        ("abort", {"content": "Ou"}, "", "finish_reason is abort"),
        ("tool_calls", {"content": "Ou"}, "", "finish_reason is tool_calls"),
        (None, {"content": "Ou"}, "", "not known to be whole"),
        ("eos", {"content": "Oui"}, "Oui", None),
        ("STOP", {"content": "Oui"}, "Oui", None),
    ],
)
def test_only_a_finished_answer_is_a_translation(service, finish, message, text, error):
    service.first((200, {"choices": [{"finish_reason": finish, "message": message}]}))
    [translation] = service.translator("openai").translate(["Yes"])
    assert translation.text == text
    assert error in translation.error if error else translation.error is None


def test_a_source_s_own_tags_are_not_taken_for_reasoning(service):
    text = "<think> opens it and </think> closes it"
    service.first((200, {"choices": [{"finish_reason": "stop", "message": {"content": text}}]}))
    assert service.translator("openai", protect=False).translate([text])[0].text == text


HALF = {"finish_reason": "stop", "message": {"content": "Ou"}}


@pytest.mark.parametrize(
    "body",
    [
        {"error": {"code": 502, "message": "Provider down"}},
        {"error": {"code": "429", "message": "Slow down"}, "choices": [HALF]},
        {"choices": [{**HALF, "error": {"code": 502, "message": "Provider down"}}]},
    ],
)
def test_a_passing_error_inside_a_success_is_retried(service, body):
    service.first((200, body))
    assert service.translator("openai").translate(["a"])[0].text == "A"


def test_another_error_inside_a_success_is_not_scored(service):
    service.first((200, {"error": "out of memory", "choices": [HALF]}), (200, {"error": {"code": 402}}))
    translator = service.translator("openai")
    assert "out of memory" in translator.translate(["a"])[0].error
    with pytest.raises(HarnessError, match="quota is spent"):
        translator.translate(["b"])


def test_a_moderated_text_fails_alone(service):
    service.fault = lambda request: "bad" in request.texts and (403, {"error": {"message": "flagged"}})
    translations = service.translator("openai", concurrency=1).translate(["bad", "a", "bad", "b"])
    assert [translation.text for translation in translations] == ["", "A", "", "B"]
    assert "flagged" in translations[0].error


def test_a_key_that_is_revoked_stops_the_system(service):
    service.fault = lambda request: service.translated and (403, {"error": {"message": "Key disabled"}})
    with pytest.raises(HarnessError, match=r"Key disabled.*OPENAI_API_KEY"):
        service.translator("openai", concurrency=1).translate(list("abcdef"))
    assert len(service.requests) == 3


def test_a_server_that_refuses_the_seed_gets_none(service, notes):
    refusal = 400, [{"error": {"code": 400, "message": 'Unknown name "seed": Cannot find field.'}}]
    service.fault = lambda request: "seed" in request.body and refusal
    translator = service.translator("openai")
    assert "".join(translation.text for translation in translator.translate(list("abcdef"))) == "ABCDEF"
    assert "refuses a seed" in notes(translator)


def test_a_refused_temperature_names_the_remedy(service):
    refusal = 400, {"error": {"message": "Unsupported value: 'temperature' does not support 0.0"}}
    service.fault = lambda request: "temperature" in request.body and refusal
    with pytest.raises(HarnessError, match="set temperature=none"):
        service.translator("openai").translate(["a"])


@pytest.mark.parametrize(("tag", "name"), [("sr-Latn", "Serbian (Latin)"), ("ca-valencia", "valencia")])
def test_the_prompt_names_the_script_and_variant(service, tag, name):
    service.translator("openai", ("en", tag)).translate(["a"])
    assert name in service.requests[0].body["messages"][0]["content"]


def test_openai_s_key_goes_to_another_company_only_when_named(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-abc")

    def headers(**options):
        return OpenAI(OpenAI.Options(model="m", **options), host=None).headers()

    assert headers(url="https://api.openai.com/v1") == {"Authorization": "Bearer sk-abc"}
    assert headers(url="https://llm.invalid/v1") == {}
    assert headers(url="https://llm.invalid/v1", key_variable="OPENAI_API_KEY")


def test_a_named_key_variable_must_be_set(service):
    with pytest.raises(HarnessError, match="put a key in the environment variable NOT_SET_HERE"):
        service.translator("openai", key_variable="NOT_SET_HERE")
