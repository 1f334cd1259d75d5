"""A real scheduler and two worker processes on the loopback address."""

import json
import os
import subprocess
import sys
from collections import Counter
from pathlib import Path

import psutil
import pytest

from host_checks import is_gone, results_in, statuses, wait_until

pytest.importorskip("distributed")


@pytest.fixture
def cluster(tmp_path_factory, work_log):
    """The address and the workers, each of which has a folder of its own."""
    home = tmp_path_factory.mktemp("scheduler")
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    dask = [sys.executable, "-m", "dask"]
    processes = [
        subprocess.Popen(
            [*dask, "scheduler", *local, "--port", "0", "--scheduler-file", home / "at"], **quiet
        )
    ]
    try:
        wait_until(lambda: (home / "at").exists() and (home / "at").read_text().endswith("}"))
        address = json.loads((home / "at").read_text())["address"]
        for _ in range(2):
            folder = tmp_path_factory.mktemp("worker")
            command = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny"]
            processes.append(
                subprocess.Popen(command, cwd=folder, env={**os.environ, "TMPDIR": str(folder)}, **quiet)
            )
        from distributed import Client

        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, [psutil.Process(process.pid) for process in processes[1:]]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_gives_the_same_bytes_though_a_worker_is_killed(
    cli, odd, launch, cluster, work_log, tmp_path
):
    address, workers = cluster
    flags = [
        "--systems",
        "upper,flaky,relay,sharer,stm,dies",
        "--metrics",
        "chrf,length",
        "--set",
        "all.pause=0.03",
    ]
    assert cli(*odd, *flags, "--out", "here").code == 1
    work_log()
    process = launch(*odd, *flags, "--out", "there", "--scheduler", address)
    wait_until(
        lambda: (
            work_log.path.exists()
            and all(f"{name} 9" in work_log.path.read_text() for name in ("upper", "flaky"))
        )
    )
    assert all(worker.children() for worker in workers)
    workers[0].kill()
    out, err = process.communicate()
    assert [name for name, status in statuses(json.loads(out)).items() if status != "ok"] == ["dies"], err
    assert results_in(tmp_path / "there") == results_in(tmp_path / "here")
    wait_until(lambda: all(is_gone(child.pid) for child in workers[1].children()))


@pytest.mark.skipif(not sys.platform.startswith("linux"), reason="needs /proc/self")
def test_files_plugins_and_requests_travel(cli, cluster, odd, work_log, tmp_path):
    # This path names a file in each process's own folder, so the workers really do not have it.
    (tmp_path / "start.txt").write_text(">")
    flags = ["--systems", "upper,hangs,editor,epochs", "--set", "upper.words=/proc/self/cwd/start.txt"]
    flags += ["--plugin", Path(__file__).with_name("asking_plugins.py"), "--timeout", "8"]
    result = cli(*odd, *flags, "--scheduler", cluster[0], "--out", "run")
    assert statuses(result.json) == {"upper": "ok", "hangs": "failed", "editor": "ok", "epochs": "ok"}
    work = Counter(work_log())
    assert (work["before"], work["after"], work["step 5"]) == (80, 80, 1)
    # They stay because a system failed, and are in the run's folder, not the workers'.
    assert len(list((tmp_path / "run/checkpoints").iterdir())) == 1
    assert (tmp_path / "run/outputs/upper.txt").read_text(encoding="utf-8").startswith(">")
    wait_until(lambda: all(is_gone(child.pid) for worker in cluster[1] for child in worker.children()))
