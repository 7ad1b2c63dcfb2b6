"""The bookings as an iCalendar feed. A calendar app cannot log in, so the address itself is the secret."""

from datetime import timedelta

from fastapi import APIRouter, HTTPException, Response

from onrecord.agent import Agent
from onrecord.errors import SourceUnavailable
from onrecord.store import feeds
from onrecord.store.tables import bookings

LOOKS_BACK = timedelta(days=30)


def feed_router(agent: Agent) -> APIRouter:
    router = APIRouter()

    @router.api_route(feeds.PATH, methods=["GET", "HEAD"])
    def feed(token: str, staff: str | None = None) -> Response:
        from onrecord.calendars.events import write_feed

        try:
            if not feeds.admits(agent.store, token):
                raise HTTPException(404)
            recent = agent.diary.standing(bookings.c.ends > agent.now() - LOOKS_BACK)
        except SourceUnavailable:
            # An empty feed would tell the app that every booking is off.
            raise HTTPException(503, "The bookings cannot be read just now.") from None
        known = {person for kind in agent.settings.appointments.values() for person in kind.staff}
        if staff is not None and staff not in known:
            raise HTTPException(404, f"Nobody on the staff has this name. Known: {', '.join(sorted(known))}.")
        listed = [booking for booking in recent if staff in (None, booking.staff)]
        headers = {"Cache-Control": "no-store", "X-Robots-Tag": "noindex"}
        return Response(write_feed(agent.settings.name, listed), media_type="text/calendar", headers=headers)

    return router
