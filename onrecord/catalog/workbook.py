"""XLSX workbooks."""

import io
import re
import warnings
from collections.abc import Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import openpyxl

from onrecord.catalog.cells import Cell, Formatted, exact, header_key
from onrecord.catalog.sheets import HEADER_ROWS, Row, Sheet, header_row
from onrecord.catalog.table import MAX_BYTES, SourceMismatch, Wanted, check_size
from onrecord.errors import SourceUnavailable, suggestion

FORMAT_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<sign>[^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|General|.'
)


@cache
def _layout(number_format: str) -> tuple[str, str, str]:
    """The text that a number format shows before a positive number, the pattern of its digits, and the text after."""
    before = digits = after = ""
    for part in FORMAT_PART.finditer(number_format):
        if part[0] == ";":
            break
        if part[0] in ("0", "#", "?", "General", "@"):
            digits, after = digits + after + part[0], ""
        elif part.lastgroup or len(part[0]) == 1:
            shown = part[part.lastgroup or 0]
            before, after = (before, after + shown) if digits else (before + shown, after)
    return before, digits, after.lstrip(",.")


def _shown(cell: Any) -> Cell:
    """A cell's value, with what its format adds to the meaning: a currency, a unit, leading zeros."""
    value: Cell = cell.value
    if isinstance(value, str):
        return re.sub("_x000[AD]_", "\n", value)
    if isinstance(value, bool) or not isinstance(value, int | float) or cell.number_format == "General":
        return value
    before, digits, after = _layout(cell.number_format)
    if (
        isinstance(value, int)
        and re.fullmatch(r"0[0 .-]*00|00(?:[ .-]00)+", digits)
        and not re.fullmatch(r"0\.0+", digits)
    ):
        padded = f"{value:0{digits.count('0')}}"
        if len(padded) == digits.count("0"):
            return before + digits.replace("0", "{}").format(*padded) + after
    if "%" in after:
        return Formatted((exact(value) * 100).normalize(), before, after)
    if len(digits) > 1 and "," in cell.number_format.partition(";")[0].rpartition("0")[2][:1]:
        return value  # The format shows thousands or millions, so its text does not describe the value itself.
    return Formatted(exact(value), before, after) if (before + after).strip() else value


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # Some writers declare a wrong size.
    return ([_shown(cell) for cell in row] for row in sheet.iter_rows())


class Workbook(Sheet):
    def __init__(self, path: Path, language: str, sheet: str | None) -> None:
        super().__init__(path, language)
        self._sheet = sheet

    def _rows(self, data: bytes, wanted: Wanted, limit: int | None = None) -> tuple[list[Row], int]:
        try:
            self._check_size(ZipFile(io.BytesIO(data)))
            with warnings.catch_warnings(action="ignore", category=UserWarning):
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
                rows = list(islice(_sheet_rows(self._choose(book.worksheets, wanted)), limit))
        except SourceUnavailable:
            raise
        except Exception as error:  # openpyxl lets the errors of its zip and XML parsers through as they are.
            raise SourceUnavailable(
                f"{self.name} is not a whole XLSX workbook ({type(error).__name__}). It may be damaged, locked with a "
                "password or still being written. Save it again."
            ) from None
        while rows and not any(cell is not None for cell in rows[-1]):
            rows.pop()
        start = header_row(rows, wanted)[0]
        check_size(self.name, len(rows) - start - 1)
        return rows, start

    def _check_size(self, archive: ZipFile) -> None:
        """Counts in the raw XML, since parsing a sheet that is too long would take minutes."""
        if sum(entry.file_size for entry in archive.infolist()) > MAX_BYTES:
            raise SourceMismatch(f"{self.name} unpacks to over {MAX_BYTES // 10**6} MB, the limit. Use a database.")
        for name in archive.namelist():
            check_size(self.name, archive.read(name).count(b"</c></row>") - HEADER_ROWS)

    def _choose(self, sheets: list[Any], wanted: Wanted) -> Any:
        titles = [sheet.title for sheet in sheets]
        if self._sheet:
            if named := [sheet for sheet in sheets if header_key(sheet.title) == header_key(self._sheet)]:
                return named[0]
            raise SourceMismatch(
                f"catalog.table: {self.name} has no sheet {self._sheet!r}.{suggestion(self._sheet, titles)} "
                f"Its sheets are: {', '.join(titles)}."
            )
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        fits = [header_row(_sheet_rows(sheet), wanted)[1] for sheet in visible]
        best = [sheet for sheet, fit in zip(visible, fits, strict=True) if fit[0] == max(fits)[0] > 0]
        if len(best) > 1:  # This year's prices, and last year's?
            raise SourceMismatch(
                f"Several sheets of {self.name} could be the catalog: {', '.join(sheet.title for sheet in best)}. "
                "Name one with table under [catalog] in agent.toml (--table for init)."
            )
        return visible[fits.index(max(fits))]
