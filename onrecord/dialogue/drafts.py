"""Carries a transaction from the caller's first words to its read-back."""

from dataclasses import replace
from typing import Any

from onrecord.dialogue.appointments import book, change
from onrecord.dialogue.contact import contact_read_back, hear_contact, settle_contact
from onrecord.dialogue.requests import hear_slots, request
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.slots import hear_slot
from onrecord.dialogue.state import Change, Draft, Operation, Prompt
from onrecord.dialogue.texts import link
from onrecord.writes import Callback


def begin(scene: Scene, operation: Operation, kind: str | None = None) -> Step:
    state, heard = scene.state, scene.evidence.heard
    draft = Draft(operation, kind, name=state.name, phone=state.phone)
    if operation == "book":
        kinds = list(scene.agent.settings.appointments)
        only = kinds[0] if len(kinds) == 1 else None
        unknown_item = heard.stranger and not heard.name
        draft = replace(draft, kind=heard.appointment or only, item=None if unknown_item else state.focus)
    elif operation == "callback":
        turn = scene.evidence.turn
        asked = turn.text if turn.kind in ("speech", "typed") and not scene.evidence.reflex else ""
        reason = "; ".join(filter(None, [state.reason, state.stopped])) or asked
        draft = replace(draft, item=state.focus, reason=reason)
    elif operation == "text":
        draft = replace(draft, item=state.focus, name=None)
    elif operation in ("move", "cancel"):
        draft = _change(scene, operation)
    return provide(scene.having(draft=draft, last=Prompt()))


def _change(scene: Scene, operation: Operation) -> Change:
    """Unless the caller gives other details, it concerns the booking that is already in view."""
    state, heard = scene.state, scene.evidence.heard
    draft = Change(operation, name=state.name, phone=state.phone)
    if heard.name or heard.digits:
        return draft
    draft = replace(draft, found=state.draft.found if isinstance(state.draft, Change) else ())
    return replace(draft, code=state.booking[0], phone=state.booking[1]) if state.booking else draft


def provide(scene: Scene) -> Step:
    """Takes every value that the turn holds, whichever was asked for."""
    draft, evidence = scene.state.draft, scene.evidence
    assert draft
    if draft.operation == "request":
        return advance(scene.having(draft=hear_slots(scene, draft)))
    if scene.state.last.read_back or scene.state.last.amending:
        parts = {"name": "name", "phone": "phone", "day": "day", "time": "at", "item": "item"}
        wrong: dict[str, Any] = {slot: None for part, slot in parts.items() if f"wrong_{part}" in evidence.heard.cues}
        draft = replace(draft, **wrong) if not (evidence.heard.when or evidence.items) else draft
    if draft.operation == "book":
        # A question about another item does not move the booking to it.
        chooses = len(evidence.items) == 1 and (draft.item is None or not evidence.heard.asked.columns)
        item = evidence.items[0] if chooses else draft.item
        draft = replace(draft, item=item, kind=evidence.heard.appointment or draft.kind)
    if draft.operation in ("callback", "text"):
        item = evidence.items[0] if len(evidence.items) == 1 else draft.item
        return advance(scene.having(draft=hear_contact(scene, replace(draft, item=item))))
    draft = hear_slot(scene, draft)
    if evidence.heard.when.impossible:
        asking = "time" if scene.state.last.asking == "time" else "date"
        scene = scene.having(draft=replace(draft, fumbled=False))
        return scene.say("ask", "impossible_date", "which_time" if asking == "time" else "which_day", asking=asking)
    return advance(scene.having(draft=hear_contact(scene, draft)))


def advance(scene: Scene) -> Step:
    """Asks for the next thing that the draft lacks, or reads it back."""
    draft = scene.state.draft
    assert draft
    if isinstance(draft, Change):
        return change(scene, draft)
    return {"book": book, "request": request, "callback": _callback, "text": link}[draft.operation](scene, draft)


def _callback(scene: Scene, draft: Draft) -> Step:
    if step := settle_contact(scene, draft):
        return step
    assert draft.kind and draft.name is not None and draft.phone
    write = Callback(draft.kind, draft.name, draft.phone, draft.reason, draft.item)
    question = ["confirm_callback", *["use_keys"] * (not draft.name)]
    return scene.say("read_back", contact_read_back(scene, draft), *question, asking="confirm", read_back=write)
