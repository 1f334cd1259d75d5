"""`harness translate` and `harness lexicon`."""

import sys
from collections.abc import Iterator
from dataclasses import asdict
from io import BufferedReader
from pathlib import Path
from typing import Annotated, cast

import typer

from harness.cli.common import SOME_FAILED, Format, flags_of, grouped, print_blocks, print_json, say, warn
from harness.cli.progress import progress_bars
from harness.commands import translating
from harness.commands.translating import LEXICON_WORDS, DeliveryRequest, Input, TranslatorRequest
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest
from harness.records import Translation
from harness.text import one_line, printable


@grouped
def translate(
    request: TranslatorRequest,
    corpus: CorpusRequest,
    plugins: PluginRequest,
    delivery: DeliveryRequest,
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[IN]",
            help="Lines of text; with --out, also PO, XLIFF, JSON, a table or a folder. Default: standard input.",
        ),
    ] = None,
    learn: Annotated[
        list[Path] | None,
        typer.Option(metavar="EDITED...", help="Take in the reviewed translations of these files first."),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the trained system. Reads no input unless IN is given."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each translation was built from.")
    ] = False,
    alternatives: Annotated[int, typer.Option(metavar="N", min=0, help="Show the N best candidates.")] = 0,
    format: Format = "terminal",
) -> None:
    """Translate new text, or fill in a file, with one system."""
    is_piped = str(file) == "-" or not (file or save)
    text: Input = cast(BufferedReader, sys.stdin.buffer) if is_piped else file or ()
    if delivery.out and (explain or alternatives):
        raise HarnessError("--explain and --alternatives are for printed lines; leave them out, or --out")
    with progress_bars() as progress:
        flags = flags_of(corpus, plugins, request, delivery)
        results = translating.translate(text, learn=learn or (), save=save, progress=progress, **flags)
    if not isinstance(results, Iterator):
        for failure in results.failures:
            warn(one_line(failure))
        print_json(results.as_dict()) if format == "json" else print_blocks(results.blocks())
        raise typer.Exit(SOME_FAILED if results.failures else 0)
    if is_piped and sys.stdin.isatty():
        say("Type a segment on each line. End with Ctrl-D (Ctrl-Z on Windows).")
    failed = 0
    records = []
    for number, (source, translation) in enumerate(results, 1):
        if translation.error is not None:
            failed += 1
            warn(f"line {number}: no translation of '{source}': {translation.error}")
        if format == "json":
            records.append({"source": source, **asdict(translation)})
        else:
            _print(source, translation, explain, alternatives)
            sys.stdout.flush()
    if format == "json" and (file or is_piped):
        print_json(records)
    if failed:
        raise typer.Exit(SOME_FAILED)


@grouped
def lexicon(
    out: Annotated[Path, typer.Argument(help="The table to write: .xlsx, .csv, .tsv...")],
    request: TranslatorRequest,
    corpus: CorpusRequest,
    plugins: PluginRequest,
    words: Annotated[int, typer.Option(metavar="N", min=1, help="How many words.")] = LEXICON_WORDS,
) -> None:
    """Export the most frequent test words with a system's translations, for someone to correct."""
    with progress_bars() as progress:
        flags = flags_of(corpus, plugins, request)
        entries = translating.lexicon(out, words=words, progress=progress, **flags)
    say(f"Wrote {len(entries):,} words to {out}, the most frequent first.")


def _print(source: str, translation: Translation, explain: bool, alternatives: int) -> None:
    if not explain and not alternatives:
        text = one_line(translation.text)
        print(printable(text) if sys.stdout.isatty() else text)
        return
    lines = [source, f"= {translation.text}"]
    lines += [
        f"  {rank}. {other.probability:.3f}  {other.text}"
        for rank, other in enumerate(translation.alternatives[:alternatives], 1)
    ]
    if explain:
        shares = {"confidence": translation.confidence, "coverage": translation.coverage}
        lines += [f"  {name:<11} {share:.0%}" for name, share in shares.items() if share is not None]
        lines += [
            f"  {used.kind:<11} {used.source} → {used.target}{f'  ({used.note})' if used.note else ''}"
            for used in translation.examples
        ]
    print("\n".join(printable(one_line(line)) for line in lines), end="\n\n")
