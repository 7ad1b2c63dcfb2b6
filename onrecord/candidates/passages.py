"""Candidates from the documents and the schedule."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from onrecord.actions import Answer, Hours, Quote
from onrecord.candidates.support import LIKELY, POSSIBLE, REMOTE, SURE, WEAK_PASSAGE
from onrecord.evidence import Candidate, Evidence

if TYPE_CHECKING:
    from onrecord.agent import Agent

PROSE_FLOOR = 0.9
"""An item's prose is spoken with no check-back, so it has to be surer than a passage."""


def passages(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    heard, floor = evidence.heard, agent.settings.floor
    for hit in evidence.hits[:1]:
        if hit.item and hit.column:
            if hit.probability >= max(floor.answer, PROSE_FLOOR) and heard.unknown and not heard.asked.columns:
                yield Candidate(Quote(items=(hit.item,), fields=(hit.column,)), hit.probability, hit.column)
        elif hit.probability >= floor.answer:
            # A turn made only of the catalog's words or the call's own is less likely to be about a document.
            explained = not heard.unknown and (heard.wishes or heard.asked.columns or heard.cues or heard.when)
            yield Candidate(Answer(passage=hit.passage), hit.probability * (LIKELY if explained else 1), hit.topic)
        elif hit.probability >= floor.check_back:
            yield Candidate(Answer(passage=hit.passage), WEAK_PASSAGE, hit.topic)


def hours(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    state, heard, schedule = evidence.state, evidence.heard, agent.settings.schedule
    follows_up = state.on_hours and "likewise" in heard.cues and heard.when.day and not state.draft
    if ("hours" in heard.cues or follows_up) and schedule and schedule.announce:
        dated = heard.when.day or heard.when.earliest or "now" in heard.cues
        yield Candidate(Hours(), REMOTE if heard.unknown else SURE if dated else POSSIBLE)
