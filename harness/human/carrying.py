"""Carrying ratings to a later run, wherever the text that was judged is unchanged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from harness.errors import HarnessError
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import JudgementChange, Judgements, JudgementStore, Rating, RatingKey, Sample
from harness.store.run import Run


@dataclass(frozen=True)
class Carried:
    change: JudgementChange
    left_behind: int
    """Ratings whose segment, system or text is not in the later run."""


def carry(earlier: Run, later: Run, renamed: Sequence[str], *, dry_run: bool) -> Carried:
    """`renamed` holds `OLD=NEW` for systems. Ratings that the later run already has are kept."""
    judgements = JudgementStore(earlier).read()
    if not judgements.ratings:
        raise HarnessError(f"{earlier.paths.folder} has no ratings to carry; name the judged run first")
    old, new = (
        JudgedTexts(earlier, judgements.study.references),
        JudgedTexts(later, judgements.study.references),
    )
    systems = _later_names(judgements, new, renamed)
    places = _later_places(earlier, later)
    ratings: dict[RatingKey, Rating] = {}
    left_behind = 0
    for key, rating in judgements.ratings.items():
        heirs = _heirs(key, rating, old, new, systems, places.get(key.segment))
        left_behind += not heirs
        for heir in heirs:
            ratings[heir] = rating._replace(text=new.digest(heir.system, heir.segment))
    study = replace(
        judgements.study,
        samples=tuple(_later_sample(sample, systems, places) for sample in judgements.study.samples),
        whole_test_set=judgements.study.whole_test_set and len(places) == len(new),
    )
    carried = Judgements(study, ratings).pruned()

    def edit(current: Judgements) -> Judgements:
        own = {
            key: rating
            for key, rating in current.ratings.items()
            if key not in ratings or rating.text == ratings[key].text
        }
        return carried.joined(replace(current, ratings=own))

    return Carried(
        JudgementStore(later).change(f"carry from {earlier.paths.folder.name}", edit, dry_run=dry_run),
        left_behind,
    )


def _heirs(
    key: RatingKey,
    rating: Rating,
    old: JudgedTexts,
    new: JudgedTexts,
    systems: Mapping[str, str],
    place: int | None,
) -> list[RatingKey]:
    """The keys under which the later run has the text that was rated."""
    if place is None or rating.text != old.digest(key.system, key.segment):
        return []
    text = old.texts(key.system)[key.segment]
    candidates = [systems[key.system]] if key.system in systems else []
    if rating.shared and not key.control:
        candidates += [system for system in systems.values() if system not in new.references]
    return [
        key._replace(segment=place, system=system)
        for system in candidates
        if new.texts(system)[place] == text
    ]


def _later_names(judgements: Judgements, new: JudgedTexts, renamed: Sequence[str]) -> dict[str, str]:
    judged = sorted(judgements.systems)
    names = {system: system for system in judged if system in new}
    for flag in renamed:
        before, _, after = flag.partition("=")
        if before not in judged or not after:
            raise HarnessError(f"--system {flag}: write OLD=NEW, where OLD is one of {', '.join(judged)}")
        names[before] = new.require(after)
    return names


def _later_places(earlier: Run, later: Run) -> dict[int, int]:
    """Each segment's index in the later run: by source, or by references if either run has no source."""
    by_source = all(run.segments[0].source is not None for run in (earlier, later))

    def places(run: Run) -> dict[str | None, list[int]]:
        found = defaultdict(list)
        for index, segment in enumerate(run.segments):
            found[segment.source if by_source else segment.reference].append(index)
        return found

    after = places(later)
    return {
        old: new
        for text, indices in places(earlier).items()
        for old, new in zip(indices, after.get(text, ()), strict=False)
    }


def _later_sample(sample: Sample, systems: Mapping[str, str], places: Mapping[int, int]) -> Sample:
    return Sample(
        sample.export,
        tuple(systems[system] for system in sample.systems if system in systems),
        tuple(sorted(places[segment] for segment in sample.segments if segment in places)),
    )
