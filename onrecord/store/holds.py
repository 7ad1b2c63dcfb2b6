"""A booking holds its person and its item for each five minutes that it lasts, under a primary key."""

import math
from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import Connection, select
from sqlalchemy.exc import IntegrityError

from onrecord.store.tables import holds

Hold = tuple[str, int]
"""A resource and a tick."""
TICK_SECONDS = 300


def needed(person: str | None, item: str | None, start: datetime, end: datetime) -> list[Hold]:
    return [(resource, tick) for resource in _resources(person, item) for tick in _ticks(start, end)]


def held(
    connection: Connection,
    people: Iterable[str | None],
    item: str | None,
    start: datetime,
    end: datetime,
    ignoring: str | None = None,
) -> set[Hold]:
    ticks = _ticks(start, end)
    query = select(holds.c.resource, holds.c.tick).where(
        holds.c.resource.in_({resource for person in people for resource in _resources(person, item)}),
        holds.c.tick.between(ticks.start, ticks.stop - 1),
        holds.c.booking != (ignoring or ""),
    )
    return {(resource, tick) for resource, tick in connection.execute(query)}


def take(connection: Connection, code: str, wanted: Iterable[Hold]) -> bool:
    """All of them, or none if another booking has any."""
    try:
        with connection.begin_nested():
            if rows := [{"resource": resource, "tick": tick, "booking": code} for resource, tick in wanted]:
                connection.execute(holds.insert(), rows)
    except IntegrityError:
        return False
    return True


def release(connection: Connection, code: str) -> None:
    connection.execute(holds.delete().where(holds.c.booking == code))


def _resources(person: str | None, item: str | None) -> list[str]:
    return ([f"item:{item}"] if item else []) + [f"staff:{person}" if person else "business"]


def _ticks(start: datetime, end: datetime) -> range:
    return range(math.floor(start.timestamp() / TICK_SECONDS), math.ceil(end.timestamp() / TICK_SECONDS))
