"""From a file or folder to its translation, and the account of what was done."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from harness.blocks import Table, table_of
from harness.corpus.direction import declared_languages
from harness.corpus.word_counts import WordCounts
from harness.documents.catalogue import Catalogue
from harness.documents.document import Document, OtherLanguageError, Slot
from harness.documents.filling import Memory, fill, source_of
from harness.documents.resources import Resources
from harness.documents.table import TableFile
from harness.documents.xliff import Xliff
from harness.errors import HarnessError
from harness.execution.translator import Translator
from harness.formats import FORMATS, UnknownFormatError, format_of, reader
from harness.formats.cleaning import refuse_long_segments
from harness.formats.decoding import verbatim
from harness.formats.files import MARKS_SUFFIX, InputFile, files_in
from harness.formats.language_tags import OtherLanguagesError, languages_in_name
from harness.formats.locales import families, locale_names, tags_for
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.units import ReadOptions
from harness.progress import Progress
from harness.records import Languages, Pair
from harness.store.files import replacing
from harness.text import counted, listed

type Kind = Callable[[InputFile, InputFile | None, ReadOptions], Document]

_KINDS: dict[str, Kind] = {
    "catalogues": Catalogue,
    "xliff": Xliff,
    "locales": Resources,
    "table_units": TableFile,
}
_ONLY_READ = (".mo", ".mxliff", ".xls", ".xlsb", ".ods")
_OUTCOMES = {
    "exact": "exact matches",
    "for_review": "marked for review",
    "doubtful": "left: below --min-confidence",
    "failed": "left: no sound translation",
}


class Lines(Document):
    """Plain text, which has no place for a mark."""

    def __init__(self, file: InputFile, earlier: InputFile | None, options: ReadOptions) -> None:
        self._earlier = set(earlier.read_text().split("\n")) if earlier else set()
        text = verbatim(file.read_bytes(), options.encoding, str(file)).text.removeprefix("\ufeff")
        self._pieces = re.split(r"(\r?\n)" if "\n" in text else r"(\r)", text)
        lines = ((place, line) for place, line in enumerate(self._pieces) if line.strip())
        self._slots = {place: Slot(Pair(line, ""), f"line {place // 2 + 1}") for place, line in lines}
        self.slots = list(self._slots.values())

    def written(self) -> bytes:
        texts = {place: slot.fill.text if slot.fill else "" for place, slot in self._slots.items()}
        self.dropped = sum(bool(line.strip()) for line in self._earlier - {*texts.values()})
        return "".join(texts.get(place, piece) for place, piece in enumerate(self._pieces)).encode()


@dataclass(frozen=True)
class TranslatedFiles:
    files: list[str]
    outcomes: dict[str, tuple[int, int]]
    """The units and the words of each outcome."""
    finished: int
    unconfirmed: int
    """These two count the units that had a translation, and kept it."""
    words: WordCounts
    failures: list[str]
    notes: list[str]

    def blocks(self) -> list[str | Table]:
        files = listed(self.files, 3) if len(self.files) <= 3 else counted(len(self.files), "file")
        filled = self.outcomes["exact"][0] + self.outcomes["for_review"][0]
        lines = [f"Wrote {files}: {counted(filled, 'unit')} filled, and {self.finished:,} already finished."]
        if self.unconfirmed:
            lines.append(
                f"Kept {counted(self.unconfirmed, 'unconfirmed translation')}; --retranslate replaces such."
            )
        rows = {_OUTCOMES[name]: own for name, own in self.outcomes.items() if own[0]}
        units, words = ([own[place] for own in rows.values()] for place in (0, 1))
        table = table_of(
            "Outcome", [("", list(rows)), ("Units", units), (self.words.unit.capitalize(), words)]
        )
        return [*lines, *self.notes, *([table, self.words.table()] if rows else [])]

    def as_dict(self) -> dict[str, Any]:
        def sizes(rows: dict[str, tuple[int, int]]) -> dict[str, Any]:
            return {name: {"units": units, self.words.unit: words} for name, (units, words) in rows.items()}

        plain = {name: value for name, value in asdict(self).items() if name != "words"}
        return plain | {"outcomes": sizes(self.outcomes), "bands": sizes(self.words.by_band())}


class _Task(NamedTuple):
    file: InputFile
    out: Path
    earlier: InputFile | None
    supersedes: InputFile | None
    """The translation that the input folder has of a template, which need not be filled in itself."""


class Job:
    """Made before the system is trained, so that what can be refused by its name is refused at once."""

    def __init__(self, path: Path, out: Path, encoding: str | None, columns: tuple[str, ...]) -> None:
        self._path, self._out, self._is_folder = path, out, path.is_dir()
        self._encoding, self._columns = encoding, columns
        if self._is_folder and out.is_file():
            raise HarnessError(f"--out {out} is a file; name a folder for the translation of a folder")
        _refuse_input(out, path)
        is_inside = out.resolve().is_relative_to(path.resolve())
        files = (
            file
            for file in files_in(path)
            if not (is_inside and file.path.resolve().is_relative_to(out.resolve()))
        )
        kinds = {file: _kind(file) for file in files}
        # Beside other files, plain text is a licence or the like.
        self._kinds = {file: kind for file, kind in kinds.items() if kind and kind is not Lines} or {
            file: kind
            for file, kind in kinds.items()
            if kind and (file.suffix == ".txt" or not self._is_folder)
        }
        self._unread = [file for file in kinds if file not in self._kinds]
        if not self._kinds:
            raise HarnessError(
                f"{path} cannot be translated in place; give PO, XLIFF, JSON, ARB, Android's resources, CSV, TSV, "
                "XLSX or a folder of those, or plain text with a segment on each line; none of them packed"
            )
        named = "locales" if out.suffix in (".json", ".arb") else FORMATS.get(out.suffix.lower())
        if not self._is_folder and named and _KINDS.get(named) not in self._kinds.values():
            raise HarnessError(f"{path} keeps its format; give --out the same ending, {path.suffix}")

    def stated_languages(self) -> Languages | None:
        """The one direction that its bilingual files give, if they do."""
        options = ReadOptions(None, self._encoding, self._columns)
        files = [file for file, kind in self._kinds.items() if kind not in (Lines, Resources)]
        with suppress(HarnessError), gathering_remarks():
            found = [units for file in files for units in reader(format_of(file) or "")(file, options)]
            languages = declared_languages(found, self._path)
            return languages if languages.source != languages.target else None
        return None

    def run(
        self, translator: Translator, pairs: Sequence[Pair], least: float, redo: bool, progress: Progress
    ) -> TranslatedFiles:
        """Nothing is written until all is translated."""
        languages = translator.languages
        memory = Memory(pairs, translator.terms, languages.target)
        with gathering_remarks() as notes:
            documents = self._open(languages)
            files = {slot: task.file for task, document in documents.items() for slot in document.slots}
            for slot in files:
                slot.is_outdated |= slot.is_keyed and memory.is_outdated(slot)
            if outdated := [slot.where for slot in files if slot.is_outdated]:
                remark(f"Translated again, as their source has changed: {listed(outdated)}.")
            redone = ("untranslated", "fuzzy", "unconfirmed")[: 3 if redo else 1]
            slots = [slot for slot in files if slot.is_outdated or slot.state in redone]
            # The match bands are found while the workers start up and translate.
            with ThreadPoolExecutor(1) as thread:
                matches = thread.submit(memory.matches, slots)
                failed = fill(slots, memory, translator, least, progress)
            translator.end_dry_run()
            contents = {
                task.out: (document.written(), document.marks()) for task, document in documents.items()
            }
            for task, document in documents.items():
                _write(task, *contents[task.out], document.dropped)
        words = WordCounts.of(
            list(map(source_of, slots)),
            matches.result(),
            languages.source,
            [s.pair.plural_form for s in slots],
        )
        sizes: dict[str, list[int]] = {name: [] for name in _OUTCOMES}
        for slot, size in zip(slots, words.words, strict=True):
            left = "failed" if slot in failed else "doubtful"
            sizes[("for_review" if slot.fill.needs_review else "exact") if slot.fill else left].append(size)
        kept = [slot.state for slot in files.keys() - slots]
        return TranslatedFiles(
            list(map(str, contents)),
            {name: (len(own), sum(own)) for name, own in sizes.items()},
            kept.count(None),
            len(kept) - kept.count(None),
            words,
            [
                f"{files[slot]}, {slot.where}: no translation of '{slot.source}': {problem}"
                for slot, problem in failed.items()
                if problem
            ],
            notes,
        )

    def _open(self, languages: Languages) -> dict[_Task, Document]:
        options = ReadOptions(languages, self._encoding, self._columns, side="source")
        documents, passed, refusals = {}, list(self._unread), []
        inputs = {file.path.resolve(): file.path for file in self._kinds}
        for task in self._tasks(languages):
            _refuse_input(task.out, inputs.get(task.out.resolve(), task.file.path))
            try:
                document = self._kinds[task.file](task.file, task.earlier, options)
            except (OtherLanguageError, OtherLanguagesError, UnknownFormatError) as refusal:
                refusals.append(refusal)
                passed.append(task.file)
                continue
            refuse_long_segments([slot.source for slot in document.slots], task.file)
            # Android's colours and styles have no strings, and belong to no language.
            if document.slots or not (self._is_folder and isinstance(document, Resources)):
                documents[task] = document
        superseded = {task.supersedes for task in documents}
        documents = {task: own for task, own in documents.items() if task.file not in superseded}
        if not documents:
            raise next(
                iter(refusals),
                HarnessError(
                    f"{self._path} has no strings to translate, or is named for another language than "
                    f"{languages.source}; give the source's file or folder"
                ),
            )
        if names := [str(file.name.relative_to(self._path.as_posix())) for file in passed]:
            remark(f"Not translated or copied, being in other formats or languages: {listed(names)}.")
        twice, times = Counter(task.out for task in documents).most_common(1)[0]
        if times > 1:
            raise HarnessError(f"two files of {self._path} would become {twice}; translate them one by one")
        return documents

    def _tasks(self, languages: Languages) -> list[_Task]:
        """In a folder of several languages, the source's files are translated, under the target's names."""
        root = self._path.absolute() if self._is_folder else self._path.absolute().parent
        paths = {file: file.path.absolute() for file in self._kinds}
        earlier: dict[InputFile, InputFile] = {}
        # `en/LC_MESSAGES/django.po` is a template, unlike `memory-en-fr.po`.
        named = [
            file
            for file, kind in self._kinds.items()
            if kind is Resources or (kind is Catalogue and not languages_in_name(file.name.name))
        ]
        for locales in families(named, languages):
            source, target = tags_for(locales, languages)
            has_source = source is not None and locales[source] in self._kinds
            for tag, file in ((tag, file) for tag, file in locales.items() if file in paths):
                is_keyed = self._kinds[file] is Resources
                # A lone `id.json` or `my.json` may be named for no language.
                if (
                    is_keyed
                    and tag != source
                    and (has_source or (tag and (len(locales) > 1 or tag == target)))
                ):
                    del paths[file]
                elif (
                    tag == source
                    and target is not None
                    and locales[target] in self._kinds
                    and (tag or is_keyed)
                ):
                    earlier[file], paths[file] = locales[target], locales[target].path.absolute()
                elif tag == source:
                    name = next(own for own in locale_names(file, languages) if own.language == tag)
                    if name.after and Path(name.in_language("x")).is_relative_to(root):
                        paths[file] = Path(name.in_language(target or languages.target))
        tasks = []
        for file, path in paths.items():
            out = self._out
            if self._is_folder or out.is_dir():
                out /= (path.with_suffix(".po") if file.suffix == ".pot" else path).relative_to(root)
            is_there = out.is_file() and out.stat().st_size
            tasks.append(
                _Task(file, out, InputFile(out) if is_there else earlier.get(file), earlier.get(file))
            )
        # A template is for a language that has no catalogue.
        taken = {task.out for task in tasks if task.file.suffix != ".pot"}
        return [task for task in tasks if task.file.suffix != ".pot" or task.out not in taken]


def _kind(file: InputFile) -> Kind | None:
    if file.member or file.name.name != file.path.name or file.suffix in _ONLY_READ:
        return None
    try:
        module = format_of(file)
    except UnknownFormatError:
        return None
    if module:
        return _KINDS.get(module)
    # Where the last column is empty, each line ends in a tab.
    lines = file.head().splitlines()
    return TableFile if 2 * sum(line.endswith("\t") for line in lines) >= len(lines) > 1 else Lines


def _refuse_input(out: Path, path: Path) -> None:
    if out.exists() and path.exists() and out.samefile(path):
        raise HarnessError(f"--out {out} is the input, which is never overwritten; choose another name")


def _write(task: _Task, content: bytes, marks: bytes | None, dropped: int) -> None:
    """The list of marks goes first, so that a stop cannot leave machine translation unmarked."""
    beside = task.out.with_name(task.out.name + MARKS_SUFFIX)
    files = {beside: marks} if marks else {}
    if dropped:
        backup = next(own for n in range(1, 10**6) if not (own := Path(f"{task.out}.~{n}~")).exists())
        files[backup] = task.out.read_bytes()
        remark(
            f"{task.out} no longer has {counted(dropped, 'earlier translation')}; {backup} is the old file."
        )
    for path, data in (files | {task.out: content}).items():
        with replacing(path) as stream:
            stream.write(data)
    if marks == b"":
        beside.unlink(missing_ok=True)
