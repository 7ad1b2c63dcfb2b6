"""Whether a turn is a whole, clean yes. Code alone decides this, and any word that it does not know means no."""

from dataclasses import dataclass
from itertools import groupby

from onrecord.hearing.utterance import Span, Utterance


@dataclass(frozen=True)
class Yes:
    question: str = ""
    """A question that came with it."""
    asks_leave: bool = False
    """That question begins like "can I", so it may be a change in disguise unless it is about a known subject."""


def hear_yes(utterance: Utterance) -> Yes | None:
    rules, whole = utterance.tongue.data["consent"], range(len(utterance))
    if _assents(utterance, whole):
        return Yes()
    for _, opener in utterance.find(rules["question"]):
        head, tail = range(opener.start), range(opener.start, whole.stop)
        # "Okay, is it furnished?" only takes the floor.
        if _assents(utterance, head) and not _is(utterance, head, rules["takes_floor"]) and _only_asks(utterance, tail):
            return Yes(utterance.text(tail), _has(utterance, tail, rules["asks_leave"]))
    return None


def hear_no(utterance: Utterance) -> bool:
    return any(span.start == 0 for _, span in utterance.find(utterance.tongue.data["consent"]["no"]))


def is_murmur(utterance: Utterance) -> bool:
    """A listener's noise, such as "yeah" or "mm-hm"."""
    return _is(utterance, range(len(utterance)), utterance.tongue.data["consent"]["murmur"])


def _assents(utterance: Utterance, span: Span) -> bool:
    rules = utterance.tongue.data["consent"]
    if not _is(utterance, span, rules["clean"]) or not _has(utterance, span, rules["assent"]):
        return False
    if _has(utterance, span, rules["false_friends"]):
        return False
    for clause in _clauses(utterance, span):
        if _is(utterance, clause, rules["inverted"]) or _has(utterance, clause, rules["other_sense"]):
            return False
    ends_asking = utterance.tokens[span[-1]].in_question and span.stop == len(utterance)
    return not ends_asking or _has(utterance, span, rules["plain"])


def _only_asks(utterance: Utterance, span: Span) -> bool:
    rules = utterance.tongue.data["consent"]
    if _has(utterance, span, rules["reservation"]):
        return False
    return all(
        _is(utterance, clause, rules["clean"]) or _is(utterance, clause, f"(?:{rules['question']})(?: .+)?")
        for clause in _clauses(utterance, span)
    )


def _clauses(utterance: Utterance, span: Span) -> list[Span]:
    runs = [list(run) for _, run in groupby(span, key=lambda index: utterance.tokens[index].clause)]
    return [range(run[0], run[-1] + 1) for run in runs]


def _line(utterance: Utterance, span: Span) -> str:
    return f" {' '.join(utterance.word(index) for index in span)} "


def _has(utterance: Utterance, span: Span, pattern: str) -> bool:
    return bool(utterance.tongue.pattern(pattern).search(_line(utterance, span)))


def _is(utterance: Utterance, span: Span, pattern: str) -> bool:
    return bool(utterance.tongue.pattern(f"(?:{pattern})(?= $)").match(_line(utterance, span), 1))
