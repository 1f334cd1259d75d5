"""A plugin's code runs once, and is treated alike by `run`, `translate`, `check` and `api.train`."""

import gc
import os
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from harness import api
from host_checks import is_gone, statuses, wait_until

PLUGINS = Path(__file__).with_name("asking_plugins.py")
NO_PAIRS = api.Training(api.Languages("en", "fr"))

pytestmark = pytest.mark.usefixtures("work_log")
posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


@pytest.fixture
def run(cli, small_corpus):
    flags = ["--corpus", small_corpus, "--plugin", PLUGINS, "--metrics", "ser", "--no-html"]
    return lambda *more: cli("run", *flags, "--format", "json", *more)


@pytest.fixture
def translate(cli, small_corpus, tmp_path):
    def call(system, text, *more):
        (tmp_path / "in.txt").write_text(text, encoding="utf-8")
        return cli(
            "translate", "--corpus", small_corpus, "--plugin", PLUGINS, "--system", system, "in.txt", *more
        )

    return call


def train(name, options=None, **keywords):
    return api.train(name, NO_PAIRS, options, plugins=[PLUGINS], **keywords)


@pytest.mark.parametrize("jobs", [1, 3])
def test_work_around_a_request_is_done_once(run, work_log, small_corpus, tmp_path, jobs):
    result = run("--systems", "editor,threaded,shuffler", "--jobs", jobs, "--out", "run")
    assert set(statuses(result.json).values()) == {"ok"}
    assert Counter(work_log()) == {"before": 160, "after": 160}
    expected = [pair.source.upper() for pair in api.load_corpus(small_corpus).test]
    for name in ("editor", "threaded"):
        assert (tmp_path / f"run/outputs/{name}.txt").read_text(encoding="utf-8").splitlines() == expected


def test_translate_also_does_it_once(translate, work_log):
    assert translate("editor", "one\ntwo\n").out == "ONE\nTWO\n"
    assert work_log() == ["before", "after"] * 2


def test_a_metric_is_not_run_again_when_another_crashes(run, work_log):
    result = run("--systems", "copy", "--metrics", "paid,crashing,ser")
    assert set(result.json["systems"]["copy"]["scores"]) == {"paid", "ser"}
    assert Counter(work_log()) == {"measured": 80, "crashed": 1}


def test_prints_reach_stderr_in_a_run(run):
    result = run("--systems", "talker,talking-outputs", "--metrics", "paid")
    assert set(statuses(result.json).values()) == {"ok"}
    for place in ("check", "train", "translate", "read", "a metric's check", "score"):
        assert f"talking in {place}" in result.err


def test_prints_reach_stderr_in_translate_and_from_python(translate, capfd):
    result = translate("talker", "one\n")
    assert (result.out, "talking in train" in result.err) == ("one\n", True)
    with train("talker") as translator:
        assert translator.translate(["one"])[0].text == "one"
    printed = capfd.readouterr()
    assert (printed.out, "talking in translate" in printed.err) == ("", True)


@pytest.mark.parametrize(("text", "reason"), [("die", "status 7"), ("hang", "raise --timeout")])
def test_a_crash_or_a_hang_in_translate_is_one_message(translate, text, reason):
    result = translate("fragile", text, "--timeout", "6")
    assert (result.code, result.out) == (1, "")
    assert reason in result.err
    assert "Traceback" not in result.err


def test_a_translator_keeps_its_worker_and_replaces_one_that_is_lost(work_log):
    with train("fragile") as translator:
        with ThreadPoolExecutor(4) as threads:
            (first,) = {found.text for [found] in threads.map(translator.translate, [["a"]] * 20)}
        with pytest.raises(api.PluginError, match="status 7"):
            translator.translate(["die"])
        second = translator.translate(["a"])[0].text
    assert len({first, second, str(os.getpid())}) == 3
    assert work_log() == ["trained"] * 2
    assert is_gone(int(second))
    with pytest.raises(api.HarnessError, match="closed"):
        translator.translate(["a"])


def test_a_new_worker_does_not_take_another_file_for_the_saved_system(tmp_path):
    path = tmp_path / "model"
    train("epochs").save(path)
    with api.Translator.load(path, [PLUGINS]) as translator:
        for steps in (5, 6):
            train("epochs", {"steps": steps}).save(path)
            with pytest.raises(api.PluginError, match="status 7"):
                translator.translate(["die"])
            if steps == 5:
                assert translator.translate(["a"])[0].text == "30"
        with pytest.raises(api.HarnessError, match="has changed since it was opened"):
            translator.translate(["a"])


def test_the_system_of_a_translator_keeps_it_alive():
    system = train("epochs").system
    gc.collect()
    assert (system.save()["weights"].tolist(), system.facts()) == ([15, 15], {})


def test_a_dropped_translator_leaves_no_process():
    worker = int(train("fragile").translate(["a"])[0].text)
    gc.collect()
    wait_until(lambda: is_gone(worker))


def test_progress_is_passed_on_and_starts_the_timeout_again():
    shown = []
    with train("patient", timeout=5, progress=lambda *state: shown.append(state)) as translator:
        assert translator.translate(["a"])[0].text == "a"
    assert [state[2:] for state in shown if state[3]] == [(step, 12) for step in range(1, 13)]
    assert {state[:2] for state in shown} == {("patient", "training"), ("patient", "")}


def test_a_system_may_wait_for_another_for_longer_than_the_timeout(run):
    assert statuses(run("--systems", "waiter", "--timeout", "5").json) == {"waiter": "ok"}


@posix
def test_a_resumed_run_trains_on_from_its_checkpoint(run, work_log, monkeypatch, tmp_path):
    monkeypatch.setenv("FAULT", "killed")
    assert statuses(run("--systems", "epochs", "--out", "run").json) == {"epochs": "failed"}
    monkeypatch.delenv("FAULT")
    assert run("--resume", "run").code == 0
    assert work_log() == [f"step {step}" for step in range(1, 6)]
    assert set((tmp_path / "run/outputs/epochs.txt").read_text().split()) == {"30"}
    assert not (tmp_path / "run/checkpoints").exists()


@posix
def test_translate_with_save_trains_on_from_its_checkpoint(translate, work_log, monkeypatch, tmp_path):
    monkeypatch.setenv("FAULT", "killed")
    assert translate("epochs", "a", "--save", "model").code == 1
    monkeypatch.delenv("FAULT")
    assert translate("epochs", "a", "--save", "model").out == "30\n"
    assert work_log() == [f"step {step}" for step in range(1, 6)]
    assert [path.name for path in tmp_path.glob("model*")] == ["model"]


def test_a_checkpoint_serves_only_the_same_training(work_log, tmp_path):
    def steps(training=NO_PAIRS, options=None, seed=1, teacher="copy"):
        settings = {"epochs": {"teacher": "teacher", **(options or {})}, "teacher": {"kind": teacher}}
        api.train(
            "epochs", training, settings=settings, plugins=[PLUGINS], seed=seed, checkpoints=tmp_path / "kept"
        ).close()
        return len(work_log())

    assert [steps(), steps()] == [5, 0]
    other_pairs = api.Training(NO_PAIRS.languages, [api.Pair("a", "b")])
    other_languages = api.Training(api.Languages("en", "de"))
    assert [steps(other_pairs), steps(other_languages), steps(seed=2), steps(teacher="device")] == [5] * 4
    assert steps(options={"steps": 6}) == 6


@pytest.mark.parametrize(
    ("has_gpu", "chosen", "device"), [(False, "", "cpu"), (True, "", "cuda"), (True, "cuda:1", "cuda:1")]
)
def test_the_device_is_a_gpu_if_there_is_one(tmp_path, monkeypatch, has_gpu, chosen, device):
    (tmp_path / "torch.py").write_text(f"class cuda:\n    is_available = lambda: {has_gpu}\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("HARNESS_DEVICE", chosen)
    with train("device") as translator:
        assert translator.translate(["a"])[0].text == device
