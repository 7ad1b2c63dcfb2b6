"""Candidates for the turns that are about the call itself."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from onrecord.actions import Chat, Courtesy, Person
from onrecord.candidates.support import LIKELY, POSSIBLE, REMOTE, SURE
from onrecord.evidence import Candidate, Evidence

if TYPE_CHECKING:
    from onrecord.agent import Agent

OPENERS = ("hello", "thanks", "help", "wait")
"""These open all sorts of turns, and count only where they stand alone."""


def courtesies(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    heard, cues = evidence.heard, evidence.heard.cues
    asks_more = heard.asked.columns or heard.when or heard.appointment
    for cue in get_args(Courtesy):
        if cue not in cues or (cue == "robot" and "request" in cues and "person" in cues):
            continue
        if cue == "drop" and heard.question and "inquires" in cues:
            continue  # "What happens if I cancel?" calls nothing off.
        if cues[cue] and not asks_more:
            yield Candidate(Chat(action=cue), POSSIBLE if cue in OPENERS else LIKELY)
        elif cue not in OPENERS:
            yield Candidate(Chat(action=cue), REMOTE)
    if "holds" in cues and not (heard.question or asks_more or heard.wishes or heard.items):
        yield Candidate(Chat(action="wait"), SURE)
    if "puzzled" in cues and len(heard.text.split()) == 1:
        yield Candidate(Chat(action="repeat"), SURE)
    yield from _routes(agent, evidence)


def names_route(agent: Agent, evidence: Evidence) -> bool:
    """ "Call me back about the deposit" asks nothing about the deposit, though a passage may seem to answer it."""
    heard, draft = evidence.heard, evidence.state.draft
    asks_field = heard.asked.columns and (evidence.items or evidence.state.focus)
    if asks_field or (heard.question and "request" not in heard.cues):
        return False
    wishes = agent.routes.wishes(agent.ear.utterance(evidence.turn.text))
    # In a transaction, "call me on ..." and "text it to ..." give a number.
    others = "callback" in wishes or ("text" in wishes and agent.settings.notify.sms)
    return bool("transfer" in wishes or (others and not draft))


def _routes(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    cues, draft = evidence.heard.cues, evidence.state.draft
    wishes, operation = agent.routes.wishes(agent.ear.utterance(evidence.turn.text)), draft and draft.operation
    if wishes == {"later"}:
        yield Candidate(Chat(action="drop"), LIKELY)
        return
    if "text" in wishes and agent.settings.notify.sms and operation != "text":
        yield Candidate(Person(), SURE)
    could_do_better = "transfer" in agent.routes.types.values() and "callback" not in wishes
    if "person" in cues and (operation != "callback" or could_do_better):
        yield Candidate(Person(), LIKELY if cues["person"] else REMOTE)
