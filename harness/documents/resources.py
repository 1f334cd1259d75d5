"""JSON, ARB and Android's resources: a translation is made from its source's text, or added to."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from html import escape

from harness.documents.document import Document, Slot, around, indent_of, with_attributes, xml_bytes
from harness.formats.files import InputFile
from harness.formats.remarks import remark
from harness.formats.resources import ANDROID_MARK, JSON_STRING, Member, Node, aligned, read_resources
from harness.formats.units import ReadOptions
from harness.text import listed

_ANDROID_ESCAPES = str.maketrans(
    {"\\": r"\\", "'": r"\'", '"': r"\"", "\n": r"\n", "\t": r"\t", "\r": r"\u000d"}
)
_SPACES_THAT_COLLAPSE = re.compile(r"^ | \Z|(?<= ) ")
_PREFIX = re.compile(r"""\sxmlns:(\w+)\s*=\s*["']([^"']*)""")


class Resources(Document):
    def __init__(self, file: InputFile, earlier: InputFile | None, options: ReadOptions) -> None:
        assert options.languages
        self._language = options.languages.target
        self._source = read_resources(file, options.encoding)
        self._earlier = read_resources(earlier, options.encoding) if earlier else None
        self._base = self._earlier or self._source
        self._newline, self._is_android = self._base.written.newline, self._source.is_android
        self._root = aligned(self._source, self._earlier, self._language)
        self._slots: dict[int, Slot] = {}
        self._find_slots(self._root, None)
        self.slots = list(self._slots.values())
        if clashes := [member.key for member in self._root.walk() if member.clashes]:
            remark(
                f"{earlier}: left alone, as the source now has another shape or length there: {listed(clashes)}."
            )

    def _find_slots(self, parent: Member, array: str | None) -> None:
        for member in parent.members:
            if member.is_string:
                slot = Slot(
                    member.pair(self._earlier),
                    member.key,
                    (id(self), array or member.context),
                    member.general,
                    True,
                )
                mark = self._earlier.marks.get(member.key, {}) if self._earlier and slot.pair.state else {}
                slot.is_outdated = mark.get("source", slot.source) != slot.source
                self._slots[id(member)] = slot
            self._find_slots(member, array or (member.key if member.model.kind == "list" else None))

    def written(self) -> bytes:
        # At run time the source's string then shows, which is better than the translation of another.
        self._withdrawn = {slot.group for slot in self.slots if slot.is_outdated and not slot.fill}
        self.dropped = sum(
            slot.group in self._withdrawn and not (slot.state or slot.is_outdated) for slot in self.slots
        )
        root = self._node(self._root) or replace(self._base.root, children=[])
        for node in root.children if not self._earlier else ():
            if node.name == "@@locale":
                node.body = json.dumps(self._language.replace("-", "_"))
        text = self._text(root)
        if not self._is_android:
            return text.encode(self._base.written.encoding, "backslashreplace")
        missing = {
            f"xmlns:{prefix}": name
            for prefix, name in _PREFIX.findall(self._source.root.head)
            if f"xmlns:{prefix}" not in root.head and re.search(rf"[<\s]{prefix}:", text)
        }
        return xml_bytes(
            self._text(replace(root, head=with_attributes(root.head, missing))), self._base.written
        )

    def marks(self) -> bytes | None:
        lines = (json.dumps(mark, ensure_ascii=False) + "\n" for mark in self._marks())
        return None if self._is_android else "".join(lines).encode()

    def _marks(self) -> Iterator[object]:
        earlier = self._earlier.marks if self._earlier else {}
        refilled = {slot.where for slot in self.slots if slot.fill or slot.group in self._withdrawn}
        reviewed = {slot.where for slot in self.slots if not slot.pair.state}
        yield from (mark for key, mark in earlier.items() if key not in refilled and key not in reviewed)
        for slot in self.slots:
            if (fill := slot.fill) and fill.needs_review:
                confidence = fill.confidence and round(fill.confidence, 2)
                texts = {"key": slot.where, "source": slot.source, "target": fill.text}
                yield texts | {"origin": fill.origin, "confidence": confidence}

    def _node(self, member: Member) -> Node | None:
        """None if it is to be left out."""
        if slot := self._slots.get(id(member)):
            return self._string(member, slot)
        if not member.members:
            return member.own or member.model
        made = [(own, self._node(own)) for own in member.members]
        holding = [node for own, node in made if next(own.strings(), None)]
        is_gone = holding and not any(holding)
        if is_gone and not member.own and member is not self._root:
            return None
        nodes = self._added(member.own, made) if member.own else self._copied(made)
        if is_gone and not nodes and member is not self._root and member.own and member.own.children:
            return None
        base = member.own or member.model
        if nodes and not base.children:  # It has no line of its own to close on, or no end tag.
            base = replace(base, head=re.sub(r"\s*/>$", ">", base.head), tail=self._own(member.model.tail))
        return replace(base, children=nodes)

    def _copied(self, made: list[tuple[Member, Node | None]]) -> list[Node]:
        """In the source's layout. A comment stays, once, whatever becomes of the string under it."""
        nodes, waiting, seen = [], "", set()
        for member, node in made:
            lead = member.model.lead if id(member.model) not in seen else indent_of(member.model.lead)
            seen.add(id(member.model))
            if node:
                mark = node.lead.removeprefix(member.model.lead)
                nodes.append(replace(node, lead=waiting + lead + mark))
            waiting = "" if node else waiting + lead * bool(lead.strip())
        if waiting and nodes:
            nodes[-1] = replace(nodes[-1], tail=nodes[-1].tail + waiting)
        return nodes

    def _added(self, own: Node, made: list[tuple[Member, Node | None]]) -> list[Node]:
        """In the translation's order, with each new string after the one that it follows in the source."""
        slots: dict[str | None, list[Node]] = {None: [], **{node.name: [node] for node in own.children}}
        previous = None
        for member, node in made:
            if member.own:
                previous = member.name
                slots[previous][:1] = [node] if node else []
            elif node and next(member.strings(), None):
                indent = indent_of(own.children[-1].lead if own.children else self._own(member.model.lead))
                mark = node.lead.removeprefix(member.model.lead).strip()
                text = self._own(_indented(self._text(replace(node, lead="")), member.model.lead, indent))
                slots[previous].append(Node(node.name, "other", indent + (mark and mark + indent), text))
        return [node for nodes in slots.values() for node in nodes]

    def _string(self, member: Member, slot: Slot) -> Node | None:
        if not (fill := slot.fill):
            return None if slot.group in self._withdrawn else member.own
        model, base = member.model, member.own or member.model
        if not self._is_android:
            is_ascii = self._base.written.encoding[:3] != "utf"
            key = json.dumps(member.name, ensure_ascii=is_ascii)
            head = base.head if base.name == member.name else JSON_STRING.sub(lambda _: key, base.head, 1)
            return replace(base, head=head, body=json.dumps(fill.text, ensure_ascii=is_ascii))
        head = (
            model.head
            if model.name == member.name
            else with_attributes(model.head, {"quantity": member.name})
        )
        lead = ANDROID_MARK.sub("", base.lead) if member.own else base.lead
        mark = f"<!-- {fill.note.replace('--', '-')} -->{indent_of(lead)}" if fill.needs_review else ""
        return Node(member.name, "other", lead + mark, around(head, _android_body(fill.text, model)))

    def _own(self, text: str) -> str:
        return re.sub(r"\r?\n", self._newline, text)

    def _text(self, node: Node) -> str:
        inside = ("" if self._is_android else ",").join(map(self._text, node.children))
        return node.lead + node.head + node.body + inside + node.tail


def _indented(text: str, lead: str, indent: str) -> str:
    """Text that had the white space `lead` before it, with its lines indented in the manner of `indent`."""
    old, new = (space.rpartition("\n")[2] for space in (indent_of(lead), indent))
    return (
        re.sub(r"(?<=\n)[ \t]+", lambda own: new[:1] * (len(own[0]) * len(new) // len(old)), text)
        if old
        else text
    )


def _android_body(text: str, model: Node) -> str:
    """A tag that is an element in the source is one here too. Any other is text."""
    unused, pieces = list(model.markup), []
    forms = sorted({re.escape(meaning) for meaning, _ in unused}, key=len, reverse=True)
    is_data = model.body.lstrip().startswith("<![CDATA[") and not unused and "]]>" not in text
    for piece in re.split(f"({'|'.join(forms)})", text) if forms else [text]:
        if found := next((each for each in unused if each[0] == piece), None):
            unused.remove(found)
        plain = piece.translate(_ANDROID_ESCAPES)
        pieces.append(found[1] if found else plain if is_data else escape(plain, quote=False))
    body = _SPACES_THAT_COLLAPSE.sub(r"\\u0020", "".join(pieces)) if not model.markup else "".join(pieces)
    body = re.sub(r"^ | \Z", r"\\u0020", re.sub(r"^(?=[@?])", r"\\", body))
    return f"<![CDATA[{body}]]>" if is_data else body
