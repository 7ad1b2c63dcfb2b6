"""Turns a decision that rests on weak evidence into a check-back or a refusal."""

from processors.frames import ActionFrame, DecisionFrame
from processors.stage import Stage


class Floor(Stage[DecisionFrame]):
    takes = DecisionFrame

    async def take(self, frame: DecisionFrame) -> None:
        session = frame.exchange.session
        with frame.exchange.timing("floor"):
            action = await session.run(session.call.floor, frame.evidence, frame.decision)
        await self.push_frame(ActionFrame(frame.exchange, frame.evidence, action))
