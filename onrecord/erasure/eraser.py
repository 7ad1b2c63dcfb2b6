"""Erases what was found. The store goes last, since it is what leads to the rest: a failed run can be repeated."""

from datetime import datetime

from sqlalchemy import Engine

from onrecord.erasure.files import Files
from onrecord.erasure.number import Number
from onrecord.erasure.traces import Traces
from onrecord.errors import OnRecordError
from onrecord.settings import Settings
from onrecord.store.database import empty_log, is_shared, transaction
from onrecord.store.tables import erasures

CHECKPOINT_TRIES = 20


class Eraser:
    def __init__(self, settings: Settings, engine: Engine, traces: Traces, number: Number | None) -> None:
        self._engine, self._number, self.traces = engine, number, traces
        self.files = Files(settings, traces.call_ids | traces.wordings, number)
        self.calendar = None
        if settings.calendar:
            from onrecord.calendars.guard import open_calendar

            self.calendar = open_calendar(settings)

    @property
    def found(self) -> bool:
        return any((*self.traces.tables.values(), self.files.recordings, self.files.labels, self.files.cases))

    def erase(self, now: datetime) -> None:
        self._erase_events(now)
        self.files.erase()
        with transaction(self._engine) as connection:
            for table, rows in self.traces.tables.items():
                (key,) = table.primary_key
                connection.execute(table.delete().where(key.in_([row._mapping[key] for row in rows])))
            if is_shared(self._engine) and (traces := self.traces.call_ids | self.traces.wordings):
                connection.execute(erasures.insert().values(at=now), [{"trace": trace} for trace in traces])
        scrub(self._engine)

    def _erase_events(self, now: datetime) -> None:
        if not self.calendar:
            return
        for booking in self.traces.bookings:
            # In a diary of the owner's own, cancelling would falsify the record of a visit that took place.
            if booking.starts > now or (self.calendar.erases and not self._number):
                self.calendar.cancel(booking.uid)
        if self._number:
            self.calendar.erase(self._number.text)


def scrub(engine: Engine) -> None:
    if not any(empty_log(engine, rebuild=attempt == 0) for attempt in range(CHECKPOINT_TRIES)):
        raise OnRecordError(
            "The records are erased, but a program that is reading store.sqlite keeps old copies in its log. "
            "Close it, and run this command again."
        )
