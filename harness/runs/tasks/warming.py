"""What a new worker does while the run is still reading its inputs."""

from importlib import import_module

from harness.plugins.discovery import installed_origins, is_ours
from harness.plugins.origins import load_offers

_NEEDED_BY_EVERY_RUN = ("harness.runs.tasks.metrics", "harness.corpus.fuzzy", "regex")


def warm_up() -> None:
    for module in _NEEDED_BY_EVERY_RUN:
        import_module(module)
    # Another's plugin may hang or crash, and that must be put down to it.
    for origin in filter(is_ours, installed_origins()):
        load_offers(origin)
