"""CSV and TSV files."""

import csv
import io
import re
import time
from collections.abc import Hashable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from statistics import median_low

from onrecord.catalog.cells import text
from onrecord.catalog.sheets import HEADER_ROWS, Row, Sheet, header_row
from onrecord.catalog.table import MAX_ROWS, Wanted, check_size
from onrecord.errors import SourceUnavailable
from onrecord.plaintext import decode

DELIMITERS = ",;\t|"
DOUBT_SECONDS = 60
"""How long a last cell that may have been cut short must stay as it is before it is believed."""


def _reader(content: str, delimiter: str) -> Iterator[Row]:
    content = re.sub(f'" +(?=[{delimiter}\r\n]|$)', '"', content)
    # Strict, since a stray quote would otherwise pull other columns, private ones too, into a spoken cell.
    return csv.reader(io.StringIO(content, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)


class Delimited(Sheet):
    def __init__(self, path: Path, language: str, trusted_until: float) -> None:
        """A file last saved by `trusted_until` was there when the owner set the agent up, so it is taken as whole."""
        super().__init__(path, language)
        self._trusted_until = trusted_until
        self._ends_with_break = True
        self._last_column: dict[str, str] = {}
        """By reference, as the last whole file had it: what a cut is recognised by."""
        self._doubted = False

    def version(self) -> Hashable:
        return super().version(), self._doubted and self._is_recent()

    def _is_recent(self) -> bool:
        return time.time() - self.modified() < DOUBT_SECONDS

    def _rows(self, data: bytes, wanted: Wanted, limit: int | None = None) -> tuple[list[Row], int]:
        content = decode(data).removesuffix("\x1a")
        if "\0" in content:
            raise SourceUnavailable(f"{self.name} is damaged, or is not a text file. Save it again as CSV.")
        self._ends_with_break = content.rstrip(" \t").endswith(("\n", "\r", '"'))
        delimiter = max(DELIMITERS, key=lambda candidate: self._fit(content[:100_000], candidate, wanted))
        rows: list[Row] = []
        try:
            for row in islice(_reader(content, delimiter), limit or MAX_ROWS + HEADER_ROWS + 1):
                rows.append(row)
        except csv.Error as error:
            raise SourceUnavailable(
                f"{self.name}, row {len(rows) + 1}: a quotation mark is not closed, or a cell is too long ({error}). "
                "Correct it, unless the file is still being written."
            ) from None
        start = header_row(rows, wanted)[0]
        check_size(self.name, len(rows) - start - 1)
        return rows, start

    @staticmethod
    def _fit(opening: str, delimiter: str, wanted: Wanted) -> tuple[int, int, int]:
        """The right delimiter finds the wanted columns, and splits the rows below the header as it does the header."""
        rows: list[Row] = []
        with suppress(csv.Error):
            for row in islice(_reader(opening, delimiter), HEADER_ROWS):
                rows.append(row)
        start, (found, width) = header_row(rows, wanted)
        return found, sum(len(row) == len(rows[start]) > 1 for row in rows[start:]), width

    def _check(self, rows: list[Row], start: int, numbers: list[int], places: list[int]) -> None:
        width = len(rows[start])
        widths = {len(rows[n]) for n in numbers}
        self._check_ending(rows, start, numbers, places[0])
        if widths != {width}:
            # A writer that leaves off empty cells at the end of a row does so on every row.
            keeps_empty = any(len(rows[n]) == width and not text(rows[n][-1]) for n in numbers)
            for n in numbers:
                row = rows[n]
                long = len(row) > width and (len(widths) > 1 or any(map(text, row[width:])))
                if long or (len(row) < width and keeps_empty):
                    raise SourceUnavailable(
                        f"{self.name}, row {n + 1}: {len(row)} cells under {width} headers, so some may be in the "
                        "wrong column. Give every row all its cells, and put a figure such as "
                        '"1,250" in quotation marks.'
                    )
        self._last_column = {_cell(rows[n], places[0]): _cell(rows[n], width - 1) for n in numbers}

    def _check_ending(self, rows: list[Row], start: int, numbers: list[int], reference: int) -> None:
        """A CSV file does not say where it ends, and many are saved with no final line break."""
        last, width = rows[-1], len(rows[start])
        self._doubted = False
        if self._ends_with_break and (len(last) >= width or len(rows) - 1 not in numbers[-1:]):
            return
        others = [rows[n] for n in numbers if n != len(rows) - 1]
        cell = _cell(last, width - 1)
        before = self._last_column.get(_cell(last, reference))
        if len(last) < width:
            stops_early = not self._ends_with_break and all(len(row) >= width for row in others)
            # With a space in it, a lone cell is a closing note.
            cut = bool(before) or (stops_early and (len(last) > 1 or " " not in text(last[0])))
        else:
            cut = before is not None and before != cell and before.startswith(cell)
        if not cut and not self._ends_with_break and len(rows) - 1 in numbers[-1:] and cell != before:
            self._doubted = self._may_be_short(cell, _cell(last, reference), [_cell(row, width - 1) for row in others])
        if cut or (self._doubted and self._is_recent()):
            raise SourceUnavailable(
                f"{self.name}, row {len(rows)}: the file seems to stop in the middle of this row, as if still being "
                "written. If it is complete, give the row all its cells and end it with a line break."
            )

    def _may_be_short(self, cell: str, reference: str, others: list[str]) -> bool:
        """Whether a new figure at the very end of the file could be the first digits of a longer one."""
        if not any(map(str.isdigit, cell)):
            return False
        if before := self._last_column.get(reference):
            return len(cell) < len(before) or reference != next(reversed(self._last_column))
        is_new = bool(self._last_column) or self.modified() > self._trusted_until
        return is_new and len(cell) < median_low([len(other) for other in others if other] or [0])


def _cell(row: Row, place: int) -> str:
    return str(row[place]).strip() if place < len(row) else ""
