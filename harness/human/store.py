"""Judgements on disk: a numbered file for each change, written whole and never altered.

The ratings at any time are those of the files up to then, so every earlier state can be had back, a reader
needs no lock, and a writer that is killed leaves nothing or all of its change.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from harness.human.judgements import Judgements, Rating, RatingKey, Ratings, Study
from harness.store.files import holding_lock, load_versioned, reading, write_text
from harness.store.plain import from_plain, to_plain
from harness.store.run import Run

FORMAT = 1
_LOCK_SECONDS = 120
_FIELDS = [*RatingKey._fields, *Rating._fields]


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
class Change:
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


class Store:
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
            given = {
                RatingKey(judge, criterion, int(segment), system, control): Rating(float(score), text, shared)
                for judge, criterion, segment, system, control, score, text, shared in data["given"]
            }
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

    def change(self, description: str, edit: Callable[[Judgements], Judgements], *, dry_run: bool) -> Change:
        """Store what `edit` makes of the judgements. Nobody else can write between its reading and this."""
        if dry_run:
            return Change(*self._draft(description, edit), saved=False)
        with self.locked():
            change = Change(*self._draft(description, edit), saved=True)
            if not change.is_empty:
                self._write(change.revision)
            return change

    def locked(self) -> AbstractContextManager[None]:
        human = self.folder.parent
        refusal = (
            f"another command has been changing {human} for {_LOCK_SECONDS} s; try again when it has ended"
        )
        return holding_lock(human / ".lock", _LOCK_SECONDS, refusal)

    def _draft(
        self, description: str, edit: Callable[[Judgements], Judgements]
    ) -> tuple[Revision, Judgements]:
        last = self.latest
        before = self.read(last)
        after = edit(before).pruned()
        given = {key: rating for key, rating in after.ratings.items() if before.ratings.get(key) != rating}
        removed = tuple(key for key in before.ratings if key not in after.ratings)
        time = datetime.now(UTC).isoformat(timespec="seconds")
        return Revision(last + 1, time, description, after.study, given, removed), before

    def _write(self, revision: Revision) -> None:
        data = {
            "format": FORMAT,
            "time": revision.time,
            "description": revision.description,
            "study": to_plain(revision.study),
            "fields": _FIELDS,
            "given": [key + rating for key, rating in revision.given.items()],
            "removed": revision.removed,
        }
        write_text(self._path(revision.number), json.dumps(data, ensure_ascii=False) + "\n")
