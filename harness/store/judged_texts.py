"""The texts of a run that can be judged."""

from collections.abc import Mapping, Sequence
from hashlib import sha256

from harness.errors import HarnessError, unknown_name
from harness.formats.cleaning import tidy
from harness.store.judgements import RatingKey
from harness.store.run import Run
from harness.text import nfc


def _digest(source: str, text: str) -> str:
    """Stored with every rating, so this must never change."""
    return sha256(f"{source}\0{text}".encode(errors="replace")).hexdigest()[:16]


class JudgedTexts:
    """Each system's text by segment. A rated reference is a system too."""

    def __init__(self, run: Run, references: Mapping[str, int] | None = None) -> None:
        self.run = run
        self.systems = run.ranked_systems
        self.references = dict(references or {})
        """The name under which a reference is rated, and its place among each segment's references."""
        self._texts: dict[str, Sequence[str]] = {}
        self._digests: dict[str, list[str]] = {}

    def __contains__(self, system: str) -> bool:
        return system in self.references or system in self.systems

    def __len__(self) -> int:
        return self.run.manifest.corpus.test

    @property
    def has_source(self) -> bool:
        return self.run.segments[0].source is not None

    def texts(self, system: str) -> Sequence[str]:
        if system not in self._texts:
            if (place := self.references.get(system)) is None:
                texts = [translation.text for translation in self.run.translations(system)]
            else:
                texts = ["".join(segment.references[place : place + 1]) for segment in self.run.segments]
            self._texts[system] = [nfc(text).strip() for text in texts]
        return self._texts[system]

    def digest(self, system: str, segment: int) -> str:
        """What ties a rating to the text that was judged; empty if the run has no such text."""
        if system not in self._digests:
            pairs = zip(self.run.segments, self.texts(system), strict=True) if system in self else ()
            self._digests[system] = [_digest(known.source or "", text) for known, text in pairs]
        digests = self._digests[system]
        return digests[segment] if 0 <= segment < len(digests) else ""

    def digest_of(self, key: RatingKey) -> str:
        """What a rating's `text` is, while the outputs that it judged are unchanged."""
        own = self.digest(key.system, key.segment)
        return own + self.digest(key.against, key.segment) if key.against else own

    def lacks(self, system: str, segment: int) -> bool:
        """Whether the system was never given the segment, so that there is nothing to judge."""
        return bool(self.run.segments[segment].partial) and not self.texts(system)[segment]

    def is_exact(self, system: str, segment: int) -> bool:
        """Whether a system's output equals a reference. A reference gets no credit for equalling itself."""
        text = self.texts(system)[segment]
        references = self.run.segments[segment].references
        return bool(text) and system not in self.references and tidy(text) in map(str.strip, references)

    def require(self, system: str) -> str:
        """The name, if that system can be judged."""
        if entry := self.run.manifest.systems.get(system):
            if entry.status == "ok":
                return system
            raise HarnessError(f"{system} cannot be judged, as its status is {entry.status}; resume the run")
        raise unknown_name("system", system, self.systems)
