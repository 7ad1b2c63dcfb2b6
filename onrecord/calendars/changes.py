"""Keeps a calendar and the store in step across a timeout or a crash.

A change is entered in the store, then made in the calendar, then committed, which removes the entry. So an entry that
is left behind marks a change that nobody was told of, and its event is put back to what the store says.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, Engine, select
from sqlalchemy.exc import IntegrityError

from onrecord.calendars import Booking, Calendar, Slot, Unanswered
from onrecord.errors import OnRecordError, SlotTaken, SourceUnavailable, UnknownReference
from onrecord.store.database import transaction
from onrecord.store.diary import Diary, InDoubt
from onrecord.store.tables import bookings
from onrecord.store.tables import calendar_changes as changes

log = logging.getLogger(__name__)

Entry = dict[str, Any]
"""The columns that tell a change from the next one to the same booking."""
LEASE = timedelta(minutes=2)
"""How long a change may take, and a request that got no answer is still expected to land."""
BUSY = "This booking is being changed elsewhere. Try again in two minutes."


def agrees(slot: Slot | None, booking: Booking | None) -> bool:
    """None is no event, or no standing booking."""
    return slot.matches(booking) if slot and booking else slot is None and booking is None


class Changes:
    def __init__(self, engine: Engine, diary: Diary, calendar: Calendar) -> None:
        self._engine, self._diary, self._calendar = engine, diary, calendar

    @contextmanager
    def making(self, before: Booking | None, after: Booking | None) -> Iterator[Callable[[Connection], None]]:
        """Changes the event on entry, and changes it back unless the function given is committed in the block."""
        booking = before or after
        assert booking
        entry = self._enter(booking.uid, before)

        def finish(connection: Connection) -> None:
            if not connection.execute(changes.delete().filter_by(**entry, abandoned=False)).rowcount:
                raise SourceUnavailable("A change to the calendar took so long that it was given up.")

        try:
            self._make(booking.uid, before, after)
        except SlotTaken, UnknownReference:
            self._remove(entry)
            raise
        except InDoubt:
            with suppress(SourceUnavailable):
                self._abandon(entry)
            raise
        except SourceUnavailable:
            self._take_back(entry)
            raise
        try:
            yield finish
        finally:
            self._take_back(entry)

    def repair(self) -> None:
        now = datetime.now(UTC)
        with transaction(self._engine) as connection:
            left = connection.execute(select(changes).where(changes.c.abandoned | (changes.c.expires < now))).all()
        for change in left:
            entry = {"uid": change.uid, "expires": change.expires}
            try:
                if self._abandon(entry):
                    self._undo(change.uid)
                if change.expires < now:
                    self._remove(entry)
            except Unanswered:
                raise
            except OnRecordError as error:
                log.warning("An unfinished change is still in the calendar: %s", error)

    def _enter(self, uid: str, before: Booking | None) -> Entry:
        entry = {"uid": uid, "expires": datetime.now(UTC) + LEASE}
        with transaction(self._engine) as connection:
            try:
                connection.execute(changes.insert().values(**entry, abandoned=False))
            except IntegrityError:
                raise SourceUnavailable(BUSY) from None
            if before:
                as_read = bookings.update().filter_by(uid=uid, revision=before.revision)
                if not connection.execute(as_read.values(revision=before.revision + 1)).rowcount:
                    raise SourceUnavailable(BUSY)
        return entry

    def _make(self, uid: str, before: Booking | None, after: Booking | None) -> None:
        try:
            if after is None:
                self._calendar.cancel(uid)
            elif before is None or before is after:
                self._calendar.book(after)
            else:
                self._calendar.move(after)
        except Unanswered as error:
            # An event that goes to another person is written and then deleted, so finding it would prove only half.
            handed_over = before and after and before.staff != after.staff
            with suppress(SourceUnavailable):
                if not handed_over and agrees(self._calendar.find(uid), after):
                    return
            raise InDoubt(f"{error} The change will be taken back.") from error

    def _take_back(self, entry: Entry) -> None:
        with suppress(OnRecordError):  # The entry stays, and `repair` tries again.
            if self._abandon(entry):
                self._undo(entry["uid"])
                self._remove(entry)

    def _undo(self, uid: str) -> None:
        standing = next(iter(self._diary.standing(bookings.c.uid == uid)), None)
        slot = self._calendar.find(uid)
        if standing is None:
            if slot:
                self._calendar.cancel(uid)
        elif slot is None:
            self._calendar.book(standing)
        else:
            self._calendar.move(standing)

    def _abandon(self, entry: Entry) -> bool:
        """Makes sure that the change is never committed. False if it has been."""
        with transaction(self._engine) as connection:
            return bool(connection.execute(changes.update().filter_by(**entry).values(abandoned=True)).rowcount)

    def _remove(self, entry: Entry) -> None:
        with transaction(self._engine) as connection:
            connection.execute(changes.delete().filter_by(**entry))
