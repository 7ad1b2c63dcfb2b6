"""How the server stops. SIGTERM lets the calls in progress finish; Ctrl-C, or a second signal, hangs up on them."""

import signal
import socket
import sys
import time
from types import FrameType

import uvicorn

from pipeline.lines import Lines


class DrainingServer(uvicorn.Server):
    """It goes on listening while it drains: callers are told that the lines are busy, a load balancer that the server
    is not ready, and a transferred phone call can still come back."""

    def __init__(self, config: uvicorn.Config, lines: Lines) -> None:
        super().__init__(config)
        self._lines = lines
        self._deadline: float | None = None

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig != signal.SIGTERM or self._lines.draining:
            self.should_exit = True
            # The way out, should the hang-up itself be stuck.
            signal.signal(sig, signal.SIG_DFL)
        self._lines.draining = True

    async def on_tick(self, counter: int) -> bool:
        if await super().on_tick(counter) or (self._lines.draining and not self._lines.busy):
            return True
        if self._lines.draining and self._deadline is None:
            seconds = self._lines.settings.web.drain_seconds
            self._deadline = time.monotonic() + seconds
            print(f"Stopping within {seconds:g} s. Calls still in progress: {self._lines.busy}", file=sys.stderr)
        return self._deadline is not None and time.monotonic() >= self._deadline

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # First, because uvicorn would cut the phone's sockets with no hang-up.
        await self._lines.close()
        await super().shutdown(sockets)
