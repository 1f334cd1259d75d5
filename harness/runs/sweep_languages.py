"""A sweep over languages: which ones `--langs en-all` means, and each one's files for `{lang}`."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from glob import escape
from pathlib import Path

lazy from babel import localedata

from harness.corpus.folders import PARTS, files_for, read_files
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import with_manifest
from harness.errors import HarnessError
from harness.formats import format_of, is_resource, one_side
from harness.formats.files import InputFile
from harness.formats.language_tags import OtherLanguagesError, declared_tag, guessed_tag, matching_tags
from harness.formats.locales import locale_names
from harness.formats.remarks import gathering_remarks
from harness.formats.units import ReadOptions
from harness.languages import base_language, standard_tag
from harness.plugins.setup import ALL, Setup, split_assignment
from harness.records import Languages
from harness.runs.sweep_plan import SweepPlan

LANG = "{lang}"
_NO_LANGUAGE = "zxx"
"""Asked for it, a reader says which languages its file has instead."""
_LIKE_A_TAG = re.compile(r"[a-z]{2,3}(?:[-_@].+)?")


def directions(
    wishes: Sequence[str], request: CorpusRequest, setup: Setup
) -> tuple[dict[str | None, bool], dict[str, str]]:
    """Each direction as `--langs` takes it, and whether the user named it. Also why others may be missing."""
    found: dict[str | None, bool] = {}
    doubts: dict[str, str] = {}
    for wish in wishes:
        source, _, target = wish.strip().rpartition("-")
        if target.lower() == ALL:
            tag = standard_tag(source)
            targets, doubtful = _targets(tag, request, setup)
            found = {str(Languages(tag, own)): False for own in targets} | found
            doubts |= {str(Languages(tag, own)): why for own, why in doubtful.items()}
        else:
            found[wish] = True
    return found or {request.langs: True}, {langs: why for langs, why in doubts.items() if langs not in found}


def _targets(source: str, request: CorpusRequest, setup: Setup) -> tuple[list[str], dict[str, str]]:
    """The languages of the corpus's files, but for varieties of the source's own; and what may be others."""
    request = with_manifest(request, setup)
    if request.corpus in setup.names("corpus") or not (request.corpus or request.train or request.test):
        raise HarnessError(f"--langs {source}-all needs a corpus of files; for a named one, repeat --langs")
    paths = [Path(request.corpus).expanduser()] if request.corpus else []
    paths += [path for part in PARTS for path in getattr(request, part)]
    options, tags = ReadOptions(Languages(source, _NO_LANGUAGE), request.encoding), set[str | None]()
    for file in (files := [file for path in paths for file in files_for(path, None)]):
        try:
            with gathering_remarks():
                tags.update(tag for units in read_files([file], options) for tag in units.languages)
        except OtherLanguagesError as error:
            tags.update(error.present)
        except HarnessError:
            continue  # If it is a file of pairs, the reading for each language will say what is wrong with it.
    others, doubtful = {base_language(source), _NO_LANGUAGE, "und"}, {}
    for tag, path in _beside_source(files, source).items():
        if tag in tags or tag.partition("-")[0] in others or not _LIKE_A_TAG.fullmatch(tag):
            continue
        if not guessed_tag(tag, Languages(source, tag)):
            doubtful[tag] = f"{path} is not named by a plain language code; if it is a translation, rename it"
        elif localedata.exists(tag.partition("-")[0]):
            tags.add(tag)
        else:
            doubtful[tag] = f"{path} may not be a translation; if it is, add --langs {Languages(source, tag)}"
    targets = sorted(tag for tag in tags if tag and tag.partition("-")[0] not in others)
    if not targets:
        raise HarnessError(
            f"{paths[0]} names no languages to translate {source} into; give each, as in --langs {source}-fr"
        )
    return targets, doubtful


def _beside_source(files: Sequence[InputFile], source: str) -> dict[str, str]:
    """What stands where the source's files have `en`, with its path. Readers take no three letters unasked."""
    paths = {Path(file.name).absolute().as_posix() for file in files}
    names = (name for file in filter(is_resource, files) for name in locale_names(file, None) if name.after)
    patterns = {
        name.before + name.separator + LANG + name.after
        for name in names
        if name.family in paths or name.language.partition("-")[0] == source.partition("-")[0]
    }
    return {tag: own[0] for pattern in sorted(patterns) for tag, own in _by_tag(pattern, paths).items()}


def for_language(plan: SweepPlan, target: str, targets: Collection[str]) -> tuple[SweepPlan, list[str]]:
    """The plan with `{lang}` filled in; and the patterns that have no file for this language, and are left out."""
    missing = []

    def path_of(pattern: str) -> str | None:
        if (path := _path_for(pattern, target, targets)) is None:
            missing.append(pattern)
        return path

    def files(flag: str, texts: Sequence[str]) -> dict[str, str | None]:
        named = [split_assignment(flag, text, "NAME=PATH") for text in texts]
        if len(dict(named)) < len(named):
            raise HarnessError(f"{flag} has the same name twice; give each system one file, or one pattern")
        return {name: path_of(pattern) for name, pattern in named}

    def filled(texts: Sequence[str]) -> tuple[str, ...]:
        return tuple(text.replace(LANG, target) for text in texts)

    request, outputs = plan.request, files("--file", plan.systems.file)
    absent = {name for name, path in outputs.items() if not path}
    edited = files("--post-edit", request.post_edit)
    glossary = path_of(str(request.glossary)) if LANG in str(request.glossary) else request.glossary
    chosen = [name for name in (plan.systems.systems or "").split(",") if name not in absent]
    return replace(
        plan,
        systems=replace(
            plan.systems,
            systems=",".join(chosen),
            file=tuple(f"{name}={path}" for name, path in outputs.items() if path),
            command=filled(plan.systems.command),
        ),
        request=replace(
            request,
            post_edit=tuple(f"{name}={path}" for name, path in edited.items() if path and name not in absent),
            glossary=Path(glossary) if glossary else None,
        ),
        plugins=replace(plan.plugins, set=filled(plan.plugins.set)),
    ), missing


def _path_for(pattern: str, target: str, targets: Collection[str]) -> str | None:
    """In whichever way the file spells the language: `pt_BR`, `pt-br`; or `de-DE`, if no other German is swept."""
    if LANG not in pattern:
        if len(targets) > 1 and format_of(one_side(Path(pattern).expanduser())) is None:
            raise HarnessError(f"{pattern} is plain text, so it is of one language; put {LANG} in its path")
        return pattern
    by_tag = _by_tag(pattern)
    is_only = [base_language(tag) for tag in targets].count(base_language(target)) == 1
    paths = [
        path
        for tag in (matching_tags(target, by_tag) if is_only else [target])
        for path in by_tag.get(tag, ())
    ]
    if paths[1:]:
        raise HarnessError(f"{pattern} finds both {paths[0]} and {paths[1]} for {target}; keep one")
    return paths[0] if paths else None


def _by_tag(pattern: str, members: Iterable[str] = ()) -> dict[str, list[str]]:
    """The paths that fit, on disk or among the `members` of an archive, by what they have for `{lang}`."""
    first, *others = str(Path(pattern).expanduser()).split(LANG)
    spelling = re.compile(re.escape(first) + r"(?P<tag>[\w@+-]+)" + "(?P=tag)".join(map(re.escape, others)))
    by_tag: dict[str, list[str]] = {}
    root = Path(first).anchor
    on_disk = Path(root).glob("*".join(map(escape, [first.removeprefix(root), *others])))
    for path in sorted({*map(str, on_disk), *members}):
        if found := spelling.fullmatch(path):
            by_tag.setdefault(declared_tag(found["tag"]), []).append(path)
    return by_tag
