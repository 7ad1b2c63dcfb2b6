"""Who may see the console."""

import hashlib
import hmac
import math
import re
from datetime import UTC, datetime
from typing import Literal

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import FileResponse

from onrecord.agent import Agent
from onrecord.store.logins import SESSION, Logins
from pipeline.addresses import client_of, is_private
from pipeline.console.pages import HERE, ROOT, Diverted, Form, Pages, go_to
from pipeline.throttle import Throttle


class Gate:
    def __init__(self, agent: Agent, pages: Pages) -> None:
        self._agent, self._pages = agent, pages
        self._logins, self._throttle = Logins(agent.store), Throttle()
        # A browser shares its cookies among all ports of a host, where other agents may be served.
        self._cookie = f"onrecord-{hashlib.sha256(str(agent.settings.folder).encode()).hexdigest()[:8]}"

    def admit(self, request: Request, form: Form) -> None:
        token = request.cookies.get(self._cookie, "")
        if not self._logins.is_open(token, datetime.now(UTC)):
            wanted = request.url.path.removeprefix(ROOT) if request.method == "GET" else ""
            raise Diverted(go_to("/login", next=wanted.strip("/")))
        request.state.csrf = hmac.new(token.encode(), b"csrf", "sha256").hexdigest()
        if request.method != "GET" and not hmac.compare_digest(
            form.get("csrf", "").encode(), request.state.csrf.encode()
        ):
            raise Diverted(self._pages.problem(self._pages.words["problem"]["stale"], 403))

    def routes(self) -> APIRouter:
        router, words = self._pages.router(), self._pages.words["login"]

        @router.get("/static/{name}")
        def static(name: Literal["console.css", "console.js"]) -> Response:
            return FileResponse(HERE / "static" / name)

        @router.get("/login")
        def login_page(request: Request, next: str = "") -> Response:
            return self._page(request, next)

        @router.post("/login")
        def sign_in(request: Request, form: Form) -> Response:
            now, address, wanted = datetime.now(UTC), client_of(request), form.get("next", "")
            if not is_private(request):
                return self._page(request, wanted, 403)
            if wait := self._throttle.attempt(address, now):
                refusal = self._page(request, wanted, 429, words["wait"].format(minutes=math.ceil(wait / 60)))
                refusal.headers["Retry-After"] = str(wait)
                return refusal
            if not (token := self._logins.sign_in(form.get("password", ""), now)):
                return self._page(request, wanted, 403, words["wrong"])
            self._throttle.forgive(address)
            response = go_to(f"/{wanted}" if re.fullmatch(r"\w+(/\w+)?", wanted) else "/calls")
            lasts, secure = int(SESSION.total_seconds()), request.scope["scheme"] == "https"
            response.set_cookie(self._cookie, token, lasts, path=ROOT, secure=secure, httponly=True, samesite="strict")
            return response

        @router.post("/logout", dependencies=[Depends(self.admit)])
        def sign_out(request: Request) -> Response:
            self._logins.sign_out(request.cookies[self._cookie])
            response = go_to("/login")
            response.delete_cookie(self._cookie, ROOT)
            return response

        return router

    def _page(self, request: Request, wanted: str, status: int = 200, problem: str | None = None) -> Response:
        state = "exposed" if not is_private(request) else "open" if self._logins.has_password() else "locked"
        return self._pages.render("login", status, state=state, next=wanted, problem=problem)
