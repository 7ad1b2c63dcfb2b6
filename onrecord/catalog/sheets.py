"""A spreadsheet file, followed as it is saved."""

import time
from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from itertools import islice
from pathlib import Path

from onrecord.catalog.cells import Cell, header_key, text, vocabulary
from onrecord.catalog.table import MAX_BYTES, SourceMismatch, Table, Wanted, positions, stamp
from onrecord.errors import SourceUnavailable

Row = Sequence[Cell]

HEADER_ROWS = 50
"""How far down the header may be."""
QUIET_SECONDS = 0.5
"""A file is read only once it has been left alone for this long."""


def header_row(rows: Iterable[Row], wanted: Iterable[str]) -> tuple[int, tuple[int, int]]:
    """Where the header is below any title, and how well it fits: it has most of the wanted names, else most words."""
    keys = set(map(header_key, wanted))
    fits = [(0, 0)]
    for row in islice(rows, HEADER_ROWS):
        names = {header_key(cell) for cell in row if isinstance(cell, str)} - {""}
        fits.append((len(keys & names), len(names)))
    found, widest = max(fit[0] for fit in fits), max(fit[1] for fit in fits)
    # A header may leave some columns unnamed, so a row of data can be a little wider.
    enough = 0 if found else min(widest, max(2, widest * 0.6))
    index = next(n for n, fit in enumerate(fits) if fit[0] == found and fit[1] >= enough)
    return max(index - 1, 0), fits[index]


class Sheet(ABC):
    is_file = True
    table: str | None = None

    def __init__(self, path: Path, language: str) -> None:
        self.name, self._path, self._totals = path.name, path, vocabulary(language, "totals")
        self._quiet: Hashable = None

    @abstractmethod
    def _rows(self, data: bytes, wanted: Wanted, limit: int | None = None) -> tuple[list[Row], int]:
        """The file's rows, and the index of its header."""

    def headers(self, expected: Sequence[str]) -> list[str]:
        rows, start = self._rows(self._bytes(), dict.fromkeys(expected, ""), HEADER_ROWS)
        return [text(cell) for cell in rows[start] if text(cell)] if rows else []

    def texts(self) -> list[list[str]]:
        """Every row from the header down, for a sheet that is not a catalog."""
        rows, start = self._rows(self._bytes(), {})
        return [list(map(text, row)) for row in rows[start:]]

    def version(self) -> Hashable:
        """Waits out a save that has only just happened."""
        seen = stamp(self._path)
        for _ in range(3):
            age = time.time() - seen[0] / 1e9
            if age >= QUIET_SECONDS or seen == self._quiet:
                return seen
            time.sleep(QUIET_SECONDS - max(age, 0))
            if seen == (seen := stamp(self._path)):
                self._quiet = seen
                return seen
        raise SourceUnavailable(f"{self.name} is still being written.")

    def read(self, wanted: Wanted) -> Table:
        rows, start = self._rows(self._bytes(), wanted)
        if len(rows) <= start + 1:
            raise SourceUnavailable(f"{self.name} has no rows below a header. Is it still being written?")
        header = rows[start]
        places = positions(self.name, header, wanted)
        numbers = [n for n in range(start + 1, len(rows)) if self._is_item(rows[n], header, *places[:2])]
        self._check(rows, start, numbers, places)
        width = max(places) + 1
        body = [row if len(row := rows[n]) >= width else [*row, *[None] * width] for n in numbers]
        columns = {column: tuple([row[place] for row in body]) for column, place in zip(wanted, places, strict=True)}
        return Table([n + 1 for n in numbers], columns)

    def modified(self) -> float:
        return stamp(self._path)[0] / 1e9

    def close(self) -> None:  # noqa: B027  (a file is open only while it is read)
        pass

    def _check(self, rows: list[Row], start: int, numbers: list[int], places: list[int]) -> None:  # noqa: B027
        """Refuses a file whose cells may not be where they seem."""

    def _is_item(self, row: Row, header: Row, *identity: int) -> bool:
        """False for an empty row, a heading or note alone on its row, a repeated header and a row of totals."""
        reference, name = identity[0], identity[-1]
        first, second = row[reference] if reference < len(row) else None, row[name] if name < len(row) else None
        if first and second and (opening := str(first).strip()) and str(second).strip():
            if first == header[reference] and second == header[name]:
                return False
        else:
            filled = [words for cell in row if (words := text(cell))]
            if len(filled) < (2 if len(header) > 2 else 1):
                return False
            opening = filled[0]
        return opening.lower().rstrip(": ") not in self._totals

    def _bytes(self) -> bytes:
        before = stamp(self._path)
        if before[1] > MAX_BYTES:
            raise SourceMismatch(f"{self.name} is over {MAX_BYTES // 10**6} MB, the limit. Use a database.")
        try:
            data = self._path.read_bytes()
        except OSError as error:
            raise SourceUnavailable(f"Cannot read the catalog {self._path}: {error.strerror}.") from None
        if stamp(self._path) != before:
            raise SourceUnavailable(f"{self.name} is still being written.")
        return data
