"""Idempotency keys. A write is entered as `unknown` before it is tried, and gets its outcome once."""

import json
from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, select
from sqlalchemy.exc import IntegrityError

from onrecord.store.database import transaction
from onrecord.store.phones import ending, same_number
from onrecord.store.tables import bookings, writes
from onrecord.writes import Outcome, Request, Write

UNSETTLED = ~writes.c.settled & writes.c.status.in_(("unknown", "done"))


class KeyReused(Exception):
    """The key belongs to another write, whose outcome must not pass for this one's."""


def operation(write: Write) -> str:
    return f"request:{write.transaction}" if isinstance(write, Request) else type(write).__name__.lower()


def request_json(write: Write) -> Any:
    return json.loads(json.dumps(dict(write.values) if isinstance(write, Request) else asdict(write), default=str))


class Journal:
    """A request to the owner's system stays unsettled until its outcome has reached a caller or the owner."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine

    def enter(self, key: str, write: Write, call: str, now: datetime) -> Outcome | None:
        """Stores a new key and returns None, or returns the outcome so far of a known one."""
        what = {"operation": operation(write), "request": request_json(write)}
        state = {"status": "unknown", "result": {}, "settled": not isinstance(write, Request)}
        with transaction(self._engine) as connection:
            try:
                with connection.begin_nested():
                    connection.execute(writes.insert().values(key=key, call=call, at=now, **what, **state))
            except IntegrityError:
                row = connection.execute(select(writes).where(writes.c.key == key)).one()
                if what != {"operation": row.operation, "request": row.request}:
                    raise KeyReused(key) from None
                return Outcome(row.status, row.result)
        return None

    def claim(self, connection: Connection, key: str) -> bool:
        """Locks a key that has no outcome yet, for the rest of the transaction."""
        undecided = writes.update().where(writes.c.key == key, writes.c.status == "unknown")
        return connection.execute(undecided.values(status="unknown")).rowcount == 1

    def store(self, connection: Connection, key: str, outcome: Outcome) -> Outcome:
        """Gives a key its outcome unless it has one, and returns the one that stands."""
        undecided = writes.update().where(writes.c.key == key, writes.c.status == "unknown")
        connection.execute(undecided.values(status=outcome.status, result=dict(outcome.result)))
        return Outcome(*connection.execute(select(writes.c.status, writes.c.result).where(writes.c.key == key)).one())

    def finish(self, key: str, outcome: Outcome) -> Outcome:
        with transaction(self._engine) as connection:
            return self.store(connection, key, outcome)

    def settle(self, key: str) -> bool:
        """False if there is no such unsettled request."""
        with transaction(self._engine) as connection:
            unsettled = writes.update().where(writes.c.key == key, ~writes.c.settled)
            return connection.execute(unsettled.values(settled=True)).rowcount == 1

    def unsettled(self) -> Sequence[Row[Any]]:
        """The requests that may have taken effect without anyone being told."""
        with transaction(self._engine) as connection:
            return connection.execute(select(writes).where(UNSETTLED).order_by(writes.c.at)).all()

    def bookings_then(self, phone: str, moment: datetime) -> list[dict[str, Any]]:
        """A caller's bookings as they stood at a past moment, each as the result that last confirmed it."""
        with transaction(self._engine) as connection:
            similar = connection.execute(select(bookings).where(bookings.c.phone_ending == ending(phone)))
            codes = [booking.code for booking in similar if same_number(booking.phone, phone)]
            earlier = select(writes.c.result).where(writes.c.result["code"].as_string().in_(codes))
            ours = writes.c.operation.in_(("book", "move", "cancel"))
            results = connection.scalars(earlier.where(ours, writes.c.at <= moment).order_by(writes.c.at))
            latest = {result["code"]: result for result in results}
        return [result for result in latest.values() if result["operation"] != "cancel"]

    def of_call(self, call: str) -> Sequence[Row[Any]]:
        with transaction(self._engine) as connection:
            return connection.execute(select(writes).where(writes.c.call == call).order_by(writes.c.at)).all()
