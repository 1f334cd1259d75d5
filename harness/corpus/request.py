"""How a corpus is asked for. Each field is a flag of the commands that take a corpus."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from harness.plugins.options import option


@dataclass(frozen=True)
class CorpusRequest:
    corpus: str | None = option(
        None, help="A corpus name, folder or file. Default: JupyterLab's French.", metavar="NAME|PATH"
    )
    langs: str | None = option(None, help="Source and target, as en-fr or en_US-fr_CA.", metavar="XX-YY")
    reverse: bool = option(False, help="Swap source and target.")
    train: tuple[Path, ...] = option(
        (), help="A file or folder of training pairs. Repeatable.", metavar="PATH"
    )
    dev: tuple[Path, ...] = option(
        (), help="A file or folder of pairs to tune on. Repeatable.", metavar="PATH"
    )
    test: tuple[Path, ...] = option((), help="A file or folder of test pairs. Repeatable.", metavar="PATH")
    test_on: Literal["test", "train"] = option("test", help="The part to translate and score.")
    train_size: int | None = option(None, help="Train on the newest N pairs only.", low=0, metavar="N")
    dev_size: int | None = option(None, help="Tune on at most N pairs.", low=0, metavar="N")
    test_size: int | None = option(None, help="Test on at most N pairs.", low=1, metavar="N")
    drop_seen: bool = option(False, help="Drop test segments whose source is in train.")
    known_words: bool = option(False, help="Keep only test segments whose words are all in train.")
    keep_tags: bool = option(False, help="Keep inline tags of TMX and XLIFF as placeholders: {1}, {/1}.")
    keep_unconfirmed: bool = option(False, help="Use fuzzy and unconfirmed translations too.")
    columns: str | None = option(
        None, help="A table's source, target and further references, by heading or number.", metavar="A,B"
    )
    encoding: str | None = option(
        None, help="The encoding of text files, if not what it seems to be.", metavar="NAME"
    )
