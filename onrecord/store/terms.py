"""What a call can be found by: its words, its phone numbers and its outcomes, each as a term of one index."""

import re
from collections.abc import Iterator
from typing import Literal, get_args

from phonenumbers import normalize_digits_only

from onrecord.retrieval.terms import lexicon
from onrecord.turn import Reply

CallOutcome = Literal[
    "answered",
    "refused",
    "booked",
    "moved",
    "cancelled",
    "callback",
    "texted",
    "transferred",
    "transaction",
    "unconfirmed",
    "emergency",
]
OUTCOMES: tuple[CallOutcome, ...] = get_args(CallOutcome)
WRITTEN: dict[str, CallOutcome] = {
    "book": "booked",
    "move": "moved",
    "cancel": "cancelled",
    "callback": "callback",
    "text": "texted",
}
FEWEST_DIGITS, MOST_DIGITS = 4, 8
"""A number is found by its last digits, which no country code or trunk prefix changes."""
LONGEST_TERM = 40


def word_terms(text: str, language: str) -> set[str]:
    """£1,150 is found by 1150, and "deposits" by "deposit"."""
    ungrouped = re.sub(r"(?<=\d)[,.\u00a0\u202f](?=\d{3}(?!\d))", "", text)
    return {stem[:LONGEST_TERM] for stem in lexicon(language).stems(ungrouped)}


def phone_term(phone: str, digits: int = MOST_DIGITS) -> str:
    return f"phone:{normalize_digits_only(phone)[-digits:]}"


def phone_terms(phone: str | None) -> set[str]:
    return {phone_term(phone, digits) for digits in range(FEWEST_DIGITS, MOST_DIGITS + 1)} if phone else set()


def outcome_term(outcome: str) -> str:
    return f"outcome:{outcome}"


def reply_terms(reply: Reply, language: str) -> set[str]:
    """Set phrases and the greeting are left out: they are in every call, so they would find none."""
    draft = reply.draft or {}
    said = [s.text for s in reply.sentences if s.source.kind != "phrase" and str(s.source) != "tool:settings"]
    text = " ".join([reply.heard, *said, reply.item or "", str(draft.get("name") or "")])
    phone = phone_terms(str(draft.get("phone") or ""))
    return word_terms(text, language) | phone | set(map(outcome_term, _outcomes(reply)))


def lacks_answer(reply: Reply) -> bool:
    """Whether it is a refusal for want of a record, and not by a rule or a fault."""
    return bool(_phrases(reply) & {"refuse_not_on_record", "refuse_again", "refuse_unknown_item"})


def _outcomes(reply: Reply) -> Iterator[CallOutcome]:
    phrases = _phrases(reply)
    if reply.action in ("answer", "quote", "search"):
        yield "answered"
    if reply.committed is not None:
        yield WRITTEN.get(str(reply.committed.get("operation")), "transaction")
    if reply.route == "emergency":
        yield "emergency"
    elif reply.route and reply.ends_call:
        yield "transferred"
    if any(phrase.startswith("refuse_") for phrase in phrases):
        yield "refused"
    if phrases & {"failed", "unknown"}:
        yield "unconfirmed"


def _phrases(reply: Reply) -> set[str]:
    return {sentence.source.name for sentence in reply.sentences if sentence.source.kind == "phrase"}
