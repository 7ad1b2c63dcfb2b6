"""A Pipecat transport over a page's WebRTC connection."""

import asyncio
from collections import deque
from contextlib import suppress

from pipecat.frames.frames import (
    ClientConnectedFrame,
    InputAudioRawFrame,
    InputTransportMessageFrame,
    OutputAudioRawFrame,
    OutputTransportMessageFrame,
    OutputTransportMessageUrgentFrame,
    StartFrame,
)
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection

from models.audio import RATE, WINDOW
from models.voice import VOICE_RATE
from pipeline.opus import FRAME, Receiver, Speaker, attach

PARAMS = TransportParams(
    audio_in_enabled=True,
    audio_in_sample_rate=RATE,
    audio_out_enabled=True,
    audio_out_sample_rate=VOICE_RATE,
    audio_out_10ms_chunks=4,
    audio_out_end_silence_secs=1,
)


class WebInput(BaseInputTransport):
    def __init__(self, connection: SmallWebRTCConnection, microphone: bool) -> None:
        super().__init__(PARAMS)
        self._connection, self._microphone = connection, microphone
        self._listening, self._unread = False, b""
        connection.add_event_handler("app-message", self._read)

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)
        await self.push_frame(ClientConnectedFrame())
        self._listening = self._microphone
        await self._connection.connect()  # type: ignore[no-untyped-call]

    def hear(self, pcm: bytes, _: float) -> None:
        """Passes on whole windows. Less would cross the pipeline only to wait for the rest."""
        self._unread += pcm * self._listening
        if whole := len(self._unread) - len(self._unread) % (2 * WINDOW):
            self._audio_in_queue.put_nowait(InputAudioRawFrame(self._unread[:whole], RATE, 1))
            self._unread = self._unread[whole:]

    async def _read(self, _: object, message: object) -> None:
        await self.push_frame(InputTransportMessageFrame(message))


class Replies(Speaker):
    def __init__(self) -> None:
        super().__init__(VOICE_RATE)
        self._frames: deque[bytes] = deque()
        self._given, self._taken = asyncio.Event(), asyncio.Event()

    async def play(self, pcm: bytes) -> None:
        """Returns once the last of it is sent."""
        self._frames.extend(pcm[start : start + 2 * self.size] for start in range(0, len(pcm), 2 * self.size))
        self._taken.clear()
        self._given.set()
        try:
            await self._taken.wait()
        finally:
            self._frames.clear()

    async def next_samples(self) -> bytes:
        if not self._frames and self._given.is_set():
            # After a stall, packets fall due faster than the pipeline hands them over. Silence would split a word.
            self._given.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._given.wait(), FRAME)
        if len(self._frames) == 1:
            self._taken.set()
        return self._frames.popleft() if self._frames else b""


class WebOutput(BaseOutputTransport):
    def __init__(self, connection: SmallWebRTCConnection) -> None:
        super().__init__(PARAMS)
        self._connection, self.replies = connection, Replies()

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def send_message(self, frame: OutputTransportMessageFrame | OutputTransportMessageUrgentFrame) -> None:
        self._connection.send_app_message(frame.message)

    async def write_audio_frame(self, frame: OutputAudioRawFrame) -> bool:
        if connected := self._connection.pc.connectionState == "connected":
            await self.replies.play(frame.audio)
        return connected


class WebTransport(BaseTransport):
    """Made before the page's offer is answered."""

    def __init__(self, connection: SmallWebRTCConnection, microphone: bool) -> None:
        super().__init__()
        self._input, self._output = WebInput(connection, microphone), WebOutput(connection)
        attach(connection.pc, self._output.replies, Receiver(RATE, self._input.hear))

    def input(self) -> WebInput:
        return self._input

    def output(self) -> WebOutput:
        return self._output
