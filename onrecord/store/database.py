"""Opens an agent's database, and brings its tables up to date."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, Engine, create_engine, event, inspect, text
from sqlalchemy.exc import SQLAlchemyError

from onrecord.errors import OnRecordError, SourceUnavailable
from onrecord.settings import Settings
from onrecord.store.folder import data_folder

MIGRATIONS = Path(__file__).parent / "migrations"
LOCK_SECONDS = 5


def open_store(settings: Settings) -> Engine:
    try:
        path = data_folder(settings) / "store.sqlite"
        engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": LOCK_SECONDS},
            json_serializer=partial(json.dumps, default=str),
            hide_parameters=True,  # Errors are logged, and parameters hold callers' words and numbers.
            max_overflow=-1,
        )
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


def cause(error: Exception) -> str:
    return str(getattr(error, "orig", None) or error).partition("\n")[0]


def _configure(connection: sqlite3.Connection, _: object) -> None:
    for pragma in ("synchronous = FULL", "fullfsync = ON", "foreign_keys = ON"):
        connection.execute(f"PRAGMA {pragma}")
