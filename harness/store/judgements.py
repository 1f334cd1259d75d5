"""The ratings of a run, and their storage: a numbered file for each change, written whole and never altered.

The ratings at any time are those of the files up to then, so every earlier state can be had back, a reader
needs no lock, and a writer that is killed leaves nothing or all of its change.
"""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, Self

from harness.errors import HarnessError
from harness.store.criteria import Criterion, Span, name_key, scale_text
from harness.store.files import holding_lock, load_versioned, reading, write_text
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run
from harness.text import shell_word

FORMAT = 2
"""Format 1 had scores alone: no error spans, preferences, times, exports or comments."""
_LOCK_SECONDS = 120

Control = Literal["", "repeat", "degraded"]
"""A control item is a second showing of an output, or a spoilt copy. It says something of the judge alone."""


class RatingKey(NamedTuple):
    judge: str
    criterion: str
    segment: int
    """From 0."""
    system: str
    control: Control = ""
    against: str = ""
    """Of a preference: the other system, whose name sorts after `system`."""


class Rating(NamedTuple):
    score: float
    """For MQM, the penalty of its spans. For a preference, 1 if `system` is the better, -1 if the worse, or 0."""
    text: str
    """The digest of the source and output that were judged; for a preference, both digests."""
    shared: bool = False
    """Given once to a text, and credited to each system that produced it."""
    spans: tuple[Span, ...] = ()
    seconds: float | None = None
    """How long the judge took."""
    export: str = ""
    """The round that asked for it; empty if it came in a file of someone else's."""
    comment: str = ""


Ratings = Mapping[RatingKey, Rating]


def ordered(key: RatingKey, score: float) -> tuple[RatingKey, float]:
    """A preference as it is stored, whichever system was shown first."""
    if key.against and key.against < key.system:
        return key._replace(system=key.against, against=key.system), 0.0 - score
    return key, score


@dataclass(frozen=True)
class Sample:
    """The segments and systems of an export from which ratings have come back."""

    export: str
    systems: tuple[str, ...]
    segments: tuple[int, ...]
    pairs: tuple[tuple[str, str], ...] = ()
    """Those that a pairwise export asked about, if not all."""
    continues: tuple[str, ...] = ()
    """The criteria whose results could be seen when it added segments to them."""


@dataclass(frozen=True)
class ImportedFile:
    """Where some ratings came from, and what the import had to say about it."""

    path: str
    sheets: tuple[str, ...]
    """Those that `--sheet` chose; none for the whole file."""
    judges: tuple[str, ...]
    """By `name_key`."""
    warnings: tuple[str, ...]

    def replaces(self, earlier: ImportedFile) -> bool:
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

    def is_sequential(self, criterion: str) -> bool:
        """Whether it has had more than one round, so that its tests must allow for the looks in between."""
        return any(criterion in sample.continues for sample in self.samples)

    def joined(self, later: Study) -> Study:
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
        rated = {key.system for key in self.ratings} | {key.against for key in self.ratings if key.against}
        return rated.union(*(sample.systems for sample in self.study.samples))

    def joined(self, later: Judgements) -> Judgements:
        """These and the later ones, which replace those that they give again."""
        ratings = {**self.ratings, **later.ratings}
        for name, criterion in later.study.criteria.items():
            earlier = self.study.criteria.get(name, criterion)
            was, now = (
                scale_text(one.scale) if one.protocol == "scales" else f"the {one.protocol} protocol"
                for one in (earlier, criterion)
            )
            if was != now and any(key.criterion == name and key not in later.ratings for key in self.ratings):
                raise HarnessError(
                    f"{name} would be rated on both {was} and {now}; use one scale, import all of its sheets at "
                    f"once to change it, or start again with: harness human remove RUN --criterion {shell_word(name)}"
                )
            if earlier.weights != criterion.weights:
                ratings |= {
                    key: rating._replace(score=criterion.penalty(rating.spans))
                    for key, rating in ratings.items()
                    if key.criterion == name
                }
        return Judgements(self.study.joined(later.study), ratings)

    def after_import(self, later: Judgements, files: Sequence[ImportedFile]) -> Judgements:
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


@dataclass(frozen=True)
class Revision:
    """One change to the judgements."""

    number: int
    time: str
    description: str
    study: Study
    given: Ratings = field(default_factory=dict)
    removed: tuple[RatingKey, ...] = ()


@dataclass(frozen=True)
class JudgementChange:
    """A revision, with the ratings that stood before it."""

    revision: Revision
    before: Judgements
    saved: bool

    @property
    def is_empty(self) -> bool:
        revision = self.revision
        return not revision.given and not revision.removed and revision.study == self.before.study


def read_versioned(path: Path) -> dict[str, Any]:
    return load_versioned(path.read_bytes(), path, FORMAT)


def _stored_rating(row: list[Any]) -> tuple[RatingKey, Rating]:
    judge, criterion, segment, system, control, against, score, text, shared, spans, *rest = row
    key = RatingKey(judge, criterion, int(segment), system, control, against)
    return key, Rating(float(score), text, shared, tuple(map(Span._make, spans)), *rest)


class JudgementStore:
    def __init__(self, run: Run) -> None:
        self.folder = run.paths.human / "revisions"

    def _path(self, number: int) -> Path:
        return self.folder / f"{number:04}.json"

    @property
    def latest(self) -> int:
        """The number of the last revision; 0 if there is none."""
        return max(
            (int(path.stem) for path in self.folder.glob("*.json") if path.stem.isdecimal()), default=0
        )

    def revision(self, number: int) -> Revision:
        with reading(self._path(number)):
            data = read_versioned(self._path(number))
            rows = data["given"]
            if data["format"] == 1:
                rows = [[*row[:5], "", *row[5:], []] for row in rows]
            given = dict(map(_stored_rating, rows))
            study = from_plain(Study, data["study"])
            if undeclared := {key.criterion for key in given} - study.criteria.keys():
                raise ValueError(f"{min(undeclared)} has no scale")
            removed = tuple(RatingKey(*row) for row in data["removed"])
            return Revision(number, data["time"], data["description"], study, given, removed)

    def revisions(self, last: int | None = None) -> Iterator[Revision]:
        return map(self.revision, range(1, (self.latest if last is None else last) + 1))

    def read(self, last: int | None = None) -> Judgements:
        """The judgements as they stand, or as they stood after the revision `last`."""
        study, ratings = Study(), dict[RatingKey, Rating]()
        for revision in self.revisions(last):
            study = revision.study
            ratings.update(revision.given)
            for key in revision.removed:
                ratings.pop(key, None)
        return Judgements(study, ratings)

    def change(
        self, description: str, edit: Callable[[Judgements], Judgements], *, dry_run: bool
    ) -> JudgementChange:
        """Store what `edit` makes of the judgements. Nobody else can write between its reading and this."""
        with nullcontext() if dry_run else self.locked():
            last = self.latest
            before = self.read(last)
            after = edit(before).pruned()
            given = {key: one for key, one in after.ratings.items() if before.ratings.get(key) != one}
            removed = tuple(key for key in before.ratings if key not in after.ratings)
            time = datetime.now(UTC).isoformat(timespec="seconds")
            revision = Revision(last + 1, time, description, after.study, given, removed)
            change = JudgementChange(revision, before, saved=not dry_run)
            if change.saved and not change.is_empty:
                self._write(revision)
            return change

    def locked(self) -> AbstractContextManager[None]:
        human = self.folder.parent
        refusal = (
            f"another command has been changing {human} for {_LOCK_SECONDS} s; try again when it has ended"
        )
        return holding_lock(human / ".lock", _LOCK_SECONDS, refusal)

    def _write(self, revision: Revision) -> None:
        data = {
            "format": FORMAT,
            "time": revision.time,
            "description": revision.description,
            "study": to_plain(revision.study),
            "fields": [*RatingKey._fields, *Rating._fields],
            "given": [key + rating for key, rating in revision.given.items()],
            "removed": revision.removed,
        }
        write_text(self._path(revision.number), json.dumps(data, ensure_ascii=False) + "\n")
