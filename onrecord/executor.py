"""The one place where a call changes anything."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Protocol

from sqlalchemy import Connection, Engine

from onrecord.catalog.values import Item
from onrecord.errors import SlotTaken, SourceUnavailable, UnknownReference, loggable
from onrecord.routes.dispatch import Dispatch
from onrecord.settings import Settings
from onrecord.store.database import transaction
from onrecord.store.diary import Diary, InDoubt
from onrecord.store.journal import Journal, operation, request_json
from onrecord.transactions import Tool
from onrecord.writes import Book, Callback, Cancel, Move, Outcome, Request, Text, Write

log = logging.getLogger(__name__)

StoreWrite = Book | Move | Cancel | Callback | Text
Result = dict[str, Any]
FAILED, UNKNOWN = Outcome("failed"), Outcome("unknown")


class Items(Protocol):
    def details(self, reference: str) -> Item: ...


class Executor:
    def __init__(self, settings: Settings, engine: Engine, diary: Diary, catalog: Items | None) -> None:
        self._settings, self._engine, self._diary, self._catalog = settings, engine, diary, catalog
        self._journal, self._dispatch = Journal(engine), Dispatch(settings, engine)
        self._tools = {
            name: Tool(name, declared, settings.folder)
            for name, declared in settings.transactions.items()
            if declared.tier != "person"
        }
        # By call, the key and write whose outcome the store could not tell. It is down then, so they are kept here.
        self._in_doubt: dict[str, tuple[str, StoreWrite]] = {}

    def run(self, write: Write, *, key: str, call: str, now: datetime) -> Outcome:
        """Performs a write at most once for its key, which is stored first. Blocks, and never raises."""
        try:
            known = self._journal.enter(key, write, call, now)
        except Exception as error:
            _log(write, error)
            return UNKNOWN if call in self._in_doubt else FAILED
        if known and (known.status != "unknown" or isinstance(write, Request)):
            return known
        if isinstance(write, Request):
            return self._request(write, key, call)
        try:
            outcome = self._settle_doubt(write, key, call) or self._change_store(write, key, call, now)
        except Exception as error:
            _log(write, error)
            self._in_doubt.setdefault(call, (key, write))
            return UNKNOWN
        return outcome

    def _settle_doubt(self, write: StoreWrite, key: str, call: str) -> Outcome | None:
        """A caller who tries again after `unknown` gets the first booking if it went through, and not a second."""
        if call not in self._in_doubt:
            return None
        earlier_key, earlier_write = self._in_doubt[call]
        earlier = self._journal.finish(earlier_key, FAILED)
        repeats = write == earlier_write or (isinstance(write, Book) and isinstance(earlier_write, Book))
        outcome = self._journal.finish(key, earlier) if repeats and earlier.status == "done" else None
        self._in_doubt.pop(call, None)
        return outcome

    def _change_store(self, write: StoreWrite, key: str, call: str, now: datetime) -> Outcome:
        try:
            # A catalog or a calendar may be slow, so both are asked before the store is locked.
            with self._prepared(write, call, now) as apply, transaction(self._engine) as connection:
                if self._journal.claim(connection, key):
                    return self._journal.store(connection, key, Outcome("done", apply(connection)))
        except (SlotTaken, UnknownReference) as refusal:
            return self._journal.finish(key, Outcome("taken" if isinstance(refusal, SlotTaken) else "gone"))
        except InDoubt:
            raise
        except Exception as error:
            _log(write, error)
        # The change and its outcome commit together. So this finds `done` if the commit went through after all, and
        # otherwise makes sure that it never will.
        return self._journal.finish(key, FAILED)

    @contextmanager
    def _prepared(self, write: StoreWrite, call: str, now: datetime) -> Iterator[Callable[[Connection], Result]]:
        if isinstance(write, Callback | Text):
            yield lambda connection: self._dispatch.perform(connection, write, call, now)
            return
        if not isinstance(write, Cancel):
            about = write if isinstance(write, Book) else self._diary.get(write.code, now)
            self._check_item(about.kind, about.item)
        if isinstance(write, Book) and (made := self._diary.already_made(write, now)):
            yield lambda _: made.as_result("book")
            return

        def apply(connection: Connection) -> Result:
            booking = change(connection)
            self._dispatch.booking_changed(connection, operation(write), booking, call, now)
            return booking.as_result(operation(write))

        with self._diary.changing(write, call, now) as change:
            yield apply

    def _check_item(self, kind: str, item: str | None) -> None:
        """The item may have been sold since it was read back."""
        if self._catalog and (item or self._settings.appointments[kind].item):
            self._catalog.details(item or "")

    def _request(self, request: Request, key: str, call: str) -> Outcome:
        try:
            tool = self._tools[request.transaction]
            outcome = self._earlier_attempt(request, tool, key, call) if tool.allows(request.values) else FAILED
        except Exception as error:
            _log(request, error)
            outcome = FAILED
        if outcome is None:
            outcome = self._send(request, tool, key)
            if outcome.status == "unknown" and tool.transaction.tier != "free":
                return outcome
        with suppress(SourceUnavailable):
            self._journal.finish(key, outcome)
            self._journal.settle(key)
        return outcome

    def _earlier_attempt(self, request: Request, tool: Tool, key: str, call: str) -> Outcome | None:
        """What stands in the way of sending: an unsettled attempt at the same thing, on this call or another."""
        if tool.transaction.tier == "free":
            return None
        for earlier in self._journal.unsettled():
            if earlier.key == key or earlier.operation != operation(request):
                continue
            same = earlier.request == request_json(request) and (earlier.call == call or bool(request.values))
            if same and earlier.status == "done":
                self._journal.settle(earlier.key)
                return Outcome("done", earlier.result)
            if same or earlier.call == call:
                log.warning("%s was not sent again: see `onrecord calls --unsettled`", request.transaction)
                return UNKNOWN
        return None

    def _send(self, request: Request, tool: Tool, key: str) -> Outcome:
        answers: SimpleQueue[Outcome] = SimpleQueue()

        def send() -> None:
            outcome = tool.send(request.values, key)
            with suppress(SourceUnavailable):
                self._journal.finish(key, outcome)  # Also when it comes too late for the caller.
            answers.put(outcome)

        # A daemon, because a function that hangs cannot be stopped, and must not keep the server from exiting.
        Thread(target=send, name=f"transaction-{tool.name}", daemon=True).start()
        try:
            return answers.get(timeout=tool.transaction.timeout_seconds)
        except Empty:
            log.warning("%s gave no answer in time: see `onrecord calls --unsettled`", tool.name)
            return UNKNOWN


def _log(write: Write, error: Exception) -> None:
    log.error("%s failed: %s", operation(write), loggable(error))
