"""The built-in corpora."""

from harness.api import CorpusSource, hookimpl


@hookimpl
def harness_corpora() -> list[type[CorpusSource]]:
    return []
