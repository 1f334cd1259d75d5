"""What the heading of a column, or a key in JSON, says it holds."""

import re
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from unicodedata import normalize

from harness.formats.language_tags import guessed_tag, is_wanted, likely_language
from harness.records import Languages

Role = Literal["source", "target", "reference", "translation", "output", "document", "id", "date"]

_WORDS: dict[Role, str] = {
    "source": "source src original orig msgid input term word quelle quelltext ausgangstext origen",
    "target": "target tgt trg msgstr cible ziel zieltext destino",
    "reference": "reference references ref refs référence referenz referencia",
    "translation": "translation translations translated correction traduction übersetzung traducción",
    "output": "output hypothesis hyp prediction mt machine",
    "document": "document doc docid file filename",
    "id": "id key tuid no nr number",
    "date": "date changedate creationdate timestamp created modified",
}
_ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
_FILLERS = frozenset(
    {"text", "texte", "texto", "segment", "seg", "sentence", "string", "name", "system", "human", "gold"}
)
_LONGEST_HEADING = 50
_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")
_CAMEL_CASE = re.compile(r"(?<=[a-z]{3})(?=[A-Z][a-z]|ID$)")
_NUMBERING = re.compile(r"(?<=[^\W\d_])(?:[ ._-]*\(?\d{1,2}\)?|[ ._-][A-Z])$")


@dataclass(frozen=True, slots=True)
class Heading:
    role: Role | None = None
    language: str | None = None


@lru_cache(maxsize=1024)
def parse_heading(cell: str, wanted: Languages | None) -> Heading:
    """Understands `fr_CA`, `French (Canada)`, `Target text`, `Source [en-US]`, `reference 2` and the like."""
    if len(cell) > _LONGEST_HEADING:
        return Heading()
    text = normalize("NFKC", cell).strip().rstrip(":*")
    text = text if guessed_tag(text, wanted) else _NUMBERING.sub("", text)
    # `id`, `no` and `mt` are Indonesian, Norwegian and Maltese to someone who asked for those.
    if (tag := guessed_tag(text, wanted)) and (
        is_wanted(tag, wanted) if wanted else _ROLES.get(text.lower()) != "id"
    ):
        return Heading(language=tag)
    if text.lower() == "text":
        return Heading("source")
    detail = " ".join(_BRACKETS.findall(text))
    words = re.findall(r"[^\s_:/.-]+", _CAMEL_CASE.sub(" ", _BRACKETS.sub(" ", text)))
    roles = [_ROLES[word.lower()] for word in words if word.lower() in _ROLES]
    rest = " ".join(word for word in words if word.lower() not in _ROLES and word.lower() not in _FILLERS)
    if language := _language(_BRACKETS.sub("", text).strip(), detail, wanted) if rest else None:
        return Heading(language=language)
    language = _language(rest, detail, wanted) if rest else _language(detail, "", wanted) if roles else None
    if rest and not language:
        return Heading()
    # `Source file` is a document, `Reference translation` a reference, and `Machine translation` an output.
    role = next((role for role in ("document", "date", "id", "output", *_WORDS) if role in roles), None)
    return Heading(role, language)


def _language(text: str, detail: str, wanted: Languages | None) -> str | None:
    """The tag for a code or a name in any language. `detail` may be a tag, a region or a script."""
    if not text or any(
        word.lower() in _ROLES for word in re.split(r"[\s:]+|[-_](?=\w{3})|(?<=\w{3})[-_]", text)
    ):
        return None
    if tag := guessed_tag(text.replace(" ", "-"), wanted):
        return tag
    import langcodes

    try:
        tag = str(langcodes.find(text))
    except LookupError:
        return None
    if (detailed := guessed_tag(detail, wanted)) and detailed.startswith(tag):
        return detailed
    for kind in ("territory", "script") if detail and "-" not in tag else ():
        with suppress(LookupError):
            return likely_language(str(langcodes.get(tag).update(langcodes.find_name(kind, detail))), wanted)
    return likely_language(tag, wanted)
