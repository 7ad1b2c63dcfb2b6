"""Whether a turn is a whole, clean yes. Code alone decides this, and any word that it does not know means no."""

from dataclasses import dataclass, replace
from itertools import groupby

from onrecord.hearing.utterance import Span, Utterance


@dataclass(frozen=True)
class Yes:
    question: str = ""
    """A question that came with it."""
    asks_leave: bool = False
    """That question begins like "can I", so it may be a change in disguise unless it is about a known subject."""


def hear_yes(utterance: Utterance, operation: str | None = None) -> Yes | None:
    """`operation` is what was read back. An order to do that very thing assents: "cancel it", to a cancellation."""
    rules, whole = utterance.tongue.data["consent"], range(len(utterance))
    if operation in rules["orders"]:
        ordered = {index for _, span in utterance.find(rules["orders"][operation]) for index in span}
        tokens = [replace(t, word=rules["agreed"]) if i in ordered else t for i, t in enumerate(utterance.tokens)]
        utterance = Utterance(tokens, utterance.tongue)
    if _assents(utterance, whole):
        return Yes()
    for _, opener in utterance.find(rules["question"]):
        head, tail = range(opener.start), range(opener.start, whole.stop)
        # "Okay, is it furnished?" only takes the floor.
        if _assents(utterance, head) and not utterance.fits(head, rules["takes_floor"]) and _only_asks(utterance, tail):
            return Yes(utterance.text(tail), utterance.holds(tail, rules["asks_leave"]))
    return None


def hear_no(utterance: Utterance) -> bool:
    return any(span.start == 0 for _, span in utterance.find(utterance.tongue.data["consent"]["no"]))


def is_murmur(utterance: Utterance) -> bool:
    """A listener's noise, such as "yeah" or "mm-hm"."""
    return utterance.fits(range(len(utterance)), utterance.tongue.data["consent"]["murmur"])


def _assents(utterance: Utterance, span: Span) -> bool:
    rules = utterance.tongue.data["consent"]
    if not utterance.fits(span, rules["clean"]) or not utterance.holds(span, rules["assent"]):
        return False
    if utterance.holds(span, rules["false_friends"]):
        return False
    for clause in _clauses(utterance, span):
        if utterance.fits(clause, rules["inverted"]) or utterance.holds(clause, rules["other_sense"]):
            return False
    ends_asking = utterance.tokens[span[-1]].in_question and span.stop == len(utterance)
    return not ends_asking or utterance.holds(span, rules["plain"])


def _only_asks(utterance: Utterance, span: Span) -> bool:
    rules = utterance.tongue.data["consent"]
    if utterance.holds(span, rules["reservation"]):
        return False
    return all(
        utterance.fits(clause, rules["clean"]) or utterance.fits(clause, f"(?:{rules['question']})(?: .+)?")
        for clause in _clauses(utterance, span)
    )


def _clauses(utterance: Utterance, span: Span) -> list[Span]:
    runs = [list(run) for _, run in groupby(span, key=lambda index: utterance.tokens[index].clause)]
    return [range(run[0], run[-1] + 1) for run in runs]
