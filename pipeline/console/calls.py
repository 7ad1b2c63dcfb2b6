"""Finding calls, reading one, and keeping a disputed turn as a test."""

from dataclasses import asdict
from functools import partial
from typing import Annotated, get_args

from fastapi import APIRouter, Depends, Request, Response
from fastapi import Query as Parameter
from fastapi.responses import FileResponse

from onrecord.agent import Agent
from onrecord.errors import OnRecordError
from onrecord.review.disputes import Expectation, save_case
from onrecord.review.explanation import changed_since, confidence, write_of
from onrecord.review.exports import Format, every_call, sentences
from onrecord.review.query import Query
from onrecord.store.folder import recording_file
from pipeline.console.pages import ROWS, Form, Pages, go_to

Search = Annotated[Query, Depends()]
Serial = Annotated[int | None, Parameter(ge=1, lt=2**31)]


def call_routes(agent: Agent, pages: Pages) -> APIRouter:
    router, ledger, settings = pages.router(), agent.ledger, agent.settings

    @router.get("")
    @router.get("/")
    def home() -> Response:
        return go_to("/calls")

    @router.get("/calls")
    def find(request: Request, query: Search, before: Serial = None) -> Response:
        show = partial(pages.show, request, "calls", query=asdict(query), before=before)
        try:
            wanted = query.filter(settings, before)
        except OnRecordError as error:
            return show(400, calls=[], more=False, problem=str(error))
        found = ledger.calls(ROWS + 1, wanted)
        return show(calls=found[:ROWS], more=len(found) > ROWS)

    @router.get("/calls.{form}")
    def export_found(query: Search, form: Format) -> Response:
        return pages.download("calls", sentences(agent.store, every_call(ledger, query.filter(settings))), form)

    @router.get("/calls/{call_id}")
    def read(request: Request, call_id: str) -> Response:
        call = ledger.call(call_id)
        events = ledger.events(call.id)
        started = next((event.at for event in events if event.event == "recording_started"), None)
        return pages.show(
            request,
            "call",
            call=call,
            exchanges=ledger.exchanges(call.id),
            events=events,
            recorded=started if recording_file(settings, call.id).exists() else None,
            confidence=confidence,
            write_of=partial(write_of, writes=pages.journal.of_call(call.id)),
            changed_since=partial(changed_since, catalog=agent.catalog, knowledge=agent.knowledge),
        )

    @router.get("/calls/{call_id}/export.{form}")
    def export_one(call_id: str, form: Format) -> Response:
        return pages.download("calls", sentences(agent.store, [ledger.call(call_id)]), form)

    @router.get("/calls/{call_id}/audio")
    def audio(call_id: str) -> Response:
        path = recording_file(settings, ledger.call(call_id).id)
        return FileResponse(path, media_type="audio/flac") if path.exists() else pages.problem(None, 404)

    @router.post("/calls/{call_id}/{reply}/case")
    def dispute(request: Request, call_id: str, reply: int, form: Form) -> Response:
        choices: tuple[Expectation, ...] = get_args(Expectation)
        expect = {str(choice): choice for choice in choices}.get(form.get("expect", ""), choices[0])
        path, case = save_case(settings, agent.store, agent.catalog, call_id, reply, expect, form.get("words", ""))
        return pages.show(request, "case", call=call_id, reply=reply, path=path, case=case)

    return router
