"""Opens an agent's database, and brings its tables up to date."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, func, inspect, make_url, select, text
from sqlalchemy.exc import SQLAlchemyError

from onrecord.errors import OnRecordError, SourceUnavailable
from onrecord.settings import Settings
from onrecord.store.folder import data_folder

MIGRATIONS = Path(__file__).parent / "migrations"
LOCK_SECONDS = 5
CHECKPOINT_MILLISECONDS = 500
MIGRATION_LOCK = int.from_bytes(b"OnRecord")
CONNECTION = {"connect_timeout": 3, "tcp_user_timeout": 5000, "keepalives_idle": 5, "keepalives_interval": 1}
"""libpq's options, with which a server that has vanished is given up in seconds."""


def open_store(settings: Settings) -> Engine:
    return _open_postgresql(settings.store.url_env) if settings.store.url_env else _open_sqlite(settings)


def _open_sqlite(settings: Settings) -> Engine:
    try:
        path = data_folder(settings) / "store.sqlite"
        engine = _engine(URL.create("sqlite", database=str(path)), {"timeout": LOCK_SECONDS}, max_overflow=-1)
        event.listen(engine, "connect", _configure)
        with FileLock(path.with_suffix(".lock")):
            # Closing any handle on the file would drop the locks of this process's other connections to it.
            if not path.exists():
                path.touch(mode=0o600)
            with engine.begin() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
                migrate(connection)
    except (OSError, SQLAlchemyError) as error:
        raise OnRecordError(
            f"Cannot open the calls and bookings of {settings.name}: {cause(error)}. "
            "Mend that folder, or set `data` in agent.toml to one that you can write to."
        ) from error
    return engine


def _open_postgresql(variable: str) -> Engine:
    url = _postgresql_url(variable)
    options = {name: value for name, value in CONNECTION.items() if name not in url.query}
    engine = _engine(url, options, pool_pre_ping=True, max_overflow=15, pool_timeout=LOCK_SECONDS)
    event.listen(engine, "connect", _limit_waits)
    try:
        with engine.begin() as connection:
            # Boxes that start together take turns, however long the first one's migration takes.
            connection.exec_driver_sql("SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = 0")
            connection.execute(select(func.pg_advisory_xact_lock(MIGRATION_LOCK)))
            migrate(connection)
    except SQLAlchemyError as error:
        raise OnRecordError(
            f"Cannot open {location(engine)}: {cause(error)}. Check {variable}, and that the server is running."
        ) from None
    return engine


def _postgresql_url(variable: str) -> URL:
    """No message quotes the value, nor a name that may be a URL given by mistake."""
    if not variable.isidentifier():
        raise OnRecordError(
            'store.url_env takes the name of the variable that holds the URL, like "ONRECORD_DATABASE".'
        )
    if not (written := os.environ.get(variable, "").strip()):
        raise OnRecordError(f"The calls and bookings are in PostgreSQL. Set the variable {variable} to its URL.")
    with suppress(SQLAlchemyError, ValueError):
        url = make_url(written)
        # After an unescaped @, the rest of the password would pass for the host or an option, and be shown.
        if url.get_backend_name() in ("postgresql", "postgres") and written.count("@") <= 1:
            return url.set(drivername="postgresql+psycopg")
    raise OnRecordError(
        f"{variable} is not a PostgreSQL URL. Write it like postgresql://user:password@host/database, "
        "with %40 for any other @."
    )


def _engine(url: URL, connect_args: dict[str, int], **options: Any) -> Engine:
    return create_engine(
        url,
        connect_args=connect_args,
        json_serializer=partial(json.dumps, default=str),
        hide_parameters=True,  # Errors are logged, and parameters hold callers' words and numbers.
        **options,
    )


def is_shared(engine: Engine) -> bool:
    return engine.dialect.name == "postgresql"


def location(engine: Engine) -> str:
    url = engine.url
    return (
        f"the PostgreSQL database {url.database} on {url.host or 'this machine'}"
        if is_shared(engine)
        else str(url.database)
    )


def migrate(connection: Connection) -> None:
    """Applies the missing migrations, all or none. Alembic is slow to import, so it is loaded only if there are any."""
    known = sorted(path.name.partition("_")[0] for path in (MIGRATIONS / "versions").glob("*.py"))
    versioned = inspect(connection).has_table("alembic_version")
    current = connection.scalar(text("SELECT version_num FROM alembic_version")) if versioned else None
    if current == known[-1]:
        return
    if current and current not in known:
        raise OnRecordError(
            f"The calls and bookings are at version {current}, and this OnRecord knows up to {known[-1]}. Upgrade it."
        )
    from alembic import command
    from alembic.config import Config

    if connection.dialect.name == "sqlite":
        connection.exec_driver_sql("BEGIN IMMEDIATE")  # Python's driver opens no transaction for CREATE or ALTER.
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, "head")


@contextmanager
def transaction(engine: Engine) -> Iterator[Connection]:
    """A connection whose changes are on the disk when the block ends."""
    try:
        with engine.begin() as connection:
            yield connection
    except SQLAlchemyError as error:
        raise SourceUnavailable(f"The store of calls and bookings failed: {cause(error)}") from error


def empty_log(engine: Engine, rebuild: bool = False) -> bool:
    """Drops the old pages in SQLite's write-ahead log. `rebuild` first rewrites the whole file, whose pages may hold
    stale copies of rows that were moved. False if a reader kept the log in use."""
    if is_shared(engine):
        return True
    with transaction(engine) as connection:
        if rebuild:
            connection.exec_driver_sql("VACUUM")
        # While a checkpoint waits for a reader it keeps writers out, so it must give up well before they do.
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {CHECKPOINT_MILLISECONDS}")
        try:
            return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").scalar()
        finally:
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {LOCK_SECONDS * 1000}")


def cause(error: Exception) -> str:
    """The first line only: PostgreSQL quotes the row's values in the next."""
    return str(getattr(error, "orig", None) or error).partition("\n")[0]


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON", "secure_delete = ON"):
        connection.execute(f"PRAGMA {pragma}")


def _limit_waits(connection: Any, _: object) -> None:
    """A box that loses its power in a transaction must not keep its locks."""
    limits = {"lock": LOCK_SECONDS, "statement": 6 * LOCK_SECONDS, "idle_in_transaction_session": 12 * LOCK_SECONDS}
    connection.execute("; ".join(f"SET {name}_timeout = '{seconds}s'" for name, seconds in limits.items()))
    connection.commit()
