"""Slows the guessing of the password."""

import math
import threading
from datetime import datetime, timedelta

WINDOW = timedelta(minutes=5)
EACH_ADDRESS, ALL_ADDRESSES = 5, 30
"""Wrong guesses within the window."""


class Throttle:
    """An attempt counts from its start, so that many sent at once get no more tries than many sent in turn."""

    def __init__(self) -> None:
        self._attempts: list[tuple[datetime, str]] = []
        self._lock = threading.Lock()

    def attempt(self, address: str, now: datetime) -> int:
        """0 if the attempt may go ahead, else the seconds to wait."""
        with self._lock:
            self._attempts = [(at, who) for at, who in self._attempts if now - at < WINDOW]
            own = [attempt for attempt in self._attempts if attempt[1] == address]
            for attempts, limit in ((own, EACH_ADDRESS), (self._attempts, ALL_ADDRESSES)):
                if len(attempts) >= limit:
                    return math.ceil((attempts[0][0] + WINDOW - now).total_seconds())
            self._attempts.append((now, address))
            return 0

    def forgive(self, address: str) -> None:
        """The latest attempt was right. The earlier ones still count: behind a proxy, everyone has one address."""
        with self._lock:
            for attempt in [attempt for attempt in self._attempts if attempt[1] == address][-1:]:
                self._attempts.remove(attempt)
