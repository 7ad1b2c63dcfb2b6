"""The call page's endpoints: its words, and the offer that starts a call."""

import asyncio
import logging
from collections import Counter
from datetime import UTC, datetime, timedelta

from fastapi import APIRouter, HTTPException, Request
from pydantic import BaseModel, ValidationError

from onrecord.errors import OnRecordError
from onrecord.language import pack
from onrecord.turn import LONGEST_TURN
from pipeline.addresses import client_of
from pipeline.lines import LONGEST_CALL, TURNED_AWAY, Lines
from pipeline.media import Media
from pipeline.throttle import Throttle
from pipeline.webrtc import WebCall

log = logging.getLogger(__name__)

LONGEST_OFFER = 65_536
"""Bytes."""
REMEMBERED = 10_000
"""Calls an hour from all addresses: far more than the lines can take."""


class Offer(BaseModel):
    sdp: str
    microphone: bool = True


def page_router(lines: Lines, exposed: bool) -> APIRouter:
    router, settings, web = APIRouter(), lines.settings, lines.settings.web
    words = pack(settings.language, "page")
    hourly, in_progress = Throttle(timedelta(hours=1), web.calls_per_hour, REMEMBERED), Counter[str]()

    def refusal(status: int, problem: str, wait: int = 30) -> HTTPException:
        return HTTPException(status, words["problems"][problem], {"Retry-After": str(wait)})

    def limit(client: str) -> None:
        if wait := 30 if in_progress[client] >= web.calls_at_once else hourly.attempt(client, datetime.now(UTC)):
            TURNED_AWAY.labels("web", "limit").inc()
            raise refusal(429, "too_many", wait)

    @router.get("/agent")
    async def describe() -> dict[str, object]:
        return {"name": settings.name, "language": settings.language, "longest_turn": LONGEST_TURN, "words": words}

    @router.post("/calls")
    async def start_call(request: Request) -> dict[str, str]:
        offer, client = await _read_offer(request), client_of(request)
        if lines.turns_away("web"):
            raise refusal(503, "busy")
        if exposed:
            limit(client)
        media, longest = Media.of(web, request.scope["server"][0]), web.call_minutes * 60 if exposed else LONGEST_CALL
        call = WebCall(lines, offer.sdp, media, offer.microphone, longest)

        async def counted() -> None:
            nonlocal in_progress
            try:
                await call.run()
            finally:
                in_progress -= Counter([client])

        in_progress[client] += 1
        lines.take(counted)
        try:
            answer = await asyncio.shield(call.answer)
        except OnRecordError as error:
            log.error("%s", error)
            TURNED_AWAY.labels("web", "no_port").inc()
            raise refusal(503, "busy") from None
        if answer is None:
            raise HTTPException(400, "The offer must be valid SDP, with one audio track and then one data channel.")
        return {"sdp": answer}

    return router


async def _read_offer(request: Request) -> Offer:
    if request.headers.get("content-type", "").partition(";")[0] != "application/json":
        raise HTTPException(415, "Send the offer as application/json.")
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LONGEST_OFFER:
            raise HTTPException(413, f"An offer may have {LONGEST_OFFER} bytes.")
    try:
        return Offer.model_validate_json(body)
    except ValidationError:
        raise HTTPException(400, 'Send {"sdp": "...", "microphone": true}.') from None
