"""Writing TMX, XLIFF 1.2 and PO. These hold one reference for each source."""

import re
from collections.abc import Iterator
from html import escape
from itertools import groupby

from harness.corpus.formats.provenance import MACHINE_AUTHOR
from harness.corpus.part import Part
from harness.errors import HarnessError
from harness.records import Languages

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def tmx_lines(part: Part, languages: Languages) -> Iterator[str]:
    _refuse_further_references(part)
    yield (
        f'{_DECLARATION}<tmx version="1.4">\n<header creationtool="harness" creationtoolversion="1" '
        f'segtype="sentence" o-tmf="harness" adminlang="en" srclang="{languages.source}" datatype="plaintext"/>\n'
        "<body>\n"
    )
    for pair, date in zip(part.pairs, part.dates, strict=True):
        author = MACHINE_AUTHOR if pair in part.machine_translated else None
        yield f"<tu{_attributes(tuid=pair.id, changedate=date, changeid=author)}>\n"
        if pair.document:
            yield f' <prop type="x-document">{_xml(pair.document)}</prop>\n'
        yield f' <tuv xml:lang="{languages.source}"><seg>{_xml(pair.source)}</seg></tuv>\n'
        yield f' <tuv xml:lang="{languages.target}"><seg>{_xml(pair.target)}</seg></tuv>\n</tu>\n'
    yield "</body>\n</tmx>\n"


def xliff_lines(part: Part, languages: Languages) -> Iterator[str]:
    _refuse_further_references(part)
    yield f'{_DECLARATION}<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">\n'
    for document, pairs in groupby(enumerate(part.pairs, 1), key=lambda item: item[1].document or ""):
        yield (
            f'<file original="{_xml(document, quote=True)}" datatype="plaintext" '
            f'source-language="{languages.source}" target-language="{languages.target}">\n<body>\n'
        )
        for number, pair in pairs:
            state = ' state-qualifier="leveraged-mt"' if pair in part.machine_translated else ""
            yield f'<trans-unit id="{number}">\n <source>{_xml(pair.source)}</source>\n'
            yield f" <target{state}>{_xml(pair.target)}</target>\n</trans-unit>\n"
        yield "</body>\n</file>\n"
    yield "</xliff>\n"


def po_lines(part: Part, languages: Languages) -> Iterator[str]:
    _refuse_further_references(part)
    yield (
        'msgid ""\nmsgstr ""\n"Content-Type: text/plain; charset=UTF-8\\n"\n'
        f'"Language: {languages.target.replace("-", "_")}\\n"\n"X-Source-Language: {languages.source}\\n"\n'
    )
    # gettext refuses a source that comes twice, unless each has a context of its own.
    for number, pair in enumerate(part.pairs, 1):
        yield f'\nmsgctxt "{number}"\nmsgid {_po_string(pair.source)}\nmsgstr {_po_string(pair.target)}\n'


def _refuse_further_references(part: Part) -> None:
    if any(pair.other_targets for pair in part.pairs):
        raise HarnessError(
            "this format would lose all but the first reference; convert to .tsv, .xlsx or .jsonl"
        )


def _attributes(**values: str | None) -> str:
    return "".join(f' {name}="{_xml(value, quote=True)}"' for name, value in values.items() if value)


def _xml(text: str, *, quote: bool = False) -> str:
    if _NOT_IN_XML.search(text):
        raise HarnessError(
            f"XML cannot hold the control character in {text[:80]!r}; convert to .tsv or .jsonl"
        )
    return escape(text, quote)


def _po_string(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
