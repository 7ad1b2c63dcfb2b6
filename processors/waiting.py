"""Keeps a caller from waiting in silence for a slow tool, or for ever for a stuck one."""

import asyncio
import logging

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from processors.exchange import Exchange
from processors.frames import AsideFrame, TurnFrame

log = logging.getLogger(__name__)

SLOW = 1.5
"""Seconds from the end of a turn to the holding phrase."""


class Waiting(FrameProcessor):
    """Its phrases state nothing, so they need not wait for the ledger, which may be the very thing that is slow."""

    def __init__(self) -> None:
        super().__init__()
        self._watch: asyncio.Task[None] | None = None
        self._turns: asyncio.Queue[Exchange] = asyncio.Queue()

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, TurnFrame):
            self._turns.put_nowait(frame.exchange)
            self._watch = self._watch or self.create_task(self._watch_turns())
        await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        if self._watch:
            await self.cancel_task(self._watch)
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def _watch_turns(self) -> None:
        while True:
            exchange = await self._turns.get()
            if not await asyncio.shield(exchange.confirmed) or await _answered(exchange, SLOW):
                continue
            phrase = exchange.session.call.agent.wording.phrase
            await self.push_frame(AsideFrame(exchange, phrase("holding")))
            if not await _answered(exchange, exchange.session.longest_step):
                log.error("Call %s is ended: a model or a tool has stopped answering", exchange.session.call.id)
                apology = phrase("unknown" if exchange.writes else "ledger_down")
                await self.push_frame(AsideFrame(exchange, apology, ends_call=True))
                return


async def _answered(exchange: Exchange, within: float) -> bool:
    await asyncio.wait([exchange.answered], timeout=within)
    return exchange.answered.done()
