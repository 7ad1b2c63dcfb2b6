"""What the console's routes share: templates, forms, downloads, and errors as pages."""

import json
from collections.abc import Awaitable, Callable, Coroutine, Iterable
from datetime import datetime
from functools import partial
from itertools import batched
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import parse_qsl, urlencode
from zoneinfo import ZoneInfo

from babel.dates import format_datetime
from fastapi import APIRouter, Depends, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, RedirectResponse, StreamingResponse
from fastapi.routing import APIRoute
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.datastructures import ImmutableMultiDict

from onrecord.agent import Agent
from onrecord.errors import OnRecordError, SourceUnavailable
from onrecord.language import pack
from onrecord.review.exports import Format, Record, export
from onrecord.store.desk import Desk
from onrecord.store.journal import Journal

ROOT = "/console"
HERE = Path(__file__).parent
ROWS = 50
"""On one page."""
LARGEST_FORM = 65_536
"""Bytes."""
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cache-Control": "no-store",
}
MEDIA = {"csv": "text/csv", "json": "application/json"}


class Diverted(Exception):
    """Ends a request with another response."""

    def __init__(self, response: Response) -> None:
        self.response = response


async def read_form(request: Request) -> ImmutableMultiDict[str, str]:
    body = b""
    async for chunk in request.stream():
        body += chunk
        if len(body) > LARGEST_FORM:
            raise OnRecordError(f"A form may have {LARGEST_FORM:,} bytes. Shorten the text.")
    return ImmutableMultiDict(parse_qsl(body.decode(errors="replace")))


Form = Annotated[ImmutableMultiDict[str, str], Depends(read_form)]


def link(path: str, **query: object) -> str:
    given = urlencode({key: value for key, value in query.items() if value})
    return f"{ROOT}{path}?{given}" if given else f"{ROOT}{path}"


def go_to(path: str, **query: object) -> Response:
    return RedirectResponse(link(path, **query), 303)


class Pages:
    def __init__(self, agent: Agent) -> None:
        self._agent, self._zone = agent, ZoneInfo(agent.settings.timezone)
        self.desk, self.journal = Desk(agent.store, agent.diary), Journal(agent.store)
        language = agent.settings.language
        self.words = pack(language, "console")
        loader = FileSystemLoader(HERE / "templates")
        self._templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True)
        self._templates.globals |= {"w": self.words, "kinds": pack(language, "page")["sources"], "link": link}
        self._templates.globals |= {"business": agent.settings.name, "language": language}
        self._templates.filters |= {"when": self._when, "value": _value}

    def router(self) -> APIRouter:
        problem = self.problem

        class Route(APIRoute):
            def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
                return partial(_answered, respond=super().get_route_handler(), problem=problem)

        return APIRouter(prefix=ROOT, route_class=Route)

    def show(self, request: Request, template: str, status: int = 200, **context: object) -> Response:
        """A page for someone who is signed in."""
        backlog = self.desk.backlog(self._agent.now()) | {"unsettled": len(self.journal.unsettled())}
        backlog["deliveries"] = self._agent.dispatch.undelivered()
        done = self.words["done"].get(request.query_params.get("done"))
        shared = {"csrf": request.state.csrf, "backlog": backlog, "done": done, "problem": None}
        return self.render(template, status, **shared | context)

    def render(self, template: str, status: int = 200, **context: object) -> Response:
        return HTMLResponse(self._templates.get_template(f"{template}.html").render(context), status)

    def problem(self, message: str | None, status: int) -> Response:
        return self.render("problem", status, problem=message or self.words["problem"]["address"])

    def download(self, kind: str, records: Iterable[Record], form: Format) -> Response:
        lines = export(kind, records, form, self._zone)
        pieces = map("".join, batched(lines, 500, strict=False))
        name = {"Content-Disposition": f'attachment; filename="{kind}-{self._agent.now():%Y-%m-%d}.{form}"'}
        return StreamingResponse(pieces, media_type=MEDIA[form], headers=name)

    def _when(self, moment: datetime, style: str = "moment") -> str:
        return format_datetime(moment, self.words["formats"][style], self._zone, self._agent.settings.language)


async def _answered(
    request: Request,
    respond: Callable[[Request], Awaitable[Response]],
    problem: Callable[[str | None, int], Response],
) -> Response:
    try:
        response = await respond(request)
    except Diverted as diverted:
        response = diverted.response
    except RequestValidationError:
        response = problem(None, 404)
    except OnRecordError as error:
        response = problem(str(error), 503 if isinstance(error, SourceUnavailable) else 400)
    response.headers.update(HEADERS)
    return response


def _value(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
