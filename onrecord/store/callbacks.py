"""Requests to be called back, kept for the owner."""

from collections.abc import Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, Engine, Row, select

from onrecord.store.database import transaction
from onrecord.store.tables import callbacks
from onrecord.writes import Callback


def add_callback(connection: Connection, request: Callback, call: str, now: datetime) -> int:
    insert = callbacks.insert().values(call=call, at=now, **asdict(request))
    return int(connection.execute(insert.returning(callbacks.c.id)).scalar_one())


def latest_callbacks(engine: Engine, limit: int) -> Sequence[Row[Any]]:
    with transaction(engine) as connection:
        return connection.execute(select(callbacks).order_by(callbacks.c.id.desc()).limit(limit)).all()
