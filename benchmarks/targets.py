"""Setting timings against their targets. The slower interface decides."""

from dataclasses import dataclass, field

from benchmarks.timing import Timing, Timings

MOST_GROWTH = 12


@dataclass(frozen=True)
class Row:
    """One finding. `gap` is the measured figure over its limit, so above 1 misses the target."""

    work: str
    timings: Timings = field(default_factory=dict)
    remark: str = ""
    gap: float | None = None


def _each(figures: list[float], form: str) -> str:
    return " and ".join(map(form.format, figures))


def within(work: str, timings: Timings, seconds: float | None = None, gigabytes: float | None = None) -> Row:
    gaps = {}
    if seconds:
        gaps[f"{seconds} s"] = max(timing.seconds for timing in timings.values()) / seconds
    if gigabytes:
        gaps[f"{gigabytes} GB"] = max(timing.megabytes for timing in timings.values()) / 1000 / gigabytes
    return (
        Row(work, timings, f"at most {', '.join(gaps)}", max(gaps.values())) if gaps else Row(work, timings)
    )


def faster(work: str, timings: Timings, peer_name: str, peer: Timing, times: float | None = None) -> Row:
    ratios = [peer.seconds / timing.seconds for timing in timings.values()]
    remark = f"{_each(ratios, '{:.1f}×')} the speed of {peer_name} ({peer.seconds:.2f} s)"
    if times is None:
        return Row(work, timings, remark)
    return Row(work, timings, f"{remark}; target {times:g}×", times / min(ratios))


def little_over(work: str, timings: Timings, peer_name: str, peer: Timing, seconds: float) -> Row:
    extras = [timing.seconds - peer.seconds for timing in timings.values()]
    remark = f"{_each(extras, '{:+.2f}')} s over {peer_name} ({peer.seconds:.2f} s); at most {seconds} s"
    return Row(work, timings, remark, max(extras) / seconds)


def tenfold(work: str, small: Timings, large: Timings) -> Row:
    time = max(large[way].seconds / small[way].seconds for way in large)
    memory = max(large[way].megabytes / small[way].megabytes for way in large)
    remark = f"{time:.1f}× the time, {memory:.1f}× the memory; at most {MOST_GROWTH}×"
    return Row(work, large, remark, max(time, memory) / MOST_GROWTH)
