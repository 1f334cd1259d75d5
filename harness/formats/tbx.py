"""TBX termbases, versions 2 and 3: a pair for each source term with each of its translations."""

from collections.abc import Iterator
from itertools import product

from harness.formats.files import InputFile
from harness.formats.language_tags import choose_languages, declared_tag, varieties
from harness.formats.units import ReadOptions, Units, is_kept_as_it_is, state_named
from harness.formats.xml_stream import XML_LANG, Element, all_text, attribute, local_name, stream
from harness.records import Pair

_STATUSES = frozenset(
    {"administrativestatus", "normativeauthorization", "usagestatus", "termstatus", "status"}
)
_KEPT = "do not translate"

Term = tuple[str, str | None]
"""Its text and its state."""


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    concepts: list[tuple[str | None, dict[str, list[Term]]]] = []
    source = None
    for batch in stream(file, options, ("tbx", "martif"), ("termEntry", "conceptEntry")):
        for entry in batch:
            source = source or entry.getroottree().getroot().get(XML_LANG)
            sections = [child for child in entry if local_name(child) in ("langSet", "langSec")]
            terms: dict[str, list[Term]] = {}
            for section in sections:
                terms.setdefault(declared_tag(section.get(XML_LANG, "und")), []).extend(
                    _terms(section, entry)
                )
            concepts.append((entry.get("id"), terms))
    present = list(dict.fromkeys(tag for _, terms in concepts for tag in terms))
    if not present:
        return [Units(file)]
    languages = choose_languages(present, options.languages, declared_tag(source or present[0]), file)
    units = Units(file, (languages.source, languages.target))
    # Varieties that stand in one entry are told apart, and any others are one language.
    kin = [
        [tag, *varieties(tag, set(present).difference(*(terms for _, terms in concepts if tag in terms)))]
        for tag in (languages.source, languages.target)
    ]
    for name, terms in concepts:
        sides = [[term for tag in tags for term in terms.get(tag, [])] for tags in kin]
        sides[1] += [term for term in sides[0] if term[1] == _KEPT and term not in sides[1]]
        # A source term that writers should avoid is still to be translated as its concept is.
        units.pairs += (
            Pair(term, text, id=name, state="final" if state == _KEPT else state)
            for (term, _), (text, state) in product(*sides)
        )
        if not all(sides):
            units.skipped["untranslated" if sides[0] else "in other languages"] += 1
    return [units]


def _keeps(kind: str, text: str) -> bool:
    """TBX has no standard way to say that a term is not to be translated."""
    if kind.removeprefix("x-") == "translatable":
        return text.strip().lower() in ("no", "false", "0")
    return is_kept_as_it_is(text) or (is_kept_as_it_is(kind) and text.strip().lower() in ("yes", "true", "1"))


def _terms(section: Element, entry: Element) -> Iterator[Term]:
    is_forbidden = "forbidden" in attribute(entry, "weblate-flags")
    is_kept = "read-only" in attribute(entry, "weblate-flags") or any(
        _keeps(note.get("type", "").lower(), note.text or "") for note in entry.iterfind("{*}descrip")
    )
    for group in section:
        term = group.find(".//{*}term")
        if term is not None:
            notes = {
                note.get("type", local_name(note)).lower(): note.text or "" for note in group.iter("{*}*")
            }
            state = next((state_named(text) for kind, text in notes.items() if kind in _STATUSES), None)
            if is_kept or any(_keeps(kind, text) for kind, text in notes.items() if kind != "term"):
                state = _KEPT
            is_banned = is_forbidden or notes.get("forbidden", "").strip().lower() in ("true", "yes", "1")
            yield all_text(term), "forbidden" if is_banned else state
