"""Which output a row of someone else's sheet rates."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from harness import defaults
from harness.errors import HarnessError
from harness.human.cells import is_same_text
from harness.human.importing.context import Context
from harness.human.importing.numbering import Numbering
from harness.human.importing.roles import Roles
from harness.human.importing.scores import UnreadableError
from harness.human.importing.table import NEARLY_ALL, Table
from harness.human.importing.vocabulary import squashed


class Match(NamedTuple):
    segment: int
    systems: tuple[str, ...]
    shared: bool


class Matcher:
    def __init__(self, table: Table, roles: Roles, numbering: Numbering | None, context: Context) -> None:
        self.table, self.roles, self.numbering, self.context = table, roles, numbering, context
        self.outputs = context.outputs
        self.names = self._system_names()
        """What each name in the system column stands for."""
        self.is_blind = bool(roles.translations) and "system" in roles.single and not self.names
        """The names are labels that change from row to row, and only the text tells the system."""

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
        found = tuple(
            systems.find(part.strip()) or ""
            for part in ([name] if systems.exactly(name) else name.split("+"))
        )
        return found if all(found) else ()

    def _system_by_text(self, rows: list[list[str]]) -> tuple[str, ...]:
        """An unknown name, such as a blind label, is the one system whose outputs its rows show."""
        if len(self.roles.translations) != 1 or len(rows) < 3:
            return ()
        counts = dict.fromkeys(self.outputs.systems, 0)
        for cells in rows:
            text = cells[self.roles.translations[0]]
            segments = self.context.with_output(text)
            for system in counts:
                counts[system] += any(
                    is_same_text(text, self.outputs.texts(system)[index]) for index in segments
                )
        best = max(counts.values(), default=0)
        systems = tuple(system for system, count in counts.items() if count == best >= NEARLY_ALL * len(rows))
        return systems if len(systems) == 1 else ()

    def match(self, number: str, source: str, name: str, system: str | None, text: str) -> list[Match]:
        """More than one only where the test set repeats a source, with the same output each time."""
        systems = self._finished("" if self.is_blind else name, system)
        if not systems and not text:
            raise UnreadableError("the row names no system, and shows no translation")
        segments = self._segments(number, source, text)
        matches = [found for index in segments if (found := self._match_at(index, systems, text))]
        if not matches:
            whose = f"the output of {systems[0]}" if systems else "any system's output"
            raise UnreadableError(
                f"the translation is not {whose} for this segment; it was edited, or the sheet is for another run"
            )
        if len(matches) > 1 and len(set(map(self._texts_of, matches))) > 1:
            listing = ", ".join(str(found.segment + 1) for found in matches[:5])
            raise UnreadableError(
                f"the row fits several segments ({listing}); add a column with the segment's number"
            )
        return matches

    def _texts_of(self, match: Match) -> str:
        return self.outputs.digest(match.systems[0], match.segment)

    def _finished(self, name: str, system: str | None) -> tuple[str, ...]:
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
        if number and self.numbering:
            if not (segments := self.numbering.segments(number, self.context)):
                raise UnreadableError(
                    f"there is no segment {number} among the run's {len(self.outputs):,} ({self.numbering.value})"
                )
            if source and not any(
                is_same_text(source, self.context.run.segments[i].source or "")
                or i in self.context.with_source(source)
                for i in segments
            ):
                raise UnreadableError("the source is not that of the segment with this number")
            return segments
        if source:
            if segments := self.context.with_source(source):
                return segments
            raise UnreadableError("the source is not in this run's test set")
        if not text:
            raise UnreadableError("the row does not say which segment it rates")
        if segments := sorted({*self.context.with_output(text), *self.context.with_reference(text)}):
            return segments
        raise UnreadableError(
            "the translation is no output of this run; it was edited, or the sheet is for another run"
        )

    def _match_at(self, index: int, systems: tuple[str, ...], text: str) -> Match | None:
        def shows(system: str) -> bool:
            return not text or is_same_text(text, self.outputs.texts(system)[index])

        if systems:
            return Match(index, systems, len(systems) > 1) if all(map(shows, systems)) else None
        # Where two outputs differ only in spacing or quotes, the cell may say which it is.
        producers = [system for system in self.outputs.systems if text == self.outputs.texts(system)[index]]
        producers = producers or list(filter(shows, self.outputs.systems))
        judged = [system for system in producers if system not in defaults.UNJUDGED_SYSTEMS] or producers
        if judged:
            return Match(index, tuple(judged), shared=True)
        reference = self.context.systems.exactly("reference")
        return Match(index, (reference,), shared=False) if reference and shows(reference) else None
