"""The UDP socket that carries a page's call: its address, its port, and how much it takes in."""

import asyncio
import socket
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

from aioice import Candidate
from aioice.candidate import candidate_foundation, candidate_priority
from aioice.ice import Connection, StunProtocol
from aioice.turn import UDP_SOCKET_BUFFER_SIZE

from onrecord.errors import OnRecordError
from onrecord.settings.web import WebSettings

BYTES_A_SECOND, BURST = 64_000, 500_000
"""From one caller. Speech takes a quarter of this at most."""


@dataclass(frozen=True)
class Media:
    address: str = "127.0.0.1"
    ports: Sequence[int] = (0,)
    nat_address: str | None = None

    @classmethod
    def of(cls, web: WebSettings, reached_at: str) -> Media:
        ports = range(web.media_ports[0], web.media_ports[1] + 1) if web.media_ports else (0,)
        return cls(str(web.media_address or reached_at), ports, str(web.nat_address) if web.nat_address else None)

    def bind(self) -> socket.socket:
        udp, problem = socket.socket(socket.AF_INET6 if ":" in self.address else socket.AF_INET, socket.SOCK_DGRAM), ""
        udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, UDP_SOCKET_BUFFER_SIZE)
        for port in self.ports:
            try:
                udp.bind((self.address, port))
                return udp
            except OSError as error:
                problem = str(error.strerror)
        udp.close()
        raise OnRecordError(
            f"No UDP port can be opened on {self.address}: {problem}. Under [web] in agent.toml, media_address must "
            "be an address of this machine, and media_ports must be free."
        )


@dataclass(frozen=True)
class Opening:
    """What the connection being negotiated is to use."""

    media: Media = Media()
    on_flood: Callable[[], None] = lambda: None


opening: ContextVar[Opening | None] = ContextVar("opening", default=None)


class Metered(StunProtocol):
    """aiortc would queue any amount of audio, to be heard at the other calls' expense."""

    def __init__(self, connection: Connection, on_flood: Callable[[], None]) -> None:
        super().__init__(connection)
        self._on_flood, self._allowance, self._at = on_flood, float(BURST), time.monotonic()

    def datagram_received(self, data: bytes | str, addr: tuple[Any, ...]) -> None:
        # A stranger's packets are dropped further on, and must not count against the caller.
        if self.receiver._is_paired(self, addr[:2]):
            now = time.monotonic()
            self._allowance = min(BURST, self._allowance + (now - self._at) * BYTES_A_SECOND) - len(data)
            self._at = now
            if self._allowance < 0:
                return self._on_flood()
        super().datagram_received(data, addr)


async def _gather(connection: Connection, component: int, addresses: list[str]) -> None:
    wanted = opening.get() or Opening()
    udp = wanted.media.bind()
    (address, port), outside = udp.getsockname()[:2], wanted.media.nat_address

    def candidate(kind: str, host: str, **related: Any) -> Candidate:
        foundation, priority = candidate_foundation(kind, "udp", address), candidate_priority(component, kind)
        return Candidate(foundation, component, "udp", priority, host, port, kind, **related)

    protocol = Metered(connection, wanted.on_flood)
    protocol.local_candidate = candidate("host", address)
    await asyncio.get_running_loop().create_datagram_endpoint(lambda: protocol, sock=udp)
    connection._add_local_candidate(protocol.local_candidate, protocol)
    if outside:
        connection._add_local_candidate(candidate("srflx", outside, related_address=address, related_port=port))


# aioice has no setting for any of this, and would take a random port on every address except loopback.
Connection._gather_host_candidates = _gather  # type: ignore[assignment, method-assign]
