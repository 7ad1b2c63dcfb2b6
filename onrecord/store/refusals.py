"""The questions that the agent had no answer for."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from hashlib import blake2s
from typing import Any

from sqlalchemy import Connection, Engine, func, select

from onrecord.retrieval.terms import words
from onrecord.store.database import transaction
from onrecord.store.tables import refusals, replies
from onrecord.turn import Reply


@dataclass(frozen=True)
class Wording:
    """One way of putting a question, and the latest call on which it was put so."""

    key: str
    question: str
    calls: int
    latest: datetime
    call: str
    reply: int


def wording_key(question: str) -> str:
    return blake2s(" ".join(words(question)).encode(), digest_size=8).hexdigest()


def add_refusal(connection: Connection, call: str, reply: Reply, trace: Mapping[str, Any], now: datetime) -> None:
    question, this_call = reply.heard, select(replies).where(replies.c.call == call)
    previous = connection.execute(this_call.where(replies.c.number == reply.number - 1)).first()
    # After "Is that about the deposit?", a "no" leaves the model no action to choose: the question came before it.
    if previous and previous.detail.get("asking") == "topic" and not isinstance(trace.get("action"), dict):
        question = previous.heard
    if words(question):
        key = wording_key(question)
        connection.execute(refusals.insert().values(call=call, reply=reply.number, at=now, question=question, key=key))


def open_wordings(engine: Engine, limit: int, keys: Collection[str] | None = None) -> list[Wording]:
    """Those that nobody has dealt with: the most often asked first, and then the latest."""
    count, latest = func.count(refusals.c.call.distinct()).label("calls"), func.max(refusals.c.id).label("id")
    ranked = select(count, latest).where(refusals.c.handled.is_(None)).group_by(refusals.c.key)
    ranked = ranked if keys is None else ranked.where(refusals.c.key.in_(keys))
    top = ranked.order_by(count.desc(), latest.desc()).limit(limit).subquery()
    query = select(refusals, top.c.calls).join(top, top.c.id == refusals.c.id)
    with transaction(engine) as connection:
        rows = connection.execute(query.order_by(top.c.calls.desc(), top.c.id.desc()))
        return [Wording(row.key, row.question, row.calls, row.at, row.call, row.reply) for row in rows]


def close_wordings(engine: Engine, keys: Collection[str], now: datetime) -> None:
    """A question that is refused again afterwards is open again."""
    these = refusals.update().where(refusals.c.key.in_(keys), refusals.c.handled.is_(None))
    with transaction(engine) as connection:
        connection.execute(these.values(handled=now))
