"""Translations to score: nine systems of WMT22, as they are or made larger."""

from pathlib import Path

from benchmarks.timing import Clock

SEGMENTS = 1984


def wmt(clock: Clock) -> tuple[list[Path], Path]:
    """The outputs and the reference."""
    return sorted((clock.data / "wmt/systems").iterdir()), clock.data / "wmt/ref.A.en"


def sized(clock: Clock, systems: int, segments: int) -> tuple[list[Path], Path]:
    outputs, reference = wmt(clock)
    copies = [
        repeated(clock, outputs[n % len(outputs)], segments, "." * (n // len(outputs)))
        for n in range(systems)
    ]
    return copies, repeated(clock, reference, segments)


def repeated(clock: Clock, path: Path, segments: int, mark: str = "") -> Path:
    """The file's lines over and over, each made distinct so that nothing is saved by their being equal."""
    lines = path.read_text(encoding="utf-8").removesuffix("\n").split("\n")
    copy = clock.new_path(f"x{path.suffix}")
    with copy.open("w", encoding="utf-8") as stream:
        stream.writelines(f"{lines[n % len(lines)]} {n}{mark}\n" for n in range(segments))
    return copy
