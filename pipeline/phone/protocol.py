"""Asterisk's `chan_websocket`: binary messages are audio, and text messages are JSON events and commands."""

import json
from contextlib import suppress

from fastapi import WebSocket, WebSocketDisconnect
from pydantic import BaseModel, ValidationError

FORMAT = "slin16"
"""Asterisk converts from and to the caller's codec."""
DIAL_OPTIONS = f"c({FORMAT})f(json)"


class Malformed(Exception):
    """The message says what was wrong, and never quotes what was sent."""


class Variables(BaseModel):
    """Set by the shipped dialplan. Parameters in the URI would not do: Asterisk keeps them on the connection's
    configuration, where two calls at once overwrite each other's."""

    ONRECORD_CALL: str = ""
    ONRECORD_CALLER: str = ""
    ONRECORD_PRESENT: str = ""
    """Who is logged in, joined by `&`."""
    ONRECORD_RESULT: str = ""
    """The `DIALSTATUS` of the transfer that this call comes back from."""


class Event(BaseModel):
    event: str
    format: str = ""
    channel_variables: Variables = Variables()
    digit: str = ""
    correlation_id: str = ""


class MediaSocket:
    """One channel. A call has a new one each time it comes back from a transfer."""

    def __init__(self, socket: WebSocket) -> None:
        self._socket = socket

    async def start(self) -> Variables:
        first = await self.receive()
        if not isinstance(first, Event) or (first.event, first.format) != ("MEDIA_START", FORMAT):
            raise Malformed(f"it did not start with {FORMAT} media. Dial with the options {DIAL_OPTIONS}")
        return first.channel_variables

    async def receive(self) -> Event | bytes:
        message = await self._socket.receive()
        if message["type"] == "websocket.disconnect":
            raise WebSocketDisconnect
        if (audio := message.get("bytes")) is not None:
            if len(audio) % 2:
                raise Malformed("its audio was not made of 16-bit samples")
            return bytes(audio)
        try:
            return Event.model_validate_json(message["text"])
        except ValidationError:
            raise Malformed(f"a message was no JSON event. Dial with the options {DIAL_OPTIONS}") from None

    async def play(self, audio: bytes, mark: int) -> None:
        """Asterisk sends the mark back once it has played the audio, and never if that is flushed."""
        await self._send(bytes=audio)
        await self.command("MARK_MEDIA", correlation_id=str(mark))

    async def command(self, name: str, **details: str) -> None:
        await self._send(text=json.dumps({"command": name, **details}))

    async def _send(self, **content: str | bytes) -> None:
        # Whoever reads the socket learns that it has gone, and ends the call.
        with suppress(WebSocketDisconnect, RuntimeError):
            await self._socket.send({"type": "websocket.send", **content})
