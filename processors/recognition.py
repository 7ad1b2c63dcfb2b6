"""Recognises the caller's speech at each pause."""

import asyncio
import logging
import time
from functools import partial

from pipecat.frames.frames import Frame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from models.hearing import Hearing
from models.recogniser import Heard
from processors.frames import SpeechFrame
from processors.session import STUCK, off_loop

log = logging.getLogger(__name__)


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
        elif not frame.outdated.is_set():
            start = time.perf_counter()
            frame.heard = await self._hear(frame)
            frame.seconds = time.perf_counter() - start
            await self.push_frame(frame, FrameDirection.UPSTREAM)

    async def _hear(self, frame: SpeechFrame) -> Heard:
        """Outdated work is not waited for, or the rest of the sentence would queue behind the other calls twice. With a
        broken recogniser every turn is a mumble, which leads the caller to a route by the keypad."""
        hear = partial(self._hearing.hear, frame.speech, frame.asking, self._names, lambda: not frame.outdated.is_set())
        hearing, outdated = asyncio.create_task(off_loop(hear)), asyncio.create_task(frame.outdated.wait())
        try:
            async with asyncio.timeout(STUCK + frame.speech.voiced):
                await asyncio.wait([hearing, outdated], return_when=asyncio.FIRST_COMPLETED)
            if hearing.done():
                return hearing.result()
        except Exception as error:
            log.error("The recogniser failed: %s", type(error).__name__)
        finally:
            frame.outdated.set()
            hearing.cancel()
        return Heard("mumble", whole=False)
