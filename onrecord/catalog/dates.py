"""Reads dates as people write them."""

import re
from collections.abc import Iterable
from datetime import date, datetime, timedelta
from functools import cache

from babel.dates import get_day_names, get_month_names

from onrecord.catalog.cells import Cell, Unreadable, fold, text
from onrecord.language import pack

CLOCK = re.compile(r"(?:t|,? )\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[+-]\d\d(?::?\d\d)?)?$")
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)|(\d{4})(\d\d)(\d\d)")
YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)(?:[-/.] ?(\d{4}|\d\d))?")
SERIAL = re.compile(r"[3-6]\d{4}(?:\.0+)?")
SPREADSHEET_EPOCH = date(1899, 12, 30)


@cache
def _names(language: str) -> tuple[dict[str, int], set[str]]:
    """The months by name, and the words that add nothing to a date."""
    words = pack(language, "cells")
    months: dict[str, int] = {}
    idle = set(words["ordinal_endings"])
    for locale in words["date_locales"]:
        for width in ("wide", "abbreviated"):
            months |= {fold(name).rstrip("."): n for n, name in get_month_names(width, locale=locale).items()}
            idle |= {fold(name).rstrip(".") for name in get_day_names(width, locale=locale).values()}
    return months, idle


def _written(cell: Cell) -> str:
    return CLOCK.sub("", fold(text(cell)))


def looks_like_date(cell: Cell, language: str, expected: bool) -> bool:
    """Some forms are as likely to be something else, unless a date is `expected`: `03/04`, `45000`, `20300423`."""
    written = _written(cell)
    if match := YEAR_LAST.fullmatch(written):
        return bool(match[3]) or (expected and "/" in written)
    if written.isdigit() and not expected:
        return False
    try:
        DateReader(language, None, ())(cell)
    except Unreadable:
        return bool(YEAR_FIRST.fullmatch(written))
    return expected or not SERIAL.fullmatch(written)


class DateReader:
    def __init__(self, language: str, order: str | None, cells: Iterable[Cell]) -> None:
        self._language, self._set_order = language, order
        matches = (YEAR_LAST.fullmatch(_written(cell)) for cell in cells if isinstance(cell, str))
        orders = {self._evident_order(int(match[1]), int(match[2])) for match in matches if match} - {None}
        orders = orders or {pack(language, "cells").get("date_order")}
        self.convention = order or (orders.pop() if len(orders) == 1 else None)

    @staticmethod
    def _evident_order(first: int, second: int) -> str | None:
        return "DMY" if first > 12 >= second else "MDY" if second > 12 >= first else None

    def __call__(self, cell: Cell) -> date:
        if isinstance(cell, date):
            return cell.date() if isinstance(cell, datetime) else cell
        written = _written(cell)
        if SERIAL.fullmatch(written):
            return SPREADSHEET_EPOCH + timedelta(days=int(written[:5]))
        year, month, day = self._in_digits(written) or self._in_words(written)
        try:
            return date(int(year) + (0 if len(year) == 4 else 2000 if int(year) < 69 else 1900), month, day)
        except ValueError, OverflowError:
            order = f' with date_order = "{self._set_order}"' if self._set_order else ""
            raise Unreadable(f"is not a day of the calendar{order}. Write it like 2030-04-23") from None

    def _in_digits(self, written: str) -> tuple[str, int, int] | None:
        if match := YEAR_FIRST.fullmatch(written):
            year, month, day = filter(None, match.groups())
            return year, int(month), int(day)
        if not (match := YEAR_LAST.fullmatch(written)):
            return None
        first, second = int(match[1]), int(match[2])
        order = self._set_order or self._evident_order(first, second) or self.convention
        if not order and first != second and first <= 12:
            raise Unreadable(
                'could have the day or the month first. Set date_order = "DMY" or "MDY" under [catalog] in agent.toml '
                "(--date-order for init)"
            )
        if not match[3]:
            raise Unreadable("has no year. Write it like 2030-04-23")
        return (match[3], first, second) if order == "MDY" else (match[3], second, first)

    def _in_words(self, written: str) -> tuple[str, int, int]:
        months, idle = _names(self._language)
        named = [word for word in re.findall(r"[^\W\d]+", written) if word in months or word not in idle]
        figures = re.findall(r"[0-9]+", written)
        if len(named) == 1 and named[0] in months and len(figures) == 2:
            day, year = figures if len(figures[0]) < 4 else figures[::-1]
            if len(year) in (2, 4) and len(day) <= 2:
                return year, months[named[0]], int(day)
        raise Unreadable("is not a whole date. Write it like 2030-04-23")
