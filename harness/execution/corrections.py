"""Reviewed translations that a system is given after its training. They win for their sources, whatever the system."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
lazy from html import unescape

from harness.codes import code_damage, split_edges
from harness.progress import NOTICE, log
from harness.records import Alternative, Example, Languages, Pair, Segment, Training, Translation
from harness.text import counted, listed
lazy from harness.corpus.matching import ranked_translations
lazy from harness.corpus.part import Part, keeping_tags
lazy from harness.corpus.raw_corpus import from_paths
lazy from harness.formats.cleaning import tidy
lazy from harness.formats.files import InputFile
lazy from harness.formats.units import MACHINE, ReadOptions, Units

type Edited = str | Path | Pair
"""A file or folder in any format that a corpus can have, or one pair."""

type Translate = Callable[[Sequence[Segment]], Iterable[Translation]]

_NEWEST = "99991231T235959Z"


def read_reviewed(
    edited: Iterable[Edited], languages: Languages, encoding: str | None, columns: Sequence[str]
) -> list[Pair]:
    """The pairs that someone has vouched for and that could be delivered, in the order given."""
    found, reviewed = Part(), []
    for each in edited:
        if isinstance(each, Pair):
            found.add(Units(InputFile(Path("a correction")), pairs=[each]))
            continue
        raw = from_paths({"train": [Path(each)]}, ReadOptions(languages, encoding, tuple(columns)))
        for warning in (*raw.notes, *raw.warnings):
            log.warning(warning)
        found.pairs += raw.parts["train"].pairs
        found.skipped += raw.parts["train"].skipped
    damaged = []
    for pair in found.pairs:
        if pair.origin == MACHINE and not pair.state:
            found.skipped["unconfirmed"] += 1
        elif code_damage(pair.source, pair.target, is_plural_form=pair.plural_form is not None):
            damaged.append(f"'{pair.target}'")
        else:
            reviewed.append(pair)
    if damaged:
        log.warning(f"Not learnt, as their tags or placeholders are not the source's: {listed(damaged)}.")
        found.skipped["with damaged codes"] = len(damaged)
    left_out = listed([f"{count:,} {reason}" for reason, count in found.skipped.most_common()])
    left_out = left_out and f" (left out: {left_out})"
    if reviewed:
        log.log(NOTICE, f"Learning {counted(len(reviewed), 'reviewed translation')}{left_out}.")
    else:
        log.warning(f"Nothing is learnt, as no translation has been reviewed{left_out}.")
    return reviewed


def _identity(pair: Pair) -> tuple[str, str | None, int | None]:
    return pair.source, pair.context, pair.plural_form


def latest(pairs: Sequence[Pair]) -> list[Pair]:
    """Of the pairs with the same source, context and plural form, the last."""
    last = {_identity(pair): place for place, pair in enumerate(pairs)}
    return [pairs[place] for place in sorted(last.values())]


def corrected(training: Training, corrections: Sequence[Pair]) -> Training:
    """With the corrections as train's newest pairs, in place of those that they supersede."""
    if not corrections:
        return training
    superseded = set(map(_identity, corrections))
    kept = [pair for pair in training.train if _identity(pair) not in superseded]
    return replace(training, train=[*kept, *(replace(pair, date=_NEWEST) for pair in corrections)])


class Corrections:
    """Answers for every source that was corrected. Where train has it in a context or form of its own, that stands."""

    def __init__(self, pairs: Sequence[Pair], training: Callable[[], Training | None]) -> None:
        self._pairs, self._training = pairs, training

    def before(self, translate: Translate, segments: Sequence[Segment]) -> list[Translation]:
        """Only the segments that have no correction go to `translate`."""
        found = list(map(self.translation, segments))
        asked = [segment for segment, own in zip(segments, found, strict=True) if not own]
        others = iter(translate(asked) if asked else ())
        return [own or next(others) for own in found]

    def translation(self, segment: Segment) -> Translation | None:
        if not self._pairs or not (own := self._corrections.get(source := tidy(segment.source))):
            return None

        def fit(pair: Pair) -> tuple[bool, ...]:
            """Text with no plural form asks for the first that it has."""
            is_form = segment.plural_form in (None, pair.plural_form)
            return is_form, pair.context == segment.context, pair.context is None

        usable = [pair for pair in own if pair.plural_form is None or fit(pair)[0]]
        best = max(reversed(usable), key=lambda pair: (fit(pair), -(pair.plural_form or 0)), default=None)
        note = "a correction"
        if best is None or not all(fit(best)[:2]):
            rivals = [pair for pair in self._older.get(source, ()) if fit(pair)[0]]
            if rivals and (best is None or max(map(fit, rivals)) > fit(best)):
                rivals = [pair for pair in rivals if fit(pair) == max(map(fit, rivals))]
                [[(target, _), *_]] = ranked_translations(rivals).values()
                best, note = (
                    next(pair for pair in rivals if pair.target == target),
                    "corrected only elsewhere",
                )
        return _delivered(segment, best, note) if best else None

    @cached_property
    def _corrections(self) -> dict[str, list[Pair]]:
        return _by_source(self._pairs)

    @cached_property
    def _older(self) -> dict[str, list[Pair]]:
        """Train's pairs with those sources. It is slow to read, and seldom needed."""
        training, sources = self._training(), {pair.source for pair in self._pairs}
        return _by_source([pair for pair in (training.train if training else ()) if pair.source in sources])


def _by_source(pairs: Sequence[Pair]) -> dict[str, list[Pair]]:
    """A unit with inline codes may be asked for with placeholders in their places, or without."""
    grouped = defaultdict(list)
    for pair, tagged in zip(pairs, keeping_tags(pairs, "a correction"), strict=True):
        for each in dict.fromkeys((pair, tagged)):
            grouped[each.source].append(each)
    return grouped


def _delivered(segment: Segment, pair: Pair, note: str) -> Translation | None:
    before, _, after = split_edges(segment.source)
    for text in (before + split_edges(each)[1] + after for each in _layouts(pair)):
        if not code_damage(segment.source, text, is_plural_form=pair.plural_form is not None):
            example = Example("sentence", pair.source, pair.target, note)
            return Translation(text, 1.0, 1.0, (Alternative(text, 1.0),), (example,))
    return None


def _layouts(pair: Pair) -> Iterator[str]:
    """Its target with the line breaks that its file had, and then on one line."""
    if pair.target_markup and "<" not in pair.target_markup:
        yield unescape(pair.target_markup)
    yield pair.target
