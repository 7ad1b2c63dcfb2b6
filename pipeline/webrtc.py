"""A call from the page, over WebRTC. It has a connection and a pipeline of its own, and no address that names it."""

import asyncio
import logging
import re
from datetime import UTC, datetime, timedelta

from aiortc import RTCDataChannel
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection
from pydantic import ValidationError

from onrecord.errors import OnRecordError
from pipeline.lines import FAILED, Lines
from pipeline.media import Media, Opening, opening
from pipeline.throttle import Throttle
from pipeline.web_transport import WebTransport
from processors.page import MESSAGE

log = logging.getLogger(__name__)

CONNECTS_WITHIN = 15
"""Seconds."""
MOST_MESSAGES, WITHIN = 100, timedelta(seconds=10)
UNCONNECTED = (
    "A page was answered, but its sound never arrived on %s. If that is so for every caller, let UDP through to "
    "there, or check media_address, nat_address and media_ports under [web]."
)


def without_candidates(sdp: str) -> str:
    """The caller's address is learned from its own connectivity checks. Given candidates, aioice would send packets to
    any address that a page names, and open a multicast port on every interface to look up `.local` names."""
    return "".join(f"{line}\r\n" for line in sdp.splitlines() if not re.match("a=(candidate|end-of-candidates)", line))


class WebCall:
    def __init__(self, lines: Lines, offer: str, media: Media, microphone: bool, longest: float) -> None:
        self._lines, self._offer, self._media, self._longest = lines, offer, media, longest
        self._connection = SmallWebRTCConnection()
        self._transport = WebTransport(self._connection, microphone)
        self._settled, self._channel_open, self._hung_up = asyncio.Event(), asyncio.Event(), asyncio.Event()
        self._messages = Throttle(WITHIN, MOST_MESSAGES, MOST_MESSAGES)
        self.answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        """The answer to the offer, or None if the offer is unusable. It fails if no port is to be had."""

    async def run(self) -> None:
        opening.set(Opening(self._media, lambda: self._drop("flood")))
        connection = self._connection
        connection.pc.on("connectionstatechange", self._follow)
        connection.pc.on("datachannel", self._watch)
        limit = asyncio.create_task(self._limit_time())
        try:
            if await self._negotiate() and await self._connects():
                await self._lines.answer(self._transport, self._hung_up, "web", page=True)
        finally:
            limit.cancel()
            await connection.disconnect()  # type: ignore[no-untyped-call]

    async def _negotiate(self) -> bool:
        try:
            if re.findall(r"^m=(\w+)", self._offer, re.MULTILINE) != ["audio", "application"]:
                raise ValueError("The offer has other tracks")
            await self._connection.initialize(without_candidates(self._offer), "offer")
            answer = str(self._connection.pc.localDescription.sdp)
            if "opus/48000" not in answer.lower():
                raise ValueError("The offer has no Opus")
            self.answer.set_result(answer)
            return True
        except OnRecordError as error:
            self.answer.set_exception(error)
        except Exception:
            # aiortc's parser fails in many ways, asserts among them.
            self.answer.set_result(None)
        return False

    async def _connects(self) -> bool:
        await self._lines.until(self._settled, CONNECTS_WITHIN)
        connected = bool(self._connection.pc.connectionState == "connected")
        if not connected and not self._lines.draining:
            FAILED.labels("unconnected").inc()
            log.warning(UNCONNECTED, self._media.address)
        return connected

    def _follow(self) -> None:
        if self._connection.pc.connectionState in ("connected", "failed", "closed"):
            (self._hung_up if self._settled.is_set() else self._settled).set()

    def _watch(self, channel: RTCDataChannel) -> None:
        self._channel_open.set()
        channel.on("message", self._check)
        channel.on("close", self._hung_up.set)

    def _check(self, message: str | bytes) -> None:
        if self._messages.attempt("", datetime.now(UTC)):
            return self._drop("flood")
        try:
            MESSAGE.validate_json(message)
        except ValidationError:
            self._drop("malformed")

    def _drop(self, reason: str) -> None:
        """The call page never does this, so whatever is at the other end is not to be served."""
        if not self._hung_up.is_set():
            FAILED.labels(reason).inc()
            log.warning("A page's call was hung up: %s", reason)
            self._hung_up.set()

    async def _limit_time(self) -> None:
        """Counts from when the page can be told why the call ends. One that opens no channel is no call page."""
        await self._lines.until(self._channel_open, 2 * CONNECTS_WITHIN)
        if self._channel_open.is_set():
            await asyncio.sleep(self._longest)
            self._connection.send_app_message({"type": "ending", "reason": "time_up"})
            # The page hangs up on reading it. Closing at once could overtake the message.
            await self._lines.until(self._hung_up, 2)
        self._hung_up.set()
