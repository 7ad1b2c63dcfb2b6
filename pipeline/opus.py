"""The sound of a WebRTC call, in mono Opus, coded on the event loop. aiortc would code in stereo and hand every packet
to another thread and back, which costs several times what the coding does."""

import asyncio
import time
from abc import abstractmethod
from collections.abc import Callable
from contextlib import suppress
from fractions import Fraction
from typing import Any

import av
from aiortc import MediaStreamTrack, RTCPeerConnection, RTCRtpSender
from aiortc.jitterbuffer import JitterBuffer, JitterFrame
from aiortc.rtp import RtpPacket

FRAME = 0.02
"""Seconds in a packet."""
OPUS_RATE = 48_000
SILENT_PACKET = bytes([0xF8, 0xFF, 0xFE])
"""What libopus makes of one frame of zeros."""
RINGS_FOR = 3
"""Frames of zeros after which the encoder holds no more sound."""

Listening = Callable[[bytes, float], None]
"""Takes 16-bit samples, and their place in the stream in seconds."""


class Speaker(MediaStreamTrack):
    """Sends a packet every `FRAME`, without drifting."""

    kind = "audio"

    def __init__(self, rate: int) -> None:
        super().__init__()
        self.rate, self.size = rate, round(FRAME * rate)
        self.started = 0.0
        self.sent = 0
        """Samples."""
        self._zeros, self._quiet_frames = bytes(2 * self.size), RINGS_FOR
        self._codec = av.CodecContext.create("libopus", "w")
        self._codec.format, self._codec.layout, self._codec.sample_rate = "s16", "mono", rate
        self._codec.bit_rate = 48_000
        self._codec.options = {"application": "lowdelay", "compression_level": "3"}

    @abstractmethod
    def next_samples(self) -> bytes:
        """At most `size` of them. The rest of the frame is silence."""

    async def recv(self) -> av.Packet[Any]:
        self.started = self.started or time.perf_counter()
        await asyncio.sleep(self.started + (self.sent + self.size) / self.rate - time.perf_counter())
        packet = self._encode(self.next_samples().ljust(2 * self.size, b"\0"))
        packet.pts, packet.time_base = self.sent, Fraction(1, self.rate)
        self.sent += self.size
        return packet

    def _encode(self, pcm: bytes) -> av.Packet[Any]:
        self._quiet_frames = self._quiet_frames + 1 if pcm == self._zeros else 0
        if self._quiet_frames > RINGS_FOR:
            return av.Packet(SILENT_PACKET)
        frame = av.AudioFrame("s16", "mono", self.size)
        frame.planes[0].update(pcm)
        frame.sample_rate, frame.pts = self.rate, self.sent
        (packet,) = self._codec.encode(frame)
        return packet


class Receiver(JitterBuffer):
    """aiortc holds audio back by five packets, 100 ms, for a smoothness that recognition has no use for. This takes
    each packet as a whole frame, as aiortc does with video that is marked so. Packets are still put in order."""

    def __init__(self, rate: int, listening: Listening) -> None:
        super().__init__(capacity=8, is_video=True)
        self._listening, self._resampler = listening, av.AudioResampler("s16", "mono", rate)
        self._codec = av.CodecContext.create("libopus", "r")
        self._codec.format, self._codec.layout, self._codec.sample_rate = "s16", "mono", OPUS_RATE

    def add(self, packet: RtpPacket, retransmitted: bool = False) -> tuple[bool, list[JitterFrame]]:
        packet.marker = 1
        for coded in super().add(packet, retransmitted)[1]:
            # An empty packet would tell the decoder that the stream is over.
            with suppress(av.FFmpegError):
                for frame in self._codec.decode(av.Packet(coded.data)) if coded.data else ():
                    for part in self._resampler.resample(frame):
                        self._listening(bytes(part.planes[0])[: 2 * part.samples], coded.timestamp / OPUS_RATE)
        return False, []


def attach(connection: RTCPeerConnection, speaker: Speaker, receiver: Receiver) -> None:
    """Before the offer is made or answered."""
    connection.addTrack(speaker)
    (transceiver,) = connection.getTransceivers()
    codecs = RTCRtpSender.getCapabilities("audio").codecs
    transceiver.setCodecPreferences([codec for codec in codecs if codec.mimeType == "audio/opus"])
    transceiver.receiver._RTCRtpReceiver__jitter_buffer = receiver  # type: ignore[attr-defined]
