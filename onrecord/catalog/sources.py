"""Picks the reader for a catalog's source."""

from math import inf
from pathlib import Path

from onrecord.catalog.delimited import Delimited
from onrecord.catalog.sheets import Sheet
from onrecord.catalog.table import Source, SourceMismatch

DELIMITED = {".csv", ".tsv", ".tab", ".txt"}
WORKBOOKS = {".xlsx", ".xlsm"}
SQLITE = {".sqlite", ".sqlite3", ".db", ".db3"}


def is_url(source: str) -> bool:
    return "://" in source


def open_sheet(path: Path, language: str, sheet: str | None = None, trusted_until: float = inf) -> Sheet:
    if path.suffix.lower() in WORKBOOKS:
        from onrecord.catalog.workbook import Workbook

        return Workbook(path, language, sheet)
    return Delimited(path, language, trusted_until)


def open_source(source: str, table: str | None, folder: Path, language: str, trusted_until: float = inf) -> Source:
    """Nothing is read yet. Only the library that this kind of source needs is imported."""
    if is_url(source):
        from onrecord.catalog import database

        url = database.parse_url(source)
        if url.get_backend_name() == "sqlite":
            return database.SQLite(folder / (url.database or ""), table)
        server = database.PostgreSQL if url.get_backend_name() in ("postgres", "postgresql") else database.Database
        return server(url, table)
    path = folder / Path(source).expanduser()
    suffix = path.suffix.lower()
    if suffix in DELIMITED | WORKBOOKS:
        return open_sheet(path, language, table, trusted_until)
    if suffix in SQLITE:
        from onrecord.catalog.database import SQLite

        return SQLite(path, table)
    raise SourceMismatch(
        "catalog.source must be a .csv, .tsv, .xlsx or .sqlite file, or a database URL such as "
        "postgresql://user@host/database. Save any other spreadsheet as XLSX or CSV."
    )
