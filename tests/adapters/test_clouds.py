"""What google, azure and amazon each do in their own way."""

from base64 import b64decode
from datetime import UTC, datetime

import pytest

from harness.api import HarnessError, Languages, Training, train
from harness_plugins.adapters.amazon import sign

every_cloud = pytest.mark.parametrize("kind", ["google", "azure", "amazon"])


@pytest.fixture
def with_glossary(service, tmp_path):
    def translator(kind, source="en"):
        (terms := tmp_path / "terms.tsv").write_text(f'{source}\tfr\nfile\tdocument\nfile name\tnom, "x"\n')
        return train(kind, Training(Languages(source, "fr")), service.options(kind), glossary=terms)

    return translator


@every_cloud
def test_codes_go_as_markup_and_plain_text_is_not_escaped(service, kind):
    found = service.translator(kind).translate(["l'eau & <b>%s</b>", "l'eau < 2"])
    assert [each.text for each in found] == ["L'EAU & <b>%s</b>", "L'EAU < 2"]
    assert "l'eau < 2" in service.translated
    [marked] = [request for request in service.requests if "&amp;" in request.texts[0]]
    if kind == "amazon":
        assert marked.texts[0].count('<span translate="no">') == 3
    else:
        assert (marked.query.get("textType") or marked.body["format"]) == "html"


@pytest.mark.parametrize(
    ("kind", "codes"),
    [
        ("google", "zh-CN zh-TW pt pt-PT no tl fr"),
        ("azure", "zh-Hans zh-Hant pt pt-pt nb fil fr"),
        ("amazon", "zh zh-TW pt pt-PT no tl fr"),
    ],
)
def test_each_gets_its_own_language_codes(service, notes, kind, codes):
    for target, code in zip(
        ["zh", "zh-HK", "pt-BR", "pt-PT", "no", "fil", "fr-BE"], codes.split(), strict=True
    ):
        assert notes(service.translator(kind, ("en-US", target))).endswith(f" {code}.")


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("google", (403, {"error": {"code": 403, "message": "User Rate Limit Exceeded"}})),
        ("azure", (429, {"error": {"code": 429001, "message": "Too many"}})),
        ("amazon", (400, {"__type": "TooManyRequestsException", "Message": "Slow down"})),
        ("amazon", (400, {"__type": "com.amazon.coral.availability#ThrottlingException"})),
    ],
)
def test_throttling_is_waited_out(service, kind, reply):
    service.first(reply, reply)
    assert service.translator(kind).translate(["a"])[0].text == "A"
    assert [request.texts for request in service.requests] == [["a"]] * 3


@pytest.mark.parametrize(("kind", "most"), [("google", 49_000), ("azure", 50_000), ("amazon", 5_000)])
def test_no_request_is_over_the_limit(service, kind, most):
    found = service.translator(kind, protect=False).translate(["é" * most, "à" * most, "ç" * (most + 2000)])
    assert [bool(each.error) for each in found] == [False, False, True]
    assert len(service.requests) == 2


def test_azure_gets_terms_as_markup_outside_codes(service, with_glossary):
    with_glossary("azure").translate(["File name of the profile"])
    assert service.translated == [
        '<mstrans:dictionary translation="nom, &quot;x&quot;">File name</mstrans:dictionary> of the profile'
    ]
    with pytest.raises(HarnessError, match="only to or from English"):
        with_glossary("azure", "de")


def test_amazon_gets_a_terminology_that_does_not_outlast_the_command(service, with_glossary):
    service.fault = lambda request: "Name" in request.body and (200, "")
    with with_glossary("amazon") as translator:
        translator.translate(["a file"])
    made, used, deleted = service.requests
    assert b64decode(made.body["TerminologyData"]["File"]).startswith(b"en,fr\r\nfile,document\r\n")
    assert [made.body["Name"]] == used.body["TerminologyNames"] == [deleted.body["Name"]]
    assert deleted.headers["X-Amz-Target"].endswith(".DeleteTerminology")


@pytest.mark.parametrize("variable", ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_REGION"])
def test_amazon_names_what_it_lacks_and_looks_nowhere_else(service, monkeypatch, variable):
    monkeypatch.delenv(variable)
    monkeypatch.delenv("AWS_DEFAULT_REGION", raising=False)
    with pytest.raises(HarnessError, match=variable):
        service.translator("amazon")


def test_amazon_signs_as_botocore_does():
    """The expected signature is that of botocore 1.45's SigV4Auth."""
    headers = {"Host": "127.0.0.1:9", "Content-Type": "application/x-amz-json-1.1", "X-Amz-Target": "a.B"}
    signed = sign(
        "http://127.0.0.1:9/", headers, b"{}", "eu-west-1", "ID", "secret", datetime(2027, 1, 1, tzinfo=UTC)
    )
    assert signed["Authorization"].endswith(
        "Signature=855aa120546cf9958fb51499673c2f09e6bb07bf6bb3c7ffd609c3a4feedecb9"
    )
