"""A caller with no browser: dials a running server over WebRTC, speaks in real time and times what comes back."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import Any

import httpx
import numpy as np
from aiortc import RTCBundlePolicy, RTCConfiguration, RTCPeerConnection, RTCSessionDescription

from models.audio import RATE, Samples, silence, to_pcm
from pipeline.opus import OPUS_RATE, Receiver, Speaker, attach

AUDIBLE = 300
"""Of 32,768: 40 dB below full scale."""
PATIENCE = 90
"""Seconds to wait for anything."""

# Made anew for each call, it would stall the other callers' sound.
_TRUSTED = httpx.create_ssl_context(trust_env=False)

Message = dict[str, Any]


class Microphone(Speaker):
    """Like a real one, it hands over each frame when the frame's last sample is due."""

    def __init__(self) -> None:
        super().__init__(RATE)
        self._queued = silence(0)

    def play(self, samples: Samples) -> tuple[float, float]:
        """Returns when the first and the last sample will sound."""
        first = self.started + (self.sent + len(self._queued)) / RATE
        self._queued = np.concatenate([self._queued, samples])
        return first, first + len(samples) / RATE

    def next_samples(self) -> bytes:
        samples, self._queued = self._queued[: self.size], self._queued[self.size :]
        return to_pcm(samples) if len(samples) else b""


class WebCaller:
    def __init__(self, shows_cards: bool) -> None:
        # With no list of its own, aiortc asks a public STUN server.
        self.connection = RTCPeerConnection(RTCConfiguration(iceServers=[], bundlePolicy=RTCBundlePolicy.MAX_BUNDLE))
        self.microphone = Microphone()
        attach(self.connection, self.microphone, Receiver(OPUS_RATE, self._hear))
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

    def is_greeted(self) -> bool:
        """The greeting's sound and its message come in either order."""
        return bool(self.sounds and self.replies())

    def sentences(self, reply: int, state: str = "heard") -> list[Message]:
        return [m for m in self.messages if (m["type"], m["reply"], m.get("state")) == ("sentence", reply, state)]

    async def hear_out(self, reply: int) -> list[Message]:
        await self.until(lambda: any(sentence["last"] for sentence in self.sentences(reply)))
        await asyncio.sleep(0.4)
        return self.sentences(reply)

    def _hear(self, pcm: bytes, place: float) -> None:
        self.lags.append((now := time.perf_counter(), now - place))
        if len(audible := np.flatnonzero(np.abs(np.frombuffer(pcm, np.int16).astype(np.int32)) > AUDIBLE)):
            self.sounds.append(now + audible[0] / OPUS_RATE)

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
        async with httpx.AsyncClient(trust_env=False, verify=_TRUSTED, timeout=PATIENCE) as client:
            response = await client.post(f"{url}/calls", json={"sdp": caller.connection.localDescription.sdp})
        answer = RTCSessionDescription(response.raise_for_status().json()["sdp"], "answer")
        await caller.connection.setRemoteDescription(answer)
        await caller.until(lambda: caller.channel.readyState == "open")
        yield caller
    finally:
        await caller.connection.close()
