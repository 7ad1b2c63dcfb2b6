"""What every kind of source gives: some columns of a table, and nothing of the others."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from onrecord.catalog.cells import Cell, header_key, text
from onrecord.errors import SourceUnavailable, suggestion

MAX_ROWS = 250_000
MAX_BYTES = 200_000_000

Wanted = dict[str, str]
"""The columns to read, each with the setting that asks for it. The reference comes first and the name second."""


class SourceMismatch(SourceUnavailable):
    """The settings name a file, table or column that is not there. Waiting will not mend it."""


@dataclass(frozen=True)
class Table:
    rows: Sequence[int]
    """Each row's number, as the owner sees it."""
    columns: dict[str, tuple[Cell, ...]]


class Source(Protocol):
    name: str
    """What messages call it. Never holds a password."""
    table: str | None
    """The table or view that is read, once it is known."""
    is_file: bool
    """Whether a version that could not be read will stay that way, unlike a database that was busy."""

    def headers(self, expected: Sequence[str]) -> list[str]:
        """`expected` helps to find them among titles and sheets. It need not be right."""

    def version(self) -> Hashable:
        """Cheap, and different whenever `read` might give something else."""

    def read(self, wanted: Wanted) -> Table: ...

    def modified(self) -> float | None:
        """When it last changed, as a timestamp, if that can be known."""

    def close(self) -> None: ...


def positions(source: str, headers: Sequence[Cell], wanted: Wanted) -> list[int]:
    keys = [header_key(header) for header in headers]
    names = [text(header) for header in headers if text(header)]
    for column, setting in wanted.items():
        if header_key(column) not in keys:
            raise SourceMismatch(
                f"{setting}: {source} has no column {column!r}.{suggestion(column, names)} "
                f"Its columns are: {', '.join(names)}."
            )
        if keys.count(header_key(column)) > 1:
            raise SourceMismatch(f"{setting}: {source} has more than one column {column!r}. Rename the others.")
    return [keys.index(header_key(column)) for column in wanted]


def check_size(source: str, rows: int) -> None:
    if rows > MAX_ROWS:
        raise SourceMismatch(
            f"{source} has more than {MAX_ROWS:,} rows, the limit. Keep only what callers may ask for."
        )


def stamp(path: Path) -> tuple[int, int, int, int]:
    """When a file was written, its size, and whatever else tells one save from the next."""
    try:
        status = path.stat()
    except OSError as error:
        raise SourceMismatch(f"Cannot read the catalog {path}: {error.strerror}. Check catalog.source.") from None
    return status.st_mtime_ns, status.st_size, status.st_ctime_ns, status.st_ino
