"""`serve`: saved systems, for CAT tools."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import defaults
from harness.errors import HarnessError
from harness.plugins.options import option
from harness.plugins.request import build_request, glossary_option
from harness.progress import log
lazy from harness.plugins.setup import GLOSSARY, read_config, unasked_warning
lazy from harness.server.running import Server


@dataclass(frozen=True)
class ServerRequest:
    model: tuple[Path, ...] = option((), help="A saved system. Repeatable.", metavar="FILE")
    host: str = option("127.0.0.1", help="The address. Any but loopback needs a key.", metavar="ADDRESS")
    port: int = option(8500, help="The port; 0 takes a free one.", low=0, high=65535, metavar="N")
    glossary: Path | None = glossary_option()
    plugin: tuple[Path, ...] = option((), help="Load a plugin from one file. Repeatable.", metavar="FILE.py")
    timeout: float = option(
        defaults.TIMEOUT, help="How long a system may stay silent.", low=0.1, high=1e6, metavar="SECONDS"
    )


def serve(model: str | Path | Sequence[str | Path] = (), *, key: str | None = None, **flags: Any) -> Server:
    """Start a server, and return it once its models are ready."""
    request = build_request(ServerRequest, "serve", {"model": model, **flags})
    if not request.model:
        raise HarnessError("name a saved system with --model FILE; 'harness translate --save FILE' makes one")
    if not (glossary := request.glossary) and (glossary := read_config(None).glossary):
        log.warning(unasked_warning([GLOSSARY]))
    return Server(request.model, request.host, request.port, key, glossary, request.plugin, request.timeout)
