"""`harness serve`."""

import gc
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from harness.cli.common import flags_of, grouped
from harness.commands import serving
from harness.commands.serving import ServerRequest

_YOUNG_OBJECTS = 2_000


@grouped
def serve(
    request: ServerRequest,
    more: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE]...", help="More saved systems.")
    ] = None,
) -> None:
    """Answer Weblate, OmegaT, memoQ and Trados with saved systems."""
    flags: dict[str, Any] = flags_of(request) | {"model": [*request.model, *(more or ())]}
    with serving.serve(**flags) as server, suppress(KeyboardInterrupt):
        # Other commands collect rarely, but a server's garbage would pile up.
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS, 10, 10)
        server.wait()
