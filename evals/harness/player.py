"""Plays a suite's calls through the real processors, and keeps what each turn said, read and stored."""

import time
import uuid
from collections.abc import Callable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import replace
from typing import Any
from unittest.mock import patch

from evals.harness.labels import fits
from evals.harness.observed import Observed, Played, Proposal
from evals.harness.stage import Returned, Stage, watching
from evals.harness.suite import Suite
from onrecord.actions import Answer, CheckBack
from onrecord.errors import OnRecordError
from onrecord.scripts import Script, Step
from onrecord.store.database import open_store
from onrecord.store.journal import Journal
from onrecord.turn import Reply
from onrecord.writes import Book, Cancel, Outcome, Write
from pipeline.text import TextCall

MOST_QUESTIONS = 8

Speak = Callable[[TextCall, str], Reply]


class Player:
    def __init__(self, stage: Stage, suite: Suite) -> None:
        self._agent, self._clock, self._suite = stage.agent, stage.clock, suite
        self._journal = Journal(open_store(self._agent.settings))
        self._seen_writes: set[str] = set()

    def play(self, subject: str, script: Script, speak: Speak = TextCall.say) -> Played:
        caller, self._clock.local = self._suite.caller, script.now or self._suite.now
        code = self._fill_diary(script)
        answers = {"name": caller.name, "phone": caller.phone} | ({"code": code} if code else {})
        with TextCall(self._agent) as line:
            greeting = self._observe(line, line.greeting)
            steps = tuple((step, tuple(self._take(line, step, answers, speak))) for step in script.turns)
        for booking in self._agent.diary.upcoming(self._agent.now()):
            self._write(script, Cancel(booking.code))
        return Played(subject, script, greeting, steps)

    def _take(self, line: TextCall, step: Step, answers: Mapping[str, str], speak: Speak) -> Iterator[Observed]:
        said, checked_back = step.say.replace("{code}", answers.get("code", "")), False
        failing = patch.object(self._agent.executor, "run", return_value=Outcome("failed", {}))
        with failing if step.tool_fails else nullcontext():
            seen = self._turn(line, said, TextCall.interrupt if step.interrupts else speak)
        yield replace(seen, interrupted=step.interrupts)
        for _ in range(MOST_QUESTIONS):
            reply = seen.reply
            if reply.asking == "topic" and not checked_back and "topic" not in step.asking:
                truthful = fits(step, str((reply.draft or {}).get("passage")))
                said, checked_back = self._suite.yes if truthful else self._suite.no, True
            elif step.carry_on and reply.asking and reply.asking in answers:
                said = answers[reply.asking]
            else:
                return
            yield (seen := self._turn(line, said, speak))

    def _turn(self, line: TextCall, said: str, speak: Speak) -> Observed:
        agent, start = self._agent, time.perf_counter()
        with watching(
            (agent.knowledge, "retrieve"),
            (agent.knowledge, "read"),
            (agent.catalog, "details"),
            (agent.catalog, "search"),
            (agent.schedule, "hours_on"),
            (agent.diary, "free"),
            (agent.dispatch, "send_text"),
            (line.call, "decide"),
            (line.call, "floor"),
        ) as returned:
            reply = speak(line, said)
        whole = {"whole turn": 1000 * (time.perf_counter() - start)} if speak is TextCall.say else {}
        seen = self._observe(line, reply)
        return replace(seen, returned=returned, proposal=self._proposal(returned), timings={**seen.timings, **whole})

    def _proposal(self, returned: Returned) -> Proposal | None:
        actions = (*(decision.action for decision in returned["decide"]), *returned["floor"])
        chosen = [action.passage for action in actions if isinstance(action, Answer | CheckBack)]
        found = [hit for hits in returned["retrieve"] for hit in hits if hit.passage in chosen]
        if not found:
            return None
        return Proposal(" ".join(self._agent.knowledge.read(found[0].passage).sentences), found[0].probability)

    def _observe(self, line: TextCall, reply: Reply) -> Observed:
        # Noise is no turn: its empty reply bears the number of the one before.
        own = [e for e in self._agent.ledger.exchanges(line.call.id) if e.number == reply.number and reply.sentences]
        new = [write for write in self._journal.of_call(line.call.id) if write.key not in self._seen_writes]
        self._seen_writes.update(write.key for write in new)
        bookings = self._agent.diary.upcoming(self._agent.now())
        phrasing: Mapping[str, Any] = next((e.trace["phrasing"] for e in own if "phrasing" in e.trace), {})
        timings = {k.removesuffix("_ms"): ms for e in own for k, ms in e.trace.get("timings", {}).items()}
        return Observed(
            reply.heard,
            reply,
            recorded=tuple((s.text, s.source) for exchange in own for s in exchange.sentences),
            stored={write.operation: write.result for write in new if write.status == "done"},
            diary=tuple((b.code, f"{b.item} {b.start:%Y-%m-%d %H:%M}") for b in bookings),
            timings=timings | ({"phrasing": phrasing["ms"]} if phrasing.get("ms") else {}),
            phrasing=phrasing.get("outcome"),
        )

    def _fill_diary(self, script: Script) -> str | None:
        """Makes the script's own bookings, and returns the code of the first."""
        caller, zone = self._suite.caller, self._clock.zone
        wishes = [
            Book(b.kind, b.item, b.start.replace(tzinfo=zone), b.name or caller.name, b.phone or caller.phone)
            for b in script.booked
        ]
        codes = [str(self._write(script, wish)["code"]) for wish in wishes]
        return codes[0] if codes else None

    def _write(self, script: Script, write: Write) -> Mapping[str, Any]:
        outcome = self._agent.executor.run(write, key=uuid.uuid4().hex, call="suite", now=self._agent.now())
        if outcome.status != "done":
            raise OnRecordError(f"The diary cannot be set up for {script.name!r} ({outcome.status}). Check `booked`.")
        return outcome.result
