"""The words that people put at the head of a column, in lower case and without accents or spaces."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


ROLES = {
    "segment": _set("segment seg sentence sent line phrase satz zeile ligne frase segmento linea"),
    "source": _set("source src sourcesentence sourcesegment quelle quelltext ausgangstext fuente"),
    "translation": _set(
        "translation output hypothesis hyp mt candidate machinetranslation mtoutput systemoutput translated "
        "ubersetzung traduction traduccion traduzione traducao vertaling"
    ),
    "system": _set("system sys engine model mtsystem mtengine llm systeme sistema moteur motor systeem"),
    "judge": _set(
        "judge rater annotator evaluator assessor reviewer grader coder linguist participant worker username "
        "juge evaluateur annotateur bewerter gutachter juez evaluador anotador valutatore avaliador beoordelaar"
    ),
    "criterion": _set("criterion criteria dimension aspect metric kriterium critere criterio"),
    "document": _set("document doc"),
    "source language": _set("srclang sourcelang sourcelanguage"),
    "target language": _set("trglang tgtlang targetlang targetlanguage"),
    "document score": _set("isdocscore iscompletedocument"),
}
LOOSE_ROLES = {
    "segment": _set("id item no nr n num number index idx row key unit tu string sample example"),
    "judge": _set(
        "user name person who by ratedby judgedby initials expert subject respondent email emailaddress"
    ),
    "item type": _set("itemtype type"),
}
"""Headings that may mean something else, and count only if no surer one has the role."""
_QUALIFIERS = _set("id name no nr n num number index idx code text de du")
CONTROL_TYPES = _set("bad ref chk src")
ITEM_TYPES = CONTROL_TYPES | {"tgt"}
"""What Appraise calls its rows."""

REFERENCES = _set("ref reference human humantranslation referencetranslation gold referenz referencia")
CRITERIA = _set(
    "intelligibility accuracy adequacy fluency fidelity faithfulness grammar grammaticality meaning style "
    "terminology spelling punctuation readability naturalness clarity comprehensibility acceptability coherence "
    "consistency completeness correctness usability quality overall pragmatics pragmatic semantics semantic "
    "syntax morphosyntactic register tone genauigkeit verstandlichkeit lesbarkeit grammatik fluidite fidelite "
    "wordorder intelligibilite exactitude fluidez adecuacion inteligibilidad exactitud"
)
JUDGE_INITIALS = _set("r j a e")
"""As in r1 and J2."""
SCORES = _set(
    "score scores rating ratings grade points judgement judgment da bewertung punkte puntuacion "
    "calificacion punteggio"
)
LOOSE_SCORES = _set("value label note nota result answer response evaluation assessment")
FILLERS = _set("of the for by from scale translation output mt system engine translate translator human raw")
REMARKS = _set("comment comments note notes remark remarks reason feedback kommentar commentaire comentario")
ASIDES = REMARKS | _set(
    "time timestamp date duration seconds secs minutes start end mean average avg median sum total count sd std stdev "
    "diff difference delta agreement consensus z zscore normalized normalised words length chars characters "
    "batch page order position bleu chrf ter wer comet match confidence edit edited postedit correction "
    "suggestion unnamed"
)
"""A heading with one of these is about the ratings, or derived from them."""
EXTREMES = _set("min max")
"""Together they are derived from the scores. Alone, either may be a judge."""
FAULTS = _set("error errors issue issues problem problems mistakes")
"""`Accuracy errors` is not accuracy."""
SUMMARIES = _set(
    "summary total totals sum mean means average averages avg median count sd stdev mittelwert moyenne media"
)
PARTS = _set(
    "sheet tabelle feuil feuille hoja foglio blad list part batch page set doc document day round week"
)
"""Sheets so named, with a number, divide the work and are not people."""
BOOKKEEPING = PARTS | _set("session block group task version rank ranking")
"""Beside scores, small numbers under one of these are not more of them."""
EXAMPLES = _set("example examples practice beispiel exemple ejemplo")
"""A sheet so named shows the judges what to do."""
COPY_MARK = re.compile(
    r"^copy of |(?:[ _.-]++(?:copy|corrected|correction|fixed|revised|updated|final|new|old|v\d+)| ?\(\d+\))$",
    re.IGNORECASE,
)
"""What is added to the name of a file or sheet when it is saved again."""
WORDS_IN_LABEL = 3
"""A longer text is a sentence, and not a name or a label."""

_SEGMENT_NUMBER = re.compile(
    r"(?i:#|q|s|seg|segment|sent|sentence|line|item)?[ _.#-]?(?:(\d{1,3}(?:[,. ]\d{3}){1,2})|(\d{1,9})(?:[.,]0{0,2})?)"
)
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


def is_part(name: str) -> bool:
    """Such as `Sheet1`, `Batch 2` or a bare number."""
    return PARTS.issuperset(word.key for word in words_of(name) if not word.key.isdecimal())


def is_summary(cells: Iterable[str]) -> bool:
    """Whether a row is labelled as a total or an average."""
    labels = (words for cell in cells if len(words := words_of(cell)) <= WORDS_IN_LABEL)
    return any(word.key in SUMMARIES for words in labels for word in words)


def segment_number(cell: str) -> int | None:
    """Such as `12`, `12.0`, `seg-12` or `1,200`."""
    found = _SEGMENT_NUMBER.fullmatch(cell)
    return int(re.sub(r"\D", "", found[1] or found[2])) if found else None


def role_of(heading: str, roles: dict[str, frozenset[str]]) -> str | None:
    """The role that the heading names. A remark in brackets and a word such as `id` or `name` do not matter."""
    keys = [word.key for word in words_of(re.sub(r"(?<=\w)\s*[(\[].*", "", heading))]
    if not keys and "#" in heading:
        keys = ["no"]
    forms = {"".join(keys), "".join(key for key in keys if key not in _QUALIFIERS)}
    return next((role for role, headings in roles.items() if forms & headings), None)
