"""Recognises the caller's speech at each pause."""

import time

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from models.hearing import Hearing
from processors.frames import SpeechFrame
from processors.session import off_loop


class Recognition(FrameProcessor):
    """Always answers, for noise too. Pipecat's own service is silent about an empty result, and a turn could not tell
    that some of it was lost."""

    def __init__(self, hearing: Hearing, names: list[str]) -> None:
        super().__init__()
        self._hearing, self._names = hearing, names

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if not isinstance(frame, SpeechFrame):
            await self.push_frame(frame, direction)
        elif frame.wanted:
            start = time.perf_counter()
            frame.heard = await off_loop(
                self._hearing.hear, frame.speech, frame.asking, self._names, lambda: frame.wanted
            )
            frame.seconds = time.perf_counter() - start
            await self.push_frame(frame, FrameDirection.UPSTREAM)
