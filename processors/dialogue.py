"""Plans the reply, waits until the turn is known to have ended, and only then commits it."""

import asyncio

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection

from onrecord.turn import Reply
from processors.exchange import Exchange
from processors.frames import ActionFrame, GreetFrame, PreviewFrame, ReplyFrame
from processors.stage import Stage


class Dialogue(Stage[ActionFrame]):
    takes = ActionFrame

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, GreetFrame):
            session = frame.exchange.session
            await self._reply(frame.exchange, await session.run(session.call.greet))

    async def take(self, frame: ActionFrame) -> None:
        exchange, session = frame.exchange, frame.exchange.session
        with exchange.timing("planning"):
            plan = await session.run(session.call.plan, frame.evidence, frame.action, lambda: exchange.withdrawn)
        exchange.writes = plan.write is not None
        if not exchange.writes:
            await self.push_frame(PreviewFrame(exchange, plan.reply))
        if await asyncio.shield(exchange.confirmed):
            with exchange.timing("commit"):
                reply = await session.run(session.call.commit, plan, dict(exchange.timings))
            await self._reply(exchange, reply)

    async def _reply(self, exchange: Exchange, reply: Reply) -> None:
        exchange.answered.set_result(reply)
        await self.push_frame(ReplyFrame(exchange, reply))
