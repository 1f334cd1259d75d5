"""What a run promises: shared work, fair inputs, repeatable bytes, and no text sent unasked."""

import gc
import json
import shutil

import pytest

from harness import api
from host_checks import results_in, statuses

OURS = ["copy", "fuzzy", "stm", "ltm", "marker-2004", "edgar-1999", "marker", "edgar", "linked", "hybrid"]


def test_all_systems_give_the_same_bytes_whatever_the_jobs_hash_seed_or_references(
    launch, small_corpus, tmp_path
):
    other = shutil.copytree(small_corpus, tmp_path / "other-en-fr")
    pairs = [json.loads(line) for line in (other / "test.jsonl").read_text().splitlines()]
    (other / "test.jsonl").write_text(
        "".join(json.dumps({**pair, "target": "autre"}) + "\n" for pair in pairs)
    )
    reports = []
    for name, corpus, jobs in (("a", small_corpus, 1), ("b", small_corpus, 3), ("c", other, 2)):
        flags = ["--corpus", corpus, "--jobs", jobs, "--out", name, "--format", "json"]
        process = launch("run", *flags, env={"PYTHONHASHSEED": str(jobs)})
        out, err = process.communicate()
        assert process.returncode == 0, err
        reports.append(json.loads(out))
    assert statuses(reports[0]) == dict.fromkeys(OURS, "ok")
    assert "--file NAME=PATH" in err
    first, second, third = (results_in(tmp_path / name) for name in "abc")
    assert first == second
    assert all(first[f"outputs/{name}.txt"] == third[f"outputs/{name}.txt"] for name in OURS)


def test_shared_work_and_used_systems_are_done_once(cli, odd, work_log, tmp_path):
    result = cli(*odd, "--systems", "sharer,twin,relay,upper", "--set", "twin.kind=sharer", "--out", "run")
    assert result.code == 0
    assert sorted(work_log()) == sorted(["learner", *(f"upper {index}" for index in range(80))])
    run = api.open_run("run").run
    assert run.translations("relay") == run.translations("upper")
    assert run.translations("twin")[0].text.startswith("600 ")
    assert run.manifest.systems["twin"].notes == ("Counted once.",)


def test_one_core_is_enough_for_a_system_that_waits_on_another(cli, odd):
    result = cli(*odd, "--systems", "relay", "--set", "relay.to=sharer", "--jobs", "1")
    assert statuses(result.json) == {"relay": "ok"}


def test_a_system_fails_with_the_one_it_uses(cli, odd):
    result = cli(*odd, "--systems", "relay", "--set", "relay.to=dies")
    assert "uses dies, which failed" in result.json["systems"]["relay"]["reason"]


def test_a_slow_system_spreads_over_idle_cores(cli, odd, work_log):
    assert cli(*odd, "--systems", "slow", "--jobs", "2", "--test-on", "train", "--test-size", "160").code == 0
    lines = work_log()
    assert (len(lines), len(set(lines))) == (160, 2)


def test_text_leaves_the_machine_only_when_the_system_is_named(cli, small_corpus, tmp_path, odd, work_log):
    (tmp_path / "harness.toml").write_text('[systems.relay]\nto = "remote"\n')
    refused = cli(*odd, "--systems", "relay")
    assert refused.code == 2
    assert "engine.invalid" in refused.err
    assert work_log() == []
    allowed = cli(*odd, "--systems", "relay,remote")
    characters = sum(len(pair.source) for pair in api.load_corpus(small_corpus).test)
    assert f"sending {characters:,} characters in 80 segments to engine.invalid" in allowed.err


def test_all_leaves_out_senders_and_skips_what_needs_training(cli, odd, small_corpus, tmp_path, work_log):
    (tmp_path / "bare-en-fr").mkdir()
    shutil.copy(small_corpus / "test.jsonl", tmp_path / "bare-en-fr")
    (tmp_path / "harness.toml").write_text(
        '[systems.relay]\nto = "remote"\n[systems.hangs]\nkind = "upper"\n'
    )
    found = statuses(cli(*odd, "--corpus", "bare-en-fr", "--set", "slow.kind=upper").json)
    assert not {"remote", "relay", "deepl", "file"} & found.keys()
    assert (found["copy"], found["stm"], found["linked"]) == ("ok", "skipped", "skipped")
    assert not any(line.startswith("remote") for line in work_log())


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--systems", "marcer"], "Did you mean 'marker'?"),
        (["--metrics", "blue"], "Did you mean 'bleu'?"),
        (["--systems", "upper", "--set", "upper.endng=x"], "Did you mean 'ending'?"),
        (["--systems", "copy", "--set", "upper.endng=x"], "Did you mean 'ending'?"),
        (["--set", "uper.ending=x"], "Did you mean 'upper'?"),
        (["--systems", "upper", "--set", "upper.pause=soon"], "must be a number"),
        (["--systems", "upper", "--set", "upper.pause=-1"], "at least 0"),
        (["--set", "ending=x"], "NAME.ending=x"),
        (["--systems", "relay", "--set", "relay.to=relay"], "circle"),
        (["--systems", "relay", "--set", "relay.to=uper"], "relay uses uper"),
        (["--systems", "copy", "--file", "mine=absent.txt"], "absent.txt"),
        (["--systems", "copy", "--file", "copy=absent.txt"], "another name"),
        (["--systems", "copy", "--file", "absent.txt"], "NAME=PATH"),
        (["--systems", "copy,Copy", "--set", "Copy.kind=upper"], "rename one"),
        (["--systems", "copy", "--primary-metric", "bleu"], "--primary-metric"),
        (["--systems", "copy", "--resume", "nowhere"], "not a run folder"),
    ],
)
def test_usage_is_refused_in_one_message_before_any_folder_is_made(cli, odd, tmp_path, flags, message):
    # A flag that is given twice would add a warning.
    result = cli(
        *(word for word in odd if "--metrics" not in flags or word not in ("--metrics", "ser")), *flags
    )
    assert (result.code, result.out) == (2, "")
    assert message in result.err
    assert len(result.err.splitlines()) == 1
    assert not (tmp_path / "reports").exists()


def test_options_come_from_the_file_and_set_overrides_them(cli, odd, tmp_path):
    (tmp_path / "project").mkdir()
    (tmp_path / "project/start.txt").write_text(">")
    (tmp_path / "project/my.toml").write_text(
        '[systems.loud]\nkind = "upper"\nending = "!"\nwords = "start.txt"\n[systems.upper]\nending = "?"\n'
    )
    cli(
        *odd,
        "--config",
        "project/my.toml",
        "--systems",
        "loud,upper",
        "--set",
        "upper.ending=#",
        "--out",
        "run",
    )
    run = api.open_run("run").run
    assert run.translations("loud")[0].text == f">{run.segments[0].source.upper()}!"
    assert run.translations("upper")[0].text.endswith("#")


def test_an_existing_run_or_folder_is_never_overwritten(cli, odd, small_run, tmp_path):
    before = results_in(small_run)
    assert "--resume" in cli(*odd, "--systems", "copy", "--out", small_run).err
    assert cli(*odd, "--systems", "copy", "--out", tmp_path).code == 2
    assert results_in(small_run) == before


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["x.hyp.NiuTrans.en", "x.hyp.TAL.v2.en"], ["NiuTrans", "TAL.v2"]),
        (["lone.txt"], ["lone"]),
        (["a/out.txt", "b/out.txt"], ["a", "b"]),
        (["f.txt", "stm.txt"], ["f", "stm"]),
    ],
)
def test_score_names_systems_after_their_files(cli, tmp_path, files, names):
    for number, file in enumerate(["ref.en", *files]):
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).write_text(f"the cat sat {number}\non the mat\n")
    result = cli("score", *files, "--ref", "ref.en", "--langs", "de-en", "--metrics", "f", "--format", "json")
    assert sorted(result.json["systems"]) == names


def test_the_python_api_leaves_the_collector_as_it_was(tmp_path):
    before = gc.get_threshold()
    str(api.score({"a": ["a b"]}, [["a c"]], langs="de-en", metrics="wer", out=tmp_path / "scored"))
    with pytest.raises(api.HarnessError):
        api.open_run(tmp_path / "absent")
    assert (gc.get_threshold(), gc.isenabled()) == (before, True)


def test_the_python_api_scores_lists_and_runs_systems(small_corpus, tmp_path):
    scored = api.score(
        {"right": ["a b c d", "e f"], "wrong": ["a b c x", "e\u0301 f"]},
        [["a b c d", "e f"]],
        langs="de-en",
        metrics=["wer"],
        out=tmp_path / "scored",
    )
    assert scored.scores["right"]["wer"].value == 0
    assert scored.scores["wrong"]["wer"].value == pytest.approx(100 * 2 / 6)
    assert [note for note in scored.as_dict()["notes"] if "NFC" in note] == [
        "wrong: 1 output not in NFC, and normalised for scoring; other tools may give other scores."
    ]
    references = [pair.target for pair in api.load_corpus(small_corpus).test[:20]]
    report = api.run(
        small_corpus,
        systems=["copy"],
        outputs={"mine": references},
        metrics="ser",
        test_size=20,
        out=tmp_path / "run",
    )
    assert report.scores["mine"]["ser"].value == 0
    assert api.open_run(tmp_path / "run").as_dict() == report.as_dict()
    with pytest.raises(api.HarnessError, match="Did you mean 'jobs'"):
        api.run(small_corpus, job=2)


def test_a_file_for_the_whole_test_set_serves_when_segments_are_dropped(cli, odd, small_corpus, tmp_path):
    test = api.load_corpus(small_corpus).test
    (tmp_path / "perfect.jsonl").write_text(
        "".join(json.dumps({"target": pair.target}) + "\n" for pair in test)
    )
    report = cli(
        *odd, "--systems", "", "--file", "perfect=perfect.jsonl", "--known-words", "--test-size", "9"
    ).json
    assert report["corpus"]["test"] == 9
    assert report["systems"]["perfect"]["scores"]["ser"]["value"] == 0


def test_keywords_are_taken_as_they_are_given(cli, small_corpus, tmp_path):
    for part in ("train", "test"):
        (tmp_path / f"{part}, new.jsonl").write_bytes((small_corpus / f"{part}.jsonl").read_bytes())
    parts = {"train": "train, new.jsonl", "test": "test, new.jsonl", "langs": "en-fr"}
    report = api.run(systems=["copy", "fuzzy"], metrics=("ser",), no_html=True, **parts)
    assert (report.run.manifest.corpus.train, sorted(report.scores)) == (600, ["copy", "fuzzy"])
    assert len(report.segments(search="none")) < len(report.segments())
    with pytest.raises(api.HarnessError, match="Did you mean 'no_html'"):
        api.run(nohtml=True)
