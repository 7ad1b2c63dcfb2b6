"""A diary of the owner's own. Its one table stands in for a practice management system."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from onrecord.calendars import Booking, Slot, SlotTaken
from onrecord.settings import Settings
from onrecord.store.folder import data_folder

TABLE = "CREATE TABLE IF NOT EXISTS visits (starts, ends, therapist, reference UNIQUE, patient, phone)"
SLOTS = "SELECT starts, ends, therapist, reference FROM visits"


class Practice:
    def __init__(self, settings: Settings) -> None:
        self._path = data_folder(settings) / "practice.sqlite"
        with self._visits() as visits:
            visits.execute(TABLE)

    def slots(self, start: datetime, end: datetime) -> list[Slot]:
        return self._slots("ends > ? AND starts < ?", start.timestamp(), end.timestamp())

    def find(self, uid: str) -> Slot | None:
        return next(iter(self._slots("reference = ?", uid)), None)

    def book(self, booking: Booking) -> None:
        with self._visits() as visits:
            place = _free_place(visits, booking)
            visits.execute("INSERT INTO visits VALUES (?, ?, ?, ?, ?, ?)", (*place, booking.name, booking.phone))

    def move(self, booking: Booking) -> None:
        with self._visits() as visits:
            place = _free_place(visits, booking)
            visits.execute("UPDATE visits SET starts = ?, ends = ?, therapist = ? WHERE reference = ?", place)

    def cancel(self, uid: str) -> None:
        with self._visits() as visits:
            visits.execute("DELETE FROM visits WHERE reference = ?", (uid,))

    def _slots(self, test: str, *values: object) -> list[Slot]:
        with self._visits() as visits:
            return [
                Slot(datetime.fromtimestamp(starts, UTC), datetime.fromtimestamp(ends, UTC), therapist, reference)
                for starts, ends, therapist, reference in visits.execute(f"{SLOTS} WHERE {test}", values)
            ]

    @contextmanager
    def _visits(self) -> Iterator[sqlite3.Connection]:
        """A connection for each use, since the methods are called from several threads."""
        with closing(sqlite3.connect(self._path)) as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection


def _free_place(visits: sqlite3.Connection, booking: Booking) -> tuple[float, float, str | None, str]:
    """The front desk may have given the time away a moment ago."""
    place = booking.start.timestamp(), booking.end.timestamp(), booking.staff, booking.uid
    overlapping = f"{SLOTS} WHERE ends > ? AND starts < ? AND therapist = ? AND reference IS NOT ?"
    if visits.execute(overlapping, place).fetchone():
        raise SlotTaken
    return place
