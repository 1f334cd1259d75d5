"""From what the user asked for to a corpus."""

import gettext
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness import defaults
from harness.corpus.files import read_lines
from harness.corpus.request import CorpusRequest
from harness.corpus.sheets import read_sheets
from harness.errors import HarnessError
from harness.languages import parse_languages
from harness.records import Corpus, Languages, Pair
from harness.text import nfc


def read_pairs(path: str | Path, languages: Languages, encoding: str | None = None) -> list[Pair]:
    if str(path).endswith(".mo"):
        with Path(path).open("rb") as stream:
            messages = vars(gettext.GNUTranslations(stream))["_catalog"]
        rows = [[key.rpartition("\x04")[2], text] for key, text in messages.items() if isinstance(key, str)]
        rows = [[" ".join(filter(None, cell.replace("\n", " ").split(" "))) for cell in row] for row in rows]
    else:
        rows = read_sheets(path, encoding)[0].rows
    return [Pair(nfc(row[0]), nfc(row[1])) for row in rows if len(row) > 1 and row[0] and row[1]]


def resolve_corpus(request: CorpusRequest, setup: Any) -> Corpus:
    name = request.corpus or defaults.CORPUS
    if Path(name).is_dir():
        folder = Path(name)
        languages = parse_languages(request.langs or folder.name[-5:])
        parts = [
            [pair for path in folder.glob(f"{part}.*") for pair in read_pairs(path, languages)]
            for part in ("train", "dev", "test")
        ]
        corpus = Corpus(folder.name, languages, *parts)
    else:
        from importlib.metadata import entry_points

        plugin = entry_points(group="harness")["corpora"].load().harness_corpora()[0]
        corpus = plugin(None).load(parse_languages(request.langs or "en-fr"))
    if request.reverse:
        parts = [[Pair(p.target, p.source) for p in part] for part in (corpus.train, corpus.dev, corpus.test)]
        corpus = Corpus(corpus.name, corpus.languages.reversed(), *parts)
    return replace(corpus, test=corpus.train) if request.test_on == "train" else corpus


def load_corpus(corpus: str | Path | None = None, **request_fields: Any) -> Corpus:
    return resolve_corpus(CorpusRequest(corpus=str(corpus) if corpus else None, **request_fields), None)


def read_scoring_set(
    references: Sequence[Path], source: Path | None, langs: str | None, encoding: str | None
) -> tuple[Corpus, bool]:
    if langs is None:
        raise HarnessError("give the languages, as in --langs de-en")
    sides = [list(map(nfc, read_lines(path, encoding))) for path in references]
    sources = list(map(nfc, read_lines(source, encoding))) if source else [""] * len(sides[0])
    test = [Pair(row[0], row[1], tuple(row[2:])) for row in zip(sources, *sides, strict=True)]
    return Corpus(references[0].name, parse_languages(langs), (), (), test), source is not None


def read_outputs(path: Path, languages: Languages, encoding: str | None = None) -> list[str]:
    return read_lines(path, encoding)
