"""Turns what happens on calls into deliveries. Each is queued in the transaction of the change that it tells of, so
neither exists without the other. Nothing leaves the process except inside `running`."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from typing import TYPE_CHECKING, Any

from sqlalchemy import Connection, Engine, func, select

from onrecord.errors import OnRecordError
from onrecord.routes.carrier import Carrier
from onrecord.routes.courier import Courier
from onrecord.routes.outbox import TEXT, UNDELIVERED, Channel, Outbox, count, enqueue
from onrecord.routes.texts import Texts
from onrecord.routes.writing import Writing
from onrecord.settings import Settings
from onrecord.store.callbacks import add_callback
from onrecord.store.database import transaction
from onrecord.store.tables import deliveries
from onrecord.transfer import Transfer
from onrecord.writes import Callback, Text

if TYPE_CHECKING:
    from onrecord.store.diary import Booking

BOOKING_EVENTS = {"book": "booking.created", "move": "booking.moved", "cancel": "booking.cancelled"}
TEXTS_LOCK = 0x736D73
SPARE_SECONDS = 1


class Dispatch:
    def __init__(self, settings: Settings, engine: Engine, item_name: Callable[[str], str] = str) -> None:
        self._settings, self._engine, self._item_name = settings, engine, item_name
        self.outbox, self.texts, self.writing = Outbox(engine), Texts(settings, engine), Writing(settings)
        self._courier: Courier | None = None

    def perform(self, connection: Connection, write: Callback | Text, call: str, now: datetime) -> dict[str, Any]:
        kind, route = type(write).__name__.lower(), self._settings.routes.get(write.route or "")
        if write.route is not None and not (route and route.type == kind):
            raise OnRecordError(f"There is no {kind} route {write.route!r}.")
        if isinstance(write, Text):
            return {"operation": kind, "id": self._text(connection, write, call)}
        number = add_callback(connection, write, call, now)
        self._tell_staff(connection, "callback.requested", {"id": number} | asdict(write), call, now)
        return {"operation": kind, "id": number}

    def booking_changed(
        self, connection: Connection, operation: str, booking: Booking, call: str | None, now: datetime
    ) -> None:
        """With no `call`, staff made the change."""
        what = {"code": booking.code, "kind": booking.kind, "item": booking.item, "staff": booking.staff}
        when = {"start": booking.start.isoformat(), "end": booking.end.isoformat()}
        who = {"name": booking.name, "phone": booking.phone, "by": "caller" if call else "staff"}
        self._tell_staff(connection, BOOKING_EVENTS[operation], what | when | who, call, now)
        if mobile := self.texts.mobile(booking.phone):
            self._correct_texts(connection, operation, booking, mobile, by_staff=not call)

    def transfer_started(self, call: str, transfer: Transfer, phone: str | None, now: datetime) -> None:
        what = {"route": transfer.route, "to": transfer.to, "summary": transfer.summary, "phone": phone}
        with transaction(self._engine) as connection:
            self._tell_staff(connection, "transfer.started", what, call, now)

    def send_text(self, key: str) -> bool:
        """Tries a text that `perform` has queued, while its caller waits. True only if the gateway accepted it."""
        courier, gateway = self._courier, self._settings.notify.sms
        return bool(courier and gateway and courier.send_held(key, gateway.timeout_seconds + SPARE_SECONDS))

    def undelivered(self) -> int:
        return self.outbox.backlog()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Delivers in the background. A missing secret is reported on entry."""
        self._courier = Courier(self.outbox, dict(self._carriers()))
        try:
            with self._courier.rounds():
                yield
        finally:
            self._courier = None

    def _carriers(self) -> Iterator[tuple[Channel, Carrier]]:
        notify = self._settings.notify
        if notify.mail:
            from onrecord.routes.mail import Mail

            yield "mail", Mail(notify.mail, self.writing, self._item_name)
        if notify.webhook:
            from onrecord.routes.webhook import Webhook

            yield "webhook", Webhook(notify.webhook)
        if notify.sms:
            from onrecord.routes.gateway import Gateway

            yield "sms", Gateway(notify.sms)

    def _text(self, connection: Connection, text: Text, call: str) -> str:
        """The dialogue offers no text beyond the limits. This is the same rule, at the last moment."""
        if connection.dialect.name == "postgresql":  # SQLite has one writer at a time anyway.
            connection.execute(select(func.pg_advisory_xact_lock(TEXTS_LOCK)))
        mobile = self.texts.mobile(text.phone)
        if not (mobile and self.texts.within_limits(connection, call, mobile)):
            raise OnRecordError("The number or the limits of [notify.sms] do not allow this text.")
        return enqueue(connection, "sms", {"text": text.message, "code": text.booking}, call, mobile, held=True)

    def _correct_texts(
        self, connection: Connection, operation: str, booking: Booking, mobile: str, by_staff: bool
    ) -> None:
        """A caller who asked for this booking's confirmation by text would otherwise go on relying on it."""
        earlier = (TEXT, deliveries.c.phone == mobile, deliveries.c.payload["code"].as_string() == booking.code)
        outdated = deliveries.update().where(*earlier, UNDELIVERED)
        connection.execute(outdated.values(due=None, problem="The booking has changed since, so it is not sent."))
        if by_staff and count(connection, *earlier):
            key = "cancelled_by_staff" if operation == "cancel" else "moved_by_staff"
            text = self.writing.text(key, kind=booking.kind.replace("_", " "), when=self.writing.when(booking.start))
            enqueue(connection, "sms", {"text": text, "code": booking.code}, "", mobile, held=False)

    def _tell_staff(
        self, connection: Connection, event: str, data: Mapping[str, Any], call: str | None, now: datetime
    ) -> None:
        payload = {
            "type": event,
            "timestamp": now.isoformat(timespec="seconds"),
            "data": {**data, "call": call or None},
        }
        channels: tuple[Channel, ...] = ("mail", "webhook")
        for channel in channels:
            if (wanted := getattr(self._settings.notify, channel)) and event.partition(".")[0] in wanted.events:
                enqueue(connection, channel, payload, call or "", data["phone"], held=False)
