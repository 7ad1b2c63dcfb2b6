"""The shape that the stages between a turn and its reply share."""

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from processors.frames import ExchangeFrame


class Stage[Taken: ExchangeFrame](FrameProcessor):
    """Turns one kind of frame into the next, unless the caller has gone on speaking. It keeps nothing of a call."""

    takes: type[Taken]

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, self.takes):
            await self.push_frame(frame, direction)
        elif not frame.exchange.withdrawn:
            await self.take(frame)

    async def take(self, frame: Taken) -> None:
        raise NotImplementedError
