"""A call from the page, over WebRTC, with media on one address only."""

import asyncio
import re
from contextvars import ContextVar

import aioice.ice
from aiortc import RTCPeerConnection
from aiortc.jitterbuffer import JitterBuffer
from pipecat.transports.base_transport import TransportParams
from pipecat.transports.smallwebrtc.connection import SmallWebRTCConnection
from pipecat.transports.smallwebrtc.transport import SmallWebRTCTransport

from pipeline.lines import Lines

CONNECTS_WITHIN = 15
"""Seconds."""

media_address: ContextVar[str] = ContextVar("media_address", default="127.0.0.1")

# aioice has no setting for this, and would listen on every address of the machine except loopback.
aioice.ice.get_host_addresses = lambda use_ipv4, use_ipv6: [media_address.get()]


def without_candidates(sdp: str) -> str:
    """The caller's address is learned from its own connectivity checks. Given candidates, aioice would send packets to
    any address that a page names, and open a multicast port on every interface to look up `.local` names."""
    return "".join(f"{line}\r\n" for line in sdp.splitlines() if not re.match("a=(candidate|end-of-candidates)", line))


def hurry_audio(connection: RTCPeerConnection) -> None:
    """aiortc holds incoming audio back by four packets, 80 ms, for a smoothness that recognition has no use for.
    Packets are still put in order."""
    receiver = connection.getTransceivers()[0].receiver
    receiver._RTCRtpReceiver__jitter_buffer = JitterBuffer(capacity=16)  # type: ignore[attr-defined]


class WebCall:
    def __init__(self, lines: Lines, offer: str, address: str, microphone: bool) -> None:
        self._lines, self._offer, self._address, self._microphone = lines, offer, address, microphone
        self.answer: asyncio.Future[str | None] = asyncio.get_running_loop().create_future()
        """The answer to the offer, or None if the offer is unusable."""

    async def run(self) -> None:
        media_address.set(self._address)
        connection = SmallWebRTCConnection()
        settled, hung_up = asyncio.Event(), asyncio.Event()

        @connection.pc.on("connectionstatechange")
        def follow() -> None:
            if connection.pc.connectionState in ("connected", "failed", "closed"):
                (hung_up if settled.is_set() else settled).set()

        try:
            self.answer.set_result(await self._negotiate(connection))
            if self.answer.result():
                await self._lines.until(settled, CONNECTS_WITHIN)
            if connection.pc.connectionState == "connected":
                params = TransportParams(
                    audio_in_enabled=self._microphone, audio_out_enabled=True, audio_out_end_silence_secs=1
                )
                await self._lines.answer(SmallWebRTCTransport(connection, params), hung_up, "web", page=True)
        finally:
            await connection.disconnect()  # type: ignore[no-untyped-call]

    async def _negotiate(self, connection: SmallWebRTCConnection) -> str | None:
        if re.findall(r"^m=(\w+)", self._offer, re.MULTILINE) != ["audio", "application"]:
            return None
        try:
            await connection.initialize(without_candidates(self._offer), "offer")
        except Exception:
            # aiortc's parser fails in many ways, asserts among them.
            return None
        hurry_audio(connection.pc)
        return str(connection.pc.localDescription.sdp)
