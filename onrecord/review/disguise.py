"""Replaces the names and numbers in a caller's words, so that the call can be kept as a test."""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby

import phonenumbers
from babel.dates import get_day_names, get_month_names

from onrecord.catalog.catalog import Catalog
from onrecord.documents.library import Library
from onrecord.hearing.contact import hear_digits, hear_introduction
from onrecord.hearing.utterance import Utterance, tongue
from onrecord.language import pack
from onrecord.retrieval.terms import words
from onrecord.settings import Settings
from onrecord.store.phones import home_country

PRIVATE_DIGITS = 7
"""A run of this many digits is replaced though nobody asked for it, unless it is written as an amount or a date."""
CODE_DIGITS = 6
_PIECE = re.compile(r"(\+?\d{4}-\d\d-\d\d\b|\d{1,3}(?:,\d{3})+\b|\+?[^\W_]+)")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w.-]*\w")
_SPELLED = re.compile(r"(?<![\w'’])(?:[^\W\d_][-., ]{1,2}){2,}[^\W\d_](?![\w'’])")


class Disguise:
    """Replaces too much rather than too little: inside a sentence, a capitalised word not on record may be a name."""

    def __init__(self, settings: Settings, catalog: Catalog | None) -> None:
        self._tongue, self._stand_ins = tongue(settings.language), pack(settings.language, "console")["stand_ins"]
        self.name: str = self._stand_ins["name"]
        country = home_country(settings) or "US"
        example = phonenumbers.example_number_for_type(country, phonenumbers.PhoneNumberType.MOBILE)
        assert example
        national = phonenumbers.format_number(example, phonenumbers.PhoneNumberFormat.NATIONAL)
        self.phone = phonenumbers.normalize_digits_only(national)
        self._on_record = {word for text in _on_record(settings, catalog) for word in words(text)}
        self._item_names = list(catalog.directory().names.values()) if catalog else []
        self._names: dict[str, str] = {}
        self._numbers: dict[str, str] = {}

    def learn(self, said: Iterable[str], names: Iterable[str], numbers: dict[str, str]) -> None:
        """What the call is known to hold: names, and for each code or account number what to put in its place."""
        introduced = (hear_introduction(self._utterance(text)) or "" for text in said)
        first, last = self.name.split()
        for name in (*introduced, *names):
            self._names |= {word: last if place else first for place, word in enumerate(words(name))}
        self._numbers |= numbers

    def text(self, text: str, asked: str | None = None, *, whole_phone: bool = True) -> str:
        """`asked` is what the agent was waiting for. Without `whole_phone`, digits are only the start of a number."""
        items = [re.escape(name) for name in self._item_names if name.casefold() in text.casefold()]
        kept = re.compile(rf"({_EMAIL.pattern}|\b(?:{'|'.join(items) or '(?!)'})\b)", re.IGNORECASE)
        names = asked == "name" or hear_introduction(self._utterance(text)) is not None
        parts = kept.split(text)
        for index in range(0, len(parts), 2):
            spelled = _SPELLED.sub(" ".join(self.name.split()[-1].lower()), parts[index])
            parts[index] = self._digits(self._words(spelled, index == 0, names, asked == "name"), asked, whole_phone)
        return _EMAIL.sub(self._stand_ins["email"], "".join(parts))

    def _words(self, text: str, opens: bool, gives_name: bool, asked_name: bool) -> str:
        def replace(match: re.Match[str]) -> str:
            word, key, before = match[0], "".join(words(match[0])), text[: match.start()].rstrip()
            common = key in self._on_record or self._tongue.stem(key) in self._tongue.neutral or len(key) < 2
            if key in self._names and (gives_name or not common or not word.islower()):
                return self._names[key]
            if common or self._is_digit(word) or (word[0].isdigit() and not word.isupper()):
                return word
            if any(character.isdigit() for character in word):
                return str(self._stand_ins["code"])
            starts = (opens and not before) or before.endswith(("?", "!")) or bool(re.search(r"\w{4}\.$", before))
            suspect = asked_name or (word[0].isupper() and not word.isupper() and not starts)
            return str(self._stand_ins["other"]) if suspect else word

        return re.sub(r"(?<![\w'’])[^\W_]+|(?<=\b[^\W\d_]['’])[^\W_]{3,}", replace, text)

    def _digits(self, text: str, asked: str | None, whole_phone: bool) -> str:
        pieces = _PIECE.split(text)  # Words and figures at the odd places, and what lies between them at the even.
        digit = [bool(index % 2) and self._is_digit(piece) for index, piece in enumerate(pieces)]
        for index in range(2, len(pieces) - 1, 2):
            digit[index] = digit[index - 1] and digit[index + 1] and not pieces[index].strip(" ,.-()")
        runs = groupby(zip(digit, pieces, strict=True), key=lambda pair: pair[0])
        joined = ((is_run, "".join(piece for _, piece in run)) for is_run, run in runs)
        return "".join(self._number(run, asked, whole_phone) if is_run else run for is_run, run in joined)

    def _number(self, run: str, asked: str | None, whole_phone: bool) -> str:
        digits = "".join(hear_digits(self._utterance(run), expected=True)).lstrip("+")
        if digits in self._numbers:
            return self._numbers[digits]
        if asked == "phone" and len(digits) > 1:
            return self.phone if whole_phone else self.phone[: len(digits)]
        if len(digits) >= PRIVATE_DIGITS and (digits[0] == "0" or not digits.endswith("0000")):
            return self.phone
        return made_up(len(digits)) if asked in ("name", "code") and len(digits) >= CODE_DIGITS else run

    def _is_digit(self, word: str) -> bool:
        rules = self._tongue.data["digits"]
        if word.lstrip("+").isdigit() or word.casefold() in (*rules["signs"], *rules["repeats"]):
            return True
        tokens = self._tongue.tokens(word) if word.isalpha() else []
        return len(tokens) == 1 and tokens[0].number is not None and tokens[0].number <= 100 and not tokens[0].ordinal

    def _utterance(self, text: str) -> Utterance:
        return Utterance(self._tongue.tokens(text), self._tongue)


def made_up(length: int) -> str:
    return ("1234567890" * length)[:length]


def _on_record(settings: Settings, catalog: Catalog | None) -> Iterator[str]:
    yield settings.name
    yield from (*get_day_names(locale=settings.language).values(), *get_month_names(locale=settings.language).values())
    for document in Library(settings).documents():
        yield from (sentence for passage in document.passages for sentence in (*passage.headings, *passage.sentences))
    if catalog:
        directory = catalog.directory()
        lists: list[Collection[str]] = [directory.names, directory.names.values(), directory.hidden]
        for texts in (*lists, *directory.aliases.values(), *directory.choices.values()):
            yield from texts
