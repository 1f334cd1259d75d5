"""The scale and direction of each criterion in an import, and whether the scores bear them out."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache

from harness.errors import HarnessError, unknown_name
from harness.formats.headings import squashed
from harness.formats.remarks import remark
from harness.human.importing.context import Context
from harness.human.importing.labels import QUALITIES, has_errors, keys_of, stated_scales
from harness.human.importing.reading import Reading, RowFault
from harness.human.importing.scores import UnreadableError, parse_number
from harness.store.criteria import (
    STANDARD,
    Criterion,
    Scale,
    folded_name,
    on_scale,
    scale_flag,
    scale_text,
    weight,
)
from harness.text import shell_word

_LOW_IS_BEST = re.compile(
    r"\b[01] ?(?:[-–=:(]|is) ?(?:the )?(?:best|perfect|excellent|no err|no edit)"
    r"|\b(?:[2-9]|100?) ?(?:[-–=:(]|is) ?(?:the )?worst|\blower is better",
    re.IGNORECASE,
)
_FEWEST_RANKINGS = 5
_FEWEST_LOW = 10
_FEW_OUTSIDE = 3
_FEW_OUTSIDE_SHARE = 0.2
"""Up to either, scores off the scale are taken for slips."""
_MOST_EXTRA_POINTS = 6
"""A range in a title that ends further above the scale is more likely one of segments or pages."""


def settle_criteria(readings: Sequence[Reading], context: Context) -> dict[str, Criterion]:
    criteria: dict[str, Criterion] = {}
    for reading in readings:
        for name in reading.criteria:
            scale, stored = _scale(name, reading), context.stored.study.criteria.get(name)
            is_same = stored and (stored.scale, stored.protocol) == (scale, "scales")
            criterion = stored if stored and is_same else on_scale(name, scale)
            criterion = replace(criterion, lower_is_better=bool(stored and stored.lower_is_better))
            if criteria.setdefault(name, criterion).scale != scale:
                raise HarnessError(
                    f"{reading.table.sheet} rates {name} on {scale_text(scale)}, but an earlier sheet on "
                    f"{scale_text(criteria[name].scale)}; one criterion needs one scale"
                )
        for name, declared in reading.declared.items():
            stored = context.stored.study.criteria.get(name)
            criterion = stored if stored and stored.protocol == declared.protocol else declared
            if criteria.setdefault(name, criterion).protocol != declared.protocol:
                raise HarnessError(
                    f"{reading.table.sheet} rates {name} by the {declared.protocol} protocol, and an earlier "
                    "sheet by another; import them one at a time, each with its own --criterion NAME"
                )
    if context.weights:
        criteria |= _weighted(criteria, readings, context)
    for name in sorted(context.scales.keys() - {"", *criteria}):
        remark(f"--scale names {name}, which no sheet rates")
    return _with_declarations(criteria, context)


def _weighted(
    criteria: Mapping[str, Criterion], readings: Sequence[Reading], context: Context
) -> dict[str, Criterion]:
    found = {
        name: replace(one, weights=context.weights) for name, one in criteria.items() if one.protocol == "mqm"
    }
    if not found:
        raise HarnessError("--weight is for MQM errors, and these files have none; leave it out")
    marked = [one.spans for reading in readings for one in reading.answers]
    marked += [one.spans for one in context.stored.ratings.values()]
    kinds = {(span.severity, span.category) for spans in marked for span in spans}
    for name, _ in context.weights:
        # No weight is negative, so this one shows where it applies.
        if not any(weight(((name, -1.0),), *kind) == -1 for kind in kinds):
            remark(f"--weight names {name}, which is the kind of no error; check its spelling")
    return found


def _scale(name: str, reading: Reading) -> Scale:
    context = reading.context
    declared, stated = context.scales.get(name) or context.scales.get(""), reading.stated_scales.get(name)
    if stated and declared and declared != stated and (reading.samples or name not in context.scales):
        remedy = "it was exported so" if reading.samples else f"say which with {scale_flag(name)}"
        raise HarnessError(
            f"{reading.table.sheet} says that {name} is on {scale_text(stated)}, but --scale says "
            f"{scale_text(declared)}; {remedy}, or leave out --scale"
        )
    known = context.stored.study.criteria.get(name) or STANDARD.get(name)
    if scale := declared or stated or (known and known.scale):
        return scale
    numbers = _numbers(name, reading)
    seen = f" (its scores run from {min(numbers):g} to {max(numbers):g})" if numbers else ""
    raise HarnessError(
        f"{reading.table.sheet}: the scale of {name} is not known{seen}; declare it with --scale LOW-HIGH for all "
        f"criteria, or {scale_flag(name)}"
    )


def _numbers(name: str, reading: Reading) -> list[float]:
    numbers = (reading.context.scores.number(cell.text) for cell in reading.cells if cell.criterion == name)
    return [number for number in numbers if number is not None]


def _with_declarations(criteria: dict[str, Criterion], context: Context) -> dict[str, Criterion]:
    def named(name: str) -> Criterion:
        if name not in criteria:
            raise unknown_name("criterion", name, criteria)
        return criteria[name]

    for name, is_lower in context.directions.items():
        if named(name).protocol != "scales" and is_lower != criteria[name].lower_is_better:
            raise HarnessError(
                f"{name} is judged by a protocol that settles which way is better; leave out that flag"
            )
        criteria[name] = replace(named(name), lower_is_better=is_lower)
    for flag in context.request.acceptable:
        name, _, text = map(folded_name, flag.rpartition("="))
        threshold = parse_number(text)
        for criterion in [named(name)] if name else list(criteria.values()):
            if threshold is None or not criterion.holds(threshold):
                raise HarnessError(
                    f"--acceptable {flag}: give a score on the scale {scale_text(criterion.scale)}"
                )
            criteria[criterion.name] = replace(criterion, acceptable=threshold)
    return criteria


def scale_doubts(reading: Reading, criteria: Mapping[str, Criterion], context: Context) -> Iterator[str]:
    """Signs that a table whose scale was only assumed uses another. Skipping rows would not mend that."""
    for name in reading.criteria:
        is_assumed = not {name, ""} & {*context.scales, *reading.stated_scales}
        criterion, assumed, numbers = criteria[name], criteria[name].scale, _numbers(name, reading)
        is_low = len(numbers) >= _FEWEST_LOW and max(numbers) <= criterion.low + criterion.span / 10
        if is_low and not criterion.points and not criterion.lower_is_better:
            # Cells that a spreadsheet shows as 80% hold 0.8.
            remark(
                f"{reading.table.sheet}: no {name} score is above {max(numbers):g}, on the scale "
                f"{scale_text(assumed)}; if they are on another, convert them and import again"
            )
        if not is_assumed or not numbers:
            continue
        if other := _other_scale(criterion, numbers, " ".join(reading.table.title).lower()):
            yield (
                f"{reading.table.sheet}: the {name} scores run from {min(numbers):g} to {max(numbers):g}, and "
                f"may be on {scale_text(other)} rather than {scale_text(assumed)}; say which with "
                f"{scale_flag(name, other)} or {scale_flag(name, assumed)}"
            )
        elif min(numbers) > criterion.low and name in STANDARD:
            context.remark_on_first(
                f"{reading.table.sheet}: {name} was read on its usual scale, {scale_text(assumed)}, though no score is "
                f"{criterion.low:g}; if the judges used another, import again with {scale_flag(name)}",
                is_first=name not in context.stored.study.criteria,
            )


def _other_scale(criterion: Criterion, numbers: list[float], title: str) -> Scale | None:
    low, high = min(numbers), max(numbers)
    if low > criterion.low and high == criterion.high + 1:
        return criterion.low + 1, high
    if sum(not criterion.holds(n) for n in numbers) > max(_FEW_OUTSIDE, _FEW_OUTSIDE_SHARE * len(numbers)):
        return min(low, 1), high
    titled = stated_scales(title) if any(word in title for word in ("scale", "score", criterion.name)) else []
    fitting = (s for s in titled if s[0] <= low and high <= s[1] <= criterion.high + _MOST_EXTRA_POINTS)
    return None if criterion.scale in titled else next(fitting, None)


def check_scores(reading: Reading, criteria: Mapping[str, Criterion]) -> None:
    """Add a fault for each cell that is no score on its scale, and keep no cell of a row that has any fault."""
    for cell in reading.cells:
        try:
            reading.context.scores.score(cell.text, criteria[cell.criterion])
        except UnreadableError as error:
            reading.faults.append(RowFault(cell.row, str(error), cell.column))
    bad_rows = {fault.row for fault in reading.faults}
    reading.cells = [cell for cell in reading.cells if cell.row not in bad_rows]
    reading.answers = [answer for answer in reading.answers if answer.row not in bad_rows]


def check_directions(
    readings: Sequence[Reading], criteria: Mapping[str, Criterion], context: Context
) -> None:
    """Ask which way is better where the scores may be ranks or errors, and say so where nothing shows it."""
    are_ranks = cache(_are_ranks)
    scored = (one for one in readings if not one.answers)
    with_legend = {one.path for one in scored if any(map(_LOW_IS_BEST.search, _legends(one)))}
    for reading in (reading for reading in readings if not reading.samples):
        table = reading.table
        is_new = all(file.path != str(reading.path) for file in context.stored.study.files)
        cells = defaultdict(set)
        for cell in reading.cells:
            cells[cell.criterion, cell.column].add(cell.text)
        for (name, column), scores in cells.items():
            if name in context.directions or criteria[name].lower_is_better:
                continue
            texts = [context.labels.parse(column.text).rest]
            texts += [table.sheet.name, reading.path.stem, *table.title] if name == "score" else []
            says_so = reading.path in with_legend or (any(map(has_errors, texts)) and not has_errors(name))
            says_so |= any(map(_LOW_IS_BEST.search, [column.text, *table.title, *scores]))
            is_first = name not in context.stored.study.criteria
            is_quality = squashed(name) in QUALITIES or keys_of(name) & QUALITIES
            seems_so = has_errors(name) or (not is_quality and are_ranks(reading, criteria[name], context))
            flags = f"--lower-is-better {shell_word(name)} or --higher-is-better {shell_word(name)}"
            if (says_so and (is_first or is_new)) or (seems_so and is_first):
                raise HarnessError(
                    f"{table.sheet}: {column.name} may hold ranks or errors, of which the lowest is the "
                    f"best; say which way is better with {flags}"
                )
            if not is_quality and name != "score":
                context.remark_on_first(
                    f"{name} was read as higher is better; to settle it, import again with {flags}",
                    is_first=is_first,
                )


def _legends(reading: Reading) -> list[str]:
    """What may explain the scale: a sheet with no ratings, or a line by itself under a table."""
    rows = [list(filter(None, cells)) for _, cells in reading.table.rows]
    lines = [" = ".join(cells) for cells in rows if len(cells) == 1 or not reading.scores]
    return lines if reading.scores else [*reading.table.title, " = ".join(reading.table.headings), *lines]


def _are_ranks(reading: Reading, criterion: Criterion, context: Context) -> bool:
    """Whether the outputs of each segment have each point of a scale from 1 once."""
    if criterion.low != 1 or criterion.high > len(context.outputs.systems) + 1:
        return False
    groups = defaultdict(list)
    for cell in (cell for cell in reading.cells if cell.criterion == criterion.name):
        groups[cell.judge, cell.segment].append(context.scores.number(cell.text) or 0)
    rankings = sum(sorted(scores) == list(criterion.points) for scores in groups.values())
    return rankings >= max(_FEWEST_RANKINGS, len(groups) / 2)
