"""Makes turns of key presses."""

import asyncio
from collections.abc import Callable

from pipecat.frames.frames import Frame, InputDTMFFrame
from pipecat.processors.frame_processor import FrameDirection, FrameProcessor

from onrecord.turn import Asking
from processors.frames import KeysFrame

TAKES_DIGITS = ("phone", "code", "value", "item", "date", "time", "name")
"""A booking number may be given in place of a name."""
BETWEEN_KEYS = 3.0
MOST_KEYS = 32


class Keypad(FrameProcessor):
    """Where a number is awaited, keys gather until `#` or a pause, and `*` starts again. Elsewhere one key is a whole
    turn. Pipecat's aggregator would keep "1 for yes" waiting for two seconds."""

    def __init__(self, asking: Callable[[], Asking | None]) -> None:
        super().__init__()
        self._asking = asking
        self._keys = ""
        self._pause: asyncio.Task[None] | None = None

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        await super().process_frame(frame, direction)
        if isinstance(frame, InputDTMFFrame):
            await self._press(frame.button.value)
        else:
            await self.push_frame(frame, direction)

    async def cleanup(self) -> None:
        await self._stop_waiting()
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def _press(self, key: str) -> None:
        await self._stop_waiting()
        self._keys = "" if key == "*" else self._keys + key * key.isdigit()
        if key == "#" or self._asking() not in TAKES_DIGITS or len(self._keys) >= MOST_KEYS:
            await self._end()
        else:
            await self.push_frame(KeysFrame(self._keys, complete=False))
            self._pause = self.create_task(self._end(after=BETWEEN_KEYS))

    async def _end(self, after: float = 0) -> None:
        await asyncio.sleep(after)
        keys, self._keys = self._keys, ""
        await self.push_frame(KeysFrame(keys, complete=True))

    async def _stop_waiting(self) -> None:
        if self._pause:
            await self.cancel_task(self._pause)
