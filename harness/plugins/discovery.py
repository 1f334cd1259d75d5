"""Finding the installed plugins, so that one that is broken takes no other with it."""

import pickle
import subprocess
import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.metadata import entry_points
from pathlib import Path

from harness.defaults import DISTRIBUTION
from harness.digests import KnownFile
from harness.errors import HarnessError, explain, unknown_name
from harness.plugins.interfaces import PROJECT
from harness.plugins.loading import Category, Offer, Origin, load_offers

IMPORT_SECONDS = 30


class BrokenPluginError(HarnessError):
    """The name belongs to a plugin that cannot be used. In a run this costs one row, not the run."""


def is_refusal(error: Exception) -> bool:
    """Whether the fault lies in what the user asked for, and not in a plugin."""
    return isinstance(error, HarnessError) and not isinstance(error, BrokenPluginError)


@dataclass(frozen=True)
class Catalog:
    offers: Sequence[Offer]
    broken: dict[Origin, str]
    """Why each of the others did not load."""

    def names(self, category: Category) -> list[str]:
        return list(dict.fromkeys(offer.plugin.name for offer in self.offers if offer.category == category))

    def find(self, category: Category, name: str) -> Offer:
        claims = [offer for offer in self.offers if (offer.category, offer.plugin.name) == (category, name)]
        if len(claims) > 1:
            raise BrokenPluginError(_clash(claims))
        if claims:
            return claims[0]
        for origin in self.broken:
            if origin.name == name:
                raise BrokenPluginError(self.failure(origin))
        unknown = unknown_name(category, name, self.names(category))
        raise HarnessError(" Also, ".join([str(unknown), *map(self.failure, self.broken)]))

    def problems(self) -> list[str]:
        """A message for each plugin that did not load, and for each name claimed twice."""
        claims = defaultdict(list)
        for offer in self.offers:
            claims[offer.category, offer.plugin.name].append(offer)
        return [
            *map(self.failure, self.broken),
            *(_clash(rivals) for rivals in claims.values() if rivals[1:]),
        ]

    def failure(self, origin: Origin) -> str:
        return f"the plugin '{origin.name}' of {origin.owner} did not load: {self.broken[origin]}"


def is_ours(origin: Origin) -> bool:
    return origin.owner == DISTRIBUTION


def installed_origins() -> list[Origin]:
    installed = [
        Origin(point.name, point.dist.name, point.dist.version, point.value)
        for point in entry_points(group=PROJECT)
        if point.dist
    ]
    # Entry points come in the order of a folder listing, which differs between machines.
    return sorted(installed, key=lambda origin: (not is_ours(origin), origin.owner))


def discover(files: Sequence[Path] = (), timeout: float = IMPORT_SECONDS) -> Catalog:
    """The plugins in the entry-point group, and those in `files`."""
    offers, broken = [], {}
    for origin in dict.fromkeys([*installed_origins(), *map(_file_origin, files)]):
        # What was released and tested together with the host is spared the cost of a trial.
        failure = None if is_ours(origin) else _try_elsewhere(origin, min(timeout, IMPORT_SECONDS))
        try:
            offers += [] if failure else load_offers(origin)
        except (Exception, SystemExit) as error:
            failure = explain(error)
        if failure:
            broken[origin] = failure
    offers.sort(key=lambda offer: getattr(offer.plugin, "is_external", False))
    return Catalog(offers, broken)


def _file_origin(path: Path) -> Origin:
    if not path.is_file():
        raise HarnessError(f"--plugin {path}: no such file; name a Python file")
    file = KnownFile.at(path.resolve())
    return Origin(path.stem, file.path, "", file)


_TRIAL = """
import os, pickle, sys
sys.path[:] = pickle.load(sys.stdin.buffer)
from harness.plugins.loading import load_offers
try:
    load_offers(pickle.load(sys.stdin.buffer))
except BaseException:
    pass
os._exit(42)
"""
_SURVIVED = 42


def _try_elsewhere(origin: Origin, timeout: float) -> str | None:
    """Import in another process first: no handler here could catch a hang or a crash. Exceptions can wait."""
    try:
        trial = subprocess.run(
            [sys.executable, "-P", "-c", _TRIAL],
            input=pickle.dumps(sys.path) + pickle.dumps(origin),
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=timeout,
        )
    except subprocess.TimeoutExpired:
        return f"importing it took over {timeout:g} s; move slow work into train"
    return (
        None if trial.returncode == _SURVIVED else f"importing it ended Python with status {trial.returncode}"
    )


def _clash(claims: Sequence[Offer]) -> str:
    owners = " and ".join(offer.origin.owner for offer in claims)
    return f"the {claims[0].category} '{claims[0].plugin.name}' is claimed by {owners}; remove or rename one"
