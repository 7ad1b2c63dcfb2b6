"""Prints text and tables that hold callers' and owners' words, which must not act as markup or control codes."""

import sys
from collections.abc import Iterable, Sequence
from datetime import datetime
from zoneinfo import ZoneInfo

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from onrecord.plaintext import printable


def _console() -> Console:
    # In a pipe a row stays on one line, for grep.
    return Console(highlight=False, width=None if sys.stdout.isatty() else 400)


def _inert(value: object, style: str = "") -> Text:
    return Text(printable("" if value is None else str(value)), style)


def shown_time(moment: datetime, zone: str) -> str:
    return f"{moment.astimezone(ZoneInfo(zone)):%a %Y-%m-%d %H:%M}"


def print_line(text: str = "", style: str = "") -> None:
    if style:
        _console().print(_inert(text, style), soft_wrap=True)
    else:
        print(_inert(text))  # Far quicker than Rich, for lists of many thousand lines.


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], empty: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        table.add_column(header, overflow="fold")
    for row in rows:
        table.add_row(*map(_inert, row))
    _console().print(table if table.row_count else _inert(empty))
