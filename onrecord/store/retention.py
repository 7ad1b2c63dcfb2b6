"""Removes what has been kept for longer than `store.keep_days`. Work that is still open stays, however old."""

import time
from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Engine, Table, select

from onrecord.periodic import every
from onrecord.routes.outbox import UNDELIVERED
from onrecord.settings import Settings
from onrecord.store.database import empty_log, transaction
from onrecord.store.folder import recordings_folder
from onrecord.store.journal import UNSETTLED
from onrecord.store.tables import bookings, callbacks, calls, deliveries, erasures, refusals, writes

EVERY_SECONDS = 600
BATCH, PAUSE_SECONDS = 50, 0.15
"""Rows in one transaction, and the gap after it. A call that waits for SQLite's lock tries ten times a second."""


def running(settings: Settings, engine: Engine) -> AbstractContextManager[None]:
    return every(EVERY_SECONDS, "Retention", lambda: purge(settings, engine, datetime.now(UTC)))


def purge(settings: Settings, engine: Engine, now: datetime) -> None:
    if settings.store.keep_days != "forever":
        _expire(settings, engine, now - timedelta(days=settings.store.keep_days))
    _follow_erasures(settings, engine)


def _expire(settings: Settings, engine: Engine, limit: datetime) -> None:
    # Files go first: on a full disk they make the room that the database needs to delete anything.
    for recording in recordings_folder(settings).glob("*.flac"):
        if recording.stat().st_mtime < limit.timestamp():
            recording.unlink(missing_ok=True)
    expired = {
        calls: calls.c.opened < limit,
        bookings: (bookings.c.ends < limit) | ((bookings.c.cancelled < limit) & bookings.c.handled.is_not(None)),
        callbacks: callbacks.c.handled < limit,
        deliveries: (deliveries.c.at < limit) & ~UNDELIVERED,
        erasures: erasures.c.at < limit,
        writes: (writes.c.at < limit) & ~UNSETTLED,
    }
    for table, test in expired.items():
        _delete(engine, table, test)
    empty_log(engine)


def _follow_erasures(settings: Settings, engine: Engine) -> None:
    """Removes this box's files about callers who were erased from another."""
    with transaction(engine) as connection:
        # A question that another caller has asked since is no longer a trace.
        traces = set(connection.scalars(select(erasures.c.trace).except_(select(refusals.c.key))))
    if traces:
        from onrecord.erasure.files import Files

        Files(settings, traces).erase()


def _delete(engine: Engine, table: Table, test: ColumnElement[bool]) -> None:
    (key,) = table.primary_key
    batch = table.delete().where(test, key.in_(select(key).where(test).limit(BATCH)))
    while True:
        with transaction(engine) as connection:
            if connection.execute(batch).rowcount < BATCH:
                return
        time.sleep(PAUSE_SECONDS)
