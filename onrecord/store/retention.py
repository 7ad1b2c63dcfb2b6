"""Removes what has been kept for longer than `store.keep_days`. Work that is still open stays, however old."""

from contextlib import AbstractContextManager
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Engine, Table, select

from onrecord.routes.outbox import UNDELIVERED
from onrecord.settings import Settings
from onrecord.store.database import empty_log, transaction
from onrecord.store.folder import recordings_folder
from onrecord.store.journal import UNSETTLED
from onrecord.store.periodic import every
from onrecord.store.tables import bookings, callbacks, calls, deliveries, erasures, refusals, writes

EVERY_SECONDS = 600
BATCH = 50
"""Rows in one transaction, so that no live call waits long for the store."""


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
    if sum(_delete(engine, table, test) for table, test in expired.items()):
        empty_log(engine)


def _follow_erasures(settings: Settings, engine: Engine) -> None:
    """Removes this box's files about callers who were erased from another."""
    with transaction(engine) as connection:
        # A question that another caller has asked since is no longer a trace.
        traces = set(connection.scalars(select(erasures.c.trace).except_(select(refusals.c.key))))
    if traces:
        from onrecord.erasure.files import Files

        Files(settings, traces).erase()


def _delete(engine: Engine, table: Table, test: ColumnElement[bool]) -> int:
    (key,) = table.primary_key
    batch, total = table.delete().where(test, key.in_(select(key).where(test).limit(BATCH))), 0
    while True:
        with transaction(engine) as connection:
            deleted = connection.execute(batch).rowcount
        total += deleted
        if deleted < BATCH:
            return total
