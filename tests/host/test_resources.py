"""The limits of containers and batch jobs, on made-up control-group files."""

import os

import pytest

from harness.execution import resources

GB = 1 << 30


@pytest.fixture
def limited(tmp_path, monkeypatch):
    def limit(membership, files):
        for name, text in {"membership": membership, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f"{text}\n")
        monkeypatch.setattr(resources, "_MEMBERSHIP", tmp_path / "membership")
        monkeypatch.setattr(resources, "_CGROUPS", tmp_path)
        monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)

    return limit


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        pytest.param("0::/", {"cpu.max": "250000 100000", "memory.max": GB}, id="container"),
        pytest.param(
            "0::/slurm/job/step",
            {
                "slurm/cpu.max": "3200000 100000",
                "slurm/job/cpu.max": "300000 100000",
                "slurm/job/memory.max": GB,
                "slurm/job/step/cpu.max": "max 100000",
                "slurm/job/step/memory.max": "max",
            },
            id="batch job",
        ),
        pytest.param(
            "5:memory:/docker/a\n4:cpu,cpuacct:/docker/a\n3:pids:/docker/a",
            {
                "cpu,cpuacct/cpu.cfs_quota_us": 300000,
                "cpu,cpuacct/cpu.cfs_period_us": 100000,
                "memory/memory.limit_in_bytes": GB,
            },
            id="version 1",
        ),
    ],
)
def test_workers_keep_within_the_limits(limited, membership, files):
    limited(membership, files)
    assert resources.available_cores() == 3
    assert resources.default_jobs(training_characters=100_000) == 3
    assert resources.default_jobs(training_characters=2_000_000) == 2
    assert resources.default_jobs(training_characters=100_000_000) == 1


def test_without_a_quota_affinity_decides(limited):
    limited("4:cpu:/", {"cpu/cpu.cfs_quota_us": -1, "cpu/cpu.cfs_period_us": 100000})
    assert resources.available_cores() == 64
