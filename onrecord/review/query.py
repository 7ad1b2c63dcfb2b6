"""Turns what the owner types into a search of the calls."""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

from phonenumbers import normalize_digits_only

from onrecord.errors import OnRecordError
from onrecord.settings import Settings
from onrecord.store.search import CallFilter
from onrecord.store.terms import FEWEST_DIGITS, OUTCOMES, outcome_term, phone_term, word_terms

MOST_WORDS = 12


@dataclass(frozen=True)
class Query:
    """Each part that is not empty narrows the search."""

    words: str = ""
    phone: str = ""
    outcome: str = ""
    since: str = ""
    until: str = ""
    """Like `since` a day in the agent's zone, and included."""

    def filter(self, settings: Settings, before: int | None = None) -> CallFilter:
        terms = word_terms(self.words, settings.language)
        if len(terms) > MOST_WORDS or (self.words.strip() and not terms):
            raise OnRecordError(f"Search for 1 to {MOST_WORDS} words or numbers. This search has {len(terms)}.")
        if self.phone.strip():
            if len(normalize_digits_only(self.phone)) < FEWEST_DIGITS:
                raise OnRecordError(f"Give the whole phone number, or at least its last {FEWEST_DIGITS} digits.")
            terms.add(phone_term(self.phone))
        if self.outcome:
            if self.outcome not in OUTCOMES:
                raise OnRecordError(f"{self.outcome!r} is not an outcome. Choose from: {', '.join(OUTCOMES)}.")
            terms.add(outcome_term(self.outcome))
        zone = ZoneInfo(settings.timezone)
        since, until = _midnight(self.since, zone), _midnight(self.until, zone)
        if since and until and since > until:
            raise OnRecordError(f"The first day, {self.since}, is after the last, {self.until}. Swap them.")
        return CallFilter(terms, since, until and until + timedelta(days=1), before)


def _midnight(day: str, zone: ZoneInfo) -> datetime | None:
    if not day:
        return None
    try:
        if 1970 <= (parsed := date.fromisoformat(day)).year < 9999:
            return datetime.combine(parsed, time(), zone)
    except ValueError:
        pass
    raise OnRecordError(f"{day!r} is not a day on which there can be calls. Write it like 2030-12-24.")
