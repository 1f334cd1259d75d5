"""What judges are asked, and on which scale."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple
from unicodedata import normalize

from harness.errors import HarnessError
from harness.text import shell_word

_NUMBER = r"-?\d{1,9}(?:[.,]\d{1,9})?"
SCALE = re.compile(rf"({_NUMBER})\s*(?:-|–|\.\.|to)\s*\+?({_NUMBER})")
MOST_POINTS = 11
"""A scale with more whole numbers than this is treated as continuous."""

Scale = tuple[float, float]
Protocol = Literal["scales", "esa", "mqm", "pairwise"]
Weights = tuple[tuple[str, float], ...]
"""Of MQM errors, each named by a severity, a category, or both: `minor/punctuation`."""
MQM_WEIGHTS: Weights = (
    ("neutral", 0.0),
    ("minor", 1.0),
    ("major", 5.0),
    ("minor/punctuation", 0.1),
    ("non-translation", 25.0),
)
POINTS = " points"
"""A scorecard with penalties and no severities has severities such as `5 points`."""


class Span(NamedTuple):
    """An error that a judge marked."""

    severity: str
    """In lower case."""
    category: str = ""
    """From the general to the particular: `Accuracy/Omission`. ESA has none."""
    start: int | None = None
    end: int | None = None
    """In code points of the text that `JudgedTexts` gives, the end excluded. None if the error has no place."""
    side: Literal["target", "source"] = "target"
    omission: bool = False
    comment: str = ""


@dataclass(frozen=True, slots=True)
class Criterion:
    name: str
    low: float
    high: float
    acceptable: float | None = None
    """The worst score that is still acceptable."""
    lower_is_better: bool = False
    protocol: Protocol = "scales"
    weights: Weights = ()
    """The user's, which go before `MQM_WEIGHTS`."""

    @property
    def scale(self) -> Scale:
        return self.low, self.high

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def sign(self) -> int:
        """What to multiply scores by, so that higher is better."""
        return -1 if self.lower_is_better else 1

    @property
    def best(self) -> float:
        return self.low if self.lower_is_better else self.high

    @property
    def worst(self) -> float:
        return self.high if self.lower_is_better else self.low

    @property
    def points(self) -> range:
        """The scores to choose from; none on a continuous scale."""
        is_short = self.span < MOST_POINTS and self.low % 1 == self.high % 1 == 0
        return range(int(self.low), int(self.high) + 1) if is_short else range(0)

    @property
    def title(self) -> str:
        return self.name.upper() if self.name in ("esa", "mqm") else self.name[:1].upper() + self.name[1:]

    def holds(self, score: float) -> bool:
        return self.low <= score <= self.high

    def penalty(self, spans: Iterable[Span]) -> float:
        """The MQM score of one judge's errors in one output."""
        total = 0.0
        for span in spans:
            if (own := weight(self.weights, span.severity, span.category)) is None:
                flag = shell_word(f"{span.severity}=NUMBER")
                raise HarnessError(
                    f"the severity '{span.severity}' has no weight; give it one with --weight {flag}"
                )
            total += own
        return round(total, 9)


@cache
def weight(weights: Weights, severity: str, category: str) -> float | None:
    """By the name that says most of the category, and then by one that gives the severity too."""
    if re.fullmatch(rf"\d+(?:\.\d+)?{POINTS}", severity):
        return float(severity.removesuffix(POINTS))
    path, found = "/" + weight_name(category), {}
    for name, value in (dict(MQM_WEIGHTS) | dict(weights)).items():
        key = weight_name(name)
        rest = key.removeprefix(weight_name(severity))
        if (place := path.rfind("/" + rest) if rest else 0) >= 0:
            found[place + len(rest), len(rest), rest != key] = value
    return found[max(found)] if found else None


def parse_weights(flags: Iterable[str]) -> Weights:
    weights = {}
    for pair in (pair for flag in flags for pair in re.split(r"(?<=\d),(?!\d+(?:,|$))", flag)):
        name, _, text = map(str.strip, pair.rpartition("="))
        if not name.strip("/") or not re.fullmatch(_NUMBER, text) or text.startswith("-"):
            raise HarnessError(f"--weight {pair}: give a number from 0 up, as in major=10 or minor/style=0.5")
        weights[folded_name(name).strip("/")] = float(text.replace(",", "."))
    return tuple(weights.items())


def weight_name(text: str) -> str:
    """`Non-translation!` and `non translation` are both `nontranslation/`."""
    return "".join(re.sub(r"\W|_", "", part) + "/" for part in folded_name(text).split("/"))


INTELLIGIBILITY = Criterion("intelligibility", 0.0, 3.0, acceptable=2.0)
ACCURACY = Criterion("accuracy", 0.0, 4.0, acceptable=3.0)
STANDARD = {criterion.name: criterion for criterion in (INTELLIGIBILITY, ACCURACY)}
ESA = Criterion("esa", 0.0, 100.0, protocol="esa")
MQM = Criterion("mqm", 0.0, 25.0, lower_is_better=True, protocol="mqm")
"""Its top is the weight of a non-translation, which errors that add up may pass."""
PREFERENCE = Criterion("preference", -1.0, 1.0, protocol="pairwise")
"""A loss, a tie or a win."""

LEVELS = {
    INTELLIGIBILITY: (
        ("unintelligible", "I cannot tell what it says."),
        ("hardly intelligible", "I can only guess what it says."),
        ("intelligible", "It has errors, but what it says is clear."),
        ("very intelligible", "It is clear, with no errors of grammar."),
    ),
    ACCURACY: (
        ("inaccurate", "The meaning is lost or reversed."),
        ("hardly accurate", "Only fragments of the meaning remain."),
        ("partly accurate", "The gist is there, but something important is wrong or missing."),
        ("accurate", "The meaning is there, apart from a minor slip."),
        ("very accurate", "All of the meaning is there, and nothing is added."),
    ),
}
"""A label and a description for each score, from the lowest."""


def folded_name(text: str) -> str:
    """In lower case and with plain spacing, as the names of criteria are stored."""
    return " ".join(normalize("NFKC", text).lower().split()).rstrip(".")


@cache
def name_key(text: str) -> str:
    """What two spellings of one name share: `Rater 1` and `rater_1` are the same judge."""
    return re.sub(r"[ _-]", "", folded_name(text))


def on_scale(name: str, scale: Scale) -> Criterion:
    """A standard criterion keeps its threshold only on its own scale."""
    standard = STANDARD.get(name)
    return standard if standard and standard.scale == scale else Criterion(name, *scale)


def scale_text(scale: Scale) -> str:
    return "{:g}-{:g}".format(*scale)


def scale_flag(name: str, scale: Scale | None = None) -> str:
    """The flag that declares a criterion's scale, for a message."""
    return "--scale " + shell_word(f"{name}={scale_text(scale) if scale else 'LOW-HIGH'}")


def read_scale(found: re.Match[str]) -> Scale:
    return float(found[1].replace(",", ".")), float(found[2].replace(",", "."))


def parse_scales(flags: Iterable[str]) -> dict[str, Scale]:
    """The values of `--scale` by criterion. A scale for all criteria has the name ""."""
    scales: dict[str, Scale] = {}
    for flag in flags:
        name, _, text = flag.rpartition("=")
        found = SCALE.fullmatch(text.strip())
        if not found or (scale := read_scale(found))[0] >= scale[1]:
            raise HarnessError(
                f"--scale {flag}: give the lowest and highest score, as in 1-5 or fluency=0-100"
            )
        if scales.setdefault(folded_name(name), scale) != scale:
            raise HarnessError(f"--scale {flag} contradicts an earlier --scale; give one")
    return scales
