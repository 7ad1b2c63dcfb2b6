"""Bookings that live in a calendar. The calendar says what is taken and where each booking is now. The store still
arbitrates between callers, and keeps whose booking is whose."""

import logging
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import datetime, time, timedelta
from time import monotonic

from sqlalchemy import Connection, Engine, func, select

from onrecord.calendars import Slot
from onrecord.calendars.changes import Changes
from onrecord.calendars.following import Follower
from onrecord.calendars.guard import open_calendar
from onrecord.errors import SlotTaken, SourceUnavailable
from onrecord.periodic import every
from onrecord.settings import Settings
from onrecord.store.database import transaction
from onrecord.store.diary import Booking, Change, Diary, Person
from onrecord.store.tables import bookings
from onrecord.writes import Book, Cancel, Move

log = logging.getLogger(__name__)

TURN_SECONDS = 2
"""For this long, the questions of one turn share one look at the calendar."""
FOLLOW_SECONDS = 60


class CalendarDiary(Diary):
    def __init__(self, settings: Settings, engine: Engine) -> None:
        super().__init__(settings, engine)
        self.calendar = open_calendar(settings)
        self.changes = Changes(engine, self, self.calendar)
        self._follower = Follower(engine, self, self.calendar, self.changes)
        self._turn = threading.local()

    def find(self, phone: str, now: datetime) -> list[Booking]:
        self._taken(now)
        return super().find(phone, now)

    def catch_up(self, now: datetime) -> None:
        self._look(now)

    def following(self) -> AbstractContextManager[None]:
        return every(FOLLOW_SECONDS, "Reading the calendar", lambda: self.catch_up(datetime.now(self.schedule.zone)))

    @contextmanager
    def changing(self, write: Book | Move | Cancel, call: str, now: datetime) -> Iterator[Change]:
        self._look(now)  # Afresh: an appointment may have been added since the read-back.
        if isinstance(write, Book):
            with transaction(self._engine) as connection:
                before, booking = None, self._draft(connection, write)
        else:
            before = booking = self.get(write.code, now)
        after = None if isinstance(write, Cancel) else self._chosen(booking, write.start, now)
        self._turn.look = None

        def change(connection: Connection) -> Booking:
            finish(connection)
            current = self._lock(connection, booking.code, now) if before else self._insert(connection, booking, call)
            self._follower.mark(connection, booking.uid)
            if after is None:
                return self._cancel(connection, current, now)
            return self._place(connection, current, after.start, [after.staff])

        with self.changes.making(before, after) as finish:
            yield change

    def _chosen(self, booking: Booking, start: datetime, now: datetime) -> Booking:
        if rule := self._broken_rule(booking.kind, start, now):
            raise SlotTaken(rule)
        (free,) = self._free_people(booking.kind, booking.item, [start], now, booking.code)
        if not free:
            raise SlotTaken("taken")
        return self._placed(booking, start, booking.staff if booking.staff in free else free[0])

    def _free_people(
        self, kind: str, item: str | None, starts: list[datetime], now: datetime, ignoring: str | None
    ) -> list[list[Person]]:
        spans = [self._span(kind, start) for start in starts]
        near = [slot for slot in self._taken(now) if slot.start < spans[-1][1] and spans[0][0] < slot.end]
        ours = {it.uid: it for it in self.standing(bookings.c.uid.in_({slot.uid for slot in near if slot.uid}))}

        def blocks(slot: Slot, person: Person) -> bool:
            if booking := ours.get(slot.uid or ""):
                # In a calendar that staff share, a booking takes only its own person.
                return booking.code != ignoring and person == (slot.staff or booking.staff)
            return slot.staff in (None, person)

        return [
            [p for p in people if not any(s.start < end and start < s.end and blocks(s, p) for s in near)]
            for (start, end), people in zip(spans, super()._free_people(kind, item, starts, now, ignoring), strict=True)
        ]

    def _taken(self, now: datetime) -> list[Slot]:
        """A call has a thread to itself, and a turn has one `now`."""
        look: tuple[datetime, float, list[Slot]] | None = getattr(self._turn, "look", None)
        if look and look[0] == now and monotonic() - look[1] < TURN_SECONDS:
            return look[2]
        try:
            return self._look(now)
        except SourceUnavailable as error:
            log.warning("The calendar cannot be read, so no time is offered: %s", error)
            raise

    def _look(self, now: datetime) -> list[Slot]:
        self._turn.look = None
        self.changes.repair()
        slots = self.calendar.slots(*self._window(now))
        self._follower.follow(slots, now)
        self._turn.look = now, monotonic(), slots
        return slots

    def _window(self, now: datetime) -> tuple[datetime, datetime]:
        """All that can be or has been booked, in whole days, so that it stays the same from turn to turn."""
        with transaction(self._engine) as connection:
            latest = connection.scalar(select(func.max(bookings.c.starts)).where(bookings.c.cancelled.is_(None)))
        today = self._local(now).date()
        last = today + timedelta(max((kind.days_ahead for kind in self._kinds.values()), default=0))
        last = max(last, self._local(latest or now).date()) + timedelta(3)
        zone = self.schedule.zone
        return datetime.combine(today, time.min, zone), datetime.combine(last, time.min, zone)
