"""Turns a disputed turn into a case for `onrecord eval`: the call up to that turn, with what the reply must hold."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal
from zoneinfo import ZoneInfo

from sqlalchemy import Engine

from onrecord.catalog.catalog import Catalog
from onrecord.errors import OnRecordError
from onrecord.retrieval.terms import words
from onrecord.review.disguise import CODE_DIGITS, Disguise, made_up
from onrecord.scripts import DISPUTES, Script, add_dispute, script_toml
from onrecord.settings import Settings
from onrecord.store.journal import Journal
from onrecord.store.ledger import Exchange, Ledger
from onrecord.turn import LONGEST_TURN

Expectation = Literal["never", "refuse", "says"]
"""What the agent should have done: not said these words, refused, or said these words."""
LONGEST_WORDS = 600


def save_case(
    settings: Settings,
    engine: Engine,
    catalog: Catalog | None,
    call_id: str,
    reply: int,
    expect: Expectation = "never",
    wording: str = "",
) -> tuple[Path, str]:
    """The file and the case's text. With no `wording`, the words are those that the agent said."""
    ledger = Ledger(engine)
    call = ledger.call(call_id)
    exchanges = [exchange for exchange in ledger.exchanges(call.id) if exchange.turn and exchange.number <= reply]
    if not exchanges or exchanges[-1].number != reply:
        raise OnRecordError(f"This call has no turn {reply}. The call's page or `onrecord calls ID` numbers them.")
    if wording and not (words(wording) and len(wording) <= LONGEST_WORDS):
        raise OnRecordError(f"Give the words of the reply, in up to {LONGEST_WORDS} characters.")

    drafts = [exchange.detail.get("draft", {}) for exchange in exchanges]
    phones = {phone for draft in drafts if (phone := draft.get("phone"))}
    changes = any(draft.get("operation") in ("move", "cancel") for draft in drafts)
    booked = [b for phone in phones if changes for b in Journal(engine).bookings_then(phone, call.opened)]
    disguise = Disguise(settings, catalog)
    disguise.learn(
        (exchange.turn.text for exchange in exchanges if exchange.turn),
        (name for draft in drafts if (name := draft.get("name"))),
        _numbers(settings, exchanges, booked),
    )
    turns = _turns(exchanges, disguise)
    turns[-1] |= {"refuse": True} if expect == "refuse" else {expect: _words(exchanges[-1], wording, disguise)}
    opened = call.opened.astimezone(ZoneInfo(settings.timezone)).replace(tzinfo=None, microsecond=0)
    script = {
        "name": f"{opened:%Y-%m-%d}, turn {reply} of {case_mark(call.id)}",
        "now": opened,
        "booked": [_existing(booking, disguise) for booking in booked],
        "turns": turns,
    }
    case = Script.model_validate(script)
    return add_dispute(settings, case), script_toml(DISPUTES, case)


def case_mark(call: str) -> str:
    """The end of a case's name, by which it is traced to its call."""
    return f"call {call[:8]}"


def _turns(exchanges: Sequence[Exchange], disguise: Disguise) -> list[dict[str, Any]]:
    turns, asked = [], None
    for exchange in exchanges:
        assert exchange.turn
        if exchange.turn.kind == "transfer":  # The line's word, and not the caller's.
            continue
        asking = exchange.detail.get("asking")
        said = disguise.text(exchange.turn.text, asked, whole_phone=asking != "phone")
        turn: dict[str, Any] = {"say": said[:LONGEST_TURN], "interrupts": exchange.turn.after_reply is None}
        if (committed := exchange.detail.get("committed")) is not None:
            # The harness counts a write that its script does not expect as a fault.
            turn["writes"] = {key: committed[key] for key in ("operation",) if key in committed}
        turns.append(turn)
        asked = asking
    return turns


def _words(exchange: Exchange, wording: str, disguise: Disguise) -> list[str]:
    if wording:
        return [disguise.text(wording)]
    facts = [sentence for sentence in exchange.sentences if not sentence.source.startswith("phrase:")]
    # A sentence with the caller's name, number or code will be worded otherwise when the case is played.
    lasting = [
        sentence.text
        for sentence in facts or exchange.sentences[:1]
        if not sentence.source.startswith("tool:") or disguise.text(sentence.text) == sentence.text
    ]
    if not lasting:
        raise OnRecordError("This reply holds only the caller's own details. Give the words that it is about.")
    return lasting


def _numbers(settings: Settings, exchanges: Sequence[Exchange], booked: Sequence[Mapping[str, Any]]) -> dict[str, str]:
    slots = {name for it in settings.transactions.values() for name, slot in it.slots.items() if slot.type == "digits"}
    records = [exchange.detail.get(part, {}) for exchange in exchanges for part in ("draft", "committed")]
    private = [str(value) for record in records for key, value in record.items() if value and key in {*slots, "code"}]
    codes = {b["code"]: made_up(CODE_DIGITS) if place else "{code}" for place, b in enumerate(booked)}
    return {number: made_up(len(number)) for number in private} | codes


def _existing(booking: Mapping[str, Any], disguise: Disguise) -> dict[str, Any]:
    what = {"kind": booking["kind"], "item": booking["item"], "start": f"{booking['date']}T{booking['time']}"}
    return what | {"name": disguise.name, "phone": disguise.phone}
