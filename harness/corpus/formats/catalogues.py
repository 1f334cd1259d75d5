"""What gettext's catalogues, PO and its compiled form MO, have in common."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from harness.corpus.translation_units import ReadOptions, Units
from harness.formats.files import InputFile
from harness.formats.language_tags import declared_tag, guessed_tag

_CHARSET = re.compile(rb"Content-Type:[^\n]{0,40}charset=([\w.:-]+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Message:
    """Of a plural entry, the singular and the first form."""

    context: str
    source: str
    target: str
    skipped_as: str | None = None


def declared_charset(data: bytes) -> str | None:
    """What the header declares, if that is a real character set and not the template's `CHARSET`."""
    from chardet.registry import lookup_encoding

    found = _CHARSET.search(data)
    return lookup_encoding(found[1].decode()) if found else None


def collect(file: InputFile, options: ReadOptions, messages: Iterator[Message]) -> Units:
    units = Units(file)
    header = ""
    for message in messages:
        if not message.source and not message.context:
            header = header or message.target
        elif message.skipped_as:
            units.skipped[message.skipped_as] += 1
        else:
            units.sources.append(message.source)
            units.targets.append(message.target)
            units.ids.append(message.context)
    source, target = (_header_language(header, field) for field in ("X-Source-Language", "Language"))
    # gettext goes by the folder. Headers are often copied from another language, or differ among catalogues.
    folders = file.name.parent
    if folders.name == "LC_MESSAGES":
        target = guessed_tag(folders.parent.name, options.languages) or target
    if options.languages is None:
        source = source or "en"  # By gettext's convention.
        target = target or guessed_tag(file.name.stem) or guessed_tag(re.split(r"[-_.]", file.name.stem)[-1])
    units.languages = (source, target or guessed_tag(file.name.stem, options.languages))
    return units


def _header_language(header: str, field: str) -> str | None:
    found = re.search(
        rf"^{field}: *([a-z]{{2,3}}(?:[-_@.][\w@.-]+)?) *$", header, re.MULTILINE | re.IGNORECASE
    )
    return declared_tag(found[1]) if found else None
