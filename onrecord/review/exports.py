"""Records as CSV or JSON, a piece at a time, so that an export of any size fits in memory."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, replace
from datetime import datetime, tzinfo
from typing import Any, Literal

from sqlalchemy import Engine

from onrecord.review.explanation import confidence, write_of
from onrecord.store.journal import Journal
from onrecord.store.ledger import Ledger
from onrecord.store.search import CallFilter

Format = Literal["csv", "json"]
Record = Mapping[str, Any]

COLUMNS = {
    "calls": (
        "call", "channel", "caller", "reply", "at", "heard", "recognition", "action", "text", "source", "values",
        "confidence", "playback", "tool_status", "tool_result",
    ),
    "bookings": ("code", "kind", "item", "starts", "ends", "staff", "name", "phone", "call", "cancelled", "handled"),
    "callbacks": ("id", "at", "name", "phone", "item", "reason", "route", "call", "handled"),
    "unsettled": ("key", "at", "operation", "request", "status", "result", "call"),
}  # fmt: skip
PAGE = 200
# A spreadsheet that is set to another delimiter starts a cell after that one too, whatever the quotes.
_FORMULA = re.compile(r"(^|[;\t\r\n])(?=[\s\"]*[=+\-@＝＋－＠])|^(?=0\d+$)")


def sentences(engine: Engine, calls: Iterable[Any]) -> Iterator[Record]:
    """One record for each sentence spoken."""
    ledger, journal = Ledger(engine), Journal(engine)
    for call in calls:
        writes = journal.of_call(call.id)
        for exchange in ledger.exchanges(call.id):
            turn, write = exchange.turn, write_of(exchange, writes)
            shared = {
                "call": call.id,
                "channel": call.channel,
                "caller": call.caller,
                "reply": exchange.number,
                "at": exchange.at,
                "heard": turn and turn.text,
                "recognition": turn.confidence if turn and turn.kind == "speech" else None,
                "action": exchange.action,
                "tool_status": write and write.status,
                "tool_result": write and write.result,
            }
            for sentence in exchange.sentences:
                yield shared | asdict(sentence) | {"confidence": confidence(exchange, sentence)}


def every_call(ledger: Ledger, wanted: CallFilter) -> Iterator[Any]:
    while page := ledger.calls(PAGE, wanted):
        yield from page
        wanted = replace(wanted, before=page[-1].serial)


def export(kind: str, records: Iterable[Record], form: Format, zone: tzinfo) -> Iterator[str]:
    def written(value: Any) -> Any:
        return value.astimezone(zone).isoformat(timespec="seconds") if isinstance(value, datetime) else value

    rows = ({column: written(record[column]) for column in COLUMNS[kind]} for record in records)
    if form == "json":
        yield "["
        yield from (f"{',' if count else ''}\n{json.dumps(row)}" for count, row in enumerate(rows))
        yield "\n]\n"
    else:
        yield "\ufeff" + _line(COLUMNS[kind])  # Without the mark, Excel does not read it as UTF-8.
        yield from (_line(row.values()) for row in rows)


def _line(cells: Iterable[Any]) -> str:
    line = io.StringIO()
    csv.writer(line, quoting=csv.QUOTE_NONNUMERIC).writerow(map(_cell, cells))
    return line.getvalue()


def _cell(value: Any) -> Any:
    """An apostrophe keeps text from running as a formula, and a phone number from losing its zero."""
    if isinstance(value, dict):
        value = json.dumps(value, ensure_ascii=False) if value else ""
    if not isinstance(value, str):
        return value
    return _FORMULA.sub(r"\1'", re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]", " ", value))
