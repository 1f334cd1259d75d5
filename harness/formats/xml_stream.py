"""Reading XML a batch of elements at a time, with no DTD or outside entity loaded; and writing it."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from html import escape
from itertools import chain
from operator import itemgetter
from typing import NamedTuple, Self, cast

from lxml import etree
lazy from chardet.registry import lookup_encoding

from harness.errors import HarnessError
from harness.formats.decoding import Verbatim, decode, verbatim
from harness.formats.files import InputFile
from harness.formats.units import ReadOptions

Element = etree._Element

children: Callable[[Element], list[Element]] = itemgetter(slice(None))
"""A slice is much quicker than lxml's iterator."""

DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*encoding\s*=\s*["']([\w.:-]+)""")
_TAG = re.compile(
    r"<!--.*?-->|<!\[CDATA\[.*?\]\]>|<\?.*?\?>"
    r"""|<!(?:[^>"'\[]++|"[^"]*"|'[^']*')*+[>\[]|<(/?)(?:[^>"']++|"[^"]*"|'[^']*')*+>""",
    re.DOTALL,
)
_FALSELY_UTF_16 = re.compile(rb"(?:\xef\xbb\xbf)?<\?xml[^>]*utf-16", re.IGNORECASE)
"""An editor that saves an export as UTF-8 leaves its declaration alone. In real UTF-16 this cannot match."""


def stream(
    file: InputFile, options: ReadOptions, roots: Sequence[str], tags: Sequence[str]
) -> Iterator[list[Element]]:
    """The elements with these local names, in batches as they end. Each is then dropped from the tree."""
    blocks = file.blocks()
    if options.encoding:
        blocks = iter([decode(b"".join(blocks), options.encoding, str(file)).encode(errors="replace")])
    head = next(blocks, b"").lstrip()
    parser = _parser(file, tags, "utf-8" if options.encoding or _FALSELY_UTF_16.match(head) else None)
    try:
        for block in chain([head], blocks):
            parser.feed(block)
            batch = _ended(parser)
            yield batch
            if batch:
                last = batch[-1]
                batch.clear()  # lxml frees an element at once only if Python holds no reference to it.
                _drop_all_before(last)
        found = local_name(parser.close())
    except etree.XMLSyntaxError as error:
        raise HarnessError(_explain(file, error)) from None
    if found not in roots:
        raise HarnessError(f"{file} is not {roots[0].upper()}: its outermost element is <{found}>")
    yield _ended(parser)


def _parser(file: InputFile, tags: Sequence[str], encoding: str | None) -> etree.XMLPullParser:
    return etree.XMLPullParser(
        events=("end",),
        tag=[f"{{*}}{tag}" for tag in tags],
        encoding=encoding,
        base_url=ascii(str(file))[1:-1],
        resolve_entities="internal",  # type: ignore[arg-type]  # The stubs predate this value.
        load_dtd=False,  # Do not add collect_ids=False: with it, libxml2 loads the DTD after all.
        no_network=True,
        remove_comments=True,
        remove_pis=True,
        huge_tree=True,  # Trados embeds the whole original document in one text node.
    )


class Span(NamedTuple):
    """Where an element starts, its start tag ends, its end tag starts, and it ends. `<a/>` has no inside."""

    start: int
    inside: int
    closing: int
    end: int


class XmlText:
    """A whole file as a tree, and where each element is in its text, which lxml does not tell."""

    @classmethod
    def read(cls, file: InputFile, encoding: str | None, root: str) -> Self:
        declared = _DECLARED.match(data := file.read_bytes())
        name = declared and lookup_encoding(declared[1].decode())
        return cls(file, verbatim(data, encoding, str(file), name or "utf-8"), root)

    def __init__(self, file: InputFile, written: Verbatim, root: str) -> None:
        self.written, self.text, self.newline = written, written.text, written.newline
        parser = _parser(file, [root], "utf-8")
        try:
            parser.feed(self.text.lstrip("\ufeff \t\r\n").encode())
            self.root = parser.close()
        except etree.XMLSyntaxError as error:
            raise HarnessError(_explain(file, error)) from None
        if local_name(self.root) != root:
            raise HarnessError(f"{file} has <{local_name(self.root)}> as its outermost element, not <{root}>")
        elements, opened = self.root.iter(), []
        self.spans: dict[Element, Span] = {}
        for found in _TAG.finditer(self.text):
            if found[1] == "":
                opened.append((next(elements), found))
            if found[1] == "/" or (found[1] == "" and found[0].endswith("/>")):
                element, first = opened.pop()
                self.spans[element] = Span(*first.span(), max(found.start(), first.end()), found.end())
        if next(elements, None) is not None:
            raise HarnessError(f"{file} has an entity that stands for elements; write them out in its place")


def _ended(parser: etree.XMLPullParser) -> list[Element]:
    return cast(list[Element], [element for _, element in parser.read_events()])


def _drop_all_before(element: Element) -> None:
    for parent in element.iterancestors():
        del parent[: parent.index(element)]
        element = parent


def _explain(file: InputFile, error: etree.XMLSyntaxError) -> str:
    reason = " ".join(str(error.msg).split())
    if "entity" in reason.lower() or "PEReference" in reason:
        advice = "entities from outside the file are never loaded, so write the text itself, and & as &amp;"
    elif "encoding" in reason.lower():
        advice = (
            "mend that place; or if the whole file is not in the encoding that it declares, give --encoding"
        )
    else:
        advice = "mend that place or export it again"
    return f"{file} is not well-formed XML ({reason}); {advice}"


def all_text(element: Element) -> str:
    return "".join(map(str, element.itertext())) if len(element) else element.text or ""


def local_name(element: Element) -> str:
    return str(element.tag).rpartition("}")[2]


def attribute(element: Element, name: str) -> str:
    """An attribute's value, in whichever namespace a tool put it."""
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")


def attributes(values: Mapping[str, str | None]) -> str:
    """Those that have a value, as they stand in a start tag, where a parser would take a line break for a space."""
    written = "".join([f' {name}="{escape(value)}"' for name, value in values.items() if value])
    return written.replace("\n", "&#10;").replace("\t", "&#9;")


def checked(xml: str) -> str:
    if found := NOT_IN_XML.search(xml):
        near = xml[max(found.start() - 30, 0) : found.end() + 30]
        raise HarnessError(f"XML cannot hold the control character in {near!r}; convert to .tsv or .jsonl")
    return xml
