"""Requests to be called back, kept for the owner."""

from dataclasses import asdict
from datetime import datetime

from sqlalchemy import Connection

from onrecord.store.tables import callbacks
from onrecord.writes import Callback


def add_callback(connection: Connection, request: Callback, call: str, now: datetime) -> int:
    insert = callbacks.insert().values(call=call, at=now, **asdict(request))
    return int(connection.execute(insert.returning(callbacks.c.id)).scalar_one())
