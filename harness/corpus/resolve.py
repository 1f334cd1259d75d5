"""Finding the corpus that a request names: a manifest, a plugin, or files."""

from collections.abc import Sequence
from dataclasses import replace
from glob import escape
from pathlib import Path
from typing import Any

from harness import defaults
from harness.corpus.folders import PARTS, WHOLE
from harness.corpus.part import Part
from harness.corpus.raw_corpus import RawCorpus, from_paths, from_plugin
from harness.corpus.request import CorpusRequest
from harness.corpus.splitting import partition
from harness.errors import HarnessError, unknown_name
from harness.formats.remarks import gathering_remarks, remark
from harness.formats.units import STATES, UNCONFIRMED, ReadOptions
from harness.languages import parse_languages
from harness.plugins.options import split_list
from harness.plugins.request import build_request, given_flags
from harness.plugins.setup import Setup
from harness.records import Corpus, Languages, Pair


def load_corpus(corpus: str | Path | None = None, **request_fields: Any) -> Corpus:
    """A corpus by name, folder or file. The keywords are the corpus flags: `langs="en-fr"`, `test_size=500`..."""
    request = build_request(CorpusRequest, "load_corpus", {"corpus": corpus, **request_fields})
    return resolve_corpus(request, Setup.load())


def resolve_corpus(request: CorpusRequest, setup: Setup) -> Corpus:
    return partition(*read_raw(request, setup))


def resolve_training(request: CorpusRequest, setup: Setup) -> tuple[Corpus, bool]:
    """For a system that is to be used: no pair is held out for testing, unless the request asks for that.

    Also whether dev was drawn by our split. If so, train has those pairs too, in their places.
    """
    raw, request = read_raw(request, setup)
    corpus = partition(raw, request, needs_test=False)
    if "dev" in raw.parts or not corpus.dev:
        return corpus, False
    return replace(corpus, train=partition(raw, replace(request, dev_size=0), needs_test=False).train), True


def read_pairs(path: str | Path, languages: Languages, encoding: str | None = None) -> list[Pair]:
    """Every usable pair of a file or folder in any format, in the order of the file."""
    return _read_whole(path, ReadOptions(languages, encoding), ()).pairs


def read_glossary(path: str | Path, languages: Languages) -> list[Pair]:
    """The same, with the translations whose `state` is `forbidden`. A status that is not known is refused."""
    part = _read_whole(path, ReadOptions(languages), ("forbidden",))
    if unknown := next((pair for pair in part.pairs if pair.state and pair.state not in STATES), None):
        raise HarnessError(
            f"{path}: '{unknown.target}' has the status '{unknown.state}', which may or may not approve it; "
            "write preferred, admitted or forbidden"
        )
    if part.skipped:
        remark(f"Skipped in {path}: {part.describe_skipped()}.")
    return part.pairs


def _read_whole(path: str | Path, options: ReadOptions, kept_states: Sequence[str]) -> Part:
    raw = from_paths({"train": [Path(path)]}, options, kept_states)
    for note in raw.notes:
        remark(note)
    return raw.parts["train"]


def read_raw(request: CorpusRequest, setup: Setup) -> tuple[RawCorpus, CorpusRequest]:
    """All that the request names, unsplit; and the request with what its manifest, if any, adds to it."""
    whole = with_manifest(request, setup)
    raw = _read_raw(whole, setup)
    if request.corpus and whole is not request:
        raw.name = request.corpus
    return raw, whole


def _read_raw(request: CorpusRequest, setup: Setup) -> RawCorpus:
    languages = parse_languages(request.langs) if request.langs else None
    columns = tuple(split_list(request.columns or ""))
    options = ReadOptions(languages, request.encoding, columns)
    kept_states = UNCONFIRMED if request.keep_unconfirmed else ()
    paths = {part: getattr(request, part) for part in PARTS if getattr(request, part)}
    name = request.corpus or (None if paths else defaults.CORPUS)
    if name is None:
        return from_paths(paths, options, kept_states)
    path = Path(name).expanduser()
    if name not in setup.names("corpus"):
        if (
            path.name == name
            and not path.suffix
            and not path.exists()
            and not any(Path().glob(f"{escape(name)}.*"))
        ):
            unknown = unknown_name("corpus", name, {*setup.names("corpus"), *setup.config.corpora})
            raise HarnessError(f"no file or folder is called '{name}': {unknown}")
        raw = from_paths({WHOLE: [path], **paths}, options, kept_states)
        if WHOLE in raw.parts and "train" in raw.parts:
            raise HarnessError(f"--corpus {name} and --train both name what to train on; name it with --test")
        return raw
    with gathering_remarks() as remarks:
        raw = from_plugin(name, setup.corpus_source(name), languages)
    raw.notes += remarks
    if paths:
        files = from_paths(paths, replace(options, languages=raw.languages), kept_states)
        raw.parts |= files.parts
        raw.drawn_singly &= "test" not in files.parts
        raw.notes += files.notes
        raw.warnings += files.warnings
    return raw


def with_manifest(request: CorpusRequest, setup: Setup) -> CorpusRequest:
    """A `[corpora.NAME]` table holds the same options as the command line, which overrides it."""
    name = request.corpus
    if name is None or name not in setup.config.corpora or name in setup.names("corpus"):
        return request
    table = dict(setup.config.corpora[name])
    path = table.pop("path", None)
    filed = build_request(CorpusRequest, f"corpora.{name}", {"corpus": path, **table})
    if not (filed.corpus or filed.train or filed.test):
        raise HarnessError(
            f"{setup.config.path}: [corpora.{name}] names no files; add path, or train and test"
        )
    folder = setup.config.folder
    anchored: dict[str, Any] = {part: tuple(folder / path for path in getattr(filed, part)) for part in PARTS}
    if filed.corpus and filed.corpus not in setup.names("corpus"):
        anchored["corpus"] = str(folder / Path(filed.corpus).expanduser())
    return replace(filed, **anchored | given_flags(replace(request, corpus=None)))
