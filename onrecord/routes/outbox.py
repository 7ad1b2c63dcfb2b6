"""The table of deliveries. A row waits while it has a `due` time, and is given up if it has neither that nor a
`delivered` one. Its times are the wall clock's, even where the agent's own clock is stopped."""

import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Literal

from sqlalchemy import ColumnElement, Connection, Engine, Row, func, select

from onrecord.errors import OnRecordError
from onrecord.store.database import transaction
from onrecord.store.tables import deliveries

Channel = Literal["mail", "webhook", "sms"]
Delivery = Row[Any]

LEASE = timedelta(minutes=2)
"""Longer than any attempt. If a server dies in the middle of one, the delivery falls due again after this."""
UNDELIVERED, WAITING = deliveries.c.delivered.is_(None), deliveries.c.due.is_not(None)
TEXT = deliveries.c.channel == "sms"
GONE = "This message is no longer waiting to be sent."


def enqueue(
    connection: Connection, channel: Channel, payload: Mapping[str, Any], call: str, phone: str | None, held: bool
) -> str:
    """A `held` delivery is left for a while to the call that made it, which wants to know how it fared."""
    key, now = f"msg_{uuid.uuid4().hex}", datetime.now(UTC)
    what = {"id": key, "channel": channel, "payload": dict(payload), "call": call, "phone": phone}
    connection.execute(deliveries.insert().values(at=now, due=now + LEASE * held, attempts=0, **what))
    return key


def count(connection: Connection, *tests: ColumnElement[bool]) -> int:
    return connection.execute(select(func.count()).select_from(deliveries).where(*tests)).scalar_one()


class Outbox:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def take_due(self, channel: Channel) -> Delivery | None:
        due = (deliveries.c.channel == channel, deliveries.c.due <= datetime.now(UTC))
        while True:
            with transaction(self._engine) as connection:
                key = connection.scalar(select(deliveries.c.id).where(*due).order_by(deliveries.c.due).limit(1))
            if key is None:
                return None
            if taken := self._take(deliveries.c.id == key, *due):
                return taken

    def take_held(self, key: str) -> Delivery | None:
        return self._take(deliveries.c.id == key, deliveries.c.attempts == 0)

    def delivered(self, key: str) -> None:
        self._change(key, delivered=datetime.now(UTC), due=None, problem=None)

    def failed(self, key: str, problem: str, wait: timedelta | None) -> None:
        """With no `wait`, it is given up."""
        self._change(key, WAITING, problem=problem, due=None if wait is None else datetime.now(UTC) + wait)

    def undelivered(self, limit: int | None = None, offset: int = 0) -> Sequence[Delivery]:
        query = select(deliveries).where(UNDELIVERED).order_by(deliveries.c.at, deliveries.c.id)
        with transaction(self._engine) as connection:
            return connection.execute(query.limit(limit).offset(offset)).all()

    def backlog(self) -> int:
        with transaction(self._engine) as connection:
            return count(connection, UNDELIVERED)

    def hasten(self, key: str) -> None:
        """A text that was given up stays so: it is refused, late or out of date."""
        if not self._change(key, WAITING | ~TEXT, due=datetime.now(UTC)):
            raise OnRecordError(GONE)

    def discard(self, key: str) -> None:
        with transaction(self._engine) as connection:
            if not connection.execute(deliveries.delete().where(deliveries.c.id == key, UNDELIVERED)).rowcount:
                raise OnRecordError(GONE)

    def _take(self, *tests: ColumnElement[bool]) -> Delivery | None:
        """One statement both tests and takes, so of several servers only one gets the row."""
        lease = {"due": datetime.now(UTC) + LEASE, "attempts": deliveries.c.attempts + 1}
        with transaction(self._engine) as connection:
            return connection.execute(deliveries.update().where(*tests).values(lease).returning(deliveries)).first()

    def _change(self, key: str, *tests: ColumnElement[bool], **values: object) -> bool:
        with transaction(self._engine) as connection:
            this = deliveries.update().where(deliveries.c.id == key, UNDELIVERED, *tests)
            return bool(connection.execute(this.values(values)).rowcount)
