"""Appointments: which times are free, and the changes that the executor makes."""

import math
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import UTC, date, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Engine, select
from sqlalchemy.exc import IntegrityError

from onrecord.errors import SlotTaken, UnknownReference
from onrecord.schedule import Schedule
from onrecord.settings import Settings
from onrecord.store.database import transaction
from onrecord.store.phones import ending, same_number
from onrecord.store.tables import bookings, holds
from onrecord.writes import Book

Obstacle = Literal["past", "notice", "too_far", "closed", "taken"]

TICK_SECONDS = 300
OFFER_EVERY_MINUTES = 30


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

    def as_result(self, operation: str) -> dict[str, Any]:
        when = {"date": self.start.date().isoformat(), "time": f"{self.start:%H:%M}"}
        return {"operation": operation, "code": self.code, "kind": self.kind, "item": self.item} | when


class Diary:
    """`ignoring` is the code of a booking that is being moved, whose own time counts as free."""

    def __init__(self, settings: Settings, engine: Engine) -> None:
        self.schedule = Schedule(settings)
        self._kinds = settings.appointments
        self._engine = engine

    def free(
        self, kind: str, item: str | None, day: date, now: datetime, ignoring: str | None = None
    ) -> list[datetime]:
        """The starts worth offering on a day, in order."""
        if not 0 <= (day - self._local(now).date()).days <= self._kinds[kind].days_ahead:
            return []
        starts = [start for start in self._starts(kind, day) if not self._broken_rule(kind, start, now)]
        return self._unheld(kind, item, starts, ignoring)

    def obstacle(
        self, kind: str, item: str | None, start: datetime, now: datetime, ignoring: str | None = None
    ) -> Obstacle | None:
        return self._broken_rule(kind, start, now) or (None if self._unheld(kind, item, [start], ignoring) else "taken")

    def find(self, phone: str, now: datetime) -> list[Booking]:
        with transaction(self._engine) as connection:
            similar = self._upcoming(connection, now, bookings.c.phone_ending == ending(phone))
        return [booking for booking in similar if same_number(booking.phone, phone)]

    def upcoming(self, now: datetime) -> list[Booking]:
        with transaction(self._engine) as connection:
            return self._upcoming(connection, now)

    def get(self, connection: Connection, code: str, now: datetime) -> Booking:
        """An upcoming booking, which no other transaction can change until this one ends."""
        connection.execute(select(bookings.c.code).where(bookings.c.code == code).with_for_update())
        for booking in self._upcoming(connection, now, bookings.c.code == code):
            return booking
        raise UnknownReference("No upcoming booking has this code.")

    def book(self, connection: Connection, wish: Book, call: str, now: datetime) -> Booking:
        codes = (str(100_000 + secrets.randbelow(900_000)) for _ in range(1000))
        code = next(c for c in codes if not connection.scalar(select(bookings.c.code).where(bookings.c.code == c)))
        who = {"name": wish.name, "phone": wish.phone, "phone_ending": ending(wish.phone), "call": call}
        what = {"code": code, "kind": wish.kind, "item": wish.item, "starts": wish.start, "ends": wish.start}
        connection.execute(bookings.insert().values(what | who))
        unplaced = Booking(code, wish.kind, wish.item, wish.start, wish.start, None, wish.name, wish.phone)
        return self.place(connection, unplaced, wish.start, now)

    def place(self, connection: Connection, booking: Booking, start: datetime, now: datetime) -> Booking:
        """Gives a booking its time, or a new one. On `SlotTaken` the caller rolls back, and it keeps the old one."""
        if rule := self._broken_rule(booking.kind, start, now):
            raise SlotTaken(rule)
        connection.execute(holds.delete().where(holds.c.booking == booking.code))
        for person in sorted(self._people(booking.kind), key=lambda person: person != booking.staff):
            rows = [
                {"resource": resource, "tick": tick, "booking": booking.code}
                for resource in _resources(person, booking.item)
                for tick in self._ticks(booking.kind, start)
            ]
            try:
                with connection.begin_nested():
                    connection.execute(holds.insert(), rows)
            except IntegrityError:
                continue
            end = self._end(booking.kind, start)
            this = bookings.update().where(bookings.c.code == booking.code)
            connection.execute(this.values(starts=start, ends=end, staff=person, handled=None))
            return replace(booking, start=self._local(start), end=self._local(end), staff=person)
        raise SlotTaken("taken")

    def cancel(self, connection: Connection, booking: Booking, now: datetime) -> Booking:
        connection.execute(holds.delete().where(holds.c.booking == booking.code))
        connection.execute(bookings.update().where(bookings.c.code == booking.code).values(cancelled=now, handled=None))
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

    def _unheld(self, kind: str, item: str | None, starts: list[datetime], ignoring: str | None) -> list[datetime]:
        if not starts:
            return []
        options = [_resources(person, item) for person in self._people(kind)]
        query = select(holds.c.resource, holds.c.tick).where(
            holds.c.resource.in_({resource for option in options for resource in option}),
            holds.c.tick.between(self._ticks(kind, starts[0])[0], self._ticks(kind, starts[-1])[-1]),
            holds.c.booking != (ignoring or ""),
        )
        with transaction(self._engine) as connection:
            held = {(resource, tick) for resource, tick in connection.execute(query)}
        return [
            start
            for start in starts
            if any(held.isdisjoint((r, t) for r in option for t in self._ticks(kind, start)) for option in options)
        ]

    def _upcoming(self, connection: Connection, now: datetime, *tests: ColumnElement[bool]) -> list[Booking]:
        query = select(bookings).where(bookings.c.cancelled.is_(None), bookings.c.starts > now, *tests)
        return [
            Booking(r.code, r.kind, r.item, self._local(r.starts), self._local(r.ends), r.staff, r.name, r.phone)
            for r in connection.execute(query.order_by(bookings.c.starts, bookings.c.code))
        ]

    def _people(self, kind: str) -> tuple[str | None, ...]:
        return self._kinds[kind].staff or (None,)

    def _end(self, kind: str, start: datetime) -> datetime:
        return start.astimezone(UTC) + timedelta(minutes=self._kinds[kind].minutes)

    def _ticks(self, kind: str, start: datetime) -> range:
        released = self._end(kind, start).timestamp() + self._kinds[kind].buffer_minutes * 60
        return range(math.floor(start.timestamp() / TICK_SECONDS), math.ceil(released / TICK_SECONDS))

    def _local(self, moment: datetime) -> datetime:
        return moment.astimezone(self.schedule.zone)


def _resources(person: str | None, item: str | None) -> list[str]:
    return ([f"item:{item}"] if item else []) + [f"staff:{person}" if person else "business"]
