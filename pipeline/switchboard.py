"""Holds what all spoken calls share, and sees each one through from the greeting to the hang-up."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pipecat.transports.base_transport import BaseTransport

from models.hearing import Hearing
from models.loading import load_agent
from models.recordings import Recordings
from models.voice import Voice
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.settings import Settings
from pipeline.assembly import spoken_call
from pipeline.worker import run, worker_for
from processors.session import Session, off_loop

LONGEST_CALL, LONGEST_IDLE = 30 * 60, 5 * 60
"""Seconds. A forgotten page must not keep a line for ever."""


class Switchboard:
    def __init__(self, agent: Agent, hearing: Hearing, recordings: Recordings, capacity: int) -> None:
        self.agent, self.capacity = agent, capacity
        self._hearing, self._recordings = hearing, recordings
        self._lines: set[asyncio.Task[None]] = set()
        self._closing = asyncio.Event()
        self._rendering = threading.Thread(target=recordings.render_ahead, args=[agent.known_sentences])

    @classmethod
    def load(cls, settings: Settings, capacity: int) -> "Switchboard":
        with ThreadPoolExecutor(2) as pool:
            hearing, voice = pool.submit(Hearing, settings), pool.submit(Voice, settings.models.voice)
            agent = load_agent(settings)
        hearing.result().recogniser.warm()
        return cls(agent, hearing.result(), Recordings(voice.result()), capacity)

    @property
    def full(self) -> bool:
        return len(self._lines) >= self.capacity or self._closing.is_set()

    def open(self) -> None:
        self._rendering.start()

    async def close(self) -> None:
        """Hangs up on everyone. A write that has begun is finished first."""
        self._closing.set()
        self._recordings.stop()
        await asyncio.gather(*self._lines, return_exceptions=True)
        if self._rendering.is_alive():
            await off_loop(self._rendering.join)

    def take_line(self, call: Callable[[], Coroutine[Any, Any, None]]) -> None:
        """Counts `call` against the capacity for as long as it runs."""
        line = asyncio.create_task(call())
        self._lines.add(line)
        line.add_done_callback(self._lines.discard)

    async def until(self, event: asyncio.Event, seconds: float) -> bool:
        """Waits for the event, but no longer than `seconds`, nor once the switchboard closes."""
        waits = [asyncio.create_task(awaited.wait()) for awaited in (event, self._closing)]
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        return event.is_set()

    async def answer(self, transport: BaseTransport, hung_up: asyncio.Event, channel: str, page: bool = False) -> None:
        """Runs one call to its end. The transport's owner sets `hung_up`."""
        with self._recordings.live_call(), ThreadPoolExecutor(1, "call") as thread:
            names = await off_loop(self.agent.vocabulary)
            session = Session(await off_loop(Call, self.agent, channel, page), thread)
            try:
                pipeline = spoken_call(transport, session, self._hearing, self._recordings, names, page)
                worker = worker_for(pipeline, LONGEST_IDLE)
                # A stage that fails would otherwise leave the caller on a silent line.
                worker.add_event_handler("on_pipeline_error", lambda *_: hung_up.set())
                running = asyncio.create_task(run(worker))
                running.add_done_callback(lambda _: hung_up.set())
                await self.until(hung_up, LONGEST_CALL)
                await worker.cancel()
                await running
            finally:
                await session.run(session.call.close)
