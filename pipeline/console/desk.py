"""Bookings, callback requests, and transactions that could not be confirmed."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from sqlalchemy import Row

from onrecord.agent import Agent
from onrecord.errors import OnRecordError
from onrecord.review.exports import Format
from onrecord.store.desk import BookingView, CallbackView
from pipeline.console.pages import ROWS, Form, Pages, go_to

Page = Annotated[int, Query(ge=0, le=1_000_000)]
Number = Annotated[int, Path(ge=1, lt=2**31)]


def desk_routes(agent: Agent, pages: Pages) -> APIRouter:
    router, desk, journal = pages.router(), pages.desk, pages.journal

    def listed(request: Request, template: str, rows: Sequence[Row[Any]], view: str, page: int) -> Response:
        names = agent.catalog.directory().names if agent.catalog else {}
        paging = {"rows": rows[:ROWS], "more": len(rows) > ROWS, "page": page, "view": view}
        return pages.show(request, template, 200, names=names, now=agent.now(), **paging)

    @router.get("/bookings")
    def bookings(request: Request, view: BookingView = "new", page: Page = 0) -> Response:
        return listed(request, "bookings", desk.bookings(view, agent.now(), ROWS + 1, page * ROWS), view, page)

    @router.get("/bookings.{form}")
    def export_bookings(form: Format, view: BookingView = "all") -> Response:
        return pages.download("bookings", (row._asdict() for row in desk.bookings(view, agent.now())), form)

    @router.post("/bookings/{code}/{step}")
    def change_booking(code: str, step: Literal["handled", "reopened", "cancelled"], view: BookingView) -> Response:
        if step == "cancelled":
            desk.cancel_booking(code, agent.now())
        else:
            desk.mark_booking(code, agent.now() if step == "handled" else None)
        return go_to("/bookings", view=view, done=step)

    @router.get("/callbacks")
    def callbacks(request: Request, view: CallbackView = "waiting", page: Page = 0) -> Response:
        return listed(request, "callbacks", desk.callbacks(view, ROWS + 1, page * ROWS), view, page)

    @router.get("/callbacks.{form}")
    def export_callbacks(form: Format, view: CallbackView = "all") -> Response:
        return pages.download("callbacks", (row._asdict() for row in desk.callbacks(view)), form)

    @router.post("/callbacks/{number}/{step}")
    def change_callback(number: Number, step: Literal["handled", "reopened"], view: CallbackView) -> Response:
        desk.mark_callback(number, agent.now() if step == "handled" else None)
        return go_to("/callbacks", view=view, done=step)

    @router.get("/unsettled")
    def unsettled(request: Request) -> Response:
        return pages.show(request, "unsettled", rows=journal.unsettled())

    @router.get("/unsettled.{form}")
    def export_unsettled(form: Format) -> Response:
        return pages.download("unsettled", (row._asdict() for row in journal.unsettled()), form)

    @router.post("/unsettled")
    def settle(form: Form) -> Response:
        if not journal.settle(form.get("key", "")):
            raise OnRecordError("This transaction has been settled already.")
        return go_to("/unsettled", done="settled")

    return router
