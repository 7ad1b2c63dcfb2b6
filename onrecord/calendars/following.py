"""Takes into the store what staff do to a booking in their calendar: move it, hand it over, delete or restore it."""

import hashlib
import logging
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Engine, Row, select

from onrecord.calendars import Booking, Calendar, Slot, Unanswered
from onrecord.calendars.changes import Changes, agrees
from onrecord.errors import OnRecordError
from onrecord.routes.dispatch import Dispatch
from onrecord.store import holds
from onrecord.store.database import transaction
from onrecord.store.diary import Diary
from onrecord.store.tables import bookings, calendar_changes

log = logging.getLogger(__name__)

LONGEST_HOLD = timedelta(days=7)


class Follower:
    def __init__(self, engine: Engine, diary: Diary, calendar: Calendar, changes: Changes) -> None:
        self._engine, self._diary, self._calendar, self._changes = engine, diary, calendar, changes
        self._dispatch = Dispatch(diary.settings, engine)
        declared = diary.settings.calendar
        assert declared
        addresses = sorted(address.rstrip("/") for address in (declared.url or "", *declared.staff.values()))
        self.fingerprint = hashlib.sha256(repr((declared.python, addresses)).encode()).hexdigest()[:16]
        """A booking that was last seen under other settings has not been deleted: it has yet to be written."""

    def follow(self, slots: Iterable[Slot], now: datetime) -> None:
        listed = {slot.uid: slot for slot in sorted(slots, key=lambda slot: slot.start, reverse=True) if slot.uid}
        at_stake = ((bookings.c.starts > now) & bookings.c.cancelled.is_(None)) | bookings.c.uid.in_(listed)
        at_rest = bookings.c.uid.not_in(select(calendar_changes.c.uid))
        with transaction(self._engine) as connection:
            rows = connection.execute(select(bookings).where(at_stake, at_rest)).all()
        for row in rows:
            booking = None if row.cancelled else self._diary.read(row)
            if agrees(listed.get(row.uid), booking) and row.calendar == self.fingerprint:
                continue
            slot = self._calendar.find(row.uid)  # The listing is older than the row, and covers only its window.
            if slot is None and booking and row.calendar != self.fingerprint:
                self._publish(row)
            elif not agrees(slot, booking):
                self._take_in(row, slot, now)
            elif row.calendar != self.fingerprint:
                with transaction(self._engine) as connection:
                    self.mark(connection, row.uid)

    def mark(self, connection: Connection, uid: str) -> None:
        connection.execute(bookings.update().filter_by(uid=uid).values(calendar=self.fingerprint))

    def _publish(self, row: Row[Any]) -> None:
        booking = self._diary.read(row)
        try:
            with self._changes.making(booking, booking) as finish, transaction(self._engine) as connection:
                finish(connection)
                self.mark(connection, row.uid)
        except Unanswered:
            raise
        except OnRecordError as error:
            log.warning("An earlier booking could not be put in the calendar. Its time stays held. %s", error)

    def _take_in(self, row: Row[Any], slot: Slot | None, now: datetime) -> None:
        """The booking counts as new again, so the console shows that its caller may need telling."""
        person = (slot and slot.staff) or row.staff
        state: dict[str, Any] = {"cancelled": now}
        if slot:
            state = {"cancelled": None, "starts": slot.start, "ends": slot.end, "staff": person}
        as_read = bookings.update().filter_by(uid=row.uid, revision=row.revision)
        change = as_read.values(revision=row.revision + 1, handled=None, calendar=self.fingerprint, **state)
        with transaction(self._engine) as connection:
            if changed := connection.execute(change.returning(bookings)).first():
                booking = self._diary.read(changed)
                holds.release(connection, booking.code)
                if slot:
                    self._hold(connection, booking)
                operation = "cancel" if slot is None else "book" if row.cancelled else "move"
                self._dispatch.booking_changed(connection, operation, booking, None, now)

    def _hold(self, connection: Connection, booking: Booking) -> None:
        """Staff may put one booking on top of another. Both then stand, and the calendar shows both as taken."""
        kind, start = self._diary.settings.appointments.get(booking.kind), booking.start.astimezone(UTC)
        end = min(booking.end.astimezone(UTC), start + LONGEST_HOLD)
        end += timedelta(minutes=kind.buffer_minutes if kind else 0)
        held = holds.held(connection, [booking.staff], booking.item, start, end)
        wanted = holds.needed(booking.staff, booking.item, start, end)
        holds.take(connection, booking.code, (hold for hold in wanted if hold not in held))
