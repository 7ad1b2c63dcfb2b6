"""Taking a caller's name and number, and finding the bookings that are theirs."""

from dataclasses import replace

from jellyfish import metaphone

from onrecord.dialogue.refusal import refuse
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Change, Draft
from onrecord.hearing.contact import phone_progress
from onrecord.sentence import Sentence
from onrecord.store.diary import Booking

TRIES = 3
CODE_DIGITS = 6


def hear_contact(scene: Scene, draft: Draft) -> Draft:
    heard, country = scene.evidence.heard, scene.agent.ear.country
    draft = replace(draft, name=heard.name or draft.name)
    if not heard.digits:
        return draft
    said = max(heard.digits, key=len) if scene.state.last.asking != "phone" else "".join(heard.digits)
    if isinstance(draft, Change) and len(said) == CODE_DIGITS and scene.state.last.asking != "phone":
        return replace(draft, code=said)
    digits = said if phone_progress(said, country) == "whole" else draft.digits + said
    match phone_progress(digits, country):
        case "whole":
            return replace(draft, phone=digits, digits="")
        case "short" if scene.state.last.asking == "phone" and scene.evidence.turn.kind != "keypad":
            return replace(draft, digits=digits)
        case _:
            # Whoever tries to give a number does not want the one that is known, unless they meant a booking number.
            return replace(draft, phone=draft.phone if isinstance(draft, Change) else None, digits="", fumbled=True)


def ask_digits(scene: Scene, draft: Draft, question: Sentence | str, asking: str) -> Step:
    scene = scene.having(draft=replace(draft, fumbled=False))
    if draft.fumbled:
        return scene.say("ask", "bad_number", question, "use_keypad", asking=asking)
    return scene.say("ask", "go_on" if draft.digits and scene.evidence.heard.digits else question, asking=asking)


def settle_contact(scene: Scene, draft: Draft) -> Step | None:
    if draft.name is None:
        return scene.having(draft=draft).say("ask", "ask_name", asking="name")
    return ask_digits(scene, draft, "ask_phone", "phone") if draft.phone is None else None


def contact_read_back(scene: Scene, draft: Draft) -> Sentence:
    assert draft.name is not None and draft.phone
    values, read = scene.agent.values, {"name": draft.name, "phone": draft.phone}
    if not draft.name:
        return scene.agent.wording.tool("draft", "read_back_phone", read, phone=values.phone(draft.phone))
    said = {"name": values.spelled(draft.name), "phone": values.phone(draft.phone)}
    return scene.agent.wording.tool("draft", "read_back_contact", read, **said)


def look_up(scene: Scene, draft: Change) -> Step | Change:
    """The draft with the caller's own bookings, or the next question. Until the phone number and a second fact both
    match, no reply differs by whether a booking exists."""
    if scene.state.failed_lookups >= TRIES:
        return refuse(scene.having(draft=None), "unverified")
    if draft.phone is None:
        return ask_digits(scene, draft, "lookup_phone", "phone")
    if draft.name is None and draft.code is None:
        question = "lookup_fact" if scene.state.last.asking == "phone" else "lookup_fact_first"
        return scene.having(draft=replace(draft, fumbled=False)).say("ask", question, asking="name")
    bookings = scene.agent.diary.find(draft.phone, scene.evidence.now)
    found = tuple(b for b in bookings if (b.code == draft.code if draft.code else _same_name(draft.name or "", b)))
    if found:
        return replace(draft, found=found)
    scene = scene.having(failed_lookups=scene.state.failed_lookups + 1)
    again = look_up(scene, replace(draft, phone=None, name=None, code=None))
    assert isinstance(again, Step)
    return again.after(scene.phrase("lookup_failed")) if again.kind == "ask" else again


def _same_name(said: str, booking: Booking) -> bool:
    """By sound, since the recogniser may spell it otherwise today. The family name is enough, and is needed."""
    sounds, booked = (
        [metaphone(word) or word for word in said.split()],
        [metaphone(w) or w for w in booking.name.split()],
    )
    return "".join(sounds) == "".join(booked) or sounds == booked[-1:] or sounds[:1] == booked
