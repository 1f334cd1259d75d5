"""Seeded fault injection. HARNESS_FAULTS sets how many faults of each kind are tried."""

import errno
import json
import os
import random
import signal
import subprocess
import time
from pathlib import Path

import psutil
import pytest

from harness.store import files, rows
from host_checks import is_gone, results_in, wait_until

TRIALS = int(os.environ.get("HARNESS_FAULTS", "4"))
SYSTEMS = ["--systems", "upper,remote,relay,sharer,stm", "--metrics", "ser,chrf"]

posix = pytest.mark.skipif(os.name != "posix", reason="sends POSIX signals")


def stored(folder):
    """The work that whole records in the folder account for."""
    return {
        f"{system} {row['index']}"
        for system in ("upper", "remote")
        if (path := folder / f"translations/{system}.jsonl").exists()
        for row in rows.read_rows(path)
        if "error" not in row
    }


def finish(cli, odd, folder, work_log):
    """Resume, or start again if the run had stored nothing; check that no stored work is repeated."""
    kept = stored(folder)
    work_log()
    if (folder / "run.json").exists():
        result = cli("run", "--resume", folder, "--no-html")
    else:
        result = cli(*odd, *SYSTEMS, "--out", folder)
    assert result.code == 0, result.err
    assert not kept & set(work_log())
    assert not list(folder.rglob("*.part"))


@posix
@pytest.mark.parametrize("victim", ["run", "worker"])
def test_kill_9_at_any_moment_loses_nothing(cli, odd, launch, work_log, tmp_path, monkeypatch, victim):
    start = time.monotonic()
    assert launch(*odd, *SYSTEMS, "--out", "clean").wait() == 0
    seconds, draw = time.monotonic() - start, random.Random(victim)
    for trial in range(TRIALS):
        monkeypatch.setenv("HARNESS_PAID_FOLDER", f"paid-{trial}")
        process = launch(*odd, *SYSTEMS, "--out", trial)
        time.sleep(seconds * (trial + draw.random()) / TRIALS)
        workers = psutil.Process(process.pid).children(recursive=True)
        if victim == "run":
            process.kill()
        elif workers:
            subprocess.run(["kill", "-9", str(draw.choice(workers).pid)], capture_output=True)
        assert "Traceback" not in process.communicate()[1]
        wait_until(lambda workers=workers: all(is_gone(worker.pid) for worker in workers))
        finish(cli, odd, tmp_path / str(trial), work_log)
        assert results_in(tmp_path / str(trial)) == results_in(tmp_path / "clean")


def test_a_full_disk_at_any_write_loses_nothing(cli, odd, work_log, tmp_path, monkeypatch):
    writes, room, sync = [], [float("inf")], os.fsync

    def filling(descriptor):
        """Every write ends in fsync. Once the disk is full, the write loses its last bytes and fails."""
        writes.append(descriptor)
        if len(writes) > room[0]:
            os.ftruncate(descriptor, max(0, os.fstat(descriptor).st_size - 5))
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(files.os, "fsync", filling)
    cli(*odd, *SYSTEMS, "--out", "clean")
    total, draw = len(writes), random.Random(0)
    for trial in range(TRIALS):
        monkeypatch.setenv("HARNESS_PAID_FOLDER", f"paid-{trial}")
        writes.clear()
        room[0] = int(total * (trial + draw.random()) / TRIALS)
        full = cli(*odd, *SYSTEMS, "--out", trial)
        assert (full.code, "No space left" in full.err) == (2, True)
        assert (f"--resume {trial}" in full.err) == (tmp_path / f"{trial}/run.json").exists()
        room[0] = float("inf")
        finish(cli, odd, tmp_path / str(trial), work_log)
        assert results_in(tmp_path / str(trial)) == results_in(tmp_path / "clean")


@posix
@pytest.mark.parametrize("stop", ["SIGINT", "SIGTERM"])
def test_ctrl_c_leaves_no_process_and_says_how_to_resume(cli, odd, launch, work_log, stop):
    # A shell starts its background jobs, and so perhaps these tests, with Ctrl-C ignored.
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = launch(
        *odd, "--systems", "hangs,upper", "--set", "upper.pause=0.5", "--jobs", "2", "--out", "my run"
    )
    signal.signal(signal.SIGINT, previous)
    wait_until(lambda: work_log.path.exists() and "child" in work_log.path.read_text())
    assert "another run is at work" in cli("run", "--resume", "my run").err
    family = psutil.Process(process.pid).children(recursive=True)
    process.send_signal(getattr(signal, stop))
    _, err = process.communicate()
    assert process.returncode == 130
    assert "harness run --resume 'my run'" in err
    assert "Traceback" not in err
    assert len(family) >= 2
    wait_until(lambda: all(is_gone(member.pid) for member in family), seconds=5)


def test_runs_started_together_get_folders_of_their_own(odd, launch, tmp_path):
    processes = [launch(*odd, "--systems", "copy") for _ in range(3)]
    assert [process.wait() for process in processes] == [0, 0, 0]
    assert len(list(tmp_path.glob("reports/*/outputs/copy.txt"))) == 3


def test_a_c_locale_and_odd_folder_names_work(small_corpus, launch, tmp_path):
    flags = [
        "--corpus",
        small_corpus,
        "--systems",
        "copy,stm",
        "--metrics",
        "ser",
        "--out",
        "résultats d'été/un",
    ]
    process = launch("run", *flags, env={"LC_ALL": "C", "LANG": "C", "PYTHONIOENCODING": "ascii"})
    out, err = process.communicate()
    assert process.returncode == 0, err
    assert "é" in out
    assert json.loads((tmp_path / "résultats d'été/un/run.json").read_bytes())["finished"]


@pytest.mark.parametrize("format", ["terminal", "json"])
def test_a_closed_pipe_ends_quietly(small_run, launch, format):
    process = launch("report", small_run, "--segments", "--format", format)
    process.stdout.close()
    assert process.stderr.read() == ""
    assert process.wait() == 0


@posix
def test_a_run_needs_no_standard_streams(odd, launch, tmp_path):
    process = launch(*odd, "--systems", "upper", "--out", "run", preexec_fn=lambda: os.closerange(0, 3))
    assert process.wait() == 0
    assert (tmp_path / "run/outputs/upper.txt").exists()


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_results_that_cannot_be_written_are_one_message(launch):
    with Path("/dev/full").open("w") as full:
        process = launch("list", stdout=full)
    assert (process.communicate()[1], process.returncode) == ("error: No space left on device\n", 2)
