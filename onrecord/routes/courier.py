"""Takes deliveries from the outbox to their carriers, until each is accepted."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from queue import Empty, SimpleQueue
from threading import Event, Thread

from onrecord.errors import OnRecordError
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
        """A thread for each channel, so that a slow one holds up no other. Leaving starts one last round."""
        leaving = Event()
        threads = [Thread(target=self._work, args=(c, leaving), name=c, daemon=True) for c in self._carriers]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            leaving.set()
            for thread in threads:
                thread.join(LEAVING_SECONDS)

    def send_held(self, key: str, seconds: float) -> bool:
        """Whether it was accepted within this time, which also bounds a slow name server or store."""
        answers: SimpleQueue[bool] = SimpleQueue()

        def send() -> None:
            accepted = False
            with _logged():
                accepted = bool((delivery := self._outbox.take_held(key)) and self._attempt(delivery))
            answers.put(accepted)

        Thread(target=send, name="sms", daemon=True).start()
        try:
            return answers.get(timeout=seconds)
        except Empty:
            return False

    def _work(self, channel: Channel, leaving: Event) -> None:
        while not leaving.is_set():
            self._round(channel)
            leaving.wait(LOOK_SECONDS)
        self._round(channel)

    def _round(self, channel: Channel) -> None:
        with _logged():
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


@contextmanager
def _logged() -> Iterator[None]:
    """A store that is down for a while must not end the deliveries."""
    try:
        yield
    except Exception as error:
        log.error("Deliveries are held up: %s", error if isinstance(error, OnRecordError) else type(error).__name__)
