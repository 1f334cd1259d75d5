"""`harness translate`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from harness import defaults
from harness.cli.common import SOME_FAILED, Format, grouped, print_json, say, warn
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.base import option
from harness.plugins.flags import given_flags
from harness.plugins.request import PluginRequest
from harness.records import Corpus, Segment, Translation
from harness.text import nfc, one_line, printable, shell_word

if TYPE_CHECKING:
    from harness.hosting.translator import Translator

BLOCK_BYTES = 1 << 22


@dataclass(frozen=True)
class TranslatorRequest:
    system: str | None = option(None, help="The system to train.", metavar="NAME")
    model: Path | None = option(None, help="Use a saved system.", metavar="FILE")
    seed: int = option(defaults.SEED, help="For all that is random.", low=0, high=2**32 - 1, metavar="N")


@grouped
def translate(
    request: TranslatorRequest,
    corpus: CorpusRequest,
    plugins: PluginRequest,
    file: Annotated[
        Path | None, typer.Argument(metavar="[FILE]", help="One segment per line. Default: standard input.")
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Save the trained system. Reads no input unless FILE is given."),
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show what each translation was built from.")
    ] = False,
    alternatives: Annotated[int, typer.Option(metavar="N", min=0, help="Show the N best candidates.")] = 0,
    format: Format = "terminal",
) -> None:
    """Translate new text with one system."""
    from harness.corpus.resolve import resolve_training
    from harness.formats.files import read_lines
    from harness.store.models import is_model

    if request.model and (request.system or plugins.set or given_flags(corpus).keys() - {"encoding"}):
        raise HarnessError("--model holds the system, its options and what it learnt; leave out the others")
    if save and save.exists() and not is_model(save):
        raise HarnessError(f"--save {save} exists and is not a saved system; choose another name")
    from_file = [read_lines(file, corpus.encoding)] if file and str(file) != "-" else None
    training, dev_in_train = (None, False) if request.model else resolve_training(corpus, plugins.setup())
    for warning in training.warnings if training else ():
        warn(warning)
    translator = ready_translator(request, plugins, training, dev_in_train)
    if save:
        translator.save(save)
        say(f"Saved. Use it with: harness translate --model {shell_word(str(save))}")
    if save and not file:
        return
    failed = 0
    records = []
    for lines in from_file or _arriving_lines():
        for source, translation in zip(lines, _translations(translator, lines), strict=True):
            failed += translation.error is not None
            if format == "json":
                records.append(_record(source, translation))
            else:
                _print(source, translation, explain, alternatives)
        sys.stdout.flush()
    if format == "json":
        print_json(records)
    if failed:
        raise typer.Exit(SOME_FAILED)


def ready_translator(
    request: TranslatorRequest,
    plugins: PluginRequest,
    corpus: Corpus | None = None,
    dev_in_train: bool = False,
) -> Translator:
    from harness.hosting.translator import Translator

    if request.model:
        return Translator.load(request.model, plugins.plugin)
    if not request.system or not corpus:
        raise HarnessError(
            "name a system with --system NAME (see 'harness list'), or a saved one with --model"
        )
    return Translator(
        request.system, plugins.setup(), corpus.training, request.seed, dev_in_train=dev_in_train
    )


def _arriving_lines() -> Iterator[list[str]]:
    """Whole lines as soon as they come, so that another program can send one and wait for its answer."""
    if sys.stdin.isatty():
        say("Type a segment on each line. End with Ctrl-D (Ctrl-Z on Windows).")
    stream = cast(BufferedReader, sys.stdin.buffer)
    unfinished, number = b"", 1
    while block := stream.read1(BLOCK_BYTES):
        whole, end, unfinished = (unfinished + block).rpartition(b"\n")
        if end:
            yield _utf8_lines(whole + end, number)
            number += whole.count(b"\n") + 1
    if unfinished:
        yield _utf8_lines(unfinished, number)


def _utf8_lines(data: bytes, first: int) -> list[str]:
    from harness.formats.decoding import decode, split_lines

    try:
        # UTF-16 can pass for UTF-8 but for its NULs.
        data.replace(b"\0", b"\xff").decode()
    except UnicodeDecodeError as error:
        line = first + data.count(b"\n", 0, error.start)
        raise HarnessError(
            f"standard input, line {line}: not UTF-8 text; convert it, or give it as a file with --encoding"
        ) from None
    return split_lines(decode(data, "utf-8", "standard input"))


def _translations(translator: Translator, lines: Sequence[str]) -> Iterator[Translation]:
    """An empty line stays empty."""
    from harness.formats.cleaning import refuse_long_segments

    refuse_long_segments(lines, "the input")
    translations = translator.stream([Segment(nfc(line.strip())) for line in lines if line.strip()])
    return (next(translations) if line.strip() else Translation("") for line in lines)


def _record(source: str, translation: Translation) -> dict[str, object]:
    from harness.store.plain import to_plain

    return {"source": source, **to_plain(translation)}


def _print(source: str, translation: Translation, explain: bool, alternatives: int) -> None:
    if translation.error is not None:
        warn(f"no translation of '{source}': {translation.error}")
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
