"""Tells whether two ways of writing a phone number are the same number."""

import phonenumbers
from phonenumbers import MatchType

from onrecord.hearing.contact import region
from onrecord.settings import Settings


def ending(phone: str) -> str:
    """The part that no prefix changes, for an index."""
    return phonenumbers.normalize_digits_only(phone)[-6:]


def same_number(one: str, other: str) -> bool:
    """Part of a number is no match for the whole: the number is what entitles a caller to a booking."""
    one, other = _dialled(one), _dialled(other)
    whole = (MatchType.EXACT_MATCH, MatchType.NSN_MATCH)
    return bool(ending(one)) and (one == other or phonenumbers.is_number_match(one, other) in whole)


def home_country(settings: Settings) -> str | None:
    return region(settings.timezone, settings.currency)


def same_caller(one: str, other: str, country: str | None) -> bool:
    """Also sees through what only the country can explain: its exit code, or its calling code with no plus."""
    return same_number(one, other) or same_number(international(one, country), international(other, country))


def international(phone: str, country: str | None) -> str:
    """As it is written, if it cannot be read as a number."""
    try:
        return phonenumbers.format_number(phonenumbers.parse(phone, country), phonenumbers.PhoneNumberFormat.E164)
    except phonenumbers.NumberParseException:
        return phone


def _dialled(phone: str) -> str:
    digits = phonenumbers.normalize_digits_only(phone)
    return f"+{digits.removeprefix('00')}" if "+" in phone or digits.startswith("00") else digits
