"""Gough and Way's worked examples."""

import json

import pytest

ALIGNMENTS = ["sequential", "scored"]


@pytest.fixture(params=["marker-2004", "marker"])
def name(request):
    return request.param


@pytest.fixture(scope="module")
def worked(shared):
    return json.loads((shared / "papers" / "worked-examples.json").read_text(encoding="utf-8"))["marker"]


def assert_stored(translator, kind, entries):
    for category, source, target in entries:
        (translation,) = translator.translate([source])
        (example,) = translation.examples
        assert (translation.text, example.kind) == (target, kind)
        assert example.note.startswith(f"<{category}>")


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_chunks_and_words_of_the_first_example(trained, name, worked, alignment):
    example = worked["sequential"]
    translator = trained(name, [(example["fr"], example["en"])], "fr-en", alignment=alignment)
    assert translator.system.facts()["fragments"] == len(example["chunks"])
    assert_stored(translator, "chunk", example["chunks"])
    assert_stored(translator, "word", example["words"])


@pytest.mark.parametrize("alignment", ALIGNMENTS)
def test_a_template_takes_another_marker(trained, name, worked, alignment):
    example, template = worked["sequential"], worked["template"]
    pairs = [(example["fr"], example["en"]), template["given_word"][1:]]
    (translation,) = trained(name, pairs, "fr-en", alignment=alignment).translate([template["input"]])
    assert translation.text == template["output"]
    assert [used.source[:5] for used in translation.examples if used.kind == "template"] == ["<DET>"]


def test_only_scored_alignment_merges_chunks(trained, name, worked):
    example = worked["merged"]
    pairs = [(example["en"], example["fr"])]
    assert trained(name, pairs, alignment="sequential").system.facts()["fragments"] == 0
    translator = trained(name, pairs)
    assert translator.system.facts()["fragments"] == len(example["chunks"])
    assert_stored(translator, "chunk", example["chunks"])
