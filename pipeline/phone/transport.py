"""A Pipecat transport over Asterisk's media socket. It outlives the socket, so a call survives a failed transfer."""

import asyncio
from collections import deque

from pipecat.audio.dtmf.types import KeypadEntry
from pipecat.frames.frames import (
    ClientConnectedFrame,
    EndFrame,
    Frame,
    InputAudioRawFrame,
    InputDTMFFrame,
    InterruptionFrame,
    OutputAudioRawFrame,
    StartFrame,
    SystemFrame,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport, TransportParams

from models.audio import RATE, from_pcm, resample, to_pcm
from pipeline.phone.protocol import Event, MediaSocket

PARAMS = TransportParams(
    audio_in_enabled=True,
    audio_in_sample_rate=RATE,
    audio_out_enabled=True,
    audio_out_sample_rate=RATE,
    # Two of Asterisk's frames. It drops whatever does not fill one.
    audio_out_10ms_chunks=4,
    audio_out_end_silence_secs=0,
)
AHEAD = 12
"""Chunks that wait in Asterisk's queue, so that a busy moment here leaves no gap in a word."""
KEYS = {key.value: key for key in KeypadEntry}


class PhoneInput(BaseInputTransport):
    def __init__(self) -> None:
        super().__init__(PARAMS)
        self._listening = False

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)
        await self.push_frame(ClientConnectedFrame())
        self._listening = True

    async def hear(self, audio: bytes) -> None:
        if self._listening:
            await self.push_audio_frame(InputAudioRawFrame(audio, RATE, 1))

    async def press(self, digit: str) -> None:
        if self._listening and digit in KEYS:
            await self.push_frame(InputDTMFFrame(KEYS[digit]))


class PhoneOutput(BaseOutputTransport):
    """The stages after it take whatever reaches them as played. So each chunk, and all that follows it, is held here
    until Asterisk has sent back the chunk's mark."""

    def __init__(self) -> None:
        super().__init__(PARAMS)
        self.socket: MediaSocket | None = None
        self.ended = False
        """The agent ended the call itself, rather than being cut off."""
        self._sent = self._played = self._flushed = 0
        self._held: deque[tuple[int, Frame]] = deque()
        self._progress = asyncio.Condition()
        self._releasing: asyncio.Task[None] | None = None

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        self._releasing = self.create_task(self._release())
        await self.set_transport_ready(frame)

    async def stop(self, frame: EndFrame) -> None:
        await super().stop(frame)
        self.ended = True

    async def cleanup(self) -> None:
        if self._releasing:
            await self.cancel_task(self._releasing)
        await super().cleanup()  # type: ignore[no-untyped-call]

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        if isinstance(frame, OutputAudioRawFrame):
            # A whole sentence at once. Pipecat's streaming resampler would hold its end back until the next begins.
            frame = type(frame)(to_pcm(resample(from_pcm(frame.audio), frame.sample_rate)), RATE, 1)
        await super().process_frame(frame, direction)
        if isinstance(frame, InterruptionFrame):
            await self._flush()

    async def write_audio_frame(self, frame: OutputAudioRawFrame) -> bool:
        if not self.socket:
            return False
        mark = self._sent = self._sent + 1
        await self.socket.play(frame.audio, mark)
        async with self._progress:
            await self._progress.wait_for(lambda: mark - self._played < AHEAD)
        return mark > self._flushed

    async def push_frame(self, frame: Frame, direction: FrameDirection = FrameDirection.DOWNSTREAM) -> None:
        if direction is FrameDirection.UPSTREAM or isinstance(frame, SystemFrame | StartFrame) or not self._releasing:
            await super().push_frame(frame, direction)
        else:
            self._held.append((self._sent, frame))
            await self._notify()

    async def receipt(self, mark: str) -> None:
        """Marks come back in order. One that was on its way during a flush is out of date."""
        if self._played < self._sent and mark == str(self._played + 1):
            self._played += 1
            await self._notify()

    async def _flush(self) -> None:
        self._held = deque((mark, frame) for mark, frame in self._held if not frame.interruptible)
        self._played = self._flushed = self._sent
        if self.socket:
            await self.socket.command("FLUSH_MEDIA")
        await self._notify()

    async def _release(self) -> None:
        while True:
            async with self._progress:
                await self._progress.wait_for(lambda: self._held and self._held[0][0] <= self._played)
                _, frame = self._held.popleft()
            await super().push_frame(frame)

    async def _notify(self) -> None:
        async with self._progress:
            self._progress.notify_all()


class PhoneTransport(BaseTransport):
    def __init__(self) -> None:
        super().__init__()
        self._input, self._output = PhoneInput(), PhoneOutput()

    def input(self) -> PhoneInput:
        return self._input

    def output(self) -> PhoneOutput:
        return self._output

    async def receive(self, message: Event | bytes) -> None:
        match message:
            case bytes():
                await self._input.hear(message)
            case Event(event="DTMF_END"):
                await self._input.press(message.digit)
            case Event(event="MEDIA_MARK_PROCESSED"):
                await self._output.receipt(message.correlation_id)
