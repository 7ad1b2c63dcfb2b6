"""An agent's records as the owner reads them in a terminal, with times in the agent's zone."""

import json
import sys
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import Engine, Row

from onrecord.errors import OnRecordError
from onrecord.review.explanation import confidence, write_of
from onrecord.review.exports import Format, Record, every_call, export, sentences
from onrecord.review.query import Query
from onrecord.review.questions import refused_questions
from onrecord.settings import Settings
from onrecord.store.database import location
from onrecord.store.desk import Desk
from onrecord.store.diary import Diary, open_diary
from onrecord.store.folder import recording_file
from onrecord.store.journal import Journal
from onrecord.store.ledger import Exchange, Ledger
from pipeline.terminal import print_line, print_table, shown_time


class Records:
    """With a `form`, each list is exported whole instead of being shown."""

    def __init__(self, settings: Settings, engine: Engine, limit: int, form: Format | None = None) -> None:
        self._settings, self._engine, self._limit, self._form = settings, engine, limit, form
        self._ledger, self._journal = Ledger(engine), Journal(engine)
        self._desk, self._zone = Desk(engine, Diary(settings, engine)), ZoneInfo(settings.timezone)

    def list_calls(self, query: Query) -> None:
        wanted = query.filter(self._settings)
        if self._form:
            return self._export("calls", sentences(self._engine, every_call(self._ledger, wanted)), self._form)
        rows = [
            (c.id, self._when(c.opened), c.channel, c.caller, c.turns, " ".join(c.outcomes), (c.first_words or "")[:60])
            for c in self._ledger.calls(self._limit, wanted)
        ]
        empty = "No calls yet." if query == Query() else "No call matches."
        print_table(("Call", "Began", "Channel", "Caller", "Turns", "Outcome", "First words"), rows, empty)
        if waiting := len(self._journal.unsettled()):
            print_line(f"Transactions that could not be confirmed: {waiting}. See --unsettled.", "bold")
        print_line(f"Kept in {location(self._engine)}", "dim")

    def show_call(self, prefix: str) -> None:
        call = self._ledger.call(prefix)
        if self._form:
            return self._export("calls", sentences(self._engine, [call]), self._form)
        caller = f", from {call.caller}" if call.caller else ""
        print_line(f"Call {call.id}, {self._when(call.opened)}, by {call.channel}{caller}", "bold")
        writes = self._journal.of_call(call.id)
        for exchange in self._ledger.exchanges(call.id):
            _show_exchange(exchange, write_of(exchange, writes))
        print_line()
        for event in self._ledger.events(call.id):
            print_line(f"Event   {self._when(event.at)} {event.event} {_json(event.detail)}")
        if (recording := recording_file(self._settings, call.id)).exists():
            print_line(f"Audio   {recording}")

    def list_refused(self) -> None:
        from models.reranker import load_reranker

        questions = refused_questions(self._engine, load_reranker(self._settings.models), self._settings.language)
        rows = [
            (q.times, q.lead.question[:200], " | ".join(w.question[:80] for w in q.wordings[1:4]), q.lead.call)
            for q in questions[: self._limit]
        ]
        print_table(("Times", "Question", "Also asked as", "Call"), rows, "No refused question is waiting.")

    def list_bookings(self) -> None:
        now = datetime.now(UTC)
        try:
            open_diary(self._settings, self._engine).catch_up(now)
        except OnRecordError as error:
            self._list_bookings(now)
            raise OnRecordError(f"This list may lack what staff changed in the calendar. {error}") from None
        self._list_bookings(now)

    def _list_bookings(self, now: datetime) -> None:
        if self._form:
            return self._export("bookings", _records(self._desk.bookings("all", now)), self._form)
        # A cancellation stays listed until somebody has seen to it.
        ahead = {b.code: b for view in ("upcoming", "new") for b in self._desk.bookings(view, now, self._limit)}
        rows = [
            (self._when(b.starts), b.kind, b.item, b.staff, b.name, b.phone, b.code, _state(b))
            for b in sorted(ahead.values(), key=lambda booking: booking.starts)[: self._limit]
        ]
        print_table(("When", "Kind", "Item", "With", "Name", "Phone", "Code", "State"), rows, "No upcoming bookings.")

    def list_callbacks(self) -> None:
        if self._form:
            return self._export("callbacks", _records(self._desk.callbacks("all")), self._form)
        rows = [
            (c.id, self._when(c.at), c.name, c.phone, c.item, c.reason, c.call)
            for c in self._desk.callbacks("waiting", self._limit)
        ]
        print_table(("Number", "Asked", "Name", "Phone", "Item", "Reason", "Call"), rows, "Nobody is waiting.")

    def list_unsettled(self) -> None:
        if self._form:
            return self._export("unsettled", _records(self._journal.unsettled()), self._form)
        rows = [
            (w.key, self._when(w.at), w.operation.removeprefix("request:"), _json(w.request), w.status, w.call)
            for w in self._journal.unsettled()
        ]
        print_table(("Key", "Sent", "Transaction", "Values", "Outcome", "Call"), rows, "Nothing is unsettled.")

    def _export(self, kind: str, records: Iterable[Record], form: Format) -> None:
        sys.stdout.buffer.writelines(piece.encode() for piece in export(kind, records, form, self._zone))

    def _when(self, moment: datetime) -> str:
        return shown_time(moment, self._settings.timezone)


def _show_exchange(exchange: Exchange, write: Row[Any] | None) -> None:
    print_line()
    if turn := exchange.turn:
        recognised = f"  (recognised at {turn.confidence:.0%})" if turn.kind == "speech" else ""
        print_line(f"Turn {exchange.number:<2} {turn.text or f'({turn.kind})'}{recognised}", "cyan")
    if write:
        print_line(f"Tool    {write.operation}: {write.status} {_json(write.result)}")
    for sentence in exchange.sentences:
        sure = confidence(exchange, sentence)
        notes = (f"[{sentence.playback}]", sentence.source, _json(sentence.values), sure and f"confidence {sure:.0%}")
        print_line(f"Agent   {sentence.text}")
        print_line(f"        {' '.join(str(note) for note in notes if note)}", "dim")


def _state(booking: Row[Any]) -> str:
    return "cancelled" if booking.cancelled else "handled" if booking.handled else "new"


def _records(rows: Iterable[Row[Any]]) -> Iterable[Record]:
    return (row._asdict() for row in rows)


def _json(values: object) -> str:
    return json.dumps(values, ensure_ascii=False) if values else ""
