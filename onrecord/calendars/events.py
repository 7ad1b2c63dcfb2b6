"""Bookings as iCalendar events, and events as taken time."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time, tzinfo

import icalendar
import recurring_ical_events

from onrecord.calendars import Slot
from onrecord.plaintext import printable
from onrecord.store.diary import UID_PREFIX, Booking

PHONE = "X-ONRECORD-PHONE"
"""Lets a caller's events be erased after the store has forgotten them, whatever staff did to the description."""
TOO_FREQUENT = {"SECONDLY", "MINUTELY"}


def write_event(booking: Booking) -> bytes:
    return bytes(_calendar([booking]).to_ical())


def write_feed(name: str, bookings: Iterable[Booking]) -> bytes:
    calendar = _calendar(bookings)
    calendar.add("x-wr-calname", printable(name))
    calendar.add("x-published-ttl", "PT15M")
    return bytes(calendar.to_ical())


def rewrite_event(text: str, booking: Booking) -> bytes:
    """The event at the booking's time, with the notes and alarms that staff have given it."""
    calendar = icalendar.Calendar.from_ical(text.encode())
    event = calendar.events[0]
    for name in ("dtstart", "dtend", "duration", "dtstamp", "last-modified", "status"):
        event.pop(name, None)
    _add_times(event, booking)
    event.sequence += 1
    return bytes(calendar.to_ical())


def read_slots(text: str, start: datetime, end: datetime, zone: tzinfo, staff: str | None) -> Iterator[Slot]:
    """A whole day, and a time with no zone, are in `zone`."""
    calendar = icalendar.Calendar.from_ical(text.encode())
    for event in calendar.events:
        if any(rule["FREQ"][0] in TOO_FREQUENT for rule in event.rrules):
            raise ValueError("it repeats too often")
    for event in recurring_ical_events.of(calendar).between(start.astimezone(zone), end.astimezone(zone)):
        slot = _slot(event, zone, staff)
        # A booking stands even if staff choose to show it as free.
        if slot and (slot.uid or str(event.get("transp")).upper() != "TRANSPARENT"):
            yield slot


def read_booking(text: str, zone: tzinfo, staff: str | None) -> Slot | None:
    return _slot(_event(text), zone, staff)


def read_owner(text: str) -> tuple[str, str]:
    """A booking's uid and phone number."""
    event = _event(text)
    return event.uid, str(event.get(PHONE) or event.get("description", "")).partition("\n")[0]


def _event(text: str) -> icalendar.Event:
    return icalendar.Calendar.from_ical(text.encode()).events[0]


def _slot(event: icalendar.Event, zone: tzinfo, staff: str | None) -> Slot | None:
    if str(event.get("status")).upper() == "CANCELLED":
        return None
    start, end = _moment(event.start, zone), _moment(event.end, zone)
    return Slot(start, end, staff, event.uid if event.uid.startswith(UID_PREFIX) else None)


def _moment(when: date, zone: tzinfo) -> datetime:
    moment = when if isinstance(when, datetime) else datetime.combine(when, time.min)
    return (moment if moment.tzinfo else moment.replace(tzinfo=zone)).astimezone(UTC)


def _calendar(bookings: Iterable[Booking]) -> icalendar.Calendar:
    calendar = icalendar.Calendar()
    calendar.add("version", "2.0")
    calendar.add("prodid", "-//OnRecord//Bookings//EN")
    for booking in bookings:
        event = icalendar.Event()
        event.add("uid", booking.uid)
        event.add("sequence", booking.revision)
        _add_times(event, booking)
        what = " ".join(filter(None, (booking.kind.replace("_", " "), booking.item)))
        event.add("summary", printable(f"{booking.name}: {what}"))
        lines = (booking.phone, f"#{booking.code}", booking.staff)
        event.add("description", "\n".join(printable(line) for line in lines if line))
        event.add(PHONE, printable(booking.phone))
        calendar.add_component(event)
    return calendar


def _add_times(event: icalendar.Event, booking: Booking) -> None:
    event.add("dtstamp", datetime.now(UTC))
    event.add("dtstart", booking.start.astimezone(UTC))
    event.add("dtend", booking.end.astimezone(UTC))
