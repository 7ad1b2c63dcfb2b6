"""SQLite files and database servers, read live and never written."""

import sqlite3
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import sqlalchemy as sql
from sqlalchemy.exc import DBAPIError, SQLAlchemyError

from onrecord.catalog.cells import Cell, header_key
from onrecord.catalog.table import MAX_ROWS, SourceMismatch, Table, Wanted, check_size, positions, stamp
from onrecord.errors import SourceUnavailable, suggestion

LOCK_SECONDS = 1
QUERY_SECONDS = 10


def parse_url(source: str) -> sql.URL:
    try:
        url = sql.make_url(source)
        if "@" not in f"{url.host}{url.database}":
            return url
    except SQLAlchemyError, ValueError:
        pass
    raise SourceMismatch(
        "catalog.source is not a database URL. Write it like postgresql://user:password@host/database, "
        "with %40 for an @ in the password."
    )


def _hashable(column: tuple[Any, ...]) -> tuple[Cell, ...]:
    """Arrays become tuples. JSON objects are left empty."""
    try:
        hash(column)
    except TypeError, ValueError:
        return tuple(
            _hashable(tuple(c)) if isinstance(c, list) else c if isinstance(c, Hashable) else None for c in column
        )
    return column


class Database:
    """A database with no cheap way to tell that it changed, so it is read again for every question."""

    is_file = False

    def __init__(self, url: sql.URL, table: str | None, **options: Any) -> None:
        self.name = f"the {url.get_backend_name()} database {url.database or ''}".strip()
        self.table = table
        self._secrets = [str(secret) for secret in (url.password, url.query.get("password")) if secret]
        self._query: sql.Select[Any] | None = None
        self._is_view = False
        try:
            self._engine = sql.create_engine(url, pool_pre_ping=True, **options)
        except (ImportError, SQLAlchemyError) as error:
            raise SourceMismatch(f"catalog.source: no driver for {url.drivername} ({error}). Install one.") from None

    def headers(self, expected: Sequence[str]) -> list[str]:
        with self._connection() as connection:
            return list(self._find(connection).columns.keys())

    def version(self) -> Hashable:
        return object()

    def read(self, wanted: Wanted) -> Table:
        with self._connection() as connection:
            table = self._find(connection)
            columns = list(table.columns)
            chosen = [columns[n] for n in positions(self.name, table.columns.keys(), wanted)]
            capped = sql.select(sql.literal_column("1")).select_from(table).limit(MAX_ROWS + 1).subquery()
            check_size(self.name, connection.execute(sql.select(sql.func.count()).select_from(capped)).scalar_one())
            self._query = sql.select(*(column.label(f"c{n}") for n, column in enumerate(chosen)))
            with connection.execute(self._ordered(self._query)) as result:
                rows = result.cursor.fetchall()  # The driver's own tuples: wrapping each row would double the time.
        cells = (_hashable(tuple([row[n] for row in rows])) for n in range(len(chosen)))
        return Table(range(1, len(rows) + 1), dict(zip(wanted, cells, strict=True)))

    def modified(self) -> float | None:
        return None

    def close(self) -> None:
        self._engine.dispose()

    def _ordered(self, query: sql.Select[Any]) -> sql.Select[Any]:
        """A server returns rows in any order, and "the next three" needs the same one each time."""
        return query.order_by(query.selected_columns[0])

    @contextmanager
    def _connection(self) -> Iterator[sql.Connection]:
        try:
            with self._engine.connect() as connection:
                yield connection
        except (SQLAlchemyError, self._engine.dialect.loaded_dbapi.Error) as error:
            cause = str(error.orig if isinstance(error, DBAPIError) else error).strip().partition("\n")[0]
            for secret in self._secrets:
                cause = cause.replace(secret, "***")
            raise SourceUnavailable(f"Cannot read {self.name}: {cause}") from None

    def _find(self, connection: sql.Connection) -> sql.TableClause:
        inspector = sql.inspect(connection)
        prefix, _, name = (self.table or "").rpartition(".")
        schema = prefix if prefix and prefix in inspector.get_schema_names() else None
        name = name if schema else self.table or ""
        tables = inspector.get_table_names(schema)
        known = [*tables, *self._views(inspector, schema)]
        found = [name] if name in known else [t for t in known if not name or header_key(t) == header_key(name)]
        if len(found) != 1:
            problem = (
                f"has no table {name!r}.{suggestion(name, known)}" if name else "needs a table (--table for init)."
            )
            raise SourceMismatch(
                f"catalog.table: {self.name} {problem} Its tables and views are: {', '.join(known) or 'none'}."
            )
        self.table, self._is_view = self.table or found[0], found[0] not in tables
        everything = sql.select(sql.text("*")).select_from(sql.table(found[0], schema=schema)).where(sql.false())
        with connection.execute(everything) as result:
            return sql.table(found[0], *map(sql.column, result.keys()), schema=schema)

    def _views(self, inspector: sql.Inspector, schema: str | None) -> list[str]:
        return inspector.get_view_names(schema)


class PostgreSQL(Database):
    def __init__(self, url: sql.URL, table: str | None) -> None:
        limits = f"-c statement_timeout={QUERY_SECONDS}s -c lock_timeout={LOCK_SECONDS}s {url.query.get('options', '')}"
        super().__init__(
            url.set(drivername="postgresql+psycopg"),
            table,
            connect_args={"connect_timeout": 3, "tcp_user_timeout": 3000, "options": limits},
            execution_options={"postgresql_readonly": True},
        )
        self._commits: Hashable = None
        self._checksum: Hashable = None

    def version(self) -> Hashable:
        """Any commit on the server moves its snapshot. Only then, or for a view, are the rows themselves summed up."""
        if self._query is None:
            return object()
        with self._connection() as connection:
            commits = connection.scalar(sql.text("SELECT txid_current_snapshot()::text"))
            if commits != self._commits or self._is_view:
                query, self._query = self._query, None  # If a column has gone, the next `read` says which.
                row = sql.cast(sql.func.row(*query.subquery().columns), sql.Text)
                digest = sql.select(sql.func.count(), sql.func.sum(sql.func.hashtextextended(row, 0)))
                self._checksum = tuple(connection.execute(digest).one())
                self._commits, self._query = commits, query
        return self._checksum

    def _views(self, inspector: sql.Inspector, schema: str | None) -> list[str]:
        foreign = inspector.get_foreign_table_names(schema)  # type: ignore[attr-defined]
        return [*inspector.get_view_names(schema), *inspector.get_materialized_view_names(schema), *foreign]


class SQLite(Database):
    FOLLOWS_CLOCK = sql.text(
        "SELECT 1 FROM sqlite_master WHERE type = 'view'"
        " AND (sql LIKE '%''now''%' OR sql LIKE '%current!_%' ESCAPE '!' OR sql LIKE '%()%')"
    )

    def __init__(self, path: Path, table: str | None) -> None:
        def connect() -> sqlite3.Connection:
            uri = f"{path.resolve().as_uri()}?mode=ro"
            return sqlite3.connect(uri, uri=True, timeout=LOCK_SECONDS, check_same_thread=False)

        # One connection throughout, as `data_version` counts the changes that this connection has seen.
        super().__init__(sql.make_url("sqlite://"), table, creator=connect, poolclass=sql.StaticPool)
        self.name, self._path = path.name, path
        self._stamp: Hashable = None
        self._found_locked = False

    def version(self) -> Hashable:
        if self._stamp != (seen := stamp(self._path)):
            self._engine.dispose()  # The file may have been replaced, which an open connection would not notice.
            self._stamp = seen
        with self._connection() as connection:
            # Calls read in turn, so if each waited for a lock that lasts, every call would stall.
            connection.exec_driver_sql(f"PRAGMA busy_timeout = {0 if self._found_locked else LOCK_SECONDS * 1000:.0f}")
            self._found_locked = True
            changes = connection.scalar(sql.text("PRAGMA data_version"))
            self._found_locked = False
            return object() if self._is_view and connection.scalar(self.FOLLOWS_CLOCK) else (seen, changes)

    def modified(self) -> float:
        log = self._path.with_name(f"{self._path.name}-wal")
        stamps = [stamp(self._path), *([stamp(log)] if log.exists() else [])]
        return max(written for written, size, *_ in stamps if size or len(stamps) == 1) / 1e9

    def _ordered(self, query: sql.Select[Any]) -> sql.Select[Any]:
        return query
