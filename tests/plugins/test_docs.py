"""The reference pages name all that there is to name."""

import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

from harness import api
from harness.plugins.interfaces import Hooks
from harness_plugins.adapters import harness_systems

DOCS = Path(__file__).parents[2] / "docs"


def section(page, heading):
    """The text under a heading, up to the next heading of any level."""
    text = (DOCS / page).read_text(encoding="utf-8")
    return re.search(rf"^#+ {heading}\n(.*?)(?=^##|\Z)", text, re.MULTILINE | re.DOTALL)[1]


def unmentioned(names, text):
    return [name for name in names if not re.search(rf"`{name}[`(]", text)]


@pytest.mark.parametrize(
    ("contract", "heading"),
    [
        (Hooks, "Hooks"),
        (api.System.__base__, "Names and options"),
        (api.System, "Systems"),
        (api.Outputs, "Systems"),
        (api.Host, "The host"),
        (api.Metric, "Metrics"),
        (api.CorpusSource, "Corpora"),
        (api.Experiment, "Experiments"),
    ],
)
def test_every_hook_and_contract_member_is_documented(contract, heading):
    members = [name for name in [*vars(contract), *inspect.get_annotations(contract)] if name[0] != "_"]
    assert members
    assert not unmentioned(members, section("plugins.md", heading))


@pytest.mark.parametrize(
    "name",
    [
        "Languages",
        "Pair",
        "Training",
        "Corpus",
        "Segment",
        "Translation",
        "Alternative",
        "Example",
        "Hypothesis",
    ],
)
def test_every_field_of_a_record_is_documented(name):
    [row] = [line for line in section("plugins.md", "Records").splitlines() if line.startswith(f"| `{name}`")]
    assert not unmentioned([field.name for field in fields(getattr(api, name))], row)


@pytest.mark.parametrize("adapter", harness_systems(), ids=lambda adapter: adapter.name)
def test_every_option_of_an_adapter_is_documented(adapter):
    text = section("engines.md", adapter.name) + section("engines.md", "Services over HTTP")
    assert not unmentioned([field.name for field in fields(adapter.Options)], text)
