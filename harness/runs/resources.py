"""How many workers this machine, or this container, can really feed."""

import math
import os
from pathlib import Path

_CGROUP = Path("/sys/fs/cgroup")
WORKER_BYTES = 300 << 20
BYTES_PER_TRAINING_CHARACTER = 80
"""About what the hungriest built-in system takes at its peak."""


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    quota = _limit("cpu.max") or _limit("cpu/cpu.cfs_quota_us") + _limit("cpu/cpu.cfs_period_us")
    return min(cores, math.ceil(quota[0] / quota[1])) if len(quota) == 2 else cores


def available_bytes() -> int:
    import psutil

    return min(
        [psutil.virtual_memory().available, *_limit("memory.max"), *_limit("memory/memory.limit_in_bytes")]
    )


def default_jobs(training_characters: int) -> int:
    cores = available_cores()
    if cores == 1 or not training_characters:
        return cores
    per_worker = WORKER_BYTES + BYTES_PER_TRAINING_CHARACTER * training_characters
    return max(1, min(cores, available_bytes() // per_worker))


def _limit(name: str) -> list[int]:
    """The numbers in a control-group file (version 2, or 1); none when it says `max` or -1, or is absent."""
    try:
        words = (_CGROUP / name).read_text(encoding="ascii").split()
    except OSError:
        return []
    return [int(word) for word in words] if all(word.isdigit() for word in words) else []
