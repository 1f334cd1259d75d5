"""The translation memory that translators use today."""

from collections.abc import Sequence

from harness.api import Example, Segment, System, Tables, Training, Translation


class FuzzyMemory(System):
    """Fuzzy-match memory: the stored sentence nearest by word-level edit distance."""

    name = "fuzzy"
    needs_train = True
    is_memory = True
    batch_size = 5000

    def train(self, training: Training) -> None:
        from harness.api import preferred_translations

        memory = preferred_translations(training.train)
        self.load({"sources": list(memory), "targets": list(memory.values())})

    def translate_batch(self, segments: Sequence[Segment]) -> list[Translation]:
        queries = [segment.source for segment in segments]
        translations = []
        for query, match in zip(queries, self._index.best(queries), strict=True):
            if match is None:
                translations.append(Translation(query, confidence=0.0))
                continue
            source, target = self._sources[match.index], self._targets[match.index]
            example = Example("sentence", source, target, f"{match.percent}% match")
            translations.append(Translation(target, confidence=match.percent / 100, examples=(example,)))
        return translations

    def facts(self) -> dict[str, float]:
        return {"sentences": len(self._sources)}

    def save(self) -> Tables:
        return {"sources": self._sources, "targets": self._targets}

    def load(self, tables: Tables) -> None:
        from harness.api import FuzzyIndex

        self._sources: list[str] = tables["sources"]
        self._targets: list[str] = tables["targets"]
        self._index = FuzzyIndex(self._sources)
