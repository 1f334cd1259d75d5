import pytest

from harness.api import HarnessError, Languages, parse_languages


@pytest.mark.parametrize(
    ("text", "source", "target"),
    [
        ("en_US-fr_CA", "en-US", "fr-CA"),
        ("EN-deu", "en", "de"),
        ("en-US-zh-Hant", "en-US", "zh-Hant"),
        ("en-zh-TW", "en", "zh-TW"),
        ("en-jp", "en", "ja"),
        ("sr@latin-liv", "sr-Latn", "liv"),
    ],
)
def test_a_direction_in_any_spelling(text, source, target):
    assert parse_languages(text) == Languages(source, target)


@pytest.mark.parametrize("text", ["en", "en-", "en-us-fr-ca", "en-f!"])
def test_a_direction_that_is_unclear_is_refused(text):
    with pytest.raises(HarnessError):
        parse_languages(text)
