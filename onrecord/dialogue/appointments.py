"""Booking, moving and cancelling, up to the read-back."""

from dataclasses import replace
from datetime import datetime

from onrecord.dialogue.contact import contact_read_back, look_up, settle_contact
from onrecord.dialogue.facts import ask_which
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.slots import settle_slot, start_of
from onrecord.dialogue.state import Change, Draft
from onrecord.wording import Said
from onrecord.writes import Book, Cancel, Move


def day_and_time(scene: Scene, start: datetime) -> dict[str, Said]:
    return {"day": scene.agent.values.date(start.date()), "time": scene.agent.values.time(start.time())}


def kind_in_words(kind: str) -> str:
    return kind.replace("_", " ")


def book(scene: Scene, draft: Draft) -> Step:
    agent, kinds = scene.agent, scene.agent.settings.appointments
    if draft.kind is None:
        named = [agent.wording.inflect("indefinite", kind_in_words(kind)) for kind in kinds]
        question = agent.wording.tool("settings", "which_kind", {}, choices=agent.wording.series(named, "or"))
        return scene.having(draft=draft).say("ask", question, asking="kind")
    kind, item = draft.kind, None
    if not (kinds[kind].item and agent.catalog):
        draft = replace(draft, item=None)
    elif scene.evidence.ambiguous:
        return ask_which(scene.having(draft=replace(draft, item=None)), scene.evidence.items)
    elif draft.item is None and len(scene.state.shown) > 1:
        return ask_which(scene.having(draft=draft), scene.state.shown)
    elif draft.item is None:
        question = agent.wording.tool("catalog", "item_for", {}, noun=agent.nouns[0])
        return scene.having(draft=draft).say("ask", question, asking="item")
    else:
        item = scene.catalog.details(draft.item)
        scene = scene.having(focus=item.reference)
    if step := settle_slot(scene, draft) or settle_contact(scene, draft):
        return step
    assert draft.name and draft.phone
    start = start_of(scene, draft)
    said = day_and_time(scene, start) | {"kind": agent.wording.inflect("indefinite", kind_in_words(kind))}
    key = "read_back_book_item" if item else "read_back_book"
    what = agent.wording.tool("draft", key, draft.as_json(), item=item.name if item else "", **said)
    write = Book(kind, draft.item, start, draft.name, draft.phone)
    return scene.having(draft=draft).say(
        "read_back", what, contact_read_back(scene, draft), "confirm_book", asking="confirm", read_back=write
    )


def change(scene: Scene, draft: Change) -> Step:
    """Moves or cancels a booking that the caller has shown to be theirs."""
    if not draft.found:
        found = look_up(scene, draft)
        if isinstance(found, Step):
            return found
        draft = found
    if len(draft.found) > 1:
        fitting = [b for b in draft.found if draft.day in (None, b.start.date()) and draft.at in (None, b.start.time())]
        if len(fitting) != 1:
            return scene.having(draft=draft).say(
                "ask", "lookup_which", asking="time" if draft.day and fitting else "date"
            )
        draft = replace(draft, found=(fitting[0],), day=None, at=None)
    booking, wording = draft.found[0], scene.agent.wording
    draft = replace(draft, kind=booking.kind, item=booking.item)
    old, kind = day_and_time(scene, booking.start), kind_in_words(booking.kind)
    read = {"code": booking.code, "start": booking.start.isoformat()}
    if draft.operation == "cancel":
        draft = replace(draft, day=booking.start.date(), at=booking.start.time())
        what = wording.tool("bookings", "read_back_cancel", read, kind=kind, **old)
        return scene.having(draft=draft).say(
            "read_back", what, "confirm_cancel", asking="confirm", read_back=Cancel(booking.code)
        )
    if (
        draft.day == booking.start.date()
        and draft.at in (None, booking.start.time())
        and scene.state.last.asking not in ("date", "time")
    ):
        draft = replace(draft, day=None, at=None)  # the caller was saying which booking, not when to
    elif draft.at and not draft.day and scene.state.last.asking != "confirm":
        draft = replace(draft, day=booking.start.date())
    if step := settle_slot(scene, draft):
        return step
    start = start_of(scene, draft)
    said = day_and_time(scene, start) | {"old_day": old["day"], "old_time": old["time"]}
    what = wording.tool("bookings", "read_back_move", read | draft.as_json(), kind=kind, **said)
    return scene.having(draft=draft).say(
        "read_back", what, "confirm_move", asking="confirm", read_back=Move(booking.code, start)
    )
