"""Tells whether two ways of writing a phone number are the same number."""

import phonenumbers
from phonenumbers import MatchType


def ending(phone: str) -> str:
    """The part that no prefix changes, for an index."""
    return phonenumbers.normalize_digits_only(phone)[-6:]


def same_number(one: str, other: str) -> bool:
    """Part of a number is no match for the whole: the number is what entitles a caller to a booking."""
    one, other = _dialled(one), _dialled(other)
    whole = (MatchType.EXACT_MATCH, MatchType.NSN_MATCH)
    return bool(ending(one)) and (one == other or phonenumbers.is_number_match(one, other) in whole)


def _dialled(phone: str) -> str:
    digits = phonenumbers.normalize_digits_only(phone)
    return f"+{digits.removeprefix('00')}" if "+" in phone or digits.startswith("00") else digits
