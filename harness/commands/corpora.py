"""`corpus show`, `convert`, `split` and `build`. Keywords are the corpus flags; each returns its command's JSON."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from harness.collector import collecting_rarely
from harness.corpus.folders import PARTS
from harness.corpus.line_aligned import plain_text_files
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import read_raw, resolve_corpus
from harness.corpus.splitting import describe_reading, unsplit
from harness.corpus.summary import Summary, outline, summarise
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest, build_request, take_request
from harness.progress import log
from harness.records import Corpus
from harness.store.files import replacing
lazy from harness.formats.writing import writer_for


@collecting_rarely()
def show_corpus(corpus: str | Path | None = None, **flags: Any) -> Summary:
    """Sizes, lengths, repeats, unknown words and match bands. Its `as_dict` gives the JSON."""
    return summarise(_load(*_requests("show_corpus", corpus, flags)))


@collecting_rarely()
def convert_corpus(corpus: str | Path, out: str | Path, **flags: Any) -> dict[str, Any]:
    """Write every pair to a new file, in the format that its name calls for."""
    write = writer_for(Path(out))
    request, plugins = _requests("convert_corpus", corpus, flags)
    raw, request = read_raw(request, plugins.setup())
    notes = [note for note in raw.notes if not note.startswith("Split:")]
    notes += describe_reading(raw, request.keep_tags, converting=True)
    part, languages = unsplit(raw, request)
    for warning in raw.warnings:
        log.warning(warning)
    _write_new({Path(out): write(part.pairs, languages)})
    return {
        "name": raw.name,
        "source_lang": languages.source,
        "target_lang": languages.target,
        "pairs": len(part.pairs),
        "notes": notes,
        "warnings": raw.warnings,
        "skipped": part.skipped,
        "files": [str(out)],
    }


@collecting_rarely()
def split_corpus(corpus: str | Path, out: str | Path | None = None, **flags: Any) -> dict[str, Any]:
    """Write train, dev and test as plain text, by default to a folder like `office-en-fr`. This is also `build`."""
    loaded = _load(*_requests("split_corpus", corpus, flags))
    folder = Path(out or f"{loaded.name}-{loaded.languages}")
    files = {folder / name: [data] for name, data in plain_text_files(loaded).items()}
    if strays := sorted({path for part in PARTS for path in folder.glob(f"{part}.*")} - files.keys()):
        raise HarnessError(f"{strays[0]} would be read as a part of the corpus; name another folder")
    _write_new(files)
    return {**outline(loaded), "files": [str(path) for path in files]}


def _requests(command: str, corpus: object, flags: dict[str, Any]) -> tuple[CorpusRequest, PluginRequest]:
    plugins = take_request(PluginRequest, flags)
    return build_request(CorpusRequest, command, {**flags, "corpus": corpus}), plugins


def _load(request: CorpusRequest, plugins: PluginRequest) -> Corpus:
    corpus = resolve_corpus(request, plugins.setup())
    for warning in corpus.warnings:
        log.warning(warning)
    return corpus


def _write_new(files: Mapping[Path, Iterable[bytes]]) -> None:
    """A file that is there may be someone's only copy, so it is left alone, and accepted only if it is the same."""
    existing = [path for path in files if path.exists()]
    for path in existing:
        if not path.is_file() or path.read_bytes() != b"".join(files[path]):
            raise HarnessError(f"{path} exists, and is never overwritten; remove it or choose another name")
    for path, blocks in files.items():
        if path not in existing:
            with replacing(path) as stream:
                stream.writelines(blocks)
