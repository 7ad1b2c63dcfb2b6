"""Erases what was found. The store goes last, since it is what leads to the rest: a failed run can be repeated."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack
from datetime import datetime

from sqlalchemy import Connection, Engine

from onrecord.calendars.diary import CalendarDiary
from onrecord.erasure.files import Files
from onrecord.erasure.number import Number
from onrecord.erasure.traces import Traces
from onrecord.errors import OnRecordError, SourceUnavailable
from onrecord.settings import Settings
from onrecord.store.database import empty_log, is_shared, transaction
from onrecord.store.tables import bookings, erasures

CHECKPOINT_TRIES = 20


class Eraser:
    def __init__(
        self, settings: Settings, engine: Engine, traces: Traces, number: Number | None, now: datetime
    ) -> None:
        self._engine, self._now, self.traces = engine, now, traces
        self.files = Files(settings, traces.call_ids | traces.wordings, number)
        self.diary = CalendarDiary(settings, engine) if settings.calendar else None
        self.events: set[str] = set()
        """A calendar keeps them for longer than the store keeps their bookings."""
        if self.diary:
            calendar = self.diary.calendar
            self.events = {it.uid for it in traces.bookings if calendar.erases or it.starts > now}
            self.events.update(calendar.of_caller(number.text) if number else ())

    @property
    def found(self) -> bool:
        files = self.files
        return any((*self.traces.tables.values(), files.recordings, files.labels, files.cases, self.events))

    def erase(self) -> None:
        with ExitStack() as changes:
            finishes = [changes.enter_context(change) for change in self._erase_events()]
            self.files.erase()
            with transaction(self._engine) as connection:
                for finish in finishes:
                    finish(connection)
                self._delete_rows(connection)
        scrub(self._engine)

    def _erase_events(self) -> Iterator[AbstractContextManager[Callable[[Connection], None]]]:
        """An upcoming booking goes as a change. Else a server would take it for deleted by staff, and send word."""
        if not self.diary:
            return
        upcoming = self.diary.upcoming(self._now, bookings.c.uid.in_(self.events))
        for uid in self.events - {booking.uid for booking in upcoming}:
            self.diary.calendar.cancel(uid)
        for booking in upcoming:
            yield self.diary.changes.making(booking, None)

    def _delete_rows(self, connection: Connection) -> None:
        for table, rows in self.traces.tables.items():
            (key,) = table.primary_key
            connection.execute(table.delete().where(key.in_([row._mapping[key] for row in rows])))
        if is_shared(self._engine) and (traces := self.traces.call_ids | self.traces.wordings):
            connection.execute(erasures.insert().values(at=self._now), [{"trace": trace} for trace in traces])


def scrub(engine: Engine) -> None:
    try:
        if any(empty_log(engine, rebuild=attempt == 0) for attempt in range(CHECKPOINT_TRIES)):
            return
        obstacle = "A program is reading the file. Close it"
    except SourceUnavailable as error:
        obstacle = f"{error}. Make room on the disk"
    raise OnRecordError(
        f"The rows are gone, but their bytes may remain in store.sqlite. {obstacle}, and run this command again."
    )
