"""How many workers this machine, container or batch job can really feed."""

import math
import os
from pathlib import Path, PurePosixPath

lazy import psutil

_MEMBERSHIP, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
WORKER_BYTES = 300 << 20
BYTES_PER_TRAINING_CHARACTER = 80
"""About what the hungriest built-in system takes at its peak."""


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quotas = [
        _numbers(group / "cpu.max")
        or _numbers(group / "cpu.cfs_quota_us") + _numbers(group / "cpu.cfs_period_us")
        for group in _control_groups("cpu")
    ]
    return min([cores, *(math.ceil(quota[0] / quota[1]) for quota in quotas if len(quota) == 2)])


def available_bytes() -> int:
    limits = [
        limit
        for group in _control_groups("memory")
        for name in ("memory.max", "memory.limit_in_bytes")
        for limit in _numbers(group / name)
    ]
    return min([psutil.virtual_memory().available, *limits])


def default_jobs(training_characters: int) -> int:
    per_worker = WORKER_BYTES + BYTES_PER_TRAINING_CHARACTER * training_characters
    return max(1, min(available_cores(), available_bytes() // per_worker))


def _control_groups(controller: str) -> list[Path]:
    """The folder of this process's group and of each one above it; none outside Linux.

    A container's limits are in the top folder, but Slurm and systemd set theirs part of the way down.
    """
    folders = []
    for line in _text(_MEMBERSHIP).splitlines():
        # Version 2 has one line, such as `0::/a/b`. Version 1 has lines such as `4:cpu,cpuacct:/a/b`.
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            group = PurePosixPath(path.lstrip("/"))
            folders += [_CGROUPS / controllers / level for level in (group, *group.parents)]
    return folders


def _numbers(path: Path) -> list[int]:
    """None when the file says `max` or -1, or is absent."""
    words = _text(path).split()
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []


def _text(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes())
    except OSError:
        return ""
