"""What every reader is told and hands back, and the labels by which any format can hold all of a unit."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from harness.formats.files import InputFile
from harness.formats.remarks import remark
from harness.records import PARTIAL, Languages, Pair
from harness.text import listed
lazy from harness.formats.inline_codes import checked_markup

type Side = Literal["pairs", "source", "reference", "output", "proposal"]
type Direction = tuple[str | None, str | None]
"""The source and target languages, as far as a file names them."""

MACHINE = "mt"
UNCONFIRMED = ("fuzzy", "unconfirmed")
REVIEW_NOTE = "Unreviewed machine translation"
"""How the note starts that `translate` leaves beside its output."""
NO_PLURAL_RULE = "plural with no Plural-Forms rule in the header"
LABELS = (
    *("document", "id", "date", "context", "state", "origin"),
    *("plural_form", "plural_rule", "source_markup", "target_markup"),
)
"""The fields of a Pair beside its texts. A format with no place of its own for one holds it as `x-NAME`."""

# As XLIFF, Trados, memoQ, TBX and people write them, in lower case and with letters only.
_STATES = {
    "untranslated": "untranslated nottranslated notstarted new needstranslation todo initial unspecified",
    "unconfirmed": "unconfirmed draft needsadaptation needsln needsreview needsreviewadaptation needsreviewln "
    "needsreviewtranslation needsediting rejected rejectedtranslation rejectedsignoff pretranslated "
    "partiallyedited edited assembledfromfragments machinetranslated notconfirmed unverified inprogress "
    "pending needswork",
    "fuzzy": "fuzzy",
    "translated": "translated confirmed manuallyconfirmed admitted admittedterm admittedtermadmnsts allowed",
    "reviewed": "reviewed signedoff approvedtranslation reviewerconfirmed",
    "final": "final approved approvedsignoff proofread preferred preferredterm preferredtermadmnsts",
    "forbidden": "forbidden prohibited banned donotuse notrecommended deprecated deprecatedterm "
    "deprecatedtermadmnsts superseded supersededterm supersededtermadmnsts obsolete",
}
STATES = {word: state for state, words in _STATES.items() for word in words.split()}
_DO_NOT_TRANSLATE = re.compile(
    r"(?i)dnt|(?:do[ _-]?not|don.t|no)[ _-]?translate|(?:un|non|not)[ _-]?translatable"
)
_MACHINE_ORIGIN = re.compile(r"(?<![a-z])([an]?mt|machine[-_ ]?trans[a-z]*)(?![a-z])", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class ReadOptions:
    languages: Languages | None = None
    """Which to take from a file that has several."""
    encoding: str | None = None
    columns: tuple[str, ...] = ()
    side: Side = "pairs"
    """What the file is read for. For one side, a table need not have the other."""
    source: Path | None = None
    """The sources of key-aligned files, if not those beside them."""


class KeyedPairs(list[Pair]):
    """From key-aligned files, which leave out the strings that are not translated."""


@dataclass(slots=True)
class Units:
    """A file's units in one direction, with their text as it stands, confirmed or not."""

    file: InputFile
    languages: Direction = (None, None)
    pairs: list[Pair] = field(default_factory=list)
    """A side that the file lacks is empty."""
    skipped: Counter[str] = field(default_factory=Counter)
    """By reason, what the file holds that is no unit to translate."""
    system: str = ""
    """Whose translations they are, where the file names systems."""
    is_reference: bool = True
    """Whether the targets are those that the file gives when it is read for references."""
    by_position: bool = False
    """Whether only their place pairs the sides, so that one can slip against the other."""
    by_line: bool = False
    """Whether they come from a file for each side, whose line numbers other files may follow."""


@lru_cache(maxsize=256)
def state_named(name: str) -> str | None:
    """The state that a tool's word means. A word that is not known stays as it is."""
    return STATES.get(re.sub(r"^x-|[\W\d_]", "", name.casefold()), name) or None


def is_kept_as_it_is(status: str) -> bool:
    """Whether a term's status says that it is not to be translated."""
    return bool(status and _DO_NOT_TRANSLATE.fullmatch(status.strip()))


def state_of_text(state: str | None, source: str, target: str) -> str | None:
    """A `new` unit that is no mere copy has text that nobody has vouched for, such as a fuzzy match."""
    return "unconfirmed" if state == "untranslated" and target.strip() not in ("", source.strip()) else state


def remark_on_states(units: Units) -> None:
    if unknown := sorted({pair.state or "" for pair in units.pairs} - {"", PARTIAL, *_STATES}):
        remark(f"{units.file}: states that are not known were taken as confirmed: {listed(unknown)}.")


@lru_cache(maxsize=256)
def origin_named(name: str) -> str | None:
    """`MACHINE` if a state or origin, such as `leveraged-mt`, `nmt` or `MachineTranslated`, names one."""
    return MACHINE if _MACHINE_ORIGIN.search(name) else None


def labels_of(pair: Pair, held: Collection[str]) -> dict[str, str]:
    """What the pair knows beyond the fields that the format has `held`, by the names that files give them."""
    values = ((name, getattr(pair, name)) for name in LABELS if name not in held)
    return {f"x-{name.replace('_', '-')}": str(value) for name, value in values if value is not None}


@lru_cache(maxsize=256)
def label_named(name: str) -> str | None:
    """`x-Plural-Form` names `plural_form`."""
    label = name.lower().removeprefix("x-").replace("-", "_")
    return label if label in LABELS else None


def with_labels(pair: Pair, labels: Mapping[str, str]) -> Pair:
    """The pair with these fields, from text. Markup is dropped if someone has since edited its text."""
    values: dict[str, Any] = {name: text or None for name, text in labels.items()}
    if "plural_form" in labels:
        values["plural_form"] = int(form) if re.fullmatch(r"\d{1,2}", form := labels["plural_form"]) else None
    if "state" in labels:
        values["state"] = state_of_text(state_named(labels["state"]), pair.source, pair.target)
    if is_kept_as_it_is(labels.get("state", "")):
        values |= {"state": "final", "target": pair.target or pair.source}
    if "origin" in labels:
        values["origin"] = origin_named(labels["origin"])
    for name, text in (("source_markup", pair.source), ("target_markup", pair.target)):
        if values.get(name):
            values[name] = checked_markup(values[name], text)
    return replace(pair, **values)
