"""Files of one language, whose strings have keys: nested JSON, i18next, ARB and Android's resources.

A file is read as a tree that keeps every character, so that `documents` can write it back.
"""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from html import unescape
from typing import Literal

from harness.codes import find_codes
from harness.errors import HarnessError
from harness.formats.decoding import Verbatim, verbatim
from harness.formats.files import MARKS_SUFFIX, InputFile
from harness.formats.plurals import CATEGORIES, cldr_rule, forms_of, gettext_rule, numbers_taking
from harness.formats.units import MACHINE, REVIEW_NOTE
from harness.messages import plural_categories
from harness.records import Pair
lazy from harness.formats.xml_stream import Element, XmlText, children, local_name

ANDROID_MARK = re.compile(rf"\s*<!-- {REVIEW_NOTE}.*?-->")

_MAX_NESTING = 100
_GAP = re.compile(r"(?:[\s\ufeff]|//[^\r\n]*|/\*.*?\*/)*+", re.DOTALL)
JSON_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"')
_SCALAR = re.compile(r"true|false|null|-?\d[\d.eE+-]*")
_MESSAGE_KEYS = ("message", "defaultMessage")
_ANDROID_KINDS: dict[str, Kind] = {"string": "string", "plurals": "plurals", "string-array": "list"}
_ANDROID_PIECE = re.compile(
    r"<!--.*?-->|<!\[CDATA\[(?P<data>.*?)\]\]>|<(?P<g>\w+:g)\b[^>]*(?<!/)>(?P<kept>.*?)</(?P=g)>"
    r"""|(?P<tag><(?:[^>"']|"[^"]*"|'[^']*')*+>)|(?P<text>[^<]+)""",
    re.DOTALL,
)
_ANDROID_ESCAPE = re.compile(r'\\u([0-9a-fA-F]{4})|\\(.)|(")|([ \t\r\n]+)', re.DOTALL)

type Kind = Literal["string", "object", "list", "plurals", "other"]


@dataclass(slots=True)
class Node:
    """Its text in the file is `lead`, `head`, then `body` or its children, then `tail`."""

    name: str
    kind: Kind
    lead: str
    """The white space and comments before it."""
    head: str
    body: str = ""
    tail: str = ""
    text: str = ""
    """What a string's body means."""
    children: list[Node] = field(default_factory=list)
    markup: list[tuple[str, str]] = field(default_factory=list)
    """Android's inline elements: each as it stands in `text`, and in `body`."""


@dataclass(frozen=True, slots=True)
class ResourceFile:
    file: InputFile
    written: Verbatim
    root: Node
    marks: Mapping[str, Mapping[str, str]]
    """The lines of its list of unreviewed strings, by key."""

    @property
    def is_android(self) -> bool:
        return self.file.suffix == ".xml"

    def is_unreviewed(self, key: str, node: Node) -> bool:
        """To edit a string of the list is to review it."""
        return bool(ANDROID_MARK.search(node.lead)) or self.marks.get(key, {}).get("target") == node.text


def read_resources(file: InputFile, encoding: str | None) -> ResourceFile:
    if file.suffix == ".xml":
        xml = XmlText.read(file, encoding, "resources")
        root = _android_node(xml, xml.root, "", "object", 0)
        root.tail += xml.text[xml.spans[xml.root].end :]
        return ResourceFile(file, xml.written, root, {})
    written = verbatim(file.read_bytes(), encoding, str(file))
    return ResourceFile(file, written, _JsonParser(file, written.text).root(), _marks(file))


def _marks(file: InputFile) -> dict[str, dict[str, str]]:
    beside = InputFile(file.path.with_name(file.name.name + MARKS_SUFFIX))
    if file.member:
        beside = InputFile(file.path, file.member + MARKS_SUFFIX)
    if not beside.exists():
        return {}
    try:
        lines = [json.loads(line) for line in beside.read_text("utf-8").split("\n") if line.strip()]
        return {line["key"]: line for line in lines}
    except ValueError, LookupError, TypeError:
        raise HarnessError(f"{beside} is damaged; restore it, and delete only whole lines from it") from None


class _JsonParser:
    """The json module keeps no places, and refuses the comments that such files often have."""

    def __init__(self, file: InputFile, text: str) -> None:
        self.file, self.text, self.place = file, text, 0

    def root(self) -> Node:
        root = self._value("", self._gap(), "", 0)
        if self.place < len(self.text) or root.kind != "object":
            raise self._refusal("the whole file should be one object of keys and strings")
        # Browser extensions and FormatJS describe each message beside it.
        is_described = all(
            (names := {child.name for child in member.children}) & {*_MESSAGE_KEYS}
            and names <= {*_MESSAGE_KEYS, "description", "placeholders"}
            for member in root.children
        )
        for member in root.children:
            is_about_file = member.name.startswith(("@", "$schema"))
            others = [child for child in member.children if is_described and child.name not in _MESSAGE_KEYS]
            for node in [member] if is_about_file else others:
                node.kind = "other"
        return root

    def _value(self, name: str, lead: str, head: str, depth: int) -> Node:
        opening = self.text[self.place : self.place + 1]
        if opening == '"':
            node = Node(name, "string", lead, head, body := self._take(JSON_STRING), text=self._meaning(body))
        elif opening in ("{", "["):
            self.place += 1
            node = Node(name, "object" if opening == "{" else "list", lead, head + opening)
            self._members(node, "}" if opening == "{" else "]", depth + 1)
        else:
            node = Node(name, "other", lead, head, self._take(_SCALAR))
        node.tail += self._gap() if not depth or self._is_next(",") else ""
        return node

    def _members(self, node: Node, closing: str, depth: int) -> None:
        if depth > _MAX_NESTING:
            raise self._refusal(f"values nest more than {_MAX_NESTING} deep, the limit")
        names: set[str] = set()
        while not self._is_next(closing):
            if node.children and not self._is_next(","):
                raise self._refusal("a comma or a closing bracket is missing")
            self.place += bool(node.children)
            lead, head, name = self._gap(), "", str(len(node.children))
            if self.text.startswith(closing, self.place):
                raise self._refusal("a comma comes before the closing bracket")
            if node.kind == "object":
                name = self._meaning(head := self._take(JSON_STRING))
                head += self._gap() + self._take(re.compile(":")) + self._gap()
            if name in names:
                raise self._refusal(f"the key '{name}' comes twice")
            names.add(name)
            node.children.append(self._value(name, lead, head, depth))
        node.tail = self._gap() + closing
        self.place += 1

    def _is_next(self, mark: str) -> bool:
        gap = _GAP.match(self.text, self.place)
        return bool(gap and self.text.startswith(mark, gap.end()))

    def _gap(self) -> str:
        return self._take(_GAP)

    def _take(self, form: re.Pattern[str]) -> str:
        if not (found := form.match(self.text, self.place)):
            raise self._refusal(f"{self.text[self.place : self.place + 20]!r} is not JSON here")
        self.place = found.end()
        return found[0]

    def _meaning(self, string: str) -> str:
        try:
            # Half a surrogate pair is no text.
            return str(json.loads(string, strict=False).encode().decode()) if "\\" in string else string[1:-1]
        except ValueError:
            raise self._refusal(f"{string[:40]} has an escape that stands for no character") from None

    def _refusal(self, problem: str) -> HarnessError:
        line = self.text.count("\n", 0, self.place) + 1
        return HarnessError(f"{self.file}, line {line}: {problem}; mend that place")


def _android_node(xml: XmlText, element: Element, name: str, kind: Kind, after: int) -> Node:
    span, text = xml.spans[element], xml.text
    node = Node(name, kind, text[after : span.start], text[span.start : span.inside])
    is_reference = (element.text or "").lstrip().startswith(("@", "?"))
    if element.get("translatable") == "false" or (kind == "string" and is_reference):
        node.kind = "other"
    place = span.inside
    if node.kind in ("string", "other"):
        node.body, place = text[span.inside : span.closing], span.closing
        node.text = _android_text(node) if node.kind == "string" else ""
    for number, child in enumerate(() if node.kind in ("string", "other") else children(element)):
        tag, own = local_name(child), child.get("quantity", str(number))
        if kind == "object":  # A string, a plural and an array may have the same name.
            product = "" if child.get("product", "default") == "default" else f"@{child.get('product')}"
            own = f"{tag}/".removeprefix("string/") + child.get("name", own) + product
        its_kind = _ANDROID_KINDS.get(tag, "other") if kind == "object" else "string"
        node.children.append(_android_node(xml, child, own, its_kind, place))
        place = xml.spans[child].end
    node.tail = text[place : span.end]
    return node


def _android_text(node: Node) -> str:
    """As aapt reads it, with tags as text. An `xliff:g` is not to be translated, so it becomes a placeholder."""
    is_quoted = False

    def meaning(found: re.Match[str]) -> str:
        nonlocal is_quoted
        is_quoted ^= bool(found[3])
        if found[4]:
            return found[4] if is_quoted else " "
        return chr(int(found[1], 16)) if found[1] else {"n": "\n", "t": "\t"}.get(found[2], found[2] or "")

    pieces = []
    for found in _ANDROID_PIECE.finditer(node.body.strip(" \t\r\n")):
        piece = found["tag"] or found["kept"] or ""
        if found["g"] and [code.text for code in find_codes(piece)] != [piece]:
            name = re.search(r'\bid="(\w+)"', found[0])
            piece = f"{{{name[1] if name else 'kept'}}}"
        if piece:
            node.markup.append((piece, found[0]))
        pieces.append(piece or _ANDROID_ESCAPE.sub(meaning, found["data"] or unescape(found["text"] or "")))
    # An emoji is written as two escapes.
    return "".join(pieces).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


@dataclass(slots=True)
class Member:
    """What the target language needs at one place of the source's tree."""

    name: str
    key: str
    model: Node
    """The source's node. For a plural form that the source lacks, that of its general form."""
    own: Node | None
    """The translation's."""
    context: str
    """The key, less any plural category."""
    form: int | None = None
    rule: str | None = None
    general: str | None = None
    """The source of a plural's general form."""
    members: list[Member] = field(default_factory=list)

    @property
    def clashes(self) -> bool:
        """Whether the translation has another kind of value here. Only its place tells an array's item."""
        own, model = self.own, self.model
        if not own or model.kind == "other" or (own.body == "null" and model.kind == "string"):
            return False
        return own.kind != model.kind or (
            own.kind == "list" and len(own.children) not in (0, len(model.children))
        )

    @property
    def is_string(self) -> bool:
        return self.model.kind == "string" and bool(self.model.text.strip()) and not self.clashes

    def walk(self) -> Iterator[Member]:
        yield self
        for member in self.members:
            yield from member.walk()

    def strings(self) -> Iterator[Member]:
        return (member for member in self.walk() if member.is_string)

    def pair(self, translation: ResourceFile | None) -> Pair:
        pair = Pair(self.model.text, "", id=self.key, context=self.context)
        pair = replace(pair, plural_form=self.form, plural_rule=self.rule) if self.rule else pair
        if not (self.own and translation):
            return pair
        if translation.is_unreviewed(self.key, self.own):
            return replace(pair, target=self.own.text, state="unconfirmed", origin=MACHINE)
        return replace(pair, target=self.own.text)

    @property
    def is_optional(self) -> bool:
        """French has a form for millions, and Polish one for fractions, which few translators give."""
        return self.form is not None and not numbers_taking(self.form, self.rule or "")


def aligned(source: ResourceFile, translation: ResourceFile | None, language: str | None) -> Member:
    """With a `language`, each plural has the forms that it needs."""
    root = Member("", "", source.root, translation.root if translation else None, "")
    _align(root, language)
    return root


def _align(parent: Member, language: str | None) -> None:
    if parent.model.kind in ("string", "other") or parent.clashes:
        return
    models = {node.name: node for node in parent.model.children}
    own = {node.name: node for node in parent.own.children} if parent.own else {}
    prefix = f"{parent.key}." if parent.key else ""
    members: dict[str, Member] = {}
    for name, node in models.items():
        for member in (language and _plural(parent, name, models, own, language)) or [
            Member(name, "", node, None, prefix + name)
        ]:
            member.key, member.own = prefix + member.name, own.get(member.name)
            members.setdefault(member.name, member)
    parent.members = list(members.values())
    for member in parent.members:
        _align(member, language)


def _plural(
    parent: Member, name: str, models: Mapping[str, Node], own: Mapping[str, Node], language: str
) -> list[Member]:
    """The forms of the plural that this name is one of, if it is."""
    stem, _, category = name.rpartition("_")
    start, texts = f"{stem}_" if stem else "", models[name].kind == "string"
    context = ".".join(filter(None, [parent.key, stem]))
    if texts and (category == "plural" or f"{name}_plural" in models):
        stem = stem if category == "plural" else name
        return _numbered_plural(".".join(filter(None, [parent.key, stem])), stem, models, own, language)
    given = {each: models[start + each] for each in CATEGORIES if start + each in models} if texts else {}
    if category not in given or "other" not in given or not (stem or parent.model.kind == "plurals"):
        return []
    # `gender_other` is no plural, and nor is `step_two` beside it.
    is_counted = "one" in given or "count" in given["other"].text or parent.model.kind == "plurals"
    needed = list(plural_categories(language, ordinal=stem.endswith("_ordinal")))
    if not is_counted or not needed:
        return []
    if stem.endswith("_ordinal"):
        return [Member(start + each, "", given["other"], None, f"{context}_{each}") for each in needed]
    # i18next has a form for zero in every language.
    members = (
        [Member(f"{start}zero", "", given["zero"], None, context)] if "zero" in given.keys() - needed else []
    )
    rule, general = cldr_rule(language), given["other"]
    return members + [
        Member(start + each, "", given.get(each, general), None, context, form, rule, general.text)
        for form, each in enumerate(needed)
    ]


def _numbered_plural(
    context: str, stem: str, models: Mapping[str, Node], own: Mapping[str, Node], language: str
) -> list[Member]:
    """Before version 21, i18next had `key` and `key_plural`, or gettext's forms as `key_0`, `key_1`..."""
    rule = gettext_rule(language)
    forms = forms_of(rule) if rule else None
    if not forms or stem not in models or (forms.total != 2 and stem in own and f"{stem}_0" not in own):
        return []
    singular, general = models[stem], models[f"{stem}_plural"]
    names = [stem, general.name] if forms.total == 2 else [f"{stem}_{form}" for form in range(forms.total)]
    is_singular = [form == forms.singular and forms.total > 1 for form in range(forms.total)]
    return [
        Member(name, "", singular if is_singular[form] else general, None, context, form, rule, general.text)
        for form, name in enumerate(names)
    ]
