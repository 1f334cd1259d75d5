"""Starting and stopping a server."""

import os
import socket
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Self

import uvicorn

from harness.corpus.resolve import read_glossary
from harness.errors import HarnessError
from harness.execution.translator import Translator
from harness.execution.worker import POLL_SECONDS
from harness.formats.language_tags import OtherLanguagesError
from harness.progress import NOTICE, log
from harness.records import Languages
from harness.server.models import Models, ServedModel
from harness.server.protocols import MAX_REQUEST_BYTES, application, is_loopback

KEY_VARIABLE = "HARNESS_SERVER_KEY"
_SHORTEST_KEY = 16
_STOPPING_SECONDS = 3


class Server:
    """Answers at `url`, from a thread of its own, until it is closed."""

    def __init__(
        self,
        paths: Sequence[Path],
        host: str,
        port: int,
        key: str | None,
        glossary: Path | None,
        plugins: Sequence[Path],
        timeout: float,
    ) -> None:
        key = key or os.environ.get(KEY_VARIABLE)
        if key and (len(key) < _SHORTEST_KEY or not key.isascii()):
            raise HarnessError(f"the key in {KEY_VARIABLE} must be at least {_SHORTEST_KEY} ASCII characters")
        if not key and not is_loopback(host):
            raise HarnessError(
                f"--host {host} would let other machines read the memory; set {KEY_VARIABLE} to a key of at "
                f"least {_SHORTEST_KEY} characters, or leave out --host"
            )
        with ExitStack() as resources:
            # First, so that a port in use is reported before the models take time to load.
            listener = resources.enter_context(_listen(host, port))
            self.url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
            models = list(_load(resources, paths, glossary, plugins, timeout))
            config = uvicorn.Config(
                application(Models(models), key),
                http="h11",
                ws="none",
                lifespan="off",
                log_config=None,
                access_log=False,  # APy and OPUS-CAT have the text in the address.
                proxy_headers=False,
                h11_max_incomplete_event_size=MAX_REQUEST_BYTES,
                timeout_graceful_shutdown=_STOPPING_SECONDS,
            )
            self._server = uvicorn.Server(config)
            self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
            self._thread.start()
            self._resources = resources.pop_all()
        held = ", ".join(f"{model.name} ({model.languages})" for model in models)
        log.log(NOTICE, f"Serving {held} at {self.url}")

    def wait(self) -> None:
        """Until Ctrl-C, or until another thread closes it."""
        while self._thread.is_alive():
            self._thread.join(POLL_SECONDS)

    def close(self) -> None:
        with self._resources:
            self._server.should_exit = True
            self.wait()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except (OSError, TypeError, UnicodeError) as error:
        reason = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise HarnessError(
            f"cannot listen on {host}, port {port}: {reason}; choose another --port or --host"
        ) from None
    # asyncio leaves Nagle's algorithm on for a socket made this way, which holds each reply for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load(
    resources: ExitStack,
    paths: Sequence[Path],
    glossary: Path | None,
    plugins: Sequence[Path],
    timeout: float,
) -> Iterator[ServedModel]:
    """The glossary serves each model whose languages it has."""
    names: set[tuple[str, Languages]] = set()
    lacks = []
    for path in paths:
        try:
            translator = Translator.load(path, plugins, glossary=glossary, timeout=timeout)
        except OtherLanguagesError as error:
            lacks.append(error)
            if len(lacks) == len(paths):
                raise
            translator = Translator.load(path, plugins, timeout=timeout)
            log.warning(f"{glossary} has no terms for {translator.languages}, so {path} gets none")
        resources.enter_context(translator)
        if (path.stem, translator.languages) in names:
            raise HarnessError(f"two models for {translator.languages} are named {path.stem}; rename one")
        names.add((path.stem, translator.languages))
        yield resources.enter_context(closing(ServedModel(path.stem, translator)))
    if glossary and len({languages for _, languages in names}) > 1 and not _names_languages(glossary):
        raise HarnessError(
            f"{glossary} does not name its languages, and the models have several pairs; "
            "head its columns with language codes, or use TBX"
        )


def _names_languages(glossary: Path) -> bool:
    try:
        # A file that names none is read as any, even those kept for private use.
        return not read_glossary(glossary, Languages("qaa", "qab"))
    except HarnessError:
        return True
