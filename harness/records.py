"""The data that moves between stages. All text in these records is NFC, apart from what a system returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Self

Tables = Mapping[str, Any]
"""What is learnt, as plain data: each value is a NumPy array of numbers, or something JSON can hold."""


@dataclass(frozen=True, slots=True)
class Languages:
    """A direction of translation, as standard BCP 47 tags such as `en` and `fr-CA`."""

    source: str
    target: str

    def reversed(self) -> Self:
        return type(self)(self.target, self.source)

    def __str__(self) -> str:
        return f"{self.source.replace('-', '_')}-{self.target.replace('-', '_')}"


@dataclass(frozen=True, slots=True)
class Pair:
    """A translation unit: a source segment, its human translation, and whatever its file knew of them."""

    source: str
    target: str
    other_targets: tuple[str, ...] = ()
    document: str | None = None
    id: str | None = None
    date: str | None = None
    """Of the last change, as 20240131T235959Z, so that text order is time order."""
    context: str | None = None
    """What tells equal sources apart: gettext's `msgctxt`, or a resource name."""
    state: str | None = None
    """`untranslated`, `unconfirmed`, `translated`, `reviewed` or `final`; for a term, perhaps `forbidden`."""
    origin: str | None = None
    """`mt` if the translation is marked as a machine's."""
    plural_form: int | None = None
    """Which of a message's plural forms the target is, from 0. They follow each other, the singular first."""
    plural_rule: str | None = None
    """The `Plural-Forms` header that says which numbers take that form."""
    source_markup: str | None = None
    """The source with its line breaks, spacing and inline codes, as XLIFF 1.2 has them; None if it has none."""
    target_markup: str | None = None

    @property
    def references(self) -> tuple[str, ...]:
        return (self.target, *self.other_targets)

    def reversed(self) -> Self:
        """Further references and plural forms belong to the target language, and are dropped."""
        labels = (self.document, self.id, self.date, self.context, self.state, self.origin, None, None)
        return type(self)(self.target, self.source, (), *labels, self.target_markup, self.source_markup)


PARTIAL = "not translated by every system"
"""The state of a segment of a file of judgements whose systems cover different segments."""

Texts = Sequence[str] | Sequence[Pair]
"""A translation for each test segment in order, or pairs whose sources or ids say which segments they are."""


@dataclass(frozen=True, slots=True)
class Training:
    """All that a system may learn from, oldest pair first. Only `dev` is for tuning; it may be empty."""

    languages: Languages
    train: Sequence[Pair] = ()
    dev: Sequence[Pair] = ()


@dataclass(frozen=True, slots=True)
class Corpus:
    """Three parts, with `notes` on how they were read and split, and `warnings` on what looks wrong."""

    name: str
    languages: Languages
    train: Sequence[Pair]
    dev: Sequence[Pair]
    test: Sequence[Pair]
    notes: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    whole_test: Sequence[Pair] = ()
    """The test set before any of it was dropped; `test` holds some of these very objects."""
    keeps_tags: bool = False
    """Whether inline codes stand in the text as placeholders."""
    drawn_singly: bool = False
    """Whether test segments were drawn one by one, so that those of a document are not a sample of one."""
    blocks: Sequence[int] = ()
    """Where the test set is runs of neighbouring segments, the number of each test pair's run."""

    @property
    def training(self) -> Training:
        return Training(self.languages, self.train, self.dev)


@dataclass(frozen=True, slots=True)
class Segment:
    """Text to translate. `index` is its place in the test set, from 0; other text has none."""

    source: str
    document: str | None = None
    index: int | None = None
    id: str | None = None
    context: str | None = None
    plural_form: int | None = None
    markup: str | None = None
    """These four are those of its Pair."""
    is_protected: bool = False
    """Its translation is for use, not for scoring. In its text, `{1}`, `{2}` and `{/2}` stand for codes."""

    @classmethod
    def of(cls, pair: Pair, index: int | None = None) -> Self:
        """All that a system may know of the pair."""
        return cls(
            pair.source, pair.document, index, pair.id, pair.context, pair.plural_form, pair.source_markup
        )


@dataclass(frozen=True, slots=True)
class Example:
    """Something that a translation was built from. `kind` is the system's word for it: sentence, chunk..."""

    kind: str
    source: str
    target: str
    note: str = ""


@dataclass(frozen=True, slots=True)
class Alternative:
    """One candidate in a ranked list of translations."""

    text: str
    probability: float


@dataclass(frozen=True, slots=True)
class Translation:
    """A system's answer for one segment."""

    text: str
    confidence: float | None = None
    """The system's own estimate, from 0 to 1. For a memory, its match score."""
    coverage: float | None = None
    """The share of the source, from 0 to 1, that the system had a translation for."""
    alternatives: tuple[Alternative, ...] = ()
    """Ranked candidates, best first; the first is `text`."""
    examples: tuple[Example, ...] = ()
    error: str | None = None
    """Why this segment has no translation."""

    @classmethod
    def failed(cls, reason: str) -> Self:
        return cls("", error=reason)


@dataclass(frozen=True, slots=True)
class Written:
    """A segment as an output's file has it: with its own spacing, and with {1} and {/1} for inline codes."""

    source: str
    text: str
    reference: str | None = None


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """One output to score. Two are equal when their texts are, whichever system and segment they are from."""

    text: str
    references: tuple[str, ...]
    """Empty in a run that has none."""
    source: str | None = None
    system: str = field(default="", compare=False)
    index: int = field(default=0, compare=False)
    document: str | None = field(default=None, compare=False)
    context: str | None = None
    plural_form: int | None = None
    markup: str | None = None
    """The last four are those of its Segment."""
    written: Written | None = None
    """If its file has a source with codes or spacing that `source` lacks, or a translation with such codes."""


Severity = Literal["critical", "minor"]

FAULT_KINDS: frozendict[str, Severity] = frozendict(
    codes="critical",
    number="critical",
    negation="critical",
    empty="critical",
    untranslated="critical",
    truncated="critical",
    looping="critical",
    script="critical",
    forbidden_term="critical",
    missed_term="minor",
    inconsistent="minor",
)
"""Those of `qa`, in the order of reports."""


@dataclass(frozen=True, slots=True)
class Fault:
    """Something wrong with an output."""

    kind: str
    description: str
    span: tuple[int, int] | None = None
    """Where in the output, in NFC. None for what it lacks, and for a fault of the whole."""
    severity: Severity = "critical"
