"""The actions that a turn's evidence allows. Code narrows the choice, and the model makes it."""

from typing import TYPE_CHECKING

from onrecord.actions import Person
from onrecord.candidates.courtesies import courtesies, names_route
from onrecord.candidates.items import quotes, searches
from onrecord.candidates.passages import hours, passages
from onrecord.candidates.support import DOUBT, LIKELY, SURE
from onrecord.candidates.transactions import appointments, requests, values
from onrecord.evidence import Candidate, Evidence

if TYPE_CHECKING:
    from onrecord.agent import Agent

LISTERS = (values, passages, hours, quotes, searches, appointments, requests, courtesies)
"""At most one candidate of each kind is kept: the best supported."""
RIVALS_OF_A_VALUE = frozenset({"cancel", "drop", "restart", "goodbye", "person", "hours", "start"})


def candidates(agent: Agent, evidence: Evidence) -> tuple[Candidate, ...]:
    heard = evidence.heard
    if "person_only" in heard.cues:
        return (Candidate(agent.refusal("person_only"), SURE),)
    if names_route(agent, evidence):
        return (Candidate(Person(), SURE),)
    best: dict[str, Candidate] = {}
    for candidate in sorted((c for lister in LISTERS for c in lister(agent, evidence)), key=lambda c: -c.support):
        best.setdefault(candidate.action.action, candidate)
    if "provide" in best and not (heard.unknown or heard.question or best.keys() & RIVALS_OF_A_VALUE):
        return (best["provide"],)
    sure = "answer" in best and evidence.hits[0].probability >= agent.settings.floor.answer
    if not sure and any(candidate.support >= LIKELY for candidate in best.values()):
        best.pop("answer", None)
    listed = tuple(sorted(best.values(), key=lambda candidate: candidate.action.action))
    # Whether a passage answers a question is the calibrated floor's to say. The model weighs it against other actions.
    if sure:
        return listed
    if not heard.unknown and any(candidate.support >= SURE for candidate in listed):
        return listed
    about_item = heard.asked.columns or heard.cues.keys() & {"describe", "book"}
    refusal = agent.refusal("unknown_item" if heard.stranger and about_item else "not_on_record")
    return (*listed, Candidate(refusal, DOUBT if heard.unknown else DOUBT / 2))
