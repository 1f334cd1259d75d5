"""What the `human` commands tell the user that they did: as JSON, and as blocks to print."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from harness.blocks import Column, Table
from harness.human.carrying import Carried
from harness.human.criteria import scale_text
from harness.human.exporting.export import Export
from harness.human.importing.importer import Import
from harness.human.judgements import Rating, RatingKey
from harness.human.progress import sheet_progress
from harness.human.sections import progress_table
from harness.human.store import Change, Store
from harness.phrases import counted, listed
from harness.store.plain import to_plain
from harness.store.run import Run

_MOST_CHANGES_SHOWN = 40
_CHANGE_FIELDS = ("judge", "criterion", "segment", "systems", "control", "before", "after")


@dataclass(frozen=True)
class Receipt:
    data: dict[str, Any]
    blocks: list[str | Table]


def _columns(*headings: str) -> tuple[Column, ...]:
    return tuple(map(Column, headings))


def export_receipt(export: Export) -> Receipt:
    savings = {
        "exact matches": export.exact,
        "duplicates": export.duplicates,
        "already rated": export.already_rated,
    }
    saved = export.outputs - export.sent
    reasons = ", ".join(f"{name}: {count:,}" for name, count in savings.items() if count)
    saving = f", which saves {saved / export.outputs:.0%} ({reasons})" if saved else ""
    rows = tuple(
        (w.judge, w.segments, w.rows, w.controls, w.ratings, w.words, "\n".join(w.files))
        for w in export.judges
    )
    blocks: list[str | Table] = [
        f"Sampled {counted(export.segments, 'segment')} of {listed(export.systems)} for {listed(export.criteria)}.",
        f"Of {counted(export.outputs, 'output')}, {export.sent:,} need a judge{saving}.",
        Table(
            "Workload", _columns("Judge", "Segments", "Rows", "Controls", "Ratings", "Words", "File"), rows
        ),
        f"The sheets are in {export.folder}. Send each judge their own; the key stays with the run.",
    ]
    return Receipt(to_plain(export) | {"saved": saved}, blocks)


def _given_once(change: Change) -> Iterator[tuple[RatingKey, list[str], Rating | None, Rating | None]]:
    """Each rating that changed, with all the systems that it is credited to, and its states before and after."""
    before, revision = change.before.ratings, change.revision
    groups = defaultdict(list)
    for key in [*revision.given, *revision.removed]:
        old, new = before.get(key), revision.given.get(key)
        is_shared = (new or before[key]).shared
        groups[key._replace(system="") if is_shared else key, old, new].append(key.system)
    return ((key, systems, old, new) for (key, old, new), systems in groups.items())


def change_receipt(change: Change) -> Receipt:
    changed = list(_given_once(change))
    replaced = [
        (key.judge, key.criterion, key.segment + 1, systems, key.control, old.score, new.score)
        for key, systems, old, new in changed
        if old and new
    ]
    removed = sum(new is None for *_, new in changed)
    counts = {"added": len(changed) - len(replaced) - removed, "replaced": len(replaced), "removed": removed}
    number = change.revision.number if change.saved and not change.is_empty else None
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    summary = f"Ratings: {summary}." if summary else "The declarations change, but no rating."
    blocks: list[str | Table] = [_changes_table(replaced)] if replaced else []
    if change.is_empty:
        blocks.append("Nothing changes." if change.saved else "Dry run: nothing would change.")
    elif number:
        blocks.append(f"{summary} This is revision {number}; 'harness human restore' undoes it.")
    else:
        blocks.append(f"Dry run, so nothing was stored. {summary}")
    changes = [dict(zip(_CHANGE_FIELDS, row, strict=True)) for row in replaced]
    return Receipt({"dry_run": not change.saved, "revision": number, **counts, "changes": changes}, blocks)


def _changes_table(replaced: list[tuple[str, str, int, list[str], Any, float, float]]) -> Table:
    rows = tuple(
        (
            judge,
            criterion,
            str(segment),
            ", ".join(systems) + (f" ({control})" if control else ""),
            f"{old:g}",
            f"{new:g}",
        )
        for judge, criterion, segment, systems, control, old, new in replaced[:_MOST_CHANGES_SHOWN]
    )
    note = (
        f"The first {len(rows)} of {len(replaced):,}; --format json lists all."
        if len(rows) < len(replaced)
        else ""
    )
    return Table(
        "Changed ratings", _columns("Judge", "Criterion", "Segment", "System", "Was", "Now"), rows, note
    )


def import_receipt(done: Import) -> Receipt:
    sheets, blocks = [], list[str | Table]()
    shown = set()
    for reading in done.readings:
        judges = sorted({entry.judge for entry in reading.entries})
        scales = [
            f"{name} {scale_text(done.criteria[name].scale)}"
            for name in dict.fromkeys(e.criterion for e in reading.entries)
        ]
        understood = reading.understood | ({"scale": ", ".join(scales)} if scales else {})
        sheets.append(
            {
                "file": str(reading.origin.path),
                "sheet": reading.origin.sheet,
                "scores": len(reading.entries),
                "judges": judges,
                "understood": understood,
                "left_out": dict(reading.left_out),
            }
        )
        by = f" by {listed(judges)}" if judges else ""
        title = f"{reading.origin}: {counted(len(reading.entries), 'score')}{by}"
        rows = (
            *understood.items(),
            *(("left out", f"{what}: {n:,}") for what, n in reading.left_out.items()),
        )
        blocks.append(
            Table(title, _columns("What", "Understood as"), rows) if rows and rows not in shown else title
        )
        shown.add(rows)
    change = change_receipt(done.change)
    data = {"sheets": sheets, "ratings": done.ratings, "skipped": done.skipped, "warnings": done.warnings}
    return Receipt(data | change.data, blocks + change.blocks)


def carry_receipt(carried: Carried) -> Receipt:
    change = change_receipt(carried.change)
    left = f"Left behind, as the segment, system or output is not the same: {counted(carried.left_behind, 'rating')}."
    return Receipt(
        change.data | {"left_behind": carried.left_behind},
        [*([left] if carried.left_behind else []), *change.blocks],
    )


def status_receipt(run: Run) -> Receipt:
    store = Store(run)
    judgements = store.read()
    progress = sheet_progress(run)
    given = {
        (key._replace(system="") if rating.shared else key, rating.text)
        for key, rating in judgements.ratings.items()
    }
    counts = sorted(Counter((key.judge, key.criterion) for key, _ in given).items())
    history = tuple((revision.number, revision.time, revision.description) for revision in store.revisions())
    tables = [
        progress_table(progress),
        Table(
            "Ratings stored",
            _columns("Judge", "Criterion", "Ratings"),
            tuple((*key, count) for key, count in counts),
        ),
        Table("History", _columns("Revision", "Time", "What"), history),
    ]
    data = {
        "sheets": to_plain(progress),
        "ratings": [
            {"judge": judge, "criterion": criterion, "count": count} for (judge, criterion), count in counts
        ],
        "revisions": [dict(zip(("number", "time", "description"), row, strict=True)) for row in history],
    }
    nothing = (
        f"No sheets or ratings yet. Start with: harness human export {run.paths.folder} --judges NAME,..."
    )
    return Receipt(data, [table for table in tables if table.rows] or [nothing])
