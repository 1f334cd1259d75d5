"""Which output a row of someone else's sheet rates."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from harness import defaults
from harness.errors import HarnessError
from harness.human.cell_text import is_same_text
from harness.human.importing.columns.layout import Layout
from harness.human.importing.context import Context
from harness.human.importing.ratings.score_cells import Reading
from harness.human.importing.tables.table import NEARLY_ALL
from harness.human.importing.words.score_parser import UnreadableError
from harness.human.importing.words.vocabulary import squashed

_OTHER_TEXT = "for this segment; it was edited, or the sheet is for another run"
_FEW_EDITED = 10
_FEW_EDITED_SHARE = 0.2
"""Up to either, rows with an edited translation can be skipped without much harm to the sample."""
_FEWEST_ROWS = 3
"""To tell a system by its outputs."""
_MOST_LISTED = 5


class Match(NamedTuple):
    segment: int
    systems: tuple[str, ...]
    shared: bool


def editing_doubts(readings: Sequence[Reading]) -> Iterator[str]:
    """Judges edit the translations that they find poor, so the rows that are left would flatter every system."""
    edited = sum(
        len({f.row for f in reading.faults if f.cause.endswith(_OTHER_TEXT)}) for reading in readings
    )
    rows = sum(len({c.row for c in reading.cells} | {f.row for f in reading.faults}) for reading in readings)
    if edited > max(_FEW_EDITED, _FEW_EDITED_SHARE * rows):
        yield (
            f"{edited:,} of {rows:,} rated rows show a translation that is not this run's output, and skipping so "
            "many would bias the result. If the judges post-edited them, paste the outputs back as they were "
            "judged, or name the systems in the sheet and add --column ignore=HEADER for the edited text. If "
            "they are other systems' outputs, import into a run that has those"
        )


class OutputFinder:
    def __init__(self, layout: Layout, context: Context) -> None:
        self.table, self.roles, self.context, self.outputs = (
            layout.table,
            layout.roles,
            context,
            context.outputs,
        )
        self.numbering = next(iter(layout.numberings), None)
        self.names = self._system_names()
        """What each name in the system column stands for."""
        self.is_blind = bool(self.roles.translations) and "system" in self.roles.single and not self.names
        """The names are labels that change from row to row, and only the text tells the system."""

    def description(self) -> dict[str, str]:
        if self.is_blind:
            return {"system": "found by the translation"}
        renamed = (
            f"{name} is {' and '.join(found)}" for name, found in self.names.items() if found != (name,)
        )
        return {"system names": "\n".join(renamed)}

    def _system_names(self) -> dict[str, tuple[str, ...]]:
        if (column := self.roles.single.get("system")) is None:
            return {}
        rows = defaultdict(list)
        for _, cells in self.table.rows:
            rows[cells[column]].append(cells)
        rows.pop("", None)
        names = {name: self._systems_named(name) or self._system_by_text(rows[name]) for name in sorted(rows)}
        self._refuse_rivals(names)
        return {name: systems for name, systems in names.items() if systems}

    def _refuse_rivals(self, names: dict[str, tuple[str, ...]]) -> None:
        claims: dict[str | int, str] = {}
        for name, systems in names.items():
            if len(systems) == 1 and squashed(name) not in self.context.systems.declared:
                rival = claims.setdefault(self.outputs.references.get(systems[0], systems[0]), name)
                if squashed(rival) != squashed(name):
                    raise HarnessError(
                        f"{self.table.origin}: {rival} and {name} could each be {systems[0]}; say what each "
                        "stands for with --system NAME=SYSTEM, or take the other's rows out"
                    )

    def _systems_named(self, name: str) -> tuple[str, ...]:
        """Appraise joins the names of systems that gave the same output with a plus."""
        systems = self.context.systems
        parts = [name] if systems.exactly(name) else name.split("+")
        found = tuple(systems.find(part.strip()) or "" for part in parts)
        return found if all(found) else ()

    def _system_by_text(self, rows: list[list[str]]) -> tuple[str, ...]:
        """An unknown name, such as a blind label, is the one system whose outputs its rows show."""
        if len(self.roles.translations) != 1 or len(rows) < _FEWEST_ROWS:
            return ()
        counts = Counter[str]()
        for text in (cells[self.roles.translations[0]] for cells in rows):
            segments = self.context.segments.with_output(text)
            counts.update({system for index in segments for system in self._showing(text, index)})
        least = max([NEARLY_ALL * len(rows), *counts.values()])
        systems = tuple(system for system, count in counts.items() if count >= least)
        return systems if len(systems) == 1 else ()

    def _shows(self, text: str, system: str, index: int) -> bool:
        return not text or is_same_text(text, self.outputs.texts(system)[index])

    def _showing(self, text: str, index: int) -> list[str]:
        return [system for system in self.outputs.systems if self._shows(text, system, index)]

    def matches(self, number: str, source: str, name: str, system: str | None, text: str) -> list[Match]:
        """More than one only where the test set repeats a source, with the same output each time."""
        systems = self._rated_systems("" if self.is_blind else name, system)
        if not systems and not text:
            raise UnreadableError("the row names no system, and shows no translation")
        segments = self._segments(number, source, text)
        matches = [found for index in segments if (found := self._match_at(index, systems, text))]
        if not matches:
            whose = f"the output of {systems[0]}" if systems else "any system's output"
            raise UnreadableError(f"the translation is not {whose} {_OTHER_TEXT}")
        if len(matches) > 1 and len({self.outputs.digest(m.systems[0], m.segment) for m in matches}) > 1:
            listing = ", ".join(str(found.segment + 1) for found in matches[:_MOST_LISTED])
            raise UnreadableError(
                f"the row fits several segments ({listing}); add a column with the segment's number"
            )
        return matches

    def _rated_systems(self, name: str, system: str | None) -> tuple[str, ...]:
        if name and name not in self.names:
            raise UnreadableError(
                f"'{name}' is not a system of this run ({', '.join(self.outputs.systems)}); "
                "map it with --system NAME=SYSTEM or --system NAME=reference"
            )
        systems = self.names[name] if name else (system,) if system else ()
        if unfinished := [system for system in systems if system not in self.outputs]:
            raise UnreadableError(f"{unfinished[0]} did not finish in this run, so it cannot be judged")
        return systems

    def _segments(self, number: str, source: str, text: str) -> Sequence[int]:
        index = self.context.segments
        if number and self.numbering:
            if not (segments := self.numbering.segments(number, self.context)):
                raise UnreadableError(
                    f"there is no segment {number} among the run's {len(self.outputs):,} ({self.numbering.value})"
                )
            sources = (self.context.run.segments[segment].source or "" for segment in segments)
            if source and not (
                any(is_same_text(source, known) for known in sources)
                or {*segments} & {*index.with_source(source)}
            ):
                raise UnreadableError("the source is not that of the segment with this number")
            return segments
        if source:
            if segments := index.with_source(source):
                return segments
            raise UnreadableError("the source is not in this run's test set")
        if not text:
            raise UnreadableError("the row does not say which segment it rates")
        if segments := sorted({*index.with_output(text), *index.with_reference(text)}):
            return segments
        raise UnreadableError(
            "the translation is no output of this run; it was edited, or the sheet is for another run"
        )

    def _match_at(self, index: int, systems: tuple[str, ...], text: str) -> Match | None:
        if systems:
            is_shown = all(self._shows(text, system, index) for system in systems)
            return Match(index, systems, shared=len(systems) > 1) if is_shown else None
        # Where two outputs differ only in spacing or quotes, the cell may say which it is.
        producers = [system for system in self.outputs.systems if text == self.outputs.texts(system)[index]]
        producers = producers or self._showing(text, index)
        if judged := [system for system in producers if system not in defaults.UNJUDGED_SYSTEMS] or producers:
            return Match(index, tuple(judged), shared=True)
        reference = self.context.systems.exactly("reference")
        if reference and self._shows(text, reference, index):
            return Match(index, (reference,), shared=False)
        return None
