"""Takes deliveries from the outbox to their carriers, until each is accepted."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from datetime import timedelta
from functools import partial
from threading import Event, Thread

from onrecord.periodic import every
from onrecord.routes.carrier import Carrier, Undelivered
from onrecord.routes.outbox import Channel, Delivery, Outbox

log = logging.getLogger(__name__)

LOOK_SECONDS = 1.0
LEAVING_SECONDS = 5.0
WAITS = tuple(timedelta(seconds=seconds) for seconds in (5, 30, 120, 300, 900))
"""After each failed attempt in turn. The last is repeated."""


class Courier:
    def __init__(self, outbox: Outbox, carriers: Mapping[Channel, Carrier]) -> None:
        self._outbox, self._carriers = outbox, carriers

    @contextmanager
    def rounds(self) -> Iterator[None]:
        """A thread for each channel, so that a slow one holds up no other. Leaving makes one last, short round."""
        with ExitStack() as threads:
            for channel in self._carriers:
                threads.enter_context(every(LOOK_SECONDS, f"Delivery by {channel}", partial(self._round, channel)))
            yield
        for channel in self._carriers:
            _within(LEAVING_SECONDS, partial(self._round, channel))

    def send_held(self, key: str, seconds: float) -> bool:
        """Whether it was accepted within this time."""
        accepted = Event()

        def send() -> None:
            if (delivery := self._outbox.take_held(key)) and self._attempt(delivery):
                accepted.set()

        _within(seconds, send)
        return accepted.is_set()

    def _round(self, channel: Channel) -> None:
        while delivery := self._outbox.take_due(channel):
            self._attempt(delivery)

    def _attempt(self, delivery: Delivery) -> bool:
        try:
            self._carriers[delivery.channel].send(delivery)
        except Exception as error:
            known = error if isinstance(error, Undelivered) else Undelivered(f"It ended in {type(error).__name__}.")
            log.warning("%s %s was not delivered. %s", delivery.channel, delivery.id, known)
            wait = None if known.final else WAITS[min(delivery.attempts, len(WAITS)) - 1]
            self._outbox.failed(delivery.id, str(known), wait)
            return False
        self._outbox.delivered(delivery.id)
        return True


def _within(seconds: float, work: Callable[[], None]) -> None:
    """Waits no longer than this, also for a name server or a store that hangs. The work itself goes on."""

    def logged() -> None:
        try:
            work()
        except Exception as error:
            log.warning("A delivery is held up: %s", type(error).__name__)

    thread = Thread(target=logged, name="delivery", daemon=True)
    thread.start()
    thread.join(seconds)
