"""The contract of a named corpus."""

from collections.abc import Sequence

from harness.authoring.contract.suite import Suite, require
from harness.corpus.request import CorpusRequest
from harness.corpus.resolve import resolve_corpus
from harness.plugins.setup import Setup


class CorpusSuite(Suite):
    def __init__(self, name: str, setup: Setup, langs: str | None) -> None:
        super().__init__("corpus", name, setup)
        self._request = CorpusRequest(corpus=name, langs=langs)

    def start(self) -> Sequence[object]:
        corpus = resolve_corpus(self._request, self.setup)
        require(corpus.test, "it has no test pairs")
        return [*corpus.train, *corpus.dev, *corpus.test]
