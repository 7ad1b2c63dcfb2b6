"""Lets the model choose an action, under a grammar made of this turn's evidence."""

from processors.frames import DecisionFrame, EvidenceFrame
from processors.stage import Stage


class Decision(Stage[EvidenceFrame]):
    takes = EvidenceFrame

    async def take(self, frame: EvidenceFrame) -> None:
        session = frame.exchange.session
        with frame.exchange.timing("decision"):
            decision = await session.run(session.call.decide, frame.evidence)
        await self.push_frame(DecisionFrame(frame.exchange, frame.evidence, decision))
