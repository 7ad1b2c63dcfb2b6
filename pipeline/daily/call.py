"""Joins the room, and talks to the first person in it."""

import asyncio
import signal
import sys
from collections.abc import Mapping
from typing import Any

from pipecat.transports.daily.transport import DailyParams, DailyTransport

from onrecord.errors import OnRecordError
from pipeline.daily.room import Room
from pipeline.lines import LONGEST_IDLE, Lines


class RoomTransport(DailyTransport):
    """Pipecat would feed every participant into the one stream, where anyone's yes would confirm the caller's booking.
    It has no public way to choose one, nor does it raise when a join fails."""

    def __init__(self, room: Room, name: str) -> None:
        params = DailyParams(
            audio_in_enabled=True, audio_out_enabled=True, camera_out_enabled=False, audio_out_end_silence_secs=1
        )
        super().__init__(room.url, room.token, name, params)
        self._announcement = f"{name} is waiting for one caller at {room.invitation}"
        self.hung_up = asyncio.Event()
        self.joined = False
        self.caller: str | None = None
        self.failure: str | None = None

    async def _on_joined(self, data: Any) -> None:
        self.joined = True
        print(self._announcement, file=sys.stderr)
        await super()._on_joined(data)  # type: ignore[no-untyped-call]

    async def _on_participant_joined(self, participant: Mapping[str, Any]) -> None:
        if self.caller is None:
            self.caller = participant["id"]
            await super()._on_participant_joined(participant)  # type: ignore[no-untyped-call]

    async def _on_participant_left(self, participant: Mapping[str, Any], reason: str) -> None:
        if participant["id"] == self.caller:
            self.hung_up.set()

    async def _on_dtmf_event(self, data: Mapping[str, Any]) -> None:
        if data.get("sessionId") == self.caller:
            await super()._on_dtmf_event(data)  # type: ignore[no-untyped-call]

    async def _on_error(self, error: str) -> None:
        if not self.hung_up.is_set():
            self.failure = error
            self.hung_up.set()


def serve_room(lines: Lines, room: Room) -> None:
    """Until the call ends, Ctrl-C or SIGTERM."""
    asyncio.run(_serve(lines, room))


async def _serve(lines: Lines, room: Room) -> None:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    try:
        await take_call(lines, room, stop)
    finally:
        await lines.close()


async def take_call(lines: Lines, room: Room, stop: asyncio.Event) -> None:
    transport = RoomTransport(room, lines.settings.name)
    stopping = asyncio.create_task(stop.wait())
    stopping.add_done_callback(lambda _: transport.hung_up.set())
    try:
        await lines.answer(transport, transport.hung_up, "daily")
    finally:
        stopping.cancel()
    if stop.is_set():
        return
    if not transport.joined:
        cause = transport.failure or f"Daily did not answer at {room.url}"
        remedy = f"Check the room's address, {lines.settings.phone.daily_token_env} and the internet connection"
        raise OnRecordError(f"{cause.rstrip('.')}. {remedy}.")
    if transport.failure:
        raise OnRecordError(f"The Daily call was cut off: {transport.failure}")
    if transport.caller is None:
        raise OnRecordError(f"Nobody joined {room.url} within {LONGEST_IDLE // 60} minutes.")
