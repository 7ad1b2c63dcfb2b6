"""One call. `ground`, `decide`, `floor` and `plan` change nothing, so a reply can be prepared early and thrown away;
`commit` alone writes."""

import logging
import threading
import uuid
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, cast

from onrecord.actions import Action, Reflex, Transferred
from onrecord.agent import Agent
from onrecord.decision import Decision, decide
from onrecord.dialogue.courtesies import RECORDING_NOTICE, greet
from onrecord.dialogue.refusal import route_after
from onrecord.dialogue.routing import put_through
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import State
from onrecord.dialogue.step import settle, step
from onrecord.evidence import Candidate, Evidence
from onrecord.floor import apply_floor
from onrecord.grounding import ground
from onrecord.hearing.consent import is_murmur
from onrecord.hearing.contact import phone_progress
from onrecord.hearing.ear import Heard
from onrecord.patience import Chance, patience
from onrecord.phrasing.phraser import Stop
from onrecord.phrasing.reply import reword
from onrecord.plan import Plan
from onrecord.routes.choice import Line
from onrecord.sentence import Sentence
from onrecord.transfer import Operator, Result
from onrecord.turn import LONGEST_TURN, Asking, Playback, Reply, Turn
from onrecord.writes import Outcome, Text, Write

log = logging.getLogger(__name__)

UNSPOKEN = -1
"""Stands for the number of a reply that the ledger could not take."""


class Call:
    def __init__(
        self,
        agent: Agent,
        channel: str = "text",
        screen: bool = False,
        caller: str | None = None,
        operator: Operator | None = None,
    ) -> None:
        self.id, self.operator = uuid.uuid4().hex, operator
        self.agent, self._channel, self._screen, self._caller = agent, channel, screen, caller
        # An extension's number, or a word for a withheld one, is nothing to book under or to call back.
        self.state = State(phone=caller if caller and phone_progress(caller, agent.ear.country) == "whole" else None)
        self._opened, self._unrecorded_replies = False, 0
        self._before: State | None = None
        self._unheard: dict[tuple[int, int], Sentence] = {}
        """Confirmations that the caller has yet to hear, by reply and position."""
        self._committing = threading.Lock()

    @property
    def asking(self) -> Asking | None:
        return self.state.last.asking

    def greet(self) -> Reply:
        with self._committing:
            return self._record(None, greet(self._scene(self.state)), {})

    def ground(self, turn: Turn) -> Evidence:
        turn, now = replace(turn, text=turn.text[:LONGEST_TURN]), self.agent.now()
        turn = replace(turn, whole=False) if len(turn.text) == LONGEST_TURN else turn
        if turn.kind == "transfer":
            return Evidence(turn, self.state, now, Heard(), reflex=Transferred(cast(Result, turn.text)))
        try:
            return ground(self.agent, self.state, turn, now)
        except Exception:
            log.exception("Grounding failed.")
            return Evidence(turn, self.state, now, Heard(), candidates=(Candidate(self.agent.refusal("fault"), 1),))

    def decide(self, evidence: Evidence) -> Decision:
        try:
            return decide(self.agent.decider, evidence)
        except Exception:
            log.exception("The decision model failed.")
            return Decision(self.agent.refusal("fault"))

    def floor(self, evidence: Evidence, decision: Decision) -> Action | Reflex:
        return apply_floor(self.agent.settings.floor, evidence, decision, self.agent.refusal("not_on_record"))

    def plan(self, evidence: Evidence, action: Action | Reflex, withdrawn: Stop = lambda: False) -> Plan:
        """`withdrawn` turns true if the reply is no longer wanted."""
        scene = self._scene(evidence.state, evidence)
        try:
            planned = step(scene, action)
        except Exception:
            log.exception("The dialogue failed.")
            planned = route_after(scene.having(draft=None, reason=evidence.turn.text), "refuse_fault")
        planned, phrasing = reword(scene, action, planned, withdrawn)
        return Plan(evidence, action, planned, self._reply(evidence.turn, planned), phrasing)

    def prepare(self, turn: Turn) -> Plan:
        evidence = self.ground(turn)
        return self.plan(evidence, self.floor(evidence, self.decide(evidence)))

    def commit(self, plan: Plan, timings: Mapping[str, float] | None = None) -> Reply:
        with self._committing:
            if plan.evidence.state is not self.state:
                plan = self.prepare(plan.evidence.turn)
            self._before = None if plan.write else self.state
            done = self._write(plan, plan.write) if plan.write else plan.step
            return self._record(plan.evidence.turn, done, plan.trace() | {"timings": dict(timings or {})})

    def respond(self, turn: Turn | str) -> Reply:
        """A whole exchange. Given bare text, the reply before it counts as heard to its end."""
        if isinstance(turn, str):
            self._unheard = {place: owed for place, owed in self._unheard.items() if place[0] == UNSPOKEN}
            turn = Turn(turn, after_reply=self.state.replies - 1)
        return self.commit(self.prepare(turn))

    def retract(self) -> None:
        """Goes back to before the latest turn, because the caller had only paused. A write is never taken back."""
        with self._committing:
            if self._before:
                self.state, self._before = replace(self._before, replies=self.state.replies), None

    def played(self, reply: int, index: int, playback: Playback) -> None:
        if playback == "heard":
            self._unheard.pop((reply, index), None)
        self._enter(self.agent.ledger.played, reply, index, playback)

    def note(self, event: str, detail: Mapping[str, Any]) -> None:
        self._enter(self.agent.ledger.note, event, detail, self.agent.now())

    def close(self) -> None:
        self._enter(self.agent.ledger.close_call, self.agent.now())

    def patience(self, text: str, chance: Chance | None = None) -> float:
        return patience(self.agent.ear, self.state, text, chance)

    def is_backchannel(self, text: str) -> bool:
        return is_murmur(self.agent.ear.utterance(text))

    def _scene(self, state: State, evidence: Evidence | None = None) -> Scene:
        evidence = evidence or Evidence(Turn(""), state, self.agent.now(), Heard())
        return Scene(self.agent, evidence, state, Line(self.id, self.operator))

    def _write(self, plan: Plan, write: Write) -> Step:
        scene = self._scene(plan.step.state, plan.evidence)
        outcome = self.agent.executor.run(
            write, key=f"{self.id}:{self.state.replies}", call=self.id, now=self.agent.now()
        )
        if isinstance(write, Text) and outcome.status == "done":
            outcome = outcome if self.agent.dispatch.send_text(outcome.result["id"]) else Outcome("unknown")
        try:
            return settle(scene, plan.action, write, outcome)
        except Exception:
            log.exception("The outcome of a write could not be put into words.")
            return scene.having(draft=None).say("chat", "unknown")

    def _reply(self, turn: Turn | None, done: Step) -> Reply:
        state = done.state
        draft = {"passage": done.check_back} if done.check_back else state.draft.as_json() if state.draft else None
        sentences = tuple(sentence for sentence in done.sentences if self._screen or not sentence.needs_cards)
        owed = tuple(sentence for sentence in self._unheard.values() if sentence not in sentences)
        if owed and sentences and done.route != "emergency":
            sentences = (self.agent.wording.phrase("as_i_said"), *owed, *sentences)
        return Reply(
            self.state.replies,
            turn.text if turn else "",
            done.kind,
            sentences,
            total=done.total,
            item=state.focus,
            fields=done.fields,
            asking=done.prompt.asking,
            draft=draft,
            committed=done.committed,
            route=done.route,
            cards=done.cards if self._screen else (),
            pace=state.pace,
            ends_call=done.ends_call,
            transfer=done.prompt.transfer,
        )

    def _record(self, turn: Turn | None, done: Step, trace: Mapping[str, Any]) -> Reply:
        """Nothing is claimed unless it is in the ledger first."""
        reply, ledger = self._reply(turn, done), self.agent.ledger
        owed = [*self._unheard.values(), *(s for s in done.sentences if done.committed and s.values == done.committed)]
        owed += [sentence for sentence in done.sentences if sentence.source == RECORDING_NOTICE]
        try:
            if not self._opened:
                ledger.open_call(self.id, self._channel, self.agent.now(), self._caller)
                self._opened = True
            ledger.record(self.id, turn, reply, trace, self.agent.now())
        except Exception as error:
            log.error("The ledger could not be written, so nothing is claimed: %s", type(error).__name__)
            self._unheard = {(UNSPOKEN, index): sentence for index, sentence in enumerate(owed)}
            return self._unrecorded(reply, done)
        self._unrecorded_replies, earlier = 0, self.state.last.transfer
        if reply.transfer and not (earlier and earlier.route == reply.transfer.route):
            self.note("transfer", {"route": reply.transfer.route, "summary": reply.transfer.summary})
            self._enter(self.agent.dispatch.transfer_started, reply.transfer, done.state.phone, self.agent.now())
        self.state = replace(done.state, replies=reply.number + 1, last=replace(done.prompt, sentences=done.sentences))
        self._unheard = {(reply.number, index): s for index, s in enumerate(reply.sentences) if s in owed}
        return reply

    def _unrecorded(self, reply: Reply, done: Step) -> Reply:
        """What is said while the ledger is down. A transfer is the one route that needs no store, and with none the
        call ends at the second failure in a row. An emergency's instruction cannot wait for the ledger."""
        scene = self._scene(replace(self.state, failed_routes=done.state.failed_routes))
        if not reply.sentences:
            return reply
        self._unrecorded_replies += 1
        if done.route == "emergency":
            said = done
        elif route := scene.route("transfer"):
            said = put_through(scene, route, "unknown" if done.committed else "technical_problem", "transfer")
        else:
            # A caller who is told to try again later would make a stored booking a second time.
            said = scene.having(draft=None).say("chat", "unknown" if done.committed else "ledger_down")
            said = replace(said, ends_call=self._unrecorded_replies > 1)
        self.state = replace(said.state, replies=reply.number + 1, last=said.prompt)
        spoken = Reply(reply.number, reply.heard, said.kind, said.sentences, route=said.route)
        return replace(spoken, ends_call=said.ends_call, transfer=said.prompt.transfer)

    def _enter(self, entry: Callable[..., object], *details: Any) -> None:
        try:
            if self._opened:
                entry(self.id, *details)
        except Exception as error:
            log.error("The ledger could not be written: %s", type(error).__name__)
