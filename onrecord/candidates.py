"""The actions that a turn's evidence allows. Code narrows the choice, and the model makes it."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, get_args

from onrecord.actions import Answer, Appoint, Chat, Courtesy, Hours, More, Person, Provide, Quote, Search, Start
from onrecord.evidence import Candidate, Evidence

if TYPE_CHECKING:
    from onrecord.agent import Agent

SURE, LIKELY, POSSIBLE, REMOTE = 0.95, 0.6, 0.25, 0.04
WEAK_PASSAGE = 0.18
DOUBT = 0.12
"""The support for refusing, which every other candidate has to beat."""
COMPARED = 3
"""Items, and below fields, spoken in one reply."""
FIELDS = 4
GO_WITH_A_VALUE = frozenset({"search", "thanks", "pointer", "request", "book", "indifferent", "puzzled"})
"""Cues that do not make an answer to the agent's question into anything else."""


def candidates(agent: "Agent", evidence: Evidence) -> tuple[Candidate, ...]:
    heard = evidence.heard
    if "person_only" in heard.cues:
        return (Candidate(agent.refusal("person_only"), SURE),)
    listers = (_draft, _documents, _quotes, _searches, _appointments, _transactions, _courtesies)
    best: dict[str, Candidate] = {}
    for candidate in sorted((c for lister in listers for c in lister(agent, evidence)), key=lambda c: -c.support):
        best.setdefault(candidate.action.action, candidate)
    if "provide" in best and not (heard.unknown or heard.question or heard.cues.keys() - GO_WITH_A_VALUE):
        return (best["provide"],)
    listed = tuple(sorted(best.values(), key=lambda candidate: candidate.action.action))
    # Whether a passage answers a question is the calibrated floor's to say. The model weighs it against other actions.
    if "answer" in best and evidence.hits[0].probability >= agent.settings.floor.answer:
        return listed
    about_item = heard.asked.columns or heard.cues.keys() & {"describe", "book"}
    refusal = agent.refusal("unknown_item" if heard.stranger and about_item else "not_on_record")
    return (*listed, Candidate(refusal, DOUBT))


def _draft(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    state, heard = evidence.state, evidence.heard
    if state.draft is None:
        return
    amending = state.last.read_back or state.last.amending
    moved_on = evidence.items and not heard.asked.columns and "describe" not in heard.cues
    picked = (evidence.items and state.last.asking == "item") or (heard.place is not None and state.draft.offered)
    figures = heard.digits or (state.draft.operation == "request" and (heard.amounts or heard.numbers))
    values = heard.when or heard.name or figures or (heard.appointment and state.last.asking == "kind")
    if values or picked or moved_on:
        yield Candidate(Provide(), SURE if not heard.asked.columns else LIKELY)
    elif state.last.asking == "value" or (
        amending and any(bare for cue, bare in heard.cues.items() if cue.startswith("wrong_"))
    ):
        yield Candidate(Provide(), POSSIBLE if heard.question else SURE)
    elif state.last.asking in ("date", "time") and heard.cues.keys() & {"indifferent", "offer", "more"}:
        yield Candidate(Provide(), LIKELY)


def _documents(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    heard, floor = evidence.heard, agent.settings.floor
    for hit in evidence.hits[:1]:
        if hit.item and hit.column and hit.probability >= floor.answer and not heard.asked.columns:
            yield Candidate(Quote(items=(hit.item,), fields=(hit.column,)), hit.probability, hit.column)
        elif not hit.item and hit.probability >= floor.check_back:
            # A turn made only of the catalog's words or the call's own is less likely to be about a document.
            explained = not heard.unknown and (heard.wishes or heard.asked.columns or heard.cues or heard.when)
            support = (
                hit.probability * (LIKELY if explained else 1) if hit.probability >= floor.answer else WEAK_PASSAGE
            )
            yield Candidate(Answer(passage=hit.passage), support, hit.topic)
    schedule = agent.settings.schedule
    follows_up = "likewise" in heard.cues and heard.when.day and not evidence.state.draft
    if ("hours" in heard.cues or (follows_up and evidence.state.on_hours)) and schedule and schedule.announce:
        dated = heard.when.day or heard.when.earliest or "now" in heard.cues
        yield Candidate(Hours(), REMOTE if heard.unknown else SURE if dated else POSSIBLE)


def _quotes(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    state, heard, items = evidence.state, evidence.heard, evidence.items
    if agent.catalog is None or (heard.stranger and not items):
        return
    fields = tuple(column for column in heard.asked.columns if column not in heard.wishes.dropped)[:FIELDS]
    if len(heard.items) == 1 or (items and not heard.items):
        # What picked the item out is not also being asked.
        described = {c.column for c in heard.wishes.criteria if not isinstance(c.value, bool) or not heard.question}
        fields = tuple(column for column in fields if column not in described) or (() if not heard.question else fields)
    if items and not fields and "describe" not in heard.cues:
        fields = state.fields if state.last.asking == "item" or heard.cues.keys() & {"likewise", "compare"} else ()
    if items and heard.wishes.order and (not fields or "compare" in heard.cues):
        fields = (heard.wishes.order.column,)
    subject = items if evidence.ambiguous else items[:COMPARED] or ((state.focus,) if state.focus else ())
    quote = Quote(items=subject, fields=fields)
    about = ", ".join(agent.catalog.fields[column].label for column in fields)
    if fields and not subject and (heard.unknown or any(hit.probability > POSSIBLE for hit in evidence.hits)):
        yield Candidate(quote, REMOTE, about)
    elif fields:
        asking = heard.question or not heard.wishes
        support = SURE if items or (subject and asking) else POSSIBLE if subject or asking else REMOTE
        support *= POSSIBLE if heard.noun and heard.wishes and not items else 1
        yield Candidate(quote, support * (1 if heard.asked.covered else POSSIBLE), about)
    elif items:
        # Naming an item asks for its introduction, unless the turn asks something else of it or corrects a draft.
        if "describe" in heard.cues or not (state.draft or (heard.question and heard.unknown)):
            yield Candidate(quote, POSSIBLE if heard.unknown else LIKELY)
    elif subject and heard.cues.keys() & {"describe", "pointer", "reference"} and not heard.unknown:
        yield Candidate(quote, LIKELY)


def _searches(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    state, heard, wishes = evidence.state, evidence.heard, evidence.heard.wishes
    if agent.catalog is None or heard.items:
        return
    columns = tuple(dict.fromkeys((*(criterion.column for criterion in wishes.criteria), *wishes.dropped)))
    about = ", ".join(agent.catalog.fields[column].label for column in columns[:3])
    signs = heard.noun + ("search" in heard.cues) + (len(columns) > 1) + bool(state.hunt) + (not heard.unknown)
    if wishes:
        about_a_stranger = heard.stranger and heard.question and not heard.unmet_wish
        support = (REMOTE, POSSIBLE, LIKELY, SURE)[0 if about_a_stranger else min(signs, 3)]
        yield Candidate(
            Search(columns=columns),
            support
            * (
                POSSIBLE
                if evidence.items or (state.focus and heard.question and not (heard.noun or wishes.order))
                else 1
            ),
            about,
        )
    elif heard.noun and "search" in heard.cues and not heard.asked.columns:
        yield Candidate(
            Search(columns=()),
            REMOTE if len(heard.unknown) > 1 else POSSIBLE if heard.unknown or state.hunt else LIKELY,
        )
    elif heard.cues.get("browse"):
        yield Candidate(Search(columns=()), POSSIBLE)
    carry_on = "more" in heard.cues or ("indifferent" in heard.cues and state.hunt and state.hunt.narrowing)
    if state.hunt and carry_on and not (wishes.criteria or evidence.items or state.draft):
        yield Candidate(More(), REMOTE if heard.unknown else LIKELY)


def _appointments(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    state, heard = evidence.state, evidence.heard
    if not agent.settings.appointments:
        return
    named = bool(heard.appointment) or "booking" in heard.cues
    asks_about_it = heard.question and not heard.cues.keys() & {"request", "likewise"}
    plain = (POSSIBLE if heard.unknown else 1) * (POSSIBLE if asks_about_it else 1)
    operation = state.draft.operation if state.draft else None
    if operation != "book" and not (heard.stranger and not heard.name and len(heard.unknown) > 1 and state.focus):
        if named or "book" in heard.cues:
            yield Candidate(
                Appoint(action="book"),
                plain
                * (
                    SURE if evidence.items and not heard.asked.columns else LIKELY if named or state.focus else POSSIBLE
                ),
            )
        elif heard.when and state.focus and not heard.unknown and not operation:
            yield Candidate(Appoint(action="book"), POSSIBLE)
    regrets = state.last.done and state.booking and heard.when
    if operation != "move" and (regrets or ("move" in heard.cues and (named or state.booking))):
        yield Candidate(Appoint(action="move"), plain * SURE * (POSSIBLE if operation else 1))
    if operation != "cancel" and "cancel" in heard.cues and (named or state.booking or not heard.unknown):
        yield Candidate(
            Appoint(action="cancel"),
            plain * (SURE if named or state.booking else POSSIBLE) * (POSSIBLE if operation else 1),
        )


def _transactions(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    draft = evidence.state.draft
    for name, likeness in agent.intents.like(evidence.turn.text):
        if not (draft and draft.kind == name):
            yield Candidate(Start(transaction=name), likeness, name.replace("_", " "))


def _courtesies(agent: "Agent", evidence: Evidence) -> Iterator[Candidate]:
    heard = evidence.heard
    asks_more = heard.asked.columns or heard.when or heard.appointment
    for cue in get_args(Courtesy):
        if cue in heard.cues:
            # Hello, thanks and "can you help" open all sorts of turns, and only count where they stand alone.
            opener = cue in ("hello", "thanks", "help", "wait")
            if heard.cues[cue] and not asks_more:
                yield Candidate(Chat(action=cue), POSSIBLE if opener else LIKELY)
            elif not opener or (cue == "wait" and not heard.question):
                yield Candidate(Chat(action=cue), REMOTE)
    if "puzzled" in heard.cues and len(heard.text.split()) == 1:
        yield Candidate(Chat(action="repeat"), SURE)
    if "person" in heard.cues and not (evidence.state.draft and evidence.state.draft.operation == "callback"):
        yield Candidate(Person(), LIKELY if heard.cues["person"] else REMOTE)
