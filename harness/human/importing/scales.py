"""The scale of each criterion in an import, and whether the scores bear it out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from harness.errors import HarnessError, unknown_name
from harness.human.criteria import STANDARD, Criterion, Scale, folded_name, on_scale, scale_text
from harness.human.importing.context import Context
from harness.human.importing.headings import stated_scales
from harness.human.importing.reading import Reading
from harness.human.importing.scores import parse_number

_MANY_OUTSIDE = 0.2


def settle_criteria(readings: Sequence[Reading], context: Context) -> dict[str, Criterion]:
    criteria: dict[str, Criterion] = {}
    for reading in readings:
        for name in dict.fromkeys(entry.criterion for entry in reading.entries):
            criterion = _criterion(name, reading, readings, context)
            if criteria.setdefault(name, criterion).scale != criterion.scale:
                raise HarnessError(
                    f"{reading.origin} rates {name} on {scale_text(criterion.scale)}, but an earlier sheet on "
                    f"{scale_text(criteria[name].scale)}; one criterion needs one scale"
                )
    return _with_declarations(criteria, context)


def _criterion(name: str, reading: Reading, readings: Sequence[Reading], context: Context) -> Criterion:
    declared = context.scales.get(name) or context.scales.get("")
    stored = context.stored.study.criteria.get(name)
    exported = reading.exported.get(name)
    if exported and declared not in (None, exported.scale):
        raise HarnessError(
            f"{reading.origin} was exported with {name} on {scale_text(exported.scale)}; leave out --scale, or "
            "name the criterion that it is for"
        )
    stated = reading.stated_scales.get(name)
    if stated and declared and declared != stated and name not in context.scales:
        raise HarnessError(
            f"{reading.origin} says that {name} is on {scale_text(stated)}, but --scale says "
            f"{scale_text(declared)}; say which with --scale '{name}=LOW-HIGH'"
        )
    known = exported or stored or STANDARD.get(name)
    scale = declared or stated or (known and known.scale)
    if not scale:
        numbers = [n for other in readings for n in _numbers(other, context)[name]]
        seen = f" (its scores run from {min(numbers):g} to {max(numbers):g})" if numbers else ""
        raise HarnessError(
            f"{reading.origin}: the scale of {name} is not known{seen}; declare it with --scale LOW-HIGH for all "
            f"criteria, or --scale '{name}=LOW-HIGH'"
        )
    return stored if stored and stored.scale == scale else on_scale(name, scale)


def _numbers(reading: Reading, context: Context) -> dict[str, Counter[float]]:
    numbers: dict[str, Counter[float]] = defaultdict(Counter)
    for (name, cell), count in Counter((entry.criterion, entry.cell) for entry in reading.entries).items():
        if (number := context.scores.number(cell)) is not None:
            numbers[name][number] += count
    return numbers


def _with_declarations(criteria: dict[str, Criterion], context: Context) -> dict[str, Criterion]:
    request = context.request
    for name in map(folded_name, request.lower_is_better):
        if name not in criteria:
            raise unknown_name("criterion", name, criteria)
        criteria[name] = replace(criteria[name], lower_is_better=True)
    for flag in request.acceptable:
        name, _, text = map(folded_name, flag.rpartition("="))
        if name and name not in criteria:
            raise unknown_name("criterion", name, criteria)
        for criterion in [criteria[name]] if name else list(criteria.values()):
            threshold = parse_number(text)
            if threshold is None or not criterion.low <= threshold <= criterion.high:
                raise HarnessError(
                    f"--acceptable {flag}: give a score on the scale {scale_text(criterion.scale)}"
                )
            criteria[criterion.name] = replace(criterion, acceptable=threshold)
    return criteria


def scale_doubts(reading: Reading, criteria: dict[str, Criterion], context: Context) -> list[str]:
    """Signs that a sheet whose scale was only assumed uses another. Skipping rows would not mend that."""
    doubts = []
    for name, numbers in _numbers(reading, context).items():
        if {name, ""} & context.scales.keys() or name in reading.exported or name in reading.stated_scales:
            continue
        criterion, low, high = criteria[name], min(numbers), max(numbers)
        assumed = scale_text(criterion.scale)
        if other := _other_scale(criterion, numbers, reading.title):
            doubts.append(
                f"{reading.origin}: the {name} scores run from {low:g} to {high:g}, and may be on {scale_text(other)} "
                f"rather than {assumed}; say which with --scale {name}={scale_text(other)} or --scale {name}={assumed}"
            )
        elif low > criterion.low and name not in context.stored.study.criteria:
            reading.warnings.append(
                f"{reading.origin}: {name} was read on its usual scale, {assumed}, though no score is "
                f"{criterion.low:g}; if the judges used another, import again with --scale {name}=LOW-HIGH"
            )
    return doubts


def _other_scale(criterion: Criterion, numbers: Counter[float], title: str) -> Scale | None:
    low, high = min(numbers), max(numbers)
    if low > criterion.low and high == criterion.high + 1:
        return criterion.low + 1, high
    outside = sum(count for number, count in numbers.items() if not criterion.low <= number <= criterion.high)
    if outside > max(_MANY_OUTSIDE * numbers.total(), 3):
        return min(low, 1), high
    titled = (
        stated_scales(title)
        if any(word in title.lower() for word in ("scale", "score", criterion.name))
        else []
    )
    if criterion.scale in titled:
        return None
    return next(
        (scale for scale in titled if scale[0] <= low and high <= scale[1] <= criterion.high + 6), None
    )
