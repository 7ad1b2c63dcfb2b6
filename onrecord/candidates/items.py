"""Candidates from the catalog: giving an item's fields, and searching."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from onrecord.actions import More, Quote, Search
from onrecord.candidates.support import LIKELY, POSSIBLE, REMOTE, SURE
from onrecord.evidence import Candidate, Evidence
from onrecord.hearing.ear import Heard

if TYPE_CHECKING:
    from onrecord.agent import Agent

COMPARED = 3
"""The most items, and below the most fields, that one reply gives."""
FIELDS = 4


def quotes(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    state, heard, items = evidence.state, evidence.heard, evidence.items
    if agent.catalog is None or (heard.stranger and not items) or _of_other_goods(heard):
        return
    if "refines" in heard.cues and heard.wishes and state.hunt and not (items or state.focus):
        return
    fields = _fields(evidence, agent.catalog.price_columns)
    # Asked of no item in particular, a question is answered for each of the few just presented.
    at_hand = (state.focus,) if state.focus else state.shown if fields and heard.question and not heard.noun else ()
    subject = items if evidence.ambiguous else (items or at_hand)[:COMPARED]
    quote, about = Quote(items=subject, fields=fields), ", ".join(agent.catalog.fields[c].label for c in fields)
    if not fields:
        if subject and _wants_introduction(evidence):
            yield Candidate(quote, POSSIBLE if heard.unknown else LIKELY)
        return
    # With no item at hand, "the deposit" is more likely the policy on deposits than some item's.
    if not subject and (heard.unknown or any(hit.probability > POSSIBLE for hit in evidence.hits)):
        return
    asking = heard.question or not heard.wishes
    documented = any(hit.probability >= agent.settings.floor.check_back for hit in evidence.hits)
    bare = heard.question and not (heard.wishes or documented)
    support = SURE if items or (subject and asking) else LIKELY if bare else POSSIBLE if subject or asking else REMOTE
    support *= POSSIBLE if heard.noun and heard.wishes and not items else 1
    yield Candidate(quote, support * (1 if heard.asked.covered else POSSIBLE), about)


def _of_other_goods(heard: Heard) -> bool:
    """The catalog's words are not about its items in "I want to sell my flat" or "do you sell garden furniture"."""
    if "owns" in heard.cues:
        return "seeks" not in heard.cues
    features = heard.wishes.criteria and all(isinstance(criterion.value, bool) for criterion in heard.wishes.criteria)
    return bool("sells" in heard.cues and features and not (heard.noun or heard.items))


def _fields(evidence: Evidence, prices: tuple[str, ...]) -> tuple[str, ...]:
    state, heard, wishes = evidence.state, evidence.heard, evidence.heard.wishes
    fields = tuple(column for column in heard.asked.columns if column not in wishes.dropped)[:FIELDS]
    if not evidence.items:
        return fields
    # What picked the item out is not also being asked. A price that the caller claims for it is.
    described = {c.column for c in wishes.criteria if not (isinstance(c.value, bool) and heard.question)}
    described -= set(prices) if heard.items else set()
    fields = tuple(column for column in fields if column not in described) or (fields if heard.question else ())
    fields = fields or tuple(c.column for c in wishes.criteria[:1] if heard.items and c.column in prices)
    if wishes.order and (not fields or "compare" in heard.cues):
        return (wishes.order.column,)
    carries_on = state.last.asking == "item" or heard.cues.keys() & {"likewise", "compare"}
    return state.fields if not fields and carries_on and "describe" not in heard.cues else fields


def _wants_introduction(evidence: Evidence) -> bool:
    """Naming an item asks for its introduction, unless the turn asks something else of it or corrects a draft."""
    heard = evidence.heard
    if not evidence.items:
        cues = {"describe", "reference"} | (set() if evidence.state.draft else {"pointer"})
        return bool(heard.cues.keys() & cues) and not heard.unknown
    asks_else = heard.question and (heard.unknown or "inquires" in heard.cues) and "likewise" not in heard.cues
    return "describe" in heard.cues or not (evidence.state.draft or asks_else)


def searches(agent: Agent, evidence: Evidence) -> Iterator[Candidate]:
    state, heard, wishes = evidence.state, evidence.heard, evidence.heard.wishes
    if agent.catalog is None or heard.items or _of_other_goods(heard):
        return
    carry_on = "more" in heard.cues or ("indifferent" in heard.cues and state.hunt and state.hunt.narrowing)
    if state.hunt and carry_on and not (wishes.criteria or evidence.items or state.draft):
        yield Candidate(More(), REMOTE if heard.unknown else LIKELY)
    if "checks" in heard.cues and (state.focus or state.shown) and not heard.noun:
        return  # "it's 900, right?" states no budget
    if heard.asked.astray and not (heard.noun and ("seeks" in heard.cues or wishes.order)):
        return
    columns = tuple(dict.fromkeys((*(criterion.column for criterion in wishes.criteria), *wishes.dropped)))
    signs = heard.noun + ("search" in heard.cues) + (len(columns) > 1) + bool(state.hunt) + (not heard.unknown)
    if wishes and signs:
        about_a_stranger = heard.stranger and heard.question and not heard.unmet_wish
        about_an_item = evidence.items or (state.focus and heard.question and not (heard.noun or wishes.order))
        only_about_it = (about_an_item and heard.question) or (state.focus and not state.hunt and len(columns) == 1)
        asks_more_of_it = state.focus and set(heard.asked.columns) - set(columns) and heard.question
        sounds_like_search = heard.cues.keys() & {"search", "likewise"} and not asks_more_of_it
        if only_about_it and not (heard.noun or wishes.order or sounds_like_search):
            return
        support = REMOTE if about_a_stranger else POSSIBLE if signs == 1 else LIKELY if signs == 2 else SURE
        about = ", ".join(agent.catalog.fields[column].label for column in columns[:3])
        yield Candidate(Search(columns=columns), support * (POSSIBLE if about_an_item else 1), about)
    elif heard.noun and "search" in heard.cues and not heard.asked.columns:
        unsure = heard.unknown or state.hunt
        yield Candidate(Search(columns=()), REMOTE if len(heard.unknown) > 1 else POSSIBLE if unsure else LIKELY)
    elif heard.cues.get("browse"):
        yield Candidate(Search(columns=()), POSSIBLE)
