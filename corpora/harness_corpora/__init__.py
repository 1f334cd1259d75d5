"""The built-in corpora."""

from harness.api import CorpusSource, hookimpl
from harness_corpora.jupyterlab import JupyterLab


@hookimpl
def harness_corpora() -> list[type[CorpusSource]]:
    return [JupyterLab]
