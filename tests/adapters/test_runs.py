"""Adapters in a whole run: what is announced, stored and resumed."""

import json
import re

import pytest

from harness.api import load_corpus


@pytest.fixture
def sources(small_corpus):
    return [pair.source for pair in load_corpus(small_corpus).test]


@pytest.fixture
def run(cli, small_corpus):
    return lambda *flags: cli("run", "--corpus", small_corpus, "--out", "run", "--format", "json", *flags)


def configure(folder, **systems):
    tables = [
        f"[systems.{name}]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in options.items())
        for name, options in systems.items()
    ]
    (folder / "harness.toml").write_text("".join(tables), encoding="utf-8")


@pytest.mark.parametrize(("kind", "status"), [("deepl", 456), ("openai", 402)])
def test_a_spent_quota_loses_nothing_and_resume_sends_the_rest(
    cli, run, service, sources, tmp_path, kind, status
):
    configure(tmp_path, paid={"kind": kind, **service.options(kind)})

    def run_out(request):
        if sources[60] not in request.texts:
            return None
        # Batches go out together. Were this one answered first, the others would never be sent.
        service.has_translated.wait(timeout=120)
        return status, {"message": f"for {service.key}"}

    service.fault = run_out
    first = run("--systems", "copy,paid", "--metrics", "chrf")
    assert (first.code, first.json["systems"]["paid"]["status"]) == (1, "partial")
    assert not first.json["comparisons"]
    announced = int(re.search(r"sending ([\d,]+) characters in 80", first.err)[1].replace(",", ""))
    # A chat model is also sent a prompt with each segment.
    prompts = 80 * 189 if kind == "openai" else 0
    assert announced == sum(map(len, sources)) + prompts
    assert service.url.removeprefix("http://") in first.err
    stored = b"".join(path.read_bytes() for path in (tmp_path / "run").rglob("*") if path.is_file())
    assert b"quota is spent" in stored
    assert service.key not in stored.decode(errors="replace") + first.out + first.err

    service.fault = lambda request: None
    second = cli("run", "--resume", "run", "--set", "paid.concurrency=1", "--format", "json")
    assert (second.code, second.json["systems"]["paid"]["status"]) == (0, "ok")
    assert sorted(service.translated) == sorted(sources)
    outputs = (tmp_path / "run" / "outputs" / "paid.txt").read_text(encoding="utf-8")
    assert outputs.split() == " ".join(sources).upper().split()


def test_training_pairs_in_prompts_are_announced(run, service, tmp_path):
    configure(tmp_path, llm={"kind": "openai", "examples": 2, **service.options("openai")})
    result = run("--systems", "llm", "--metrics", "chrf", "--no-html")
    assert result.code == 0
    assert "up to 2 training pairs" in result.err


def test_a_system_may_have_the_name_of_the_metric_llm(run, service, tmp_path):
    configure(tmp_path, llm={"kind": "openai", **service.options("openai")})
    flags = ["--metrics", "chrf", "--no-html"]
    assert "up to 3 training pairs" in run("--systems", "llm", "--set", "llm.examples=3", *flags).err


def test_naming_the_metric_llm_starts_no_system_of_that_name(cli, run, service, tmp_path):
    configure(tmp_path, llm={"kind": "command", "command": "touch started"})
    table = "".join(f"{key} = {json.dumps(value)}\n" for key, value in service.options("openai").items())
    with (tmp_path / "harness.toml").open("a", encoding="utf-8") as config:
        config.write(f"[metrics.llm]\n{table}")
    result = run("--systems", "all", "--metrics", "llm", "--dry-run")
    assert "llm is held back, as harness.toml sets its command" in result.err
    assert "held back" in cli("check", "llm").err
    assert not (tmp_path / "started").exists()


@pytest.mark.parametrize("name", ["google", "neural"])
def test_a_file_may_have_the_name_of_a_system_that_is_not_set_up(run, sources, tmp_path, name):
    (tmp_path / "vendor.txt").write_text("\n".join(sources), encoding="utf-8")
    result = run("--systems", f"copy,{name}", "--file", f"{name}=vendor.txt", "--metrics", "ser", "--no-html")
    assert result.json["systems"][name]["status"] == "ok"


def test_a_file_of_the_wrong_length_is_refused(run, tmp_path):
    (tmp_path / "vendor.txt").write_text("un\ndeux\n", encoding="utf-8")
    result = run("--systems", "copy", "--file", "vendor=vendor.txt")
    assert result.code == 2
    assert "vendor.txt" in result.err
