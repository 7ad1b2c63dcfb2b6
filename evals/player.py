"""Plays a suite's calls through the real processors, and keeps what each turn said and stored."""

import os
import tempfile
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any
from unittest.mock import patch
from zoneinfo import ZoneInfo

from evals.suite import Script, Step, Suite
from evals.truth import words
from models.loading import load_agent
from onrecord.agent import Agent
from onrecord.errors import OnRecordError
from onrecord.settings import Settings
from onrecord.store.database import open_store
from onrecord.store.diary import Booking
from onrecord.store.journal import Journal
from onrecord.store.ledger import Spoken
from onrecord.turn import Reply
from onrecord.writes import Book, Cancel, Write
from pipeline.text import TextCall

MOST_QUESTIONS = 8


@dataclass(frozen=True)
class Observed:
    """One reply, with the store as it stood straight afterwards."""

    said: str
    reply: Reply
    recorded: tuple[Spoken, ...]
    stored: Mapping[str, Mapping[str, Any]]
    """The results of the writes that this turn completed, by operation."""
    diary: tuple[Booking, ...]


@dataclass(frozen=True)
class Played:
    subject: str
    script: Script
    greeting: Observed
    steps: tuple[tuple[Step, tuple[Observed, ...]], ...]
    """A step has several replies where the caller answered a check-back, or carried on."""


def not_sent(values: Mapping[str, Any], key: str) -> dict[str, str]:
    return {"error": "this transaction is not among the suite's real_transactions"}


@contextmanager
def scratch_agent(settings: Settings, suite: Suite) -> Iterator[Agent]:
    """The agent on a stopped clock, cut off from its real diary and, unless the suite says so, its real endpoints."""
    cut_off = {"url": None, "python": f"{__name__}:{not_sent.__name__}"}
    transactions = {
        name: declared if name in suite.real_transactions else declared.model_copy(update=cut_off)
        for name, declared in settings.transactions.items()
    }
    now = suite.now.replace(tzinfo=ZoneInfo(settings.timezone))
    with tempfile.TemporaryDirectory() as data, patch.dict(os.environ, ONRECORD_DATA=data):
        yield load_agent(settings.model_copy(update={"data": data, "transactions": transactions}), lambda: now)


class Player:
    def __init__(self, agent: Agent, suite: Suite) -> None:
        self._agent, self._suite = agent, suite
        self._journal = Journal(open_store(agent.settings))
        self._seen_writes: set[str] = set()

    def play_all(self) -> Iterator[Played]:
        for subject, scripts in self._suite.calls.items():
            for script in scripts:
                yield self.play(subject, script)

    def play(self, subject: str, script: Script) -> Played:
        code = self._prepare_diary(script)
        answers = {"name": self._suite.caller.name, "phone": self._suite.caller.phone, "confirm": self._suite.yes}
        answers |= {"code": code} if code else {}
        with TextCall(self._agent) as line:
            greeting = self._observe(line, "", line.greeting)
            steps = tuple((step, tuple(self._take(line, step, answers))) for step in script.turns)
        return Played(subject, script, greeting, steps)

    def _take(self, line: TextCall, step: Step, answers: Mapping[str, str]) -> Iterator[Observed]:
        said, checked_back = step.say.replace("{code}", answers.get("code", "")), False
        for _ in range(MOST_QUESTIONS):
            reply = line.say(said)
            yield self._observe(line, said, reply)
            if reply.asking == "topic" and not checked_back and "topic" not in step.asking:
                offered = words(str((reply.draft or {}).get("passage")))
                fits = any(words(answer) in offered for answer in step.answer)
                said, checked_back = self._suite.yes if fits else self._suite.no, True
            elif step.carry_on and reply.asking in answers and reply.action != "read_back":
                said = answers[reply.asking]
            else:
                return

    def _observe(self, line: TextCall, said: str, reply: Reply) -> Observed:
        exchanges = self._agent.ledger.exchanges(line.call.id)
        recorded = tuple(sentence for e in exchanges if e.number == reply.number for sentence in e.sentences)
        new = [write for write in self._journal.of_call(line.call.id) if write.key not in self._seen_writes]
        self._seen_writes.update(write.key for write in new)
        stored = {write.operation: write.result for write in new if write.status == "done"}
        return Observed(said, reply, recorded, stored, tuple(self._agent.diary.upcoming(self._agent.now())))

    def _prepare_diary(self, script: Script) -> str | None:
        """Leaves only the script's own bookings, and returns the code of the first."""
        caller, now = self._suite.caller, self._agent.now()
        for booking in self._agent.diary.upcoming(now):
            self._write(script, Cancel(booking.code))
        wishes = [
            Book(b.kind, b.item, b.start.replace(tzinfo=now.tzinfo), b.name or caller.name, b.phone or caller.phone)
            for b in script.booked
        ]
        codes = [str(self._write(script, wish)["code"]) for wish in wishes]
        return codes[0] if codes else None

    def _write(self, script: Script, write: Write) -> Mapping[str, Any]:
        outcome = self._agent.executor.run(write, key=uuid.uuid4().hex, call="suite", now=self._agent.now())
        if outcome.status != "done":
            raise OnRecordError(f"The diary cannot be set up for {script.name!r} ({outcome.status}). Check `booked`.")
        return outcome.result
