"""Which system of the run, or which reference, a name in a sheet stands for."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath

from harness.formats.headings import ROLES, squashed
from harness.store.judged_texts import JudgedTexts

REFERENCES = {word for word, role in ROLES.items() if role == "reference"}
REFERENCES |= {"human", "gold", "humantranslation", "referencetranslation"}
_REFERENCE_PART = re.compile(r"(?:^|\.)((?i:ref(?:erence)?)[._ -]?([A-Za-z]|\d)?)(?=\.|$)")
"""As in `news.ref.A.en` and `refB`. The second group tells one reference from another."""
_MOST_PARTS = 12


class SystemNames:
    """A reference has no name of its own, so each name that is found to mean one is added to `outputs`."""

    def __init__(self, outputs: JudgedTexts, flags: Sequence[str]) -> None:
        self.outputs = outputs
        manifest = outputs.run.manifest
        self._reference_files = [PureWindowsPath(name) for name in manifest.reference_files]
        self._reference_count = max(len(segment.references) for segment in outputs.run.segments)
        self._spellings: dict[str, set[str]] = defaultdict(set)
        for name in manifest.systems:
            self._spellings[squashed(name)].add(name)
        for name, entry in manifest.systems.items():
            path = PureWindowsPath(str(entry.options.get("path", "")))
            for spelling in {squashed(path.name), squashed(path.stem)} - set(map(squashed, manifest.systems)):
                self._spellings[spelling].add(name)
        self._spellings.pop("", None)
        self.declared: dict[str, str] = {}
        """From `--system`, by squashed name; the system of a sheet that names none is under ""."""
        for flag in flags:
            name, _, system = flag.rpartition("=")
            self.declared[squashed(name)] = self._target(system.strip(), name.strip())

    def _target(self, system: str, name: str) -> str:
        found = self._system(system)
        if found is None and (place := self._reference_place(system)) is not None:
            return self._as_reference(place, name or system) or self.outputs.require(name)
        return self.outputs.require(found or system)

    def exactly(self, name: str) -> str | None:
        """The system with this name, whatever its case and punctuation. It may not have finished."""
        if found := (squashed(name) and self.declared.get(squashed(name))) or self._system(name):
            return found
        place = self._reference_place(name)
        return None if place is None else self._as_reference(place, name)

    def find(self, name: str) -> str | None:
        """As `exactly`, but the name may be that of a file, such as `news.hyp.stm.fr.txt`."""
        file = PureWindowsPath(name).name
        if found := self.exactly(name) or self.exactly(file):
            return found
        parts = file.split(".")[:_MOST_PARTS]
        for length in range(len(parts) - 1, 0, -1):
            runs = (".".join(parts[start : start + length]) for start in range(len(parts) - length + 1))
            # After `gpt-4`, a part such as `.1` goes on with the name.
            named = {self._system(run) for run in runs if not re.search(rf"{re.escape(run)}\.v?\d", file)}
            if systems := named - {None}:
                return systems.pop() if len(systems) == 1 else None
        if (part := _REFERENCE_PART.search(file)) and (place := self._labelled_place(part[2])) is not None:
            return self._as_reference(place, part[1])
        return None

    def _system(self, name: str) -> str | None:
        if name in self.outputs.run.manifest.systems:
            return name
        systems = self._spellings.get(squashed(name), set())
        return next(iter(systems)) if len(systems) == 1 else None

    def _reference_place(self, name: str) -> int | None:
        key = squashed(name)
        known = [(squashed(rated), place) for rated, place in self.outputs.references.items()]
        known += [(squashed(file.stem), place) for place, file in enumerate(self._reference_files)]
        if len(places := {place for spelling, place in known if key and spelling == key}) == 1:
            return places.pop()
        if part := _REFERENCE_PART.fullmatch(name):
            return self._labelled_place(part[2])
        return self._labelled_place(None) if key in REFERENCES else None

    def _labelled_place(self, label: str | None) -> int | None:
        """The reference whose file has this label; failing that, the one with this number, or the only one."""
        parts = [_REFERENCE_PART.search(file.name) for file in self._reference_files]
        labels = [(part[2] or "").lower() if part else "" for part in parts]
        if label and label.lower() in labels:
            return labels.index(label.lower())
        if label and label.isdecimal():
            return int(label) - 1 if 1 <= int(label) <= self._reference_count else None
        is_another = label and (any(labels) or label.lower() != "a")
        return 0 if self._reference_count == 1 and not is_another else None

    def _as_reference(self, place: int, name: str) -> str | None:
        if name in self.outputs.run.manifest.systems:
            return None
        return name if self.outputs.references.setdefault(name, place) == place else None
