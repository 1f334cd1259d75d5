"""Helpers for tests that watch processes and compare run folders."""

import time

import psutil


def wait_until(condition, seconds=120):
    """The limit only keeps a broken test from hanging."""
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "the condition never came true"
        time.sleep(0.01)


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def results_in(folder):
    """The bytes of all that must not depend on how a run went."""
    files = [folder / "segments.jsonl", folder / "analysis.json"]
    files += [
        path for part in ("outputs", "translations", "statistics") for path in (folder / part).rglob("*")
    ]
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files if path.is_file()}


def statuses(report):
    return {name: system["status"] for name, system in report["systems"].items()}
