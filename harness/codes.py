"""Codes: the tags, placeholders and addresses that must reach a translation unchanged, and whether they have."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

type Role = Literal["alone", "open", "close"]

EDGE_SPACES, LINE_BREAKS = "changed the white space at its ends", "changed the number of line breaks"

_ARGUMENT = (
    r"%(?P<position>\d{1,3}\$|\(\w{1,60}\)|<[a-z_]\w{0,60}>(?=[-+#0\d.]{0,8}[sdf]))?"
    r"(?P<conversion>[-+#0'I]{0,3}(?:\d{1,4}|\*(?:\d{1,2}\$)?)?(?:\.(?:\d{1,4}|\*(?:\d{1,2}\$)?)?)?"
    r"(?:(?:hh|ll|[hlqzjtL])?[diouxXeEfgGcsSp@r]|<PRI\w{1,12}>))"
)
"""A conversion of printf, with the forms that Python, Ruby, Apple and GNU add."""
_VARIABLE = r"[\w.-]{1,60}"
_PLACEHOLDERS = (
    r"%%",
    r"%(?:\d\$)?#@\w{1,60}@",  # Apple's plural variables
    r"%[A-Z][A-Z0-9_]{2,60}(?:%(?![a-zA-Z(])|(?![a-z]))",  # %NAME%, %PRODUCTNAME
    _ARGUMENT,
    r"%(?:\d\$|[-_^0]|[EO](?=[A-Za-z]))?[A-Za-z](?![a-z]{2})",  # strftime, and programs' own formats
    r"%L?\d{1,2}(?!\d)",  # Qt
    r"\{%[^{}\n]{1,200}%\}",
    r"\{\{\{?[^{}\n]{1,100}\}?\}\}",  # Mustache, i18next
    r"\{ *(?:[$-]\w|[A-Z]+\(|\")[^{}\n]{0,100}\}",  # Fluent
    rf"\{{ {_VARIABLE} \}}",
    rf"[$#%]?\{{/?(?:{_VARIABLE}(?:\[\w{{1,20}}\])?)?(?:![rsa])?(?:,-?\d+)?(?::[^{{}}\n]{{0,30}})?\}}",
    rf"\{{ *{_VARIABLE} *, *(?:number|date|time|spellout|ordinal|duration)\b[^{{}}\n]{{0,60}}\}}",
    r"\$t?\([^()\s][^()\n]{0,80}\)|\$\[\w{1,60}\]",
    r"\$[A-Za-z_][A-Za-z0-9_]{0,60}(?:\$(?![A-Za-z{(]))?",
    r"\$[1-4](?![\w-]|[.,]\d|\s[mb]illion)",  # A larger number is far more often a price.
    r"(?<![A-Za-z0-9_])__[A-Za-z][A-Za-z0-9]{0,60}__",
    r"(?<!\S):[a-z][a-z_]{2,60}(?![A-Za-z0-9:])",  # Laravel, SQL
    # Ren'Py. Elsewhere in a line, brackets mark what is optional.
    r"(?<=[a-z] )\[(?!options?\])[a-z][a-z_]{1,60}\](?= [a-z])",
)
# Addresses are ASCII, so that they end where text in a script without spaces goes on.
_URL_TAIL = r"[!#-&(-;=?-\[\]-_a-~]*[#-&*+/-9=@-Z_a-z~]"
_FOLDER = r"[A-Za-z0-9_.+-]{0,100}[A-Za-z0-9_]"
URL = rf"(?:(?:https?|ftps?|file)://|mailto:|(?<![A-Za-z0-9.])www\.){_URL_TAIL}"
PLACEHOLDER = r"(?=[%{$#_:\[])(?:" + re.sub(r"\?P<\w+>", "?:", "|".join(_PLACEHOLDERS)) + ")"
"""This and URL have no capturing group, and mean the same to `re` and `regex`."""
_ADDRESSES = (
    URL,
    r"(?<![A-Za-z0-9_.+-])[A-Za-z0-9][A-Za-z0-9_.+-]{0,63}@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+",
    rf"(?<![A-Za-z0-9.-])(?:[a-z0-9-]{{1,63}}\.){{1,6}}(?:com|org|net|edu|gov|io)(?:/{_URL_TAIL}|(?![A-Za-z0-9]))",
    rf"(?<![A-Za-z0-9_À-ԯ/<>\])}}%.*-])(?:~|\.\.?|/{_FOLDER}|/(?=/?(?:bin|dev|etc|home|proc|tmp|usr|var)\b))"
    rf"(?:(?<=/)[a-z]+|/{_FOLDER})(?:/{_FOLDER})*/?(?![À-ԯ])",
    rf"(?<![A-Za-z0-9_./+-])(?:{_FOLDER}/)+{_FOLDER}\.[a-z]{{1,4}}(?![A-Za-z0-9])",
    rf"(?<![A-Za-z0-9])[A-Z]:(?:\\{{1,2}}{_FOLDER})+",
)
_ATTRIBUTES = r"""(?:\s++[\w:.%(){}-]++(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s"'<>]++))?){0,40}+"""
_LINK_END = r"\]\((?=[^()\s]*?[/.#%{])[^()\s]*+\)"
_KINDS = {
    "tag": rf"</?(?P<element>[A-Za-z][\w:.-]*|\d{{1,2}})(?a:{_ATTRIBUTES})\s*/?>",
    "entity": r"&(?:[A-Za-z][A-Za-z0-9]{1,30}|#\d{1,7}|#[xX][0-9A-Fa-f]{1,6});",
    "link": rf"!?\[(?=[^\[\]\n]{{1,200}}+{_LINK_END})|{_LINK_END}",
    "span": r"``[^`'\n]{1,200}``|`[^`'’\n]{1,200}`|<!--[^<>]{0,500}?-->",
    "message": rf"\{{\s*(?P<variable>{_VARIABLE})\s*,\s*(?P<selector>plural|selectordinal|select)\s*,",
    "address": "|".join(_ADDRESSES),
    "placeholder": "|".join(_PLACEHOLDERS),
    "escape": r"\\(?:[nrt]|u[0-9A-Fa-f]{4})",
}
_MAY_HOLD_ADDRESS = re.compile(r"[/@]|\.(?:[a-z]|(?<=www\.))|:(?:\\|(?<=mailto:))")
_MAY_HOLD_ONE = re.compile(r"[<&\[\]`{%$/@\\]|__|\.[a-z]|:(?<!\S:)[a-z]")
_BRANCH = re.compile(r"\s*(?:offset:\s*\d+\s*)?(=\d+|[\w-]+)\s*\{")
_LONE_ELEMENTS = re.compile(
    r"[abipu]|[bh]r|h[1-6]|[uo]l|li|t[drht]|em|strong|span|div|img|code|pre|su[bp]|small|big|qt|nl",
    re.IGNORECASE,
)
"""`<file>` with no end tag stands for a word, and is translated. These are tags even so."""
_COUNT = re.compile(r"%(?:\d+\$)?.*[diu>]|%n|#|.*(?:count|num|total|\bn\b).*|\{\d*\}|%L?1|%s", re.IGNORECASE)
_MAX_NESTING = 20
_MAX_SCANS = 20
"""How often a text is read to its end on behalf of a single code. More would take quadratic time."""


@dataclass(frozen=True, slots=True)
class Code:
    kind: str
    """`tag`, `entity`, `link`, `span`, `message`, `address`, `placeholder` or `escape`."""
    text: str
    start: int
    role: Role = "alone"
    partner: int | None = None
    """Which of the text's codes is the other end of the pair."""
    branches: tuple[tuple[str, int, int], ...] = ()
    """Of an ICU message: each branch's selector, and where its text starts and ends within `text`."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_plural(self) -> bool:
        return self.kind == "message" and not self.key.endswith(",select}")

    @property
    def takes_next_argument(self) -> bool:
        """Whether it has neither name nor number, so that it must not pass another like it."""
        found = re.fullmatch(_ARGUMENT, self.text)
        return not found["position"] if found else bool(re.fullmatch(r"\{(?:[!:].*)?\}", self.text))

    @property
    def key(self) -> str:
        """The same for spellings that mean the same: `<br/>` and `<br />`, or `%s` and `%2$s`."""
        if self.kind == "message":
            head = self.text[: self.text.index(",", self.text.index(",") + 1)]
            return "".join(head.split()) + "}"
        if self.kind == "tag":
            return re.sub(r"\s*/?>$", ">", " ".join(self.text.split())).replace("'", '"')
        if self.text.startswith("%"):
            return _without_position(self.text)
        return self.text.replace(" ", "") if self.kind == "placeholder" else self.text


def _without_position(conversion: str) -> str:
    # The flags for grouping and for local digits are the translator's to add.
    return re.sub(r"\d+\$|(?<=[%$])['I]+(?=[\d.]*l*[diuf])|(?<=%)[EO](?=[A-Za-z])", "", conversion)


@cache
def _finder(with_addresses: bool, in_plural: bool) -> re.Pattern[str]:
    """Only an address can start at a letter, so the search is several times quicker without them."""
    kinds = (f"(?P<{kind}>{form})" for kind, form in _KINDS.items() if with_addresses or kind != "address")
    start = "" if with_addresses else r"(?=[<&!\[\]`{%$#_:\\])"
    return re.compile(f"{start}(?:{'|'.join(kinds)}{'|#' * in_plural})")


@lru_cache(maxsize=4096)
def find_codes(text: str, *, in_plural: bool = False) -> tuple[Code, ...]:
    """In the order of the text. An ICU message is one code, within whose plural branches `#` is another."""
    if not (_MAY_HOLD_ONE.search(text) or in_plural):
        return ()
    finder = _finder(bool(_MAY_HOLD_ADDRESS.search(text)), in_plural)
    closed = set(re.findall(r"</([^<>]+)>", text)) if "</" in text else set()
    codes: list[Code] = []
    place = unclosed = 0
    while found := finder.search(text, place):
        code, place = Code(found.lastgroup or "placeholder", found[0], found.start()), found.end()
        if code.kind == "tag" and not _is_tag(found, closed):
            place = code.start + 1
        elif code.kind != "message":
            codes.append(code)
        elif unclosed < _MAX_SCANS and (message := _message(text, code)):
            codes.append(message)
            place = message.end
        else:
            unclosed += 1
    return _paired(codes) if len(codes) > 1 else tuple(codes)


def _is_tag(found: re.Match[str], closed: set[str]) -> bool:
    tag, name = found[0], found["element"]
    is_marked = tag.startswith("</") or tag.endswith("/>") or '="' in tag or "='" in tag
    return is_marked or name in closed or bool(_LONE_ELEMENTS.fullmatch(tag[1:-1]))


def _message(text: str, head: Code) -> Code | None:
    """None if its braces do not close."""
    branches, place = [], head.end
    while branch := _BRANCH.match(text, place):
        depth = 1
        for brace in re.compile(r"'[{}][^']*'|[{}]").finditer(text, branch.end()):
            depth += {"{": 1, "}": -1}.get(brace[0], 0)
            if not 0 < depth <= _MAX_NESTING:
                break
        if depth:
            return None
        branches.append((branch[1], branch.end() - head.start, brace.start() - head.start))
        place = brace.end()
    end = re.compile(r"\s*\}").match(text, place)
    return (
        replace(head, text=text[head.start : end.end()], branches=tuple(branches))
        if end and branches
        else None
    )


def _paired(codes: list[Code]) -> tuple[Code, ...]:
    """An end with no start, or a start with no end, stands alone. So do pairs that cross."""
    opened: list[tuple[str, int]] = []
    waiting: dict[str, int] = {}
    for place, code in enumerate(codes):
        name, closes = _pair_name(code)
        if not name:
            continue
        if not closes:
            opened.append((name, place))
            waiting[name] = waiting.get(name, 0) + 1
        elif waiting.get(name):
            own = ""
            while own != name:
                own, start = opened.pop()
                waiting[own] -= 1
            codes[start] = replace(codes[start], role="open", partner=place)
            codes[place] = replace(code, role="close", partner=start)
    return tuple(codes)


def _pair_name(code: Code) -> tuple[str, bool]:
    if code.kind == "tag" and not code.text.endswith("/>"):
        return re.split(r"[\s>]", code.text.lstrip("</"))[0].lower(), code.text[1] == "/"
    if code.kind == "link":
        return "[", code.text[0] == "]"
    if code.text[0] == "{" and re.fullmatch(r"\{/?\d+\}", code.text):
        return "{" + code.text.strip("{/}"), code.text[1] == "/"
    return "", False


def without_codes(text: str, *, in_plural: bool = False) -> str:
    """With spaces for the codes, so that places stay as they were. A message keeps its branches' text."""
    pieces, place = [], 0
    for code in find_codes(text, in_plural=in_plural):
        pieces.append(text[place : code.start])
        place = 0
        for _, start, end in code.branches:
            inner = without_codes(code.text[start:end], in_plural=in_plural or code.is_plural)
            pieces.append(" " * (start - place) + inner)
            place = end
        pieces.append(" " * (len(code.text) - place))
        place = code.end
    return "".join(pieces) + text[place:]


@dataclass(frozen=True, slots=True)
class Damage:
    """One way in which an output is unsound."""

    problem: str
    """Such as `lost %s`."""
    span: tuple[int, int] | None = None
    """Where in the output. None for what it lacks."""


def code_damage(source: str, output: str, *, is_plural_form: bool = False) -> list[Damage]:
    """Nothing if the output is sound. A plural form may drop the number."""
    damage = list(_damage(source, output, is_plural_form, in_plural=False))
    if not output.strip():
        return damage
    ends = source[:1] + source[-1:] + output[0] + output[-1]
    if ends.split() != [ends] and _edges(source) != _edges(output):
        damage.append(Damage(EDGE_SPACES))
    elif source.count("\n") != output.count("\n"):
        damage.append(Damage(LINE_BREAKS))
    return damage


def split_edges(text: str) -> tuple[str, str, str]:
    """The white space before it, the text itself, and the white space after. A no-break space is text."""
    inner = text.strip(" \t\r\n")
    return text.partition(inner) if inner else (text, "", "")


def _edges(text: str) -> tuple[str, str]:
    before, inner, after = split_edges(text)
    return before, after if inner else before


def _damage(source: str, output: str, is_plural_form: bool, *, in_plural: bool) -> Iterator[Damage]:
    wanted, found = find_codes(source, in_plural=in_plural), find_codes(output, in_plural=in_plural)
    if [(code.text, "alone") for code in wanted] == [(code.text, code.role) for code in found]:
        return
    lost, added = _unmatched(wanted, found), _unmatched(found, wanted)
    # A word of the target language may run into a code, or punctuation make one of what the source has as text.
    if len(lost) + len(added) <= _MAX_SCANS:
        lost = [code for code in lost if not _is_there(code, source, output)]
        added = [code for code in added if not _is_there(code, output, source)]
    if is_plural_form and len(lost) + len(added) == 1 and _is_count((lost or added)[0]):
        return
    yield from (Damage(f"lost {_shown(code)}") for code in lost)
    yield from (Damage(f"added {_shown(code)}", (code.start, code.end)) for code in added)
    if lost or added:
        return
    if _arguments(source) != _arguments(output) and not any(code.branches for code in wanted):
        yield Damage("changed the order of placeholders that have no numbers")
    nesting = Counter(_nesting(source, wanted).values())
    for code, shape in _nesting(output, found).items():
        nesting[shape] -= 1
        if nesting[shape] < 0:
            how = "emptied" if not shape[-1] and nesting[*shape[:-1], True] else "misplaced"
            yield Damage(f"{how} {_shown(code)}", (code.start, code.end))
            break
    messages = (
        sorted((code for code in side if code.branches), key=lambda code: code.key)
        for side in (wanted, found)
    )
    for model, message in zip(*messages, strict=True):
        yield from _branch_damage(model, message, in_plural or model.is_plural)


def _unmatched(codes: Sequence[Code], others: Sequence[Code]) -> list[Code]:
    spare = Counter(code.key for code in others)
    unmatched = []
    for code in codes:
        spare[code.key] -= 1
        if spare[code.key] < 0:
            unmatched.append(code)
    return unmatched


def _is_there(code: Code, own: str, other: str) -> bool:
    """For the kinds that only their surroundings tell from words."""
    is_wordlike = code.kind == "address" or code.text[0] in ":_["
    if not is_wordlike or code.text not in other:
        return False
    whole = re.compile(rf"{re.escape(code.text)}(?![\w/])", re.ASCII)
    return len(whole.findall(other)) >= max(1, len(whole.findall(own)))


def _is_count(code: Code) -> bool:
    return code.kind == "placeholder" and bool(_COUNT.fullmatch(code.text))


def _shown(code: Code) -> str:
    return code.key if code.branches else code.text


def _arguments(text: str) -> set[tuple[int, str]]:
    """What printf is to do with each argument, also within a tag. One with no number takes the next."""
    arguments, taken = set(), 0
    for found in re.finditer(f"%%|{_ARGUMENT}", text):
        position = found["position"] or ""
        if found[0] != "%%" and position[:1] not in ("(", "<"):
            taken += 1 + found[0].count("*")
            arguments.add((int(position[:-1]) if position else taken, _without_position(found[0])))
    return arguments


def _nesting(text: str, codes: Sequence[Code]) -> dict[Code, tuple[str, str, bool]]:
    """For each pair, by its start: what it is, the pair that it is in, and whether it encloses anything."""
    shapes, parents = {}, [""]
    for code in codes:
        if code.role == "open" and code.partner is not None:
            content = re.compile(r"\S").search(text, code.end, codes[code.partner].start)
            shapes[code] = (code.key, parents[-1], bool(content))
            parents.append(code.key)
        elif code.role == "close":
            parents.pop()
        elif _pair_name(code)[1]:
            shapes[code] = (code.key, "", True)
    return shapes


def _branch_damage(model: Code, message: Code, in_plural: bool) -> Iterator[Damage]:
    """A language has plural categories of its own. Every other selector is the program's."""
    wanted = {selector: model.text[start:end] for selector, start, end in model.branches}
    found = {selector: (start, end) for selector, start, end in message.branches}
    optional = {"zero", "one", "two", "few", "many"} if model.is_plural else set()
    for selector in sorted((wanted.keys() ^ found.keys()) - optional):
        verb = "added" if selector in found else "lost"
        yield Damage(f"{verb} the branch '{selector}' of {model.key}", (message.start, message.end))
    for selector, (start, end) in found.items():
        if selector not in wanted and selector not in optional:
            continue
        source = wanted.get(selector, wanted.get("other", ""))
        may_drop_number = model.is_plural and selector != "other"
        for damage in _damage(source, message.text[start:end], may_drop_number, in_plural=in_plural):
            yield Damage(
                f"{damage.problem} in the branch '{selector}'", (message.start + start, message.start + end)
            )
