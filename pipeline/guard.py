"""What every request passes first: it must be meant for this server, and come from no other site's page."""

from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from onrecord.settings.web import WebSettings
from pipeline.addresses import as_address, host_of, is_exposed, is_proxied

POLICY = "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors {}"
HEADERS = {"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-cache"}
UNDECLARED_PROXY = "This request came through a proxy. Set `url` under [web] in agent.toml to the public address."
UNKNOWN_NAME = "This server does not go by that name. Use its address, or set `url` under [web] in agent.toml."
OTHER_SITE = "Another site's page may not use this server. It can show the call page in a frame: see `embed`."


class Guard:
    def __init__(self, app: ASGIApp, web: WebSettings, host: str) -> None:
        self._app, self._web, self._exposed = app, web, is_exposed(web, host)
        self._names = {"localhost", host.lower(), urlsplit(web.url or "").hostname}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        framers = " ".join(self._web.embed) if scope["path"] in ("/", "/index.html") else ""

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in (HEADERS | {"Content-Security-Policy": POLICY.format(framers or "'none'")}).items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._app
        if objection := self._objection(HTTPConnection(scope)):
            answer = JSONResponse({"detail": objection}, 403) if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, with_headers)

    def _objection(self, request: HTTPConnection) -> str | None:
        headers, name = request.headers, host_of(request)
        origin, named = headers.get("origin"), headers.get("host", "").lower()
        # It would hand the whole internet what is meant for this machine's users. Left to its defaults, nginx adds no
        # header, but it speaks HTTP/1.0.
        if not self._exposed and (request.scope["http_version"] == "1.0" or is_proxied(request)):
            return UNDECLARED_PROXY
        # Another site can point its own name at this machine, which it cannot do with a bare address. An exposed
        # server shows it nothing without credentials, so programs there may use whatever name they know it by.
        from_browser = origin is not None or "text/html" in headers.get("accept", "")
        if (from_browser or not self._exposed) and name not in self._names and not as_address(name):
            return UNKNOWN_NAME
        return None if origin in (None, f"http://{named}", f"https://{named}", self._web.url) else OTHER_SITE
