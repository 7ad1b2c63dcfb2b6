"""The number that a call comes from."""

import re

import phonenumbers

from onrecord.hearing.contact import phone_progress

PLACEHOLDERS = ("266696687", "7378742883", "86282452253", "8656696", "2562533")
"""Carriers spell ANONYMOUS, RESTRICTED, UNAVAILABLE, UNKNOWN and BLOCKED on the keypad."""


def callers_number(presented: str, country: str | None) -> str | None:
    """As its owner would dictate it. None unless it can be rung back from outside, so that the caller is asked."""
    if not re.fullmatch(r"\+?[0-9]{6,20}", presented) or presented.lstrip("+").removeprefix("1") in PLACEHOLDERS:
        return None
    # Some carriers leave the plus off an international number.
    for reading in (presented, f"+{presented}") if country else (presented,):
        try:
            number = phonenumbers.parse(reading, country)
        except phonenumbers.NumberParseException:
            continue
        if phonenumbers.is_valid_number(number) or (reading == presented and _in_a_new_range(number)):
            if country and number.country_code == phonenumbers.country_code_for_region(country):
                return re.sub(r"\D", "", phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL))
            return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
    return None


def _in_a_new_range(number: phonenumbers.PhoneNumber) -> bool:
    digits = phonenumbers.national_significant_number(number)
    return len(set(digits)) > 1 and phone_progress(f"+{number.country_code}{digits}", None) == "whole"
