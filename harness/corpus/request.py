"""How a corpus is asked for. Each field is a flag of the commands that take a corpus."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.plugins.base import option


@dataclass(frozen=True)
class CorpusRequest:
    corpus: str | None = option(None, help="A corpus name, folder or file. Default: JupyterLab's French.")
    langs: str | None = option(None, help="Source and target, as en-fr or en_US-fr_CA.")
    reverse: bool = option(False, help="Swap source and target.")
    test_on: Literal["test", "train"] = option("test", help="The part to translate and score.")
    encoding: str | None = option(None, help="The encoding of text files, if not what it seems to be.")
    train: Path | None = option(None, help="A file of training pairs.")
    dev: Path | None = option(None, help="A file of pairs to tune on.")
    test: Path | None = option(None, help="A file of pairs to test on.")
