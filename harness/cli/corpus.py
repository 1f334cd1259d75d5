"""`harness corpus`: look at, convert, split and build corpora."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

import typer

from harness.cli.common import Format, flags_of, group, grouped, print_blocks, print_json
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest
from harness.records import Languages
from harness.text import printable, shell_word
lazy from harness.commands import corpora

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
    summary = corpora.show_corpus(**_flags(name, request, plugins))
    if format == "json":
        print_json(summary.as_dict())
    else:
        print_blocks(summary.blocks())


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
    done = corpora.convert_corpus(out=out, **_flags(name, request, plugins))
    languages = Languages(done["source_lang"], done["target_lang"])
    _print(done, format, f"Wrote {done['pairs']:,} {languages} pairs to {out}.")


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
    done = corpora.split_corpus(out=folder, **_flags(name, request, plugins))
    advice = (
        f"To add an engine, translate {folder / ('test.' + done['source_lang'])} and give --file NAME=PATH."
    )
    _print(done, format, *_parts_written(done), advice)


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
    done = corpora.split_corpus(out=out, **_flags(name, request, plugins))
    _print(done, format, *_parts_written(done))


def _flags(name: str | None, request: CorpusRequest, plugins: PluginRequest) -> dict[str, Any]:
    if name and request.corpus:
        raise HarnessError(f"the corpus is named twice, as {name} and as --corpus {request.corpus}; keep one")
    return flags_of(request, plugins) | {"corpus": name or request.corpus}


def _parts_written(done: dict[str, Any]) -> list[str]:
    folder = Path(done["files"][0]).parent
    return [
        f"Wrote {done['train']:,} train, {done['dev']:,} dev and {done['test']:,} test pairs to {folder}.",
        f"Compare systems on them with: harness run --corpus {shell_word(str(folder))}",
    ]


def _print(done: dict[str, Any], format: str, *lines: str) -> None:
    if format == "json":
        print_json(done)
    else:
        print(*map(printable, [*done["notes"], *lines]), sep="\n")
