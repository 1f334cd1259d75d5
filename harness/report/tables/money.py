"""Words, costs and post-edits: their tables, findings and JSON."""

from collections.abc import Iterator
from typing import Any

from harness.analysis.handover import FOLDS, NEVER
from harness.blocks import Column, Number, Table, table_of
from harness.report.cells import figure
from harness.report.results import Results
from harness.report.tables.handover import threshold_label
from harness.store.plain import to_plain
from harness.text import counted, listed
lazy from harness.analysis.costs import CostPlan


def tables(results: Results, *, brief: bool = False) -> list[Table]:
    """The brief report has the words only where they are priced."""
    words = [results.words.table()] if (results.costs or not brief) and results.words else []
    corrections = [] if brief else [corrections_table(results)]
    return [*words, costs_table(results), editing_table(results), *corrections]


def costs_table(results: Results) -> Table:
    costs, rates = results.costs, results.rates
    if not costs or not rates:
        return table_of("Cost of the job", [])
    plans, has_memory, entries = costs.plans, _has_memory(results), results.run.manifest.systems
    first = ["From scratch", "Memory alone" if has_memory else "With repetitions"]
    saving = f"Saving % on {first[1].lower() if has_memory else 'that'}"
    note = f"The test set as a job, at {rates.word_price(results.run.manifest.corpus.target_lang):g} a word."
    if plans:
        note += (
            f" Each threshold is judged on segments that did not choose it ({FOLDS} folds)." * has_memory
            + " Effort is the share of characters edited; against a reference it is overstated."
        )
    unpriced = [own.system for own in plans if own.engine_price is None and own.system in entries]
    if unpriced := [name for name in unpriced if entries[name].is_external]:
        note += (
            f" The rates have no price under [engines] for {listed(unpriced)}, so only editing is counted."
        )
    return table_of(
        "Cost of the job",
        [
            ("Plan", [*first, *(f"{'Memory + ' * has_memory}{plan.system}" for plan in plans)]),
            ("Memory from", ["", "", *(threshold_label(plan.threshold) * has_memory for plan in plans)]),
            (
                Column(f"Cost {rates.currency}".strip(), 2),
                [Number(costs.scratch), costs.memory, *(plan.cost for plan in plans)],
            ),
            (Column(saving, 0), [None, None, *(plan.saving for plan in plans)]),
            ("Effort against", ["", "", *(_basis(plan, results) for plan in plans)]),
        ],
        note,
    )


def _has_memory(results: Results) -> bool:
    return bool(results.run.manifest.corpus.train)


def _basis(plan: CostPlan, results: Results) -> str:
    referenced = results.run.manifest.corpus.test - plan.post_edited - plan.unmeasured
    counts = {
        "post-edits": plan.post_edited,
        "references": referenced,
        "neither, paid in full": plan.unmeasured,
    }
    found = {basis: count for basis, count in counts.items() if count}
    return "; ".join(f"{count:,} {basis}" if len(found) > 1 else basis for basis, count in found.items())


def editing_table(results: Results) -> Table:
    found = results.editing.values()
    return table_of(
        "Post-edits",
        [
            ("System", list(results.editing)),
            ("Segments", [own.segments for own in found]),
            ("HTER ↓", [own.hter for own in found]),
            ("Characters edited % ↓", [own.character_edits for own in found]),
            (Column("Unchanged % ↑", 0), [own.unchanged for own in found]),
        ],
        "HTER is TER against the system's own post-edit.",
    )


def corrections_table(results: Results) -> Table:
    rows = [(name, one) for name, editing in results.editing.items() for one in editing.corrections]
    return table_of(
        "Frequent corrections",
        [
            ("System", [name for name, _ in rows]),
            ("Source", [one.source for _, one in rows]),
            ("Output", [one.output for _, one in rows]),
            ("Edited to", [one.edited for _, one in rows]),
            ("Segments", [one.segments for _, one in rows]),
            ("First segment", [one.first_segment for _, one in rows]),
        ],
        "Candidates for the glossary. The source term is the one that occurs most nearly where the correction does.",
    )


def advice(results: Results, plan: CostPlan, *, brief: bool = False) -> str:
    """Such as `the memory from 85% and deepl below`."""
    if not _has_memory(results) or plan.threshold == NEVER:
        return f"{plan.system} throughout"
    if brief:
        return f"{plan.system} below {plan.threshold}%"
    return f"the memory from {plan.threshold}% and {plan.system} below"


def _share(number: Number, words: str) -> str:
    has_span = number.low is not None and number.high is not None
    span = f" ({figure(number.low or 0, 0)} to {figure(number.high or 0, 0)})" * has_span
    return f"{figure(number.value, int(0 < number.value < 1))}% {words}{span}"


def findings(results: Results) -> Iterator[str]:
    yield from _cost_findings(results)
    for name, editing in results.editing.items():
        if editing.hter and editing.unchanged:
            often = "".join(
                f" Most often they changed '{one.output}' to '{one.edited}' ({one.segments:,} times)."
                for one in editing.corrections[:1]
            )
            yield (
                f"Of {counted(editing.segments, 'output')} of {name}, editors left "
                f"{_share(editing.unchanged, 'unchanged')}; HTER is {figure(editing.hter.value)}.{often}"
            )


def _cost_findings(results: Results) -> Iterator[str]:
    costs, rates, design = results.costs, results.rates, results.analysis.design
    if not costs or not rates:
        return
    best, has_memory = costs.best, _has_memory(results)
    baseline = "the memory alone" if has_memory else "translating without it"
    if best and results.is_too_small:
        yield "The test set is too small to say which plan is cheapest."
    elif best and results.cheapest:
        basis = (
            ""
            if best.post_edited == results.run.manifest.corpus.test
            else f" Effort is against {_basis(best, results)}."
        )
        if not best.post_edited:
            basis = " Effort is measured against references, which overstates it."
        elif any(not plan.post_edited for plan in costs.plans):
            basis += (
                " The systems without post-edits are judged by references, which overstates their effort."
            )
        cheaper = f"{_share(best.saving, 'cheaper')} than {baseline}{design.limit(best.by_document)}"
        yield f"Use {advice(results, best)}: {cheaper}.{basis}"
    elif best:
        yield f"No system is significantly cheaper than {baseline}{design.scope}."
    if has_memory:
        yield (
            f"From scratch this job costs {rates.money(costs.scratch)}; the memory alone makes it "
            f"{_share(costs.memory_saving, 'cheaper')}."
        )


def money_data(results: Results) -> dict[str, Any]:
    """The fields of the JSON report."""
    words, costs, rates = results.words, results.costs, results.rates
    bands = words.by_band() if words else {}
    return {
        "words": words
        and {
            "unit": words.unit,
            "total": sum(words.words),
            "bands": {band: {"segments": own[0], "words": own[1]} for band, own in bands.items()},
        },
        "costs": costs
        and rates
        and to_plain(costs, without=["best"])
        | {"currency": rates.currency, "cheapest": results.cheapest and results.cheapest.system},
        "post_edits": to_plain(results.editing, without=["best"]),
    }
