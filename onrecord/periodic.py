"""Work that is repeated in the background while the agent serves."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from onrecord.errors import loggable

log = logging.getLogger(__name__)

STOP_SECONDS = 5


@contextmanager
def every(seconds: float, name: str, work: Callable[[], object]) -> Iterator[None]:
    """The first round starts at once. One that fails is logged, and the next is tried."""
    stopped = Event()

    def repeat() -> None:
        while True:
            try:
                work()
            except Exception as error:
                log.warning("%s failed: %s", name, loggable(error))
            if stopped.wait(seconds):
                return

    thread = Thread(target=repeat, name=name, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(STOP_SECONDS)
