"""Key-aligned files, such as `en.json` with `fr.json`: which belong together, and the pairs that they make."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from glob import escape
from itertools import groupby, pairwise
from pathlib import Path

from harness.errors import HarnessError
from harness.formats import UnknownFormatError, is_resource, reader
from harness.formats.files import InputFile, files_in
from harness.formats.language_tags import (
    OtherLanguagesError,
    choose_languages,
    find_tag,
    guessed_tag,
    is_wanted,
)
from harness.formats.plurals import forms_of
from harness.formats.resources import ResourceFile, aligned, read_resources
from harness.formats.units import KeyedPairs, ReadOptions, Units
from harness.records import Languages, Pair

DEFAULT = ""
"""The language of `values`, or of `strings.json` beside `strings.fr.json`."""
_FOLDERS_ABOVE = 3
_ANDROID_FOLDER = re.compile(r"(?<=/values)-(?:b\+([\w+]+)|([a-z]{2,3}(?:-r[A-Z]{2})?))(?=/[^/]*$)")

type Locales = dict[str, InputFile]
"""The same strings, by language."""


@dataclass(frozen=True, slots=True)
class LocaleName:
    """One reading of a path: `app_fr.arb` is `app`, `_`, French and `.arb`."""

    before: str
    separator: str
    language: str
    after: str

    @property
    def family(self) -> str:
        return self.before + self.after

    def in_language(self, tag: str) -> str:
        if self.before.endswith("/values"):
            is_plain = re.fullmatch(r"[a-z]+(-[A-Z]{2})?", tag)
            spelt = tag.replace("-", "-r") if is_plain else f"b+{tag.replace('-', '+')}"
            return f"{self.before}-{spelt}{self.after}"
        spelt = tag.replace("-", "_") if self.separator == "_" or self.after == ".arb" else tag
        return self.before + self.separator + spelt + self.after


def locale_names(file: InputFile, wanted: Languages | None) -> list[LocaleName]:
    """Each way in which its path may name a language: the wanted ones first, and last that it names none."""
    path = Path(file.name).absolute().as_posix()
    names: list[LocaleName] = []
    if found := _ANDROID_FOLDER.search(path):
        word = found[1].replace("+", "-") if found[1] else found[2].replace("-r", "-")
        tag = guessed_tag(word, wanted) or word
        return [LocaleName(path[: found.start()], "-", tag, path[found.end() :])]
    if file.name.parent.name == "values":
        return [LocaleName(path.rpartition("/")[0], "-", DEFAULT, f"/{file.name.name}")]
    slashes, end = [found.start() for found in re.finditer("/", path)], len(path) - len(file.suffix)
    spans = [(found.start(), end) for found in re.compile("[/._-]").finditer(path, slashes[-1], end)]
    spans += [(slashes[-1], path.index(".", slashes[-1]))]
    spans += list(pairwise(slashes))[::-1][:_FOLDERS_ABOVE]
    for start, stop in dict.fromkeys(spans):
        start += path[start] == "/"
        separator = path[start] if path[start] in "._-" else ""
        # The `BR` of `pt-BR` is not Breton.
        is_region = separator and any(name.after == path[stop:] for name in names)
        if not is_region and (tag := guessed_tag(path[start + len(separator) : stop], wanted)):
            names.append(LocaleName(path[:start], separator, tag, path[stop:]))
    names.sort(key=lambda name: not (wanted and is_wanted(name.language, wanted)))
    return [*names, LocaleName(path, "", DEFAULT, "")]


def families(files: Sequence[InputFile], wanted: Languages | None) -> list[Locales]:
    """The files whose paths differ only in a language. One that has no partner among them is looked for on disk."""
    found: defaultdict[str, Locales] = defaultdict(dict)
    names = {file: locale_names(file, wanted) for file in files}
    for file, own in names.items():
        for name in own:
            found[name.family][name.language] = file

    def standing(name: LocaleName) -> tuple[bool, int]:
        size = len(found[name.family])
        return bool(size > 1 and wanted and name.language and is_wanted(name.language, wanted)), size

    chosen = {}
    for file, own in names.items():
        if not file.member and not any(len(found[name.family]) > 1 for name in own):
            for name in own:
                found[name.family] = dict(_on_disk(name, wanted)) | found[name.family]
        family = max(own, key=standing).family
        chosen[family] = found[family]
    return list(chosen.values())


def _on_disk(name: LocaleName, wanted: Languages | None) -> Iterator[tuple[str, InputFile]]:
    before, after = (name.before, name.after) if name.after else name.before.rsplit(".", 1)
    root = Path(before).anchor
    for path in sorted(Path(root).glob(f"{escape(before[len(root) :])}*{escape(after)}")):
        for other in locale_names(InputFile(path), wanted) if path.is_file() else ():
            if other.family == name.family:
                yield other.language, InputFile(path)


def tags_for(locales: Locales, wanted: Languages) -> tuple[str | None, str | None]:
    """The family's source and target. A file that names no language is English, or else the source."""
    where = next(iter(locales.values()))

    def found(tag: str) -> str | None:
        # Beside `values`, `values-en-rGB` has only what differs.
        is_default = DEFAULT in locales and tag in ("en", "en-US") and not {"en", "en-US"} & locales.keys()
        return DEFAULT if is_default else find_tag(tag, locales, where)

    source, target = found(wanted.source), found(wanted.target)
    return DEFAULT if source is None and target != DEFAULT and DEFAULT in locales else source, target


def read_family(locales: Locales, named: Collection[InputFile], options: ReadOptions) -> list[Units]:
    """The pairs of a corpus. One of the two files must be among those `named`."""
    first = next(file for file in locales.values() if file in named)
    present = [tag or "en" for tag in locales]
    wanted = options.languages or choose_languages(present, None, "en", f"{first} with its partners")
    source, target = tags_for(locales, wanted)
    if (
        source is None
        or target is None
        or source == target
        or not {locales[source], locales[target]} & {*named}
    ):
        raise OtherLanguagesError(first, wanted, present)
    languages = Languages(source or wanted.source, target or wanted.target)
    return [_paired(locales[source], locales[target], languages, options)]


def _paired(source: InputFile, target: InputFile, languages: Languages, options: ReadOptions) -> Units:
    model, translation = (read_resources(file, options.encoding) for file in (source, target))
    members = list(aligned(model, translation, languages.target).strings())
    pairs = [member.pair(translation) for member in members if member.own or not member.is_optional]
    units = Units(target, (languages.source, languages.target))
    for _, message in groupby(pairs, key=lambda pair: pair.context):
        units.pairs += sorted(message, key=_is_not_singular)
    keys = {member.key for member in members}
    if extras := [pair for pair in _alone(translation) if pair.id not in keys]:
        units.skipped["with a key that the source lacks"] = len(extras)
    return units


def _is_not_singular(pair: Pair) -> bool:
    forms = forms_of(pair.plural_rule) if pair.plural_rule else None
    return bool(forms and forms.singular != pair.plural_form)


def _alone(translation: ResourceFile) -> list[Pair]:
    members = aligned(translation, translation, None).strings()
    return [replace(member.pair(translation), source="") for member in members]


def read(file: InputFile, options: ReadOptions) -> list[Units]:
    """One side of a test set, from a file or a folder. A translation gets its sources where they can be found."""
    if options.side == "pairs":
        return _without_partner(file, options)
    wanted = options.languages
    if wanted is None:
        files = _resources(file)
        return read_family(families(files, None)[0], files, options)
    sides = _by_document(file, wanted, is_source=options.side == "source")
    given = _by_document(InputFile(options.source), wanted, is_source=True) if options.source else {}
    if given and len(given) == len(sides) == 1:
        given = dict(zip(sides, given.values(), strict=True))
    units = Units(file, (wanted.source, wanted.target), KeyedPairs())
    for document in dict.fromkeys([*given, *sides]):
        own, partner = sides.get(document, (None, None))
        source = given[document][0] if document in given else None if given else partner
        if source and own and options.side != "source":
            found = _paired(source, own, wanted, options)
            pairs = found.pairs
            units.skipped += found.skipped
        elif own and options.side != "source":
            pairs = _alone(read_resources(own, options.encoding))
        else:
            members = aligned(read_resources(source or own or file, options.encoding), None, wanted.target)
            pairs = [member.pair(None) for member in members.strings() if not member.is_optional]
        units.pairs += (replace(pair, document=document or None) for pair in pairs)
    return [units]


def _without_partner(file: InputFile, options: ReadOptions) -> list[Units]:
    """It may be an object that holds one pair."""
    try:
        if file.suffix == ".json":
            return reader("json_lines")(file, options)
        problem = f"{file} holds no pairs"
    except HarnessError as error:
        problem = str(error)
    raise UnknownFormatError(
        f"{problem}. If it has one language's strings, put the other's beside it, as en.json is beside "
        "fr.json, or values beside values-fr"
    )


def _resources(file: InputFile) -> list[InputFile]:
    return list(filter(is_resource, files_in(file.path))) if file.path.is_dir() else [file]


def _by_document(
    place: InputFile, wanted: Languages, is_source: bool
) -> Mapping[str, tuple[InputFile, InputFile | None]]:
    """Each file of the side with any source beside it, by its path within the folder less its language."""
    files, found = dict.fromkeys(_resources(place)), {}
    root = place.path.absolute().as_posix() + "/"
    for locales in families([*files], wanted):
        source, target = tags_for(locales, wanted)
        own = [tag for tag, file in locales.items() if file in files]
        tag = source if is_source else target
        # A lone file is what it is given as, whatever its name.
        if tag is None or tag not in own:
            if len(own) > 1 or (own[0] != DEFAULT and place.path.is_dir()):
                continue
            tag, source = own[0], None
        name = next(
            name for name in locale_names(locales[tag], wanted) if name.language == tag or not name.after
        )
        within = name.family if name.before.startswith(root) else locales[tag].path.absolute().as_posix()
        document = re.sub("/+", "/", within.removeprefix(root)).lstrip("/").removeprefix("values/")
        partner = locales[source] if source is not None and source != tag else None
        found[document if place.path.is_dir() else ""] = locales[tag], partner
    if not found:
        raise HarnessError(f"{place} has no strings in {wanted.source if is_source else wanted.target}")
    return found
