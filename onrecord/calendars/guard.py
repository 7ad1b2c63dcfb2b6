"""Opens the calendar that the settings name, and keeps a slow or faulty one from harming a call."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future, wait
from datetime import datetime
from threading import Thread
from typing import Any

from onrecord.calendars import Booking, Calendar, Slot, Unanswered
from onrecord.errors import OnRecordError, SlotTaken, SourceUnavailable, UnknownReference
from onrecord.plugins import load
from onrecord.settings import Settings

METHODS = ("slots", "find", "book", "move", "cancel")
SEARCH_SECONDS = 120


def open_calendar(settings: Settings) -> Guarded:
    declared = settings.calendar
    assert declared
    if bool(declared.python) == bool(declared.url or declared.staff):
        raise OnRecordError("calendar needs either CalDAV addresses (url, staff) or a diary of your own (python).")
    if not declared.python:
        from onrecord.calendars.caldav import CalDav

        return Guarded(CalDav(settings, declared), declared.timeout_seconds)
    make = load("calendar.python", declared.python, settings.folder)
    try:
        calendar = make(settings)
    except Exception as error:
        raise OnRecordError(f"calendar.python: {declared.python} failed ({type(error).__name__}: {error}).") from error
    if missing := [name for name in METHODS if not callable(getattr(calendar, name, None))]:
        raise OnRecordError(f"calendar.python: {declared.python} lacks the methods {', '.join(missing)}. Add them.")
    return Guarded(calendar, declared.timeout_seconds)


class Guarded:
    """Each method returns in time, or raises `SlotTaken`, `UnknownReference` or `SourceUnavailable`."""

    def __init__(self, calendar: Calendar, seconds: float) -> None:
        self._calendar, self._seconds = calendar, seconds
        self._of_caller: Callable[[str], Iterable[str]] | None = getattr(calendar, "of_caller", None)
        self.erases = self._of_caller is not None
        """Whether past bookings may be removed. Otherwise cancelling one would falsify the record of a visit."""

    def slots(self, start: datetime, end: datetime) -> list[Slot]:
        return self._ask(lambda: _checked(self._calendar.slots(start, end)))

    def find(self, uid: str) -> Slot | None:
        slot = self._ask(lambda: self._calendar.find(uid))
        return None if slot is None else _checked([slot])[0]

    def book(self, booking: Booking) -> None:
        self._ask(lambda: self._calendar.book(booking))

    def move(self, booking: Booking) -> None:
        self._ask(lambda: self._calendar.move(booking))

    def cancel(self, uid: str) -> None:
        self._ask(lambda: self._calendar.cancel(uid))

    def of_caller(self, phone: str) -> list[str]:
        search = self._of_caller
        return self._ask(lambda: list(search(phone)), SEARCH_SECONDS) if search else []

    def _ask[T](self, question: Callable[[], T], seconds: float | None = None) -> T:
        answer: Future[T] = Future()

        def ask() -> None:
            try:
                answer.set_result(question())
            except (SlotTaken, UnknownReference, SourceUnavailable) as error:
                answer.set_exception(error)
            except Exception as error:
                # The message may quote a caller's details, so only its type is passed on.
                failure = Unanswered if isinstance(error, TimeoutError) else SourceUnavailable
                answer.set_exception(failure(f"The calendar failed with {type(error).__name__}."))

        # A daemon, because a function that hangs cannot be stopped, and must not keep the server from exiting.
        Thread(target=ask, name="calendar", daemon=True).start()
        if not wait([answer], seconds or self._seconds).done:
            raise Unanswered(
                "The calendar gave no answer in time. Check its server, or raise calendar.timeout_seconds."
            )
        return answer.result()


def _checked(slots: Iterable[Any]) -> list[Slot]:
    listed = list(slots)
    for slot in listed:
        zoned = isinstance(slot, Slot) and all(getattr(moment, "tzinfo", None) for moment in (slot.start, slot.end))
        if not zoned or slot.end < slot.start:
            raise SourceUnavailable("The calendar must give each Slot a start and a later end, both with a time zone.")
    return listed
