"""What has yet to reach staff or a caller, and why."""

from typing import Literal

from fastapi import APIRouter, Request, Response

from onrecord.agent import Agent
from pipeline.console.desk import Page
from pipeline.console.pages import ROWS, Form, Pages, go_to


def delivery_routes(agent: Agent, pages: Pages) -> APIRouter:
    router, outbox = pages.router(), agent.dispatch.outbox

    @router.get("/deliveries")
    def deliveries(request: Request, page: Page = 0) -> Response:
        rows, subjects = outbox.undelivered(ROWS + 1, page * ROWS), agent.dispatch.writing.words["mail"]["subjects"]
        paging = {"rows": rows[:ROWS], "more": len(rows) > ROWS, "page": page, "view": None}
        return pages.show(request, "deliveries", 200, subjects=subjects, notify=agent.settings.notify, **paging)

    @router.post("/deliveries/{step}")
    def change_delivery(step: Literal["hastened", "discarded"], form: Form) -> Response:
        (outbox.hasten if step == "hastened" else outbox.discard)(form.get("id", ""))
        return go_to("/deliveries", done=step)

    return router
