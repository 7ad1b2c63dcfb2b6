"""A diary made of CalDAV calendars: the business's, one for each member of staff, or both."""

import os
import re
import ssl
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import httpx

from onrecord.calendars import Booking, Slot
from onrecord.calendars.dav import Collection, Resource
from onrecord.calendars.events import read_booking, read_owner, read_slots, rewrite_event, write_event
from onrecord.errors import OnRecordError, SourceUnavailable, UnknownReference
from onrecord.settings import Settings
from onrecord.settings.storage import CalendarSettings
from onrecord.settings.web import THIS_MACHINE
from onrecord.store.diary import UID_PREFIX, Person
from onrecord.store.phones import home_country, same_caller

LATE_SECONDS = 20
"""How long an answer is still awaited after the caller has moved on, so that a slow first listing serves the next."""
MARGIN = timedelta(days=2)
"""A server places whole days and floating times in a zone of its own choosing."""


@dataclass(frozen=True)
class Listing:
    window: tuple[datetime, datetime]
    version: str | None
    slots: dict[str, list[Slot]]
    """By the text of each event, so that only those that changed are parsed again."""


class CalDav:
    def __init__(self, settings: Settings, declared: CalendarSettings) -> None:
        self._zone, self._country = ZoneInfo(settings.timezone), home_country(settings)
        addresses = _addresses(settings, declared)
        client = httpx.Client(
            auth=_login(declared),
            timeout=httpx.Timeout(LATE_SECONDS, connect=declared.timeout_seconds),
            trust_env=False,
            verify=ssl.create_default_context(),
        )
        self._calendars = {person: Collection(client, url, _setting(person)) for person, url in addresses.items()}
        self._listings: dict[Person, Listing] = {}

    def slots(self, start: datetime, end: datetime) -> list[Slot]:
        listings = self._each(lambda person: self._listing(person, start, end))
        return [slot for listing in listings.values() for slots in listing.slots.values() for slot in slots]

    def find(self, uid: str) -> Slot | None:
        slots = (read_booking(resource.text, self._zone, person) for person, resource in self._copies(uid))
        return next(filter(None, slots), None)

    def book(self, booking: Booking) -> None:
        self._calendars[self._home(booking)].create(booking.uid, write_event(booking))

    def move(self, booking: Booking) -> None:
        home, copies = self._home(booking), dict(self._copies(booking.uid))
        if not copies:
            raise UnknownReference("The booking is no longer in the calendar.")
        if in_place := copies.pop(home, None):
            slot = read_booking(in_place.text, self._zone, home)
            if not (slot and slot.matches(booking)):
                self._calendars[home].replace(in_place, rewrite_event(in_place.text, booking))
        else:
            self._calendars[home].create(booking.uid, rewrite_event(next(iter(copies.values())).text, booking))
        for person, resource in copies.items():
            self._calendars[person].delete(resource)

    def cancel(self, uid: str) -> None:
        for person, resource in self._copies(uid):
            self._calendars[person].delete(resource)

    def of_caller(self, phone: str) -> list[str]:
        owners = (read_owner(resource.text) for _, resource in self._copies(UID_PREFIX))
        return [uid for uid, its in owners if same_caller(its, phone, self._country)]

    def _home(self, booking: Booking) -> Person:
        for person in (booking.staff, None):
            if person in self._calendars:
                return person
        raise SourceUnavailable(f"A booking is with {booking.staff}, who has no calendar. Set calendar.url.")

    def _copies(self, uid: str) -> list[tuple[Person, Resource]]:
        found = self._each(lambda person: self._calendars[person].with_uid(uid))
        # A server that ignores the filter must not get somebody's own event changed or deleted.
        own = re.compile(rf"^UID[^:]*:{re.escape(uid)}", re.MULTILINE)
        return [(person, it) for person, resources in found.items() for it in resources if own.search(it.text)]

    def _listing(self, person: Person, start: datetime, end: datetime) -> Listing:
        calendar, last = self._calendars[person], self._listings.get(person)
        version = calendar.version()
        known = last.slots if last and last.window == (start, end) else {}
        if last and version and (last.window, last.version) == ((start, end), version):
            return last
        slots = {
            it.text: known[it.text] if it.text in known else self._read(it, person, start, end)
            for it in calendar.between(start - MARGIN, end + MARGIN)
        }
        self._listings[person] = listing = Listing((start, end), version, slots)
        return listing

    def _read(self, resource: Resource, person: Person, start: datetime, end: datetime) -> list[Slot]:
        try:
            return list(read_slots(resource.text, start, end, self._zone, person))
        except Exception as error:
            raise SourceUnavailable(
                f"{_setting(person)}: the event {resource.path.rpartition('/')[2]} cannot be read "
                f"({type(error).__name__}), so no time is known to be free. Delete it, or enter it again."
            ) from None

    def _each[T](self, ask: Callable[[Person], T]) -> dict[Person, T]:
        with ThreadPoolExecutor(len(self._calendars), "caldav") as pool:
            return dict(zip(self._calendars, pool.map(ask, self._calendars), strict=True))


def _setting(person: Person) -> str:
    return f"calendar.staff.{person}" if person else "calendar.url"


def _addresses(settings: Settings, declared: CalendarSettings) -> dict[Person, str]:
    addresses: dict[Person, str] = dict(declared.staff.items())
    if declared.url:
        addresses[None] = declared.url
    if mistake := next(_mistakes(settings, addresses, bool(declared.user)), None):
        raise OnRecordError(mistake)
    return addresses


def _mistakes(settings: Settings, addresses: dict[Person, str], logs_in: bool) -> Iterator[str]:
    people = {person for kind in settings.appointments.values() for person in kind.staff or (None,)}
    for person, address in addresses.items():
        if person is not None and person not in people:
            yield f"{_setting(person)}: no appointment has this name among its staff. Spell it as there."
        try:
            url = urlsplit(address)
            host, _ = url.hostname, url.port
        except ValueError:
            host = None
        if not host or url.scheme not in ("http", "https"):
            yield f"{_setting(person)} is not an address. Write it like https://dav.example.org/office/bookings/."
        elif "@" in url.netloc:
            yield f"{_setting(person)} holds a login. Take it out, and set calendar.user and calendar.password_env."
        elif logs_in and url.scheme == "http" and host not in THIS_MACHINE:
            yield f"{_setting(person)} would send its password unencrypted. Use https://."
    if len({address.rstrip("/") for address in addresses.values()}) < len(addresses):
        yield "calendar gives one address twice. Give a calendar that staff share once, as calendar.url."
    for person in people - addresses.keys() if None not in addresses else ():
        yield f"{person or 'An appointment with no staff'} has no calendar. Set {_setting(person)}."


def _login(declared: CalendarSettings) -> tuple[str, str] | None:
    if not (declared.user or declared.password_env):
        return None
    if not (declared.user and declared.password_env):
        raise OnRecordError("calendar.user and calendar.password_env go together. Set both.")
    if not (password := os.environ.get(declared.password_env)):
        raise OnRecordError(f"The calendar needs its password. Set the variable {declared.password_env}.")
    return declared.user, password
