"""Finds calls through the index of terms. Plain SQL, so it needs no database's own full-text search."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection, Select, exists, func, select

from onrecord.store.tables import call_terms, calls, replies
from onrecord.store.terms import OUTCOMES, CallOutcome, outcome_term


@dataclass(frozen=True)
class CallFilter:
    terms: Collection[str] = ()
    """A call must have them all."""
    since: datetime | None = None
    until: datetime | None = None
    """Excluded."""
    before: int | None = None
    """The serial of the last call on the page before."""


@dataclass(frozen=True)
class CallSummary:
    serial: int
    id: str
    channel: str
    caller: str | None
    opened: datetime
    closed: datetime | None
    turns: int
    first_words: str | None
    outcomes: tuple[CallOutcome, ...]


def index_call(connection: Connection, call: str, terms: set[str]) -> None:
    """One call is written by one thread, so nothing can come between the look and the insert."""
    serial = connection.scalar(select(calls.c.serial).where(calls.c.id == call))
    known = connection.scalars(select(call_terms.c.term).where(call_terms.c.call == serial))
    if new := terms.difference(known):
        connection.execute(call_terms.insert(), [{"term": term, "call": serial} for term in new])


def find_calls(connection: Connection, wanted: CallFilter, limit: int) -> list[CallSummary]:
    """The latest first."""
    serials = connection.scalars(_matching(connection, wanted).limit(limit)).all()
    names = {outcome_term(outcome): outcome for outcome in OUTCOMES}
    outcomes = defaultdict(set)
    for term, serial in connection.execute(
        select(call_terms).where(call_terms.c.term.in_(names), call_terms.c.call.in_(serials))
    ):
        outcomes[serial].add(names[term])
    turns = select(func.count(replies.c.heard)).where(replies.c.call == calls.c.id)
    first = select(replies.c.heard).where(replies.c.call == calls.c.id, replies.c.heard != "")
    query = select(calls, turns.label("turns"), first.order_by(replies.c.number).limit(1).label("first_words"))
    return [
        CallSummary(**row._asdict(), outcomes=tuple(o for o in OUTCOMES if o in outcomes[row.serial]))
        for row in connection.execute(query.where(calls.c.serial.in_(serials)).order_by(calls.c.serial.desc()))
    ]


def _matching(connection: Connection, wanted: CallFilter) -> Select[int]:
    """Walks the rarest term's calls from the latest back, and stops at a full page."""
    dated = [calls.c.opened >= wanted.since] if wanted.since else []
    dated += [calls.c.opened < wanted.until] if wanted.until else []
    low, high = 0, (wanted.before or 2**31) - 1
    if dated:
        # Serials follow the clock closely, so the dates rule out nearly all other calls at once.
        first, last = connection.execute(select(func.min(calls.c.serial), func.max(calls.c.serial)).where(*dated)).one()
        low, high = first or 0, min(high, last or 0)
    if not wanted.terms:
        query = select(calls.c.serial).where(calls.c.serial.between(low, high), *dated)
        return query.order_by(calls.c.serial.desc())

    def having(term: str) -> Select[int]:
        return select(call_terms.c.call).where(call_terms.c.term == term, call_terms.c.call.between(low, high))

    def count(term: str) -> int:
        return connection.scalar(having(term).with_only_columns(func.count())) or 0

    rarest, *others = sorted(wanted.terms, key=count)
    query = having(rarest)
    for term in others:
        other = call_terms.alias()
        query = query.where(exists().where(other.c.term == term, other.c.call == call_terms.c.call))
    if dated:
        query = query.where(exists().where(calls.c.serial == call_terms.c.call, *dated))
    return query.order_by(call_terms.c.call.desc())
