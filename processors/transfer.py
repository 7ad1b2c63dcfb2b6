"""Puts the caller through to a person, once they have heard that the agent will try."""

import asyncio
import logging

from pipecat.frames.frames import Frame, InputAudioRawFrame, InputDTMFFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from onrecord.transfer import Operator, Result, Transfer
from processors.frames import PutThroughFrame, TransferredFrame

log = logging.getLogger(__name__)


class Transferring(FrameProcessor):
    """While the other phone rings, the agent hears nothing. The result comes back to the dialogue as a turn."""

    def __init__(self, operator: Operator) -> None:
        super().__init__()
        self._operator = operator
        self._ringing: asyncio.Task[None] | None = None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, PutThroughFrame):
            self._ringing = self._ringing or self.create_task(self._ring(frame.transfer))
        elif not (self._ringing and isinstance(frame, InputAudioRawFrame | InputDTMFFrame)):
            await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        if self._ringing:
            await self.cancel_task(self._ringing)
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def _ring(self, transfer: Transfer) -> None:
        result: Result = "failed"
        try:
            result = await self._operator.put_through(transfer)
        except Exception as error:
            log.error("The transfer by the route %s failed: %s", transfer.route, type(error).__name__)
        await self.push_frame(TransferredFrame(result))
        self._ringing = None
