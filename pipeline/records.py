"""An agent's records as the owner reads them in a terminal, with times in the agent's zone."""

import json
from datetime import datetime
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from onrecord.settings import Settings
from onrecord.store.callbacks import latest_callbacks
from onrecord.store.diary import Diary
from onrecord.store.journal import Journal
from onrecord.store.ledger import Exchange, Ledger
from pipeline.terminal import print_line, print_table


class Records:
    def __init__(self, settings: Settings, engine: Engine) -> None:
        self._settings, self._engine = settings, engine
        self._ledger, self._journal = Ledger(engine), Journal(engine)

    def list_calls(self, limit: int) -> None:
        rows = [
            (c.id, self._when(c.opened), c.channel, c.caller, c.turns, (c.first_words or "")[:60])
            for c in self._ledger.calls(limit)
        ]
        print_table(("Call", "Began", "Channel", "Caller", "Turns", "First words"), rows, "No calls yet.")
        if waiting := len(self._journal.unsettled()):
            print_line(f"Transactions that could not be confirmed: {waiting}. See --unsettled.", "bold")
        print_line(f"Kept in {self._engine.url.database}", "dim")

    def show_call(self, prefix: str) -> None:
        call = self._ledger.call(prefix)
        caller = f", from {call.caller}" if call.caller else ""
        print_line(f"Call {call.id}, {self._when(call.opened)}, by {call.channel}{caller}", "bold")
        for exchange in self._ledger.exchanges(call.id):
            _show_exchange(exchange)
        print_line()
        for write in self._journal.of_call(call.id):
            print_line(f"Write   {write.operation}: {write.status} {_json(write.result)}")
        for event in self._ledger.events(call.id):
            print_line(f"Event   {self._when(event.at)} {event.event} {_json(event.detail)}")

    def list_bookings(self, now: datetime) -> None:
        rows = [
            (self._when(b.start), b.kind, b.item, b.staff, b.name, b.phone, b.code)
            for b in Diary(self._settings, self._engine).upcoming(now)
        ]
        print_table(("When", "Kind", "Item", "With", "Name", "Phone", "Code"), rows, "No upcoming bookings.")

    def list_callbacks(self, limit: int) -> None:
        rows = [
            (self._when(c.at), c.name, c.phone, c.item, c.reason, c.call) for c in latest_callbacks(self._engine, limit)
        ]
        print_table(("Asked", "Name", "Phone", "Item", "Reason", "Call"), rows, "No callback requests.")

    def list_unsettled(self) -> None:
        rows = [
            (w.key, self._when(w.at), w.operation.removeprefix("request:"), _json(w.request), w.status, w.call)
            for w in self._journal.unsettled()
        ]
        print_table(("Key", "Sent", "Transaction", "Values", "Outcome", "Call"), rows, "Nothing is unsettled.")

    def _when(self, moment: datetime) -> str:
        return f"{moment.astimezone(ZoneInfo(self._settings.timezone)):%a %Y-%m-%d %H:%M}"


def _show_exchange(exchange: Exchange) -> None:
    print_line()
    if exchange.turn:
        print_line(f"Caller  {exchange.turn.text or f'({exchange.turn.kind})'}", "cyan")
    for sentence in exchange.sentences:
        print_line(f"Agent   {sentence.text}")
        print_line(f"        [{sentence.playback}] {sentence.source} {_json(sentence.values)}".rstrip(), "dim")


def _json(values: object) -> str:
    return json.dumps(values, ensure_ascii=False) if values else ""
