"""Appointments: which times are free, and the changes that the executor makes."""

import secrets
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta
from operator import attrgetter
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Engine, Row, select

from onrecord.errors import SlotTaken, SourceUnavailable, UnknownReference
from onrecord.schedule import Schedule
from onrecord.settings import Settings
from onrecord.store import holds
from onrecord.store.database import transaction
from onrecord.store.phones import ending, same_number
from onrecord.store.tables import bookings
from onrecord.writes import Book, Cancel, Move

Obstacle = Literal["past", "notice", "too_far", "closed", "taken"]
Person = str | None
"""None is the business itself, for a kind of appointment that names no staff."""

OFFER_EVERY_MINUTES = 30
UID_PREFIX = "onrecord-"


class InDoubt(SourceUnavailable):
    """A calendar was asked for a change, and it cannot be told whether it made it."""


@dataclass(frozen=True)
class Booking:
    code: str
    kind: str
    item: str | None
    start: datetime
    end: datetime
    staff: str | None
    name: str
    phone: str
    uid: str = field(default_factory=lambda: f"{UID_PREFIX}{uuid.uuid4()}")
    """Names it in a calendar. Unlike the code, it is never used again and entitles nobody to anything."""
    revision: int = 0

    def as_result(self, operation: str) -> dict[str, Any]:
        when = {"date": self.start.date().isoformat(), "time": f"{self.start:%H:%M}"}
        return {"operation": operation, "code": self.code, "kind": self.kind, "item": self.item} | when


Change = Callable[[Connection], Booking]


def open_diary(settings: Settings, engine: Engine) -> Diary:
    if not settings.calendar:
        return Diary(settings, engine)
    from onrecord.calendars.diary import CalendarDiary

    return CalendarDiary(settings, engine)


class Diary:
    """The bookings in the store. `ignoring` is the code of one that is being moved, whose own time counts as free."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.settings, self.schedule = settings, Schedule(settings)
        self._kinds = settings.appointments
        self._engine = engine

    def free(
        self, kind: str, item: str | None, day: date, now: datetime, ignoring: str | None = None
    ) -> list[datetime]:
        """The starts worth offering on a day, in order."""
        if not 0 <= (day - self._local(now).date()).days <= self._kinds[kind].days_ahead:
            return []
        starts = [start for start in self._starts(kind, day) if not self._broken_rule(kind, start, now)]
        people = self._free_people(kind, item, starts, now, ignoring) if starts else []
        return [start for start, free in zip(starts, people, strict=True) if free]

    def obstacle(
        self, kind: str, item: str | None, start: datetime, now: datetime, ignoring: str | None = None
    ) -> Obstacle | None:
        if rule := self._broken_rule(kind, start, now):
            return rule
        return None if self._free_people(kind, item, [start], now, ignoring)[0] else "taken"

    def find(self, phone: str, now: datetime) -> list[Booking]:
        similar = self.upcoming(now, bookings.c.phone_ending == ending(phone))
        return [booking for booking in similar if same_number(booking.phone, phone)]

    def already_made(self, wish: Book, now: datetime) -> Booking | None:
        """A caller who was cut off before the confirmation asks again, and a colleague is still free at that time."""
        what = attrgetter("kind", "item", "start", "name")
        for booking in self.find(wish.phone, now):
            if what(booking) == what(wish) and not self.obstacle(wish.kind, wish.item, wish.start, now):
                return booking
        return None

    def upcoming(self, now: datetime, *tests: ColumnElement[bool]) -> list[Booking]:
        return self.standing(bookings.c.starts > now, *tests)

    def standing(self, *tests: ColumnElement[bool]) -> list[Booking]:
        """Those that are not cancelled, in order."""
        with transaction(self._engine) as connection:
            return self._standing(connection, *tests)

    def get(self, code: str, now: datetime) -> Booking:
        return _only(self.upcoming(now, bookings.c.code == code))

    def read(self, row: Row[Any]) -> Booking:
        start, end = self._local(row.starts), self._local(row.ends)
        return Booking(row.code, row.kind, row.item, start, end, row.staff, row.name, row.phone, row.uid, row.revision)

    def changing(self, write: Book | Move | Cancel, call: str, now: datetime) -> AbstractContextManager[Change]:
        """Gives the change, to be made in a transaction that ends inside the block. After `SlotTaken` that transaction
        must roll back, and then a booking that was to move keeps its old time."""

        def change(connection: Connection) -> Booking:
            if isinstance(write, Book):
                booking = self._insert(connection, self._draft(connection, write), call)
            else:
                booking = self._lock(connection, write.code, now)
            if isinstance(write, Cancel):
                return self._cancel(connection, booking, now)
            if rule := self._broken_rule(booking.kind, write.start, now):
                raise SlotTaken(rule)
            return self._place(connection, booking, write.start, self._people(booking.kind, booking.staff))

        return nullcontext(change)

    def catch_up(self, now: datetime) -> None:
        """Takes in what staff have changed elsewhere. Nothing but the agent changes this diary."""

    def following(self) -> AbstractContextManager[None]:
        """Catches up in the background."""
        return nullcontext()

    def _draft(self, connection: Connection, wish: Book) -> Booking:
        codes = (str(100_000 + secrets.randbelow(900_000)) for _ in range(1000))
        code = next(c for c in codes if not connection.scalar(select(bookings.c.code).where(bookings.c.code == c)))
        return Booking(code, wish.kind, wish.item, wish.start, wish.start, None, wish.name, wish.phone)

    def _insert(self, connection: Connection, booking: Booking, call: str) -> Booking:
        who = {"name": booking.name, "phone": booking.phone, "phone_ending": ending(booking.phone), "call": call}
        what = {"kind": booking.kind, "item": booking.item, "starts": booking.start, "ends": booking.end}
        connection.execute(bookings.insert().values(code=booking.code, uid=booking.uid, revision=0, **what, **who))
        return booking

    def _lock(self, connection: Connection, code: str, now: datetime) -> Booking:
        """An upcoming booking, which no other transaction can change until this one ends."""
        connection.execute(bookings.update().filter_by(code=code).values(revision=bookings.c.revision + 1))
        return _only(self._standing(connection, bookings.c.starts > now, bookings.c.code == code))

    def _place(self, connection: Connection, booking: Booking, start: datetime, people: Sequence[Person]) -> Booking:
        holds.release(connection, booking.code)
        for person in people:
            if holds.take(
                connection, booking.code, holds.needed(person, booking.item, *self._span(booking.kind, start))
            ):
                placed = self._placed(booking, start, person)
                this = bookings.update().filter_by(code=booking.code)
                connection.execute(this.values(starts=placed.start, ends=placed.end, staff=person, handled=None))
                return placed
        raise SlotTaken("taken")

    def _placed(self, booking: Booking, start: datetime, person: Person) -> Booking:
        return replace(booking, start=self._local(start), end=self._local(self._end(booking.kind, start)), staff=person)

    def _cancel(self, connection: Connection, booking: Booking, now: datetime) -> Booking:
        holds.release(connection, booking.code)
        connection.execute(bookings.update().filter_by(code=booking.code).values(cancelled=now, handled=None))
        return booking

    def _starts(self, kind: str, day: date) -> Iterator[datetime]:
        step = timedelta(minutes=min(self._kinds[kind].minutes, OFFER_EVERY_MINUTES))
        for opens, closes in self.schedule.stretches(day):
            for count in range((closes - opens) // step):
                start = self._local(opens + count * step)
                # When the clocks go back an hour comes twice, and its spoken time means the first.
                if start.date() == day and not start.fold:
                    yield start

    def _broken_rule(self, kind: str, start: datetime, now: datetime) -> Obstacle | None:
        # Datetimes of one zone subtract by the wall clock, which is wrong across a clock change.
        seconds_ahead = start.timestamp() - now.timestamp()
        if seconds_ahead <= 0:
            return "past"
        if seconds_ahead < self._kinds[kind].notice_minutes * 60:
            return "notice"
        day = self._local(start).date()
        if (day - self._local(now).date()).days > self._kinds[kind].days_ahead:
            return "too_far"
        begins = start.astimezone(UTC)
        skipped_by_clock_change = begins.astimezone(start.tzinfo).time() != start.time()
        end = self._end(kind, start)
        fits = any(opens <= begins and end <= closes for opens, closes in self.schedule.stretches(day))
        return None if fits and not skipped_by_clock_change else "closed"

    def _free_people(
        self, kind: str, item: str | None, starts: list[datetime], now: datetime, ignoring: str | None
    ) -> list[list[Person]]:
        """Who could take each start."""
        spans, people = [self._span(kind, start) for start in starts], self._people(kind)
        with transaction(self._engine) as connection:
            held = holds.held(connection, people, item, spans[0][0], spans[-1][1], ignoring)
        return [[person for person in people if held.isdisjoint(holds.needed(person, item, *span))] for span in spans]

    def _standing(self, connection: Connection, *tests: ColumnElement[bool]) -> list[Booking]:
        query = select(bookings).where(bookings.c.cancelled.is_(None), *tests)
        return [self.read(row) for row in connection.execute(query.order_by(bookings.c.starts, bookings.c.code))]

    def _people(self, kind: str, first: Person = None) -> list[Person]:
        return sorted(self._kinds[kind].staff or (None,), key=lambda person: person != first)

    def _end(self, kind: str, start: datetime) -> datetime:
        return start.astimezone(UTC) + timedelta(minutes=self._kinds[kind].minutes)

    def _span(self, kind: str, start: datetime) -> tuple[datetime, datetime]:
        """From its start to the end of its buffer."""
        return start.astimezone(UTC), self._end(kind, start) + timedelta(minutes=self._kinds[kind].buffer_minutes)

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.schedule.zone)


def _only(found: list[Booking]) -> Booking:
    if not found:
        raise UnknownReference("No upcoming booking has this code.")
    return found[0]
