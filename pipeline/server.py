"""The web server: the call page, and the one endpoint that starts a call."""

import asyncio
import ipaddress
import re
import socket
import sys
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from fastapi.staticfiles import StaticFiles
from pydantic import BaseModel, ValidationError

from onrecord.language import pack
from onrecord.turn import LONGEST_TURN
from pipeline import memory
from pipeline.console import console_router
from pipeline.lines import Lines
from pipeline.listening import url_of
from pipeline.switchboard import Switchboard
from pipeline.webrtc import WebCall

PAGE = Path(__file__).parent / "page"
LONGEST_OFFER = 65_536
"""Bytes."""
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Offer(BaseModel):
    sdp: str
    microphone: bool = True


def serve_calls(lines: Lines, listener: socket.socket, host: str) -> None:
    """Until Ctrl-C or SIGTERM."""
    app = create_app(lines, host)
    config = uvicorn.Config(
        app, ws="none", log_config=None, access_log=False, proxy_headers=False, timeout_graceful_shutdown=5
    )
    memory.settle()
    print(
        f"{lines.settings.name} is answering at {url_of(listener)} (up to {lines.capacity} calls at once)",
        file=sys.stderr,
    )
    with suppress(KeyboardInterrupt):
        uvicorn.Server(config).run([listener])


def create_app(lines: Lines, host: str) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        try:
            yield
        finally:
            await lines.close()

    # FastAPI's own documentation pages load scripts from a CDN.
    app = FastAPI(lifespan=lifespan, docs_url=None, redoc_url=None, openapi_url=None)
    settings = lines.settings

    @app.middleware("http")
    async def guard(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await respond(request) if _is_ours(request, host) else _foreign()
        for name, value in HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.get("/agent")
    async def describe() -> dict[str, object]:
        words = pack(settings.language, "page")
        return {"name": settings.name, "language": settings.language, "longest_turn": LONGEST_TURN, "words": words}

    @app.post("/calls")
    async def start_call(request: Request) -> dict[str, str]:
        offer = await _read_offer(request)
        if lines.full:
            raise HTTPException(503, "Every line is busy. Please try again in a moment.", {"Retry-After": "30"})
        # Media goes through the very address on which this request came in, even under `--host 0.0.0.0`.
        call = WebCall(lines, offer.sdp, request.scope["server"][0], offer.microphone)
        lines.take(call.run)
        if answer := await asyncio.shield(call.answer):
            return {"sdp": answer}
        raise HTTPException(400, "The offer must be valid SDP, with one audio track and then one data channel.")

    if isinstance(lines, Switchboard):
        app.include_router(console_router(lines.agent))
    app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


def _is_ours(request: Request, host: str) -> bool:
    """Another site's page gives itself away by its origin or, if it has pointed its own name at this machine, by that
    name. A bare address cannot be pointed anywhere."""
    named = request.headers.get("host", "").lower()
    name = re.sub(r":\d+$", "", named).strip("[]")
    if name not in ("localhost", host.lower()):
        try:
            ipaddress.ip_address(name)
        except ValueError:
            return False
    return request.headers.get("origin") in (None, f"http://{named}", f"https://{named}")


def _foreign() -> Response:
    return JSONResponse({"detail": "Open the page by this server's own address, or the name given to --host."}, 403)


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
