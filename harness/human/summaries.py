"""What the `human` commands tell the user that they did: as JSON, and as blocks to print."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from harness.blocks import Cell, Column, Table
from harness.human.exporting.export import Export
from harness.human.importing.importer import Import
from harness.human.importing.reading import Reading
from harness.human.planning import Detectable, OpenPair, open_pairs
from harness.human.progress import progress_table, sheet_progress
from harness.store.criteria import Criterion, scale_text
from harness.store.judgements import JudgementChange, JudgementStore, Rating, RatingKey
from harness.store.plain import to_plain
from harness.store.run import Run
from harness.text import counted, listed

_MOST_CHANGES_SHOWN = 40
_MOST_PAIRS_SHOWN = 10


class _Changed(NamedTuple):
    judge: str
    criterion: str
    segment: int
    """From 1."""
    systems: list[str]
    control: str
    before: float | None
    after: float | None


class StudySummary(dict[str, Any]):
    """A command's JSON. `blocks` says the same to a person."""

    def __init__(self, data: Mapping[str, Any], blocks: Iterable[str | Table]) -> None:
        super().__init__(data)
        self.blocks = list(blocks)


def _table(title: str, headings: str, rows: Iterable[tuple[Cell, ...]], note: str = "") -> Table:
    return Table(title, tuple(map(Column, headings.split(", "))), tuple(rows), note)


def export_summary(export: Export) -> StudySummary:
    savings = {
        "exact matches": export.exact,
        "duplicates": export.duplicates,
        "already rated": export.already_rated,
    }
    saved = export.outputs - export.sent
    reasons = ", ".join(f"{name}: {count:,}" for name, count in savings.items() if count)
    saving = f", which saves {saved / export.outputs:.0%} ({reasons})" if saved else ""
    rows = (
        (w.judge, w.segments, w.rows, w.controls, w.ratings, w.words, "\n".join(w.files))
        for w in export.judges
    )
    where = f" from {counted(export.documents, 'document')}" if export.documents else ""
    outputs = counted(export.outputs, "pair" if export.protocol == "pairwise" else "output")
    blocks: list[str | Table] = [
        f"Sampled {counted(export.segments, 'segment')}{where} of {listed(export.systems)} "
        f"for {listed(export.criteria)}.",
        f"Of {outputs}, {export.sent:,} need a judge{saving}.",
        f"The judges read {counted(export.words, 'word')} in all.",
        *(_detectable_line(name, one) for name, one in export.detectable.items()),
        _table("Workload", "Judge, Segments, Rows, Controls, Ratings, Words, File", rows),
        f"The sheets are in {export.folder}. Send each judge their own; the key stays with the run."
        if export.folder
        else "Dry run, so nothing was written.",
    ]
    return StudySummary(to_plain(export) | {"saved": saved}, blocks)


def _detectable_line(name: str, detectable: Detectable) -> str:
    if detectable.difference is None:
        return f"For {name}, so few segments can show no difference; raise --size."
    basis = "as in the ratings so far" if detectable.is_measured else "which is usual"
    return (
        f"For {name}, it finds a difference of {detectable.difference:.2g} four times in five, if two systems' "
        f"scores on a segment differ with a standard deviation of {detectable.spread:.2g}, {basis}."
    )


def with_open_pairs(summary: StudySummary, run: Run) -> StudySummary:
    """Adds which pairs of systems a further round could tell apart."""
    pairs = open_pairs(run, JudgementStore(run).read())
    blocks = list(summary.blocks)
    if pairs:
        nearest = sorted(pairs, key=lambda pair: (not pair.is_in_reach, pair.more is None, pair.more))
        notes = [f"The nearest {_MOST_PAIRS_SHOWN}; --format json lists all."] * (
            len(pairs) > _MOST_PAIRS_SHOWN
        )
        notes.append(
            "A lead is on the segments that both have, with the judges' severity kept out. It may not hold, so the "
            "number of further segments is rough."
        )
        if early := sum(pair.is_significant for pair in pairs):
            notes.append(
                f"The report finds {early:,} of these significant, which is right if this round was to be the last "
                "whatever it showed. Further rounds ask for more evidence."
            )
        if any(pair.is_in_reach for pair in pairs):
            notes.append("To ask only for these: harness human export RUN --judges NAME,... --settle all")
        rows = map(_pair_row, nearest[:_MOST_PAIRS_SHOWN])
        headings = "Criterion, Ahead, Behind, Lead, Segments, More to settle it"
        blocks.append(_table(f"Pairs still open: {len(pairs):,}", headings, rows, " ".join(notes)))
    elif pairs is not None:
        blocks.append("Every pair of systems that the judges compared is settled.")
    return StudySummary(summary | {"open_pairs": to_plain(pairs or [])}, blocks)


def _pair_row(pair: OpenPair) -> tuple[Cell, ...]:
    more = f"about {pair.more:,}" if pair.more else "too close to say"
    more += f" ({pair.left:,} are left)" if (pair.more or 0) > pair.left else ""
    return pair.criterion, pair.a, pair.b, f"{pair.lead:.2f}", pair.count, more


def _as_given(key: RatingKey, rating: Rating) -> RatingKey:
    """A rating that is credited to several systems is one rating."""
    return key._replace(system="", against="") if rating.shared else key


def _by_text(key: RatingKey, rating: Rating) -> tuple[RatingKey, Rating]:
    """A shared preference with its texts in order, since the names of their systems may sort either way."""
    first, second = rating.text[: len(rating.text) // 2], rating.text[len(rating.text) // 2 :]
    if not (key.against and rating.shared and second < first):
        return key, rating
    turned = key._replace(system=key.against, against=key.system)
    return turned, rating._replace(score=0.0 - rating.score, text=second + first)


def _changed_ratings(change: JudgementChange) -> list[_Changed]:
    before, revision = change.before.ratings, change.revision
    groups = defaultdict(list)
    for key in [*revision.given, *revision.removed]:
        old, new = before.get(key), revision.given.get(key)
        shown, latest = _by_text(key, new or before[key])
        if shown != key and old:
            old = old._replace(score=0.0 - old.score, text=latest.text)
        groups[_as_given(key, latest), old, new and latest].append(
            f"{shown.system} against {shown.against}" if key.against else key.system
        )
    return [
        _Changed(judge, criterion, segment + 1, systems, control, old and old.score, new and new.score)
        for ((judge, criterion, segment, _, control, _), old, new), systems in groups.items()
    ]


def change_summary(change: JudgementChange) -> StudySummary:
    changed = _changed_ratings(change)
    replaced = [rating for rating in changed if None not in (rating.before, rating.after)]
    removed = sum(rating.after is None for rating in changed)
    counts = {"added": len(changed) - len(replaced) - removed, "replaced": len(replaced), "removed": removed}
    number = change.revision.number if change.saved and not change.is_empty else None
    summary = ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)
    summary = f"Ratings: {summary}." if summary else "The declarations change, but no rating."
    if change.is_empty:
        outcome = "Nothing changes." if change.saved else "Dry run: nothing would change."
    elif number:
        outcome = f"{summary} This is revision {number}; 'harness human restore' undoes it."
    else:
        outcome = f"Dry run, so nothing was stored. {summary}"
    data = {"dry_run": not change.saved, "revision": number, **counts}
    changes = [rating._asdict() for rating in replaced]
    return StudySummary(
        data | {"changes": changes}, [_changes_table(replaced), outcome] if replaced else [outcome]
    )


def _changes_table(replaced: Sequence[_Changed]) -> Table:
    rows = []
    for judge, criterion, segment, systems, control, before, after in replaced[:_MOST_CHANGES_SHOWN]:
        what = ", ".join(systems) + (f" ({control})" if control else "")
        rows.append((judge, criterion, str(segment), what, f"{before:g}", f"{after:g}"))
    note = f"The first {len(rows)} of {len(replaced):,}; --format json lists all."
    headings = "Judge, Criterion, Segment, System, Was, Now"
    return _table("Changed ratings", headings, rows, note if len(rows) < len(replaced) else "")


def _sheet_dict(reading: Reading, criteria: Mapping[str, Criterion]) -> dict[str, Any]:
    scales = ", ".join(f"{name} {scale_text(criteria[name].scale)}" for name in reading.criteria)
    sent = {answer.row for answer in reading.answers if answer.export}
    return {
        "file": str(reading.table.sheet.file.path),
        "sheet": reading.table.sheet.name,
        "scores": len(reading.cells) + len(sent) + sum(not answer.export for answer in reading.answers),
        "judges": sorted(reading.judges),
        "understood": {what: how for what, how in (reading.understood | {"scale": scales}).items() if how},
        "left_out": dict(reading.left_out),
    }


def import_summary(done: Import) -> StudySummary:
    """A sheet that was understood just as an earlier one gets a line, and no table."""
    sheets = [_sheet_dict(reading, done.criteria) for reading in done.readings]
    blocks: list[str | Table] = []
    shown: set[object] = {()}
    for reading, sheet in zip(done.readings, sheets, strict=True):
        by = f" by {listed(sheet['judges'])}" if sheet["judges"] else ""
        title = f"{reading.table.sheet}: {counted(sheet['scores'], 'score')}{by}"
        left_out = [("left out", f"{what}: {count:,}") for what, count in reading.left_out.items()]
        rows = (*sheet["understood"].items(), *left_out)
        blocks.append(title if rows in shown else _table(title, "What, Understood as", rows))
        shown.add(rows)
    change = change_summary(done.change)
    ratings = sum(sheet["scores"] for sheet in sheets)
    data = {"sheets": sheets, "ratings": ratings, "skipped": done.skipped, "warnings": done.warnings}
    return StudySummary(data | change, blocks + change.blocks)


def transfer_summary(done: JudgementChange, count: int) -> StudySummary:
    change = change_summary(done)
    left = f"Left behind, as the segment, system or output is not the same: {counted(count, 'rating')}."
    return StudySummary(change | {"left_behind": count}, [left, *change.blocks] if count else change.blocks)


def status_summary(run: Run) -> StudySummary:
    store = JudgementStore(run)
    judgements = store.read()
    progress = sheet_progress(run)
    given = {(_as_given(key, one), _by_text(key, one)[1].text) for key, one in judgements.ratings.items()}
    counts = sorted(Counter((key.judge, key.criterion) for key, _ in given).items())
    history = tuple((revision.number, revision.time, revision.description) for revision in store.revisions())
    tables = [
        progress_table(progress),
        _table("Ratings stored", "Judge, Criterion, Ratings", ((*key, count) for key, count in counts)),
        _table("History", "Revision, Time, What", history),
    ]
    data = {
        "sheets": to_plain(progress),
        "ratings": [
            {"judge": judge, "criterion": criterion, "count": count} for (judge, criterion), count in counts
        ],
        "revisions": [dict(zip(("number", "time", "description"), row, strict=True)) for row in history],
    }
    nothing = "No sheets or ratings yet. Start with: harness human export RUN --judges NAME,..."
    return StudySummary(data, [table for table in tables if table.rows] or [nothing])
