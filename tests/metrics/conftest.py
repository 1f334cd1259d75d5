import pytest

from harness.api import Hypothesis, parse_languages
from harness_plugins.metrics import harness_metrics


class Scoring:
    """A built-in metric, driven as the host drives it."""

    def __init__(self, name, langs="de-en", **options):
        plugin = next(plugin for plugin in harness_metrics() if plugin.name == name)
        self.metric = plugin(plugin.Options(**options), parse_languages(langs))
        self.metric.check()

    def statistics(self, cases):
        """Each case is a hypothesis and then its references."""
        return self.metric.statistics([Hypothesis(text, tuple(references)) for text, *references in cases])

    def corpus(self, cases):
        return self.metric.score(self.statistics(cases).sum(axis=0, keepdims=True))[0]

    def segments(self, cases):
        return self.metric.segment_scores(self.statistics(cases)).tolist()

    def one(self, text, *references):
        return self.corpus([(text, *references)])


@pytest.fixture
def scoring():
    return Scoring
