"""The ratings of a run, and what must be known to interpret them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple, Self

from harness.errors import HarnessError
from harness.human.criteria import Criterion, name_key, scale_text
from harness.text import shell_word

Control = Literal["", "repeat", "degraded"]
"""A control item is a second showing of an output, or a spoilt copy. It says something of the judge alone."""


class RatingKey(NamedTuple):
    judge: str
    criterion: str
    segment: int
    """From 0."""
    system: str
    control: Control = ""


class Rating(NamedTuple):
    score: float
    text: str
    """The digest of the source and output that were judged."""
    shared: bool = False
    """Given once to a text, and credited to each system that produced it."""


Ratings = Mapping[RatingKey, Rating]


@dataclass(frozen=True)
class Sample:
    """The segments and systems of an export from which ratings have come back."""

    export: str
    systems: tuple[str, ...]
    segments: tuple[int, ...]


@dataclass(frozen=True)
class ImportedFile:
    """Where some ratings came from, and what the import had to say about it."""

    path: str
    sheets: tuple[str, ...]
    """Those that `--sheet` chose; none for the whole file."""
    judges: tuple[str, ...]
    """By `name_key`."""
    warnings: tuple[str, ...]

    def replaces(self, earlier: "ImportedFile") -> bool:
        is_same_place = self.path == earlier.path and self.sheets in ((), earlier.sheets)
        return is_same_place and (not earlier.judges or not set(self.judges).isdisjoint(earlier.judges))


@dataclass(frozen=True)
class Study:
    criteria: Mapping[str, Criterion] = field(default_factory=dict)
    references: Mapping[str, int] = field(default_factory=dict)
    """The name of each rated reference, and its place among a segment's references."""
    samples: tuple[Sample, ...] = ()
    whole_test_set: bool = False
    """Every segment was in the sample."""
    files: tuple[ImportedFile, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        """Of the imports whose ratings still stand."""
        return tuple(dict.fromkeys(warning for file in self.files for warning in file.warnings))

    def joined(self, later: "Study") -> "Study":
        return Study(
            {**self.criteria, **later.criteria},
            {**self.references, **later.references},
            tuple(dict.fromkeys(self.samples + later.samples)),
            self.whole_test_set or later.whole_test_set,
            tuple(dict.fromkeys(self.files + later.files)),
        )


@dataclass(frozen=True)
class Judgements:
    study: Study = field(default_factory=Study)
    ratings: Ratings = field(default_factory=dict)

    @cached_property
    def judges(self) -> dict[str, str]:
        """Their names as stored, by `name_key`."""
        return {name_key(judge): judge for judge in sorted({key.judge for key in self.ratings})}

    @cached_property
    def systems(self) -> set[str]:
        """Those that are rated, or were in a sample."""
        return {key.system for key in self.ratings}.union(*(sample.systems for sample in self.study.samples))

    def joined(self, later: "Judgements") -> "Judgements":
        """These and the later ones, which replace those that they give again."""
        for name, criterion in later.study.criteria.items():
            earlier = self.study.criteria.get(name, criterion)
            if earlier.scale != criterion.scale and any(
                key.criterion == name and key not in later.ratings for key in self.ratings
            ):
                raise HarnessError(
                    f"{name} would be rated on both {scale_text(earlier.scale)} and "
                    f"{scale_text(criterion.scale)}; use one scale, import all of its sheets at once to "
                    f"change it, or start again with: harness human remove RUN --criterion {shell_word(name)}"
                )
        return Judgements(self.study.joined(later.study), {**self.ratings, **later.ratings})

    def after_import(self, later: "Judgements", files: Sequence[ImportedFile]) -> "Judgements":
        """As `joined`. A file's warnings go when it comes again, or when all its judges' ratings do."""
        joined = self.joined(later)
        standing = set(map(name_key, {key.judge for key in self.ratings if key not in later.ratings}))
        kept = [
            old
            for old in self.study.files
            if not any(new.replaces(old) for new in files) and (not old.judges or standing & set(old.judges))
        ]
        after = replace(joined, study=replace(joined.study, files=(*kept, *files)))
        is_unchanged = joined == self and set(after.study.warnings) == set(self.study.warnings)
        return self if is_unchanged else after

    def pruned(self) -> Self:
        """Without the declarations that no rating needs any more."""
        criteria, judges = {key.criterion for key in self.ratings}, set(self.judges)
        study = replace(
            self.study,
            criteria={name: item for name, item in self.study.criteria.items() if name in criteria},
            files=tuple(file for file in self.study.files if not file.judges or judges & set(file.judges)),
        )
        return replace(self, study=study if criteria else Study())
