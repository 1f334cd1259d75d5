"""Keeping within a limit of so many texts a minute, which the server enforces but does not state."""

import threading
from collections import deque

WINDOW = 60.0
"""Seconds over which services count requests, texts or tokens."""
FULL_PAUSE = WINDOW + 1
"""Long enough for the server to have forgotten every request before it."""
FORGIVEN_AFTER = 600.0
"""LibreTranslate counts each 429 towards a ban, and takes one off the count this often."""


class MovingWindow:
    """Takes the texts that passed in the minute before a 429 for the limit. Times are in seconds."""

    def __init__(self) -> None:
        self._passed: deque[tuple[float, int]] = deque()
        self._lock = threading.Lock()
        self._limit = 0
        self._forgiven_at = float("-inf")

    def is_limited(self, now: float) -> bool:
        """Another client may have used up part of the limit, so it is learnt again once that is safe."""
        return self._limit > 0 and now < self._forgiven_at

    def opens_at(self, now: float, texts: int) -> float:
        """The first moment at which this many more texts fit."""
        with self._lock:
            for moment, count in reversed(self._passed if self.is_limited(now) else ()):
                texts += count
                if texts > self._limit:
                    return moment + FULL_PAUSE
        return now

    def passed(self, now: float, texts: int) -> None:
        with self._lock:
            self._passed.append((now, texts))
            while self._passed[0][0] < now - FULL_PAUSE:
                self._passed.popleft()

    def refused(self, now: float) -> None:
        with self._lock:
            passed = sum(count for moment, count in self._passed if moment >= now - WINDOW)
            self._limit = passed or self._limit
            self._forgiven_at = max(self._forgiven_at, now) + FORGIVEN_AFTER
