"""Holds the models that all spoken calls share, and sees each call through from the greeting to the hang-up."""

import asyncio
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from pipecat.transports.base_transport import BaseTransport
from prometheus_client import Counter

from models.decider import Decider
from models.hearing import Hearing
from models.loading import load_agent
from models.priority import give_way, is_crowd, switch_threads_promptly
from models.recordings import Recordings
from models.voice import Voice
from onrecord.agent import Agent
from onrecord.call import Call
from onrecord.language import pack
from onrecord.settings import Settings
from onrecord.transfer import Operator
from onrecord.turn import Turn
from pipeline.assembly import spoken_call
from pipeline.lines import Lines
from processors.session import Session, off_loop

CALLS = Counter("onrecord_calls", "Calls that were answered.", ["channel"])


class Switchboard(Lines):
    def __init__(self, agent: Agent, hearing: Hearing, recordings: Recordings, capacity: int) -> None:
        super().__init__(agent.settings, capacity)
        self.agent, self._hearing, self._recordings = agent, hearing, recordings
        self._talking = 0
        if isinstance(agent.decider, Decider):
            hearing.ending = agent.decider.ending(agent.settings.language).chance
        self._rendering = threading.Thread(target=recordings.render_ahead, args=[agent.known_sentences], daemon=True)

    @classmethod
    def open(cls, settings: Settings, capacity: int) -> Switchboard:
        """Loads the models, and starts rendering speech ahead."""
        switch_threads_promptly()
        with ThreadPoolExecutor(2, initializer=give_way) as pool:
            hearing = pool.submit(Hearing, settings, is_crowd(capacity, settings.models.device))
            loading = pool.submit(load_agent, settings)
            voice, agent = Voice(settings.models.voice), loading.result()
            # Patterns and the voice's lexicon are loaded as they are first needed, which no caller should wait for.
            voice.say(agent.wording.phrase("holding"))
            Call(agent).ground(Turn(pack(settings.language, "speech")["recognition"]["plain_sentence"]))
        hearing.result().recogniser.warm()
        switchboard = cls(agent, hearing.result(), Recordings(voice), capacity)
        switchboard._rendering.start()
        return switchboard

    async def answer(
        self,
        transport: BaseTransport,
        hung_up: asyncio.Event,
        channel: str,
        page: bool = False,
        caller: str | None = None,
        operator: Operator | None = None,
    ) -> None:
        CALLS.labels(channel).inc()
        with self._recordings.live_call(), self._sharing_cores():
            names = await off_loop(self.agent.vocabulary)
            async with Session.of(await off_loop(Call, self.agent, channel, page, caller, operator)) as session:
                await self.carry(spoken_call(transport, session, self._hearing, self._recordings, names, page), hung_up)

    @contextmanager
    def _sharing_cores(self) -> Iterator[None]:
        def count(change: int) -> None:
            self._talking += change
            crowded = is_crowd(self._talking, self.settings.models.device)
            self._hearing.crowded = crowded
            if isinstance(self.agent.decider, Decider):
                self.agent.decider.share_cores(crowded)

        count(+1)
        try:
            yield
        finally:
            count(-1)

    def stop_rendering(self) -> None:
        """Python must not exit while a thread is inside the synthesiser."""
        self._recordings.stop()
        if self._rendering.is_alive():
            self._rendering.join()

    async def close(self) -> None:
        await asyncio.gather(super().close(), off_loop(self.stop_rendering))
