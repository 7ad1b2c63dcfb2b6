"""The secret in the address of the iCalendar feed. Only its hash is kept."""

import secrets

from sqlalchemy import Engine, select

from onrecord.store.database import transaction
from onrecord.store.logins import hashed
from onrecord.store.tables import feeds

PATH = "/feed/{token}.ics"


def issue(engine: Engine) -> str:
    """A new path, which replaces the last."""
    token = secrets.token_urlsafe(32)
    with transaction(engine) as connection:
        connection.execute(feeds.delete())
        connection.execute(feeds.insert().values(hash=hashed(token)))
    return PATH.format(token=token)


def revoke(engine: Engine) -> None:
    with transaction(engine) as connection:
        connection.execute(feeds.delete())


def admits(engine: Engine, token: str) -> bool:
    with transaction(engine) as connection:
        return connection.scalar(select(feeds.c.hash).filter_by(hash=hashed(token))) is not None
