"""`--resume` does what is missing, and only that."""

import shutil

import pytest

from host_checks import results_in, statuses


def resume(cli, *flags):
    return cli("run", "--resume", "run", "--format", "json", "--no-html", *flags)


@pytest.mark.parametrize(
    ("system", "fault", "missing"),
    [
        ("flaky", "segments", range(0, 80, 10)),
        ("flaky", "killed", range(40, 80)),
        ("remote", "quota", range(40, 80)),
    ],
)
def test_only_missing_segments_are_translated_again(
    cli, odd, work_log, monkeypatch, tmp_path, system, fault, missing
):
    cli(*odd, "--systems", f"{system},upper", "--out", "clean")
    monkeypatch.setenv("FAULT", fault)
    monkeypatch.setenv("HARNESS_PAID_FOLDER", "nothing paid yet")
    first = cli(*odd, "--systems", f"{system},upper", "--out", "run")
    assert (first.code, statuses(first.json)) == (1, {"upper": "ok", system: "partial"})
    assert f"{len(missing)} of 80" in first.json["systems"][system]["reason"]
    assert first.json["comparisons"] == []
    monkeypatch.delenv("FAULT")
    work_log()
    assert resume(cli).code == 0
    assert sorted(work_log()) == sorted(f"{system} {index}" for index in missing)
    assert results_in(tmp_path / "run") == results_in(tmp_path / "clean")


def test_a_system_and_a_metric_are_added_without_redoing_the_rest(cli, odd, work_log, tmp_path):
    cli(*odd, "--systems", "upper,relay", "--metrics", "ser,length", "--out", "clean")
    cli(*odd, "--systems", "upper", "--out", "run")
    measured = (tmp_path / "run/statistics/ser/upper.npz").stat().st_mtime_ns
    work_log()
    assert resume(cli, "--systems", "relay", "--metrics", "length").code == 0
    assert work_log() == []
    assert (tmp_path / "run/statistics/ser/upper.npz").stat().st_mtime_ns == measured
    assert results_in(tmp_path / "run") == results_in(tmp_path / "clean")


def test_changed_options_seed_or_corpus_are_refused_and_nothing_is_lost(cli, odd, small_corpus, tmp_path):
    corpus = shutil.copytree(small_corpus, tmp_path / "own-en-fr")
    (tmp_path / "start.txt").write_text(">")
    cli(
        *odd,
        "--corpus",
        corpus,
        "--systems",
        "relay",
        "--set",
        "upper.words=start.txt",
        "--out",
        "run",
    )
    before = results_in(tmp_path / "run")
    assert "relay.to was 'upper' and is now 'copy'" in resume(cli, "--set", "relay.to=copy").err
    assert "--seed 12345" in resume(cli, "--seed", "1").err
    assert "corpus has changed" in resume(cli, "--reverse").err
    (tmp_path / "start.txt").write_text("<")
    assert "options have changed" in resume(cli).err
    (tmp_path / "start.txt").write_text(">")
    with (corpus / "train.jsonl").open("a") as stream:
        stream.write('{"source": "one more", "target": "un de plus"}\n')
    refused = resume(cli)
    assert (refused.code, "corpus has changed" in refused.err) == (2, True)
    assert results_in(tmp_path / "run") == before


def test_a_system_that_failed_outright_can_be_mended(cli, odd):
    assert cli(*odd, "--systems", "relay", "--set", "relay.to=raises", "--out", "run").code == 1
    assert statuses(resume(cli, "--set", "relay.to=copy").json) == {"relay": "ok"}


def test_a_moved_run_takes_metrics_and_files_without_its_corpus(cli, odd, small_corpus, tmp_path):
    corpus = shutil.copytree(small_corpus, tmp_path / "own-en-fr")
    (tmp_path / "old.txt").write_text("un deux\n" * 80)
    cli(
        *odd,
        "--corpus",
        corpus,
        "--systems",
        "stm",
        "--file",
        "old=old.txt",
        "--out",
        "first",
    )
    shutil.rmtree(corpus)
    (tmp_path / "old.txt").rename(tmp_path / "new.txt")
    (tmp_path / "first").rename(tmp_path / "run")
    result = resume(cli, "--metrics", "wer", "--file", "new=new.txt")
    assert statuses(result.json) == dict.fromkeys(["stm", "old", "new"], "ok")
    assert set(result.json["systems"]["old"]["scores"]) == {"ser", "wer"}
    assert "needs its corpus" in resume(cli, "--systems", "ltm").err


def test_resume_works_from_another_folder(cli, odd, tmp_path, monkeypatch):
    (tmp_path / "start.txt").write_text(">")
    monkeypatch.setenv("FAULT", "segments")
    cli(*odd, "--systems", "flaky", "--set", "flaky.words=start.txt", "--out", "elsewhere/run")
    monkeypatch.delenv("FAULT")
    monkeypatch.chdir(tmp_path / "elsewhere")
    assert statuses(resume(cli).json) == {"flaky": "ok"}


def test_resume_does_not_send_text_to_an_engine_that_was_never_named(cli, odd, tmp_path, work_log):
    (tmp_path / "mine.py").write_text("import no_such_module")
    (tmp_path / "harness.toml").write_text('[systems.relay]\nto = "raises"\n')
    first = cli(*odd, "--plugin", "mine.py", "--systems", "relay,mine", "--out", "run")
    assert statuses(first.json) == {"relay": "failed", "mine": "failed"}
    (tmp_path / "harness.toml").write_text('[systems.relay]\nto = "remote"\n')
    (tmp_path / "mine.py").unlink()
    assert "engine.invalid" in resume(cli).err
    assert work_log() == []
    assert statuses(resume(cli, "--systems", "remote").json) == {"relay": "ok", "remote": "ok"}
