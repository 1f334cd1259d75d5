"""Pairing the paragraphs of LibreOffice's help, which keep their ids in every language."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from harness import api
from harness.api import Pair

_BLOCKS = ("p", "h1", "h2", "h3", "h4", "h5", "h6")
_CODE_CLASSES = frozenset({"code", "codeintable", "smathcode", "bascode", "pycode"})
_SENTENCE_END = r"(?<=[^\s.]{2}\s?[.!?]) (?=[\p{Lu}¿¡])|(?<=[。！？]) ?(?=\w)"
_SHORT_PHRASE = re.compile(r"(?=.*[a-z]{2})[A-Za-z]+(?: [A-Za-z]+){0,2}")
_SPACES = re.compile(r"[ \t\n\r]+")


def aligned_segments(source_pages: Path, target_pages: Path) -> Iterator[Pair]:
    """In page order. A paragraph that pages include from another page comes once."""
    seen = set()
    for source_page in sorted(source_pages.rglob("*.html"), key=Path.as_posix):
        page = source_page.relative_to(source_pages)
        if not (target_pages / page).is_file():
            continue
        targets = _paragraphs(target_pages / page)
        for key, source in _paragraphs(source_page).items():
            target = targets.get(key)
            if target and (key, source) not in seen:
                seen.add((key, source))
                for sides in _sentence_pairs(source, target):
                    if not _is_untranslated(*sides):
                        yield Pair(*sides, document=page.with_suffix("").as_posix())


def _sentence_pairs(source: str, target: str) -> list[tuple[str, str]]:
    """The paragraph stays whole unless both sides have as many sentences."""
    sources, targets = (api.pattern(_SENTENCE_END).split(side) for side in (source, target))
    return list(zip(sources, targets, strict=True)) if len(sources) == len(targets) else [(source, target)]


def _is_untranslated(source: str, target: str) -> bool:
    """A page shows the English for code, and where no translation exists. `Menu` may rightly be the same."""
    return source == target and not _SHORT_PHRASE.fullmatch(source)


def _paragraphs(page: Path) -> dict[str, str]:
    root = etree.fromstring(page.read_bytes(), etree.HTMLParser(encoding="utf-8", remove_comments=True))
    areas = [] if root is None else root.findall(".//div[@id='DisplayArea']")
    paragraphs: dict[str, str] = {}
    for block in (block for area in areas for block in area.iter(*_BLOCKS)):
        key = block.get("id")
        if key and block.get("class") not in _CODE_CLASSES:
            text = _SPACES.sub(" ", "".join(_shown_text(block))).strip()
            if any(map(str.isalpha, text)):
                paragraphs.setdefault(key, text)
    return paragraphs


def _shown_text(element: etree._Element) -> Iterator[str]:
    children = list(element)
    if element.get("class") == "switchinline":
        # A script shows one wording, by platform or by module. Take the default, or else the first.
        default = [child for child in children if child.get("id", "").startswith("default")]
        yield from (text for child in (default or children)[:1] for text in _shown_text(child))
        return
    yield " " if element.tag == "br" else element.text or ""
    for child in children:
        if child.tag not in _BLOCKS:
            yield from _shown_text(child)
        yield child.tail or ""
