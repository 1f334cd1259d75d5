"""Tables of the faults in each system's outputs."""

from collections import Counter

from harness.blocks import Column, Columns, Table, table_of
from harness.records import FAULT_KINDS
from harness.report.results import Results

_TERM_KINDS = ("forbidden_term", "missed_term")


def kind_name(kind: str) -> str:
    return kind.replace("_", " ")


def faults_table(results: Results) -> Table:
    """Systems by kind, with the kinds that occur."""
    counts = {name: own for name in results.systems if (own := results.analysis.outputs[name].faults)}
    found = dict.fromkeys(kind for own in counts.values() for kind in own.kinds)
    columns: Columns = [("System", list(counts)), ("Critical", [own.critical for own in counts.values()])]
    for kind in dict.fromkeys([*filter(found.__contains__, FAULT_KINDS), *found]):
        columns.append((kind_name(kind).capitalize(), [own.kinds.get(kind, 0) for own in counts.values()]))
    minor = [kind_name(kind) for kind in found if FAULT_KINDS.get(kind) == "minor"]
    note = "Outputs with a critical fault, and with a fault of each kind."
    return table_of("Faults", columns if found else [], note + f" Minor: {', '.join(minor)}." * bool(minor))


def terms_table(results: Results) -> Table:
    """Each system's faults against the glossary, the most frequent first."""
    rows = []
    for system in results.systems:
        counts = results.analysis.outputs[system].faults
        if not counts or counts.kinds.keys().isdisjoint(_TERM_KINDS):
            continue
        faults = sorted((results.faults(system) or {}).items())
        found = [
            (fault.description, index) for index, own in faults for fault in own if fault.kind in _TERM_KINDS
        ]
        first = dict(reversed(found))
        for description, count in Counter(description for description, _ in found).most_common():
            rows.append((system, description, count, first[description] + 1))
    return Table(
        "Terms missed", tuple(map(Column, ("System", "Fault", "Outputs", "First segment"))), tuple(rows)
    )
