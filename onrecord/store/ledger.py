"""What was said on each call, from which source, and whether the caller heard it."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Engine, Row, select

from onrecord.errors import OnRecordError
from onrecord.store.database import transaction
from onrecord.store.refusals import add_refusal
from onrecord.store.search import CallFilter, CallSummary, find_calls, index_call
from onrecord.store.tables import calls, events, replies, sentences
from onrecord.store.terms import lacks_answer, phone_terms, reply_terms
from onrecord.turn import Playback, Reply, Turn


@dataclass(frozen=True)
class Spoken:
    text: str
    source: str
    values: Mapping[str, Any]
    playback: Playback


@dataclass(frozen=True)
class Exchange:
    number: int
    at: datetime
    turn: Turn | None
    """None where the agent spoke first."""
    action: str
    sentences: tuple[Spoken, ...]
    detail: Mapping[str, Any]
    """The reply's `total`, `item`, `fields`, `asking`, `draft`, `committed` and `route`, where they apply."""
    trace: Mapping[str, Any]


class Ledger:
    """Each method returns once its change is on the disk, or raises `SourceUnavailable`."""

    def __init__(self, engine: Engine, language: str = "en") -> None:
        self._engine, self._language = engine, language

    def open_call(self, call: str, channel: str, now: datetime, caller: str | None = None) -> None:
        with transaction(self._engine) as connection:
            connection.execute(calls.insert().values(id=call, channel=channel, opened=now, caller=caller))
            index_call(connection, call, phone_terms(caller))

    def record(self, call: str, turn: Turn | None, reply: Reply, trace: Mapping[str, Any], now: datetime) -> None:
        own_columns = ("heard", "action", "sentences")
        detail = {key: value for key, value in reply.as_json().items() if key not in own_columns and value is not None}
        row = {"call": call, "number": reply.number, "at": now, "action": reply.action, "detail": detail}
        if turn:
            row |= {"heard": turn.text, "turn_kind": turn.kind, "confidence": turn.confidence}
            row |= {"after_reply": turn.after_reply, "whole": turn.whole}
        said = [
            {"position": i, "text": s.text, "speech": s.speech, "source": str(s.source), "values_read": dict(s.values)}
            for i, s in enumerate(reply.sentences)
        ]
        with transaction(self._engine) as connection:
            connection.execute(replies.insert().values(trace=dict(trace), **row))
            if said:
                connection.execute(sentences.insert().values(call=call, reply=reply.number, playback="unplayed"), said)
            index_call(connection, call, reply_terms(reply, self._language))
            if lacks_answer(reply):
                add_refusal(connection, call, reply, trace, now)

    def played(self, call: str, reply: int, index: int, playback: Playback) -> None:
        this = sentences.update().filter_by(call=call, reply=reply, position=index)
        with transaction(self._engine) as connection:
            connection.execute(this.values(playback=playback))

    def note(self, call: str, event: str, detail: Mapping[str, Any], now: datetime) -> None:
        with transaction(self._engine) as connection:
            connection.execute(events.insert().values(call=call, at=now, event=event, detail=dict(detail)))

    def close_call(self, call: str, now: datetime) -> None:
        with transaction(self._engine) as connection:
            connection.execute(calls.update().filter_by(id=call, closed=None).values(closed=now))

    def calls(self, limit: int = 50, wanted: CallFilter | None = None) -> list[CallSummary]:
        with transaction(self._engine) as connection:
            return find_calls(connection, wanted or CallFilter(), limit)

    def call(self, prefix: str) -> Row[Any]:
        """The call with this id, or the only one whose id starts so."""
        similar = select(calls).where(calls.c.id.startswith(prefix, autoescape=True)).limit(2)
        with transaction(self._engine) as connection:
            found = connection.execute(select(calls).filter_by(id=prefix)).all() or connection.execute(similar).all()
        if len(found) == 1:
            return found[0]
        problem = "Several calls have an id that starts" if found else "No call's id starts"
        raise OnRecordError(f"{problem} with {prefix!r}. `onrecord calls` lists them.")

    def exchanges(self, call: str) -> list[Exchange]:
        said = defaultdict(list)
        with transaction(self._engine) as connection:
            rows = connection.execute(select(replies).filter_by(call=call).order_by(replies.c.number)).all()
            for s in connection.execute(select(sentences).filter_by(call=call).order_by(sentences.c.position)):
                said[s.reply].append(Spoken(s.text, s.source, s.values_read, s.playback))
        return [Exchange(r.number, r.at, _turn(r), r.action, tuple(said[r.number]), r.detail, r.trace) for r in rows]

    def events(self, call: str) -> Sequence[Row[Any]]:
        with transaction(self._engine) as connection:
            return connection.execute(select(events).filter_by(call=call).order_by(events.c.id)).all()


def _turn(row: Row[Any]) -> Turn | None:
    return Turn(row.heard, row.turn_kind, row.confidence, row.after_reply, row.whole) if row.turn_kind else None
