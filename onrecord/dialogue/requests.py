"""The owner's own transactions: typed slots, a tier, and templates."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from onrecord.catalog.values import Amount, plain
from onrecord.dialogue.contact import ask_digits
from onrecord.dialogue.refusal import refuse
from onrecord.dialogue.scene import Scene, Step
from onrecord.dialogue.state import Draft
from onrecord.hearing.contact import phone_progress
from onrecord.hearing.phrasebook import Phrasebook
from onrecord.sentence import Sentence, Source
from onrecord.settings import Slot, Transaction
from onrecord.wording import Said, placeholders
from onrecord.writes import Request

ASKING = {"digits": "code", "phone": "phone", "date": "date", "item": "item"}
LONGEST_NUMBER = 20


def _transaction(scene: Scene, draft: Draft) -> Transaction:
    return scene.agent.settings.transactions[draft.kind or ""]


def hear_slots(scene: Scene, draft: Draft) -> Draft:
    """A value goes to the slot just asked for if it fits there, else to the one slot that it fits."""
    slots, heard, values = _transaction(scene, draft).slots, scene.evidence.heard, dict(draft.values)
    waiting = next((name for name in slots if name not in values), None) if scene.state.last.asking else None
    if waiting and heard.digits and slots[waiting].type in ("digits", "phone"):
        slot, said = slots[waiting], "".join(heard.digits)
        digits = said if _progress(scene, slot, said) == "whole" else draft.digits + said
        progress = _progress(scene, slot, digits)
        values |= {waiting: digits} if progress == "whole" else {}
        return replace(draft, values=values, digits=digits if progress == "short" else "", fumbled=progress == "wrong")
    for name, slot in slots.items():
        alone = sum(other.type == slot.type for other in slots.values()) == 1
        if (name == waiting or alone) and (value := _value(scene, slot, name == waiting)) is not None:
            values[name] = value
    return replace(draft, values=values)


def _progress(scene: Scene, slot: Slot, digits: str) -> str:
    if slot.type == "phone":
        return phone_progress(digits, scene.agent.ear.country)
    if not digits.isdigit() or len(digits) > (slot.length or LONGEST_NUMBER):
        return "wrong"
    return "short" if len(digits) < (slot.length or 0) else "whole"


def _value(scene: Scene, slot: Slot, asked: bool) -> Any:
    heard, items = scene.evidence.heard, scene.evidence.items
    match slot.type:
        case "money" | "count":
            numbers = (
                (*heard.amounts, *(heard.numbers if asked else ())) if slot.type == "money" else heard.numbers * asked
            )
            return plain(Amount(numbers[0])) if numbers and numbers[0] > 0 else None
        case "digits" | "phone":
            return next((run for run in heard.runs if len(run) > 3 and _progress(scene, slot, run) == "whole"), None)
        case "date":
            return plain(heard.when.day)
        case "item":
            return items[0] if len(items) == 1 else None
        case "choice":
            ear = scene.agent.ear
            choices = Phrasebook(ear.tongue, ((choice, choice) for choice in slot.choices))
            return next((found[0] for _, found in choices.everywhere(ear.utterance(scene.evidence.turn.text))), None)


def request(scene: Scene, draft: Draft) -> Step:
    transaction, name = _transaction(scene, draft), draft.kind or ""
    if transaction.tier == "person":
        return refuse(scene.having(draft=None), "person_only")
    if any(
        slot.limit is not None and Decimal(str(draft.values.get(key, 0))) > slot.limit
        for key, slot in transaction.slots.items()
    ):
        return refuse(scene.having(draft=None), "over_limit")
    for key, slot in transaction.slots.items():
        if key not in draft.values:
            question = scene.agent.wording.sentence(slot.ask, Source("tool", name))
            return ask_digits(scene, draft, question, ASKING.get(slot.type, "value"))
    write, scene = Request(name, dict(draft.values)), scene.having(draft=draft)
    if transaction.tier == "free":
        return replace(scene.say("ask"), write=write)
    what = filled(scene, name, transaction.read_back, draft.values, "draft")
    asks = [] if what.text.endswith("?") else ["confirm_request"]
    return scene.say("read_back", what, *asks, asking="confirm", read_back=write)


def filled(scene: Scene, name: str, template: str, values: Mapping[str, Any], tool: str) -> Sentence:
    slots = scene.agent.settings.transactions[name].slots
    pieces = {key: _in_words(scene, values[key], slots.get(key)) for key in placeholders(template)}
    return scene.agent.wording.sentence(scene.agent.wording.fill(template, **pieces), Source("tool", tool), values)


def _in_words(scene: Scene, value: Any, slot: Slot | None) -> Said | str:
    values = scene.agent.values
    match slot and slot.type:
        case "money" if isinstance(value, int | float):
            return values.money(Decimal(str(value)))
        case "digits" | "phone":
            return values.code(str(value))
        case "date" if scene.agent.ear.tongue.pattern(r"\d{4}-\d\d-\d\d").search(f" {value} "):
            return values.date(date.fromisoformat(value))
        case "item" if directory := scene.catalog.directory():
            return directory.names.get(str(value), str(value))
        case _:
            return str(value)
