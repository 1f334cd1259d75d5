"""A documentation corpus from LibreOffice's help pages, whose paragraphs keep their ids in every language."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

lazy from lxml import etree

from harness.api import Corpus, CorpusSource, HarnessError, Languages, Pair, option, pattern
from harness_corpora.localised import find_locale, fixed_split

_INSTALLED = (
    "/usr/share/libreoffice/help",
    "/usr/lib*/libreoffice/help",
    "/opt/libreoffice*/help",
    "/Applications/LibreOffice.app/Contents/Resources/help",
    "C:/Program Files/LibreOffice/help",
)
_WITHIN = ("", "help", *(place.lstrip("/") for place in _INSTALLED[:3]))
"""Where the help lies in a folder that the user names: itself, an installation, or unpacked packages."""
_BLOCKS = ("p", "h1", "h2", "h3", "h4", "h5", "h6")
_INLINE = {"a": "href", "span": "class"}
"""The elements that `tags` keeps, each with one attribute."""
_CODE_CLASSES = frozenset({"code", "codeintable", "smathcode", "bascode", "pycode"})
_SENTENCE_END = r"(?<=[^\s.]{2}\s?[.!?]) (?=[\p{Lu}¿¡])|(?<=[。！？]) ?(?=\w)"
_SHORT_PHRASE = re.compile(r"(?=.*[a-z]{2})[A-Za-z]+(?: [A-Za-z]+){0,2}")
_SPACES = re.compile(r"[ \t\n\r]+")


class Office(CorpusSource):
    """LibreOffice's help pages, sentence by sentence, split by page."""

    name = "office"
    default_languages = Languages("en", "fr")

    @dataclass(frozen=True)
    class Options:
        folder: Path | None = option(
            None, help="The help, with a folder for each language. Default: installed."
        )
        max_words: int = option(60, help="Leave out segments that are longer on either side.", low=1)
        tags: bool = option(False, help="Keep links and emphasis, as HTML.", added=True)

    options: Options

    def load(self, languages: Languages) -> Corpus:
        source, target = self._pages(languages.source), self._pages(languages.target)
        pairs = (
            pair
            for pair in _aligned_segments(source, target, self.options.tags)
            if max(len(pair.source.split()), len(pair.target.split())) <= self.options.max_words
        )
        parts = fixed_split(pairs, lambda pair: str(pair.document), dev_one_in=45)
        return Corpus(self.name, languages, *parts, notes=("Split: by a checksum of each page's name.",))

    def _pages(self, language: str) -> Path:
        folder = self.options.folder
        if folder:
            found = [pages for place in _WITHIN for pages in folder.glob(str(Path(place, "*", "text")))]
        else:
            places = (Path(place, "*", "text") for place in _INSTALLED)
            found = [pages for at in places for pages in Path(at.anchor).glob(str(at.relative_to(at.anchor)))]
        by_name = {pages.parent.name: pages for pages in sorted(found)}
        # The help is written in American English; the British is one more translation.
        name = find_locale("en-US" if language == "en" else language, by_name, folder or "LibreOffice's help")
        if name is None:
            present = f" (there is {', '.join(by_name)})" if by_name else ""
            raise HarnessError(
                f"LibreOffice's help in '{language}' is not {f'in {folder}' if folder else 'installed'}"
                f"{present}; install it (on Debian, "
                "libreoffice-help-en-us, libreoffice-help-fr and so on), or give --set office.folder=FOLDER"
            )
        return by_name[name]


def _aligned_segments(source_pages: Path, target_pages: Path, tags: bool) -> Iterator[Pair]:
    """In page order. A paragraph that pages include from another page comes once."""
    seen = set()
    for source_page in sorted(source_pages.rglob("*.html"), key=Path.as_posix):
        page = source_page.relative_to(source_pages)
        if not (target_pages / page).is_file():
            continue
        targets = _paragraphs(target_pages / page, tags)
        for key, source in _paragraphs(source_page, tags).items():
            target = targets.get(key)
            if target and (key, source) not in seen:
                seen.add((key, source))
                for sides in _sentence_pairs(source, target):
                    if not _is_untranslated(*sides):
                        yield Pair(*sides, document=page.with_suffix("").as_posix())


def _sentence_pairs(source: str, target: str) -> list[tuple[str, str]]:
    """The paragraph stays whole unless both sides have as many sentences, and no element spans two."""
    sources, targets = (pattern(_SENTENCE_END).split(side) for side in (source, target))
    cuts_element = any(
        part.count(f"<{name} ") != part.count(f"</{name}>") for part in sources + targets for name in _INLINE
    )
    if cuts_element or len(sources) != len(targets):
        return [(source, target)]
    return list(zip(sources, targets, strict=True))


def _is_untranslated(source: str, target: str) -> bool:
    """A page shows the English for code, and where no translation exists. `Menu` may rightly be the same."""
    return source == target and not _SHORT_PHRASE.fullmatch(source)


def _paragraphs(page: Path, tags: bool) -> dict[str, str]:
    root = etree.fromstring(page.read_bytes(), etree.HTMLParser(encoding="utf-8", remove_comments=True))
    areas = [] if root is None else root.findall(".//div[@id='DisplayArea']")
    paragraphs: dict[str, str] = {}
    for block in (block for area in areas for block in area.iter(*_BLOCKS)):
        key = block.get("id")
        if key and block.get("class") not in _CODE_CLASSES:
            text = _SPACES.sub(" ", "".join(_shown_text(block, tags))).strip()
            if any(map(str.isalpha, text)):
                paragraphs.setdefault(key, text)
    return paragraphs


def _shown_text(element: etree._Element, tags: bool) -> Iterator[str]:
    children = list(element)
    if element.get("class") == "switchinline":
        # A script shows one wording, by platform or by module. Take the default, or else the first.
        default = [child for child in children if child.get("id", "").startswith("default")]
        yield from (text for child in (default or children)[:1] for text in _shown_text(child, tags))
        return
    yield " " if element.tag == "br" else element.text or ""
    for child in children:
        if child.tag not in _BLOCKS:
            text = "".join(_shown_text(child, tags))
            yield _tagged(child, text) if tags else text
        yield child.tail or ""


def _tagged(element: etree._Element, text: str) -> str:
    name = str(element.tag)
    value = element.get(_INLINE.get(name, "class"), "")
    if name not in _INLINE or value in ("", "switchinline") or not text.strip():
        return text
    value = re.sub(r"^[\w-]+/(?=text/)", "", value)  # A link starts with the page's language.
    return f'<{name} {_INLINE[name]}="{value}">{text}</{name}>'
