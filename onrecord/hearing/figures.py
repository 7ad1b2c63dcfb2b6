"""Sums of money and plain numbers, for the slots of an owner's transaction."""

from decimal import Decimal

from onrecord.hearing.utterance import Utterance


def hear_figures(utterance: Utterance) -> tuple[tuple[Decimal, ...], tuple[Decimal, ...]]:
    """The unclaimed numbers: those said as money, and the others."""
    rest, rules, amounts = utterance.copy(), utterance.tongue.data["money"], []
    for pattern in rules["patterns"]:
        for match, span in rest.find(pattern):
            parts = match.groupdict()
            amounts.append(Decimal(parts.get("major") or 0) + Decimal(parts.get("minor") or 0) / 100)
            rest.claim(span, "money")
    numbers = (t.number for i, t in enumerate(rest.tokens) if t.number is not None and not t.ordinal and rest.free([i]))
    return tuple(amounts), tuple(numbers)
