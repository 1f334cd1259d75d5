"""Long text is translated by sentences."""

import random

import pytest

from harness import api
from harness.execution.sentences import sentence_spans

PAIRS = [
    api.Pair(f"Open the {name} window before you go on.", f"Ouvrez la fenêtre {name} avant de continuer.")
    for name in ["alpha", "bravo", "charlie", "delta", "echo", "foxtrot", "golf", "hotel"]
]


@pytest.mark.parametrize(
    "marked",
    [
        "[Ask Dr. Lee, e.g. Monday.] [Why?] [“Go.”]\n[Then\nwait]\n\n[Next]",
        "<p>[One here.] [Two here.]</p><p>[Three]</p>",
        "[Keep <b>this. And that</b> whole.] [Use `a. B` too.]",
        "[{n, plural, one {A file. Gone.} other {# files. Gone.}} Done here.]",
        "[「はい。」][開く。][閉じる]",
        "[1. Am 3. Mai ist es z. B. Zeit.] [Danach nicht.]",
    ],
)
def test_where_sentences_end(marked):
    text = marked.replace("[", "").replace("]", "")
    expected = [piece.partition("]")[0] for piece in marked.split("[")[1:]]
    assert [text[start:end] for start, end in sentence_spans(text)] == expected


def test_a_memory_serves_sentences_and_a_stored_paragraph_wins(in_process):
    sources, targets = [pair.source for pair in PAIRS], [pair.target for pair in PAIRS]
    stored = api.Pair(" ".join(sources[::-1]), "Tout le paragraphe.")
    with api.train("fuzzy", api.Training(api.Languages("en", "fr"), [*PAIRS, stored])) as translator:
        near = stored.source.replace("golf", "gulf")
        found = translator.translate([f" <p>{'\n'.join(sources)}</p>\n", stored.source, near])
    assert [each.text for each in found] == [f" <p>{'\n'.join(targets)}</p>\n", stored.target, stored.target]


def test_copying_by_sentences_changes_nothing(in_process):
    pick = random.Random(1).choices
    bits = ["Word", "other", ". ", "! ", "\n", "\n\n", " ", "<b>", "</b>", "<p>", "</p>", "{name}", "語。語"]
    texts = ["".join(pick(bits, k=120)) for _ in range(100)]
    with api.train("copy", api.Training(api.Languages("en", "fr"))) as translator:
        found = translator.translate(texts)
    assert [each.text.replace(" ", "") for each in found] == [text.replace(" ", "") for text in texts]
