"""Carries a transaction from the caller's first words to its read-back."""

from dataclasses import replace
from typing import Any

from onrecord.dialogue.appointments import book, change
from onrecord.dialogue.contact import contact_read_back, hear_contact, settle_contact
from onrecord.dialogue.requests import hear_slots, request
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.slots import hear_slot
from onrecord.dialogue.state import Draft, Prompt
from onrecord.writes import Callback


def begin(scene: Scene, operation: Any, kind: str | None = None) -> Step:
    state, heard = scene.state, scene.evidence.heard
    draft = Draft(operation, kind, name=state.name, phone=state.phone)
    if operation == "book":
        kinds = list(scene.agent.settings.appointments)
        only = kinds[0] if len(kinds) == 1 else None
        unknown_item = heard.stranger and not heard.name
        draft = replace(draft, kind=heard.appointment or only, item=None if unknown_item else state.focus)
    elif operation == "callback":
        draft = replace(draft, item=state.focus, reason=state.reason or scene.evidence.turn.text)
    elif operation in ("move", "cancel") and not (heard.name or heard.digits):
        draft = replace(draft, found=state.draft.found if state.draft else ())
        if state.booking:
            draft = replace(draft, code=state.booking[0], phone=state.booking[1])
    return provide(scene.having(draft=draft, last=Prompt()))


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
    if draft.operation != "callback":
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
    handlers = {"book": book, "move": change, "cancel": change, "request": request, "callback": _callback}
    return handlers[draft.operation](scene, draft)


def _callback(scene: Scene, draft: Draft) -> Step:
    if step := settle_contact(scene, draft):
        return step
    assert draft.kind and draft.name and draft.phone
    write = Callback(draft.kind, draft.name, draft.phone, draft.reason, draft.item)
    return scene.say(
        "read_back", contact_read_back(scene, draft), "confirm_callback", asking="confirm", read_back=write
    )
