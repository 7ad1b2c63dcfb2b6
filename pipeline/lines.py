"""Counts the calls in progress against the capacity, and ends them when the server stops."""

import asyncio
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from typing import Any

from pipecat.pipeline.pipeline import Pipeline
from pipecat.transports.base_transport import BaseTransport

from onrecord.settings import Settings
from onrecord.transfer import Operator
from pipeline import memory
from pipeline.worker import run, worker_for

LONGEST_CALL, LONGEST_IDLE = 30 * 60, 5 * 60
"""Seconds. A forgotten page must not keep a line for ever."""


class Lines(ABC):
    def __init__(self, settings: Settings, capacity: int) -> None:
        self.settings, self.capacity = settings, capacity
        self._busy: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()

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
    def full(self) -> bool:
        return len(self._busy) >= self.capacity or self._closing.is_set()

    def take(self, call: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Keeps a line busy for as long as `call` runs."""
        line = asyncio.create_task(call())
        self._busy.add(line)
        line.add_done_callback(self._free)

    def _free(self, line: asyncio.Task[None]) -> None:
        self._busy.discard(line)
        asyncio.get_running_loop().run_in_executor(None, memory.release)

    async def close(self) -> None:
        """Hangs up on everyone. A write that has begun is finished first."""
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
        # A stage that fails would otherwise leave the caller on a silent line.
        worker.add_event_handler("on_pipeline_error", lambda *_: hung_up.set())
        running = asyncio.create_task(run(worker))
        running.add_done_callback(lambda _: hung_up.set())
        await self.until(hung_up, LONGEST_CALL)
        await worker.cancel()
        await running
