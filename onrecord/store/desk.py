"""What calls leave for staff to deal with: bookings and callback requests."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, Literal

from sqlalchemy import ColumnElement, Engine, Row, Select, Table, func, select

from onrecord.errors import OnRecordError, UnknownReference
from onrecord.routes.dispatch import Dispatch
from onrecord.store.database import transaction
from onrecord.store.diary import Diary
from onrecord.store.tables import bookings, callbacks
from onrecord.writes import Cancel

BookingView = Literal["new", "upcoming", "past", "all"]
CallbackView = Literal["waiting", "handled", "all"]


class Desk:
    """A booking is new until staff mark it handled, and new again once its caller moves or cancels it."""

    def __init__(self, engine: Engine, diary: Diary) -> None:
        self._engine, self._diary = engine, diary

    def bookings(
        self, view: BookingView, now: datetime, limit: int | None = None, offset: int = 0
    ) -> Sequence[Row[Any]]:
        order = bookings.c.starts.desc() if view == "past" else bookings.c.starts.asc()
        query = select(bookings).where(*_bookings_in(view, now)).order_by(order, bookings.c.code)
        return self._rows(query.limit(limit).offset(offset))

    def callbacks(self, view: CallbackView, limit: int | None = None, offset: int = 0) -> Sequence[Row[Any]]:
        """Whoever has waited longest comes first."""
        order = callbacks.c.id.asc() if view == "waiting" else callbacks.c.id.desc()
        return self._rows(select(callbacks).where(*_callbacks_in(view)).order_by(order).limit(limit).offset(offset))

    def backlog(self, now: datetime) -> dict[str, int]:
        waiting = {bookings: _bookings_in("new", now), callbacks: _callbacks_in("waiting")}
        return {
            table.name: self._rows(select(func.count()).select_from(table).where(*tests))[0][0]
            for table, tests in waiting.items()
        }

    def mark_booking(self, code: str, handled: datetime | None) -> None:
        self._mark(bookings, bookings.c.code == code, handled, f"No booking has the code {code!r}.")

    def mark_callback(self, number: int, handled: datetime | None) -> None:
        self._mark(callbacks, callbacks.c.id == number, handled, f"No callback request has the number {number}.")

    def cancel_booking(self, code: str, now: datetime) -> None:
        dispatch = Dispatch(self._diary.settings, self._engine)
        try:
            with self._diary.changing(Cancel(code), "", now) as cancel, transaction(self._engine) as connection:
                dispatch.booking_changed(connection, "cancel", cancel(connection), None, now)
                connection.execute(bookings.update().where(bookings.c.code == code).values(handled=now))
        except UnknownReference:
            raise OnRecordError(f"No upcoming booking has the code {code!r}. It may be past or cancelled.") from None

    def _mark(self, table: Table, this: ColumnElement[bool], handled: datetime | None, missing: str) -> None:
        with transaction(self._engine) as connection:
            if not connection.execute(table.update().where(this).values(handled=handled)).rowcount:
                raise OnRecordError(missing)

    def _rows(self, query: Select[*tuple[Any, ...]]) -> Sequence[Row[Any]]:
        with transaction(self._engine) as connection:
            return connection.execute(query).all()


def _bookings_in(view: BookingView, now: datetime) -> list[ColumnElement[bool]]:
    return {
        "new": [bookings.c.starts > now, bookings.c.handled.is_(None)],
        "upcoming": [bookings.c.starts > now, bookings.c.cancelled.is_(None)],
        "past": [bookings.c.starts <= now],
        "all": [],
    }[view]


def _callbacks_in(view: CallbackView) -> list[ColumnElement[bool]]:
    if view == "all":
        return []
    return [callbacks.c.handled.is_(None) if view == "waiting" else callbacks.c.handled.is_not(None)]
