"""A system's outputs, or references, from a file that holds more than those."""

import json

import pytest

from harness.api import HarnessError, parse_languages, read_outputs

OUTPUTS = ["Le chat dort", "", "Il pleut fort"]
SOURCES = ["The cat sleeps", "Open it now", "It rains hard"]
REFERENCES = ["Un chat dort", "Ouvrez-le donc", "Il pleut beaucoup"]


def table(header, *columns, separator=","):
    return "".join(f"{separator.join(row)}\n" for row in [*header, *zip(*columns, strict=True)])


def records(**columns):
    rows = zip(*columns.values(), strict=True)
    return "".join(f"{json.dumps(dict(zip(columns, row, strict=True)))}\n" for row in rows)


FILES = {
    "comet.csv": table([("src", "mt", "ref")], SOURCES, OUTPUTS, REFERENCES),
    "engine.csv": table([("Source", "Reference", "DeepL")], SOURCES, REFERENCES, OUTPUTS),
    "edited.csv": table([("Source", "Target", "Machine translation")], SOURCES, REFERENCES, OUTPUTS),
    "lone.csv": table([("MT",)], OUTPUTS),
    "unicode.txt": table([], SOURCES, OUTPUTS, separator="\t"),
    "titled.txt": table([("Job 12",), ("English", "French")], SOURCES, OUTPUTS, separator="\t"),
    "comet.jsonl": records(src=SOURCES, mt=OUTPUTS, ref=REFERENCES),
    "any-key.jsonl": records(id="123", answer=OUTPUTS),
    "list.json": json.dumps(OUTPUTS),
}


@pytest.mark.parametrize("name", FILES)
def test_the_output_is_taken_and_never_the_reference(name, write):
    assert read_outputs(write(name, FILES[name]), parse_languages("en-fr")) == OUTPUTS


def test_two_engines_beside_a_reference_are_refused(write):
    text = table([("Source", "Reference", "DeepL", "Ours")], SOURCES, REFERENCES, OUTPUTS, SOURCES)
    with pytest.raises(HarnessError, match="'DeepL' or 'Ours'"):
        read_outputs(write("both.csv", text), parse_languages("en-fr"))
