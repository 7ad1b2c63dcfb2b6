"""Limits how often something may be tried. By default, that is the guessing of the password."""

import math
import threading
from datetime import datetime, timedelta


class Throttle:
    """An attempt counts from its start, so that many sent at once get no more tries than many sent in turn."""

    def __init__(self, window: timedelta = timedelta(minutes=5), each_address: int = 5, in_all: int = 30) -> None:
        self._window, self._each_address, self._in_all = window, each_address, in_all
        self._attempts: list[tuple[datetime, str]] = []
        self._lock = threading.Lock()

    def attempt(self, address: str, now: datetime) -> int:
        """0 if the attempt may go ahead, else the seconds to wait."""
        with self._lock:
            self._attempts = [(at, who) for at, who in self._attempts if now - at < self._window]
            own = [attempt for attempt in self._attempts if attempt[1] == address]
            for attempts, limit in ((own, self._each_address), (self._attempts, self._in_all)):
                if len(attempts) >= limit:
                    return math.ceil((attempts[0][0] + self._window - now).total_seconds())
            self._attempts.append((now, address))
            return 0

    def forgive(self, address: str) -> None:
        """The latest attempt was right. The earlier ones still count: a whole office may have one address."""
        with self._lock:
            for attempt in [attempt for attempt in self._attempts if attempt[1] == address][-1:]:
                self._attempts.remove(attempt)
