"""The floor that every real system should beat."""

from harness.api import Segment, System, Tables


class CopySource(System):
    """Returns the source unchanged: the floor."""

    name = "copy"
    handles_codes = True
    batch_size = None

    def translate(self, segment: Segment) -> str:
        return segment.source

    def save(self) -> Tables:
        return {}
