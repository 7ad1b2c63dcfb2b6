"""A caller with no browser: dials a running server over WebRTC, speaks in real time and times what comes back."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from fractions import Fraction
from typing import Any

import httpx
import numpy as np
from aiortc import MediaStreamTrack, RTCBundlePolicy, RTCConfiguration, RTCPeerConnection, RTCSessionDescription
from aiortc.mediastreams import MediaStreamError
from av import AudioFrame

from models.audio import RATE, Samples, resample, silence, to_pcm
from pipeline.webrtc import hurry_audio

LINE_RATE = 48_000
FRAME = 960
AUDIBLE = 300
"""Of 32,768: 40 dB below full scale."""
PATIENCE = 90
"""Seconds to wait for anything."""

Message = dict[str, Any]


class Microphone(MediaStreamTrack):
    """Like a real one, it hands over each frame when the frame's last sample is due."""

    kind = "audio"

    def __init__(self) -> None:
        super().__init__()
        self._start = 0.0
        self._sent = 0
        self._queued = silence(0)

    def play(self, samples: Samples) -> tuple[float, float]:
        """Returns when the first and the last sample will sound."""
        first = self._start + (self._sent + len(self._queued)) / LINE_RATE
        self._queued = np.concatenate([self._queued, resample(samples, RATE, LINE_RATE)])
        return first, first + len(samples) / RATE

    async def recv(self) -> AudioFrame:
        self._start = self._start or time.perf_counter()
        await asyncio.sleep(self._start + (self._sent + FRAME) / LINE_RATE - time.perf_counter())
        samples, self._queued = self._queued[:FRAME], self._queued[FRAME:]
        frame = AudioFrame(format="s16", layout="mono", samples=FRAME)
        frame.planes[0].update(to_pcm(samples).ljust(2 * FRAME, b"\0"))
        frame.sample_rate, frame.pts, frame.time_base = LINE_RATE, self._sent, Fraction(1, LINE_RATE)
        self._sent += FRAME
        return frame


class WebCaller:
    def __init__(self, shows_cards: bool) -> None:
        # With no list of its own, aiortc asks a public STUN server.
        self.connection = RTCPeerConnection(RTCConfiguration(iceServers=[], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
        self.microphone = Microphone()
        self.connection.addTrack(self.microphone)
        hurry_audio(self.connection)
        self.channel = self.connection.createDataChannel("call")
        self.channel.on("message", self._receive)
        self._shows_cards = shows_cards
        self.messages: list[Message] = []
        self.sounds: list[float] = []
        """For each frame with sound in it, when its first audible sample could be played."""
        self.lags: list[tuple[float, float]] = []
        """For each frame, when it came, and that time less its own place in the stream."""

    def send(self, **message: object) -> None:
        self.channel.send(json.dumps(message))

    async def until(self, condition: Callable[[], object], seconds: float = PATIENCE) -> None:
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.01)

    def replies(self) -> list[Message]:
        return [message for message in self.messages if message["type"] == "reply"]

    def sentences(self, reply: int, state: str = "heard") -> list[Message]:
        return [m for m in self.messages if (m["type"], m["reply"], m.get("state")) == ("sentence", reply, state)]

    async def hear_out(self, reply: int) -> list[Message]:
        await self.until(lambda: any(sentence["last"] for sentence in self.sentences(reply)))
        await asyncio.sleep(0.4)
        return self.sentences(reply)

    async def listen(self) -> None:
        track = self.connection.getReceivers()[0].track
        with suppress(MediaStreamError):
            while isinstance(frame := await track.recv(), AudioFrame):
                self.lags.append((now := time.perf_counter(), now - (frame.time or 0)))
                left = frame.to_ndarray()[0, :: len(frame.layout.channels)].astype(np.int32)
                if len(audible := np.flatnonzero(np.abs(left) > AUDIBLE)):
                    self.sounds.append(now + audible[0] / frame.sample_rate)

    def _receive(self, data: str) -> None:
        message = json.loads(data)
        if "reply" in message:
            self.messages.append(message | {"at": time.perf_counter()})
        for card in message.get("cards", ()) if self._shows_cards else ():
            self.send(type="shown", reply=message["reply"], reference=card["reference"])


@asynccontextmanager
async def dial(url: str, shows_cards: bool = True) -> AsyncIterator[WebCaller]:
    caller = WebCaller(shows_cards)
    try:
        await caller.connection.setLocalDescription(await caller.connection.createOffer())
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE) as client:
            response = await client.post(f"{url}/calls", json={"sdp": caller.connection.localDescription.sdp})
        answer = RTCSessionDescription(response.raise_for_status().json()["sdp"], "answer")
        await caller.connection.setRemoteDescription(answer)
        listening = asyncio.create_task(caller.listen())
        try:
            await caller.until(lambda: caller.channel.readyState == "open")
            yield caller
        finally:
            listening.cancel()
    finally:
        await caller.connection.close()
