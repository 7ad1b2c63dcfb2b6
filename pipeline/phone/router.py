"""What Asterisk talks to: the media socket, and the questions that `deploy/asterisk/onrecord.conf` asks."""

import asyncio
import logging
import secrets
from contextlib import suppress

from fastapi import APIRouter, Depends, HTTPException, Request, WebSocket, WebSocketDisconnect

from pipeline.lines import Lines
from pipeline.phone.access import Access
from pipeline.phone.call import Instruction, PhoneCall
from pipeline.phone.protocol import Malformed, MediaSocket, Variables

log = logging.getLogger(__name__)

STARTS_WITHIN = 10
"""Seconds."""
SUBPROTOCOL = "media"


def phone_router(lines: Lines, exposed: bool) -> APIRouter:
    access = Access.of(lines.settings.phone, exposed)
    calls: dict[str, PhoneCall] = {}

    def admit(request: Request) -> None:
        if objection := access.objection(request):
            log.warning("A phone call was refused. %s", objection)
            raise HTTPException(401, objection)

    def known(ticket: str) -> PhoneCall:
        if ticket not in calls:
            raise HTTPException(404, "No such call is in progress.")
        return calls[ticket]

    def place(variables: Variables) -> PhoneCall | None:
        """A call that comes back from a transfer has kept its line."""
        ticket = variables.ONRECORD_CALL or secrets.token_hex()
        if variables.ONRECORD_RESULT:
            return calls[ticket] if ticket in calls and calls[ticket].ringing else None
        if ticket in calls or lines.turns_away("phone"):
            return None
        call = calls[ticket] = PhoneCall(lines, variables)

        async def run() -> None:
            try:
                await call.run()
            finally:
                del calls[ticket]

        lines.take(run)
        return call

    dialplan = APIRouter(dependencies=[Depends(admit)])

    @dialplan.post("/calls")
    async def offer() -> dict[str, str]:
        """Asked before dialling, because Asterisk would wait without end on the socket of a server that hangs."""
        if lines.turns_away("phone"):
            raise HTTPException(503, "Every line is busy.")
        people = dict.fromkeys(route.to for route in lines.settings.routes.values() if route.type == "transfer")
        return {"call": secrets.token_hex(16), "people": "&".join(people)}

    @dialplan.post("/calls/{ticket}/next")
    async def instruct(ticket: str) -> Instruction:
        return known(ticket).instruct()

    @dialplan.post("/calls/{ticket}/answered", status_code=204)
    async def answered(ticket: str) -> None:
        known(ticket).settle("answered")

    @dialplan.post("/calls/{ticket}/left", status_code=204)
    async def left(ticket: str) -> None:
        known(ticket).caller_left()

    router = APIRouter()
    router.include_router(dialplan, prefix="/phone")

    @router.websocket("/phone")
    async def media(websocket: WebSocket) -> None:
        if objection := access.objection(websocket):
            log.warning("A phone call was refused. %s", objection)
            return await websocket.close()
        await websocket.accept(SUBPROTOCOL if SUBPROTOCOL in websocket.scope["subprotocols"] else None)
        socket = MediaSocket(websocket)
        try:
            variables = await asyncio.wait_for(socket.start(), STARTS_WITHIN)
            if call := place(variables):
                await call.carry(socket, variables)
        except Malformed as error:
            log.warning("A phone call was ended: %s.", error)
        except WebSocketDisconnect, TimeoutError:
            pass
        with suppress(WebSocketDisconnect, RuntimeError):
            await websocket.close()

    return router
