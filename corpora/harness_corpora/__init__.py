"""The built-in corpora."""

from harness.api import CorpusSource, hookimpl
from harness_corpora.catalogues import Gettext
from harness_corpora.jupyterlab import JupyterLab
from harness_corpora.office import Office
from harness_corpora.wmt import Wmt21, Wmt22, Wmt23, Wmt24


@hookimpl
def harness_corpora() -> list[type[CorpusSource]]:
    return [JupyterLab, Office, Gettext, Wmt21, Wmt22, Wmt23, Wmt24]
