"""Liveness, readiness and Prometheus metrics."""

import hmac
import math
import os

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import JSONResponse
from prometheus_client import CONTENT_TYPE_LATEST, Gauge, disable_created_metrics, generate_latest
from sqlalchemy import select

from onrecord.agent import Agent
from onrecord.errors import SourceUnavailable
from onrecord.store.database import transaction
from onrecord.store.journal import Journal
from onrecord.store.tables import calls
from pipeline.switchboard import Switchboard

LINES = Gauge("onrecord_lines", "Calls that can go on at once.")
BUSY = Gauge("onrecord_lines_busy", "Calls in progress.")
DRAINING = Gauge("onrecord_draining", "1 once the server has been told to stop.")
STORE_UP = Gauge("onrecord_store_up", "1 if the ledger can be read.")
UNDELIVERED = Gauge("onrecord_deliveries_undelivered", "Callbacks, texts and notices that have yet to be delivered.")
UNSETTLED = Gauge("onrecord_writes_unsettled", "Writes whose outcome is unknown, for a person to check.")

disable_created_metrics()  # type: ignore[no-untyped-call]


def monitoring_router(lines: Switchboard, exposed: bool) -> APIRouter:
    router, variable = APIRouter(), lines.settings.web.metrics_token_env

    @router.api_route("/health/live", methods=["GET", "HEAD"])
    async def live() -> dict[str, str]:
        """Answered on the loop that carries the calls, so it stalls when they do."""
        return {"status": "live"}

    @router.api_route("/health/ready", methods=["GET", "HEAD"])
    def ready() -> Response:
        busy = "draining" if lines.draining else "full" if lines.full else None
        status = busy or ("ready" if _store_answers(lines.agent) else "store_down")
        return JSONResponse({"status": status}, 200 if status == "ready" else 503)

    @router.get("/metrics")
    def metrics(request: Request) -> Response:
        token, given = os.environ.get(variable, ""), request.headers.get("authorization", "")
        if (exposed or token) and not (token and hmac.compare_digest(given.encode(), f"Bearer {token}".encode())):
            detail = f"Send the token that the server was given in ${variable}, as a bearer token."
            raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})
        LINES.set(lines.capacity)
        BUSY.set(lines.busy)
        DRAINING.set(lines.draining)
        STORE_UP.set(up := _store_answers(lines.agent))
        UNDELIVERED.set(lines.agent.dispatch.undelivered() if up else math.nan)
        UNSETTLED.set(len(Journal(lines.agent.store).unsettled()) if up else math.nan)
        return Response(generate_latest(), media_type=CONTENT_TYPE_LATEST)

    return router


def _store_answers(agent: Agent) -> bool:
    try:
        with transaction(agent.store) as connection:
            connection.execute(select(calls.c.id).limit(1))
    except SourceUnavailable:
        return False
    return True
