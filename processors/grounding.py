"""Finds what is on record about a turn: passages, catalog items and the values just heard."""

from processors.frames import EvidenceFrame, TurnFrame
from processors.stage import Stage


class Grounding(Stage[TurnFrame]):
    takes = TurnFrame

    async def take(self, frame: TurnFrame) -> None:
        session = frame.exchange.session
        with frame.exchange.timing("grounding"):
            evidence = await session.run(session.call.ground, frame.turn)
        await self.push_frame(EvidenceFrame(frame.exchange, evidence))
