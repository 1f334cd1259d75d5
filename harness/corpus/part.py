"""From what a reader found to usable pairs, with a count of all that was left out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from harness.formats.cleaning import clean_pairs
from harness.formats.units import MACHINE, UNCONFIRMED, Units, remark_on_states
from harness.records import Pair
lazy from harness.formats.inline_codes import with_placeholders


@dataclass(slots=True)
class Part:
    """The pairs of one part of a corpus in file order, or of all of it before it is split."""

    pairs: list[Pair] = field(default_factory=list)
    skipped: Counter[str] = field(default_factory=Counter)
    machine_translated: int = 0
    """With those that were skipped."""

    def add(
        self,
        units: Units,
        document: str | None = None,
        *,
        kept_states: Sequence[str] = (),
        keep_lines: bool = False,
    ) -> None:
        """`document` is for units that name none. With `keep_lines`, a line stays if either side has text,
        and an empty further reference stays too, as it does in sacrebleu.
        """
        self.skipped += units.skipped
        remark_on_states(units)
        self.machine_translated += [pair.origin for pair in units.pairs].count(MACHINE)
        for pair in clean_pairs(units.pairs, units.file):
            if pair.other_targets and not keep_lines:
                first, *others = [*filter(str.strip, pair.references)] or [""]
                pair = replace(pair, target=first, other_targets=tuple(others))
            if pair.state or not (pair.source.strip() and pair.target.strip()):
                reason = unusable_as(pair, kept_states) if pair.source.strip() else "empty"
                if reason and not (keep_lines and (pair.source + pair.target).strip()):
                    self.skipped[reason] += 1
                    continue
            self.pairs.append(replace(pair, document=document) if document and not pair.document else pair)

    def describe_skipped(self) -> str:
        counts = sorted(self.skipped.items(), key=lambda item: (-item[1], item[0]))
        described = ", ".join(f"{count:,} {reason}" for reason, count in counts)
        return described + " (--keep-unconfirmed reads the unconfirmed)" * ("unconfirmed" in self.skipped)


def unusable_as(pair: Pair, kept_states: Sequence[str] = ()) -> str | None:
    """Why its target is no example to learn from and no reference, if it is none."""
    if not pair.target.strip():
        return "untranslated"
    is_doubtful = pair.state in ("untranslated", "forbidden", *UNCONFIRMED)
    return pair.state if is_doubtful and pair.state not in kept_states else None


def has_codes(pair: Pair) -> bool:
    return "<" in (pair.source_markup or "") or "<" in (pair.target_markup or "")


def keeping_tags(pairs: Sequence[Pair], where: object) -> list[Pair]:
    """With placeholders in the text for the inline codes."""
    if not any(map(has_codes, pairs)):
        return list(pairs)
    return clean_pairs([with_placeholders(pair) if has_codes(pair) else pair for pair in pairs], where)
