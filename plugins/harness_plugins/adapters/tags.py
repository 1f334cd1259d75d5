"""The host's masks in the forms that engines keep: tags for their markup handling, or words."""

import re
from html import escape, unescape

from harness.api import Segment

MASK = re.compile(r"\{(/?)(\d+)\}")
_TAG = re.compile(r"<(/?)([gx])(\d+) */?>", re.IGNORECASE)
_SPAN = re.compile(r"</?span\b[^<>]*>", re.IGNORECASE)
_WORD = re.compile(r"([XZ])(\d+)")
_ENTITY = re.compile(r"&#?\w+;")


def has_masks(segment: Segment) -> bool:
    return segment.is_protected and bool(MASK.search(segment.source))


class Tagged(str):
    """Text that is well formed both as XML and as HTML: `<x1/>` for `{1}`, and `<g2>` and `</g2>` for a pair."""

    __slots__ = ()


def tagged(masked: str) -> Tagged:
    def tag(mask: re.Match[str]) -> str:
        return f"<{mask[1]}g{mask[2]}>" if f"{{/{mask[2]}}}" in masked else f"<x{mask[2]}/>"

    return Tagged(MASK.sub(tag, escape(masked, quote=False)))


def untranslatable(masked: str) -> Tagged:
    """For a service that keeps no tags of ours, but leaves alone what HTML marks so."""
    return Tagged(MASK.sub(r'<span translate="no">\g<0></span>', escape(masked, quote=False)))


def untagged(markup: str) -> str:
    """An HTML parser gives `<x1/>` back as `<x1></x1>`. LibreTranslate has unescaped the text already."""
    masked = _TAG.sub(lambda tag: "" if tag[1] and tag[2] in "xX" else f"{{{tag[1]}{tag[3]}}}", markup)
    masked = _SPAN.sub("", masked)
    return _ENTITY.sub(lambda entity: unescape(entity[0]), masked)


def as_words(masked: str) -> str:
    """For a model that cannot spell a brace: `X1` for `{1}`, and `Z1` for `{/1}`, unless that could be misread."""
    return (
        masked
        if _WORD.search(masked) or re.search(r"\}\d", masked)
        else MASK.sub(lambda mask: "XZ"[len(mask[1])] + mask[2], masked)
    )


def from_words(text: str) -> str:
    return _WORD.sub(lambda word: f"{{{'/' * (word[1] == 'Z')}{word[2]}}}", text)
