"""Recognises one phone number, however it was written or dictated."""

import re
from collections.abc import Iterator, Mapping
from itertools import accumulate

import phonenumbers

from onrecord.errors import OnRecordError
from onrecord.hearing.contact import hear_digits, phone_progress
from onrecord.hearing.utterance import Utterance, tongue
from onrecord.settings import Settings
from onrecord.store.phones import home_country, international, same_caller

LONGEST = 40
_WRITTEN = re.compile(r"(tel:)?[\d\W]+")
_DIGITS = re.compile(r"\+?\d(?:[\s().\-/]{0,3}\d){6,}")


class Number:
    def __init__(self, written: str, settings: Settings) -> None:
        self._country, self._tongue = home_country(settings), tongue(settings.language)
        fits = len(written) <= LONGEST and _WRITTEN.fullmatch(written.strip())
        self.text = international(written, self._country)
        digits = phonenumbers.normalize_digits_only(self.text)
        # Part of a number would be found in many people's calls.
        if not fits or phone_progress("+" * ("+" in self.text) + digits, self._country) != "whole":
            raise OnRecordError(
                f"{written[:LONGEST]!r} is not a whole phone number. Give all its digits, with + and the country's "
                "code if it is from abroad. For a caller who left no number, use --call ID."
            )
        parsed = phonenumbers.parse(self.text) if self.text.startswith("+") else None
        self._core = str(parsed.national_number) if parsed else digits.lstrip("0")
        """What every way of saying it has in common."""
        self._calling_code = str(parsed.country_code) if parsed else ""

    def is_same(self, phone: str | None) -> bool:
        prefix, core, rest = phonenumbers.normalize_digits_only(phone or "").rpartition(self._core)
        if not phone or not core or rest:
            return False
        # A caller from abroad often dictates the number as it is dialled at home.
        return prefix.strip("0") in ("", self._calling_code.strip("0")) or same_caller(phone, self.text, self._country)

    def is_in(self, value: object) -> bool:
        """Whether it is written anywhere in a JSON value."""
        return any(self.is_same(run) for text in _texts(value) for run in _DIGITS.findall(text))

    def is_said(self, turns: list[str]) -> bool:
        """In figures or in words, in one turn or over several."""
        if self.is_in(turns):
            return True
        utterances = (Utterance(self._tongue.tokens(turn), self._tongue) for turn in turns)
        runs = [run for said in utterances for run in hear_digits(said, expected=True)]
        digits, bounds = "".join(runs), [0, *accumulate(map(len, runs))]
        for match in re.finditer(self._core, digits):
            whole = digits[max(b for b in bounds if b <= match.start()) : min(b for b in bounds if b >= match.end())]
            # Where numbers differ in length, one may lie inside another.
            if self.is_same(whole) or phone_progress(whole, self._country) != "whole":
                return True
        return False


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, Mapping | list):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(part)
    elif isinstance(value, str | int):
        yield str(value)
