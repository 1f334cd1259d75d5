"""The one heading parser: what the heading of a column, or a key in JSON, says it holds."""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

lazy import langcodes

from harness.formats.language_tags import guessed_tag, is_wanted, likely_language
from harness.records import Languages

# In lower case and without accents or spaces. Of two roles in one heading the earlier counts: `Source file` is a
# document, `Reference translation` a reference, and `Machine translation` an output.
_WORDS = {
    "source language": "srclang sourcelang sourcelanguage",
    "target language": "trglang tgtlang targetlang targetlanguage",
    "languages": "lp langpair languagepair langs direction",
    "source_markup": "sourcemarkup",
    "target_markup": "targetmarkup",
    "plural_form": "pluralform",
    "plural_rule": "pluralrule",
    "comment": "comment comments note notes remark remarks reason feedback description prompt instruction "
    "instructions backtranslation kommentar commentaire comentario",
    "context": "context msgctxt resname kontext contexte contexto",
    "state": "state status",
    "forbidden": "forbidden",
    "origin": "origin",
    "document": "document doc docid file filename",
    "created": "created creation creationdate",
    "date": "date changedate timestamp modified changed updated",
    "criterion": "criterion criteria dimension aspect metric kriterium critere criterio",
    "judge": "judge rater annotator evaluator assessor reviewer grader coder linguist participant worker username "
    "user respondent ratedby judgedby emailaddress "
    "juge evaluateur annotateur bewerter gutachter juez evaluador anotador valutatore avaliador beoordelaar",
    "score": "score scores rating ratings grade points judgement judgment bewertung punkte puntuacion "
    "calificacion punteggio",
    "output": "output hypothesis hyp prediction candidate mt machine",
    "source": "source src original orig msgid input term word quelle quelltext ausgangstext origen fuente",
    "reference": "reference references ref refs referenz referencia",
    "target": "target tgt trg msgstr cible ziel zieltext destino",
    "translation": "translation translations translated correction traduction ubersetzung traduccion "
    "traduzione traducao vertaling",
    "system": "system sys engine model llm mtsystem mtengine systeme sistema moteur motor systeem",
    "segment": "segment seg sentence sent line phrase satz zeile ligne frase segmento linea",
    "id": "id identifier key tuid no nr n num number numero nummer index idx",
}
ROLES = {word: role for role, words in _WORDS.items() for word in words.split()}
TEXT_ROLES = ("source", "target", "reference", "translation", "output")
_FILLERS = frozenset("text texte texto string name code human gold de du last at on".split())  # noqa: SIM905
_LONGEST_HEADING = 50
_BRACKETS = re.compile(r"[(\[](.*?)[)\]]")
_NUMBERING = re.compile(r"(?<=[^\W\d_])(?:[ ._-]*\(?\d{1,2}\)?|[ ._-][A-Z])$")
_RUN = re.compile(r"\d+|[^\W\d_]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


class Word(NamedTuple):
    key: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    """`adequacyRater_1` has three."""
    words = []
    for found in _RUN.finditer(text):
        start = found.start()
        for part in _CAMEL_HUMP.split(found[0]):
            letters = unicodedata.normalize("NFKD", part.casefold())
            words.append(Word("".join(filter(str.isalnum, letters)), start, start + len(part)))
            start += len(part)
    return words


def squashed(text: str) -> str:
    """`System ID` and `system_id` are both `systemid`."""
    return "".join(word.key for word in words_of(text))


def role_of(heading: str) -> str | None:
    """The role that all its words name. A remark in brackets and a word such as `name` do not matter."""
    bare = _BRACKETS.sub(" ", heading).strip().lower()
    if role := {"text": "source", "#": "id"}.get(bare) or ROLES.get(squashed(bare)):
        return role
    keys = {word.key for word in words_of(_BRACKETS.sub(" ", heading))} - _FILLERS
    roles = {ROLES.get(key) for key in keys}
    role = None if None in roles else next((role for role in _WORDS if role in roles), None)
    # `Source ID` numbers the sources, where `System ID` names the system.
    return "id" if "id" in roles and role in TEXT_ROLES else role


@dataclass(frozen=True, slots=True)
class Heading:
    role: str | None = None
    """A value of `ROLES`."""
    language: str | None = None
    is_numbered: bool = False
    """As `Reference 2` and `System B` are."""


@lru_cache(maxsize=4096)
def parse_heading(cell: str, wanted: Languages | None = None) -> Heading:
    """Understands `fr_CA`, `French (Canada)`, `Target text`, `Source [en-US]`, `rater_id`, `ref 2` and the like."""
    if len(cell) > _LONGEST_HEADING:
        return Heading()
    whole = unicodedata.normalize("NFKC", cell).strip().rstrip(":*")
    text = whole if guessed_tag(whole, wanted) else _NUMBERING.sub("", whole)
    is_numbered = text != whole
    # `id`, `no` and `mt` are Indonesian, Norwegian and Maltese to someone who asked for those.
    if (tag := guessed_tag(text, wanted)) and (
        is_wanted(tag, wanted) if wanted else ROLES.get(text.lower()) != "id"
    ):
        return Heading(None, tag, is_numbered)
    bare, detail = _BRACKETS.sub(" ", text).strip(), " ".join(_BRACKETS.findall(text))
    if not bare.lower().endswith("de") and (role := role_of(bare)):
        return Heading(role, _language(detail, "", wanted), is_numbered)
    if language := _language(bare, detail, wanted):
        return Heading(None, language, is_numbered)
    # What is left of `Target text: French` without its known words.
    rest = [word for word in words_of(bare) if word.key not in ROLES and word.key not in _FILLERS - {"de"}]
    start, end = (rest[0].start, rest[-1].end) if rest else (0, 0)
    language = _language(bare[start:end], detail, wanted)
    return Heading(role_of(f"{bare[:start]} {bare[end:]}" if language else bare), language, is_numbered)


def _language(text: str, detail: str, wanted: Languages | None) -> str | None:
    """The tag for a code or a name in any language. `detail` may be a tag, a region or a script."""
    if not text or any(
        word.lower() in ROLES for word in re.split(r"[\s:]+|[-_](?=\w{3})|(?<=\w{3})[-_]", text)
    ):
        return None
    if tag := guessed_tag(text.replace(" ", "-"), wanted):
        return tag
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
