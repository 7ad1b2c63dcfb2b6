"""The web server: which parts it is made of, and how it runs."""

import socket
import sys
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from fastapi.staticfiles import StaticFiles
from starlette.requests import ClientDisconnect
from uvicorn.middleware.proxy_headers import ProxyHeadersMiddleware

from pipeline import memory
from pipeline.addresses import is_exposed
from pipeline.call_page import page_router
from pipeline.console import console_router
from pipeline.console.feed import feed_router
from pipeline.drain import DrainingServer
from pipeline.guard import Guard
from pipeline.lines import Lines
from pipeline.listening import tls_context, url_of
from pipeline.monitoring import monitoring_router
from pipeline.phone import phone_router
from pipeline.switchboard import Switchboard

PAGE = Path(__file__).parent / "page"
LONGEST_FRAME = 65_536
"""Bytes, on a WebSocket."""


def create_app(lines: Lines, host: str) -> FastAPI:
    # FastAPI's own documentation pages load scripts from a CDN.
    app, web = FastAPI(openapi_url=None), lines.settings.web
    exposed = is_exposed(web, host)
    app.add_exception_handler(ClientDisconnect, lambda *_: Response(status_code=400))
    app.add_middleware(Guard, web, host)
    app.add_middleware(ProxyHeadersMiddleware, [str(network) for network in web.proxies])
    if isinstance(lines, Switchboard):
        app.include_router(monitoring_router(lines, exposed))
        app.include_router(console_router(lines.agent))
        app.include_router(feed_router(lines.agent))
        app.include_router(phone_router(lines, exposed))
    if web.page:
        app.include_router(page_router(lines, exposed))
        app.mount("/", StaticFiles(directory=PAGE, html=True))
    return app


def create_server(lines: Lines, host: str) -> DrainingServer:
    tls = tls_context(lines.settings)
    config = uvicorn.Config(
        create_app(lines, host),
        ssl_context_factory=(lambda *_: tls) if tls else None,
        ws="websockets-sansio",
        ws_max_size=LONGEST_FRAME,
        ws_per_message_deflate=False,
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=5,
    )
    return DrainingServer(config, lines)


def serve_calls(lines: Lines, listener: socket.socket, host: str) -> None:
    """Until Ctrl-C, or until SIGTERM and the end of the last call."""
    server, settings = create_server(lines, host), lines.settings
    memory.settle()
    url, public = url_of(listener, server.config.is_ssl), f"as {settings.web.url}, " if settings.web.url else ""
    # Whoever waits for this line may send a signal at once.
    with server.capture_signals():
        print(f"{settings.name} is answering at {url} ({public}up to {lines.capacity} calls at once)", file=sys.stderr)
        server.run([listener])
