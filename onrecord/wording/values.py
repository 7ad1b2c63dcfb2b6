"""Values in words, by their type."""

from datetime import date, time
from decimal import Decimal

from babel.dates import format_date, format_time
from babel.numbers import format_currency, format_decimal, get_currency_precision
from num2words import num2words

from onrecord.catalog.values import Amount, Value
from onrecord.hearing.contact import region, written_phone
from onrecord.settings import Field, Settings
from onrecord.wording import Said, Wording


class Values:
    def __init__(self, settings: Settings, wording: Wording) -> None:
        self._wording, self._parts, self._speller = wording, wording.parts, wording.speller
        self._grammar = wording.grammar
        self._language, self._currency = settings.language, settings.currency
        self._country = region(settings.timezone, settings.currency)

    def of(self, value: Value, field: Field) -> Said:
        if isinstance(value, Amount):
            return self.amount(value, field)
        if isinstance(value, date):
            return self.date(value, "date")
        if isinstance(value, tuple):
            return self._wording.series(value, "and")
        return self.code(str(value)) if field.type in ("phone", "code") else Said.of(str(value))

    def amount(self, amount: Amount, field: Field) -> Said:
        said = self._number(amount.value, amount, field)
        if amount.high is not None:
            said = self._wording.part("range", low=said, high=self._number(amount.high, amount, field))
        if field.unit:
            one = self._grammar.takes_singular(amount.value) and amount.high is None
            unit = self._wording.inflect("singular", field.unit) if one else field.unit
            said = self._wording.part("counted", value=said, label=unit)
        said = self._wording.part(amount.bound, value=said)
        said = self._wording.fill(self._parts["per"][amount.per], value=said) if amount.per else said
        unsaid = amount.basis and amount.basis not in field.label
        return self._wording.series([said, amount.basis]) if unsaid else said

    def _number(self, number: Decimal, amount: Amount, field: Field) -> Said:
        if field.type == "money":
            return self.money(number, amount.currency or field.currency)
        if field.type == "year":
            return Said(str(int(number)), self._speller.year(int(number)))
        return self.count(number, field.unit or (field.label if field.type == "count" else ""))

    def count(self, number: Decimal | int, counted: str = "") -> Said:
        written = format_decimal(number, locale=self._language, decimal_quantization=False)
        return Said(written, self._speller.cardinal(int(number), counted) if number == int(number) else written)

    def ordinal(self, number: int) -> Said:
        if number == 0:
            return Said.of(self._parts["ground"])
        written, spoken = (num2words(number, lang=self._language, to=form) for form in ("ordinal_num", "ordinal"))
        return Said(self._grammar.inflect("ordinal", written), spoken)

    def money(self, number: Decimal, currency: str | None = None) -> Said:
        """Never rounded: whole amounts drop their cents, and finer ones keep every digit."""
        currency = currency or self._currency
        places = 0 if number == int(number) else get_currency_precision(currency)
        pattern = self._parts["money"].replace("0", f"0.{'0' * places}" if places else "0")
        return Said.of(
            format_currency(
                number, currency, pattern, self._language, currency_digits=False, decimal_quantization=False
            )
        )

    def date(self, day: date, form: str = "day") -> Said:
        return Said.of(self._grammar.inflect("date", format_date(day, self._parts[form], self._language)))

    def time(self, moment: time) -> Said:
        return Said.of(
            format_time(moment, self._parts["time" if moment.minute else "hour"], locale=self._language).lower()
        )

    def code(self, text: str) -> Said:
        return Said(text, self._speller.digits(text))

    def phone(self, digits: str) -> Said:
        return self.code(written_phone(digits, self._country))

    def spelled(self, name: str) -> Said:
        """A caller's own words are never spoken as words."""
        return Said(", ".join("-".join(word.upper()) for word in name.split()), self._speller.letters(name))
