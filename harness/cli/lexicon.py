"""`harness lexicon`."""

from pathlib import Path
from typing import Annotated

import typer

from harness.cli.common import corpus_with_warnings, grouped, say
from harness.cli.translate import TranslatorRequest, ready_translator
from harness.corpus.request import CorpusRequest
from harness.errors import HarnessError
from harness.plugins.request import PluginRequest


@grouped
def lexicon(
    out: Annotated[Path, typer.Argument(help="The table to write: .xlsx, .csv, .tsv...")],
    request: TranslatorRequest,
    corpus: CorpusRequest,
    plugins: PluginRequest,
    words: Annotated[int, typer.Option(metavar="N", min=1, help="How many words.")] = 200,
) -> None:
    """Export the most frequent test words with a system's translations, for someone to correct."""
    from harness.formats.writing import writer_for
    from harness.hosting.lexicon import lexicon_entries
    from harness.store.files import replacing

    write = writer_for(out)
    if out.exists():
        raise HarnessError(f"{out} exists, and may hold corrections; choose another name")
    loaded = corpus_with_warnings(corpus, plugins)
    entries = lexicon_entries(ready_translator(request, plugins, loaded), loaded.test, words)
    with replacing(out) as stream:
        stream.writelines(write(entries, loaded.languages))
    say(f"Wrote {len(entries):,} words to {out}, the most frequent first.")
