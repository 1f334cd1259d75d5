"""WMT's test sets and submissions: the XML in use since 2021, and NIST's SGML before it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from html import unescape

from harness.errors import HarnessError
from harness.formats.files import InputFile
from harness.formats.language_tags import declared_tag, guessed_tag
from harness.formats.remarks import remark
from harness.formats.units import ReadOptions, Units
from harness.formats.xml_stream import all_text, local_name, stream
from harness.records import Pair
from harness.text import listed

_KINDS = {"srcset": "src", "refset": "ref", "tstset": "hyp"}
_TAG = re.compile(r"<(srcset|refset|tstset|doc|seg)\b([^<>]*)>", re.IGNORECASE)
_ATTRIBUTE = re.compile(r"""([\w-]++)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s/]+))""")
_SEGMENT_END = re.compile(r"</seg\s*>", re.IGNORECASE)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")

Texts = dict[tuple[str, str], str]
"""By document and segment id, in the order of the file."""


@dataclass
class _Dataset:
    file: InputFile
    languages: dict[str, str | None] = field(default_factory=dict)
    texts: dict[str, dict[str, Texts]] = field(default_factory=lambda: {kind: {} for kind in _KINDS.values()})
    """For `src`, `ref` and `hyp`, by translator or system."""

    def add(self, kind: str, author: str, key: tuple[str, str], text: str) -> None:
        own = self.texts[kind].setdefault(author, {})
        if key in own:
            raise HarnessError(f"{self.file} has segment {key[1]} of document {key[0]} twice; remove one")
        own[key] = text


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    dataset = _xml(file, options) if "<dataset" in file.head() else _sgml(file, options)
    sources = next(iter(dataset.texts["src"].values()), {})
    references, systems = dataset.texts["ref"], dataset.texts["hyp"]
    languages = (dataset.languages.get("src"), dataset.languages.get("ref"))
    if options.side == "output" and systems:
        return [
            Units(file, languages, list(_pairs(sources, [texts], texts)), system=name, is_reference=False)
            for name, texts in systems.items()
        ]
    if not references and len(systems) == 1 and not sources:
        references = systems  # One system's output may be the reference for another's.
    if references.keys() - {next(iter(references), "")}:
        remark(f"{file}: the references are those of {listed(list(references))}.")
    keys = sources or {key: "" for texts in references.values() for key in texts}
    return [Units(file, languages, list(_pairs(sources, list(references.values()), keys)))]


def _pairs(sources: Texts, translations: list[Texts], keys: Texts) -> Iterator[Pair]:
    for key in keys:
        first, *others = [texts[key] for texts in translations if key in texts] or [""]
        yield Pair(sources.get(key, ""), first, tuple(others), key[0] or None, key[1])


def _xml(file: InputFile, options: ReadOptions) -> _Dataset:
    dataset = _Dataset(file)
    for batch in stream(file, options, ("dataset",), ("doc",)):
        for document in batch:
            for side in document:
                if (kind := local_name(side)) in dataset.texts:
                    # The language of a `hyp` is as its team typed it, and is not used.
                    dataset.languages.setdefault(kind, (tag := side.get("lang")) and declared_tag(tag))
                    author = side.get("system") or side.get("translator", "") if kind != "src" else ""
                    for number, segment in enumerate(side.iter("{*}seg"), 1):
                        key = (document.get("id", ""), segment.get("id", str(number)))
                        dataset.add(kind, author, key, all_text(segment))
    return dataset


def _sgml(file: InputFile, options: ReadOptions) -> _Dataset:
    """It is seldom well-formed XML: & and < stand bare in the text."""
    dataset, text = _Dataset(file), file.read_text(options.encoding)
    kind, around, position, number = "ref", dict[str, str](), 0, 0
    while tag := _TAG.search(text, position):
        name, position = tag[1].lower(), tag.end()
        given = {key.lower(): "".join(values) for key, *values in _ATTRIBUTE.findall(tag[2])}
        if name in _KINDS:
            kind, around = _KINDS[name], given
            for side, attribute in (("src", "srclang"), ("ref", "trglang")):
                dataset.languages[side] = dataset.languages.get(side) or guessed_tag(given.get(attribute, ""))
        elif name == "doc":
            around, number = {**around, **given}, 0
        else:
            end = tag if tag[2].endswith("/") else _SEGMENT_END.search(text, position)
            content = text[position : end.start()] if end else ""
            if end is None or "<seg" in content.lower():
                line = text.count("\n", 0, position) + 1
                raise HarnessError(
                    f"{file}, line {line}: a <seg> has no </seg>; mend it, or copy the file again"
                )
            position, number = end.end(), number + 1
            author = "" if kind == "src" else around.get("refid") or around.get("sysid", "")
            key = (around.get("docid", ""), given.get("id", str(number)))
            dataset.add(
                kind, author, key, _ENTITY.sub(lambda found: unescape(found[0]), content).strip(" \n")
            )
    return dataset
