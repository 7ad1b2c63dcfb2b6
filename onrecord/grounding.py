"""From a turn to its evidence: what was heard, what was retrieved, and the few actions that they allow."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING

from onrecord.actions import Reflex
from onrecord.candidates import candidates
from onrecord.catalog.values import Criterion
from onrecord.dialogue.state import State
from onrecord.errors import SourceUnavailable
from onrecord.evidence import Evidence
from onrecord.hearing.consent import hear_no, hear_yes, is_murmur
from onrecord.hearing.ear import Expecting, Heard
from onrecord.knowledge import Hit
from onrecord.turn import Turn

if TYPE_CHECKING:
    from onrecord.agent import Agent


def ground(agent: Agent, state: State, turn: Turn, now: datetime) -> Evidence:
    keys = agent.ear.tongue.data["keypad"]
    # A lone 0 is no phone number or code, so there too it asks for a person.
    dictating = state.last.asking == "value" or (state.last.asking in ("phone", "code") and turn.text != "0")
    text = keys.get(turn.text.rstrip("#"), turn.text) if turn.kind == "keypad" and not dictating else turn.text
    utterance = agent.ear.utterance(text)
    if not utterance.tokens:
        return Evidence(turn, state, now, Heard(), reflex="silence" if turn.kind == "silence" else "miss")
    if alarm := agent.alarms.hear(utterance):
        return Evidence(turn, state, now, Heard(), reflex=alarm)
    last = state.last
    yes = hear_yes(utterance, state.draft.operation if state.draft else None)
    if yes and (last.read_back or last.offer) and not yes.question:
        return Evidence(turn, state, now, Heard(), reflex="yes")
    if yes and last.read_back:
        asked = _gather(agent, replace(state, draft=None, last=replace(last, asking=None)), turn, yes.question, now)
        known = asked.heard.asked.columns or any(hit.probability >= agent.settings.floor.answer for hit in asked.hits)
        subject = known or (asked.heard.unknown and not yes.asks_leave)
        if subject and not asked.heard.when and not set(asked.items) - {state.draft and state.draft.item}:
            return replace(asked, state=state, reflex="yes")
    evidence = _gather(agent, state, turn, text, now)
    heard = evidence.heard
    says_more = heard.when or heard.wishes or heard.items or heard.digits or heard.name or heard.asked.columns
    reflex: Reflex | None = None
    if (
        not says_more
        and heard.place is None
        and not heard.cues.keys() - {"thanks", "search", "indifferent", "request", "now"}
    ):
        if hear_no(utterance) and (not heard.unknown or not heard.question):
            reflex = "no" if not heard.unknown or last.read_back or last.offer else None
        elif ((yes and not yes.question) or is_murmur(utterance)) and "thanks" not in heard.cues:
            reflex = "acknowledged"
    return replace(evidence, candidates=(), reflex=reflex) if reflex else evidence


def _gather(agent: Agent, state: State, turn: Turn, text: str, now: datetime) -> Evidence:
    heard = agent.ear.hear(text, now.date(), _expecting(state))
    evidence = Evidence(turn, state, now, heard)
    try:
        items, ambiguous = _items(agent, state, heard, text if turn.kind == "typed" else "")
    except SourceUnavailable:
        items, ambiguous = heard.items[0] if heard.items else (), False
    subject = items[0] if len(items) == 1 else None if items or heard.stranger else state.focus

    def retrieve(question: str) -> tuple[Hit, ...]:
        return agent.knowledge.retrieve(question, item=subject, confidence=turn.confidence)

    def sure(question: str) -> Hit | None:
        return next((hit for hit in retrieve(question) if hit.probability >= agent.settings.floor.answer), None)

    plain_value = state.draft and not heard.unknown and not heard.question and not heard.asked.columns
    others = heard.asked.others[:2] if heard.asked.columns or len(heard.asked.others) > 1 else ()
    evidence = replace(
        evidence,
        items=items,
        ambiguous=ambiguous,
        hits=() if plain_value else retrieve(text),
        further=tuple(sure(question) for question in others),
    )
    return replace(evidence, candidates=candidates(agent, evidence))


def _expecting(state: State) -> Expecting:
    asking, hunt = state.last.asking, state.hunt
    columns: dict[str, str] = {}
    if hunt and not state.draft:
        numbers = [c for c in reversed(hunt.criteria) if not isinstance(c.value, tuple | bool)]
        columns[hunt.narrowing or ""] = "="
        for criterion in numbers:
            # Which end of a range a new number moves is not known.
            columns[criterion.column] = "=" if criterion.column in columns or criterion.test == "!=" else criterion.test
    looking_up = bool(state.draft and state.draft.operation in ("move", "cancel") and asking == "name")
    return Expecting(
        "confirm" if state.last.amending else asking,
        asking in ("phone", "code") or looking_up,
        columns,
        (*state.shown, state.focus or ""),
    )


def _items(agent: Agent, state: State, heard: Heard, typed: str) -> tuple[tuple[str, ...], bool]:
    """The items that a turn names or points at, and whether only one of them is meant."""
    shown, wishes, cues = state.shown, heard.wishes, heard.cues

    def among(references: Sequence[str], criteria: Sequence[Criterion]) -> tuple[str, ...]:
        assert agent.catalog
        found = agent.catalog.search(criteria, wishes.order, 1 if wishes.order else len(references), among=references)
        return tuple(item.reference for item in found.items)

    if len(heard.items) > 1:
        return tuple(dict.fromkeys(reference for named in heard.items for reference in named)), False
    if heard.items:
        named = heard.items[0]
        if len(named) > 1 and agent.catalog:
            # Names that sound alike can still be told apart in writing.
            names = agent.catalog.directory().names
            named = tuple(r for r in named if names.get(r, r).casefold() in typed.casefold()) or named
            named = tuple(r for r in named if r in shown) or named
            named = among(named, wishes.criteria) or named
        if len(named) > 1 and state.focus in named:
            named = (state.focus,)
        return named, len(named) > 1
    picks_a_slot = state.draft and state.last.asking in ("date", "time")
    if heard.place is not None and not picks_a_slot and -len(shown) <= heard.place < len(shown):
        return (shown[heard.place],), False
    if "other" in cues and len(shown) == 2 and state.focus in shown:
        return tuple(reference for reference in shown if reference != state.focus), False
    by_choice = {criterion.column for criterion in wishes.criteria if criterion.test == "in"}
    described = (
        state.focus is None and heard.question and not heard.noun and set() < by_choice < set(heard.asked.columns)
    )
    if len(shown) > 1 and wishes and ("pointer" in cues or state.last.asking == "item" or described):
        # In "does the one in Fairhaven have a lift", the lift is the question and not the description.
        places = [criterion for criterion in wishes.criteria if not isinstance(criterion.value, bool)]
        if found := among(shown, wishes.criteria) or (among(shown, places) if places else ()):
            return found, len(found) > 1 and "both" not in cues
    if "compare" in cues and state.focus and state.previous and state.focus not in shown:
        return (state.previous, state.focus), False
    if len(shown) > 1 and "both" in cues and heard.asked.columns and (state.focus is None or "compare" in cues):
        return shown, False
    return (), False
