"""Counts the calls in progress against the capacity, and ends them when the server stops."""

import asyncio
import logging
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any

from pipecat.frames.frames import ErrorFrame
from pipecat.pipeline.pipeline import Pipeline
from pipecat.transports.base_transport import BaseTransport
from prometheus_client import Counter

from onrecord.settings import Settings
from onrecord.transfer import Operator
from pipeline import memory
from pipeline.worker import run, worker_for

log = logging.getLogger(__name__)

LONGEST_CALL, LONGEST_IDLE = 30 * 60, 5 * 60
"""Seconds. A forgotten page must not keep a line for ever."""
MOST_UNCOLLECTED = 8
"""Finished calls whose memory waits for a quiet moment. Freeing it holds up the sound of those in progress."""

TURNED_AWAY = Counter("onrecord_calls_turned_away", "Calls that were given no line.", ["channel", "reason"])
FAILED = Counter("onrecord_calls_failed", "Calls that ended because a stage or the connection failed.", ["reason"])


class Lines(ABC):
    def __init__(self, settings: Settings, capacity: int) -> None:
        self.settings, self.capacity = settings, capacity
        self._busy: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()
        self._uncollected = 0
        self.draining = False
        """Calls in progress go on, and no new one is taken."""

    @abstractmethod
    async def answer(
        self,
        transport: BaseTransport,
        hung_up: asyncio.Event,
        channel: str,
        page: bool = False,
        caller: str | None = None,
        operator: Operator | None = None,
    ) -> None:
        """Runs one call to its end. The transport's owner sets `hung_up`."""

    @property
    def busy(self) -> int:
        return len(self._busy)

    @property
    def full(self) -> bool:
        return self.busy >= self.capacity or self.draining

    def turns_away(self, channel: str) -> bool:
        """Asked once for each call that arrives, so that those which get no line are counted."""
        if full := self.full:
            TURNED_AWAY.labels(channel, "draining" if self.draining else "full").inc()
        return full

    def take(self, call: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Keeps a line busy for as long as `call` runs."""
        line = asyncio.create_task(call())
        self._busy.add(line)
        line.add_done_callback(self._free)

    def _free(self, line: asyncio.Task[None]) -> None:
        self._busy.discard(line)
        if not line.cancelled() and (error := line.exception()):
            _report(error)
        self._uncollected += 1
        if not self._busy or self._uncollected >= MOST_UNCOLLECTED:
            self._uncollected = 0
            asyncio.get_running_loop().run_in_executor(None, memory.release)

    async def close(self) -> None:
        """Hangs up on everyone. A write that has begun is finished first."""
        self.draining = True
        self._closing.set()
        await asyncio.gather(*self._busy, return_exceptions=True)

    async def until(self, event: asyncio.Event, seconds: float) -> None:
        """Waits for the event, but no longer than `seconds`, nor once the lines close."""
        waits = [asyncio.create_task(awaited.wait()) for awaited in (event, self._closing)]
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()

    async def carry(
        self, pipeline: Pipeline, hung_up: asyncio.Event, longest_idle: float | None = LONGEST_IDLE
    ) -> None:
        """Runs the pipeline until either side hangs up."""
        worker = worker_for(pipeline, longest_idle)

        def fail(_: object, frame: ErrorFrame) -> None:
            """A stage that fails would otherwise leave the caller on a silent line."""
            if not hung_up.is_set():
                _report(frame.exception)
            hung_up.set()

        worker.add_event_handler("on_pipeline_error", fail)
        running = asyncio.create_task(run(worker))
        running.add_done_callback(lambda _: hung_up.set())
        await self.until(hung_up, LONGEST_CALL)
        await worker.cancel()
        await running


def _report(error: BaseException | None) -> None:
    FAILED.labels("error").inc()
    log.error("A call failed, and was hung up", exc_info=error)
