"""The contract between the host and a named corpus."""

from collections.abc import Sequence
from typing import ClassVar

from harness.plugins.base import Plugin
from harness.records import Corpus, Languages, Pair


class CorpusSource(Plugin):
    """A corpus that `--corpus NAME` loads and `corpus build NAME` writes out."""

    default_languages: ClassVar[Languages | None] = None
    """The direction when `--langs` is left out."""

    def load(self, languages: Languages) -> Corpus | Sequence[Pair]:
        """A corpus with a split of its own, or pairs for the host to split."""
        raise NotImplementedError(f"{type(self).__name__} needs a load method")
