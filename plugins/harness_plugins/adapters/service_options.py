"""The options that all services reached over HTTP share."""

import re
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from harness.api import HarnessError, option


@dataclass(frozen=True)
class ServiceOptions:
    url: str | None = option(None, help="The server's address, if not the usual one.", guarded=True)
    key_variable: str | None = option(
        None,
        help="The environment variable with the key, if not the usual one.",
        resumable=True,
        guarded=True,
    )
    proxy: str | None = option(
        None, help="An HTTP proxy to go through. Proxy variables are ignored.", resumable=True, guarded=True
    )
    concurrency: int = option(4, help="Most requests under way at once.", low=1, high=64, resumable=True)
    retries: int = option(
        5, help="Further tries after a rate limit, server error or timeout.", low=0, high=20, resumable=True
    )
    timeout: float = option(
        120.0, help="Seconds to wait for one reply.", low=0.01, high=86400, resumable=True
    )
    parameters: dict[str, object] = option({}, help="More fields for each request; null leaves one out.")

    def __post_init__(self) -> None:
        """Options are stored with the run, so one that may hold a key is refused, and is not quoted."""
        for name, address in (("url", self.url), ("proxy", self.proxy)):
            if address is not None and not _is_plain_address(address):
                raise HarnessError(
                    f"the {name} option must look like https://host/path or http://host:port, "
                    "with no user, password or query; keys come from the environment"
                )
        if self.key_variable is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", self.key_variable):
            raise HarnessError(
                "key_variable takes the name of an environment variable in capitals, not a key"
            )
        if {"api_key", "auth_key"} & self.parameters.keys():
            raise HarnessError("parameters must not hold a key; put it in the environment")


def host_of(url: str) -> str:
    return urlsplit(url).netloc


def is_loopback(url: str) -> bool:
    name = urlsplit(url).hostname or ""
    try:
        return ip_address(name).is_loopback
    except ValueError:
        return name == "localhost"


def _is_plain_address(address: str) -> bool:
    try:
        parts = urlsplit(address)
        is_complete = parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        return False
    return is_complete and "@" not in parts.netloc and not re.search(r"[?#\s\x00-\x1f]", address)
