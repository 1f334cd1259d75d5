"""`harness corpus`: look at, convert, split and build corpora."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from harness.cli.common import Format, console, corpus_with_warnings, group, grouped, print_json, warn
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest
from harness.text import printable, shell_word

if TYPE_CHECKING:
    from harness.records import Corpus

app = group("Look at, convert, split and build corpora.")

CorpusName = Annotated[str, typer.Argument(metavar="CORPUS", help="A corpus name, folder or file.")]


@app.command()
@grouped
def show(
    request: CorpusRequest,
    plugins: PluginRequest,
    name: Annotated[
        str | None, typer.Argument(metavar="CORPUS", help="A corpus name, folder or file.")
    ] = None,
    format: Format = "terminal",
) -> None:
    """Show sizes, lengths, repeats, unknown words and match bands."""
    from harness.corpus.summary import summarise
    from harness.report.terminal import print_blocks

    summary = summarise(_load(name, request, plugins))
    if format == "json":
        print_json(summary.as_dict())
    else:
        print_blocks(console(), summary.blocks())


@app.command()
@grouped
def convert(
    name: CorpusName,
    out: Annotated[
        Path, typer.Argument(metavar="OUT", help="A new .tsv, .csv, .xlsx, .jsonl, .tmx, .xlf or .po.")
    ],
    request: CorpusRequest,
    plugins: PluginRequest,
    format: Format = "terminal",
) -> None:
    """Write all the pairs of a corpus to one file in another format."""
    from harness.corpus.partition import describe_reading, unsplit
    from harness.corpus.resolve import read_raw
    from harness.formats.writing import writer_for

    write = writer_for(out)
    raw, request = read_raw(_naming(name, request), plugins.setup())
    notes = [*raw.notes, *describe_reading(raw, request.keep_tags, converting=True)]
    part, languages = unsplit(raw, request)
    for warning in raw.warnings:
        warn(warning)
    _write_new({out: write(part.pairs, languages)})
    if format == "json":
        sides = {"source_lang": languages.source, "target_lang": languages.target}
        remarks = {"notes": notes, "warnings": raw.warnings, "skipped": part.skipped}
        print_json({"name": raw.name, **sides, "pairs": len(part.pairs), **remarks, "files": [str(out)]})
    else:
        _print_lines(*notes, f"Wrote {len(part.pairs):,} {languages} pairs to {out}.")


@app.command()
@grouped
def split(
    name: CorpusName,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A folder for the parts.")],
    request: CorpusRequest,
    plugins: PluginRequest,
    format: Format = "terminal",
) -> None:
    """Write train, dev and test as plain text, a file for each side."""
    corpus = _load(name, request, plugins)
    _write_parts(corpus, folder, format)
    if format != "json":
        _print_lines(
            f"To add an engine, translate {folder / f'test.{corpus.languages.source}'} and give --file NAME=PATH."
        )


@app.command()
@grouped
def build(
    name: Annotated[str, typer.Argument(metavar="NAME", help="office, gettext, or another named corpus.")],
    request: CorpusRequest,
    plugins: PluginRequest,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FOLDER", help="Short for --set NAME.folder=FOLDER.")
    ] = None,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: one like office-en-fr.")] = None,
    format: Format = "terminal",
) -> None:
    """Make a corpus folder from LibreOffice's help, gettext catalogues or another named corpus."""
    if source:
        plugins = replace(plugins, set=(*plugins.set, f"{name}.folder={source}"))
    corpus = _load(name, request, plugins)
    _write_parts(corpus, out or Path(f"{corpus.name}-{corpus.languages}"), format)


def _naming(name: str | None, request: CorpusRequest) -> CorpusRequest:
    if name and request.corpus:
        raise HarnessError(f"the corpus is named twice, as {name} and as --corpus {request.corpus}; keep one")
    return replace(request, corpus=name or request.corpus)


def _load(name: str | None, request: CorpusRequest, plugins: PluginRequest) -> "Corpus":
    return corpus_with_warnings(_naming(name, request), plugins)


def _write_parts(corpus: "Corpus", folder: Path, format: str) -> None:
    from harness.corpus.folders import PARTS
    from harness.corpus.line_aligned import plain_text_files
    from harness.corpus.summary import outline

    files = {folder / name: [data] for name, data in plain_text_files(corpus).items()}
    if strays := sorted({path for part in PARTS for path in folder.glob(f"{part}.*")} - files.keys()):
        raise HarnessError(f"{strays[0]} would be read as a part of the corpus; name another folder")
    _write_new(files)
    if format == "json":
        print_json({**outline(corpus), "files": [str(path) for path in files]})
    else:
        sizes = f"{len(corpus.train):,} train, {len(corpus.dev):,} dev and {len(corpus.test):,} test pairs"
        _print_lines(
            *corpus.notes,
            f"Wrote {sizes} to {folder}.",
            f"Compare systems on them with: harness run --corpus {shell_word(str(folder))}",
        )


def _write_new(files: Mapping[Path, Iterable[bytes]]) -> None:
    """A file that is there may be someone's only copy, so it is left alone, and accepted only if it is the same."""
    from harness.store.files import replacing

    existing = [path for path in files if path.exists()]
    for path in existing:
        if not path.is_file() or path.read_bytes() != b"".join(files[path]):
            raise HarnessError(f"{path} exists, and is never overwritten; remove it or choose another name")
    for path, blocks in files.items():
        if path not in existing:
            with replacing(path) as stream:
                stream.writelines(blocks)


def _print_lines(*lines: str) -> None:
    print(*map(printable, lines), sep="\n")
