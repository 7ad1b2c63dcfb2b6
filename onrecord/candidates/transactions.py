"""Candidates that begin a transaction or carry one on."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from onrecord.actions import Appoint, Provide, Start
from onrecord.candidates.support import LIKELY, POSSIBLE, SURE
from onrecord.evidence import Candidate, Evidence

if TYPE_CHECKING:
    from onrecord.agent import Agent


def values(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    state, heard, asking = evidence.state, evidence.heard, evidence.state.last.asking
    if state.draft is None:
        return
    other_item = evidence.items and (asking == "item" or not (heard.asked.columns or "describe" in heard.cues))
    slot = heard.when or (heard.place is not None and state.draft.offered)
    figures = heard.digits or (state.draft.operation == "request" and (heard.amounts or heard.numbers))
    faulted = any(bare for cue, bare in heard.cues.items() if cue.startswith("wrong_"))
    if other_item or slot or figures or heard.name or (heard.appointment and asking == "kind"):
        yield Candidate(Provide(), LIKELY if heard.asked.columns else SURE)
    elif asking == "value" or (faulted and (state.last.read_back or state.last.amending)):
        yield Candidate(Provide(), POSSIBLE if heard.question else SURE)
    elif asking in ("date", "time") and heard.cues.keys() & {"indifferent", "offer", "more"}:
        yield Candidate(Provide(), LIKELY)


def appointments(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    state, heard, cues = evidence.state, evidence.heard, evidence.heard.cues
    # "Who comes to a viewing?" asks about appointments, and not for one.
    asks_about_them = heard.question and not cues.keys() & {"request", "likewise"}
    if not agent.settings.appointments or (asks_about_them and (heard.unknown or "inquires" in cues)):
        return
    named, operation = bool(heard.appointment) or "booking" in cues, state.draft and state.draft.operation
    plain = (POSSIBLE if heard.unknown else 1) * (POSSIBLE if asks_about_them else 1)
    of_a_stranger = heard.stranger and state.focus and len(heard.unknown) > 1 and not heard.name
    if operation != "book" and not of_a_stranger:
        if named or "book" in cues:
            of_an_item = evidence.items and not heard.asked.columns
            support = SURE if of_an_item else LIKELY if named or state.focus else POSSIBLE
            yield Candidate(Appoint(action="book"), plain * support)
        elif heard.when and state.focus and not heard.unknown and not operation:
            yield Candidate(Appoint(action="book"), POSSIBLE)
    plain *= POSSIBLE if operation else 1
    regrets = state.last.done and state.booking and heard.when
    if operation != "move" and (regrets or ("move" in cues and (named or state.booking))):
        yield Candidate(Appoint(action="move"), plain * SURE)
    if operation != "cancel" and "cancel" in cues and (named or state.booking or not heard.unknown):
        yield Candidate(Appoint(action="cancel"), plain * (SURE if named or state.booking else POSSIBLE))


def requests(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    draft = evidence.state.draft
    for name, likeness in agent.intents.like(evidence.turn.text):
        # "The order is 4821" resembles every request about orders, and only answers the agent's question.
        if draft is None or (draft.kind != name and "request" in evidence.heard.cues):
            yield Candidate(Start(transaction=name), likeness, name.replace("_", " "))
