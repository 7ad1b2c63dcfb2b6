"""A caller with no phone: stands in for Asterisk and the shipped dialplan, speaks in real time and times what comes
back. It follows `chan_websocket`: one 20 ms frame each way at every tick, and a mark at the tick after its audio."""

import asyncio
import base64
import json
import time
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Any

import httpx
import numpy as np
from websockets import ConnectionClosed, Subprotocol
from websockets.asyncio.client import ClientConnection, connect

from evals.web_caller import AUDIBLE, PATIENCE
from models.audio import RATE, Samples, silence, to_pcm

FRAME = 320
"""Samples."""
BETWEEN_REPLIES = 1.0
"""Seconds with nothing to play, after which the agent has finished."""


class Mouthpiece:
    def __init__(self) -> None:
        self.start = time.perf_counter()
        self.queued = silence(0)
        self._sent = 0

    def play(self, samples: Samples) -> tuple[float, float]:
        """Returns when the first and the last sample will sound."""
        first = self.start + (self._sent + len(self.queued)) / RATE
        self.queued = np.concatenate([self.queued, samples])
        return first, first + len(samples) / RATE

    async def next_frame(self) -> bytes:
        """Hands it over when its last sample is due."""
        await asyncio.sleep(self.start + (self._sent + FRAME) / RATE - time.perf_counter())
        samples, self.queued, self._sent = self.queued[:FRAME], self.queued[FRAME:], self._sent + FRAME
        return to_pcm(samples).ljust(2 * FRAME, b"\0")


class PhoneCaller:
    socket: ClientConnection
    microphone: Mouthpiece

    def __init__(self, url: str, password: str) -> None:
        self._url, self._ticket = f"{url}/phone", ""
        credentials = base64.b64encode(f"asterisk:{password}".encode()).decode()
        self._headers = {"Authorization": f"Basic {credentials}"}
        self._tasks: list[asyncio.Task[None]] = []
        self.queue: deque[bytes | str] = deque()
        """Frames still to be played, and the marks between them."""
        self.speed = 1
        """Frames played at each tick. 0 is a line that plays nothing."""
        self.commands: list[str] = []
        """What the agent has asked for, marks aside."""
        self.sounds: list[float] = []
        """For each frame with sound in it, when its first audible sample was played."""

    async def ask(self, question: str = "") -> dict[str, Any]:
        """What the dialplan posts: `next`, `answered` or `left`, or nothing to offer the call."""
        path = f"calls/{self._ticket}/{question}" if question else "calls"
        async with httpx.AsyncClient(trust_env=False, timeout=PATIENCE, headers=self._headers) as client:
            response = (await client.post(f"{self._url}/{path}")).raise_for_status()
        reply: dict[str, Any] = response.json() if response.content else {}
        self._ticket = reply.get("call", self._ticket)
        return reply

    async def connect(self, number: str = "", present: str = "", result: str = "") -> None:
        """Dials the agent. `result` is the `DIALSTATUS` of a transfer that failed."""
        await self.hang_up()
        self.socket = await connect(
            self._url.replace("http", "ws", 1),
            subprotocols=[Subprotocol("media")],
            additional_headers=self._headers,
            compression=None,
            proxy=None,
            open_timeout=PATIENCE,
        )
        known = {"CALL": self._ticket, "CALLER": number, "PRESENT": present, "RESULT": result}
        variables = {f"ONRECORD_{name}": value for name, value in known.items()}
        await self.send("MEDIA_START", format="slin16", optimal_frame_size=2 * FRAME, channel_variables=variables)
        self.microphone = Mouthpiece()
        self._tasks = [asyncio.create_task(self._tick()), asyncio.create_task(self._listen())]

    async def send(self, event: str, **details: object) -> None:
        await self.socket.send(json.dumps({"event": event, **details}))

    async def press(self, keys: str) -> None:
        for key in keys:
            await self.send("DTMF_END", digit=key)

    async def hang_up(self) -> None:
        if self._tasks:
            await self.socket.close()
            await asyncio.gather(*self._tasks)

    @property
    def connected(self) -> bool:
        return not self._tasks[-1].done()

    async def until(self, condition: Callable[[], object], seconds: float = PATIENCE) -> None:
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(0.01)

    async def hear_out(self, after: float = 0.0) -> float:
        """Waits for a reply that begins later than `after`, to its end. Returns when its first sound was played."""
        await self.until(lambda: self.sounds and self.sounds[-1] > after)
        await self.until(lambda: not self.queue and time.perf_counter() > self.sounds[-1] + BETWEEN_REPLIES)
        return next(sound for sound in self.sounds if sound > after)

    async def _tick(self) -> None:
        with suppress(ConnectionClosed):
            while True:
                await self.socket.send(await self.microphone.next_frame())
                for _ in range(self.speed):
                    await self.play_frame()

    async def play_frame(self) -> None:
        while self.queue:
            if isinstance(frame := self.queue.popleft(), bytes):
                if len(audible := np.flatnonzero(np.abs(np.frombuffer(frame, np.int16).astype(np.int32)) > AUDIBLE)):
                    self.sounds.append(time.perf_counter() + audible[0] / RATE)
                return
            await self.send("MEDIA_MARK_PROCESSED", correlation_id=frame)

    async def _listen(self) -> None:
        with suppress(ConnectionClosed):
            async for message in self.socket:
                if isinstance(message, bytes):
                    size = 2 * FRAME
                    self.queue.extend(message[end - size : end] for end in range(size, len(message) + 1, size))
                else:
                    await self._obey(json.loads(message))

    async def _obey(self, command: dict[str, str]) -> None:
        if command["command"] == "MARK_MEDIA":
            return self.queue.append(command["correlation_id"])
        self.commands.append(command["command"])
        self.queue.clear()
        if command["command"] == "HANGUP":
            await self.socket.close()


@asynccontextmanager
async def dial(url: str, number: str = "", password: str = "", present: str = "") -> AsyncIterator[PhoneCaller]:
    """`url` is the server's own. `present` says who is logged in for transfers, joined by `&`."""
    caller = PhoneCaller(url, password)
    await caller.ask()
    try:
        await caller.connect(number, present)
        yield caller
    finally:
        await caller.hang_up()
        with suppress(httpx.HTTPError):
            await caller.ask("left")
