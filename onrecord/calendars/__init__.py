"""Bookings in a diary that staff use too. `Calendar` is all that such a diary has to offer."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol

from onrecord.errors import SlotTaken, SourceUnavailable
from onrecord.store.diary import Booking

__all__ = ["Booking", "Calendar", "Slot", "SlotTaken", "Unanswered"]


@dataclass(frozen=True)
class Slot:
    """A stretch of time that is taken. Its times have a zone."""

    start: datetime
    end: datetime
    staff: str | None = None
    """Whose time it is. None is everybody's."""
    uid: str | None = None
    """The booking's, if it is one."""

    def matches(self, booking: Booking) -> bool:
        # Datetimes of two zones never compare equal in the hour that a clock change repeats.
        ends = ((self.start, booking.start), (self.end, booking.end))
        return all(ours.timestamp() == its.timestamp() for ours, its in ends) and self.staff in (None, booking.staff)


class Calendar(Protocol):
    """Its methods are called from several threads, and raise when they cannot tell or cannot do it."""

    def slots(self, start: datetime, end: datetime) -> Iterable[Slot]:
        """All that is taken between two moments, bookings included."""

    def find(self, uid: str) -> Slot | None:
        """Where a booking is now. None means for certain that it is not there, or is cancelled."""

    def book(self, booking: Booking) -> None:
        """Keeps it under its `uid`. May refuse with `SlotTaken`, having changed nothing."""

    def move(self, booking: Booking) -> None:
        """Gives it the booking's `start`, `end` and `staff`. May refuse with `SlotTaken`, having changed nothing."""

    def cancel(self, uid: str) -> None:
        """Does nothing if it is not there."""


class Unanswered(SourceUnavailable):
    """A request was sent and got no answer, so it may yet take effect."""
