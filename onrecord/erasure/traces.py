"""Finds a caller's rows in the store. It reads them all: the search index holds only numbers that were asked for."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from itertools import batched, groupby
from typing import Any

from sqlalchemy import Engine, Row, Table, select

from onrecord.erasure.number import Number
from onrecord.store.database import transaction
from onrecord.store.tables import bookings, callbacks, calls, deliveries, refusals, replies, writes

Rows = list[Row[Any]]
PAGE = 500


@dataclass(frozen=True)
class Traces:
    calls: Rows
    bookings: Rows
    callbacks: Rows
    deliveries: Rows
    writes: Rows
    call_ids: frozenset[str]
    """Also of calls whose own record has expired."""
    wordings: frozenset[str]
    """The keys of the refused questions that nobody else asked."""
    others: frozenset[str]
    """Other numbers that were used in these calls. What is kept under them may be somebody else's, and stays."""

    @property
    def tables(self) -> dict[Table, Rows]:
        own = {calls: self.calls, bookings: self.bookings, callbacks: self.callbacks}
        return own | {deliveries: self.deliveries, writes: self.writes}


def of_number(engine: Engine, number: Number) -> Traces:
    def rows(table: Table, test: Callable[[Row[Any]], bool]) -> Rows:
        return [row for row in _all(engine, table) if test(row)]

    booked = rows(bookings, lambda row: number.is_same(row.phone))
    asked = rows(callbacks, lambda row: number.is_same(row.phone) or number.is_said([row.reason]))
    ids = {row.id for row in rows(calls, lambda row: number.is_same(row.caller))} | set(_dictated(engine, number))
    ids |= {row.call for row in (*booked, *asked)}
    codes = {booking.code for booking in booked}
    written = rows(writes, lambda row: row.call in ids or number.is_in([row.request, row.result]) or _of(row, codes))
    ids |= {row.call for row in written}

    def is_theirs(delivery: Row[Any]) -> bool:
        if number.is_same(delivery.phone) or number.is_in(delivery.payload):
            return True
        return delivery.call in ids and bool(delivery.delivered or not delivery.phone)

    return _traces(engine, ids, booked, asked, rows(deliveries, is_theirs), written, number.is_same)


def of_call(engine: Engine, call: str) -> Traces:
    with transaction(engine) as connection:
        tables = (bookings, callbacks, deliveries, writes)
        booked, asked, sent, written = (list(connection.execute(select(t).filter_by(call=call))) for t in tables)
    return _traces(engine, {call}, booked, asked, sent, written, lambda _: False)


def _traces(
    engine: Engine,
    ids: Collection[str],
    booked: Rows,
    asked: Rows,
    sent: Rows,
    written: Rows,
    is_known: Callable[[str], bool],
) -> Traces:
    with transaction(engine) as connection:
        found = list(connection.execute(select(calls).where(calls.c.id.in_(ids)).order_by(calls.c.serial)))
        shared = select(refusals.c.key).where(refusals.c.call.not_in(ids))
        keys = set(connection.scalars(select(refusals.c.key).where(refusals.c.call.in_(ids)).except_(shared)))
        phones = {row.caller for row in found if row.caller}
        for table in (bookings, callbacks):
            phones.update(connection.scalars(select(table.c.phone).where(table.c.call.in_(ids))))
    others = frozenset(phone for phone in phones if not is_known(phone))
    return Traces(found, booked, asked, sent, written, frozenset(ids), frozenset(keys), others)


def _of(write: Row[Any], codes: Collection[str]) -> bool:
    return write.operation in ("book", "move", "cancel") and (write.result or write.request).get("code") in codes


def _dictated(engine: Engine, number: Number) -> Iterator[str]:
    with transaction(engine) as connection:
        ids = connection.scalars(select(calls.c.id)).all()
    for page in batched(ids, PAGE, strict=False):
        heard = select(replies.c.call, replies.c.heard).where(replies.c.call.in_(page))
        with transaction(engine) as connection:
            rows = connection.execute(heard.order_by(replies.c.call, replies.c.number)).all()
        for call, turns in groupby(rows, key=lambda row: row.call):
            if number.is_said([turn.heard for turn in turns if turn.heard]):
                yield call


def _all(engine: Engine, table: Table) -> Iterator[Row[Any]]:
    """A page at a time, so that no transaction stays open while the rows are judged."""
    (key,) = table.primary_key
    query = page = select(table).order_by(key).limit(PAGE)
    while True:
        with transaction(engine) as connection:
            rows = connection.execute(page).all()
        yield from rows
        if len(rows) < PAGE:
            return
        page = query.where(key > rows[-1]._mapping[key])
