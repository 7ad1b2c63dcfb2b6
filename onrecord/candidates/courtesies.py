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


def courtesies(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    heard, cues, draft = evidence.heard, evidence.heard.cues, evidence.state.draft
    asks_more = heard.asked.columns or heard.when or heard.appointment
    for cue in get_args(Courtesy):
        if cue not in cues or (cue == "robot" and "request" in cues and "person" in cues):
            continue
        if cues[cue] and not asks_more:
            yield Candidate(Chat(action=cue), POSSIBLE if cue in OPENERS else LIKELY)
        elif cue not in OPENERS:
            yield Candidate(Chat(action=cue), REMOTE)
    if "holds" in cues and not (heard.question or asks_more or heard.wishes or heard.items):
        yield Candidate(Chat(action="wait"), SURE)
    if "puzzled" in cues and len(heard.text.split()) == 1:
        yield Candidate(Chat(action="repeat"), SURE)
    if "person" in cues and not (draft and draft.operation == "callback"):
        yield Candidate(Person(), LIKELY if cues["person"] else REMOTE)
