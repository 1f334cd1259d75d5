"""What every format gives and takes. A writer changes stretches of the file's own text, so the rest stays as it was."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from html import escape

from harness.corpus.part import unusable_as
from harness.errors import HarnessError
from harness.formats.decoding import Verbatim
from harness.formats.files import InputFile
from harness.formats.language_tags import matching_tags
from harness.formats.units import REVIEW_NOTE, Direction
from harness.records import Languages, Pair
from harness.text import listed
lazy from harness.formats.inline_codes import with_placeholders

type Edit = tuple[int, int, str]
"""From where to where in a text, and what is to stand there."""


@dataclass(frozen=True, slots=True)
class Fill:
    text: str
    origin: str
    confidence: float | None
    needs_review: bool = True

    @property
    def note(self) -> str:
        confidence = "" if self.confidence is None else f", confidence {self.confidence:.2f}"
        return f"{REVIEW_NOTE} by {self.origin}{confidence}"


@dataclass(eq=False, slots=True)
class Slot:
    """A place for a translation."""

    pair: Pair
    """As the format's reader gives it."""
    where: str
    """How a message names it."""
    group: object = None
    """Slots that share one are filled all or none: a program cannot use half of a plural, or of an array."""
    general: str | None = None
    """The source of a plural's general form."""
    is_keyed: bool = False
    """Its file does not have the source, which may so have changed under its translation."""
    is_outdated: bool = False
    source: str = ""
    """With `{1}` and `{/1}` for its inline codes, as a fill must have them."""
    fill: Fill | None = None

    def __post_init__(self) -> None:
        self.source = (
            self.source or (with_placeholders(self.pair) if self.pair.source_markup else self.pair).source
        )

    @property
    def state(self) -> str | None:
        """`untranslated`, `fuzzy` or `unconfirmed`; or None if it is finished."""
        has_only_codes = self.pair.target_markup and not self.pair.source.strip()
        return None if has_only_codes else unusable_as(self.pair)


class Document(ABC):
    """Made from the input, any earlier output whose translations are to be kept, and the options."""

    slots: list[Slot]
    dropped = 0
    """How many finished translations of the earlier output have no place in this one."""

    @abstractmethod
    def written(self) -> bytes:
        """The file with the fills of its slots."""

    def marks(self) -> bytes | None:
        """The list that goes beside the file, in a format that has no room for marks."""
        return None


class OtherLanguageError(HarnessError):
    """In a folder, such a file is passed over."""


def is_direction(found: Direction, wanted: Languages) -> bool:
    sides = zip(found, (wanted.source, wanted.target), strict=True)
    return all(not own or matching_tags(tag, [own]) for own, tag in sides)


def require_direction(file: InputFile, found: Iterable[Direction], wanted: Languages) -> None:
    directions = dict.fromkeys(found)
    if directions and not any(is_direction(own, wanted) for own in directions):
        named = [f"{source or wanted.source} into {target or wanted.target}" for source, target in directions]
        raise OtherLanguageError(
            f"{file} is from {listed(named)}, and the system translates {wanted.source} into {wanted.target}; "
            "use a system for its languages, or correct those that it states"
        )


def takes_earlier(own: Iterable[Slot], earlier: Iterable[Slot], file: InputFile) -> bool:
    """Whether a unit is to have the translations that an earlier output has for it."""
    own, earlier = list(own), list(earlier)
    for new, old in zip(own, earlier, strict=False):
        if not new.state and not old.state and new.pair.target != old.pair.target:
            raise HarnessError(
                f"{file} exists, and its translation of '{old.pair.source[:40]}' is not the input's; "
                "make them agree, or choose another --out"
            )

    def progress(slots: list[Slot]) -> tuple[int, int]:
        return sum(not slot.state for slot in slots), sum(slot.state != "untranslated" for slot in slots)

    return progress(earlier) >= progress(own) and any(progress(earlier))


def spliced(text: str, edits: Iterable[Edit], start: int = 0, end: int | None = None) -> str:
    pieces: list[str] = []
    for first, last, new in sorted(edits, key=lambda edit: edit[:2]):
        pieces += (text[start:first], new)
        start = last
    return "".join(pieces) + text[start:end]


def with_attributes(tag: str, values: Mapping[str, str | None]) -> str:
    """A start tag with these attributes set, or removed for None, and the others as they were written."""
    given = {name: "" if value is None else f' {name}="{escape(value)}"' for name, value in values.items()}
    tag = re.sub(r"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""", lambda own: given.pop(own[1], own[0]), tag)
    end = len(tag.removesuffix(">").removesuffix("/").rstrip())
    return tag[:end] + "".join(given.values()) + tag[end:]


def around(tag: str, content: str) -> str:
    """The element that has this start tag, which may be that of an empty one."""
    name = re.split(r"[\s/>]", tag[1:])[0]
    return f"{re.sub(r'\s*/>$', '>', tag)}{content}</{name}>"


def indent_of(before: str) -> str:
    """The white space that sets off what follows, without blank lines."""
    space = before[len(before.rstrip()) :]
    return space[max(space.rfind("\r\n"), 0) :] if "\r\n" in space else space[max(space.rfind("\n"), 0) :]


def xml_bytes(text: str, written: Verbatim) -> bytes:
    return text.encode(written.encoding, "xmlcharrefreplace")
