"""Dictated digits, phone numbers and the caller's name."""

from functools import cache
from itertools import combinations
from typing import Literal

import phonenumbers
from babel.core import get_global
from babel.numbers import get_territory_currencies
from rapidfuzz import fuzz

from onrecord.hearing.utterance import Span, Token, Utterance, fold

NAME_WORDS = 5
NAME_LETTERS = 40
LETTERS = r"[a-z](?: [a-z]){2,}"
SHORTEST_DICTATION = 6
"""Fewer digits than this count as dictation only when the agent asked for some."""


@cache
def region(timezone: str, currency: str) -> str | None:
    """The country whose phone numbers and date order callers use."""
    country = get_global("zone_territories").get(get_global("zone_aliases").get(timezone, timezone))
    if country in phonenumbers.SUPPORTED_REGIONS:
        return str(country)
    return currency[:2] if currency in get_territory_currencies(currency[:2]) else None


def phone_progress(digits: str, country: str | None) -> Literal["short", "whole", "wrong"]:
    if country is None and not digits.startswith("+"):
        return "short" if len(digits) < 10 else "whole" if len(digits) <= 15 else "wrong"
    try:
        number = phonenumbers.parse(digits, country)
    except phonenumbers.NumberParseException:
        return "short" if len(digits) < SHORTEST_DICTATION else "wrong"
    if phonenumbers.is_valid_number(number):
        return "whole"
    # New ranges are missing from the library's tables, so the usual length counts too.
    home = phonenumbers.region_code_for_country_code(number.country_code or 0)
    usual = phonenumbers.example_number_for_type(home, phonenumbers.PhoneNumberType.MOBILE)
    if usual is None:
        return "wrong"
    extra = len(phonenumbers.national_significant_number(number)) - len(phonenumbers.national_significant_number(usual))
    return "short" if extra < 0 else "whole" if extra == 0 else "wrong"


def written_phone(digits: str, country: str | None) -> str:
    """The same digits, in their usual groups."""
    formatter = phonenumbers.AsYouTypeFormatter(country or "ZZ")
    return [formatter.input_digit(digit) for digit in digits][-1]


def hear_digits(utterance: Utterance, expected: bool) -> tuple[str, ...]:
    """Each run of dictated digits, with "double four" and "oh" resolved and leading zeros kept."""
    rules, runs = utterance.tongue.data["digits"], []
    for _, span in utterance.find(rules["run"]):
        digits, times = "", 1
        for token in utterance.tokens[span.start : span.stop]:
            if token.word in rules["repeats"]:
                times = rules["repeats"][token.word]
                continue
            group = rules["signs"].get(token.word) or _group(token, utterance)
            digits, times = digits + group[0] * times + group[1:], 1
        lone_amount = len(span) == 1 and not utterance.tokens[span.start].raw.isdigit()
        priced = utterance.among(span.start - 1, "currencies") or utterance.among(span.stop, "currencies")
        if not priced and (expected or (len(digits) >= SHORTEST_DICTATION + 3 and not lone_amount)):
            utterance.claim(span, "digits")
            runs.append(digits)
    return tuple(runs)


def _group(token: Token, utterance: Utterance) -> str:
    """In dictation "nine hundred one" is 900 and then 1."""
    rules = utterance.tongue.data["digits"]
    head, hundred, tail = fold(token.raw).partition(f" {rules['hundred']} ")
    if hundred and len(tail.split()) <= 2 and tail.split()[0] != rules["and"]:
        return "".join(t.word for part in (head + hundred, tail) for t in utterance.tongue.tokens(part))
    return token.word.replace(".", "")


def hear_introduction(utterance: Utterance) -> str | None:
    """The name in "my name is ..."."""
    for _, lead in utterance.find(utterance.tongue.data["names"]["introduction"]):
        if name := _name_from(utterance, lead.stop):
            utterance.claim(lead, "name")
            return name
    return None


def hear_bare_name(utterance: Utterance) -> str | None:
    """The name in an answer to "what is your name?"."""
    lead = next(
        (span for _, span in utterance.find(utterance.tongue.data["names"]["lead"]) if span.start == 0), range(0)
    )
    span = _name_span(utterance, lead.stop)
    words = utterance.tokens[span.start : span.stop]
    neutral = [token for token in words if token.stem in utterance.tongue.neutral and len(token.word) > 1]
    if any(token.word not in utterance.tongue.data["words"]["also_names"] for token in neutral):
        return None
    return _name_from(utterance, lead.stop)


def _name_span(utterance: Utterance, first: int) -> Span:
    stop = first
    while stop < len(utterance) and utterance.word(stop).isalpha() and not utterance.among(stop, "name_ends"):
        token, last = utterance.tokens[stop], utterance.tokens[max(stop - 1, first)]
        spelled = len(token.word) == 1 == len(last.word)
        if token.clause != last.clause and not spelled and not utterance.among(stop - 1, "titles"):
            break
        stop += 1
    return range(first, stop)


def _respelled(words: list[str], utterance: Utterance, span: Span) -> list[str]:
    """The letters replace the words that they are most like, since the recogniser only guessed at those."""
    letters = "".join(utterance.word(index) for index in span if len(utterance.word(index)) == 1)
    runs = combinations(range(len(words) + 1), 2)
    first, stop = max(runs, key=lambda run: fuzz.ratio(letters, fold("".join(words[slice(*run)]))))
    return words if letters == fold("".join(words[first:stop])) else [*words[:first], letters, *words[stop:]]


def _name_from(utterance: Utterance, first: int) -> str | None:
    span = _name_span(utterance, first)
    words: list[str] = []
    for index in span:
        spelled = index > first and len(utterance.word(index)) == 1 == len(utterance.word(index - 1))
        if words and (spelled or words[-1].endswith("'")):
            words[-1] += utterance.tokens[index].raw
        elif not utterance.among(index, "titles"):
            words.append(utterance.tokens[index].raw)
    if words and (letters := utterance.after(span[-1], utterance.tongue.data["names"]["spelled"] + LETTERS)):
        words, span = _respelled(words, utterance, letters), range(span.start, letters.stop)
    name = " ".join(word.title() for word in words)
    if not 1 < len(name) <= NAME_LETTERS or len(words) > NAME_WORDS or not utterance.free(span):
        return None
    utterance.claim(span, "name")
    return name
