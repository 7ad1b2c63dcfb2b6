"""A Pipecat transport over a page's WebRTC connection."""

import asyncio

from pipecat.frames.frames import (
    ClientConnectedFrame,
    Frame,
    InputAudioRawFrame,
    InputTransportMessageFrame,
    InterruptionFrame,
    OutputAudioRawFrame,
    OutputTransportMessageFrame,
    OutputTransportMessageUrgentFrame,
    StartFrame,
)
from pipecat.processors.frame_processor import FrameDirection
from pipecat.transports.base_input import BaseInputTransport
from pipecat.transports.base_output import BaseOutputTransport
from pipecat.transports.base_transport import BaseTransport, TransportParams
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection

from models.audio import RATE, WINDOW
from models.voice import VOICE_RATE
from pipeline.opus import Receiver, Speaker, attach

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
    """Is given each sentence whole. Pipecat hands it over again chunk by chunk, which takes several turns of the event
    loop for each. On a busy loop that falls behind, and then only the receipts are late and not the sound."""

    def __init__(self) -> None:
        super().__init__(VOICE_RATE)
        self._unsent = bytearray()
        self._ahead = 0
        """Bytes sent, less bytes played."""
        self._progress = asyncio.Event()

    def expect(self, pcm: bytes) -> None:
        self._unsent += pcm

    def interrupt(self) -> None:
        """Drops all that no `play` is waiting for."""
        self._ahead = min(0, self._ahead)
        del self._unsent[-self._ahead :]

    async def play(self, pcm: bytes) -> None:
        """Returns once the last of it is sent."""
        self._ahead -= len(pcm)
        if (unexpected := -self._ahead - len(self._unsent)) > 0:
            self._unsent += pcm[-unexpected:]
        while self._ahead < 0:
            self._progress.clear()
            await self._progress.wait()

    def next_samples(self) -> bytes:
        pcm = bytes(self._unsent[: 2 * self.size])
        del self._unsent[: len(pcm)]
        self._ahead += len(pcm)
        if self._ahead >= 0:
            self._progress.set()
        return pcm


class WebOutput(BaseOutputTransport):
    def __init__(self, connection: SmallWebRTCConnection) -> None:
        super().__init__(PARAMS)
        self._connection, self.replies = connection, Replies()

    async def start(self, frame: StartFrame) -> None:
        await super().start(frame)
        await self.set_transport_ready(frame)

    async def process_frame(self, frame: Frame, direction: FrameDirection) -> None:
        if isinstance(frame, OutputAudioRawFrame) and frame.sample_rate == self.replies.rate:
            self.replies.expect(frame.audio)
        await super().process_frame(frame, direction)
        if isinstance(frame, InterruptionFrame):
            self.replies.interrupt()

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
