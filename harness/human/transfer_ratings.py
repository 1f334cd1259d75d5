"""Copying ratings to a later run, wherever the text that was judged is unchanged."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

from harness.errors import HarnessError
from harness.store.judged_texts import JudgedTexts
from harness.store.judgements import (
    JudgementChange,
    Judgements,
    JudgementStore,
    Rating,
    RatingKey,
    Sample,
    ordered,
)
from harness.store.run import Run


def transfer_ratings(
    earlier: Run, later: Run, renamed: Sequence[str], *, dry_run: bool
) -> tuple[JudgementChange, int]:
    """Also counts the ratings whose segment, system or text the later run lacks.

    `renamed` holds `OLD=NEW` for systems. Ratings that the later run already has are kept.
    """
    judgements = JudgementStore(earlier).read()
    if not judgements.ratings:
        raise HarnessError(f"{earlier.paths.folder} has no ratings to carry; name the judged run first")
    old, new = (JudgedTexts(run, judgements.study.references) for run in (earlier, later))
    systems = _later_names(judgements, new, renamed)
    places = _later_places(earlier, later)

    def unchanged(name: str, segment: int, is_of_text: bool) -> list[str]:
        """The later systems that have the text which was judged."""
        candidates = [systems[name]] if name in systems else []
        candidates += [system for system in systems.values() if is_of_text and system not in new.references]
        return [one for one in candidates if new.texts(one)[places[segment]] == old.texts(name)[segment]]

    ratings: dict[RatingKey, Rating] = {}
    left_behind = 0
    for key, rating in judgements.ratings.items():
        if (place := places.get(key.segment)) is None or rating.text != old.digest_of(key):
            left_behind += 1
            continue
        is_of_text = rating.shared and not key.control
        sides = [
            unchanged(name, key.segment, is_of_text) if name else [""] for name in (key.system, key.against)
        ]
        pairs = [(system, against) for system, against in product(*sides) if system != against]
        left_behind += not pairs
        for system, against in pairs:
            moved, score = ordered(key._replace(segment=place, system=system, against=against), rating.score)
            ratings[moved] = rating._replace(score=score, text=new.digest_of(moved))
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

    description = f"carry from {earlier.paths.folder.name}"
    return JudgementStore(later).change(description, edit, dry_run=dry_run), left_behind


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
        tuple(
            (min(a, b), max(a, b))
            for a, b in ([systems.get(one, one) for one in pair] for pair in sample.pairs)
        ),
        sample.continues,
    )
