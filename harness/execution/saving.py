"""What a saved system must hold to be trained again, and telling when it has to be."""

import hashlib
import os
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cache
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from harness.digests import KnownFile, digest
from harness.errors import HarnessError
from harness.plugins.discovery import discover, is_ours
from harness.plugins.interfaces import System
from harness.plugins.loading import Offer, Spec
from harness.plugins.setup import KIND, Config, Setup
from harness.progress import NOTICE, log
from harness.records import Training
from harness.store.files import reading
from harness.store.models import Model, SavedSystem, read_model
from harness.store.models_format_1 import migrate
from harness.text import counted, shell_word

_SOURCES = (".py", ".json", ".toml")
_LEXEME_LIBRARIES = ("simplemma", "PyStemmer")
"""Our systems' tables hold their answers."""
_version = cache(version)


def describe(setup: Setup, specs: Mapping[str, Spec]) -> tuple[dict[str, SavedSystem], dict[str, bytes]]:
    """The systems as a saved file lists them, and the files that it holds, by digest."""
    systems = {}
    contents: dict[str, bytes] = {}
    for name, spec in specs.items():
        files = {path: file.digest for path, file in spec.files.items()}
        offer = setup.offer("system", name)
        systems[name] = SavedSystem(spec.kind, spec.origin.version, spec.options, _code(offer), files)
        # Ours are word lists. Another's file could be a key, or gigabytes of weights.
        if is_ours(spec.origin) and not getattr(offer.plugin, "is_external", False):
            contents |= {file.digest: Path(file.path).read_bytes() for file in spec.files.values()}
    return systems, contents


@contextmanager
def opened(path: Path, plugins: Sequence[Path]) -> Iterator[tuple[Model, Setup, dict[str, Spec], Training]]:
    """The saved system with only the tables that still serve, and the pairs from which to train the rest."""
    model = read_model(path)
    with reading(path):
        model = migrate(model) if model.header.format == 1 else model
    header = model.header
    settings = {name: {**saved.options, KIND: saved.kind} for name, saved in header.systems.items()}
    setup = Setup(discover(plugins), Config(), settings)
    specs, current = {}, {}
    for name, saved in header.systems.items():
        offer = setup.offer("system", name)
        # A file from someone else must not be able to start a program or send text away.
        if getattr(offer.plugin, "is_external", False):
            raise HarnessError(f"{path} names the outside engine '{name}', which a saved system cannot hold")
        specs[name] = replace(setup.spec("system", name), options=saved.options)
        current[name] = replace(saved, version=offer.origin.version, code=_code(offer))
    model = replace(model, header=replace(header, systems=current))
    stale = [name for name, saved in header.systems.items() if _is_stale(saved, current[name], specs[name])]
    if not stale:
        yield model, setup, specs, Training(header.languages)
        return

    training = model.training()
    if training is None:
        raise HarnessError(
            f"{path} was saved by another version of {stale[0]}, and does not hold its training pairs; "
            "train and save it again"
        )
    # One system may be tuned to another, so all are trained again, but for those that format 1 left as they were.
    kept = [name for name, saved in header.systems.items() if saved.code is None and name not in stale]
    with TemporaryDirectory() as folder:
        for name in specs.keys() - kept:
            specs[name] = replace(specs[name], files=_option_files(path, model, name, Path(folder)))
        word = shell_word(str(path))
        log.log(
            NOTICE,
            f"{path} was saved by another version, so it is trained again from its "
            f"{counted(len(training.train), 'pair')}. To keep the result: "
            f"harness translate --model {word} --save {word}",
        )
        yield replace(model, tables={name: model.tables[name] for name in kept}), setup, specs, training


def _is_stale(saved: SavedSystem, current: SavedSystem, spec: Spec) -> bool:
    if saved.code is None:
        # Of format 1: the migration has marked those of ours that are.
        return saved.version != current.version and not is_ours(spec.origin)
    return (saved.version, saved.code) != (current.version, current.code)


def _option_files(path: Path, model: Model, name: str, folder: Path) -> dict[str, KnownFile]:
    """Where each file that its options name can be read as it was."""
    files = {}
    for named, file_digest in model.header.systems[name].files.items():
        if file_digest in model.files:
            copy = folder / f"{digest(file_digest)}{Path(named).suffix}"
            copy.write_bytes(model.files[file_digest])
            files[named] = KnownFile.at(copy)
        elif (file := KnownFile(named, file_digest)).is_here():
            files[named] = file
        else:
            raise HarnessError(
                f"{path} was saved by another version, and to be trained again {name} needs {named} as it "
                "was; restore that file, or train and save the system again"
            )
    return files


def _code(offer: Offer) -> str:
    """A fingerprint of the code that makes a system's tables. A version number misses every unreleased change."""
    ancestors = [kind for kind in offer.plugin.__mro__ if issubclass(kind, System) and kind is not System]
    packages = {kind.__module__.partition(".")[0] for kind in ancestors}
    parts = [*map(_package_digest, sorted(packages))]
    # Ours lean on the host's tokens and matching, and are released with it.
    if is_ours(offer.origin):
        parts += [_package_digest("harness"), *map(_version, _LEXEME_LIBRARIES)]
    return digest(parts)


@cache
def _package_digest(name: str) -> str:
    module, state = sys.modules[name], hashlib.sha256()
    # Twice as quick as `Path.rglob`, and every `translate` pays for it.
    files = [
        f"{folder}/{file}"
        for root in getattr(module, "__path__", ())
        for folder, _, names in os.walk(root)
        for file in names
        if file.endswith(_SOURCES)
    ]
    for file in sorted(files) or filter(None, [getattr(module, "__file__", None)]):
        with open(file, "rb", buffering=0) as stream:  # noqa: PTH123
            state.update(stream.read())
    return state.hexdigest()
